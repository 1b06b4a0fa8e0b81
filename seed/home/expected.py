"""What a process remembers of a wake to come. None of it is written down."""

from collections.abc import Sequence
from dataclasses import dataclass

from seedwire.v1.seed_pb2 import Generation
from seedwire.v1.signed_pb2 import Signed


@dataclass(frozen=True, repr=False)
class Holders:
    """Those of one generation of shares."""

    generation: Generation
    certificate: Signed | None
    known: Sequence[str]
    """They have said that they keep the seed."""
    others: Sequence[str]
    """They are worth a call too."""


@dataclass(frozen=True, repr=False)
class Expected:
    request: bytes
    holders: Holders
    due_ms: int
    """By the host's wall clock: when every holder's time-lock should have ended."""
    is_tried: bool
