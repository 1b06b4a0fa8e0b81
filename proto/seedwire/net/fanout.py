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
_LONGEST_WAIT = 0.5  # a Ctrl-C that another thread took is acted on only when this one wakes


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
        self._late: set[str] = set()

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
            for name in [name for name, call in waiting.items() if call.done()]:
                self._late.discard(name)
                try:
                    answers.good[name] = waiting.pop(name).result()
                except DeepSeedError as error:
                    answers.failed[name] = error
            if not waiting:
                return answers
            now = time.monotonic()
            if enough_at is None and enough(answers):
                enough_at = now
            left = math.inf if within is None else started + within - now
            if enough_at is not None:
                # On a slow link or a busy machine everything is slow, so the grace grows too.
                full = max(grace, enough_at - started)
                if self._late.issuperset(waiting):
                    full = 0 if skip_late else full / 10
                left = min(left, enough_at + full - now)
            if left <= 0:
                self._leave_behind(waiting)
                answers.failed.update(dict.fromkeys(waiting, _Late("no answer in time")))
                return answers
            wait(waiting.values(), min(left, _LONGEST_WAIT), FIRST_COMPLETED)

    def _leave_behind(self, calls: Mapping[str, Future[T]]) -> None:
        self._late.update(calls)
        for name, call in calls.items():
            call.add_done_callback(partial(self._forgive, name))

    def _forgive(self, name: str, call: Future[T]) -> None:
        """A node that answers after all is slow and not hung, so it gets the full grace again."""
        if not isinstance(call.exception(), Unreachable):
            self._late.discard(name)
