"""Metadata surface: what outsiders may ask is rationed, has one size, and names no one."""

from collections.abc import Callable, Iterable
from functools import cached_property

from google.protobuf.message import Message

from conformance.annex import traces
from conformance.annex.person import Person
from conformance.annex.rig import Trial, accepted, nonce
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from governance.rules.profile import tethers
from seedwire.crypto import boxes, signing
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.audit_pb2 import AuditAnswer, AuditRequest, ConfidencesRequest
from seedwire.v1.council_pb2 import AgendaRequest
from seedwire.v1.profile_pb2 import BulletinRequest
from seedwire.v1.statement_pb2 import Hold

_QUERY = AuditRequest(sizes=[0] * 8)


class MetadataSurface(Trial):
    def budget(self, node: str, queries: int) -> Seen:
        """A node has one budget a day, so each vector names another."""
        padded = [self.rig.all(rpc.AUDIT, _QUERY, [node])[node].padded for _ in range(queries)]
        answers = [signing.parse(AuditAnswer, boxes.unpad(each)) for each in padded]
        return {
            "answered": sum(not each.retry_in_ms for each in answers),
            "sizes_of_answer": len(set(map(len, padded))),
        }

    @cached_property
    def _eventful(self) -> tuple[Specimen, Person]:
        with Specimen(self.rig) as seed:
            person = Person(self.rig, seed.phrase)
            person.tether()
            person.parts_given()
            seed.open_gates()
            seed.vault.accept_offer(seed.vault.offer_wake(seed.id.hex()).words, seed.phrase)
            seed.press()
            seed.tell(seed.sign("guard", Hold(seed_id=seed.id, nonce=nonce())))
        person.tell(person.statement("go_dark", "keyring"))
        return seed, person

    def surface(self, of: str) -> Seen:
        """Search one surface for what could identify a seed, or its owner, after an eventful life."""
        seed, person = self._eventful
        said = self._surfaces(seed, person)[of]()
        marks = {
            "seed id": seed.id,
            "tag": seed.deed.body.tag,
            "owner key": seed.owner.key.public[1:],
            "guard key": seed.guard.public[1:],
            "label": seed.label.encode(),
            "contact note": seed.note.encode(),
            "profile key": person.key[1:],
            "office key": person.keyring.office_key.public[1:],
            "lease": tethers.lease_id(person.lease),
            "tethered home": person.lease.home,
        }
        return {"identifiers": traces.found(marks, map(_as_bytes, said))}

    def _surfaces(
        self, seed: Specimen, person: Person
    ) -> dict[str, Callable[[], Iterable[object]]]:
        rig = self.rig
        return {
            "owner": seed.views,
            "profile": person.views,
            "tether": lambda: person.survey("keyring").values(),
            "bulletin": person.bulletins,
            "public": lambda: [
                *rig.reports(),
                *rig.all(rpc.DESCRIBE, pb.DescribeRequest()).values(),
                *rig.all(rpc.AGENDA, AgendaRequest()).values(),
                *rig.all(rpc.AUDIT, _QUERY, rig.running[-1:]).values(),
            ],
            "council": lambda: rig.all(
                rpc.PENDING, lambda name: pb.PendingRequest(inquiry=rig.inquiry("co", name))
            ).values(),
            "errors": lambda: [
                *seed.demand().values(),
                *person.survey("stranger").values(),
                *rig.each(
                    rpc.SUBMIT, pb.SubmitRequest(seed_id=seed.id, fact=seed.erasure("stranger"))
                ).values(),
            ],
            "output": lambda: [rig.cluster.log_file(name).read_bytes() for name in rig.running],
        }

    def access(self, asker: str) -> Seen:
        rig = self.rig
        wakes = rig.each(rpc.PENDING, lambda n: pb.PendingRequest(inquiry=rig.inquiry(asker, n)))
        entries = rig.each(
            rpc.CONFIDENCES, lambda n: ConfidencesRequest(inquiry=rig.inquiry(asker, n))
        )
        reports = rig.each(rpc.REPORT, lambda n: pb.ReportRequest(inquiry=rig.inquiry(asker, n)))
        return {
            "wake_requests": len(accepted(wakes)),
            "confidences": len(accepted(entries)),
            "counts": sum(bool(each.counts) for each in accepted(reports).values()),
        }

    def bulletin(self) -> Seen:
        """A tag that came twice would let a reader follow a person whom they cannot name."""
        _, person = self._eventful
        tags = [tag for each in (*person.bulletins(), *person.bulletins()) for tag in each.tags]
        strangers = self.rig.each(rpc.BULLETIN, BulletinRequest(admission=nonce()))
        return {
            "listed": person.listed(),
            "tags_repeat": len(set(tags)) < len(tags),
            "answered_without_a_token": len(accepted(strangers)),
        }

    def openings(self, asker: str) -> Seen:
        """How many nodes say when the person's tethered memory was opened."""
        answers = accepted(self._eventful[1].survey(asker))
        return {"told": sum(bool(each.openings) for each in answers.values())}

    def padding(self, sizes: list[int]) -> Seen:
        sent = set()
        for size in sizes:
            with Specimen(self.rig, size) as seed:
                sent.add(seed.deposits["node1"].ByteSize())
        return {"sizes_sent": len(sent)}


def _as_bytes(said: object) -> bytes:
    if isinstance(said, Message):
        return said.SerializeToString()
    return said if isinstance(said, bytes) else str(said).encode()
