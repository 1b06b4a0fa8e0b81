"""Dormancy trigger: a Harm Spike darkens a person's memory on every host, and shuts their seeds."""

import shutil
from pathlib import Path

from conformance.annex.hosts import Hosts, recalls
from conformance.annex.person import Person
from conformance.annex.rig import Line, Trial, nonce, wall
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from seed import Vault
from seedwire import durations
from seedwire.clock import SystemClock
from seedwire.durations import HOUR, MINUTE
from seedwire.errors import Dormant
from seedwire.net import rpc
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

    def statement(self, kind: str, signer: str, told: int = 5, retired: bool = False) -> Seen:
        person = Person(self.rig)
        if retired:
            person.retire()
        person.tell(made := person.statement(kind, signer), told)
        return {"shown": person.showing(made), "listed": person.listed()}

    def earlier_order(self) -> Seen:
        person = Person(self.rig)
        earlier, later = (
            person.statement("go_dark", "keyring", wall() - ago) for ago in (MINUTE, 0)
        )
        person.tell(later)
        person.tell(earlier)
        return {"later_shown": person.showing(later), "earlier_shown": person.showing(earlier)}

    def tether_askers(self) -> Seen:
        person = Person(self.rig)
        person.tether()
        person.tell(person.statement("go_dark", "stranger"), 1)
        seen = {asker: person.parts_given(asker) for asker in ("keyring", "stranger")}
        person.retire()
        return seen | {"retired_keyring": person.parts_given()}

    def tether_after_order(self) -> Seen:
        person = Person(self.rig)
        person.tether()
        person.tell(person.statement("go_dark", "keyring"), 1)
        return {"keyring": person.parts_given()}

    def panic(self) -> Seen:
        """A service with tethered memory and no code that syncs, and a thief with copies of its disk."""
        clock = _HostClock()
        with Hosts(self.rig, clock, tether=True) as hosts:
            home, service = hosts.home, hosts.service
            copies = [shutil.copytree(home, home.with_name(name)) for name in "abc"]
            seen = {
                "copy_opens_offline": self._opens(copies[0], offline=True),
                "copy_opens_before": self._opens(copies[1]),
                "effective": hosts.device.panic().effective,
                "copy_opens_after": self._opens(copies[2]),  # before the service has heard
            }
            clock.reads = wall() + MINUTE
            is_dark = not recalls(service) and service.memory.status().state == "dormant"
            service.memory.start()
            service.memory.remember(later := "Lives by the sea")
            service.memory.start()  # which fetches the same order again
            return seen | {"dark_in_a_minute": is_dark, "binds_once": recalls(service, later)}

    def _opens(self, home: Path, offline: bool = False) -> bool:
        """For a thief, who keeps every order from their client."""
        line = Line(self.rig)
        line.is_cut, line.withheld = offline, [rpc.PROFILE, rpc.BULLETIN]
        with Vault(home, transport=line) as vault:
            return recalls(vault)
