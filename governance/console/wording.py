"""The console's everyday words for roles, modes, states and changes."""

import re

from governance.members import wording
from governance.rules.council.effects import State
from governance.rules.council.modes import Mode
from governance.rules.network import approvals, parameters
from governance.rules.network.approvals import Class
from governance.rules.network.changes import Change
from seedwire.v1.charter_pb2 import Member
from seedwire.web.text import spelled

TAKES = {
    Class.L: "one Custodian",
    Class.M: "two people from two roles",
    Class.H: "three people: Safety, Privacy, and a Custodian or an Ombud",
}
MODES = {
    Mode.NORMAL: ("Normal", "Memories can be sealed, woken and erased as usual."),
    Mode.DECELERATION: ("Slowed down", "Memories can wake. Collective signals are not published."),
    Mode.SAFE_LIMITED: ("Safe-limited", "No memory can wake. Sealing and erasing still work."),
}
STATES = {
    State.OPEN: "Needs approvals. It lapses in {}.",
    State.DEADLOCKED: "Deadlocked, so nothing can wake. The council has {} to settle it.",
    State.DELAYED: "Approved. It can take effect in {}.",
    State.FROZEN: "Approved, but so is a rival amendment. Both are frozen until one is closed.",
    State.VOTING: "Approved. It takes effect when most nodes have voted for it.",
    State.ARMED: "Approved. It starts if two members activate it within {}.",
    State.IN_FORCE: "In force. It ends in {}.",
    State.REVIEW_DUE: "It was used, and has ended. Its review is due in {}.",
    State.REVIEW_OVERDUE: "Its review is overdue. No new break-glass can start until it is done.",
}
WAKES = {
    "council": "Someone asks to wake their memory",
    "kin": "Someone asks to wake their memory, with their kin's approval",
    "heirs": "Heirs ask to open a memory that was left to them",
    "appointment of kin": "Someone names kin who may approve their wakes",
    "appointment of a contact note": "Someone asks to change how an Ombud reaches them",
    "appointment of heirs": "Someone names heirs who may open their memory",
}
OBSTACLES = {
    "harm": "A protective hold is on this memory. It cannot wake until that ends.",
    "pause": "The network is paused or limited, so nothing can wake for now.",
    "entropy": "Too few of this memory's nodes are running for it to wake.",
    "clock": "The nodes are catching up, or doubt their clocks.",
}


def roles(member: Member) -> str:
    return wording.listed(wording.ROLES[role] for role in member.roles)


def side(change: Change, text: str) -> str:
    """Its before or its after, with durations and roles spelled out. A name stays as it is."""
    if change.subject.startswith("Council member"):
        held, comma, rest = text.partition(",")
        held = re.sub(
            r"\b[A-Z]{2}\b", lambda role: wording.ROLES[approvals.ROLES[role[0].lower()]], held
        )
        return held + comma + rest or "not a member"
    is_setting = any(each.name in change.subject for each in parameters.REGISTRY)
    if is_setting and re.fullmatch(r"\d+[dhms]( \d+[hms])?", text):
        return spelled(text)
    return text or "none"
