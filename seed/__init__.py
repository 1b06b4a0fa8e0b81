"""The Deep Seed SDK."""
