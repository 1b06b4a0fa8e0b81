"""Findings of coercion. An Ombud's decline of one request binds the whole seed.

While a finding stands, the `attestation` gate is shut for every request, on every path. Only a vote
that names the finding itself can lift it: its own Ombud's, or those of Class H. No vote on a wake
does. An Ombud who merely cannot tell says so with another verdict, which makes no finding.

A request for new kin, heirs or a new contact note is declined in the same way, and the council's
approval of any such change waits while a finding stands.

Whoever asked for the wake may be the coercer. So outside the council a finding must look like an
Ombud who has not answered: it may change no reply, no audit log, no alert and no mode.
"""

from governance.rules.network import approvals
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from governance.rules.seeds import wake
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt
from seedwire.v1.circle_pb2 import Appointment
from seedwire.v1.holding_pb2 import CastVote, HeldFinding, Holding
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import VERDICT_DECLINE, CoercionFinding, Notes, Request, Vote


def verify(
    signed: Signed, seed_id: bytes, network: Network
) -> tuple[Verified[CoercionFinding], Verified[Vote]]:
    """Check that an Ombud declined a request for this seed. Returns the finding and that decline.

    The Ombud may have left the council since: a finding must reach holders that join years later.
    """
    finding = network.from_node(signed, CoercionFinding)
    ombuds = {member.signing_key for charter in network.charters for member in charter.ombuds}
    decline = wake.verify_vote(finding.body.decline, ombuds, network)
    request = finding.body.request

    def is_about(kind: type[Request | Appointment | Notes]) -> bool:
        is_subject = decline.body.subject == signing.digest(kind, network.id, request)
        return is_subject and signing.parse(kind, request).seed_id == seed_id

    if decline.body.verdict != VERDICT_DECLINE or not any(
        map(is_about, (Request, Appointment, Notes))
    ):
        raise Corrupt("the finding is not an Ombud's decline of a request for this seed")
    return finding, decline


def standing(holding: Holding) -> list[HeldFinding]:
    """The findings that keep the seed shut."""
    return [each for each in holding.findings if not each.lifted]


def covering(holding: Holding, decline: Vote, digest: bytes) -> HeldFinding | None:
    """The finding that this decline made, or a later one by the same Ombud, which replaced it."""
    for each in holding.findings:
        is_as_late = (each.decline.issued_ms, each.digest) >= (decline.issued_ms, digest)
        if each.decline.voter_key == decline.voter_key and is_as_late:
            return each
    return None


def made_by(holding: Holding, cast: CastVote) -> HeldFinding | None:
    """The finding that stands for a vote on a request, if that vote is an Ombud's decline."""
    is_decline = cast.vote.verdict == VERDICT_DECLINE
    return covering(holding, cast.vote, cast.digest) if is_decline else None


def settle(holding: Holding, charter: Charter) -> None:
    """Lift each finding that has the votes. It stays lifted when those members leave."""
    for each in standing(holding):
        keys = {cast.vote.voter_key for cast in each.votes}
        people = approvals.signers(charter.body.members, keys)
        each.lifted = each.decline.voter_key in keys or approvals.satisfies(
            people, approvals.Class.H
        )
