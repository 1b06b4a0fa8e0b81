"""Wake requests and appointments, as matters."""

from collections.abc import Callable, Iterator

from governance.console import wording
from governance.console.matters import Act, Matter
from governance.members import wording as member_wording
from governance.members.member import MemberSession, Waiting, cast
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Verdict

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


def read(member: MemberSession) -> list[Matter]:
    """Those that lapse soonest come first."""
    return [
        Matter(
            source="wakes",
            id=waiting.request.hex(),
            kind="wake",
            title=wording.WAKES.get(waiting.path, "A request of an unknown kind"),
            words=waiting.words,
            terms=(waiting.contact_note, waiting.declined_by, _WARNING_SIGNS & set(waiting.shut)),
            acts=list(_acts(member, waiting)),
            details={"wake": waiting},
        )
        for waiting in sorted(member.pending(), key=lambda each: each.window_left_ms)
    ]


def _acts(member: MemberSession, waiting: Waiting) -> Iterator[Act]:
    def vote(verdict: Verdict) -> Callable[[str], list[str]]:
        return lambda _: cast(member.nodes, member.sign(waiting, verdict))

    me = member.name
    is_witness = member.is_ombud and not waiting.is_appointment
    is_spoilt = is_witness and waiting.contact_note is None
    has_declined = me in waiting.declined_by
    # An heirs' request lacks consent until enough of them join. Any other has been revoked.
    is_dead = "consent" in waiting.shut and waiting.path != "heirs"
    is_live = not (has_declined or is_dead or is_spoilt)
    others = member_wording.listed(name for name in waiting.declined_by if name != me)
    warnings: tuple[str, ...] = ()
    if others:
        warnings += (f"{others} declined this. Ask why before you go on.",)
    if has_declined:
        warnings += ("You declined this earlier. Going on lifts your decline.",)
    if me not in waiting.approved_by:
        yield Act(
            "approve",
            "Approve",
            "Approve this request?",
            "Once enough members approve and a wait has passed, these people have a say over the "
            "memory. A coercer could have named them, so check with the participant first."
            if waiting.is_appointment
            else "Your approval alone opens nothing: every step below must be complete first. "
            "You can take it back by declining, until the memory has been opened.",
            "You approved the request",
            vote(VERDICT_APPROVE),
            warnings,
            is_wanted=is_live and "quorum" in waiting.shut,
        )
    if is_witness and not is_spoilt:
        life = member.nodes.network.parameters.attestation_ttl_ms
        is_early = waiting.lock_left_ms >= life
        early = "It is too early: this would expire before the time-lock ends, and be needed again."
        yield Act(
            "attest",
            "Attest again" if me in waiting.attested_by else "Attest",
            "Attest that they act freely?",
            "You are the check against coercion. If you are in doubt, go back and decline. "
            f"An attestation lasts for {wording.span(life)}.",
            "You attested the request",
            vote(VERDICT_ATTEST),
            (*warnings, early) if is_early else warnings,
            _OF_HEIRS if waiting.path == "heirs" else _OF_OWNER,
            is_wanted=is_live and not is_early and not waiting.attested_by,
        )
    if not has_declined:
        yield Act(
            "decline",
            "Decline",
            "Decline this request?",
            "The memory stays shut, whatever others say, until you approve or attest it."
            if is_witness
            else "This takes back your approval, if you gave one. Others can still approve it. "
            "If you fear that someone is being forced, tell an Ombud now.",
            "You declined the request",
            vote(VERDICT_DECLINE),
            is_wanted=is_spoilt and not is_dead,
        )
