"""This node's own view of why a seed should move. A coordinator's word counts for nothing."""

from governance.rules.council.modes import Act
from governance.rules.network import placement
from governance.rules.seeds import generations
from seedwire.errors import Refused
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.seed_pb2 import Order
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

    def lost(self, name: str) -> bool:
        """Whether every seed should leave the node `name`: it is silent, leaving or put out."""
        core = self._core
        card = core.network.cards.get(name)
        if card is None or card.leaving or core.restrictions.is_vacated(name):
            return True
        silence = core.contacts.silence(name, core.now().odometer)
        return name != core.name and silence >= core.parameters.repair_after_ms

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

    def has_withheld(self, seed_id: bytes, name: str) -> bool:
        return name in self._withheld.get(seed_id, {})

    def replaceable(self, record: Record) -> set[str]:
        patience = self._core.parameters.repair_after_ms
        spans = self._withheld.get(record.seed_id, {}).copy()
        withholding = {name for name, (first, last) in spans.items() if last - first >= patience}
        holders = record.holding.generation.roster.holders
        return {name for name in holders if name in withholding or self.lost(name)}

    def eligible(self, holding: Holding) -> set[str]:
        """The nodes that may take a share. One that a council adds first waits out the time-lock."""
        core = self._core
        time_lock = core.case(holding).time_lock
        return {
            name
            for name, card in core.network.cards.items()
            if not (card.leaving or core.restrictions.is_vacated(name))
            and core.tenure(name) >= time_lock
        }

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
        if not core.allows(Act.MOVE) and self._worsens_spread(order):
            raise Refused("in safe-limited mode, a move must not worsen the spread", ["move"])
        generations.check_move(
            order,
            core.network.charter,
            replaceable=self.replaceable(record),
            eligible=self.eligible(holding),
            live=core.live(),
        )
