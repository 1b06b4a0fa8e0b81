"""The network's terms in everyday words."""

import re
from collections.abc import Iterable
from datetime import datetime

from governance.members import wording
from governance.rules.council.effects import State
from governance.rules.council.modes import Mode
from governance.rules.council.sentinel import TABLE, Trigger
from governance.rules.network import approvals, parameters
from governance.rules.network.approvals import Class
from governance.rules.network.changes import Change
from seedwire import durations
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC, Member

ROLES = {
    ROLE_CC: "Custodian Council",
    ROLE_SC: "Safety Council",
    ROLE_PC: "Privacy Council",
    ROLE_CO: "Ombud",
}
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
    State.FROZEN: "Approved, but so is a rival amendment. One of the two must be closed.",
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
    "appointment of heirs": "Someone names heirs who may open their memory",
}
OBSTACLES = {
    "harm": "A protective hold is on this memory. It cannot wake until that ends.",
    "pause": "The network is paused or limited, so nothing can wake for now.",
    "entropy": "Too few of this memory's nodes are running for it to wake.",
    "clock": "The nodes are catching up, or doubt their clocks.",
}
_ALERTS: dict[str, str] = {trigger.value: rule.meaning for trigger, rule in TABLE.items()} | {
    Trigger.ORPHANED_SHARDS: "too few of some memories' nodes are running",
    Trigger.ENTROPY_FLOOR: "the spread of some memories is under the floor",
    Trigger.ENTROPY_COLLAPSE: "the spread was under the floor for a whole day",
    Trigger.PARAMETER_DRIFT: "a node finds that its settings differ from the charter",
    Trigger.PEER_DRIFT: "a node finds that another's settings differ from the charter",
    Trigger.RIVAL_AMENDMENTS: "two approved amendments compete",
    Trigger.CHARTER_FORK: "two different charters have both been enacted",
    Trigger.DEADLOCK: "the council is deadlocked on a motion",
    Trigger.SLA_MISSES: "revocations keep reaching the nodes late",
    "amendment_blocked": "nodes will not vote for an approved amendment",
    "audit_budget": "today's allowance of auditors' questions is used up",
    "audit_conflict": "a node has signed two audit logs that differ",
    "audit_restarted": "a node's audit log has lost entries",
    "bit_rot": "something on a node's disk was damaged",
    "clock": "a node doubts its own clock",
    "collector": "a node is not equipped to collect signals",
    "disk_full": "a node's disk is full",
    "keys_rotated": "a node has new keys",
    "peer_clock": "a node's clock is wrong",
    "revocation_sla": "a revocation, hold or erasure reached a node late",
}
EMERGENCIES = {number: name for name, number in wording.EMERGENCIES.items()}
_MEASURES = {
    pb.MEASURE_ROTATE: "replace the keys of {}",
    pb.MEASURE_FREEZE: "freeze all wakes and amendments",
    pb.MEASURE_REDISTRIBUTE: "move all shards off {}",
    pb.MEASURE_STABILISE: "slow down, and check all that is stored",
}
_UNITS = {"d": "day", "h": "hour", "m": "minute", "s": "second"}


def title(body: pb.Motion) -> str:
    match body.WhichOneof("business"):
        case "amendment":
            return "A change to the charter"
        case "pause":
            return "A Protection Pause" if body.pause.role == ROLE_CO else "A Safety Pause"
        case "pause_renewal":
            return "Make a pause last longer"
        case "break_glass":
            measure = _MEASURES.get(body.break_glass.measure, "an unknown action")
            return "Break-glass: " + measure.format(listed(body.break_glass.nodes) or "every node")
        case "move":
            return f"Move all shards off {listed(body.move.nodes)}"
        case "concern":
            return f"A report that {alert(body.concern.trigger)}"
        case "review" if body.review.trigger:
            return f"A review of the alarm that {alert(body.review.trigger)}"
        case "review":
            return "A review that closes another matter"
        case _:
            return "Withdraw another member's motion"


def alert(kind: str) -> str:
    return _ALERTS.get(kind, "something else needs an operator's attention")


def roles(member: Member) -> str:
    return listed(ROLES[role] for role in member.roles)


def listed(names: Iterable[str]) -> str:
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."


def span(millis: int) -> str:
    """Such as `2 days 23 hours`."""
    return _spelled(durations.show(max(millis, durations.SECOND)))


def _spelled(duration: str) -> str:
    return " ".join(f"{p[:-1]} {_UNITS[p[-1]]}{'s' * (p[:-1] != '1')}" for p in duration.split())


def side(change: Change, text: str) -> str:
    """Its before or its after, with durations and roles spelled out. A name stays as it is."""
    if change.subject.startswith("Council member"):
        held, comma, rest = text.partition(",")
        held = re.sub(r"\b[A-Z]{2}\b", lambda role: ROLES[approvals.ROLES[role[0].lower()]], held)
        return held + comma + rest or "not a member"
    is_setting = any(each.name in change.subject for each in parameters.REGISTRY)
    if is_setting and re.fullmatch(r"\d+[dhms]( \d+[hms])?", text):
        return _spelled(text)
    return text or "none"


def moment(millis: int) -> str:
    """In this machine's time zone."""
    utc = datetime.fromisoformat(durations.instant(min(millis, 10 * durations.LONGEST)))
    local = utc.astimezone()
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M %Z}"
