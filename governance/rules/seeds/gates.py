"""The gates, the time-lock among them. A node releases its share only when all are open.

`GATES` is the table under "Waking" in docs/protocol.md. Times that end in `_at` are readings of the
node's odometer.
"""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from governance.rules.network import approvals, placement
from governance.rules.network.charter import Charter
from governance.rules.seeds import circles, findings, guards, votes
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Circle, Plan
from seedwire.v1.holding_pb2 import Guard, Holding, Wake
from seedwire.v1.seed_pb2 import Roster
from seedwire.v1.wake_pb2 import Consent, Request


@dataclass(frozen=True)
class Conditions:
    """What one node sees of the world around a seed."""

    live: Container[str]
    clock_trusted: bool
    current: bool
    paused: bool
    roster: Roster | None = None
    """Of the generation in question, if that is not the certified one."""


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
        """The longer of the deed's and the charter's, so an amendment cannot cut the deed's."""
        return max(self.holding.terms.time_lock_ms, self.charter.parameters.time_lock_ms)

    @property
    def guards(self) -> list[Guard]:
        """The guard keys that are in office now."""
        return guards.in_office(self.holding.guards, self.time_lock, self.now.odometer)

    @property
    def hold_left(self) -> int:
        """For how much longer the last hold keeps the seed shut."""
        if not self.holding.HasField("hold_at"):
            return 0
        return max(
            self.holding.hold_at + self.charter.parameters.harm_hold_ms - self.now.odometer, 0
        )

    @cached_property
    def ballot(self) -> votes.Ballot:
        """The votes on the request that stand now.

        A finding leaves its Ombud's approval standing, or `quorum` would shut and give it away.
        """
        cast, moment = (
            self.wake.votes if self.wake else (),
            (self.now.wall, self.charter.parameters),
        )
        overt = (each.vote for each in cast if not findings.made_by(self.holding, each))
        whole = votes.count((each.vote for each in cast), *moment)
        return replace(whole, approve=votes.count(overt, *moment).approve)

    @property
    def declining(self) -> set[bytes]:
        """Whose decline of the request stands. An Ombud's ends when its finding is lifted."""
        cast = self.wake.votes if self.wake else ()
        made = (findings.made_by(self.holding, each) for each in cast)
        return self.ballot.decline - {f.decline.voter_key for f in made if f and f.lifted}

    def circle(self, circle: Circle) -> Plan | None:
        """The plan of that circle, if the request relies on it and it has a say by now."""
        wake = self.wake
        if wake is None or wake.request.circle != circle:
            return None
        is_active = circles.is_active(self.holding, wake.request, self.charter, self.now)
        return circles.plan_of(wake.request) if is_active else None

    def unlocks_at(self, wake: Wake) -> int:
        """When the time-lock ends. It starts when this node first sees the request.

        For heirs it starts no sooner than the end of the owner's period of inactivity.
        """
        if wake.request.circle != CIRCLE_HEIRS:
            return wake.seen_at + self.time_lock
        silent_at = self.holding.alive_at + circles.plan_of(wake.request).inactivity_ms
        return max(wake.seen_at, silent_at) + self.time_lock

    def stalled(self, wake: Wake) -> int:
        """How long the wake window has stood still."""
        if not wake.HasField("stalled_at"):
            return wake.stalled_ms
        since = max(wake.stalled_at, self.unlocks_at(wake))
        return wake.stalled_ms + max(self.now.odometer - since, 0)

    def closes_at(self, wake: Wake) -> int:
        """When the wake window ends, and the request with it."""
        return self.unlocks_at(wake) + self.charter.parameters.wake_window_ms + self.stalled(wake)

    def is_revoked(self, wake: Wake) -> bool:
        """Whether an open request has been revoked: see `kills`."""
        return self.kills(wake.request)

    def kills(self, request: Request) -> bool:
        """Whether a request is void: it fails to list a revocation, or its circle is dismissed.

        Revocations are matched by digest and not by date, so the order of arrival does not matter.
        """
        if request.circle and not circles.stands(self.holding, request):
            return True
        listed = set(request.supersedes)
        return any(
            guards.is_spent(guard) or not listed.issuperset(guard.revocations)
            for guard in self.guards
        )


def _quorum(case: Case) -> bool:
    """The council's approvals make up Class H, or enough of the kin approve."""
    people = approvals.signers(case.charter.body.members, case.ballot.approve)
    return approvals.satisfies(people, approvals.Class.H) or circles.agrees(
        case.circle(CIRCLE_KIN), case.ballot.approve
    )


def _time_lock(case: Case) -> bool:
    """The lock has run out, and the window after it has not."""
    wake = case.wake
    return wake is not None and case.unlocks_at(wake) <= case.now.odometer < case.closes_at(wake)


def _attestation(case: Case) -> bool:
    """A witness attests that the person acts freely, none declines, and no finding stands."""
    if findings.standing(case.holding):
        return False
    witnesses = {member.signing_key for member in case.charter.ombuds}
    witnesses.update(circles.keys_of(case.circle(CIRCLE_KIN) or Plan()))
    return bool(witnesses & case.ballot.attest) and not witnesses & case.declining


def _consent(case: Case) -> bool:
    """The request is open and not revoked. The token is checked only at release."""
    wake = case.wake
    if wake is None or case.is_revoked(wake):
        return False
    return wake.request.circle != CIRCLE_HEIRS or (
        wake.joined and circles.agrees(case.circle(CIRCLE_HEIRS), case.ballot.approve)
    )


def _harm(case: Case) -> bool:
    """No hold is running, and no guard in office is spent."""
    return case.hold_left == 0 and not any(guards.is_spent(guard) for guard in case.guards)


def _pause(case: Case) -> bool:
    """No pause, freeze or mode of the network forbids a release."""
    return not case.conditions.paused


def _entropy(case: Case) -> bool:
    """The holders that answer are spread over enough legal regimes."""
    holders = (case.conditions.roster or case.holding.generation.roster).holders
    live = case.charter.listed(name for name in holders if name in case.conditions.live)
    spread = placement.entropy(live, len(holders))
    return placement.reaches(spread, case.charter.parameters.entropy_floor)


def _clock(case: Case) -> bool:
    """The node trusts its clock, and has heard any statement that is effective."""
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


def _is_good_now(case: Case, token: Verified[Consent]) -> bool:
    body, parameters = token.body, case.charter.parameters
    expires = min(body.expires_ms, body.issued_ms + parameters.token_ttl_ms)
    return (
        case.wake is not None
        and body.request == case.wake.digest
        and votes.is_timely(body.issued_ms, expires, case.now.wall, parameters)
    )


def token_opens(case: Case, token: Verified[Consent]) -> bool:
    """Whether a token is timely, names this request, and has a recipient key of its own."""
    recipient, used = (
        signing.sha256(token.body.recipient_key),
        case.wake.tokens if case.wake else (),
    )
    # The same token may come again: it can only give the same recipient the same share.
    is_fresh = all(each.recipient != recipient or each.token == token.digest for each in used)
    return is_fresh and _is_good_now(case, token)


def shut(case: Case) -> list[str]:
    """The gates that are shut, leaving the consent token aside."""
    return [name for name, is_open in GATES.items() if not is_open(case)]


def _is_spoken_for(
    case: Case, token: Verified[Consent], others: Sequence[Verified[Consent]]
) -> bool:
    """By the owner; or, for the heirs' request, by a threshold of heirs who name one recipient."""
    if case.wake is None or case.wake.request.circle != CIRCLE_HEIRS:
        return token.signer == case.holding.terms.owner_key
    recipient = token.body.recipient_key
    agreeing = [t for t in others if t.body.recipient_key == recipient and _is_good_now(case, t)]
    return circles.agrees(case.circle(CIRCLE_HEIRS), {each.signer for each in (token, *agreeing)})


def shut_for_release(
    case: Case, token: Verified[Consent] | None, others: Sequence[Verified[Consent]] = ()
) -> list[str]:
    """The gates that are shut, counting the consent token. A release needs this to be empty.

    `others` are the tokens of further heirs.
    """
    closed = set(shut(case))
    if token is None or not token_opens(case, token) or not _is_spoken_for(case, token, others):
        closed.add("consent")
    return [name for name in GATES if name in closed]


def failing(shut_at_each: list[set[str]], threshold: int) -> list[str]:
    """Why fewer than t of these nodes would release. Empty if t of them would."""
    if sum(not shut for shut in shut_at_each) >= threshold:
        return []
    blocking = [g for g in GATES if sum(g not in shut for shut in shut_at_each) < threshold]
    return blocking or [g for g in GATES if any(g in shut for shut in shut_at_each)]
