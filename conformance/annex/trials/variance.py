"""Variance floor: when too many say the same, release halts until a later epoch is varied."""

from collections.abc import Sequence

from conformance.annex import crowd
from conformance.annex.rig import Trial
from conformance.annex.vector import Seen, Vector
from seedwire.v1.collective_pb2 import Residue

_COHORTS = crowd.COHORTS[:5]
_TOPIC = "topic"


def topics(_: Sequence[Vector]) -> list[str]:
    """Topics share the epoch's ε, so a second would double the noise, and with it every crowd."""
    return [_TOPIC]


def _people(voices: list[int]) -> list[crowd.Person]:
    sizes = {name: len(range(n, sum(voices), len(_COHORTS))) for n, name in enumerate(_COHORTS)}
    return crowd.people(sizes, voices)


class VarianceFloor(Trial):
    def prepare(self) -> None:
        self._residues: dict[int, Residue] = {}
        self._modes: dict[int, list[str]] = {}
        for given in (each.given for each in self.vectors if each.probe == "voices"):
            epoch, people = given["epoch"], _people(given["voices"])
            self._residues[epoch] = crowd.Epoch(self.rig, epoch).live({_TOPIC: people})
            # The collector knows at once. The others hear it from the collector.
            self.rig.until(lambda: len(self._reported()) == 1, 10)
            self._modes[epoch] = self._reported()

    def _reported(self) -> list[str]:
        return sorted({report.mode for report in self.rig.reports()})

    def voices(self, epoch: int, voices: list[int]) -> Seen:
        """What became of the crowd that `prepare` sent in that epoch."""
        [finding] = self._residues[epoch].findings
        k = self.rig.network.parameters.k_anonymity_min
        return {
            "legible": bool(finding.factors) and all(finding.factors.values()),
            "under_floor": finding.withheld == "variance_floor",
            "published": bool(finding.figures),
            "names_a_category": any(figure.kind == "category" for figure in finding.figures),
            "figures_under_k": sum(figure.value < k for figure in finding.figures),
        }

    def mode(self, after_epoch: int) -> Seen:
        return {"modes": self._modes[after_epoch]}

    def budget(self, epoch: int) -> Seen:
        [finding] = self._residues[epoch].findings
        most = self._residues[epoch].epsilon_max
        return {"epsilon_max": most, "spent_within_it": 0 < finding.epsilon <= most}

    def noise(self, epoch: int) -> Seen:
        [finding] = self._residues[epoch].findings
        [again] = crowd.Epoch(self.rig, epoch).residue().findings
        return {
            "noised": any(not figure.value.is_integer() for figure in finding.figures),
            "same_when_asked_again": again == finding,
        }
