"""Cases for charters, shares, boxes, payloads and the audit log."""

import math
import tarfile

from governance.rules.audit import merkle, signed_notes
from governance.rules.seeds import deed
from seed.keys import payload
from seed.keys.combine import combine
from seedwire import documents
from seedwire.coding.stripe import Stripe
from seedwire.crypto import boxes
from seedwire.crypto.scalar import ORDER
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1 import audit_pb2, charter_pb2
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Person, Plan
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OK, OTHER, Sheet
from tests.formats.vectors.cases.signed import STRANGER, UNKNOWN_FIELD
from tests.support.kit import altered, ask, flipped


class MessageSheet(Sheet):
    def __init__(self, name, about, body, **given):
        super().__init__(name, about, body.SerializeToString(deterministic=True), **given)
        self.body = body
        self.add("an unknown field", INVALID, self.sound + UNKNOWN_FIELD)
        self.add("one byte short", INVALID, self.sound[:-1])

    def but(self, name, outcome, /, **fields):
        body = altered(self.body, **fields)
        return self.add(name, outcome, body.SerializeToString(deterministic=True))


def sheets(scene):
    for group in (_charters, _keys, _payloads, _log):
        yield from group(scene)


def _charters(scene):
    network = scene.world.network
    body = network.charters[0].body
    sheet = MessageSheet("charter", "A Charter, judged by itself.", body)

    def first(field, **changes):
        head, *rest = getattr(body, field)
        return {field: [altered(head, **changes), *rest]}

    sheet.but("a name of 64 characters", OK, name="é" * 64)
    for name, outcome, fields in [
        ("a name of 65 characters", INVALID, {"name": "n" * 65}),
        ("a name with an escape", INVALID, {"name": "a\x1b[2J"}),
        ("a name with a space at its end", INVALID, {"name": "a "}),
        ("no name", INVALID, {"name": ""}),
        ("no mode", CORRUPT, {"profile": 0}),
        ("an unknown mode", INVALID, {"profile": 3}),
        ("a short admission digest", CORRUPT, {"admission_digest": bytes(31)}),
        ("2-of-5", INVALID, {"threshold": 2}),
        ("5-of-5", INVALID, {"threshold": 5}),
        ("four nodes", INVALID, {"nodes": body.nodes[:4]}),
        ("one person a role, and no sandbox", INVALID, {"sandbox": False}),
        ("no Ombud", INVALID, {"members": body.members[:3]}),
        ("two members of one name", INVALID, first("members", name="SC")),
        ("a member with no name", INVALID, first("members", name="")),
        ("role 0", INVALID, first("members", roles=[charter_pb2.ROLE_CC, 0])),
        ("a member's short key", CORRUPT, first("members", signing_key=OTHER)),
        ("a member's short box key", CORRUPT, first("members", box_key=b"\x02")),
        (
            "a node's key in a seat",
            INVALID,
            first("members", signing_key=body.nodes[0].signing_key),
        ),
        ("a node's short key", CORRUPT, first("nodes", signing_key=OTHER)),
        ("a regime in capitals", INVALID, first("nodes", regime="EU")),
        ("no operator", INVALID, first("nodes", operator="")),
        ("a jurisdiction in two regimes", INVALID, first("nodes", jurisdiction="jurisdiction2")),
        ("one operator", INVALID, {"nodes": [altered(n, operator="one") for n in body.nodes]}),
        (
            "a floor of NaN",
            INVALID,
            {"parameters": altered(body.parameters, entropy_floor=math.nan)},
        ),
        ("an unknown collector", INVALID, {"programme": altered(body.programme, collector="x")}),
    ]:
        sheet.but(name, outcome, **fields)
    for name, called in [
        ("a node's name in capitals", "Node5"),
        ("two nodes of one name", "node4"),
    ]:
        sheet.but(name, INVALID, nodes=[*body.nodes[:4], altered(body.nodes[4], name=called)])
    yield sheet

    body = network.amendments[0].certificate
    sheet = MessageSheet("certified-amendment", "A CertifiedAmendment of the first charter.", body)
    sheet.but("the votes of three nodes", OK, node_votes=body.node_votes[:3])
    sheet.but("the votes of two nodes", CORRUPT, node_votes=body.node_votes[:2])
    sheet.but("one node's vote three times", CORRUPT, node_votes=[body.node_votes[0]] * 3)
    sheet.but("one assent three times", CORRUPT, assents=[body.assents[0]] * 3)
    sheet.but("no assents", CORRUPT, assents=[])
    yield sheet.but("an unsigned motion", CORRUPT, motion=altered(body.motion, signatures=[]))

    near, far = (Person(signing_key=k.signing.public, regime=n) for n, k in scene.people.items())
    body = Plan(nonce=OTHER, people=[near, far], threshold=2)
    sheet = MessageSheet("plan", "A Plan of kin or heirs.", body, circle=CIRCLE_KIN)
    sheet.but("one regime is enough", INVALID, threshold=1).but("3-of-2", INVALID, threshold=3)
    sheet.but("one key twice", INVALID, people=[near, altered(near, regime="far")])
    yield sheet.add("heirs with no inactivity period", INVALID, circle=CIRCLE_HEIRS)


def _keys(scene):
    seed = scene.ready
    terms, shares = seed.deed.body, [seed.share(name) for name in seed.holders]
    data, points = shares[0].to_bytes(), list(terms.commitments)
    others = [[each.slot, each.to_bytes()] for each in shares[3:]]
    about = "A share: checked against `commitments`, then combined with `others` (slot, share)."
    sheet = Sheet("share", about, data, slot=1, threshold=3, commitments=points, others=others)
    sheet.damaged().add("another slot", CORRUPT, slot=2).add("slot 0", CORRUPT, slot=0)
    unreduced = (int.from_bytes(data[:32], "little") + ORDER).to_bytes(32, "little")
    sheet.add("a value that is not reduced", CORRUPT, unreduced + data[32:])
    sheet.add("a commitment more", CORRUPT, commitments=[*points, points[0]])
    yield sheet.add("one slot twice", CORRUPT, others=[others[0], others[0]])

    identity = scene.world.nodes[seed.holders[0]].core.identity
    data = boxes.seal(identity.card.inbox_key, data, deed.share_context(seed.deed.digest, 1))
    given = {"inbox_seed": identity.document.inbox_seeds[0], "deed": seed.deed.digest, "slot": 1}
    sheet = Sheet("envelope", "A share on its way to a node.", data, **given).damaged()
    yield sheet.add("another slot", CORRUPT, slot=2).add("another deed", CORRUPT, deed=OTHER)

    given = {"phrase": seed.phrase.encode(), "owner_key": terms.owner_key}
    sheet = Sheet("owner-box", "A deed's owner_box.", terms.owner_box, **given).damaged()
    sheet.add("another phrase", CORRUPT, phrase=b"abandon " * 23 + b"art")
    yield sheet.add("another seed", CORRUPT, owner_key=STRANGER.public)

    owner = seed.host.root(seed.phrase).open(seed.deed).box
    given = {"secret": combine(shares[:3]).reveal(), "owner_secret": owner.secret}
    sheet = Sheet("key-box", "A deed's key_box.", terms.key_box, seed_id=seed.raw, **given)
    sheet.damaged().add("without the owner's half", CORRUPT, owner_secret=OTHER)
    yield sheet.add("without the nodes' half", CORRUPT, secret=OTHER)

    given = {"heirs_key": seed.host.keyring.document.heirs_key, "seed_id": seed.raw}
    sheet = Sheet("heirs-box", "A deed's heirs_box.", terms.heirs_box, **given).damaged()
    yield sheet.add("another seed", CORRUPT, seed_id=OTHER)


def archive(*entries):
    """A pax stream of entries, each a name and the fields of its header, or a name and its bytes."""
    stream = b""
    for name, content in entries:
        info, data = tarfile.TarInfo(name), content if isinstance(content, bytes) else b""
        for field, value in ({"size": len(data)} if content is data else content).items():
            setattr(info, field, value)
        stream += info.tobuf(tarfile.PAX_FORMAT) + data + bytes(-len(data) % 512)
    return stream + bytes(1024)


def _payloads(scene):
    seed_id = scene.ready.raw
    [batch] = payload.encrypt([b"Prefers mornings"], Secret(OTHER), seed_id, Stripe(3, 5))
    [chunk], [pieces], made = batch.chunks, batch.pieces, batch.descriptor
    given = {"key": OTHER, "seed_id": seed_id, "size_box": made.size_box, "padded_size": 4096}
    sheet = Sheet("payload", "A payload of one chunk.", chunk, **given).damaged()
    sheet.add("another seed", CORRUPT, seed_id=OTHER).add("another size", CORRUPT, padded_size=4352)
    yield sheet.add("an altered size box", CORRUPT, size_box=flipped(made.size_box))

    about = "The five pieces of a chunk, joined. Those in `slots` are checked and decoded."
    given = {"padded_size": 4096, "threshold": 3, "holders": 5, "piece_hashes": made.piece_hashes}
    sheet = Sheet("pieces", about, b"".join(pieces), slots=[1, 4, 5], **given)
    sheet.add("the data pieces", OK, slots=[1, 2, 3]).add("two pieces", CORRUPT, slots=[1, 5])
    sheet.add("a data bit flipped", CORRUPT, flipped(sheet.sound, 0))
    sheet.add("a parity bit flipped", CORRUPT, flipped(sheet.sound))
    sheet.add("one byte short", CORRUPT, sheet.sound[:-1])
    yield sheet.add("pieces in the wrong slots", CORRUPT, b"".join(pieces[::-1]))

    folder = {"type": tarfile.DIRTYPE, "mode": 0o700}
    root, link = (".", folder), ("link", {"type": tarfile.SYMTYPE, "linkname": "sub"})
    data = archive(root, link, ("sub", folder), ("sub/a", b"a"), ("日記.txt", b"diary"))
    sheet = Sheet("folder", "The plaintext of a sealed folder.", data)
    for name, entries in {
        "no root": [("a", b"")],
        "a name that leads upward": [root, ("../a", b"")],
        "an empty part in a name": [root, ("sub", folder), ("sub//a", b"")],
        "a file behind a symlink": [root, ("sub", folder), link, ("link/a", b"")],
        "a file before its folder": [root, ("sub/a", b""), ("sub", folder)],
        "one name twice": [root, ("a", b""), ("a", b"")],
        "a hard link": [root, ("a", {"type": tarfile.LNKTYPE, "linkname": "b"})],
        "a pipe": [root, ("a", {"type": tarfile.FIFOTYPE})],
        "a folder with a size": [root, ("sub", folder | {"size": 1})],
    }.items():
        sheet.add(name, CORRUPT, archive(*entries))
    sheet.add("a damaged header", CORRUPT, flipped(data, 0)).add("cut short", CORRUPT, data[:-600])
    yield sheet.add("more after the end", CORRUPT, data + b"x")


def _log(scene):
    seed, network = scene.ready, scene.world.network
    entry = documents.loads(scene.event.document, audit_pb2.EventProofFile, "").entries[0]
    leaf = entry.stub.leaf
    sheet = Sheet("leaf", "A leaf of an audit log.", leaf).add("empty", CORRUPT, b"")
    sheet.add("version 2", CORRUPT, b"\x02" + leaf[1:]).add("one byte long", CORRUPT, leaf + b"\0")
    yield sheet.add("an unknown class", CORRUPT, b"\x01\xff" + leaf[2:])

    request = audit_pb2.StubsRequest(seed_id=seed.raw, event=1)
    [box] = ask(scene.world, "node1", rpc.STUBS, request).boxes
    given = {"guard_seed": seed.guard._private.reveal()[:32], "seed_id": seed.raw}
    sheet = Sheet("stub", "A Stub, in its box to the guard key.", box, **given).damaged()
    yield sheet.add("another seed", CORRUPT, seed_id=OTHER)

    note = entry.checkpoint.encode()
    origin, size, root, _, own, *cosigned = note.splitlines(keepends=True)
    sheet = Sheet("checkpoint", "A checkpoint, with cosignatures.", note)
    sheet.add("no cosignature", OK, note.removesuffix(b"".join(cosigned)))
    sheet.add(
        "an unknown signer besides", OK, note + signed_notes.line("stranger", bytes(68)).encode()
    )
    sheet.replacing("cosignatures alone", CORRUPT, own, b"")
    sheet.replacing("another size", CORRUPT, b"\n" + size, b"\n%d\n" % (int(size) + 16))
    sheet.replacing("a size with a leading zero", CORRUPT, b"\n" + size, b"\n0" + size)
    sheet.replacing("another root", CORRUPT, root, signed_notes.encode(OTHER).encode() + b"\n")
    sheet.replacing("another node's log", CORRUPT, origin, origin.replace(b"node1", b"node2"))
    sheet.replacing("another network", CORRUPT, network.id[:16].hex().encode(), b"0" * 32)
    sheet.replacing("a hyphen for the dash", CORRUPT, "—".encode(), b"-")
    sheet.add("CRLF", CORRUPT, note.replace(b"\n", b"\r\n"))
    yield sheet.add("no last newline", CORRUPT, note[:-1])

    tree = scene.world.nodes["node1"].core.audit.subtree
    given = {"root": merkle.root(13, tree), "size": 13}
    data, about = merkle.inclusion(5, 13, tree), "An RFC 6962 inclusion path."
    sheet = Sheet("inclusion-path", about, data, index=5, leaf_hash=tree(0, 5), **given).damaged()
    yield sheet.add("another index", CORRUPT, index=4).add("past the end", CORRUPT, index=13)

    data, about = merkle.consistency(6, 13, tree), "An RFC 6962 consistency path."
    given |= {"old_root": merkle.root(6, tree), "old_size": 6}
    sheet = Sheet("consistency-path", about, data, **given).damaged()
    yield sheet.add("a fork", CORRUPT, old_root=OTHER).add("a shrunken log", CORRUPT, old_size=14)
