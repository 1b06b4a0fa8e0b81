"""This node's own view of why a seed should move. A coordinator's word counts for nothing."""

from governance.rules.council.modes import Act
from governance.rules.network import placement
from governance.rules.seeds import generations
from seedwire.errors import Refused
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.seed_pb2 import Order, Roster
from shardnode.council import emergencies
from shardnode.repair import misses
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

# A holder may ask for a refresh for a reason that only it can see, such as a lost share. Without
# this pause, a dishonest one could change the generation under every wake.
_REFRESH_PAUSE_BEATS = 10


class MovePolicy:
    def __init__(self, core: Core) -> None:
        self._core = core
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
            before = self._absence(name)
            change = -elapsed if name in live else min(elapsed, core.contacts.silence(name, now))
            after = max(0, min(before + change, core.parameters.repair_after_ms))
            if after != before:
                with core.db.writing():
                    core.db.set(f"absence:{name}", after)

    def _absence(self, name: str) -> int:
        return int(self._core.db.setting(f"absence:{name}") or 0)

    def lost(self, name: str) -> bool:
        """Whether every seed should leave the node `name`: it is silent, leaving or put out."""
        core = self._core
        card = core.network.cards.get(name)
        if card is None or card.leaving or core.restrictions.is_vacated(name):
            return True
        if name in core.live():
            return False
        silence = core.contacts.silence(name, core.now().odometer)
        return max(silence, self._absence(name)) >= core.parameters.repair_after_ms

    def replaceable(self, record: Record, roster: Roster) -> set[str]:
        patience = self._core.parameters.repair_after_ms
        withholding = misses.withholders(record.holding, patience)
        return {name for name in roster.holders if name in withholding or self.lost(name)}

    def eligible(self, holding: Holding) -> set[str]:
        """The nodes that may take a share of a seed.

        One share is all that t-1 liars lack. So a node that the council added after the sealing
        waits out the seed's own time-lock, and any other added node the charter's.
        """
        core = self._core
        at_sealing = core.network.charter_at(holding.terms.charter_version).nodes
        charters, seeds = core.parameters.time_lock_ms, core.case(holding).time_lock
        return {
            name
            for name, card in core.network.cards.items()
            if not (card.leaving or core.restrictions.is_vacated(name))
            and core.tenure(name) >= (charters if name in at_sealing else seeds)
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
        self.check_holders(record, order)

    def check_holders(self, record: Record, order: Order) -> None:
        core = self._core
        if not core.allows(Act.MOVE) and self._worsens_spread(order):
            raise Refused("in safe-limited mode, a move must not worsen the spread", ["move"])
        generations.check_move(
            order,
            core.network.charter,
            replaceable=self.replaceable(record, order.parent),
            eligible=self.eligible(record.holding),
            live=core.live(),
        )
