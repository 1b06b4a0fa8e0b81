"""The power of one member to pause the network."""

from governance.console.matters import Act, Matter
from governance.console.motions import moving
from governance.members.member import MemberSession
from governance.members.motions import NO_REASON
from governance.members.wording import ROLES
from governance.rules.council import pauses
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC, Role
from seedwire.v1.council_pb2 import Pause
from seedwire.web.text import span


def read(member: MemberSession, pause_from: dict[Role, int]) -> list[Matter]:
    """It asks no node, so that a member can try to pause whatever state the network is in.

    `pause_from` is when each role that has paused lately can do so again, as last heard.
    """
    length = member.nodes.network.parameters.pause_ttl_ms
    held = [role for role in (ROLE_CO, ROLE_SC) if role in member.roles]
    spent = {
        role: pause_from[role] for role in held if pause_from.get(role, 0) > member.clock.wall()
    }
    acts = [
        Act(
            f"as-{role}",
            f"Pause as {ROLES[role]}" if len(held) > 1 else "Pause the network",
            "Pause the whole network?",
            f"For {span(length)}, nobody's memory can wake and the charter cannot change. "
            "People can still seal and erase. Only you can lift the pause early.",
            "You paused the network",
            moving(member, pause=Pause(role=role)),
            (
                f"Your role can pause only once in {span(pauses.ONE_IN * length)}, "
                "even if you lift it early.",
            ),
            prompt="Why?",
            default=NO_REASON,
        )
        for role in held
        if role not in spent
    ]
    details: dict[str, object] = {"spent": {ROLES[role]: at for role, at in spent.items()}}
    return [Matter("powers", "pause", "power", "", "", None, acts, details)] if held else []
