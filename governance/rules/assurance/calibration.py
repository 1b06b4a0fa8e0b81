"""Annex D: a network's first week, day by day, and what obliges its council to roll back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from governance.rules.assurance.health import Health
from governance.rules.council.modes import Mode
from governance.rules.council.sentinel import Trigger
from governance.rules.network import changes, parameters, placement
from governance.rules.network.amendments import Enacted
from governance.rules.network.directory import Network
from seedwire.durations import DAY
from seedwire.v1.assurance_pb2 import CalibrationFile, Reading
from seedwire.v1.charter_pb2 import Parameters

LOCK_DAY = 7
LOCK = 7 * DAY
STRESS = ("legibility_gate", "metadata_surface", "cross_jurisdiction_conflict")
"""The conformance tests for sybils, metadata inference and conflicts between jurisdictions."""

STEPS = {0: "baseline", 1: "launch", 3: "tune", 5: "stress", LOCK_DAY: "lock"}
"""By first day."""

TRIGGERS = {
    "sla_misses": "the revocation SLA was missed again and again",
    "budget_spent": "the audit budget was spent early",
    "floor_breach": "a floor was breached, and a node did not respond",
    "stale_frames": "stale-frame drift rose beyond the tolerance",
}

_FAMILIES = {
    "harm": "harm_spike_window harm_spike_trigger_count harm_hold",
    "waking": "time_lock wake_window token_ttl attestation_ttl delegation_cooldown",
    "retention": "retention inbox_retention",
    "spread": "entropy_floor repair_after refresh_every",
    "timing": "revocation_sla heartbeat clock_tolerance",
    "legibility": "plurality_floor sybil_risk_max divergence_floor dispersion_floor "
    "anchor_influence_max cohort_influence_max",
    "privacy": "k_anonymity_min dp_epsilon_max metadata_budget_daily checkpoint_every",
    "council": "change_delay pause_ttl deadlock_review break_glass_ttl max_break_glass_activations",
}
FAMILY = {name: family for family, names in _FAMILIES.items() for name in names.split()}
"""Of each parameter but `strict_step`: switching that on is part of the launch, and no tuning."""


def differing(one: Parameters, other: Parameters) -> list[parameters.Parameter]:
    return [p for p in parameters.REGISTRY if p.name in FAMILY and p.of(one) != p.of(other)]


def day_of(journal: CalibrationFile, at_ms: int) -> int:
    return max(at_ms - journal.readings[0].at_ms, 0) // DAY


def read(
    health: Health, journal: CalibrationFile, now: int, drift: float | None, stress: bool | None
) -> Reading:
    """Figures that people enter stand until they enter new ones."""
    last = journal.readings[-1] if journal.readings else Reading()
    reading = Reading(
        at_ms=max(now, last.at_ms),
        charter_version=health.network.charter.body.version,
        answering=len(health.nodes),
        live_entropy=health.live_entropy,
        alerts=health.alerts,
        drift=last.drift if drift is None and last.HasField("drift") else drift,
        stress_passed=last.stress_passed if stress is None else stress,
    )
    base = next((each.drift for each in journal.readings if each.HasField("drift")), None)
    standing = {
        "sla_misses": health.raising([Trigger.SLA_MISSES]),
        "budget_spent": health.raising([Trigger.BUDGET_SPENT, "audit_budget"]),
        "floor_breach": _unanswered_breaches(health),
        "stale_frames": base is not None and reading.drift > base + journal.drift_tolerance,
    }
    reading.triggers.extend(name for name in TRIGGERS if standing[name])
    return reading


def _unanswered_breaches(health: Health) -> list[str]:
    floor = health.network.parameters.entropy_floor
    return [
        name
        for name, node in health.nodes.items()
        if (not placement.reaches(node.live_entropy, floor) and node.mode is not Mode.SAFE_LIMITED)
        or (Trigger.PLURALITY_FLOOR in node.alerts and node.mode is Mode.NORMAL)
    ]


def is_news(reading: Reading, journal: CalibrationFile) -> bool:
    """So that a journal grows with what happens, and not with how often people look."""
    if not journal.readings:
        return True
    last, same = journal.readings[-1], Reading()
    same.CopyFrom(reading)
    same.at_ms = last.at_ms
    return same != last or day_of(journal, reading.at_ms) != day_of(journal, last.at_ms)


@dataclass(frozen=True, repr=False)
class Tuning:
    """An amendment since the baseline that changed a parameter."""

    enacted: Enacted
    is_rollback: bool
    fallback: Parameters | None
    """The values to roll back to while it is the latest. None if it restored the baseline's."""

    @property
    def version(self) -> int:
        return self.enacted.charter.body.version

    @property
    def moved_ms(self) -> int:
        return self.enacted.motion.body.issued_ms

    @property
    def families(self) -> set[str]:
        changed = differing(self.enacted.parent.parameters, self.enacted.charter.parameters)
        return {FAMILY[each.name] for each in changed}


def _tunings(network: Network, since_version: int) -> Iterator[Tuning]:
    trail = [network.charter_at(since_version).parameters]
    for enacted in network.amendments[since_version - 1 :]:
        values = enacted.charter.parameters
        if differing(trail[-1], values):
            at = next((n for n, old in enumerate(trail) if not differing(old, values)), len(trail))
            yield Tuning(enacted, at < len(trail), trail[at - 1] if at else None)
            trail[at:] = [values]


@dataclass(frozen=True)
class Rollback:
    triggers: list[str]
    values: dict[parameters.Parameter, float]


@dataclass(frozen=True)
class _Debt:
    trigger: str
    since_ms: int
    values: dict[parameters.Parameter, float]
    paid_in: int | None
    """The version of the charter that restored them."""


class Week:
    """A journal, whose last reading is the present, beside the changelog."""

    def __init__(self, journal: CalibrationFile, network: Network, now: int) -> None:
        self.journal, self.network, self.now = journal, network, now
        self.readings: Sequence[Reading] = journal.readings
        self.baseline, self.latest = journal.readings[0], journal.readings[-1]
        self.day = day_of(journal, now)
        self.tunings = list(_tunings(network, self.baseline.charter_version))

    @property
    def step(self) -> str:
        if self.locked_until and self.now >= self.locked_until and not self.rollback:
            return "done"
        return STEPS[max(first for first in STEPS if first <= self.day)]

    @property
    def fired(self) -> list[tuple[str, Reading]]:
        """Each time that a trigger began to stand."""
        pairs = pairwise([Reading(), *self.readings])
        return [
            (name, new) for old, new in pairs for name in new.triggers if name not in old.triggers
        ]

    @cached_property
    def _debts(self) -> list[_Debt]:
        """A trigger falls on the last tuning before it, and is paid when that one is undone."""
        debts = []
        for name, reading in self.fired:
            before = [each for each in self.tunings if each.version <= reading.charter_version]
            if before and (values := before[-1].fallback) is not None:
                suspect = differing(values, before[-1].enacted.charter.parameters)
                restored = {each: each.of(values) for each in suspect}
                paid = (
                    later.body.version
                    for later in self.network.charters[reading.charter_version :]
                    if all(each.of(later.parameters) == old for each, old in restored.items())
                )
                debts.append(_Debt(name, reading.at_ms, restored, next(paid, None)))
        return debts

    def _owed(self, reading: Reading) -> list[_Debt]:
        return [
            each
            for each in self._debts
            if each.since_ms <= reading.at_ms
            and (each.paid_in is None or each.paid_in > reading.charter_version)
        ]

    @property
    def rollback(self) -> Rollback | None:
        """It stays due when its trigger has gone: only restoring the earlier values ends it."""
        owed = self._owed(self.latest)
        values = {p: old for each in reversed(owed) for p, old in each.values.items()}
        return Rollback(sorted({each.trigger for each in owed}), values) if owed else None

    @cached_property
    def _lock(self) -> Reading | None:
        """The first reading from day 7 on with the stress tests passed, and nothing to roll back."""
        late = (each for each in self.readings if day_of(self.journal, each.at_ms) >= LOCK_DAY)
        return next(
            (r for r in late if r.stress_passed and not (r.triggers or self._owed(r))), None
        )

    @property
    def locked_until(self) -> int | None:
        lock = self._lock
        return lock.at_ms + LOCK if lock else None

    @property
    def breaches(self) -> list[str]:
        """Where the council has left the plan. A rollback never does."""
        found, lock = [], self._lock
        tuned = [each for each in self.tunings if not each.is_rollback]
        for last, each in zip([None, *tuned], tuned, strict=False):
            if len(each.families) > 1:
                families = " and ".join(sorted(each.families))
                found.append(f"version {each.version} tunes several families: {families}")
            elif last and each.families != last.families and each.moved_ms - last.moved_ms < DAY:
                found.append(f"version {each.version} tunes a second family within 24 hours")
            # Moved on day 2, it takes effect on day 3.
            if day_of(self.journal, each.moved_ms + DAY) < 3:
                found.append(f"version {each.version} tunes during the launch")
            if lock and each.version > lock.charter_version and each.moved_ms < lock.at_ms + LOCK:
                found.append(f"version {each.version} changes a locked value")
        return found

    @property
    def changes(self) -> list[str]:
        """From the baseline's charter to the active one, in plain words."""
        first = self.network.charter_at(self.baseline.charter_version)
        return [change.text for change in changes.between(first, self.network.charter)]
