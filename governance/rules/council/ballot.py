"""How the nodes agree on one child of a charter, before any of them votes.

A vote is part of a certificate, so it can never be taken back. A node therefore votes only for what
is decided, and the deciding is done in rounds, with pledges that bind for one round alone:

1. A node pledges itself to one amendment in a round.
2. If it sees a majority of pledges for one amendment, that amendment *leads*. The node confirms it,
   unless it has gone on to a later round. From then on it pledges only for the latest leader.
3. A majority of confirmations in one round decides. Every later majority has one of those nodes in
   it, so no other amendment can lead again.

If a majority has pledged and nothing is decided, the next round starts. So a majority that is up
needs no word from the rest. Votes play no part here: nodes of 0.1.0 cast theirs with no ballot.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from seedwire.errors import Invalid
from seedwire.v1.council_pb2 import Pledge

_Tally = defaultdict[int, defaultdict[bytes, set[str]]]
"""Nodes, by round and then by amendment."""


class Ballot:
    """The pledges that one node has seen for the children of one charter."""

    def __init__(self, majority: int) -> None:
        self._majority = majority
        self._pledged: _Tally = defaultdict(lambda: defaultdict(set))
        self._confirmed: _Tally = defaultdict(lambda: defaultdict(set))
        self._began_at: dict[int, int] = {}

    def add(self, pledge: Pledge, odometer: int) -> bool:
        """Count a pledge, and return whether it is new. Raises if nothing seen so far allows it."""
        if not 0 < pledge.round <= self._last_full_round() + 1:
            raise Invalid("a round starts only when a majority has pledged in the one before")
        if pledge.confirms and (pledge.round, pledge.amendment) not in self.leaders():
            raise Invalid("only an amendment with a majority of pledges can be confirmed")
        if self.has(pledge):
            return False
        self._tally(pledge)[pledge.round][pledge.amendment].add(pledge.node)
        self._began_at.setdefault(pledge.round, odometer)
        return True

    def has(self, pledge: Pledge) -> bool:
        """Whether this very pledge has been counted."""
        tally = self._tally(pledge)
        return pledge.round in tally and pledge.node in tally[pledge.round].get(
            pledge.amendment, ()
        )

    def _tally(self, pledge: Pledge) -> _Tally:
        return self._confirmed if pledge.confirms else self._pledged

    def backers(self, amendment: bytes) -> set[str]:
        """The nodes that have pledged for an amendment, in any round."""
        return {node for each in self._pledged.values() for node in each.get(amendment, ())}

    def leaders(self) -> list[tuple[int, bytes]]:
        """Each round and amendment that has a majority of pledges, oldest first."""
        return sorted(self._majorities(self._pledged))

    def decided(self) -> bytes | None:
        """The amendment that a majority has confirmed in one round, if there is one."""
        return next((amendment for _, amendment in self._majorities(self._confirmed)), None)

    def _majorities(self, tally: _Tally) -> Iterator[tuple[int, bytes]]:
        for number, by_amendment in tally.items():
            for amendment, nodes in by_amendment.items():
                if len(nodes) >= self._majority:
                    yield number, amendment

    def _last_full_round(self) -> int:
        full = (n for n, r in self._pledged.items() if len(_everyone(r)) >= self._majority)
        return max(full, default=0)

    def round_of(self, node: str) -> int:
        """The latest round in which a node has pledged, or zero."""
        return max((n for n, each in self._pledged.items() if node in _everyone(each)), default=0)

    def open_round(self, odometer: int, patience: int) -> int:
        """The round to pledge in. Each gets `patience`, so a liar cannot hurry nodes past it."""
        last = self._last_full_round()
        return last + (not last or odometer - self._began_at[last] >= patience)


def _everyone(by_amendment: Mapping[bytes, Collection[str]]) -> set[str]:
    return {node for nodes in by_amendment.values() for node in nodes}
