"""Counting the council's votes on one subject."""

from collections.abc import Iterable
from dataclasses import dataclass

from seedwire.durations import LONGEST
from seedwire.v1 import wake_pb2 as pb
from seedwire.v1.charter_pb2 import Parameters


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
