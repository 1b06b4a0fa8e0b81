"""Delivery of the outbox from a thread, for a process that stays up."""

import os
import threading
from typing import Protocol, Self

from seedwire import durations
from seedwire.durations import Duration
from seedwire.errors import Invalid


class _Syncs(Protocol):
    def sync(self) -> int: ...


class BackgroundSync:
    """`with BackgroundSync(vault):` calls `sync` on a Vault or Vaults now, and then at intervals.

    Whatever it has not delivered when the process ends stays in the outbox. After a fork it goes
    on in the parent alone, which also delivers what the children put in the same outbox.
    """

    def __init__(self, target: _Syncs, *, every: Duration = "30s") -> None:
        self._target, self._seconds = target, durations.parse(every) / durations.SECOND
        if not self._seconds:
            raise Invalid("the interval must be longer than zero")
        self.pending: int | None = None
        """What still waited after the last round that finished."""
        self._error: Exception | None = None
        self._process = os.getpid()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="deepseed sync", daemon=True)
        self._thread.start()

    @property
    def error(self) -> Exception | None:
        """Why the last round failed, if it did. The next one runs all the same."""
        if os.getpid() != self._process:
            return Invalid(
                "this BackgroundSync runs only in the process that this one was forked from: "
                "if that one ends, start another here"
            )
        return self._error

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self.pending, self._error = self._target.sync(), None
            except Exception as error:  # whatever it is, the outbox must still be delivered
                self._error = error
            self._stopping.wait(self._seconds)

    def close(self) -> None:
        """Stop, once the round in progress has ended. In a forked child there is nothing to stop."""
        if os.getpid() != self._process:
            return
        self._stopping.set()
        self._thread.join()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
