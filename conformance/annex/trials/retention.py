"""Retention boundary: a seed is kept no longer than the charter allows, and no shorter than asked."""

import time

from conformance.annex.rig import PATIENCE, Trial
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from seedwire import durations
from seedwire.durations import HOUR, SECOND
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_KEPT
from seedwire.v1.statement_pb2 import Renewal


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

    def rest(self, retention: str, wait: str) -> Seen:
        with Specimen(self.rig) as seed:
            seed.place()
            receipts = _renew(seed, "owner", retention, rest=True)
            self.rig.sleep(durations.parse(wait) / SECOND)
            kept = seed.count(STANDING_KEPT)
            return {"receipts": receipts, "kept": kept, "proofs": seed.proofs()}
