"""Cases for the files that are protobuf messages in JSON."""

import json

from governance.client import network_file
from governance.members import offline
from seed.collective.book import Book
from seedwire import documents
from seedwire.v1 import audit_pb2, collective_pb2, council_pb2, heirs_pb2, seed_pb2, wake_pb2
from seedwire.v1 import files_pb2 as pb
from seedwire.v1.signed_pb2 import KIND_HOLD
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OK, OTHER, Sheet
from tests.formats.vectors.schema import name_of
from tests.support.kit import altered, flipped


class FileSheet(Sheet):
    def __init__(self, document, **given):
        kind, text = type(document), documents.dumps(document)
        about = f"A {kind.DESCRIPTOR.full_name}, in JSON."
        super().__init__(name_of(kind), about, text.encode(), **given)
        self.body, data = document, self.sound
        named = json.loads(text)["format"].encode()
        self.add("a byte-order mark and a CRLF", OK, b"\xef\xbb\xbf" + data[:-1] + b"\r\n")
        self.replacing("a newer version", INVALID, named, named[:-1] + b"2")
        self.replacing("another kind of file", INVALID, named, b"deepseed.other.v1")
        self.replacing("no format", INVALID, b'"format": "%s",' % named, b"")
        self.replacing("an unknown field", INVALID, b"{", b'{"unknown": 1,')
        self.replacing("a field twice", INVALID, b"{", b'{"format": "%s",' % named)
        self.replacing("not UTF-8", INVALID, b"{", b"{\xff")
        self.add("cut short", INVALID, data[:-3]).add("in a list", INVALID, b"[%s]" % data)
        self.add("empty", INVALID, b"")
        if checksum := json.loads(text).get("checksum"):
            self.add("with a checksum", OK)
            self.replacing("a wrong checksum", INVALID, checksum.encode(), b"0" * 16)

    def but(self, name, outcome, /, **fields):
        return self.add(name, outcome, documents.dumps(altered(self.body, **fields)).encode())


def sheets(scene):
    for group in (_public, _participant, _evidence, _council):
        yield from group(scene)


def _public(scene):
    world = scene.world
    sheet = FileSheet(network_file.pack(world.network, world.admission))
    directory = sheet.body.directory
    sheet.but("no admission token", OK, admission=b"").but("another id", CORRUPT, id=OTHER.hex())
    sheet.but("another network's token", CORRUPT, admission=OTHER)
    sheet.but("a card missing", CORRUPT, directory=altered(directory, cards=directory.cards[:4]))
    unvoted = [altered(directory.amendments[0], node_votes=[])]
    yield sheet.but("no votes", CORRUPT, directory=altered(directory, amendments=unvoted))

    identity = world.nodes["node1"].core.identity
    sheet = FileSheet(identity.public)
    yield sheet.but("another node", CORRUPT, node=world.network.charter.nodes["node2"])
    sheet = FileSheet(identity.document)
    sheet.but("a short signing seed", CORRUPT, signing_seed=bytes(31))
    yield sheet.but("another signing seed", CORRUPT, signing_seed=OTHER)
    yield FileSheet(documents.read(world.folder / "near.json", heirs_pb2.PersonFile))
    yield FileSheet(collective_pb2.PassFile(sponsorship=scene.signed[collective_pb2.Pass][-1]))
    yield FileSheet(Book(scene.member._host).document)


def _participant(scene):
    seed = scene.ready
    keyring = seed.host.keyring.bare().document
    sheet = FileSheet(keyring, seed_id=seed.raw).but("guard epoch 256", CORRUPT, guard_epoch=256)
    sheet.but("a short finder key", CORRUPT, finder_key=bytes(31))
    yield sheet.but("no box key", CORRUPT, box_key=b"")

    first = scene.moved.deed.signed
    sheet = FileSheet(
        pb.ParcelFile(
            deed=first,
            envelopes={"node1": bytes(12)},
            descriptor=scene.signed[seed_pb2.Descriptor][0],
        )
    )
    yield sheet.but(
        "another's descriptor", CORRUPT, descriptor=scene.signed[seed_pb2.Descriptor][1]
    )
    yield FileSheet(pb.FrozenKeysFile(payload_key=OTHER, descriptor_seed=OTHER[::-1]))

    invitation = seed.vault.invite(seed.id)
    yield FileSheet(documents.loads(invitation, pb.InvitationFile, ""))
    ticket = documents.loads(seed.vault.consent(invitation, seed.phrase), pb.TicketFile, "")
    yield FileSheet(ticket)
    yield FileSheet(documents.read(scene.heir_card, heirs_pb2.HeirCardFile))
    recipient = wake_pb2.Consent.FromString(ticket.consent.body).recipient_key
    invited = heirs_pb2.HeirInvitationFile(
        seed_id=seed.raw, recipient_key=recipient, recipient_box=ticket.secret_box
    )
    yield FileSheet(invited)
    yield FileSheet(
        heirs_pb2.HeirTicketFile(
            invitation=invited, consent=ticket.consent, piece_box=ticket.secret_box
        )
    )


def _evidence(scene):
    erasure, hold, dormancy = (
        documents.loads(each.document, pb.EvidenceFile, "")
        for each in (scene.certificate, scene.held, scene.dormancy)
    )
    sheet, receipts = FileSheet(erasure), list(erasure.facts)
    sheet.but("three receipts: final, with two pending", OK, facts=receipts[:3])
    sheet.but("two receipts: not final", OK, facts=receipts[:2])
    sheet.but("one receipt three times: not final", OK, facts=receipts[:1] * 3)
    sheet.but("another network", CORRUPT, network=OTHER).but("another seed", CORRUPT, seed_id=OTHER)
    sheet.but("another statement's receipt", CORRUPT, facts=[*receipts, hold.facts[0]])
    sheet.but("the statement as its own receipt", CORRUPT, facts=[erasure.subject])
    sheet.but("an erasure as a hold", INVALID, subject=altered(erasure.subject, kind=KIND_HOLD))
    sheet.but("a dormancy proof besides", CORRUPT, proofs=dormancy.proofs[:1])
    for name, outcome, document in [
        ("a hold", OK, altered(hold, facts=hold.facts[:5])),
        ("a hold with no receipt", CORRUPT, altered(hold, facts=[])),
        ("a dormancy proof", OK, dormancy),
    ]:
        sheet.add(name, outcome, documents.dumps(document).encode())
    yield sheet

    proof = documents.loads(scene.event.document, audit_pb2.EventProofFile, "")
    sheet, entry = FileSheet(altered(proof, entries=proof.entries[:2])), proof.entries[0]
    sheet.but("another seed", CORRUPT, seed_id=OTHER).but("no entry", CORRUPT, entries=[])
    sheet.but("one node twice", CORRUPT, entries=[entry, entry])
    bare = "".join(entry.checkpoint.splitlines(keepends=True)[:7])
    for name, fields in {
        "another salt": {"stub": altered(entry.stub, salt=OTHER)},
        "a false path": {"path": flipped(entry.path)},
        "two cosignatures of four": {"checkpoint": bare},
    }.items():
        sheet.but(name, CORRUPT, entries=[altered(entry, **fields)])
    yield sheet
    yield FileSheet(audit_pb2.AuditStateFile(network=proof.network, checkpoints=[entry.checkpoint]))


def _council(scene):
    world, key = scene.world, scene.world.council["cc"]
    yield FileSheet(pb.MemberFile(member=key.member))
    sheet = FileSheet(key.unprotected(), passphrase=b"a vector, and no secret")
    sheet.but("another secret", CORRUPT, secret=OTHER)
    locked = documents.dumps(key.locked("a vector, and no secret")).encode()
    sheet.add("under a passphrase", OK, locked)
    yield sheet.add("under another passphrase", INVALID, locked, passphrase=b"a wrong guess")
    yield FileSheet(council_pb2.CouncilDefaultsFile(network="network.json", key="cc.key"))
    reading = offline.reading_pass(key, world.network, world.clock.wall(), 0)
    yield FileSheet(reading)
    agenda = offline.fetch(world.seat("cc").nodes, reading)
    unamended = altered(agenda.directory, cards=[], amendments=[])
    yield FileSheet(altered(agenda, directory=unamended, answers=agenda.answers[:1]))
    vote = scene.ready.ballot("cc", wake_pb2.VERDICT_APPROVE)
    yield FileSheet(council_pb2.SignaturesFile(network=world.network.id, votes=[vote]))
