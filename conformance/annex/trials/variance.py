"""Variance floor: when too many say the same, release halts until a later epoch is varied."""

from collections.abc import Sequence

from conformance.annex import crowd
from conformance.annex.rig import Trial
from conformance.annex.vector import Seen, Vector
from seedwire.v1.collective_pb2 import Finding, Residue

_COHORTS = crowd.COHORTS[:5]


def _voices(vectors: Sequence[Vector], epoch: int) -> dict[str, list[int]]:
    chosen = (v for v in vectors if v.probe == "voices" and v.given["epoch"] == epoch)
    return {f"topic{number}": each.given["voices"] for number, each in enumerate(chosen)}


def topics(vectors: Sequence[Vector]) -> list[str]:
    return list(_voices(vectors, 1))


def _people(voices: list[int]) -> list[crowd.Person]:
    sizes = {name: len(range(n, sum(voices), len(_COHORTS))) for n, name in enumerate(_COHORTS)}
    return crowd.people(sizes, voices)


class VarianceFloor(Trial):
    def prepare(self) -> None:
        self._residues: dict[int, Residue] = {}
        self._modes: dict[int, list[str]] = {}
        for epoch in sorted({each.given.get("epoch", 1) for each in self.vectors}):
            crowds = {t: _people(voices) for t, voices in _voices(self.vectors, epoch).items()}
            self._residues[epoch] = crowd.Epoch(self.rig, epoch).live(crowds)
            # The collector knows at once. The others hear it from the collector.
            self.rig.until(lambda: len(self._reported()) == 1, 10)
            self._modes[epoch] = self._reported()

    def _reported(self) -> list[str]:
        return sorted({report.mode for report in self.rig.reports()})

    def _finding(self, epoch: int, voices: list[int]) -> Finding:
        given = _voices(self.vectors, epoch)
        [finding] = [f for f in self._residues[epoch].findings if given.get(f.topic) == voices]
        return finding

    def voices(self, epoch: int, voices: list[int]) -> Seen:
        finding = self._finding(epoch, voices)
        return {
            "legible": bool(finding.factors) and all(finding.factors.values()),
            "under_floor": finding.withheld == "variance_floor",
            "published": bool(finding.figures),
            "categories_named": sum(figure.kind == "category" for figure in finding.figures),
        }

    def mode(self, after_epoch: int) -> Seen:
        return {"modes": self._modes[after_epoch]}

    def noise(self, epoch: int) -> Seen:
        findings = self._residues[epoch].findings
        again = crowd.Epoch(self.rig, epoch).residue().findings
        values = [figure.value for finding in findings for figure in finding.figures]
        return {
            "noised": any(not value.is_integer() for value in values),
            "same_when_asked_again": list(again) == list(findings),
        }
