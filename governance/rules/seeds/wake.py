"""The signed parts of a wake: the request, the council's votes and the consent token."""

from collections.abc import Container, Sequence

from governance.rules.network.directory import Network
from governance.rules.seeds import circles, deed, notes, statements
from seedwire.crypto import boxes, signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.v1 import wake_pb2 as pb
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.signed_pb2 import Signed

RECIPIENT_MARK = 16
MAX_COVERED = 64
"""How many other requests one can stand for."""
# Released nodes refuse a new field, and ignore a digest in `supersedes` that is no revocation's.
_COVERS = signing.sha256(b"deepseed: this request also stands for the following")


def release_context(token: bytes, node: str) -> bytes:
    """The context of the envelope in which a node releases its share, bound to one token."""
    return boxes.context("release", token, node.encode())


def recipient_mark(recipient_key: bytes) -> bytes:
    """How a node lists a release, so that a host can tell its own from another's."""
    return signing.sha256(recipient_key)[:RECIPIENT_MARK]


def cover(request: pb.Request, others: Sequence[bytes]) -> None:
    """List other requests in this one, so that its digest and its words stand for them too."""
    if others:
        request.supersedes.extend([_COVERS, *others])


def covered(request: pb.Request) -> list[bytes]:
    """The digests that `cover` listed. They open no gate: each request needs its own votes."""
    listed = list(request.supersedes)
    return listed[listed.index(_COVERS) + 1 :][:MAX_COVERED] if _COVERS in listed else []


def speakers(request: pb.Request, owner_key: bytes) -> list[bytes]:
    """The keys that may make this request, and consent to it."""
    if request.circle == CIRCLE_HEIRS:
        return circles.keys_of(circles.plan_of(request))
    return [owner_key]


def verify_request(
    signed: Signed, owner_key: bytes, deed_digest: bytes, network: Network
) -> Verified[pb.Request]:
    """Check a wake request's signer, deed and form. Whether it may open the seed is for `gates`."""
    seed_id = deed.seed_id(owner_key)
    body = signing.parse(pb.Request, signed.body)
    if body.circle:
        circles.check_plan(circles.plan_of(body), body.circle)
    elif body.HasField("plan"):  # nothing would check it, and nodes read voters from it
        raise Invalid("the request has a plan, and names no circle")
    # Anyone can write a plan. Whether it is the one that the owner named is `circles.stands`.
    request = statements.verify_about(
        signed, pb.Request, seed_id, speakers(body, owner_key), network
    )
    if body.deed != deed_digest:
        raise Corrupt("the request was made for another deed")
    if any(len(each) != 32 for each in body.supersedes):
        raise Invalid("the request's revocations have the wrong form")
    notes.check_boxes(body.contact_notes)
    return request


def verify_vote(signed: Signed, voters: Container[bytes], network: Network) -> Verified[pb.Vote]:
    """Check that a vote has a verdict, and is signed by its voter, who is one of `voters`."""
    vote = signing.verify(
        signed, pb.Vote, network.id, lambda body: [k for k in [body.voter_key] if k in voters]
    )
    if vote.body.verdict == pb.VERDICT_UNSPECIFIED:
        raise Invalid("the vote has no verdict")
    return vote


def verify_consent(
    signed: Signed, keys: Container[bytes], network: Network
) -> Verified[pb.Consent]:
    """Check that a consent token is genuine. `gates` checks its time and its request."""
    token = signing.verify(signed, pb.Consent, network.id, lambda _: keys)
    boxes.check_box_key(token.body.recipient_key)
    return token
