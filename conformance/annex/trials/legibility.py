"""Legibility gate: nothing is published of a crowd that is too small, too alike or too suspect."""

import math
from collections.abc import Sequence
from typing import Any

from conformance.annex import crowd
from conformance.annex.rig import Trial
from conformance.annex.vector import Seen, Vector


def _crowds(vectors: Sequence[Vector]) -> dict[str, dict[str, Any]]:
    """A topic for each, so that one epoch serves them all."""
    return {f"topic{n}": each.given for n, each in enumerate(vectors) if each.probe == "crowd"}


def topics(vectors: Sequence[Vector]) -> list[str]:
    return list(_crowds(vectors))


def _people(cohorts: dict[str, int], at_once: bool = False) -> list[crowd.Person]:
    total = sum(cohorts.values())
    voices = [len(range(first, total, 4)) for first in range(4)]
    return crowd.people(cohorts, voices, 1 if at_once else crowd.ROUNDS)


class LegibilityGate(Trial):
    def prepare(self) -> None:
        self._crowds = _crowds(self.vectors)
        people = {topic: _people(**given) for topic, given in self._crowds.items()}
        self._residue = crowd.Epoch(self.rig, 1).live(people)

    def crowd(self, **given: Any) -> Seen:
        [finding] = [f for f in self._residue.findings if self._crowds.get(f.topic) == given]
        is_silent = not (finding.figures or finding.epsilon or finding.HasField("plurality"))
        return {
            "legible": finding.withheld != "legibility",
            "nothing_published": is_silent,
            **finding.factors,
        }

    def budget(self) -> Seen:
        spent = math.fsum(finding.epsilon for finding in self._residue.findings)
        most = self._residue.epsilon_max
        return {"epsilon_max": most, "spent_within_it": 0 < spent <= most}
