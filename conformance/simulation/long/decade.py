"""The stage of a long history: its world, and the calendar on which the actors' stories run.

A *story* is a generator. It acts, and yields how many milliseconds to wait before it acts again.
Time leaps from one such moment to the next, so stories overlap as they would in life.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from conformance.simulation.chance import Listener
from conformance.simulation.ledger import Ledger
from conformance.simulation.liars import Liars
from conformance.simulation.long.pulse import Pulse
from conformance.simulation.oracle import Oracle
from conformance.simulation.storm import Storm
from seedwire.durations import DAY

YEAR = 365 * DAY
LENGTH = 10 * YEAR

Story = Iterator[int]

_SHAPES = [(5, "pragmatic"), (5, "pragmatic"), (5, "pragmatic"), (5, "strict"), (6, "pragmatic")]


class Decade:
    def __init__(self, number: int, folder: Path, listeners: list[Listener]) -> None:
        self.number = number
        self.random = random = Random(f"long {number}")
        """The actors' own, so that the story stays the same when the product's calls change."""
        self.storm = storm = Storm(folder, Random(number), *random.choice(_SHAPES), ())
        liars = set(random.sample(list(storm.disks), random.random() < 0.15))
        self.ledger = ledger = Ledger(storm, liars, liars)
        self.oracle, self.liars, self.pulse = Oracle(ledger), Liars(ledger), Pulse(ledger)
        listeners.append(ledger.signed)
        storm.observers += [self.oracle, self.liars]
        storm.tamper = self.liars.tamper
        self.parameters = storm.network.parameters
        self.checks: list[Callable[[], None]] = [self.oracle.holdings.check]
        """Each runs whenever the nodes have settled, and raises Broken if a promise fails."""
        self.trace: list[str] = []
        self._calendar: list[tuple[int, int, Story, bool]] = []
        self._turns = itertools.count()

    @property
    def left(self) -> int:
        """Of the ten years."""
        return max(LENGTH - self.storm.time, 0)

    def note(self, what: str, detail: object = "") -> None:
        """Count an event, and put it in the trace."""
        self.storm.counts[what] += 1
        self.trace.append(f"day {self.storm.time / DAY:>8.2f}  {what}  {detail}".rstrip())

    def between(self, least: int, most: int) -> int:
        """A wait that is as likely to be of any order of magnitude between these."""
        return int(least * (most / least) ** self.random.random())

    def start(self, story: Story, *, finish: bool = False, after: int = 0) -> None:
        """Only a story that must `finish` goes on after the ten years. The others stop dead."""
        heapq.heappush(self._calendar, (self.storm.time + after, next(self._turns), story, finish))

    def now_and_then(self, times: float, story: Callable[[], Story]) -> None:
        """Start a story at random moments, so many `times` in the ten years on average."""
        at = 0
        while (at := at + int(self.random.expovariate(times / LENGTH))) < self.left:
            self.start(story(), after=at)

    def settle(self, *, everyone: bool = False) -> None:
        """Let the nodes talk and run their timers until nothing is new, and then check."""
        if self.pulse.settle(everyone=everyone):
            self.storm.tick()
            self.pulse.settle()
        for check in self.checks:
            check()

    def leap(self, millis: int) -> None:
        self.pulse.leap(millis)
        self.settle()

    def run(self) -> None:
        """Until every story has ended."""
        self.settle()
        while self._calendar:
            at, _, story, finish = heapq.heappop(self._calendar)
            if at > LENGTH and not finish:
                continue
            if at > self.storm.time:
                self.leap(at - self.storm.time)
            wait = next(story, None)
            self.settle()
            if wait is not None:
                self.start(story, finish=finish, after=wait)
