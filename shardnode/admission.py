"""Limits on what clients may ask of a node at once."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    calls: int = 256
