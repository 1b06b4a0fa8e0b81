"""The council's own business as matters: motions and alarms."""

from collections.abc import Callable, Iterator
from typing import Any

from governance.client.agenda import Agenda, Tabled
from governance.console import wording
from governance.console.matters import Act, Matter
from governance.members import motions as member_motions
from governance.members import outlook, seats
from governance.members import wording as member_wording
from governance.members.member import MemberSession
from governance.rules.council.effects import APPROVED, UNDECIDED, State
from governance.rules.council.sentinel import TABLE, Trigger
from seedwire.v1 import council_pb2 as pb
from seedwire.web.text import moment, span
from seedwire.words import as_words

_UNREVIEWED = (State.REVIEW_DUE, State.REVIEW_OVERDUE)


def read(member: MemberSession, agenda: Agenda) -> list[Matter]:
    reviewers = {
        subject: each.moved_by
        for each in sorted(agenda.motions, key=lambda each: each.moved_by == member.name)
        if each.state in UNDECIDED
        for subject in each.motion.body.review.subjects
    }
    motions = [
        _motion(member, each, agenda, reviewers.get(each.motion.digest))
        for each in agenda.motions
        if each.state not in (State.REVIEWED, State.OVER)
    ]
    alarms = [
        _alarm(member, trigger, digests, agenda, {reviewers.get(each) for each in digests})
        for trigger, digests in sorted(agenda.alarms.items())
    ]
    discarded = [
        Matter(
            source="business",
            id=digest.hex(),
            kind="discarded",
            title="Your amendment was discarded",
            words=as_words(digest),
            terms=(),
            acts=[],
            details={"text": outlook.discarded(digest)},
        )
        for digest in agenda.discarded
    ]
    return discarded + motions + alarms


def _motion(member: MemberSession, tabled: Tabled, agenda: Agenda, reviewer: str | None) -> Matter:
    body, state, charter = tabled.motion.body, tabled.state, member.nodes.network.charter
    needs = tabled.needs if state in UNDECIDED else None
    obstacle = _obstacle(member, agenda) if tabled.kind == "break_glass" else ""
    is_unused = state in (*UNDECIDED, State.ARMED)
    return Matter(
        source="business",
        id=tabled.id,
        kind="motion",
        title=member_wording.title(body),
        words=tabled.words,
        terms=(state, tabled.declined_by, tabled.activated_by, tabled.left_if_lifted_ms > 0),
        acts=[
            *_assents(member, tabled, agenda, can_start=not obstacle),
            *_moves(member, tabled, agenda, reviewer),
        ],
        details={
            "tabled": tabled,
            "about": list(_about(body, {each.motion.digest: each for each in agenda.motions})),
            "lacks": seats.missing(charter, tabled.approved_by, needs) if needs else "",
            "consequences": outlook.if_carried(body, agenda, tabled.id),
            "obstacle": obstacle if is_unused else "",
        },
        is_alert=state is State.FROZEN and tabled.moved_by == member.name,
        summary=wording.STATES[state].format(span(tabled.left_ms)),
    )


def _obstacle(member: MemberSession, agenda: Agenda) -> str:
    """Why no break-glass can start now."""
    now, parameters = member.clock.wall(), member.nodes.network.parameters
    wait = outlook.activation_wait(agenda, parameters, now)
    if not parameters.max_break_glass_activations:
        return "It cannot be activated: the charter allows no break-glass."
    if wait is None:
        return "It cannot be activated until the overdue review of an earlier break-glass is done."
    if not wait:
        return ""
    return f"It cannot be activated until {moment(now + wait)}: the day's allowance is used up."


def _about(body: pb.Motion, tabled: dict[bytes, Tabled]) -> Iterator[tuple[str, Tabled | None]]:
    """The motions that this one acts on, by their words. One that is over is not on the agenda."""
    reviewed = () if body.review.trigger else body.review.subjects
    for digest in filter(None, (*reviewed, body.pause_renewal.pause, body.withdrawal.motion)):
        yield as_words(digest), tabled.get(digest)


def moving(member: MemberSession, **business: Any) -> Callable[[str], list[str]]:
    return lambda reason: member_motions.move(member, reason, **business)[1]


def _moves(
    member: MemberSession, tabled: Tabled, agenda: Agenda, reviewer: str | None
) -> Iterator[Act]:
    """The motions that this member can make about this one."""
    state, digest = tabled.state, tabled.motion.digest
    is_used = tabled.kind == "break_glass" and state in (State.IN_FORCE, *_UNREVIEWED)
    is_own = tabled.motion.signer == member.key.signing.public
    if (is_used or state in (State.DEADLOCKED, State.FROZEN)) and reviewer != member.name:
        review = pb.Review(subjects=[digest])
        yield _review(member, review, agenda, state in _UNREVIEWED and not reviewer)
    if tabled.kind == "pause":
        yield from _on_pause(member, tabled, agenda, is_own)
    elif is_own and not is_used:
        withdrawal = pb.Withdrawal(motion=digest)
        # The first says only that this motion ends.
        others = tuple(outlook.if_carried(pb.Motion(withdrawal=withdrawal), agenda)[1:])
        yield Act(
            "withdraw",
            "Withdraw",
            "Withdraw your motion?",
            "It ends at once, and cannot be brought back.",
            "You withdrew your motion",
            moving(member, withdrawal=withdrawal),
            others,
            prompt="Why?",
            default=member_motions.NO_REASON,
            afterwards=others,
        )


def _on_pause(member: MemberSession, pause: Tabled, agenda: Agenda, is_own: bool) -> Iterator[Act]:
    digest = pause.motion.digest
    if not any(each.motion.body.pause_renewal.pause == digest for each in agenda.motions):
        length = span(member.nodes.network.parameters.pause_ttl_ms)
        yield Act(
            "renew",
            "Ask to extend it",
            "Ask the council to extend this pause?",
            f"If the council approves, the pause lasts {length} longer.",
            "You asked to extend the pause",
            moving(member, pause_renewal=pb.PauseRenewal(pause=digest)),
            prompt="Why should it last longer?",
        )
    if is_own and outlook.can_lift(pause):
        effect = "The pause ends at once."
        if left := outlook.after_lifting(pause, agenda):
            why = (
                "the council added time"
                if pause.left_if_lifted_ms
                else "of another pause or freeze"
            )
            until = moment(member.clock.wall() + left)
            effect = f"The network stays paused until {until}, because {why}."
        yield Act(
            "withdraw",
            "Lift your part of it" if pause.left_if_lifted_ms else "Lift the pause",
            "Lift your pause?",
            effect,
            "You lifted your part, but the network is still paused"
            if left
            else "You lifted your pause",
            moving(member, withdrawal=pb.Withdrawal(motion=digest)),
            prompt="Why?",
            default=member_motions.NO_REASON,
            afterwards=(effect,) if left else (),
        )


def _assents(
    member: MemberSession, tabled: Tabled, agenda: Agenda, can_start: bool
) -> Iterator[Act]:
    def assent(stance: pb.Stance) -> Callable[[str], list[str]]:
        return lambda _: member_motions.assent(member, tabled, stance)

    me, state = member.name, tabled.state
    is_open = state in (*UNDECIDED, *APPROVED)
    if is_open and tabled.needs and me not in tabled.approved_by:
        charter = member.nodes.network.charter
        is_needed = seats.is_needed(me, charter, tabled.approved_by, tabled.needs)
        lacks = seats.missing(charter, [*tabled.approved_by, me], tabled.needs)
        consequences = outlook.if_carried(tabled.motion.body, agenda, tabled.id)
        done = ("It now has all the approvals that it needs.", *consequences)
        yield Act(
            "approve",
            "Approve",
            "Approve this motion?",
            "Once enough members approve, a delay starts. You can still decline during it."
            if tabled.proposal
            else "Once enough members approve, it is settled, and you can no longer decline.",
            "You approved the motion",
            assent(pb.STANCE_APPROVE),
            is_wanted=state in UNDECIDED and is_needed and me not in tabled.declined_by,
            warnings=tuple(f"If it is carried: {each}" for each in consequences),
            afterwards=(f"It still needs {lacks}.",) if lacks else done,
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
    if state is State.ARMED and can_start and me not in tabled.activated_by:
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


def _review(member: MemberSession, review: pb.Review, agenda: Agenda, is_wanted: bool) -> Act:
    consequences = outlook.if_carried(pb.Motion(review=review), agenda)
    return Act(
        "review",
        "Write a review",
        "Put your review to the council?",
        "When enough members have approved your findings, this matter is closed.",
        "Your review is before the council",
        moving(member, review=review),
        tuple(f"If it is carried: {each}" for each in consequences),
        prompt="What did you find?",
        is_wanted=is_wanted,
    )


def _alarm(
    member: MemberSession,
    trigger: Trigger,
    digests: set[bytes],
    agenda: Agenda,
    reviewers: set[str | None],
) -> Matter:
    review = member_motions.review_of_alarms(trigger, digests)
    return Matter(
        source="business",
        id=trigger,
        kind="alarm",
        title=f"An alarm that {member_wording.alert(trigger)}",
        words="",
        terms=review,
        acts=[]
        if reviewers == {member.name}
        else [_review(member, review, agenda, None in reviewers)],
        details={"rule": TABLE[trigger], "count": len(review.subjects)},
        summary="Needs a review." if None in reviewers else "A review is before the council.",
    )
