"""What a node knows of its peers since it started. Times are odometer readings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field


@dataclass
class Contact:
    tried: bool = False
    answering: bool = False
    heard_at: int | None = None
    caught_up_at: int | None = None
    wall_offset: int = 0
    """The peer's wall clock, less our odometer. A jump of our own clock does not move it."""
    call_now: bool = False
    has_news: bool = True
    """Whether the peer should fetch this node's news at once, and not at its next heartbeat."""
    awaited: dict[tuple[bytes, bytes], int] = field(default_factory=dict)
    """When to call the peer, for each seed and statement of which its receipt has not come."""

    @property
    def call_at(self) -> int | None:
        """When the first of `awaited` is due."""
        return min(self.awaited.values(), default=None)


class Contacts:
    def __init__(self, started_at: int) -> None:
        self.started_at = started_at
        self._peers: defaultdict[str, Contact] = defaultdict(Contact)

    def __getitem__(self, name: str) -> Contact:
        return self._peers[name]

    def live(self, names: Iterable[str], now: int, within: int) -> list[str]:
        return [
            name for name in names if self[name].answering and self.silence(name, now) <= within
        ]

    def silence(self, name: str, now: int) -> int:
        """How long a peer has been silent. The time that this node was down does not count."""
        heard_at = self[name].heard_at
        return now - (self.started_at if heard_at is None else heard_at)

    def all_tried(self, names: Iterable[str], now: int, patience: int) -> bool:
        """Whether each peer has been tried. One whose news never ends gets only `patience`."""
        return all(
            self[name].tried or (self[name].answering and now - self.started_at > patience)
            for name in names
        )

    def caught_up(self, names: Iterable[str], now: int, within: int) -> int:
        moments = (self[name].caught_up_at for name in names)
        return sum(at is not None and now - at <= within for at in moments)
