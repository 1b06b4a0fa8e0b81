"""Erasure finality: the owner alone can erase, nothing stops it, and nothing undoes it."""

import shutil

from conformance.annex import traces
from conformance.annex.hosts import Hosts, recalls
from conformance.annex.papers import Motion
from conformance.annex.person import Person
from conformance.annex.rig import Trial, nonce
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from governance.rules.seeds import evidence
from governance.rules.seeds.receipts import Tally
from seedwire.durations import DAY
from seedwire.v1.charter_pb2 import ROLE_SC
from seedwire.v1.council_pb2 import Pause
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.statement_pb2 import Hold, Renewal


def _aftermath(seed: Specimen) -> Seen:
    return {
        "released": seed.press()["released"],
        "erased": seed.count(STANDING_ERASED),
        "proofs": seed.proofs(),
    }


class ErasureFinality(Trial):
    def _erase(self, seed: Specimen) -> Tally:
        """A node whose database logs outlast a commit signs its receipt again when they are gone."""
        fact = seed.erasure()
        self.rig.until(lambda: (count := seed.tell(fact).count()).final or not count.effective)
        return seed.tell(fact)

    def erase(self, signer: str = "owner", told: int = 5) -> Seen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
            if seed.tell(seed.erasure(signer), self.rig.running[:told]).receipts:
                self.rig.until(lambda: seed.count(STANDING_ERASED) == len(self.rig.running))
            return _aftermath(seed)

    def certificate(self, receipts: int) -> Seen:
        """Checked as `deepseed verify` does, with only so many of its receipts."""
        with Specimen(self.rig) as seed:
            seed.place()
            document = EvidenceFile(
                network=self.rig.network.id,
                seed_id=seed.id,
                subject=seed.erasure(),
                facts=self._erase(seed).facts[:receipts],
            )
        tally = evidence.verify(document, self.rig.network)
        if not isinstance(tally, Tally):
            return {}
        count = tally.count()
        return {"final": count.final, "complete": count.complete, "pending": count.pending}

    def disks(self) -> Seen:
        with Specimen(self.rig) as seed:
            seed.place()
            marks = {"deed": seed.deed.body.key_box}
            for name, deposit in seed.deposits.items():
                marks[f"share of {name}"] = seed.share_at(name).to_bytes()
                marks[f"fragment of {name}"] = deposit.pieces[0][100:]
            final = self._erase(seed).count().final
        left, searched = traces.on_disks(self.rig, self.rig.running, marks)
        delivered = traces.found(marks, seed.line.deposits.values())
        return {
            "final": final,
            "left_on_disks": left,
            "disks_searched": searched,
            "found_in_the_delivery": len(delivered),
        }

    def hindered(self) -> Seen:
        """Under a hold and a Safety Pause."""
        with Specimen(self.rig) as seed:
            seed.open_gates()
            seed.tell(seed.sign("guard", Hold(seed_id=seed.id, nonce=nonce())))
            pause = Motion(self.rig, "sc", pause=Pause(role=ROLE_SC))
            shut = seed.press()["shut"]
            seed.tell(seed.erasure())
            pause.withdraw()
            return {"shut_before": shut} | _aftermath(seed)

    def revive(self, delivered_first: bool) -> Seen:
        with Specimen(self.rig) as seed:
            if delivered_first:
                seed.open_gates()
            seed.tell(seed.erasure())
            acknowledged = seed.deposit()
            seed.tell(seed.sign("owner", Renewal(seed_id=seed.id, sequence=1, retention_ms=DAY)))
            return {"acknowledged_again": acknowledged} | _aftermath(seed)

    def after_release(self, consent_age: str) -> Seen:
        with Specimen(self.rig) as seed:
            seed.open_gates()
            released = seed.press(consent_age)["released"]
            fetched = seed.fetches()
            receipts = seed.tell(seed.erasure()).receipts.values()
            return {
                "released_before": released,
                "receipts_admit_it": sum(each.body.released for each in receipts),
                "fetched_before": fetched,
                "fetched_after": seed.fetches(),
            }

    def old_disk(self) -> Seen:
        """One node gets back the folder that it had before the erasure, and before the order."""
        rig, node = self.rig, self.rig.running[-1]
        folder, backup = rig.cluster.data_dir(node), rig.cluster.folder / "backup"
        with Specimen(rig) as seed:
            seed.open_gates()
            person = Person(rig)
            person.tether()
            with rig.without(node):
                shutil.copytree(folder, backup)
            seed.tell(seed.erasure())
            person.tell(order := person.statement("erase_all", "phrase"))
            with rig.without(node):
                shutil.rmtree(folder)
                backup.rename(folder)
            seen = {"parts": person.parts_given()} | _aftermath(seed)
        rig.settle()
        rig.until(lambda: person.showing(order) == len(rig.running))
        return seen | {"order_shown": person.showing(order)}

    def order(self, signer: str, told: int = 5) -> Seen:
        """An order to erase everything, for a person who has a tether."""
        person = Person(self.rig)
        person.tether()
        person.tell(order := person.statement("erase_all", signer), told)
        seen = {"shown": person.showing(order), "parts": person.parts_given()}
        marks = {name: part.to_bytes() for name, part in person.parts.items()}
        left, searched = traces.on_disks(self.rig, self.rig.running, marks)
        return seen | {"parts_on_disks": left, "disks_searched": searched}

    def everything(self) -> Seen:
        """`erase --all` on the person's device, while a service has live memory."""
        with Hosts(self.rig) as hosts:
            keys = [path.read_bytes() for path in hosts.home.glob("memory/*.key")]

            def keys_on_disk() -> int:
                disk = b"".join(traces.files_in([hosts.home]))
                return sum(key in disk for key in keys)

            seen = {"keys_before": keys_on_disk(), "recalls_before": recalls(hosts.service)}
            early = hosts.device.erase_all(hosts.phrase)
            hosts.service.sync()
            return seen | {
                "final_before_it_answers": early.final,
                "keys_after": keys_on_disk(),
                "recalls": recalls(hosts.service),
                "final": hosts.device.erase_all(hosts.phrase).final,
            }
