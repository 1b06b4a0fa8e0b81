"""Where a node's replicas keep what they share. This imports without the `scale` extra."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Shared:
    postgres: str
