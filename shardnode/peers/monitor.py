"""The entropy auditor, and the other conditions that a node watches and raises alerts for."""

from governance.rules.council.sentinel import Trigger
from governance.rules.network import placement
from governance.rules.seeds.receipts import Tally
from seedwire import durations
from seedwire.errors import Corrupt
from seedwire.limits import MIB
from seedwire.v1.signed_pb2 import KIND_DROP
from shardnode.custody.record import receipt_place
from shardnode.state.core import Core


class Monitor:
    def __init__(self, core: Core) -> None:
        self._core = core

    def step(self) -> None:
        if self._core.is_ready():
            self._audit_entropy()
            self._check_clocks()
        self._measure_statements()
        full = not self._core.reserve.allows(MIB)
        self._core.alerts.condition("disk_full", "new seeds are refused" if full else None)

    def _audit_entropy(self) -> None:
        """Over each set of holders that this node is in, and over the network as a whole."""
        core = self._core
        charter, live = core.network.charter, core.live()
        floor = charter.parameters.entropy_floor
        lowest, orphaned = core.live_entropy(), False
        decayed = lowest < placement.best_entropy(charter.body.nodes, charter.body.holders) - 1e-9
        for holders in map(str.split, core.store.holder_sets()):
            answering = charter.listed(name for name in holders if name in live)
            lowest = min(lowest, placement.entropy(answering, len(holders)))
            decayed |= len(answering) < len(holders)
            orphaned |= len(answering) < charter.body.threshold
        silent = ", ".join(name for name in charter.nodes if name not in live) or "a retired node"
        figures = f"live entropy is {lowest:.3f} against a floor of {floor:g}; silent: {silent}"
        collapsed = not placement.reaches(lowest, floor)
        core.alerts.condition("entropy_floor", figures if collapsed else None)
        core.alerts.condition("entropy_decay", figures if decayed and not collapsed else None)
        message = f"some shards here have too few live fellows to wake or move; silent: {silent}"
        core.alerts.condition("orphaned_shards", message if orphaned else None)

    def _check_clocks(self) -> None:
        core = self._core
        trusted, now = core.trusts_clock(), core.now()
        fault = core.time.fault
        core.alerts.condition(
            "clock", fault and f"the clock of {core.name} is not trusted: {fault}"
        )
        wrong = [
            name
            for name in sorted(core.live() - {core.name})
            if abs(now.odometer + core.contacts[name].wall_offset - now.wall)
            > core.parameters.clock_tolerance_ms
        ]
        message = f"wrong clock at {', '.join(wrong)}" if trusted and wrong else None
        core.alerts.condition("peer_clock", message)

    def _measure_statements(self) -> None:
        """The revocation SLA: within it, every holder must have given a receipt."""
        core = self._core
        now, sla = core.now().odometer, core.parameters.revocation_sla_ms
        for (seed_id, statement), seen_at in core.unconfirmed.copy().items():
            if now - seen_at < sla:
                break  # the rest came later still
            del core.unconfirmed[seed_id, statement]
            if late := self._late_holders(seed_id, statement):
                # A holder that answers may have been restored, or have had a rival statement first.
                # Any owner can arrange the latter, so it must not lead to the Strict step.
                if not core.live().issuperset(late):
                    core.restrictions.sight(Trigger.SLA_MISSES, statement)
                message = f"a statement took over {durations.show(sla)} to reach {', '.join(late)}"
                core.alerts.incident("revocation_sla", message)

    def _late_holders(self, seed_id: bytes, statement: bytes) -> list[str]:
        core = self._core
        try:
            record = core.store.load(seed_id)
        except Corrupt:
            return []
        if record is None:
            return []
        tally = Tally(core.network, seed_id, statement)
        tally.offer(core.store.facts_at(record, receipt_place(statement)))
        tally.offer(core.store.facts(record, [KIND_DROP]))
        # An owner may name holders that have left the charter, and those never answer.
        late = tally.late(core.parameters.revocation_sla_ms)
        return [name for name in late if name in core.network.charter.nodes]
