"""The result of a run of the conformance suite, and its JSON form."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, TypeVar

from seedwire.durations import SECOND
from seedwire.errors import Invalid

FORMAT = "deepseed.conformance-report.v1"
MODES = ("pragmatic", "strict")
TESTS = (
    "dormancy_trigger",
    "legibility_gate",
    "variance_floor",
    "revocation_sla",
    "break_glass_scope",
    "metadata_surface",
    "retention_boundary",
    "governance_diversity",
    "cross_jurisdiction_conflict",
    "erasure_finality",
)
"""In Annex C's order."""

Subject = Literal["node", "client", "rules"]
T = TypeVar("T")


@dataclass(frozen=True)
class VectorResult:
    name: str
    judges: Subject
    """Only `node` says anything about the command under test. The others judge this package."""
    scaled: str
    """The parameters that were not the mode's own, in words, if the vector turns on any."""
    given: dict[str, Any]
    expected: dict[str, Any]
    observed: dict[str, Any]
    error: str = ""
    """Why the vector could not be run to its end."""

    @property
    def passed(self) -> bool:
        return not self.error and bool(self.expected) and self.observed == self.expected


@dataclass(frozen=True)
class TestResult:
    name: str
    mode: str
    vectors: tuple[VectorResult, ...]
    seconds: float
    error: str = ""
    """Why the test could not run."""

    @property
    def passed(self) -> bool:
        return not self.error and bool(self.vectors) and all(v.passed for v in self.vectors)


@dataclass(frozen=True)
class SuiteReport:
    version: str
    """Of the package that ran the suite."""
    node_command: tuple[str, ...]
    started: str
    """RFC 3339."""
    seconds: float
    tests: tuple[TestResult, ...]

    @property
    def passed(self) -> bool:
        """Everything that was asked for passed. Annex C also needs `complete`."""
        return bool(self.tests) and all(test.passed for test in self.tests)

    @property
    def missing(self) -> list[tuple[str, str]]:
        """The tests, each with a mode, that the run left out."""
        ran = {(test.name, test.mode) for test in self.tests}
        return [(name, mode) for mode in MODES for name in TESTS if (name, mode) not in ran]

    @property
    def complete(self) -> bool:
        return not self.missing

    @property
    def passed_in_both_modes(self) -> frozenset[str]:
        """The names of the tests that ran in each mode, and never failed."""
        failed = {test.name for test in self.tests if not test.passed}
        return frozenset(TESTS) - failed - {name for name, _ in self.missing}

    @property
    def started_ms(self) -> int:
        return int(datetime.fromisoformat(self.started).timestamp()) * SECOND

    def predates(self, at_ms: int) -> bool:
        return self.started_ms + SECOND <= at_ms  # a report's time is in whole seconds

    def as_json(self) -> dict[str, Any]:
        tests = [
            asdict(test)
            | {
                "passed": test.passed,
                "vectors": [asdict(each) | {"passed": each.passed} for each in test.vectors],
            }
            for test in self.tests
        ]
        head = {"format": FORMAT, "passed": self.passed, "complete": self.complete}
        return head | asdict(self) | {"node_command": list(self.node_command), "tests": tests}


def parse(text: str, path: str) -> SuiteReport:
    """Read a report's JSON. `path` names it in errors.

    Each verdict is worked out again from the vectors, and must match the one in the text.
    """
    again = "Make one with `deepseed conformance --report FILE.json`"
    try:
        data = json.loads(text)
        if data["format"] != FORMAT:
            raise Invalid(f"{path} does not have the format {FORMAT}. {again}")
        report = SuiteReport(
            _typed(data["version"], str),
            tuple(_typed(word, str) for word in _typed(data["node_command"], list)),
            _typed(data["started"], str),
            float(data["seconds"]),
            tuple(map(_test, data["tests"])),
        )
        datetime.fromisoformat(report.started).timestamp()
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise Invalid(f"{path} is not a whole conformance report. {again}") from None
    if report.as_json() != data:
        raise Invalid(f"the verdicts in {path} do not follow from its vectors. {again}")
    return report


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError
    return value


def _test(data: dict[str, Any]) -> TestResult:
    vectors = tuple(
        VectorResult(
            _typed(each["name"], str),
            each["judges"],
            _typed(each["scaled"], str),
            _typed(each["given"], dict),
            _typed(each["expected"], dict),
            _typed(each["observed"], dict),
            _typed(each["error"], str),
        )
        for each in data["vectors"]
    )
    name, mode, error = (_typed(data[field], str) for field in ("name", "mode", "error"))
    return TestResult(name, mode, vectors, float(data["seconds"]), error)
