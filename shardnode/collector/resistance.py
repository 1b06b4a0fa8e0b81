"""Reconstruction-resistance tests: attacks on the real mechanism, over synthetic populations.

The attacker knows every trail but one. Under ε-privacy no one can then tell two such populations
apart more often than e^ε / (1 + e^ε).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from governance.rules.collective import trails
from governance.rules.collective.legibility import FULL_WEIGHT
from seedwire.v1.collective_pb2 import Trail, Vector
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, SHAPE_VECTOR, Topic
from shardnode.collector import noise

_TRIALS = 300  # for each of the two populations
_FALSE_ALARM = 1e-9
_MOST_EPSILON = 1.0  # past this the bound nears certainty, and no attack could exceed it

_CHOICE = Topic(name="choice", shape=SHAPE_CATEGORY, cells=["a", "b"])
_MEASURE = Topic(name="measure", shape=SHAPE_VECTOR, cells=["x", "y"], norm=1)


def _far(value: float) -> Trail:
    return Trail(vector=Vector(values=[value, 0]))


# The topic, the others' trail, and the target's in each population.
_ATTACKS: dict[str, tuple[Topic, Trail, Trail, Trail | None]] = {
    "differencing": (_CHOICE, Trail(category=0), Trail(category=0), Trail(category=1)),
    "membership": (_CHOICE, Trail(category=0), Trail(category=1), None),
    "outlier": (_MEASURE, _far(0.5), _far(1e6), _far(-1e6)),
}


@dataclass(frozen=True)
class Result:
    attack: str
    accuracy: float
    allowed: float
    """The bound, plus what chance could add to it."""

    @property
    def passed(self) -> bool:
        return self.accuracy <= self.allowed


def run(budget: float, make: Callable[[float], noise.Mechanism] = noise.Mechanism) -> list[Result]:
    epsilon = min(budget, _MOST_EPSILON)
    mechanism = make(epsilon)
    margin = math.sqrt(math.log(1 / _FALSE_ALARM) / (4 * _TRIALS))  # Hoeffding
    allowed = 1 / (1 + math.exp(-epsilon)) + margin
    results = []
    for name, (topic, other, *targets) in _ATTACKS.items():
        worlds = [_totals(topic, [other] * 40 + ([target] if target else [])) for target in targets]
        right = sum(
            _nearest(mechanism.release(world), worlds) is world
            for world in worlds
            for _ in range(_TRIALS)
        )
        results.append(Result(name, right / (2 * _TRIALS), allowed))
    return results


def _totals(topic: Topic, population: list[Trail]) -> list[int]:
    weighted = ((FULL_WEIGHT, trails.steps(trail, topic)) for trail in population)
    return noise.totals(weighted, len(topic.cells))


def _nearest(seen: list[float], worlds: list[list[int]]) -> list[int]:
    """Under Laplace noise, the nearest in L1 is the likeliest."""
    return min(
        worlds,
        key=lambda world: sum(abs(a - b / noise.UNIT) for a, b in zip(seen, world, strict=True)),
    )
