"""Asking several nodes at once, without letting a hung one set the pace."""

import math
import time
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, TypeVar

from seedwire.errors import DeepSeedError
from seedwire.net.channels import Unreachable

T = TypeVar("T")

GRACE = 0.75  # seconds; longer than a round trip to the far side of the world, with its handshake
SHORT_GRACE = 0.15  # where a far node's answer would change nothing
LONGEST_WAIT = 0.5  # a Ctrl-C that another thread took is acted on only when this one wakes


class _Late(Unreachable):
    pass


@dataclass
class Answers(Generic[T]):
    good: dict[str, T] = field(default_factory=dict)
    failed: dict[str, DeepSeedError] = field(default_factory=dict)

    @property
    def refusals(self) -> dict[str, DeepSeedError]:
        """The failures that a node itself reported."""
        return {n: error for n, error in self.failed.items() if not isinstance(error, Unreachable)}

    @property
    def left_behind(self) -> list[str]:
        """The nodes that might still have answered."""
        return [name for name, error in self.failed.items() if isinstance(error, _Late)]

    def why(self) -> str:
        """The failures in one line, nodes with the same cause together."""
        causes: dict[str, list[str]] = {}
        for name, error in sorted(self.failed.items()):
            causes.setdefault(str(error), []).append(name)
        return "; ".join(f"{', '.join(names)}: {cause}" for cause, names in causes.items())


class Gatherer:
    """Collects answers, and remembers which nodes were too slow so as to wait for them only once."""

    def __init__(self) -> None:
        self._late: dict[str, float] = {}
        """Since when each has owed its answer."""
        self.answering: set[str] = set()
        """The nodes whose latest call to end did so with an answer, or with their own refusal."""

    def owing_for(self, name: str) -> float:
        """For how many seconds a node that was left behind has not answered."""
        now = time.monotonic()
        return now - self._late.get(name, now)

    def first(
        self, calls: Mapping[str, Future[T]], enough: Callable[[Answers[T]], bool], within: float
    ) -> Answers[T]:
        """The first answers that are `enough`, or those that come `within` so many seconds.

        The other calls go on, are in neither list, and do not count as late.
        """
        answers: Answers[T] = Answers()
        waiting, ends = dict(calls), time.monotonic() + within
        while True:
            self._take(waiting, answers)
            if enough(answers) or not waiting or (left := ends - time.monotonic()) <= 0:
                return answers
            wait(waiting.values(), min(left, LONGEST_WAIT), FIRST_COMPLETED)

    def collect(self, calls: Mapping[str, Future[T]], *, since: float) -> Answers[T]:
        """The answers that are in, for a caller that has done its own waiting `since` then."""
        answers: Answers[T] = Answers()
        waiting = dict(calls)
        self._take(waiting, answers)
        return self._leave_behind(waiting, answers, since)

    def gather(
        self,
        calls: Mapping[str, Future[T]],
        enough: Callable[[Answers[T]], bool],
        *,
        grace: float = GRACE,
        skip_late: bool = False,
        within: float | None = None,
    ) -> Answers[T]:
        """Wait until all have answered, or until there are `enough` and the rest have had `grace`.

        Nodes that still owe an earlier answer get a tenth of that, or with `skip_late` none.
        `within` is the most seconds to wait, whether or not there are enough.
        """
        answers: Answers[T] = Answers()
        waiting = dict(calls)
        started, enough_at = time.monotonic(), None
        while True:
            self._take(waiting, answers)
            if not waiting:
                return answers
            now = time.monotonic()
            if enough_at is None and enough(answers):
                enough_at = now
            left = math.inf if within is None else started + within - now
            if enough_at is not None:
                # On a slow link or a busy machine everything is slow, so the grace grows too.
                full = max(grace, enough_at - started)
                if all(name in self._late for name in waiting):
                    full = 0 if skip_late else full / 10
                left = min(left, enough_at + full - now)
            if left <= 0:
                return self._leave_behind(waiting, answers, started)
            wait(waiting.values(), min(left, LONGEST_WAIT), FIRST_COMPLETED)

    def _take(self, waiting: dict[str, Future[T]], answers: Answers[T]) -> None:
        for name in [name for name, call in waiting.items() if call.done()]:
            self._late.pop(name, None)
            try:
                answers.good[name] = waiting.pop(name).result()
            except DeepSeedError as error:
                answers.failed[name] = error
            is_silent = isinstance(answers.failed.get(name), Unreachable)
            (self.answering.discard if is_silent else self.answering.add)(name)

    def _leave_behind(
        self, calls: Mapping[str, Future[T]], answers: Answers[T], since: float
    ) -> Answers[T]:
        for name, call in calls.items():
            self._late.setdefault(name, since)
            answers.failed[name] = _Late("no answer in time")
            call.add_done_callback(partial(self._forgive, name))
        return answers

    def _forgive(self, name: str, call: Future[T]) -> None:
        """A node that answers after all is slow and not hung, so it gets the full grace again."""
        if isinstance(call.exception(), Unreachable):
            self.answering.discard(name)
        else:
            self._late.pop(name, None)
