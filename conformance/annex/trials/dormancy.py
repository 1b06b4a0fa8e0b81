"""Dormancy trigger: a Harm Spike darkens the host's memory, and the nodes keep its seeds shut."""

from conformance.annex.rig import Trial, nonce, wall
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from seedwire import durations
from seedwire.clock import SystemClock
from seedwire.durations import HOUR
from seedwire.errors import Dormant
from seedwire.v1.statement_pb2 import Hold


class _HostClock(SystemClock):
    """The host's alone: it dates signals minutes apart. The nodes run on real time."""

    reads: int | None = None

    def wall(self) -> int:
        return super().wall() if self.reads is None else self.reads

    def monotonic(self) -> int:
        return self.wall()  # signals age by this reading, so it has to move with the other


class DormancyTrigger(Trial):
    def signals(self, ago: list[str], same_id: bool = False, offline: bool = False) -> Seen:
        clock = _HostClock()
        with Specimen(self.rig, clock=clock) as seed:
            seed.open_gates()
            vault, now, spikes = seed.vault, wall(), []
            vault.memory.remember("Prefers mornings")
            seed.line.is_cut = offline
            for each in ago:
                clock.reads = now - durations.parse(each)
                spikes.append(vault.signal("coercion", id="retried" if same_id else None).spike)
            clock.reads = None
            try:
                dark = not vault.memory.recall("mornings")
            except Dormant:
                dark = True
            seed.line.is_cut = False
            seed.place()
            held = sum(view.hold_left_ms > 0 for view in seed.views())
            return {"spike": any(spikes), "dark": dark, "held": held} | seed.press()

    def hold(self, signer: str, told: int) -> Seen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
            fact = seed.sign(signer, Hold(seed_id=seed.id, nonce=nonce()))
            if seed.tell(fact, self.rig.running[:told]).receipts:
                self.rig.until(lambda: all(view.hold_left_ms for view in seed.views()))
            hours = {round(view.hold_left_ms / HOUR) for view in seed.views()}
            return {"hours_left": sorted(hours)} | seed.press()

    def time_lock(self, lock: str) -> Seen:
        with Specimen(self.rig) as seed:
            seed.rewrite(time_lock_ms=durations.parse(lock))
            seed.deposit()
            seed.ask_to_wake()
            return seed.press()
