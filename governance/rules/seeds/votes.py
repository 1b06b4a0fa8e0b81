"""Counting the council's votes on one subject."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from governance.rules.network.charter import Charter
from seedwire.durations import LONGEST
from seedwire.v1 import wake_pb2 as pb
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.holding_pb2 import Appointed, HeldNote


@dataclass(frozen=True)
class Ballot:
    """The keys whose votes stand at one moment."""

    approve: set[bytes]
    attest: set[bytes]
    decline: set[bytes]
    unsure: set[bytes]


def is_timely(issued: int, expires: int, wall: int, parameters: Parameters) -> bool:
    """Whether it has not expired, and is dated no further ahead than honest clocks may differ."""
    return issued - parameters.clock_tolerance_ms <= wall < expires


def expiry(vote: pb.Vote, parameters: Parameters) -> int:
    """When a vote lapses. An attestation cannot outlast the charter's limit, whatever it says."""
    if vote.verdict == pb.VERDICT_ATTEST:
        return min(vote.expires_ms, vote.issued_ms + parameters.attestation_ttl_ms)
    return vote.expires_ms


def new(
    voter_key: bytes,
    subject: bytes,
    verdict: pb.Verdict,
    wait: int,
    wall: int,
    parameters: Parameters,
) -> pb.Vote:
    """Make a vote on something that has `wait` still to go before it can take effect."""
    # Twice the window, since that stands still during a pause or an outage.
    life = min(wait, LONGEST) + 2 * parameters.wake_window_ms
    if verdict == pb.VERDICT_ATTEST:
        life = parameters.attestation_ttl_ms
    return pb.Vote(
        subject=subject,
        voter_key=voter_key,
        verdict=verdict,
        issued_ms=wall,
        expires_ms=wall + life,
    )


def count(
    votes: Iterable[pb.Vote], wall: int, parameters: Parameters, *, lasting: bool = False
) -> Ballot:
    """Find which votes stand at the time `wall`. `lasting` votes do not expire.

    `votes` has each voter's latest vote of each verdict. A decline voids that voter's earlier
    votes. It does not expire, so waiting cannot undo it: only a later vote by the same person can.
    "I cannot tell" voids them too, and objects to nothing.
    """
    votes = list(votes)
    declined = {v.voter_key: v.issued_ms for v in votes if v.verdict == pb.VERDICT_DECLINE}
    latest = wall + parameters.clock_tolerance_ms  # a vote dated ahead must not lift a decline
    since = [v for v in votes if declined.get(v.voter_key, -1) < v.issued_ms <= latest]
    unsure = {v.voter_key: v.issued_ms for v in since if v.verdict == pb.VERDICT_UNSURE}
    sure = [v for v in since if unsure.get(v.voter_key, -1) < v.issued_ms]

    def standing(verdict: pb.Verdict) -> set[bytes]:
        return {
            vote.voter_key
            for vote in sure
            if vote.verdict == verdict
            and is_timely(
                vote.issued_ms, wall + 1 if lasting else expiry(vote, parameters), wall, parameters
            )
        }

    return Ballot(
        approve=standing(pb.VERDICT_APPROVE),
        attest=standing(pb.VERDICT_ATTEST),
        decline=declined.keys() - {vote.voter_key for vote in since},
        unsure=unsure.keys() - {vote.voter_key for vote in sure},
    )


def on_change(change: Appointed | HeldNote, charter: Charter, wall: int) -> Ballot:
    """The votes on new kin, heirs or a new note. An approval lasts for as long as its member sits.

    An Ombud's decline leaves their approval standing, or a timer would stop and give it away.
    """
    cast, ombuds = [each.vote for each in change.votes], {m.signing_key for m in charter.ombuds}
    overt = (v for v in cast if not (v.verdict == pb.VERDICT_DECLINE and v.voter_key in ombuds))
    approve = count(overt, wall, charter.parameters, lasting=True).approve
    return replace(count(cast, wall, charter.parameters, lasting=True), approve=approve)


def is_stopped(change: Appointed | HeldNote, charter: Charter, wall: int) -> bool:
    """Whether an Ombud's decline of a change stands. Lifting their finding does not end it."""
    declining = on_change(change, charter, wall).decline
    return any(each.signing_key in declining for each in charter.ombuds)
