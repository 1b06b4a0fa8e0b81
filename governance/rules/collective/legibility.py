"""The legibility gate, influence caps and the Plurality Index.

The gate reads who sponsored each trail and when it came, and never what it says.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from governance.rules.network.placement import reaches
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.programme_pb2 import Cohort

FACTORS = ("anchors", "identity_entropy", "divergence", "dispersion", "influence", "sybil")

BUCKETS = 24  # the hours of a day-long epoch
SLOTS = BUCKETS * 12  # and its five-minute slots, which is all that is kept of a time
FULL_WEIGHT = 16

# A burst is a slot, or one cohort's hour, with more arrivals than both its least and this multiple
# of the mean. An honest day's peak is about three times its mean.
_LEAST_IN_SLOT = 6
_LEAST_IN_HOUR = 12
_BURST_TIMES_MEAN = 8


class Arrival(NamedTuple):
    cohort: str
    slot: int


def _entropy(counts: Iterable[int], kinds: int) -> float:
    counts = list(counts)
    total = sum(counts)
    return sum(count / total * math.log(total / count) for count in counts) / math.log(kinds)


def _in_bursts(counts: Counter[Arrival]) -> set[Arrival]:
    cohorts = {each.cohort for each in counts}
    rows = {name: [counts[Arrival(name, slot)] for slot in range(SLOTS)] for name in cohorts}
    crowded = _busy_slots(
        [sum(column) for column in zip(*rows.values(), strict=True)], 1, _LEAST_IN_SLOT
    )
    return {
        Arrival(name, slot)
        for name, row in rows.items()
        for slot in crowded | _busy_slots(row, SLOTS // BUCKETS, _LEAST_IN_HOUR)
    }


def _busy_slots(counts: Sequence[int], width: int, least: int) -> set[int]:
    """The window slides, so a swarm cannot hide by straddling two hours."""
    most = max(least, _BURST_TIMES_MEAN * sum(counts) * width / SLOTS)
    starts = (
        start for start in range(SLOTS - width + 1) if sum(counts[start : start + width]) > most
    )
    return {slot for start in starts for slot in range(start, start + width)}


def judge(
    arrivals: Sequence[Arrival],
    cohorts: Sequence[Cohort],
    weights: Mapping[str, int],
    parameters: Parameters,
) -> dict[str, bool]:
    """A verdict for each factor. `arrivals` has one entry for each anchor."""
    total = len(arrivals)
    if total == 0:
        return dict.fromkeys(FACTORS, False)
    by_cohort = Counter(each.cohort for each in arrivals)
    by_bucket = Counter(each.slot * BUCKETS // SLOTS for each in arrivals)
    behaviours = Counter((each.cohort, each.slot * BUCKETS // SLOTS) for each in arrivals)

    weight = {name: weights.get(name, FULL_WEIGHT) for name in by_cohort}
    influence = [count * weight[name] for name, count in by_cohort.items()]
    on_probation = {cohort.name for cohort in cohorts if cohort.probation}
    bursts = _in_bursts(Counter(arrivals))
    suspect = sum(each in bursts or each.cohort in on_probation for each in arrivals)

    return {
        "anchors": total >= parameters.k_anonymity_min,
        "identity_entropy": reaches(
            _entropy(by_cohort.values(), len(cohorts)), parameters.entropy_floor
        ),
        "divergence": reaches(1 - max(behaviours.values()) / total, parameters.divergence_floor),
        "dispersion": reaches(_entropy(by_bucket.values(), BUCKETS), parameters.dispersion_floor),
        "influence": reaches(parameters.anchor_influence_max, max(weight.values()) / sum(influence))
        and reaches(parameters.cohort_influence_max, max(influence) / sum(influence)),
        "sybil": suspect / total < parameters.sybil_risk_max,
    }


def capped_weights(arrivals: Iterable[Arrival]) -> dict[str, int]:
    """For the next epoch: halve each cohort's weight until it counts no more than the median one.

    Weights are fixed before an epoch opens, so no trail can change what another counts for.
    """
    by_cohort = Counter(each.cohort for each in arrivals)
    allowed = median_low(by_cohort.values() or [0]) * FULL_WEIGHT
    weights = {}
    for name, count in by_cohort.items():
        weight = FULL_WEIGHT
        while weight > 1 and count * weight > allowed:
            weight //= 2
        if weight < FULL_WEIGHT:
            weights[name] = weight
    return weights


def plurality(counts: Iterable[float], scattered: float = 0) -> float:
    """1 - Σp²: the chance that two voices, drawn at random, differ. `scattered` ones all do."""
    counts = [count for count in counts if count > 0]
    total = sum(counts) + scattered
    return 1 - sum((count / total) ** 2 for count in counts) if total else 0.0
