"""Revocation SLA: a revocation reaches every holder in time, or the nodes say that it has not."""

import time
from functools import cached_property

from conformance.annex.rig import Trial, nonce
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from seedwire import durations
from seedwire.durations import SECOND
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Revocation


def _revocation(seed: Specimen, signer: str = "guard") -> Fact:
    return seed.sign(signer, Revocation(seed_id=seed.id, nonce=nonce()))


def _seconds(duration: str) -> float:
    return durations.parse(duration) / SECOND


class RevocationSla(Trial):
    def prepare(self) -> None:
        """One holder misses a revocation, for as long as the mode's own SLA, in real time."""
        rig, absent = self.rig, self.rig.running[-1]
        longest = max(_seconds(each.given.get("after", "0s")) for each in self.vectors)
        self._alerted_after: dict[str, float] = {}

        def all_have_alerted() -> bool:
            for name, report in zip(rig.running, rig.reports(), strict=True):
                if any(alert.kind == "revocation_sla" for alert in report.alerts):
                    self._alerted_after.setdefault(name, time.monotonic() - began)
            return len(self._alerted_after) == len(rig.running)

        with Specimen(rig) as seed:
            seed.open_gates()
            with rig.without(absent):
                began = time.monotonic()
                count = seed.tell(_revocation(seed)).count()
                rig.until(all_have_alerted, longest)
            self._absence = {
                "effective": count.effective,
                "complete": count.complete,
                "pending": count.pending,
                "released_on_return": seed.press()["released"],
            }
        rig.settle()

    def silence(self, after: str) -> Seen:
        return {"alerts": sum(at <= _seconds(after) for at in self._alerted_after.values())}

    def absence(self) -> Seen:
        return self._absence

    def revoke(self, signer: str, told: int) -> Seen:
        sla = self.rig.network.parameters.revocation_sla_ms / SECOND
        with Specimen(self.rig) as seed:
            seed.open_gates()
            began, fact = time.monotonic(), _revocation(seed, signer)

            def have_all_heard() -> bool:
                return all("consent" in w.shut for view in seed.views() for w in view.wakes)

            taken = bool(seed.tell(fact, self.rig.running[:told]).receipts)
            heard = taken and self.rig.until(have_all_heard, sla)
            in_time = heard and time.monotonic() - began <= sla
            seen = {"reached_all_in_time": in_time, "released": seed.press()["released"]}
            return seen | {"receipts": len(seed.tell(fact).receipts)}

    def download(self, revoked: bool) -> Seen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
            released = seed.press()["released"]
            if revoked:
                seed.tell(_revocation(seed))
            return {"released": released, "fetched": seed.fetches()}

    @cached_property
    def _wakeable(self) -> Specimen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
        return seed

    def consent(self, age: str) -> Seen:
        return self._wakeable.press(age)
