"""Cases for the signed messages: what no signature may get away with, and each type's own rules."""

import math

from governance.rules.seeds import generations, notes
from seedwire.crypto import signing
from seedwire.crypto.group import IDENTITY
from seedwire.crypto.scalar import ORDER
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import LONGEST
from seedwire.v1 import (
    charter_pb2,
    circle_pb2,
    peer_pb2,
    relay_pb2,
    seed_pb2,
    statement_pb2,
    wake_pb2,
)
from seedwire.v1 import collective_pb2 as collective
from seedwire.v1 import council_pb2 as council
from seedwire.v1.signed_pb2 import Signature
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OK, OTHER, Sheet
from tests.formats.vectors.schema import name_of, sign_raw
from tests.support.kit import altered, flipped

STRANGER = SigningKey(Secret(OTHER))
UNKNOWN_FIELD = b"\xf8\x07\x01"  # number 127


class SignedSheet(Sheet):
    def __init__(self, scene, kind, signed=None, **given):
        signed = signed or scene.signed[kind][-1]
        about = f"A Signed whose body is a {kind.DESCRIPTOR.full_name}."
        super().__init__(name_of(kind), about, signed.SerializeToString(), **given)
        self.kind, self.body = kind, kind.FromString(signed.body)
        self.keys = [scene.keys[each.key] for each in signed.signatures]
        self.network = b"" if kind is charter_pb2.Card else scene.world.network.id
        self._forgeries(signed)

    def _forgeries(self, signed):
        kind, keys, network, body = self.kind, self.keys, self.network, signed.body
        *rest, last = signed.signatures
        large_s = (int.from_bytes(last.value[32:], "little") + ORDER).to_bytes(32, "little")
        other_kind = wake_pb2.Vote if kind is statement_pb2.Hold else statement_pb2.Hold

        def ending(**fields):
            return altered(signed, signatures=[*rest, altered(last, **fields)])

        neutral = Signature(key=b"\x01" + IDENTITY, value=IDENTITY + bytes(32))
        for name, forged in {
            "no signature": altered(signed, signatures=[]),
            "a bit of the signature flipped": ending(value=flipped(last.value, 0)),
            "a short signature": ending(value=last.value[:-1]),
            "S not reduced": ending(value=last.value[:32] + large_s),
            "a key of another algorithm": ending(key=b"\x02" + last.key[1:]),
            "the neutral point as key": altered(signed, signatures=[*rest, neutral]),
            "a stranger's signature": sign_raw([*keys[:-1], STRANGER], kind, network, body),
            "signed for another network": sign_raw(keys, kind, OTHER, body),
            "signed as another type": sign_raw(keys, other_kind, network, body),
        }.items():
            self.add(name, CORRUPT, forged.SerializeToString())
        if not rest:
            twice = altered(signed, signatures=[last, last])
            self.add("signed twice", CORRUPT, twice.SerializeToString())
        self.raw("an unknown field", INVALID, body + UNKNOWN_FIELD)
        self.raw("a body that is cut short", INVALID, body[:-1])

    def raw(self, name, outcome, body, keys=None):
        signed = sign_raw(keys or self.keys, self.kind, self.network, body)
        return self.add(name, outcome, signed.SerializeToString())

    def but(self, name, outcome, /, **fields):
        """With these fields changed, and a good signature."""
        body = altered(self.body, **fields).SerializeToString(deterministic=True)
        return self.raw(name, outcome, body)

    def about_a_seed(self):
        return self.but("another seed", CORRUPT, seed_id=OTHER)

    def from_a_node(self):
        other = "node2" if self.body.node == "node1" else "node1"
        self.but("in another node's name", CORRUPT, node=other)
        return self.but("a node that the charter lacks", CORRUPT, node="nobody")

    def rosters(self, field, roster, wrap=lambda roster: roster):
        names = list(roster.holders)
        for name, changes in {
            "a holder listed twice": {"holders": [*names[:4], names[0]]},
            "an unknown holder": {"holders": [*names[:4], "nobody"]},
            "four holders": {"holders": names[:4]},
            "another threshold": {"threshold": 5},
            "a short order digest": {"order": roster.order[:-1]},
        }.items():
            self.but(name, CORRUPT, **{field: wrap(altered(roster, **changes))})
        return self


def sheets(scene):
    for group in (_sealing, _moving, _statements, _waking, _findings, _council, _collective):
        yield from group(scene)


def _last(scene, kind, **fields):
    """The newest such message whose body has these fields."""
    return next(
        signed
        for signed in reversed(scene.signed[kind])
        if all(getattr(kind.FromString(signed.body), k) == v for k, v in fields.items())
    )


def _sealing(scene):
    seed, cards = scene.ready, scene.world.network.signed_cards
    card = SignedSheet(scene, charter_pb2.Card, cards["node1"].signed).from_a_node()
    card.but("an IPv6 address", OK, address="[::1]:65535")
    card.but("no port", INVALID, address="node1.invalid")
    card.but("port 65536", INVALID, peer_address="node1.invalid:65536")
    card.but("another node's certificate", CORRUPT, certificate=cards["node2"].body.certificate)
    card.but("two certificates", CORRUPT, certificate=card.body.certificate * 2)
    card.but("a short inbox key", CORRUPT, inbox_key=card.body.inbox_key[:-1])
    yield card.but(
        "X25519 of small order", CORRUPT, inbox_key=card.body.inbox_key[:-32] + bytes(32)
    )

    deed, terms = SignedSheet(scene, seed_pb2.Deed, seed.deed.signed), seed.deed.body
    names, points = list(terms.holders), list(terms.commitments)
    deed.but("the longest time-lock", OK, time_lock_ms=LONGEST)
    deed.but("a time-lock 1 ms too long", INVALID, time_lock_ms=LONGEST + 1)
    deed.but("a time-lock 1 ms too short", INVALID, time_lock_ms=terms.time_lock_ms - 1)
    deed.but("the older charter, with its lock", OK, charter_version=1, time_lock_ms=72 * 3_600_000)
    deed.but("a future charter", "unavailable", charter_version=3)
    deed.but("a lower threshold", INVALID, threshold=2)
    deed.but("a holder listed twice", INVALID, holders=[*names[:4], names[0]])
    deed.but("an unknown holder", INVALID, holders=[*names[:4], "nobody"])
    deed.but("a commitment more", CORRUPT, commitments=[*points, points[0]])
    deed.but("a commitment of small order", CORRUPT, commitments=[*points[:2], bytes(32)])
    deed.but("no retention", INVALID, retention_ms=0)
    deed.but("guard epoch 256", INVALID, guard_epoch=256)
    for field in ("guard_key", "descriptor_key", "tag", "owner_box", "key_box", "kin_commitment"):
        deed.but(f"a short {field}", INVALID, **{field: getattr(terms, field)[:-1]})
    yield deed

    signed = _last(scene, seed_pb2.Descriptor, seed_id=seed.raw)
    known = seed_pb2.Deed(
        owner_key=terms.owner_key, threshold=3, holders=names, descriptor_key=terms.descriptor_key
    )
    sheet = SignedSheet(scene, seed_pb2.Descriptor, signed, terms=known.SerializeToString())
    sheet.about_a_seed().but("a size that no padding gives", CORRUPT, padded_size=4097)
    sheet.but("a hash missing", CORRUPT, piece_hashes=sheet.body.piece_hashes[32:])
    yield sheet.raw("every field twice", CORRUPT, signed.body * 2)
    yield SignedSheet(scene, seed_pb2.Acknowledgement).from_a_node()


def _moving(scene):
    seed, network = scene.moved, scene.world.network
    first, moved = seed.deed.generation, seed.record("node1").holding.generation
    keys = [scene.keys[network.nodes_ever[name].signing_key] for name in moved.roster.holders]
    body, known = moved.SerializeToString(deterministic=True), first.SerializeToString()
    signed = sign_raw(keys, seed_pb2.Generation, network.id, body)
    sheet = SignedSheet(scene, seed_pb2.Generation, signed, generation=known).about_a_seed()
    sheet.raw("signatures in another order", OK, body, keys[::-1])
    sheet.raw("one holder's signature missing", CORRUPT, body, keys[1:])
    sheet.raw("one holder's signature five times", CORRUPT, body, keys[:1] * 5)
    sheet.but("another secret", CORRUPT, commitments=moved.commitments[::-1])
    sheet.but("generation 0", CORRUPT, roster=altered(moved.roster, number=0))
    yield sheet.rosters("roster", moved.roster)

    [order] = [
        each
        for each in scene.signed[seed_pb2.Order]
        if generations.verify_order(each, network).digest == moved.roster.order
    ]
    sheet = SignedSheet(scene, seed_pb2.Order, order).rosters("parent", first.roster)
    sheet.but("holders that change slots", INVALID, holders=sheet.body.holders[::-1])
    yield sheet.but("fewer holders", INVALID, holders=sheet.body.holders[:4])

    signed = _last(scene, seed_pb2.Dealing, order=moved.roster.order)
    sheet = SignedSheet(
        scene, seed_pb2.Dealing, signed, generation=known, order=order.SerializeToString()
    )
    sheet.from_a_node().but("another order", CORRUPT, order=OTHER)
    sheet.but("not the dealer's share", CORRUPT, commitments=sheet.body.commitments[::-1])
    yield sheet.but("a lower threshold", CORRUPT, commitments=sheet.body.commitments[:2])

    signed = _last(scene, seed_pb2.Drop, seed_id=seed.raw)
    sheet = SignedSheet(scene, seed_pb2.Drop, signed, seed_id=seed.raw)
    yield sheet.about_a_seed().from_a_node().rosters("successor", moved.roster)

    nonce = seed_pb2.DormancyProof.FromString(scene.signed[seed_pb2.DormancyProof][-1].body).nonce
    sheet = SignedSheet(scene, seed_pb2.DormancyProof, generation=body, nonce=nonce)
    sheet.about_a_seed().from_a_node().but("another nonce", CORRUPT, nonce=OTHER)
    sheet.but("an older generation", CORRUPT, order=first.roster.order)
    yield sheet.but("a false proof", CORRUPT, proof=flipped(sheet.body.proof, 40))


def _statements(scene):
    seed = scene.ready
    roster, owned = seed.deed.generation.roster, {"owner_key": seed.owner.public}

    def sheet_of(key, body, **given):
        return SignedSheet(scene, type(body), seed.fact(key, body).signed, **given)

    for body in (
        statement_pb2.Hold(seed_id=seed.raw, nonce=bytes(16)),
        statement_pb2.Revocation(seed_id=seed.raw, nonce=bytes(16)),
        circle_pb2.Presence(seed_id=seed.raw, nonce=bytes(16)),
        circle_pb2.Dismissal(seed_id=seed.raw, circle=circle_pb2.CIRCLE_KIN, nonce=bytes(16)),
    ):
        sheet = sheet_of(seed.guard, body, seed_id=seed.raw, guard_key=seed.guard.public)
        sheet.about_a_seed().raw("by the owner", CORRUPT, body.SerializeToString(), [seed.owner])
        sheet.but("a nonce of 32 bytes", OK, nonce=bytes(32))
        yield sheet.but("a nonce of 33 bytes", INVALID, nonce=bytes(33))

    signed = seed.erasure().signed
    sheet = SignedSheet(scene, statement_pb2.Erasure, signed, seed_id=seed.raw)
    sheet.raw("by the guard", CORRUPT, signed.body, [seed.guard])
    sheet.add("another seed", CORRUPT, seed_id=OTHER).but("a short tag", CORRUPT, tag=bytes(31))
    yield sheet.rosters("roster", roster)

    body = statement_pb2.Renewal(seed_id=seed.raw, sequence=1, retention_ms=1)
    sheet = sheet_of(seed.owner, body, **owned).about_a_seed()
    yield sheet.but("sequence 0", INVALID, sequence=0).but("no retention", INVALID, retention_ms=0)

    body = statement_pb2.Retirement(seed_id=seed.raw, guard_key=STRANGER.public, guard_epoch=255)
    sheet = sheet_of(seed.owner, body, **owned).about_a_seed()
    sheet.but("guard epoch 256", INVALID, guard_epoch=256)
    yield sheet.but("a guard key of small order", INVALID, guard_key=b"\x01" + IDENTITY)

    signed = _last(scene, statement_pb2.Receipt, seed_id=scene.erased.raw)
    sheet = SignedSheet(scene, statement_pb2.Receipt, signed, seed_id=scene.erased.raw)
    sheet.about_a_seed().from_a_node().but("no roster", CORRUPT, rosters=[])
    yield sheet.rosters("rosters", roster, lambda each: [roster, each])

    signed = _last(scene, circle_pb2.Appointment, circle=circle_pb2.CIRCLE_KIN)
    sheet = SignedSheet(scene, circle_pb2.Appointment, signed, owner_key=scene.moved.owner.public)
    sheet.about_a_seed().but("sequence 0", INVALID, sequence=0).but("no circle", INVALID, circle=0)
    sheet.but("an unknown circle", INVALID, circle=3)
    yield sheet.but("the kin's box for heirs", INVALID, circle=circle_pb2.CIRCLE_HEIRS)


def _waking(scene):
    seed = scene.ready
    given = {"owner_key": seed.owner.public, "deed": seed.deed.digest}
    sheet = SignedSheet(scene, wake_pb2.Request, seed.wake_request().signed, **given)
    sheet.about_a_seed().but("another deed", CORRUPT, deed=OTHER)
    sheet.raw("by the guard", CORRUPT, sheet.body.SerializeToString(), [seed.guard])
    sheet.but("a short revocation", INVALID, supersedes=[bytes(31)])
    sheet.but("a short note", INVALID, contact_notes=[wake_pb2.NoteBox(member="co", box=b"x")])
    sheet.but("a plan, and no circle", INVALID, plan=seed_pb2.Opening(salt=OTHER))
    yield sheet.but("a circle, and no plan", INVALID, circle=circle_pb2.CIRCLE_KIN)

    network = scene.world.network
    boxed = notes.boxed(seed_pb2.Note(text=b"Ring me"), network.charter.ombuds)
    signed = seed.owner.sign(wake_pb2.Notes(seed_id=seed.raw, issued_ms=1, boxes=boxed), network.id)
    sheet = SignedSheet(scene, wake_pb2.Notes, signed, owner_key=seed.owner.public)
    sheet.about_a_seed().but("a commitment, and no box", INVALID, commitment=OTHER)
    sheet.raw("by the guard", CORRUPT, signed.body, [seed.guard])
    yield sheet.but("a short note", INVALID, boxes=[wake_pb2.NoteBox(member="co", box=b"x")])

    sheet = SignedSheet(scene, wake_pb2.Vote, seed.ballot("cc", wake_pb2.VERDICT_APPROVE))
    sheet.but("no verdict", INVALID, verdict=0).but("an unknown verdict", INVALID, verdict=4)
    sheet.but("in another's name", CORRUPT, voter_key=scene.world.council["sc"].signing.public)
    body = altered(sheet.body, voter_key=STRANGER.public).SerializeToString()
    yield sheet.raw("from outside the council", CORRUPT, body, [STRANGER])

    sheet = SignedSheet(scene, wake_pb2.Consent, seed.token(), owner_key=seed.owner.public)
    yield sheet.but("no recipient", CORRUPT, recipient_key=b"")
    for kind in (wake_pb2.Inquiry, peer_pb2.Time):
        yield SignedSheet(scene, kind, key=scene.signed[kind][-1].signatures[0].key)


def _findings(scene):
    seed, world = scene.ready, scene.world
    request = seed.wake_request().signed.body

    def vote(member, verdict):
        key = world.council[member].signing
        subject = signing.digest(wake_pb2.Request, world.network.id, request)
        body = wake_pb2.Vote(subject=subject, voter_key=key.public, verdict=verdict)
        return key.sign(body, world.network.id)

    decline = vote("co", wake_pb2.VERDICT_DECLINE)
    body = wake_pb2.CoercionFinding(node="node1", decline=decline, request=request)
    signed = world.nodes["node1"].core.sign(body)
    sheet = SignedSheet(scene, wake_pb2.CoercionFinding, signed, seed_id=seed.raw)
    sheet.from_a_node().add("another seed", CORRUPT, seed_id=OTHER)
    sheet.but("another request", CORRUPT, request=flipped(request))
    sheet.but("an attestation", CORRUPT, decline=vote("co", wake_pb2.VERDICT_ATTEST))
    yield sheet.but("not an Ombud's", CORRUPT, decline=vote("cc", wake_pb2.VERDICT_DECLINE))


def _council(scene):
    network, mover = scene.world.network, scene.world.council["co"].signing
    body = council.Motion(mover_key=mover.public, nonce=bytes(16), reason="A reason.")
    body.pause.role = charter_pb2.ROLE_CO
    sheet = SignedSheet(scene, council.Motion, mover.sign(body, network.id))
    sheet.but("no reason", INVALID, reason=" ").but("a short nonce", INVALID, nonce=bytes(15))
    sheet.but("no business", INVALID, pause=None)
    sheet.but("a pause in another role", INVALID, pause=council.Pause(role=charter_pb2.ROLE_SC))
    sheet.but("an unknown concern", INVALID, concern=council.Concern(trigger="weather"))
    sheet.but("a move that strands seeds", INVALID, move=council.Move(nodes=["node1"]))
    longest = network.parameters.break_glass_ttl_ms
    for name, outcome, ttl in [("the longest", OK, longest), ("too long a", INVALID, longest + 1)]:
        glass = council.BreakGlass(emergency=1, measure=council.MEASURE_FREEZE, ttl_ms=ttl)
        sheet.but(f"{name} break-glass", outcome, break_glass=glass)
    yield sheet.raw("every field twice", INVALID, body.SerializeToString() * 2)

    sheet = SignedSheet(scene, council.Assent).but("no stance", INVALID, stance=0)
    yield sheet.but("in another's name", CORRUPT, member_key=STRANGER.public)
    key = scene.world.council["cc"].signing
    signed = key.sign(council.CheckIn(member_key=key.public, issued_ms=1), scene.world.network.id)
    sheet = SignedSheet(scene, council.CheckIn, signed)
    sheet.raw("every field twice", INVALID, signed.body * 2)
    yield sheet.but("in another's name", CORRUPT, member_key=STRANGER.public)
    yield SignedSheet(scene, council.NodeVote).from_a_node()
    yield SignedSheet(scene, council.Pledge).from_a_node()
    alarm = council.Alarm(node="node1", trigger="coercion", serial=1, issued_ms=1)
    signed = scene.world.nodes["node1"].core.sign(alarm)
    yield SignedSheet(scene, council.Alarm, signed).from_a_node()


def _collective(scene):
    for kind in relay_pb2.EpochOpening, relay_pb2.Testimony, relay_pb2.TrailReceipt:
        yield SignedSheet(scene, kind).from_a_node()
    yield SignedSheet(scene, collective.Residue).from_a_node()
    yield SignedSheet(scene, collective.Pass).but("another's cohort", CORRUPT, cohort="cohort2")
    sheet = SignedSheet(scene, relay_pb2.AnchorClaim)
    first, *rest = sheet.body.blinded
    sheet.but("a long blinded anchor", CORRUPT, blinded=[first + b"\0", *rest])
    sheet.but("a topic too few", CORRUPT, blinded=rest)
    pass_ = sheet.body.sponsorship
    forged = sign_raw([STRANGER], collective.Pass, sheet.network, pass_.body)
    yield sheet.but("a pass that no sponsor signed", CORRUPT, sponsorship=forged)
    sheet = SignedSheet(scene, collective.Trail).but("a category", INVALID, category=0)
    sheet.but("a number too few", INVALID, vector=collective.Vector(values=[1]))
    sheet.but("NaN", INVALID, vector=collective.Vector(values=[1, math.nan]))
    yield sheet.but("an unknown topic", INVALID, topic="weather")
