"""Motions, alerts and enacted amendments in words, for the commands and the console."""

from collections.abc import Iterable
from typing import Any

from governance.client.agenda import Tabled
from governance.rules.council.sentinel import TABLE, Trigger
from governance.rules.network.amendments import Enacted, Proposal
from governance.rules.network.approvals import Class
from seedwire import durations
from seedwire.cli.output import table
from seedwire.crypto import signing
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC, Member
from seedwire.words import as_words

ROLES = {
    ROLE_CC: "Custodian Council",
    ROLE_SC: "Safety Council",
    ROLE_PC: "Privacy Council",
    ROLE_CO: "Ombud",
}
ONE_OF = {
    ROLE_SC: "a Safety Council member",
    ROLE_PC: "a Privacy Council member",
    ROLE_CC: "a Custodian",
    ROLE_CO: "an Ombud",
}
MEASURES = {name.removeprefix("MEASURE_").lower(): n for name, n in pb.Measure.items() if n}
EMERGENCIES = {name.removeprefix("EMERGENCY_").lower(): n for name, n in pb.Emergency.items() if n}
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
    "council_in_one_regime": "one legal regime could force the council",
    "council_thinning": "one more lost key on the council could end wakes for good",
    "regimes_unstated": "the charter does not say where the council's members live",
    "survives_no_outage": "one node that fails can stop every wake",
    "disk_full": "a node's disk is full",
    "extraction_attempts": "many memories were asked for without the council's approval",
    "keys_rotated": "a node has new keys",
    "peer_clock": "a node's clock is wrong",
    "revocation_sla": "a revocation, hold or erasure reached a node late",
    "node_quota": "a node has nearly used up the room that its operator gave it",
    "token_quota": "an admission token has nearly used up its quota",
}
_ACTIONS = {
    pb.MEASURE_ROTATE: "replace the keys of {}",
    pb.MEASURE_FREEZE: "freeze all wakes and amendments",
    pb.MEASURE_REDISTRIBUTE: "move all shards off {}",
    pb.MEASURE_STABILISE: "slow down, and check all that is stored",
}

PARTIAL_VIEW = "too few nodes answered for this list to be whole: a request may be missing"
REPEATED_COERCION = (
    "Ombuds have found coercion on several seeds within a day. Those seeds stay shut. Confer in "
    "private: a pause or a report is public, and a coercer could see it"
)


def title(body: pb.Motion) -> str:
    """What a motion asks, in everyday words."""
    match body.WhichOneof("business"):
        case "amendment":
            return "A change to the charter"
        case "pause":
            return "A Protection Pause" if body.pause.role == ROLE_CO else "A Safety Pause"
        case "pause_renewal":
            return "Make a pause last longer"
        case "break_glass":
            measure = _ACTIONS.get(body.break_glass.measure, "an unknown action")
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


def key_words(member: Member) -> str:
    """For a member's two public keys, to compare by voice."""
    return as_words(signing.sha256(member.signing_key + member.box_key))


def listed(names: Iterable[str]) -> str:
    *first, last = list(names) or [""]
    return f"{', '.join(first)} and {last}" if first else last


def asks(body: pb.Motion) -> str:
    """A motion's title, with the particulars that the console shows elsewhere on its page."""
    match body.WhichOneof("business"):
        case "pause_renewal":
            particulars = body.pause_renewal.pause.hex()[:12]
        case "break_glass":
            length = durations.show(body.break_glass.ttl_ms)
            particulars = f"on grounds of {grounds(body.break_glass)}, for {length}"
        case "review" if body.review.trigger == Trigger.CHARTER_FORK:
            dropped = ", ".join(each.hex()[:12] for each in body.review.subjects)
            particulars = f"it drops the amendment {dropped}, and all that follow it"
        case "review" if body.review.trigger:
            particulars = f"{len(body.review.subjects)} {body.review.trigger} alarms"
        case "review":
            particulars = ", ".join(each.hex()[:12] for each in body.review.subjects)
        case "withdrawal":
            particulars = body.withdrawal.motion.hex()[:12]
        case _:
            return title(body)
    return f"{title(body)} ({particulars})"


def grounds(body: pb.BreakGlass) -> str:
    named = (name for name, number in EMERGENCIES.items() if number == body.emergency)
    return next(named, "an unknown kind")


def amendment(proposal: Proposal) -> dict[str, Any]:
    body = proposal.motion.body
    return {
        "version": proposal.charter.body.version,
        "class": proposal.needs.name,
        "changes": [change.text for change in proposal.changes],
        "reason": body.reason,
        "rollback_plan": body.amendment.rollback_plan,
        "notice": body.amendment.notice,
    }


def _amendment_rows(proposal: Proposal) -> list[list[str]]:
    body = proposal.motion.body.amendment
    rows = [["change", change.text] for change in proposal.changes]
    rows.append(["rollback plan", body.rollback_plan])
    if body.notice:
        rows.append(["notice", body.notice])
    return rows


def fields(tabled: Tabled, now: int) -> dict[str, Any]:
    return {
        "motion": tabled.id,
        "words": tabled.words,
        "kind": tabled.kind,
        "asks": asks(tabled.motion.body),
        "reason": tabled.motion.body.reason,
        "class": tabled.needs.name if tabled.needs else None,
        "state": str(tabled.state),
        "until": durations.instant(now + tabled.left_ms) if tabled.left_ms else None,
        "moved_by": tabled.moved_by,
        "moved_at": durations.instant(tabled.motion.body.issued_ms),
        "approved_by": tabled.approved_by,
        "declined_by": tabled.declined_by,
        "activated_by": tabled.activated_by,
        "nodes": tabled.done_by,
    } | (amendment(tabled.proposal) if tabled.proposal else {})


def needs(needed: Class | None) -> str:
    return f"Class {needed.name} ({needed.value})" if needed else "no approval"


def lines(tabled: Tabled, more: Iterable[list[str]] = ()) -> list[str]:
    left = f" ({durations.show(tabled.left_ms)} left)" if tabled.left_ms else ""
    people = {
        "approved by": tabled.approved_by,
        "declined by": tabled.declined_by,
        "activated by": tabled.activated_by,
        "voted by" if tabled.proposal else "carried out by": tabled.done_by,
    }
    rows = [
        ["motion", f"{tabled.id[:12]}  {tabled.words}"],
        [f"from {tabled.moved_by}", asks(tabled.motion.body)],
        ["reason", tabled.motion.body.reason],
        *(_amendment_rows(tabled.proposal) if tabled.proposal else ()),
        ["takes", needs(tabled.needs)],
        ["state", f"{tabled.state}{left}"],
        *([title, ", ".join(names)] for title, names in people.items() if names),
        *more,
    ]
    return [*table(rows), ""]


def enacted_fields(enacted: Enacted) -> dict[str, Any]:
    return amendment(enacted) | {
        "motion": enacted.motion.digest.hex(),
        "moved_at": durations.instant(enacted.motion.body.issued_ms),
        "approved_by": enacted.approved_by,
        "nodes": enacted.voted_by,
    }


def enacted_lines(enacted: Enacted) -> list[str]:
    motion = enacted.motion
    rows = [
        [f"version {enacted.charter.body.version}", as_words(motion.digest)],
        ["moved", f"{durations.instant(motion.body.issued_ms)}, Class {enacted.needs.name}"],
        ["reason", motion.body.reason],
        *_amendment_rows(enacted),
        ["approved by", ", ".join(enacted.approved_by)],
        ["voted by", ", ".join(enacted.voted_by)],
    ]
    return [*table(rows), ""]
