"""A side of a race, and what is measured of it while the sides take turns."""

import statistics
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from conformance.bench import meter
from conformance.bench.speed.links import Wire

GOSSIP_SECONDS = 2.0
"""What a call sets off among the nodes is counted for this long after it."""


class Timed(NamedTuple):
    seconds: float
    round_trips: int = 0
    result: Any = None


class Side(ABC):
    def __init__(self, name: str, client_pid: int) -> None:
        self.name, self.client_pid = name, client_pid
        self.wire: Wire | None = None
        self.idle_cpu = 0.0
        """Seconds a second, of the client and all nodes."""

    @abstractmethod
    def node_pids(self) -> list[int]: ...

    @abstractmethod
    def begin(self) -> None:
        """Open the client's connections."""

    @abstractmethod
    def seal(self, source: Path) -> Timed:
        """Its result has an `id` and a `state`."""

    @abstractmethod
    def open_gates(self, seed_ids: list[str]) -> None: ...

    @abstractmethod
    def wake(self, seed_id: str, target: Path) -> Timed: ...


@dataclass
class Tally:
    """One side's runs of one kind of work. `cpu` and `sent` are totals."""

    side: Side
    runs: list[Timed] = field(default_factory=list)
    cpu: float = 0
    sent: int = 0
    client_rss: int = 0
    node_rss: int = 0

    @property
    def median(self) -> float:
        return statistics.median(run.seconds for run in self.runs)


@contextmanager
def _tallied(tally: Tally) -> Iterator[None]:
    side = tally.side
    client, nodes = side.client_pid, side.node_pids()

    def cpu() -> float:
        return sum(map(meter.cpu_seconds, [client, *nodes])) + meter.children_cpu_seconds(client)

    def sent() -> int:
        return side.wire.carried().up if side.wire else 0

    for pid in client, *nodes:
        meter.forget_peak_rss(pid)
    sent_before, cpu_before, started = sent(), cpu(), time.monotonic()
    yield
    tally.cpu = cpu() - cpu_before - side.idle_cpu * (time.monotonic() - started)
    tally.sent = sent() - sent_before
    tally.client_rss, tally.node_rss = meter.peak_rss(client), max(map(meter.peak_rss, nodes))


@contextmanager
def tallying(sides: Sequence[Side], then: float = GOSSIP_SECONDS) -> Iterator[list[Tally]]:
    """All that the sides' processes do in the block and just after it, less what idling costs."""
    tallies = [Tally(side) for side in sides]
    with ExitStack() as stack:
        for tally in tallies:
            stack.enter_context(_tallied(tally))
        yield tallies
        time.sleep(then)


def learn_idle_cpu(sides: Sequence[Side], seconds: float) -> None:
    with tallying(sides, then=seconds) as tallies:
        pass
    for tally in tallies:
        tally.side.idle_cpu += tally.cpu / seconds
