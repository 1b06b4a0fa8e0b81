"""Running the tests: which networks they need, and how a vector becomes a result."""

import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from conformance.annex import crowd, vector
from conformance.annex.rig import Rig, Trial, new_council, wall
from conformance.annex.trials import (
    break_glass,
    dormancy,
    erasure,
    governance,
    jurisdiction,
    legibility,
    retention,
    revocation,
    variance,
)
from conformance.annex.trials import metadata as metadata_trial
from conformance.annex.vector import Vector
from conformance.cluster import NODE_COMMAND, Cluster
from governance.rules.assurance.suite_report import (
    MODES,
    TESTS,
    SuiteReport,
    TestResult,
    VectorResult,
)
from seedwire import durations
from seedwire.errors import DeepSeedError

_AT_ONCE = 6  # networks. Most of their time is spent waiting for an epoch or an SLA to end
_NO_LOCK = "time_lock=0s"


@dataclass(frozen=True)
class Stage:
    """One network in each mode. Its parameters are the mode's own, but for `settings`."""

    trials: dict[str, type[Trial]]
    """They run in this order."""
    settings: tuple[str, ...] = ()
    regimes: Sequence[str] = ("north", "south", "east", "west", "centre")
    topics: Callable[[Sequence[Vector]], list[str]] | None = None
    """For a collector. Such a stage has one trial, since it may have to start again."""


# The busiest first, so that fewer of them run beside a crowd, which has an epoch to fit into.
STAGES = (
    Stage(
        {
            "dormancy_trigger": dormancy.DormancyTrigger,
            "metadata_surface": metadata_trial.MetadataSurface,
            "erasure_finality": erasure.ErasureFinality,
            "governance_diversity": governance.GovernanceDiversity,
            "break_glass_scope": break_glass.BreakGlassScope,  # it leaves the network frozen
        },
        (_NO_LOCK,),
    ),
    Stage(
        {
            "retention_boundary": retention.RetentionBoundary,
            "cross_jurisdiction_conflict": jurisdiction.CrossJurisdiction,
        },
        (_NO_LOCK, "heartbeat=2s", "harm_hold=1s"),
        jurisdiction.REGIMES,
    ),
    Stage({"variance_floor": variance.VarianceFloor}, topics=variance.topics),
    Stage({"revocation_sla": revocation.RevocationSla}, (_NO_LOCK,)),
    Stage({"legibility_gate": legibility.LegibilityGate}, topics=legibility.topics),
)


def run(
    command: Sequence[str] = NODE_COMMAND,
    modes: Collection[str] = MODES,
    tests: Collection[str] = TESTS,
    on_result: Callable[[TestResult], None] = lambda _: None,
) -> SuiteReport:
    """Whatever happens, no node is left running."""
    started, began, abandon = wall(), time.monotonic(), threading.Event()

    def run_stage(stage: Stage, mode: str) -> list[TestResult]:
        results = []
        for epoch in crowd.EPOCHS:
            with suppress(crowd.Overrun):
                for result in _Run(stage, mode, command, epoch, abandon).results(tests):
                    on_result(result)
                    results.append(result)
                break
        return results

    # The SDK warns of pending receipts and the like, which vectors cause on purpose.
    with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(_AT_ONCE) as pool:
        try:
            jobs = [pool.submit(run_stage, stage, mode) for stage in STAGES for mode in modes]
            results = []
            for job in jobs:
                # In short waits: a signal that another thread took is acted on only between them.
                while not job.done():
                    wait([job], 0.5)
                results += job.result()
        finally:
            abandon.set()
    results.sort(key=lambda each: (TESTS.index(each.name), MODES.index(each.mode)))
    return SuiteReport(
        metadata.version("deepseed"),
        tuple(command),
        durations.instant(started),
        _since(began),
        tuple(results),
    )


@dataclass(frozen=True)
class _Run:
    stage: Stage
    mode: str
    command: Sequence[str]
    epoch: int
    abandon: threading.Event

    def results(self, tests: Collection[str]) -> Iterator[TestResult]:
        with ExitStack() as stack:
            rig, unfounded = None, ""
            for name in (name for name in self.stage.trials if name in tests):
                began, vectors = time.monotonic(), vector.load(name, self.mode)
                results, error = list[VectorResult](), unfounded
                try:
                    if not unfounded:
                        rig = rig or stack.enter_context(self._network(vectors))
                        trial = self.stage.trials[name](rig, vectors)
                        trial.prepare()
                        results = [self._judge(trial, each) for each in vectors]
                except Exception as failure:
                    if isinstance(failure, crowd.Overrun) and self.epoch != crowd.EPOCHS[-1]:
                        raise
                    error = _why(failure)
                    unfounded = "" if rig else error
                yield TestResult(name, self.mode, tuple(results), _since(began), error)

    @contextmanager
    def _network(self, vectors: Sequence[Vector]) -> Iterator[Rig]:
        stage, council = self.stage, new_council()
        programme = crowd.programme(stage.topics(vectors), self.epoch) if stage.topics else None
        with tempfile.TemporaryDirectory(prefix="deepseed-") as folder:
            charter = stage.regimes, council, self.mode, stage.settings, programme
            cluster = Cluster.found(Path(folder), *charter, self.command)
            with closing(Rig(cluster, council, self.abandon)) as rig:
                if programme:
                    # The epoch opens with the collector.
                    rig.start(*(name for name in cluster.names if name != crowd.COLLECTOR))
                    rig.start(crowd.COLLECTOR)
                else:
                    rig.start(*cluster.names)
                rig.settle()
                yield rig

    def _judge(self, trial: Trial, each: Vector) -> VectorResult:
        observed, error = {}, ""
        try:
            seen = getattr(trial, each.probe)(**each.given)
            observed = {name: seen.get(name) for name in each.expected}
        except Exception as failure:  # whatever a node provokes is a failure, and never a crash
            error = _why(failure)
        epoch = [f"epoch={durations.show(self.epoch)}"] if self.stage.topics else []
        scaled = ", ".join([*self.stage.settings, *epoch])
        return VectorResult(
            each.name, each.judges, scaled, each.given, each.expected, observed, error
        )


def _why(failure: Exception) -> str:
    """Never empty, since that would mean that nothing went wrong."""
    return str(failure) if isinstance(failure, DeepSeedError) and str(failure) else repr(failure)


def _since(began: float) -> float:
    return round(time.monotonic() - began, 1)
