"""What a piece of work costs on the in-process world: round trips, calls and commits.

with counting(world) as cost:
    vault.hold(seed_id)
    world.spread()  # to count the gossip that follows
assert (cost.round_trips, cost.calls, cost.gossip, cost.commits) == ...
"""

from collections import Counter
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from conformance.simulation.world import Wire


@dataclass
class Cost:
    round_trips: int = 0
    """The longest chain of clients' calls in which each began after the last one's answer was read."""
    rounds: list = field(default_factory=list)
    """For each round trip, the clients' calls that went out in it, as (node, method, request)."""
    calls: Counter = field(default_factory=Counter)
    """From clients, by the method's name."""
    gossip: Counter = field(default_factory=Counter)
    """Between nodes, by the method's name."""
    commits: int = 0
    """Transactions that changed a node's database, over all nodes."""

    def methods(self):
        """The names of the methods in each round trip."""
        return [{method.name for _, method, _ in calls} for calls in self.rounds]


class _Answer(Future):
    def __init__(self, answered, on_read):
        super().__init__()
        self._on_read = on_read
        if answered.exception():
            self.set_exception(answered.exception())
        else:
            self.set_result(answered.result())

    def result(self, timeout=None):
        self._on_read()
        return super().result(timeout)

    def exception(self, timeout=None):
        self._on_read()
        return super().exception(timeout)


@contextmanager
def counting(world):
    cost, send = Cost(), Wire.call

    def call(wire, card, method, request, timeout=None):
        if wire._caller:
            cost.gossip[method.name] += 1
            return send(wire, card, method, request, timeout)
        number = cost.round_trips + 1
        if len(cost.rounds) < number:
            cost.rounds.append([])
        cost.rounds[number - 1].append((card.node, method, request))
        cost.calls[method.name] += 1

        def on_read():
            cost.round_trips = max(cost.round_trips, number)

        return _Answer(send(wire, card, method, request, timeout), on_read)

    def on_commit():
        cost.commits += 1

    hooks = [node.core.db.on_every_commit for node in world.nodes.values()]
    for each in hooks:
        each.append(on_commit)
    try:
        with patch.object(Wire, "call", call):
            yield cost
    finally:
        for each in hooks:
            each.remove(on_commit)
