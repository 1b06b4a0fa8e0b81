"""What a seed carries for its participant's kin and heirs."""

import secrets
from dataclasses import dataclass

from governance.rules.seeds import circles, deed
from seed.keys import personal
from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Person, Plan
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirsBox, HeirsLetter
from seedwire.v1.seed_pb2 import Note, Opening, OwnerBox


@dataclass(frozen=True)
class Provision:
    """What a deed carries for one circle: a commitment to its plan, and a box that holds it."""

    commitment: bytes
    box: bytes = b""


def no_one() -> Provision:
    """A random commitment, which a node cannot tell from one to real people."""
    return Provision(secrets.token_bytes(32))


def kin_salt(owner: OwnerBox) -> bytes:
    """The salt of a seed's commitment to its kin. It follows from the owner's half of the key."""
    return boxes.derive(Secret(owner.secret), "kin-salt").reveal()


def for_kin(owner: OwnerBox, plan_digest: bytes, wrapped_plan: bytes) -> Provision:
    """Commit a seed to a plan of kin, which the host has only as a digest and in a box."""
    return Provision(circles.commitment(CIRCLE_KIN, kin_salt(owner), plan_digest), wrapped_plan)


def from_keyring(
    keyring: KeyringFile, owner: OwnerBox, seed_id: bytes, longest_inactivity: int
) -> tuple[Provision, Provision]:
    """A new seed's kin and heirs. A seed that would end before heirs could open it names none."""
    kin = for_kin(owner, keyring.kin_digest, keyring.kin_box) if keyring.kin_digest else no_one()
    if not keyring.heirs_key or keyring.heirs.inactivity_ms > longest_inactivity:
        return kin, no_one()
    return kin, for_heirs(owner, seed_id, keyring, owner.contact.salt)


def heirs_box_key(heirs_key: bytes, seed_id: bytes) -> tuple[Secret, bytes]:
    """The key and the context of a seed's heirs' box."""
    return boxes.derive(Secret(heirs_key), "heirs-box", seed_id), boxes.context("heirs-box")


def open_heirs_box(card_key: bytes, seed_id: bytes, wrapped: bytes) -> tuple[HeirsBox, HeirsLetter]:
    """Open a seed's box with the key on the heirs' card. The letter has the seed's whole note."""

    def opened(heirs_key: bytes) -> HeirsBox:
        key, context = heirs_box_key(heirs_key, seed_id)
        return signing.parse(HeirsBox, boxes.unpad(boxes.unwrap(key, wrapped, context)))

    try:
        box = opened(personal.hosts_key(card_key))
    except Corrupt:  # the first release used the card's own key, and wrote no letter
        box = opened(card_key)
        letter = HeirsLetter(names=box.names, note=Note(text=box.contact.value))
    else:
        letter = personal.open_letter(card_key, box.letter)
    letter.note.salt = letter.note.salt or box.contact.salt
    letter.note.CopyFrom(personal.bounded(letter.note))
    return box, letter


def piece_context(seed_id: bytes) -> bytes:
    """The context of the box that holds one heir's piece of the owner's half."""
    return boxes.context("heir-piece", seed_id)


def for_heirs(
    owner: OwnerBox, seed_id: bytes, keyring: KeyringFile, salt: bytes = b""
) -> Provision:
    """Split O, the owner's half of a seed's key, among the keyring's heirs.

    `salt` is that of the contact note, unless their letter has it.
    """
    import pyshamir

    heirs = keyring.heirs
    count = len(heirs.people)
    if heirs.threshold == 1:
        pieces = [owner.secret] * count
    else:
        pieces = [bytes(piece) for piece in pyshamir.split(owner.secret, count, heirs.threshold)]
    plan = Plan(
        people=[Person(signing_key=person.signing_key) for person in heirs.people],
        threshold=heirs.threshold,
        inactivity_ms=heirs.inactivity_ms,
        piece_digests=[signing.sha256(piece) for piece in pieces],
    )
    box = HeirsBox(
        plan=Opening(salt=secrets.token_bytes(32), value=plan.SerializeToString()),
        pieces=[
            boxes.seal(person.box_key, piece, piece_context(seed_id))
            for person, piece in zip(heirs.people, pieces, strict=True)
        ],
        content=owner.content,
        contact=Opening(salt=salt),
        letter=keyring.heirs_letter,
    )
    key, context = heirs_box_key(keyring.heirs_key, seed_id)
    return Provision(
        circles.commitment(CIRCLE_HEIRS, box.plan.salt, signing.sha256(box.plan.value)),
        boxes.wrap(key, boxes.pad(box.SerializeToString(), deed.HEIRS_BOX_PLAIN), context),
    )
