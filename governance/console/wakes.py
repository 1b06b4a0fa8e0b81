"""Wake requests and appointments, as matters."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from governance.console import wording
from governance.console.matters import Act, Matter
from governance.members import seats
from governance.members import wording as member_wording
from governance.members.member import MemberSession, Waiting, cast, is_coercion_repeated
from governance.rules.network.approvals import Class
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    VERDICT_UNSURE,
    Verdict,
)
from seedwire.web.text import moment, span

_WARNING_SIGNS = {"harm", "consent"}  # gates that someone shuts on purpose
_OF_OWNER = (
    "I reached them through the contact note, or a way that I already trusted.",
    "They read me the same eight words.",
    "I believe that nobody is forcing them.",
)
_OF_HEIRS = (
    "I used the contact note, and believe that the owner can no longer act for themselves.",
    "The heirs read me the same eight words.",
    "I believe that nobody is forcing the heirs.",
)
_REPEATED = Matter(
    source="wakes",
    id="coercion",
    kind="coercion",
    title="Coercion has been found again and again",
    words="",
    terms=(),
    acts=[],
    details={"text": member_wording.REPEATED_COERCION},
    is_alert=True,
)


def read(member: MemberSession) -> list[Matter]:
    """Those that lapse soonest come first."""
    listed = sorted(member.listed(), key=lambda each: (each.ended, each.window_left_ms))
    alerts = [_REPEATED] if is_coercion_repeated(listed) else []
    return alerts + [
        Matter(
            source="wakes",
            id=waiting.request.hex(),
            kind="wake",
            title="A request that has ended"
            if waiting.ended
            else wording.WAKES.get(waiting.path, "A request of an unknown kind"),
            words=waiting.words,
            terms=(
                waiting.contact,
                waiting.ended,
                [each.request for each in waiting.parts],
                waiting.declined_by,
                [each.digest for each in waiting.findings],
                member.to_lift(waiting),
                _WARNING_SIGNS & set(waiting.shut),
            ),
            acts=list(_acts(member, waiting)),
            details={"wake": waiting, "lacks": member.lacks(waiting)},
            summary=_summary(waiting),
            other_words=tuple(each.words for each in waiting.parts[1:]),
        )
        for waiting in listed
        if not waiting.ended or member.is_ombud or waiting.findings
    ]


def _summary(waiting: Waiting) -> str:
    if waiting.findings:
        return "Coercion was found."
    if waiting.ended:
        return "Revoked or lapsed."
    if waiting.is_appointment and "quorum" not in waiting.shut:
        return "Approved."
    lapses = f"Lapses in {span(waiting.window_left_ms)}."
    return lapses if waiting.shut else f"Every step is complete. {lapses}"


def _acts(member: MemberSession, waiting: Waiting) -> Iterator[Act]:
    def vote(verdict: Verdict) -> Callable[[str], list[str]]:
        return lambda _: cast(member.nodes, member.sign(waiting, verdict))

    me = member.name
    is_witness = member.is_ombud and not waiting.is_appointment
    is_spoilt = is_witness and not waiting.can_attest
    has_found = any(each.found_by == me for each in waiting.findings)
    has_declined = has_found or me in waiting.declined_by
    # An heirs' request lacks consent until enough of them join. Any other has been revoked.
    is_dead = "consent" in waiting.shut and waiting.path != "heirs"
    is_live = not (has_declined or is_dead or is_spoilt)
    others = member_wording.listed(name for name in waiting.declined_by if name != me)
    warnings: tuple[str, ...] = ()
    if others:
        warnings += (f"{others} declined this. Ask why before you go on.",)
    if waiting.findings:
        warnings += ("A finding of coercion keeps this memory shut. This answer does not lift it.",)
    elif has_declined:
        warnings += ("You declined this earlier. Going on lifts your decline.",)
    if me not in waiting.approved_by and not waiting.ended:
        charter = member.nodes.network.charter
        is_needed = seats.is_needed(me, charter, waiting.approved_by, Class.H)
        lacks = member.lacks(replace(waiting, approved_by=[*waiting.approved_by, me]))
        yield Act(
            "approve",
            "Approve",
            "Approve this request?",
            "Once enough members approve, Ombuds are shown the new note beside the first. That cannot "
            "be taken back. A coercer could have written it, so have an Ombud check with the "
            "participant first."
            if waiting.is_note_change
            else "Once enough members approve and a wait has passed, these people have a say over the "
            "memory. A coercer could have named them, so check with the participant first."
            if waiting.is_appointment
            else "Your approval alone opens nothing: every step below must be complete first. "
            "You can take it back until the memory has been opened.",
            "You approved the request",
            vote(VERDICT_APPROVE),
            warnings,
            is_wanted=is_live and is_needed and "quorum" in waiting.shut,
            afterwards=(f"It still needs {lacks}.",) if lacks else (),
        )
    if is_witness and not is_spoilt:
        life = member.nodes.network.parameters.attestation_ttl_ms
        is_early = waiting.lock_left_ms >= life
        early = "It is too early: this would expire before the wait ends, and be needed again."
        yield Act(
            "attest",
            "Attest again" if me in waiting.attested_by else "Attest",
            "Attest that they act freely?",
            "You are the check against coercion. If in doubt, go back and say that you cannot tell. "
            f"An attestation lasts for {span(life)}.",
            "You attested the request",
            vote(VERDICT_ATTEST),
            (*warnings, early) if is_early else warnings,
            _OF_HEIRS if waiting.path == "heirs" else _OF_OWNER,
            is_wanted=is_live and not (is_early or waiting.is_attested or me in waiting.unsure),
            afterwards=(f"It counts until {moment(member.clock.wall() + life)}.",),
        )
    if member.is_ombud and me not in waiting.unsure and not waiting.ended:
        yield Act(
            "unsure",
            "Say I cannot tell",
            "Say that you cannot tell?",
            "This takes back your own answers to this request, and does nothing else. Another "
            "Ombud can still attest, and so can you. If you fear that someone is being forced, "
            "go back and decline for coercion.",
            "You said that you cannot tell",
            vote(VERDICT_UNSURE),
            is_wanted=is_spoilt and not (is_dead or has_found),
        )
    if not has_declined and (is_witness or not waiting.ended):
        yield Act(
            "decline",
            "Decline for coercion" if member.is_ombud else "Decline",
            "Do you find that someone is being forced?"
            if member.is_ombud
            else "Decline this request?",
            "The memory stays shut, for this request and every other, whoever approves. "
            "Only you, or three members together, can lift that. Whoever asked is not told, "
            "though a request through kin would show it."
            if member.is_ombud
            else "This takes back your approval, if you gave one. Others can still approve it. "
            "If you fear that someone is being forced, tell an Ombud now.",
            "You declined the request",
            vote(VERDICT_DECLINE),
        )
    if finding := member.to_lift(waiting):
        yield Act(
            "lift",
            "Lift my finding" if has_found else "Vote to lift the finding",
            "Lift your finding of coercion?"
            if has_found
            else f"Overrule {finding.found_by}'s finding of coercion?",
            "Once no finding stands, the memory can open as soon as every step is complete."
            + ("" if has_found else f" It takes {wording.TAKES[Class.H]}."),
            "You lifted your finding" if has_found else "You voted to lift the finding",
            vote(VERDICT_LIFT),
            affirmations=("I have good reason to believe that nobody is being forced now.",),
        )
