"""Retention boundary: a seed is kept no longer than the charter allows, and no shorter than asked."""

import time

from conformance.annex.rig import PATIENCE, Rig, Trial
from conformance.annex.specimen import CLASS_H, Specimen
from conformance.annex.vector import Seen
from governance.rules.seeds import deed, statements
from seed.keys.keyring import Root
from seedwire import durations
from seedwire.clock import SystemClock
from seedwire.durations import HOUR, SECOND
from seedwire.net import rpc
from seedwire.v1.node_pb2 import (
    STANDING_COMPOSTED,
    STANDING_KEPT,
    StatusRequest,
    StatusResponse,
    SubmitRequest,
)
from seedwire.v1.signed_pb2 import KIND_DEED
from seedwire.v1.statement_pb2 import Renewal
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST

_SAID = ["Lives by the sea", "Prefers mornings", "Takes tea without milk"]
_LAST_MOMENTS = SECOND  # of a retention: all of it that the suite waits out


class _HostClock(SystemClock):
    """The host's alone, so that its owner's absence can have begun long ago."""

    ago = 0

    def wall(self) -> int:
        return super().wall() - self.ago

    def monotonic(self) -> int:
        return super().monotonic() - self.ago


def _views(rig: Rig, seed_id: bytes) -> list[StatusResponse]:
    return list(rig.all(rpc.STATUS, StatusRequest(seed_id=seed_id)).values())


def _lifetime(view: StatusResponse) -> str:
    return "rests" if view.resting else durations.show(round(view.retention_left_ms / HOUR) * HOUR)


def _hasten(person: Specimen, seed_id: bytes) -> None:
    """Cut a retention to its last moments, and keep what the client's deed says about Rest.

    No charter may have a retention under a day, so an owner's renewal stands in for the wait.
    """
    rig = person.rig
    [signed] = [fact.signed for fact in _views(rig, seed_id)[0].facts if fact.kind == KIND_DEED]
    terms = deed.authenticate(signed, rig.network)
    body = Renewal(
        seed_id=seed_id,
        sequence=1,
        retention_ms=_LAST_MOMENTS,
        rest=terms.body.resting,
        rests_on_spike=terms.body.rests_on_spike,
    )
    key = Root(person.phrase, rig.network.id).open(terms).key
    # The first node passes it on, so one that is told late may have composted the seed already.
    rig.each(
        rpc.SUBMIT, SubmitRequest(seed_id=seed_id, fact=statements.sign(key, body, rig.network))
    )


def _open_gates(person: Specimen, seed_id: bytes) -> None:
    rig = person.rig
    person.request = bytes.fromhex(person.vault.request_wake(seed_id.hex(), person.phrase).id)
    for who in CLASS_H:
        person.vote(rig.key(who), VERDICT_APPROVE)
    person.vote(rig.key("co"), VERDICT_ATTEST)
    rig.require(
        lambda: all(view.wakes and not view.wakes[0].shut for view in _views(rig, seed_id)),
        "every gate to open",
    )


def _granted(seed: Specimen) -> Seen:
    hours = {round(view.retention_left_ms / HOUR) for view in seed.views()}
    return {"granted": [durations.show(each * HOUR) for each in sorted(hours)]}


def _renew(seed: Specimen, signer: str, retention: str, *, rest: bool = False) -> int:
    body = Renewal(seed_id=seed.id, sequence=1, retention_ms=durations.parse(retention), rest=rest)
    return len(seed.tell(seed.sign(signer, body)).receipts)


class RetentionBoundary(Trial):
    def deed(self, retention: str = "") -> Seen:
        with Specimen(self.rig) as seed:
            if retention:
                seed.rewrite(retention_ms=durations.parse(retention))
            return {"acknowledged": seed.deposit()} | _granted(seed)

    def renewal(self, signer: str, retention: str) -> Seen:
        """Of a seed that has one day left."""
        with Specimen(self.rig) as seed:
            seed.rewrite(retention_ms=durations.DAY)
            seed.deposit()
            return {"receipts": _renew(seed, signer, retention)} | _granted(seed)

    def expiry(self, retention: str) -> Seen:
        seconds, sightings = durations.parse(retention) / SECOND, []
        with Specimen(self.rig) as seed:
            seed.rewrite(retention_ms=durations.parse(retention))
            began = time.monotonic()
            acknowledged = seed.deposit()

            def is_gone() -> bool:
                if composted := seed.count(STANDING_COMPOSTED):
                    sightings.append(time.monotonic() - began)
                return composted == len(self.rig.running)

            self.rig.until(is_gone, seconds + PATIENCE)
            return {
                "acknowledged": acknowledged,
                "early": any(at < seconds for at in sightings),
                "composted": seed.count(STANDING_COMPOSTED),
                "proofs": seed.proofs(),
            }

    def rest(self, retention: str) -> Seen:
        """As a control, a twin gets the same retention a moment later, with no Rest."""
        with Specimen(self.rig) as seed, Specimen(self.rig) as twin:
            seed.place()
            twin.place()
            receipts = _renew(seed, "owner", retention, rest=True)
            _renew(twin, "owner", retention)
            self.rig.until(lambda: twin.count(STANDING_COMPOSTED) == len(self.rig.running))
            return {
                "receipts": receipts,
                "twin_composted": twin.count(STANDING_COMPOSTED),
                "kept": seed.count(STANDING_KEPT),
                "proofs": seed.proofs(),
            }

    def absence(self, away: str, retention: str | None = None, **enrolment: bool) -> Seen:
        """A person with a seed and live memory has a Harm Spike offline, and is `away` so long."""
        clock = _HostClock()
        clock.ago = durations.parse(away)
        with Specimen(self.rig, clock=clock, retention=retention, **enrolment) as person:
            vault, person.line.is_cut = person.vault, True
            (person.home / "time").unlink()  # enrolment began it by the true clock
            for text in _SAID:
                vault.memory.remember(text)
            for _ in range(self.rig.network.parameters.harm_spike_trigger_count):
                vault.signal("coercion")
            [memory] = [bytes.fromhex(copy.seed) for copy in vault.memory.status().copies]
            clock.ago, person.line.is_cut = 0, False
            person.place()

            seeds = {"seed": person.id, "memory": memory}
            seen: Seen = {
                f"{name}_lasts": sorted({_lifetime(view) for view in _views(self.rig, seed_id)})
                for name, seed_id in seeds.items()
            }
            seen["early"] = self._outlast(person, list(seeds.values()))
            for name, seed_id in seeds.items():
                views = _views(self.rig, seed_id)
                seen[f"{name}_composted"] = sum(v.standing == STANDING_COMPOSTED for v in views)

            vault.sync()
            seen["wakes"], seen["items"] = False, 0
            if not seen["seed_composted"]:
                _open_gates(person, person.id)
                seen["wakes"] = person.wakes()
            if not seen["memory_composted"]:
                _open_gates(person, memory)
                vault.memory.wake(memory.hex(), person.phrase)
                vault.memory.maintain()
                seen["items"] = sum(item.text in _SAID for item in vault.memory.items())
            return seen

    def _outlast(self, person: Specimen, seeds: list[bytes]) -> bool:
        """Wait until well past the seeds' retention. Returns whether any was composted early."""
        began, sightings = time.monotonic(), []
        for seed_id in seeds:
            _hasten(person, seed_id)
        well_past = time.monotonic() + 2 * _LAST_MOMENTS / SECOND

        def is_settled() -> bool:
            views = [view for seed_id in seeds for view in _views(self.rig, seed_id)]
            kept = [view for view in views if view.standing != STANDING_COMPOSTED]
            if len(kept) < len(views):
                sightings.append(time.monotonic() - began)
            return not kept or (time.monotonic() > well_past and all(v.resting for v in kept))

        self.rig.until(is_settled)
        return any(at < _LAST_MOMENTS / SECOND for at in sightings)
