"""Bringing memory in from other programs' files, and taking it out again."""
