"""Motions and enacted amendments, as a member reads them."""

from typing import Any

from governance.client.agenda import Tabled
from governance.rules.council import sentinel
from governance.rules.network.amendments import Enacted, Proposal
from governance.rules.network.approvals import Class
from seedwire import durations
from seedwire.cli.output import table
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.words import as_words

MEASURES = {name.removeprefix("MEASURE_").lower(): n for name, n in pb.Measure.items() if n}
EMERGENCIES = {name.removeprefix("EMERGENCY_").lower(): n for name, n in pb.Emergency.items() if n}


def asks(body: pb.Motion) -> str:
    match body.WhichOneof("business"):
        case "amendment":
            return "amend the charter"
        case "pause":
            return "a Protection Pause" if body.pause.role == ROLE_CO else "a Safety Pause"
        case "pause_renewal":
            return f"renew the pause {body.pause_renewal.pause.hex()[:12]}"
        case "break_glass":
            return _capability(body.break_glass)
        case "move":
            return f"move shards off {', '.join(body.move.nodes)}"
        case "concern":
            return f"a report that {sentinel.TABLE[sentinel.named(body.concern.trigger)].meaning}"
        case "review" if body.review.trigger:
            return f"close {len(body.review.subjects)} {body.review.trigger} alarms"
        case "review":
            return f"close {', '.join(each.hex()[:12] for each in body.review.subjects)} by review"
        case _:
            return f"withdraw {body.withdrawal.motion.hex()[:12]}"


def _capability(body: pb.BreakGlass) -> str:
    measure = pb.Measure.Name(body.measure).removeprefix("MEASURE_").lower()
    emergency = pb.Emergency.Name(body.emergency).removeprefix("EMERGENCY_").lower()
    nodes = f" {', '.join(body.nodes)}" if body.nodes else ""
    return f"break-glass ({emergency}): {measure}{nodes}, for {durations.show(body.ttl_ms)}"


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
    return [
        *(["change", change.text] for change in proposal.changes),
        ["rollback plan", body.rollback_plan],
        *[["notice", body.notice]] * bool(body.notice),
    ]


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


def lines(tabled: Tabled) -> list[str]:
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
