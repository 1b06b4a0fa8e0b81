"""The council's own state, and the member's check-in."""

from governance.client.agenda import Agenda
from governance.console.matters import Act, Matter
from governance.members import presence
from governance.members.member import MemberSession
from governance.rules.council.attendance import DUE_AFTER
from seedwire.web.text import span


def read(member: MemberSession, agenda: Agenda | None) -> list[Matter]:
    """`agenda` is the last that was read, if any: checking in does not depend on it."""
    charter = member.nodes.network.charter
    if charter.body.sandbox or not member.name:
        return []
    act = Act(
        "check-in",
        "Check in",
        "Check in?",
        "This tells the nodes that you are still there, and have your key. It approves nothing.",
        "You checked in",
        lambda _: presence.check_in(member),
        afterwards=(f"Do so again if you sign nothing else for {span(DUE_AFTER)}.",),
    )
    details: dict[str, object] = {
        "reminder": presence.reminder(member, agenda) if agenda else "",
        "troubles": list(presence.troubles(charter, agenda).values()) if agenda else [],
    }
    return [Matter("presence", "me", "presence", "", "", None, [act], details)]
