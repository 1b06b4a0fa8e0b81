"""Statements: what the host's guard key and the owner key may say about a seed."""

from collections.abc import Container

from google.protobuf.message import Message

from governance.rules.network.directory import Network
from governance.rules.seeds import deed, generations
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_GUARD_EPOCH, MAX_SUPERSEDED
from seedwire.v1 import circle_pb2, seed_pb2, wake_pb2
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1 import statement_pb2 as pb
from seedwire.v1.signed_pb2 import Fact, Kind, Signed

BODIES: dict[Kind, type[Message]] = {
    kinds.KIND_DEED: seed_pb2.Deed,
    kinds.KIND_DESCRIPTOR: seed_pb2.Descriptor,
    kinds.KIND_HOLD: pb.Hold,
    kinds.KIND_REVOCATION: pb.Revocation,
    kinds.KIND_ERASURE: pb.Erasure,
    kinds.KIND_RECEIPT: pb.Receipt,
    kinds.KIND_REQUEST: wake_pb2.Request,
    kinds.KIND_VOTE: wake_pb2.Vote,
    kinds.KIND_FINDING: wake_pb2.CoercionFinding,
    kinds.KIND_NOTES: wake_pb2.Notes,
    kinds.KIND_RENEWAL: pb.Renewal,
    kinds.KIND_RETIREMENT: pb.Retirement,
    kinds.KIND_GENERATION: seed_pb2.Generation,
    kinds.KIND_DROP: seed_pb2.Drop,
    kinds.KIND_APPOINTMENT: circle_pb2.Appointment,
    kinds.KIND_DISMISSAL: circle_pb2.Dismissal,
    kinds.KIND_PRESENCE: circle_pb2.Presence,
}
_KINDS = {body: kind for kind, body in BODIES.items()}

STATEMENTS = frozenset(
    _KINDS[body] for body in (pb.Hold, pb.Revocation, pb.Erasure, pb.Renewal, pb.Retirement)
) | {kinds.KIND_APPOINTMENT, kinds.KIND_DISMISSAL, kinds.KIND_PRESENCE}
"""The kinds of fact that a node answers with a receipt."""


def sign(key: signing.SigningKey, body: Message, network: Network) -> Fact:
    """Sign a message, and label it with its kind."""
    return Fact(kind=_KINDS[type(body)], signed=key.sign(body, network.id))


def as_fact(verified: Verified[signing.M]) -> Fact:
    """A verified message, in the form in which it is stored and passed on."""
    return Fact(kind=_KINDS[type(verified.body)], signed=verified.signed)


def digest_of(fact: Fact, network: Network) -> bytes:
    """The digest that names a fact. This does not verify it."""
    if fact.kind not in BODIES:
        raise Invalid("this kind of message is not known to this release: upgrade")
    return signing.digest(BODIES[fact.kind], network.id, fact.signed.body)


def verify_about(
    signed: Signed, kind: type[signing.M], seed_id: bytes, keys: Container[bytes], network: Network
) -> Verified[signing.M]:
    """Check that a message names this seed, and is signed by one of `keys`."""
    verified = signing.verify(signed, kind, network.id, lambda _: keys)
    if getattr(verified.body, "seed_id", None) != seed_id:
        raise Corrupt(f"the {kind.__name__.lower()} was made for another seed")
    if len(getattr(verified.body, "nonce", b"")) > 32:
        raise Invalid("a nonce has at most 32 bytes")
    return verified


def verify_erasure(signed: Signed, seed_id: bytes, network: Network) -> Verified[pb.Erasure]:
    """Check an erasure. It carries the owner key, so a node that lacks the deed can do so too."""
    erasure = signing.verify(signed, pb.Erasure, network.id, lambda body: [body.owner_key])
    if deed.seed_id(erasure.body.owner_key) != seed_id or len(erasure.body.tag) != 32:
        raise Corrupt("the erasure was made for another seed")
    generations.check_roster(erasure.body.roster, network)
    return erasure


def verify_retirement(
    signed: Signed, owner_key: bytes, network: Network
) -> Verified[pb.Retirement]:
    """Check the owner's statement that names a new guard key."""
    named = verify_about(signed, pb.Retirement, deed.seed_id(owner_key), [owner_key], network)
    if not signing.is_signing_key(named.body.guard_key) or named.body.guard_epoch > MAX_GUARD_EPOCH:
        raise Invalid("the new guard's key or epoch has the wrong form")
    return named


def verify_renewal(signed: Signed, owner_key: bytes, network: Network) -> Verified[pb.Renewal]:
    """Check the owner's statement that sets new terms of retention."""
    renewal = verify_about(signed, pb.Renewal, deed.seed_id(owner_key), [owner_key], network)
    if renewal.body.sequence == 0 or renewal.body.retention_ms == 0:
        raise Invalid("a renewal needs a sequence number and a retention above zero")
    listed = renewal.body.supersedes
    if len(listed) > MAX_SUPERSEDED or any(len(digest) != 32 for digest in listed):
        raise Invalid(f"a renewal supersedes at most {MAX_SUPERSEDED} digests, each of 32 bytes")
    return renewal
