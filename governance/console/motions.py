"""The council's own business as matters: motions, alarms, and the power to pause."""

from collections.abc import Callable, Iterator
from typing import Any

from governance.client.agenda import Tabled
from governance.console import wording
from governance.console.matters import Act, Matter
from governance.members import motions as member_motions
from governance.members import wording as member_wording
from governance.members.member import MemberSession
from governance.rules.council import pauses
from governance.rules.council.effects import State
from governance.rules.council.sentinel import TABLE, Trigger
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC
from seedwire.words import as_words

_UNDECIDED = (State.OPEN, State.DEADLOCKED)
_NOT_YET_ENACTED = (State.DELAYED, State.FROZEN, State.VOTING)
_UNREVIEWED = (State.REVIEW_DUE, State.REVIEW_OVERDUE)


def read(member: MemberSession) -> list[Matter]:
    agenda = member_motions.read(member)
    tabled = {each.motion.digest: each for each in agenda.motions}
    under_review = {
        subject
        for each in agenda.motions
        if each.state in _UNDECIDED
        for subject in each.motion.body.review.subjects
    }
    motions = [
        Matter(
            source="business",
            id=each.id,
            kind="motion",
            title=member_wording.title(each.motion.body),
            words=each.words,
            terms=(each.state, each.declined_by, each.activated_by),
            acts=list(_acts(member, each, each.motion.digest in under_review)),
            details={"tabled": each, "about": list(_about(each.motion.body, tabled))},
        )
        for each in agenda.motions
        if each.state not in (State.REVIEWED, State.OVER)
    ]
    alarms = [
        _alarm(member, trigger, digests, digests <= under_review)
        for trigger, digests in sorted(agenda.alarms.items())
    ]
    return motions + alarms


def _about(body: pb.Motion, tabled: dict[bytes, Tabled]) -> Iterator[tuple[str, Tabled | None]]:
    """The motions that this one acts on, by their words. One that is over is not on the agenda."""
    reviewed = () if body.review.trigger else body.review.subjects
    for digest in filter(None, (*reviewed, body.pause_renewal.pause, body.withdrawal.motion)):
        yield as_words(digest), tabled.get(digest)


def _moving(member: MemberSession, **business: Any) -> Callable[[str], list[str]]:
    return lambda reason: member_motions.move(member, reason, **business)[1]


def _acts(member: MemberSession, tabled: Tabled, is_under_review: bool) -> Iterator[Act]:
    state, digest = tabled.state, tabled.motion.digest
    yield from _assents(member, tabled)
    is_used = tabled.kind == "break_glass" and state in (State.IN_FORCE, *_UNREVIEWED)
    if is_used or state in (State.DEADLOCKED, State.FROZEN):
        is_wanted = state in _UNREVIEWED and not is_under_review
        yield _review(member, pb.Review(subjects=[digest]), is_wanted)
    is_pause = tabled.kind == "pause"
    if is_pause:
        length = wording.span(member.nodes.network.parameters.pause_ttl_ms)
        yield Act(
            "renew",
            "Ask to extend it",
            "Ask the council to extend this pause?",
            f"If the council approves, the pause lasts {length} longer.",
            "You asked to extend the pause",
            _moving(member, pause_renewal=pb.PauseRenewal(pause=digest)),
            prompt="Why should it last longer?",
        )
    if tabled.motion.signer == member.key.signing.public and not is_used:
        yield Act(
            "withdraw",
            "Lift the pause" if is_pause else "Withdraw",
            "Lift your pause?" if is_pause else "Withdraw your motion?",
            "It ends at once, but for any time that the council has added to it."
            if is_pause
            else "It ends at once, and cannot be brought back.",
            "You lifted your pause" if is_pause else "You withdrew your motion",
            _moving(member, withdrawal=pb.Withdrawal(motion=digest)),
            prompt="Why?",
            default=member_motions.NO_REASON,
        )


def _assents(member: MemberSession, tabled: Tabled) -> Iterator[Act]:
    def assent(stance: pb.Stance) -> Callable[[str], list[str]]:
        return lambda _: member_motions.assent(member, tabled, stance)

    me, state = member.name, tabled.state
    is_open = state in (*_UNDECIDED, *_NOT_YET_ENACTED)
    if is_open and me not in tabled.approved_by:
        yield Act(
            "approve",
            "Approve",
            "Approve this motion?",
            "Once enough members approve, a delay starts. You can still decline during it."
            if tabled.proposal
            else "Once enough members approve, it is settled, and you can no longer decline.",
            "You approved the motion",
            assent(pb.STANCE_APPROVE),
            is_wanted=state in _UNDECIDED and me not in tabled.declined_by,
        )
    if is_open and me not in tabled.declined_by:
        yield Act(
            "decline",
            "Decline",
            "Decline this motion?",
            "This takes back your approval, if you gave one. If two roles approve it and so many "
            "decline that it cannot pass, it may deadlock, which stops all wakes for some hours.",
            "You declined the motion",
            assent(pb.STANCE_DECLINE),
        )
    if state is State.ARMED and me not in tabled.activated_by:
        yield Act(
            "activate",
            "Activate",
            "Activate this break-glass?",
            "Yours is the second activation, so the action starts at once."
            if tabled.activated_by
            else "The action starts when a second member activates it. You cannot take this back.",
            "You activated the break-glass",
            assent(pb.STANCE_ACTIVATE),
            is_wanted=True,
        )


def _review(member: MemberSession, review: pb.Review, is_wanted: bool) -> Act:
    return Act(
        "review",
        "Write a review",
        "Put your review to the council?",
        "When enough members have approved your findings, this matter is closed.",
        "Your review is before the council",
        _moving(member, review=review),
        prompt="What did you find?",
        is_wanted=is_wanted,
    )


def _alarm(
    member: MemberSession, trigger: Trigger, digests: set[bytes], is_under_review: bool
) -> Matter:
    review = member_motions.review_of_alarms(trigger, digests)
    return Matter(
        source="business",
        id=trigger,
        kind="alarm",
        title=f"An alarm that {member_wording.alert(trigger)}",
        words="",
        terms=review,
        acts=[_review(member, review, not is_under_review)],
        details={"rule": TABLE[trigger], "count": len(review.subjects)},
    )


def powers(member: MemberSession) -> list[Matter]:
    """It asks no node, so that a member can try to pause whatever state the network is in."""
    length = member.nodes.network.parameters.pause_ttl_ms
    held = [role for role in (ROLE_CO, ROLE_SC) if role in member.roles]
    acts = [
        Act(
            f"as-{role}",
            f"Pause as {wording.ROLES[role]}" if len(held) > 1 else "Pause the network",
            "Pause the whole network?",
            f"For {wording.span(length)}, nobody's memory can wake and the charter cannot change. "
            "People can still seal and erase. Only you can lift the pause early.",
            "You paused the network",
            _moving(member, pause=pb.Pause(role=role)),
            (
                f"Your role can pause only once in {wording.span(pauses.ONE_IN * length)}, "
                "even if you lift it early.",
            ),
            prompt="Why?",
            default=member_motions.NO_REASON,
        )
        for role in held
    ]
    return [Matter("powers", "pause", "power", "", "", None, acts, {})] if acts else []
