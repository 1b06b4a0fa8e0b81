"""What a seed carries for its participant's kin and heirs."""

import secrets
from dataclasses import dataclass

from governance.rules import circles, deed
from seedwire import boxes, signing
from seedwire.secret import Secret
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Person, Plan
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirsBox
from seedwire.v1.seed_pb2 import Opening, OwnerBox


@dataclass(frozen=True)
class Provision:
    commitment: bytes
    box: bytes = b""


def no_one() -> Provision:
    return Provision(secrets.token_bytes(32))


def kin_salt(owner: OwnerBox) -> bytes:
    return boxes.derive(Secret(owner.secret), "kin-salt").reveal()


def for_kin(owner: OwnerBox, plan_digest: bytes, wrapped_plan: bytes) -> Provision:
    return Provision(circles.commitment(CIRCLE_KIN, kin_salt(owner), plan_digest), wrapped_plan)


def from_keyring(
    keyring: KeyringFile, owner: OwnerBox, seed_id: bytes, longest_inactivity: int
) -> tuple[Provision, Provision]:
    """For a new seed: its kin and its heirs."""
    kin = for_kin(owner, keyring.kin_digest, keyring.kin_box) if keyring.kin_digest else no_one()
    if not keyring.heirs_key or keyring.heirs.inactivity_ms > longest_inactivity:
        return kin, no_one()
    return kin, for_heirs(owner, seed_id, keyring.heirs, keyring.heirs_key)


def heirs_box_key(heirs_key: bytes, seed_id: bytes) -> tuple[Secret, bytes]:
    """The key and the context of a seed's heirs' box."""
    return boxes.derive(Secret(heirs_key), "heirs-box", seed_id), boxes.context("heirs-box")


def piece_context(seed_id: bytes) -> bytes:
    return boxes.context("heir-piece", seed_id)


def for_heirs(owner: OwnerBox, seed_id: bytes, heirs: Plan, heirs_key: bytes) -> Provision:
    """Split O among the heirs. `heirs` has their names and box keys, which the nodes never see."""
    import pyshamir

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
        names=[person.name for person in heirs.people],
        pieces=[
            boxes.seal(person.box_key, piece, piece_context(seed_id))
            for person, piece in zip(heirs.people, pieces, strict=True)
        ],
        content=owner.content,
        contact=owner.contact,
    )
    key, context = heirs_box_key(heirs_key, seed_id)
    return Provision(
        circles.commitment(CIRCLE_HEIRS, box.plan.salt, signing.sha256(box.plan.value)),
        boxes.wrap(key, boxes.pad(box.SerializeToString(), deed.HEIRS_BOX_PLAIN), context),
    )
