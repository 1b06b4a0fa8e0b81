"""Signatures, sealed boxes and verifiable secret sharing."""
