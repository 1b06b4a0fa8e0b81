"""The deed and the descriptor: the terms of a seed, and the hashes that fix its bytes."""

from dataclasses import dataclass
from functools import cached_property

from governance.rules.network import placement
from governance.rules.network.directory import Network
from seedwire import durations
from seedwire.coding.layout import HASH, TAG, Layout, Manifest, padded_size
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_FACT, MAX_GUARD_EPOCH, MAX_PAYLOAD
from seedwire.v1 import seed_pb2 as pb
from seedwire.v1.signed_pb2 import Signed

OWNER_BOX_PLAIN = 2048
LONG_OWNER_BOX_PLAIN = 3072  # if the contact note has a code word
HEIRS_BOX_PLAIN = 8192
KEY_BOX_PLAIN = 64


def seed_id(owner_key: bytes) -> bytes:
    """A seed's id is the hash of its owner key, so the id alone says who may erase it."""
    return signing.sha256(owner_key)


def commit(purpose: str, opening: pb.Opening) -> bytes:
    """A salted hash that fixes a value without showing it."""
    return signing.sha256(boxes.context(purpose, opening.salt, opening.value))


def note_digest(note: pb.Note) -> bytes:
    """The salted hash of a contact note's text, which a host may keep."""
    return commit("contact-text", pb.Opening(salt=note.text_salt, value=note.text))


def commit_to_note_digest(salt: bytes, digest: bytes) -> bytes:
    """Commit to a contact note by its digest, as a host that cannot read the note does.

    The purpose is not `contact`, or the digest could be shown to an Ombud as if it were the note.
    """
    return commit("contact-digest", pb.Opening(salt=salt, value=digest))


def commit_to_note(note: pb.Note) -> bytes:
    """The commitment that a deed must have for this contact note.

    An empty note has no salt for its text, and nor has one that the first release sealed.
    """
    if note.text_salt:
        return commit_to_note_digest(note.salt, note_digest(note))
    return commit("contact", pb.Opening(salt=note.salt, value=note.text))


def share_context(deed_digest: bytes, slot: int) -> bytes:
    """The context of the envelope that brings a node its share, bound to one deed and slot."""
    return boxes.context("share", deed_digest, bytes([slot]))


@dataclass(frozen=True, repr=False)
class SignedDeed(Verified[pb.Deed]):
    """A deed that its owner key signed. Its terms may still break the charter: see `Deed`."""

    @property
    def seed_id(self) -> bytes:
        """The id of the seed that the deed is for."""
        return seed_id(self.body.owner_key)

    @cached_property
    def generation(self) -> pb.Generation:
        """Generation 0, which the deed itself certifies."""
        body = self.body
        roster = pb.Roster(order=self.digest, threshold=body.threshold, holders=body.holders)
        return pb.Generation(
            seed_id=self.seed_id, deed=self.digest, roster=roster, commitments=body.commitments
        )


@dataclass(frozen=True, repr=False)
class Deed(SignedDeed):
    """A deed whose terms `verify` has checked. A node starts a record from nothing less."""


def authenticate(signed: Signed, network: Network) -> SignedDeed:
    """Check only the owner key's signature. That is enough for a deed that was verified when kept."""
    verified = signing.verify(signed, pb.Deed, network.id, lambda body: [body.owner_key])
    return SignedDeed(verified.body, verified.signed, verified.digest)


def verify(signed: Signed, network: Network) -> Deed:
    """Check a deed's signature and terms: its holders, commitments, time-lock and sizes.

    It is judged by the charter version that it names, since a host may seal offline with an old
    one.
    """
    deed = authenticate(signed, network)
    body = deed.body
    # A field may be repeated, with only its last value counting. A deed blown up in that way
    # would not fit in a heartbeat, and would stop all news behind it.
    if len(signed.body) > MAX_FACT // 2:
        raise Invalid("the deed is too large")
    charter = network.charter_at(body.charter_version)

    shape = charter.body.threshold, charter.body.holders
    holders = charter.listed(set(body.holders))
    if (body.threshold, len(holders)) != shape or len(holders) != len(body.holders):
        raise Invalid("a seed is split {}-of-{} over different nodes of the charter".format(*shape))
    placement.check(holders, body.threshold, charter.parameters.entropy_floor)
    # One commitment more would let the dealer raise the threshold without anyone's noticing.
    sharing.check_commitments(body.commitments, body.threshold)

    least = charter.parameters.time_lock_ms
    if not least <= body.time_lock_ms <= durations.LONGEST:
        raise Invalid(f"the time-lock must lie between {durations.show(least)} and 100 years")
    if body.retention_ms == 0:
        raise Invalid("the retention must be more than zero")

    if not (
        signing.is_signing_key(body.guard_key)
        and signing.is_signing_key(body.descriptor_key)
        and body.guard_epoch <= MAX_GUARD_EPOCH
        and len(body.tag) == len(body.contact_commitment) == 32
        and len(body.owner_box) - boxes.BOX_OVERHEAD in (OWNER_BOX_PLAIN, LONG_OWNER_BOX_PLAIN)
        and len(body.kin_commitment) == len(body.heirs_commitment) == 32
        and len(body.heirs_box) in (0, HEIRS_BOX_PLAIN + boxes.WRAP_OVERHEAD)
        and len(body.key_box) == KEY_BOX_PLAIN + boxes.WRAP_OVERHEAD
    ):
        raise Invalid("a key, tag or box of the deed has the wrong form")
    return Deed(body, deed.signed, deed.digest)


def verify_descriptor(signed: Signed, terms: pb.Deed, network: Network) -> Manifest:
    """Check that a descriptor belongs to this deed, and return its hashes of the payload's pieces."""
    body = signing.verify(signed, pb.Descriptor, network.id, lambda _: [terms.descriptor_key]).body
    layout = Layout(body.padded_size, terms.threshold)
    if not (
        body.seed_id == seed_id(terms.owner_key)
        and body.padded_size == padded_size(body.padded_size) <= MAX_PAYLOAD
        and len(body.piece_hashes) == layout.chunks * len(terms.holders) * HASH
        and len(body.size_box) == 8 + TAG
        and len(signed.body) == body.ByteSize()  # no quota would count a repeated field
    ):
        raise Corrupt("the descriptor does not fit its deed")
    return Manifest(layout, len(terms.holders), body.piece_hashes, body.size_box)
