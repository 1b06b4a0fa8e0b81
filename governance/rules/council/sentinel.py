"""The Drift Sentinel: one table of what sets it off, what follows, and what ends it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum, auto

from governance.rules.council import modes
from governance.rules.council.modes import Act, Mode
from governance.rules.network import parameters
from governance.rules.network.approvals import Class
from governance.rules.network.charter import Charter
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import Invalid
from seedwire.v1 import charter_pb2

COLLAPSE_AFTER = DAY  # a shorter outage ends by itself, with no review
REPORT_LIFE = DAY  # of a report that decelerates; and an AEGIS trigger fires once in this time


class Trigger(StrEnum):
    ENTROPY_DECAY = auto()
    ORPHANED_SHARDS = auto()
    ENTROPY_FLOOR = auto()
    ENTROPY_COLLAPSE = auto()
    PARAMETER_DRIFT = auto()
    PEER_DRIFT = auto()
    RIVAL_AMENDMENTS = auto()
    UNDER_APPROVED = auto()
    CHARTER_FORK = auto()
    PLURALITY_FLOOR = auto()
    HARM_RISING = auto()
    EXTRACTION_RISING = auto()
    CLUSTERING = auto()
    EXTRACTION_PRESSURE = auto()
    COERCION = auto()
    DOMINANCE = auto()
    RECONSTRUCTION_RISK = auto()
    VARIANCE_COMPRESSION = auto()
    PROTECTION_PAUSE = auto()
    SAFETY_PAUSE = auto()
    DEADLOCK = auto()
    FREEZE = auto()
    STABILISING = auto()
    BREAK_GLASS = auto()
    REVIEW_OVERDUE = auto()
    SLA_MISSES = auto()
    BUDGET_SPENT = auto()


@dataclass(frozen=True)
class Rule:
    meaning: str
    action: str
    ends: str
    mode: Mode = Mode.NORMAL
    forbids: frozenset[Act] = frozenset()
    """Beyond what its mode does."""
    review: Class | None = None
    """If set, its alarm stands until a review of this class."""
    reportable: bool = False
    aegis: bool = False
    steps_to_strict: bool = False


_FROZEN = frozenset({Act.RELEASE, Act.AMEND, Act.MEND})
_NOTHING_MOVES = "no release and no amendment"


def _decelerating(meaning: str) -> Rule:
    action = "deceleration: no residue and no promotion; hosts are advised to seal"
    return Rule(meaning, action, "a day after the last report", Mode.DECELERATION, reportable=True)


def _aegis(meaning: str) -> Rule:
    action = "freeze, refresh, redistribute, prove dormancy, and tell the PC in confidence"
    ends = "after break_glass_ttl, or an hour at most"
    return Rule(meaning, action, ends, forbids=_FROZEN, reportable=True, aegis=True)


def _pause(meaning: str) -> Rule:
    return Rule(meaning, _NOTHING_MOVES, "after pause_ttl, unless renewed", forbids=_FROZEN)


def _calibrating(meaning: str) -> Rule:
    action = "step to Strict if the charter allows; consider `deepseed council rollback`"
    return Rule(meaning, action, "a Class M review", review=Class.M, steps_to_strict=True)


def _drifting(meaning: str, action: str, mode: Mode = Mode.NORMAL, *, frozen: bool = False) -> Rule:
    return Rule(
        meaning, action, "a Class H review", mode, _FROZEN if frozen else frozenset(), Class.H
    )


_RESTORED = "when the spread is restored"
_REPAIR = "shards leave a node that stays silent for repair_after"

TABLE = {
    Trigger.ENTROPY_DECAY: Rule("the spread over legal regimes has fallen", _REPAIR, _RESTORED),
    Trigger.ORPHANED_SHARDS: Rule("shards have too few live fellows", _REPAIR, _RESTORED),
    Trigger.ENTROPY_FLOOR: Rule(
        "live entropy is under the floor", "safe-limited mode", _RESTORED, Mode.SAFE_LIMITED
    ),
    Trigger.ENTROPY_COLLAPSE: replace(
        _drifting(
            "live entropy was under the floor for a day", "safe-limited mode", Mode.SAFE_LIMITED
        ),
        ends="a Class H review, once the spread is restored",
    ),
    Trigger.PARAMETER_DRIFT: _drifting(
        "this node's running parameters differ from its charter", _NOTHING_MOVES, frozen=True
    ),
    # These two stop nothing: one dishonest node could otherwise block its own removal.
    Trigger.PEER_DRIFT: _drifting(
        "a peer runs with parameters that differ from its charter", "alert the council"
    ),
    Trigger.UNDER_APPROVED: _drifting(
        "a node voted for an amendment that lacks its approvals", "its vote enacts nothing"
    ),
    Trigger.RIVAL_AMENDMENTS: Rule(
        "two approved amendments have one parent",
        "no node votes for either",
        "when one is withdrawn or reviewed",
    ),
    Trigger.CHARTER_FORK: _drifting(
        "two sibling amendments are certified", "safe-limited mode", Mode.SAFE_LIMITED, frozen=True
    ),
    Trigger.PLURALITY_FLOOR: replace(
        _decelerating("plurality is under the floor"),
        ends="when a later epoch passes; if a member reported it, a day later",
    ),
    Trigger.HARM_RISING: _decelerating("harm is on the rise"),
    Trigger.EXTRACTION_RISING: _decelerating("extraction is on the rise"),
    Trigger.CLUSTERING: _decelerating("identities are clustering"),
    Trigger.EXTRACTION_PRESSURE: _aegis("someone is pressing to extract seeds"),
    Trigger.COERCION: _aegis("participants are being coerced"),
    Trigger.DOMINANCE: _aegis("one narrative dominates"),
    Trigger.RECONSTRUCTION_RISK: _aegis("seeds or identities may be reconstructed"),
    Trigger.VARIANCE_COMPRESSION: _aegis("variance is being compressed"),
    Trigger.PROTECTION_PAUSE: _pause("an Ombud has issued a Protection Pause"),
    Trigger.SAFETY_PAUSE: _pause("the Safety Council has issued a Safety Pause"),
    Trigger.DEADLOCK: Rule(
        "a Class H motion is deadlocked",
        "safe-limited mode",
        "when it is settled, or with the protective outcome after deadlock_review",
        Mode.SAFE_LIMITED,
        _FROZEN,
    ),
    Trigger.FREEZE: Rule("access is frozen", _NOTHING_MOVES, "when it expires", forbids=_FROZEN),
    Trigger.STABILISING: Rule(
        "the network is being stabilised",
        "deceleration; every node reads back and repairs all that it stores",
        "when it expires",
        Mode.DECELERATION,
    ),
    Trigger.BREAK_GLASS: Rule("break-glass was used", "alert the council", "a Class H review"),
    Trigger.REVIEW_OVERDUE: Rule(
        "the review of a break-glass is overdue", "no new break-glass", "a Class H review"
    ),
    Trigger.SLA_MISSES: _calibrating("the revocation SLA was missed again and again"),
    # Anyone can spend it, so it must change nothing by itself.
    Trigger.BUDGET_SPENT: Rule(
        "the audit budget was spent early",
        "alert the council; consider `deepseed council rollback`",
        "a Class M review",
        review=Class.M,
    ),
}

MEASURED = {
    Trigger.EXTRACTION_PRESSURE: (20, 15 * MINUTE),  # seeds whose release was refused
    Trigger.SLA_MISSES: (3, DAY),  # statements that came late
}
"""What a node counts for itself: so many different subjects within so long."""

REPEATED_COERCION = 3, DAY
"""Findings on so many seeds within so long alert the council's members, and no one else.

Each has frozen its own seed. An alarm would show a coercer that someone had given them away.
"""

# Not retention, which would compost seeds early, nor any value that could keep them shut.
_STEPPED = frozenset(
    {
        "time_lock",
        "harm_hold",
        "delegation_cooldown",
        "token_ttl",
        "attestation_ttl",
        "metadata_budget_daily",
        "plurality_floor",
        "sybil_risk_max",
        "k_anonymity_min",
        "dp_epsilon_max",
    }
)


def aegis_life(settings: charter_pb2.Parameters) -> int:
    """How long an AEGIS alarm binds. It is short, so a member cannot delay their own removal."""
    return min(settings.break_glass_ttl_ms, HOUR)


def named(name: str) -> Trigger:
    try:
        return Trigger(name)
    except ValueError:
        raise Invalid("the sentinel has no such trigger: see `deepseed sentinel table`") from None


def mode(triggers: Iterable[Trigger]) -> Mode:
    called_for = {TABLE[trigger].mode for trigger in triggers}
    return next((m for m in (Mode.SAFE_LIMITED, Mode.DECELERATION) if m in called_for), Mode.NORMAL)


def allows(triggers: Iterable[Trigger], act: Act) -> bool:
    rules = [TABLE[trigger] for trigger in triggers]
    return all(modes.allows(rule.mode, act) and act not in rule.forbids for rule in rules)


def stepped_to_strict(charter: Charter) -> Charter:
    """The charter with each parameter that may step set to its Strict value, if that is stricter."""
    body = charter_pb2.Charter.FromString(charter.body.SerializeToString())
    for each in parameters.REGISTRY:
        if each.name in _STEPPED:
            stricter = max if each.strict > each.pragmatic else min
            setattr(body.parameters, each.field, stricter(each.of(body.parameters), each.strict))
    return Charter(body, charter.digest)
