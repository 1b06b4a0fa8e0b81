"""Tracing a checkpoint to the store in which its run began.

A saver is not told which run calls it. A checkpoint goes by its ancestors. If none of them has been
saved, it goes by the reading of the thread with which the run began.
"""

import threading
from contextvars import ContextVar
from typing import Generic, TypeVar

_MOST = 20_000  # threads and checkpoints, which is far more than are ever in use at once

# LangGraph copies a run's context to its tasks and its saves, but a task's changes stay its own.
_reading: ContextVar[tuple["Origins", str, str] | None] = ContextVar("reading", default=None)

T = TypeVar("T")


class Recent(Generic[T]):
    """A value for each of the latest checkpoints, by thread and id."""

    def __init__(self) -> None:
        self._values: dict[tuple[str, str | None], T] = {}
        self._lock = threading.Lock()

    def note(self, thread: str, checkpoint: str | None, value: T) -> None:
        with self._lock:
            self._values.pop((thread, checkpoint), None)
            self._values[thread, checkpoint] = value
            if len(self._values) > _MOST:
                del self._values[next(iter(self._values))]

    def get(self, thread: str, checkpoint: str | None) -> T | None:
        return self._values.get((thread, checkpoint))

    def pop(self, thread: str, checkpoint: str) -> T | None:
        with self._lock:
            return self._values.pop((thread, checkpoint), None)


class Origins(Recent[str]):
    def note_reading(self, thread: str, store: str) -> None:
        """Call it in the context of whoever reads the thread."""
        self.note(thread, None, store)
        _reading.set((self, thread, store))

    def of(self, thread: str, *ancestors: str | None) -> str | None:
        known = [self.get(thread, each) for each in ancestors if each]
        if (reading := _reading.get()) and reading[:2] == (self, thread):
            known.append(reading[2])
        known.append(self.get(thread, None))  # a streamed run can change its context
        return next((each for each in known if each is not None), None)
