"""Checking in, and what a member should know of the council's own state."""

from governance.client.agenda import Agenda
from governance.members import motions, wording
from governance.members.member import MemberSession
from governance.rules.council import attendance
from governance.rules.network import approvals, weaknesses
from governance.rules.network.charter import Charter
from seedwire.durations import DAY
from seedwire.v1.council_pb2 import CheckIn, Paper, TableRequest


def check_in(member: MemberSession) -> list[str]:
    """Only ever at a person's own word. Returns the nodes that took it."""
    key = member.key.signing
    body = CheckIn(member_key=key.public, issued_ms=member.clock.wall())
    paper = Paper(check_in=key.sign(body, member.nodes.network.id))
    return motions.table(member.nodes, TableRequest(papers=[paper]))


def reminder(member: MemberSession, agenda: Agenda) -> str:
    """Empty unless this member is due to check in."""
    members = member.nodes.network.charter.members
    own = next((agenda.silences.get(k, 0) for k, m in members.items() if m.name == member.name), 0)
    if own < attendance.DUE_AFTER:
        return ""
    return (
        f"You have signed nothing for {own // DAY} days. Check in, to show that you have your key."
    )


def troubles(charter: Charter, agenda: Agenda) -> dict[str, str]:
    """What the council must put right about itself, by the kind of the nodes' alert."""
    found = {str(weakness): why for weakness, why in weaknesses.of(charter).items()}
    if attendance.is_thinning(charter, agenda.silences):
        found["council_thinning"] = _thinning(charter, agenda)
    return found


def _thinning(charter: Charter, agenda: Agenda) -> str:
    away = attendance.absent(charter, agenda.silences)
    whom = wording.listed(
        f"{each.name} ({', '.join(map(approvals.role_name, each.roles))}) "
        f"for {agenda.silences[each.signing_key] // DAY} days"
        for each in away
    )
    left = [each for each in charter.body.members if each not in away]
    outlook = (
        "One more lost key could end wakes for good. Ask them to check in, or replace them now."
        if approvals.satisfies(left, approvals.Class.H)
        else "Without them the council can approve no wake, and replace nobody. Find them."
    )
    return f"Nothing has been signed by {whom}. {outlook}"
