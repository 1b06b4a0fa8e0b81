"""What will come of a member's word on a motion, worked out before they sign it.

The nodes decide. This only reads their agenda, so that no member is surprised by them.
"""

from collections.abc import Iterator

from governance.client.agenda import Agenda, Tabled
from governance.members import wording
from governance.rules.council.effects import APPROVED, UNDECIDED, State
from governance.rules.council.modes import Mode
from governance.rules.council.sentinel import TABLE, Trigger, named
from seedwire.durations import DAY
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import Parameters
from seedwire.words import as_words


def if_carried(body: pb.Motion, agenda: Agenda, own: str = "") -> list[str]:
    """What a motion does to other business. `own` is the motion's id, if it has been tabled."""
    others = [each for each in agenda.motions if each.id != own]
    if body.HasField("amendment"):
        return [_on_rival(each) for each in others if each.proposal]
    if body.review.trigger:
        rule = TABLE[named(body.review.trigger)]
        stops_wakes = rule.forbids or rule.mode is Mode.SAFE_LIMITED
        ends = ["It ends the alarm, which keeps memories from waking."] if stops_wakes else []
        return [*_dropping(body.review, agenda), *ends]
    closed = {*body.review.subjects, body.withdrawal.motion}
    return [
        text for each in others if each.motion.digest in closed for text in _closing(each, others)
    ]


def _dropping(review: pb.Review, agenda: Agenda) -> Iterator[str]:
    """The review of a fork chooses a side, by the amendments that it names."""
    for digest in review.subjects if review.trigger == Trigger.CHARTER_FORK else ():
        side = (
            "It is on the other side of the fork from the charter that you use."
            if digest in agenda.alarms.get(Trigger.CHARTER_FORK, ())
            else "It may be part of the charter that you use: ask the mover what that would undo."
        )
        yield f"It drops the amendment ({as_words(digest)}), and all that follow it. {side}"


def _name(tabled: Tabled) -> str:
    return f"{tabled.moved_by}'s {'amendment' if tabled.proposal else 'motion'} ({tabled.words})"


def _on_rival(rival: Tabled) -> str:
    if rival.state in APPROVED:
        return (
            f"It freezes {_name(rival)}, which is approved, and is frozen by it. Neither can take "
            "effect until one is withdrawn or closed."
        )
    return f"When it takes effect, {_name(rival)} is discarded, and must be proposed again."


def _closing(target: Tabled, others: list[Tabled]) -> Iterator[str]:
    if target.kind == "pause":
        return
    if target.state is State.IN_FORCE:
        body = target.motion.body
        if body.break_glass.measure == pb.MEASURE_FREEZE:
            yield "It ends the running freeze at once, so memories can wake again."
        else:
            yield f"It ends this at once, though it is still in force: {wording.title(body)}."
    elif target.state in (*UNDECIDED, *APPROVED, State.ARMED):
        yield f"It ends {_name(target)} for good."
    rivals = [each for each in others if each.state is State.FROZEN and each is not target]
    if target.state is State.FROZEN and len(rivals) == 1:
        yield f"Then {_name(rivals[0])} goes ahead, and at once if its delay has passed."


def after_lifting(pause: Tabled, agenda: Agenda) -> int:
    """For how long pauses and freezes still stop every wake, if its mover lifts this pause."""
    others = (
        each.left_ms
        for each in agenda.motions
        if each.id != pause.id
        and each.state is State.IN_FORCE
        and (each.kind == "pause" or each.motion.body.break_glass.measure == pb.MEASURE_FREEZE)
    )
    return max([pause.left_if_lifted_ms, *others])


def can_lift(pause: Tabled) -> bool:
    """False if all that is left of it is time that the council has added."""
    return pause.left_if_lifted_ms < pause.left_ms


def activation_wait(agenda: Agenda, parameters: Parameters, now: int) -> int | None:
    """How long until the daily cap lets a break-glass start. None if time alone will not."""
    cap = parameters.max_break_glass_activations
    if not cap or any(each.state is State.REVIEW_OVERDUE for each in agenda.motions):
        return None
    started = sorted(filter(None, map(_started, agenda.motions)))
    return max(started[-cap] + DAY - now, 0) if len(started) >= cap else 0


def _started(tabled: Tabled) -> int | None:
    """The date of the second member's activation."""
    first: dict[bytes, int] = {}
    for each in sorted(tabled.assents, key=lambda each: each.issued_ms):
        if each.stance == pb.STANCE_ACTIVATE:
            first.setdefault(each.member_key, each.issued_ms)
    return list(first.values())[1] if len(first) > 1 else None


def discarded(digest: bytes) -> str:
    return (
        f"Your amendment ({as_words(digest)}) was discarded, since another took effect first. "
        "Propose it again if it is still wanted."
    )
