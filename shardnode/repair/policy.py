"""This node's own view of why a seed should move. A coordinator's word counts for nothing."""

from governance.rules.council.modes import Act
from governance.rules.network import placement
from governance.rules.seeds import generations
from seedwire.errors import Refused
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.seed_pb2 import Order, Roster
from shardnode.council import emergencies
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

# A holder may ask for a refresh for a reason that only it can see, such as a lost share. Without
# this pause, a dishonest one could change the generation under every wake.
_REFRESH_PAUSE_BEATS = 10


class MovePolicy:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._withheld: dict[bytes, dict[str, tuple[int, int]]] = {}
        self._counted_at = core.now().odometer

    def count_absence(self) -> None:
        """A peer's absence grows while it is silent, and shrinks as fast while it answers.

        It is stored, so neither a peer's odd answer nor this node's restart begins the count anew.
        """
        core, now = self._core, self._core.now().odometer
        elapsed, live = now - self._counted_at, core.live()
        if elapsed < core.parameters.heartbeat_ms or not core.is_ready():
            return
        self._counted_at = now
        for name in core.peers:
            before = core.absence(name)
            change = -elapsed if name in live else min(elapsed, core.contacts.silence(name, now))
            after = max(0, min(before + change, core.parameters.repair_after_ms))
            if after != before:
                with core.db.writing():
                    core.db.set(f"absence:{name}", after)

    def lost(self, name: str) -> bool:
        """Whether every seed should leave the node `name`: it is silent, leaving or put out."""
        core = self._core
        is_put_out = name not in core.network.cards or core.restrictions.is_vacated(name)
        return is_put_out or core.has_gone(name)

    def note_ready(self, seed_id: bytes, name: str, *, given: bool) -> None:
        """Record how a node answered an order that this node coordinated."""
        spans = self._withheld.setdefault(seed_id, {})
        now = self._core.now().odometer
        if given:
            spans.pop(name, None)
        else:
            spans[name] = spans.get(name, (now, now))[0], now
        if not spans:
            del self._withheld[seed_id]

    def forget(self, seed_id: bytes) -> None:
        self._withheld.pop(seed_id, None)

    def withholders(self, seed_id: bytes) -> set[str]:
        return set(self._withheld.get(seed_id, ()))

    def replaceable(self, record: Record, roster: Roster) -> set[str]:
        patience = self._core.parameters.repair_after_ms
        spans = self._withheld.get(record.seed_id, {}).copy()
        withholding = {name for name, (first, last) in spans.items() if last - first >= patience}
        return {name for name in roster.holders if name in withholding or self.lost(name)}

    def eligible(self) -> set[str]:
        """The nodes that may take a share. One that a council adds first waits out a time-lock."""
        core = self._core
        return {
            name
            for name, card in core.network.cards.items()
            if not (card.leaving or core.restrictions.is_vacated(name))
            and core.tenure(name) >= core.parameters.time_lock_ms
        }

    def settled(self, holding: Holding) -> set[str]:
        """The nodes that have been in the charter for the seed's own time-lock."""
        core, time_lock = self._core, self._core.case(holding).time_lock
        return {name for name in core.network.charter.nodes if core.tenure(name) >= time_lock}

    def refresh_before(self) -> int:
        """Shares dealt up to this reading of the odometer are due for a refresh."""
        routine = self._core.now().odometer - self._core.parameters.refresh_every_ms
        return max(routine, emergencies.refresh_before(self._core))

    def _worsens_spread(self, order: Order) -> bool:
        charter, count = self._core.network.charter, len(order.holders)
        before = charter.listed(self._core.live().intersection(order.parent.holders))
        after = placement.entropy(charter.listed(order.holders), count)
        return not placement.reaches(after, placement.entropy(before, count))

    def check(self, record: Record, order: Order) -> None:
        core, holding = self._core, record.holding
        if order.holders == order.parent.holders:
            age = core.now().odometer - holding.generation_at
            pause = _REFRESH_PAUSE_BEATS * core.parameters.heartbeat_ms
            if holding.generation_at > self.refresh_before() and age < pause:
                raise Refused("the shares were refreshed a moment ago", ["rate"])
        self.check_holders(record, order)

    def check_holders(self, record: Record, order: Order) -> None:
        core = self._core
        if not core.allows(Act.MOVE) and self._worsens_spread(order):
            raise Refused("in safe-limited mode, a move must not worsen the spread", ["move"])
        generations.check_move(
            order,
            core.network.charter,
            replaceable=self.replaceable(record, order.parent),
            gone=set(filter(core.has_gone, order.parent.holders)),
            eligible=self.eligible(),
            settled=self.settled(record.holding),
            live=core.live(),
        )
