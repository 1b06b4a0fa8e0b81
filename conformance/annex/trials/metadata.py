"""Metadata surface: what outsiders may ask is rationed, has one size, and names no one."""

from collections.abc import Callable, Iterable
from functools import cached_property

from google.protobuf.message import Message

from conformance.annex import traces
from conformance.annex.person import Person
from conformance.annex.rig import Trial, accepted, nonce
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from governance.rules.audit import leaves
from governance.rules.profile import bulletin, tethers
from governance.rules.seeds import notes
from seedwire.crypto import boxes, signing
from seedwire.errors import DeepSeedError, Refused
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.audit_pb2 import AuditAnswer, AuditRequest, ConfidencesRequest
from seedwire.v1.council_pb2 import AgendaRequest
from seedwire.v1.profile_pb2 import BulletinRequest
from seedwire.v1.statement_pb2 import Hold

_QUERY = AuditRequest(sizes=[0] * 8)

_Answers = list[tuple[object, bytes]]
"""What a node said, and a landmark that a sound node has there."""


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
            # The client's own request, since it brings the contact note for the Ombud.
            seed.request = bytes.fromhex(seed.vault.request_wake(seed.id.hex(), seed.phrase).id)
            seed.tell(seed.sign("guard", Hold(seed_id=seed.id, nonce=nonce())))
            self._labels = [each.label for each in seed.vault.list(seed.phrase)]
        person.tell(person.statement("go_dark", "keyring"))
        return seed, person

    def _identifiers(self, said: Iterable[object]) -> list[str]:
        """What these show that could identify the seed, or its owner, after an eventful life."""
        seed, person = self._eventful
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
        return traces.found(marks, map(_as_bytes, said))

    def private(self, of: str) -> Seen:
        """Search what only the person and their Ombud see. Between them, these have every mark."""
        seed, person = self._eventful
        places: dict[str, Callable[[], Iterable[object]]] = {
            "owner": seed.views,
            "profile": person.views,
            "tether": lambda: person.survey("keyring").values(),
            "client": lambda: [*self._labels, *person.calls, *self._notes()],
        }
        return {"identifiers": self._identifiers(places[of]())}

    def _pending(self) -> Iterable[pb.PendingResponse]:
        rig = self.rig
        return rig.all(
            rpc.PENDING, lambda name: pb.PendingRequest(inquiry=rig.inquiry("co", name))
        ).values()

    def _notes(self) -> list[bytes]:
        key = self.rig.box_key("co")
        wakes = [wake for each in self._pending() for wake in each.wakes]
        sealed = {note.box for wake in wakes for note in (wake.contact_note, *wake.more_notes)}
        return [key.open(box, notes.CONTEXT) for box in sealed if box]

    def surface(self, of: str) -> Seen:
        """Search what others see. As a control, each answer has a landmark that must be found."""
        answers = self._surfaces(*self._eventful)[of]()
        return {
            "identifiers": self._identifiers(said for said, _ in answers),
            "landmarks": sum(
                bool(landmark and traces.found({"landmark": landmark}, [_as_bytes(said)]))
                for said, landmark in answers
            ),
        }

    def _surfaces(self, seed: Specimen, person: Person) -> dict[str, Callable[[], _Answers]]:
        rig, network = self.rig, self.rig.network

        def public() -> _Answers:
            edition, key = seed.views()[0].edition, network.charter.nodes["node1"].signing_key
            directories = rig.all(rpc.DESCRIBE, pb.DescribeRequest()).values()
            agendas = rig.all(rpc.AGENDA, AgendaRequest()).values()
            audits = rig.all(rpc.AUDIT, _QUERY, rig.running[-1:]).values()
            return [
                *((each, edition) for each in (*rig.reports(), *agendas)),
                *((each, key) for each in directories),
                *((each, leaves.digest_of(network.parameters)) for each in audits),
            ]

        def errors() -> _Answers:
            forged = pb.SubmitRequest(seed_id=seed.id, fact=seed.erasure("stranger"))
            others = *person.survey("stranger").values(), *rig.each(rpc.SUBMIT, forged).values()
            return [
                *((each, b"harm") for each in seed.demand().values()),
                # The protocol fixes no words for these. They must be refusals, and have some.
                *((e, str(e).encode() if isinstance(e, DeepSeedError) else b"") for e in others),
            ]

        return {
            "bulletin": lambda: [
                (each, bulletin.tag(each.salt, person.key)) for each in person.bulletins()
            ],
            "public": public,
            "council": lambda: [(each, seed.request) for each in self._pending()],
            "errors": errors,
            "output": lambda: [
                (rig.cluster.log_file(name).read_bytes(), network.cards[name].address.encode())
                for name in rig.running
            ],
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
    if isinstance(said, Refused):
        return " ".join([str(said), *said.gates]).encode()
    return said if isinstance(said, bytes) else str(said).encode()
