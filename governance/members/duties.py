"""What a member should hear of without asking."""

from collections.abc import Iterator
from dataclasses import dataclass

from governance.client.nodes import Nodes
from governance.members import motions, outlook, presence, wording
from governance.members.keys import MemberKey
from governance.members.member import MemberSession, Waiting, is_coercion_repeated
from governance.rules.council.effects import State
from seedwire.clock import Clock
from seedwire.crypto import signing
from seedwire.v1.charter_pb2 import Member
from seedwire.v1.council_pb2 import ReadingPassFile
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Inquiry

_ENDED = (State.OVER, State.REVIEWED)
# A motion is news when it is moved, and again when it comes to need a member for something else.
_CALLS_AGAIN = (State.DEADLOCKED, State.FROZEN, State.ARMED, State.REVIEW_DUE, State.REVIEW_OVERDUE)


@dataclass(frozen=True)
class Duty:
    kind: str
    """`request`, `attestation`, `motion`, `alarm`, `check_in` or `connection`."""
    key: str
    """The same for as long as it is the same duty."""
    detail: str


class ReadingSession(MemberSession):
    """A member's view through their reading pass. Its key is nobody's, so it opens no contact note."""

    def __init__(self, reading: ReadingPassFile, nodes: Nodes, clock: Clock) -> None:
        super().__init__(MemberKey.generate("nobody", []), nodes, clock)
        self._reading = reading
        signed = next(iter(reading.inquiries.values()), Signed())
        self._asker = signing.parse(Inquiry, signed.body).asker_key

    @property
    def _entry(self) -> Member:
        return self.nodes.network.charter.members.get(self._asker, Member())

    def inquiry(self, node: str) -> Signed:
        return self._reading.inquiries.get(node, Signed())


def current(member: MemberSession) -> list[Duty]:
    """Raises Unavailable if too few nodes answer to list the requests."""
    return [*_of_requests(member), *_of_agenda(member)]


def _of_requests(member: MemberSession) -> Iterator[Duty]:
    listed = member.listed()
    if not member.saw_all:
        yield Duty("connection", "partial", wording.PARTIAL_VIEW)
    if is_coercion_repeated(listed):
        latest = max(finding.found_ms for each in listed for finding in each.findings)
        yield Duty("alarm", f"findings {latest}", wording.REPEATED_COERCION)
    for each in (each for each in listed if not each.ended):
        name = f"{each.request.hex()[:12]} ({each.words})"
        yield Duty("request", each.request.hex(), f"request {name} is open")
        if _needs_attestation(member, each):
            yield Duty("attestation", each.request.hex(), f"request {name} needs an attestation")


def _needs_attestation(member: MemberSession, waiting: Waiting) -> bool:
    """From when one would last until the time-lock ends, and again if it lapses."""
    has_answered = member.name in (*waiting.unsure, *waiting.declined_by)
    return (
        member.is_ombud
        and not (waiting.is_appointment or waiting.is_attested or waiting.findings or has_answered)
        and waiting.lock_left_ms < member.nodes.network.parameters.attestation_ttl_ms
    )


def _of_agenda(member: MemberSession) -> Iterator[Duty]:
    agenda = motions.read(member)
    for each in agenda.motions:
        detail = f"motion {each.id[:12]} ({each.words}): {each.state}"
        if each.state not in _ENDED:
            yield Duty("motion", each.id, detail)
        if each.state in _CALLS_AGAIN:
            yield Duty("motion", f"{each.id} {each.state}", detail)
    for digest in agenda.discarded:
        yield Duty("motion", f"{digest.hex()} discarded", outlook.discarded(digest))
    for trigger in agenda.alarms:
        yield Duty("alarm", trigger, f"the alarm {trigger} needs a review")
    for kind, why in presence.troubles(member.nodes.network.charter, agenda).items():
        yield Duty("alarm", kind, why)
    if reminder := presence.reminder(member, agenda):
        yield Duty("check_in", "due", reminder)
