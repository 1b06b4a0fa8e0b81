"""Annex E: the class of each finding, the response that it calls for, and the gate to recovery."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

from governance.rules.assurance.health import SILENT, Health
from governance.rules.assurance.suite_report import TESTS
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from governance.rules.network import charter
from governance.rules.network.weaknesses import Weakness
from seedwire.errors import Invalid
from seedwire.v1 import charter_pb2

STALE_FRAMES = "stale_frames"
"""Only a host can see it, so a person enters it."""


class Risk(StrEnum):
    """Gravest first."""

    SAFETY = auto()
    PRIVACY = auto()
    MEMORY_QUALITY = auto()
    AVAILABILITY = auto()


@dataclass(frozen=True)
class Finding:
    risk: Risk
    tests: tuple[str, ...]
    """The conformance tests that it affects."""


def _each(risk: Risk, tests: str, *kinds: str) -> dict[str, Finding]:
    return dict.fromkeys(kinds, Finding(risk, tuple(tests.split())))


_UNKNOWN = Finding(Risk.SAFETY, TESTS)
"""A newer node's alert could be anything, so it gets the most protective answer."""

FINDINGS = {
    **_each(Risk.SAFETY, "dormancy_trigger", Trigger.HARM_RISING, Trigger.COERCION),
    **_each(Risk.SAFETY, "revocation_sla erasure_finality", Trigger.SLA_MISSES),
    **_each(Risk.SAFETY, "erasure_finality", "key_rotation"),
    **_each(Risk.SAFETY, "break_glass_scope", Trigger.REVIEW_OVERDUE),
    **_each(
        Risk.SAFETY, "cross_jurisdiction_conflict", Trigger.ENTROPY_FLOOR, Trigger.ENTROPY_COLLAPSE
    ),
    **_each(
        Risk.SAFETY,
        "governance_diversity",
        Trigger.UNDER_APPROVED,
        Trigger.CHARTER_FORK,
        Trigger.DEADLOCK,
    ),
    **dict.fromkeys((Trigger.PARAMETER_DRIFT, Trigger.PEER_DRIFT, "audit_conflict"), _UNKNOWN),
    **_each(
        Risk.PRIVACY,
        "dormancy_trigger metadata_surface",
        Trigger.EXTRACTION_PRESSURE,
        Trigger.EXTRACTION_RISING,
        "extraction_attempts",
    ),
    **_each(
        Risk.PRIVACY,
        "legibility_gate metadata_surface",
        Trigger.CLUSTERING,
        Trigger.RECONSTRUCTION_RISK,
    ),
    **_each(Risk.PRIVACY, "metadata_surface", Trigger.BUDGET_SPENT, "audit_budget"),
    **_each(
        Risk.MEMORY_QUALITY,
        "legibility_gate variance_floor",
        Trigger.PLURALITY_FLOOR,
        Trigger.DOMINANCE,
        Trigger.VARIANCE_COMPRESSION,
    ),
    **_each(Risk.MEMORY_QUALITY, "variance_floor", STALE_FRAMES),
    **_each(
        Risk.AVAILABILITY,
        "cross_jurisdiction_conflict",
        SILENT,
        Trigger.ENTROPY_DECAY,
        Trigger.ORPHANED_SHARDS,
    ),
    **_each(Risk.AVAILABILITY, "revocation_sla", "revocation_sla"),
    **_each(Risk.AVAILABILITY, "retention_boundary", "clock", "peer_clock"),
    **_each(Risk.AVAILABILITY, "erasure_finality", "disk_full", "bit_rot", "audit_restarted"),
    **_each(
        Risk.AVAILABILITY, "governance_diversity", Trigger.RIVAL_AMENDMENTS, "amendment_blocked"
    ),
    **_each(Risk.AVAILABILITY, "erasure_finality", "database_damaged", "refresh_overdue"),
    # Only an amendment mends these, and the response to a graver class would stop amendments.
    **_each(Risk.AVAILABILITY, "governance_diversity", *Weakness, "council_thinning"),
    **_each(Risk.AVAILABILITY, "dormancy_trigger", "node_quota", "token_quota"),
    **_each(Risk.AVAILABILITY, "legibility_gate", "collector", "relay", "second_release"),
}

MEASURES = frozenset(
    {
        Trigger.PROTECTION_PAUSE,
        Trigger.SAFETY_PAUSE,
        Trigger.FREEZE,
        Trigger.STABILISING,
        Trigger.BREAK_GLASS,
        "keys_rotated",
    }
)
"""The council's own responses. As findings, they would keep the gate shut until they were lifted."""

STOPS = {
    Risk.SAFETY: (Act.RELEASE, Act.PUBLISH_RESIDUE),
    Risk.PRIVACY: (Act.RELEASE, Act.PUBLISH_RESIDUE),
    Risk.MEMORY_QUALITY: (Act.PROMOTE,),
    Risk.AVAILABILITY: (),
}
"""What the default response to each class stops."""


def finding(kind: str) -> Finding:
    return FINDINGS.get(kind, _UNKNOWN)


def standing(health: Health) -> dict[str, list[str]]:
    return {kind: nodes for kind, nodes in health.alerts.items() if kind not in MEASURES}


def risks(kinds: Iterable[str]) -> list[Risk]:
    found = {finding(kind).risk for kind in kinds}
    return [risk for risk in Risk if risk in found]


def affected(kinds: Iterable[str]) -> list[str]:
    named = {test for kind in kinds for test in finding(kind).tests}
    return [test for test in TESTS if test in named]


def recovery(
    health: Health,
    present: Iterable[str],
    seen: Iterable[str],
    passed: Container[str],
    opened_under: int,
) -> dict[str, str]:
    """Why each part of the gate is shut, or "". `passed` has the tests that pass in both modes."""
    present, failing = list(present), [test for test in affected(seen) if test not in passed]
    return {
        "fix_verified": f"still found: {', '.join(present)}" if present else "",
        "vectors_pass": f"not shown to pass: {', '.join(failing)}" if failing else "",
        "rollback_retained": _rollback_obstacle(health, opened_under),
    }


def _rollback_obstacle(health: Health, version: int) -> str:
    """Whether the parameters of the incident's start could be enacted again, with today's nodes."""
    network = health.network
    if 2 * len(health.nodes) <= len(network.charter.nodes):
        return "too few nodes answer to enact an amendment"
    body = charter_pb2.Charter.FromString(network.charter.body.SerializeToString())
    body.parameters.CopyFrom(network.charter_at(version).parameters)
    try:
        charter.check(body.SerializeToString())
    except Invalid as error:
        return f"the parameters of version {version} cannot be restored: {error}"
    return ""
