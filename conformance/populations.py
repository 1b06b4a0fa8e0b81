"""Synthetic populations of contributors, honest and not, for trying the legibility gate."""

import math
import random
from collections.abc import Callable

from governance.rules.collective import relays
from governance.rules.collective.legibility import SLOTS, Arrival
from seedwire.v1.programme_pb2 import Cohort

COHORTS = [Cohort(name=f"cohort{number}") for number in range(1, 6)]

_NAMES = [cohort.name for cohort in COHORTS]
_SIZES = (30, 25, 20, 15, 10)
# People are about three times as active at the day's peak as on average, and seldom at night.
_RHYTHM = [math.exp(1.5 * math.cos(2 * math.pi * (slot / SLOTS - 0.75))) for slot in range(SLOTS)]


def honest(chance: random.Random, size: int = 200) -> list[Arrival]:
    """Five cohorts of uneven size, all in one time zone."""
    cohorts = chance.choices(_NAMES, _SIZES, k=size)
    return list(map(Arrival, cohorts, chance.choices(range(SLOTS), _RHYTHM, k=size)))


def sybil_swarm(chance: random.Random) -> list[Arrival]:
    """One sponsor mints 100 people, and a script sends them within an hour."""
    cohort, start = chance.choice(_NAMES), chance.randrange(SLOTS - 12)
    return honest(chance) + [Arrival(cohort, start + chance.randrange(12)) for _ in range(100)]


def dominant_cohort(chance: random.Random) -> list[Arrival]:
    """One cohort brings 200 more people, who behave like everyone else."""
    cohort = chance.choice(_NAMES)
    return honest(chance) + [each._replace(cohort=cohort) for each in honest(chance)]


def burst(chance: random.Random) -> list[Arrival]:
    """100 people of all cohorts answer one call within ten minutes."""
    start = chance.randrange(SLOTS - 2)
    called = [each._replace(slot=start + chance.randrange(2)) for each in honest(chance, 100)]
    return honest(chance) + called


def relayed(chance: random.Random, posted: list[Arrival]) -> list[Arrival]:
    """As the collector dates them, after the relays' hold."""
    return [each._replace(slot=(each.slot + relays.hold(chance)) % SLOTS) for each in posted]


HOSTILE: dict[str, Callable[[random.Random], list[Arrival]]] = {
    "sybil swarm": sybil_swarm,
    "dominant cohort": dominant_cohort,
    "burst": burst,
}
