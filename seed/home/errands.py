"""Calls to the nodes for which the caller need not wait, since what they send is queued on disk."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from seedwire.errors import DeepSeedError


class _Thread(threading.Thread):
    home: Path


class Errands:
    """Each runs in a thread, for which the interpreter waits before it exits."""

    def __init__(self, home: Path, *, in_threads: bool = True) -> None:
        self._home, self._in_threads = home.absolute(), in_threads

    def run(self, errand: Callable[[], object]) -> None:
        def work() -> None:
            with suppress(DeepSeedError, OSError):  # `sync` finds it in the queue
                errand()

        if self._in_threads:
            thread = _Thread(target=work, name="deepseed errand", daemon=False)
            thread.home = self._home
            with suppress(RuntimeError):  # no thread is to be had
                thread.start()
                return
        work()

    def wait(self) -> None:
        """Until those that this process has begun for the home have ended, through any vault."""
        for thread in threading.enumerate():
            is_ours = isinstance(thread, _Thread) and thread.home == self._home
            if is_ours and thread.is_alive() and thread is not threading.current_thread():
                thread.join()
