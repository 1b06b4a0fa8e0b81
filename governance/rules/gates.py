"""The gates. A node releases its share only when every one of them is open."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from functools import cached_property

from governance.rules import approvals, guards, placement, votes
from governance.rules.charter import Charter
from governance.rules.timekeeping import Moment
from seedwire import signing
from seedwire.signing import Verified
from seedwire.v1.holding_pb2 import Guard, Holding, Wake
from seedwire.v1.wake_pb2 import Consent


@dataclass(frozen=True)
class Conditions:
    """What one node sees of the world around a seed."""

    live: Container[str]
    clock_trusted: bool
    current: bool
    paused: bool


@dataclass(frozen=True)
class Case:
    """One seed, and perhaps one of its wake requests, at one node and moment."""

    charter: Charter
    holding: Holding
    now: Moment
    conditions: Conditions
    wake: Wake | None = None

    @property
    def time_lock(self) -> int:
        return max(self.holding.terms.time_lock_ms, self.charter.parameters.time_lock_ms)

    @property
    def guards(self) -> list[Guard]:
        return guards.in_office(self.holding.guards, self.time_lock, self.now.odometer)

    @property
    def hold_left(self) -> int:
        if not self.holding.HasField("hold_at"):
            return 0
        return max(
            self.holding.hold_at + self.charter.parameters.harm_hold_ms - self.now.odometer, 0
        )

    @cached_property
    def ballot(self) -> votes.Ballot:
        cast = (each.vote for each in self.wake.votes) if self.wake else ()
        return votes.count(cast, self.now.wall, self.charter.parameters)

    def unlocks_at(self, wake: Wake) -> int:
        return wake.seen_at + self.time_lock

    def stalled(self, wake: Wake) -> int:
        """How long the wake window has stood still."""
        if not wake.HasField("stalled_at"):
            return wake.stalled_ms
        since = max(wake.stalled_at, self.unlocks_at(wake))
        return wake.stalled_ms + max(self.now.odometer - since, 0)

    def closes_at(self, wake: Wake) -> int:
        return self.unlocks_at(wake) + self.charter.parameters.wake_window_ms + self.stalled(wake)

    def is_revoked(self, wake: Wake) -> bool:
        listed = set(wake.request.supersedes)
        return any(
            guards.is_spent(guard) or not listed.issuperset(guard.revocations)
            for guard in self.guards
        )


def _quorum(case: Case) -> bool:
    people = approvals.signers(case.charter.body.members, case.ballot.approve)
    return approvals.satisfies(people, approvals.Class.H)


def _time_lock(case: Case) -> bool:
    wake = case.wake
    return wake is not None and case.unlocks_at(wake) <= case.now.odometer < case.closes_at(wake)


def _attestation(case: Case) -> bool:
    """One Ombud who saw coercion outweighs another who did not."""
    ombuds = {member.signing_key for member in case.charter.ombuds}
    return bool(ombuds & case.ballot.attest) and not ombuds & case.ballot.decline


def _consent(case: Case) -> bool:
    """Its standing half. The other half is `token_opens`, which only a release can ask."""
    return case.wake is not None and not case.is_revoked(case.wake)


def _harm(case: Case) -> bool:
    return case.hold_left == 0 and not any(guards.is_spent(guard) for guard in case.guards)


def _pause(case: Case) -> bool:
    return not case.conditions.paused


def _entropy(case: Case) -> bool:
    holders = case.holding.generation.roster.holders
    live = case.charter.listed(name for name in holders if name in case.conditions.live)
    spread = placement.entropy(live, len(holders))
    return placement.reaches(spread, case.charter.parameters.entropy_floor)


def _clock(case: Case) -> bool:
    return case.conditions.clock_trusted and case.conditions.current


GATES: dict[str, Callable[[Case], bool]] = {
    "quorum": _quorum,
    "time_lock": _time_lock,
    "attestation": _attestation,
    "consent": _consent,
    "harm": _harm,
    "pause": _pause,
    "entropy": _entropy,
    "clock": _clock,
}
STALLING = ("pause", "entropy", "clock")
"""The participant can do nothing about these, so the wake window stands still while one is shut."""


def token_opens(case: Case, token: Verified[Consent]) -> bool:
    body, parameters = token.body, case.charter.parameters
    expires = min(body.expires_ms, body.issued_ms + parameters.token_ttl_ms)
    recipient = signing.sha256(body.recipient_key)
    return (
        case.wake is not None
        and body.request == case.wake.digest
        and votes.is_timely(body.issued_ms, expires, case.now.wall, parameters)
        # The same token may come again: it can only give the same recipient the same share.
        and all(u.recipient != recipient or u.token == token.digest for u in case.wake.tokens)
    )


def shut(case: Case) -> list[str]:
    """The gates that are shut, leaving the consent token aside."""
    return [name for name, is_open in GATES.items() if not is_open(case)]


def shut_for_release(case: Case, token: Verified[Consent] | None) -> list[str]:
    closed = set(shut(case))
    if token is None or not token_opens(case, token):
        closed.add("consent")
    return [name for name in GATES if name in closed]


def failing(shut_at_each: list[set[str]], threshold: int) -> list[str]:
    """Why fewer than t of these nodes would release. Empty if t of them would."""
    if sum(not shut for shut in shut_at_each) >= threshold:
        return []
    blocking = [g for g in GATES if sum(g not in shut for shut in shut_at_each) < threshold]
    return blocking or [g for g in GATES if any(g in shut for shut in shut_at_each)]
