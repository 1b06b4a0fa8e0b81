"""Calls to the nodes for which the caller need not wait, since what they send is queued on disk."""

import threading
from collections.abc import Callable
from contextlib import suppress

from seedwire.errors import DeepSeedError


class Errands:
    """Each runs in a thread, for which the interpreter waits before it exits."""

    def __init__(self, *, in_threads: bool) -> None:
        self._in_threads = in_threads
        self._threads: set[threading.Thread] = set()

    def run(self, errand: Callable[[], object]) -> None:
        def work() -> None:
            try:
                with suppress(DeepSeedError, OSError):  # `sync` finds it in the queue
                    errand()
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=work, name="deepseed errand", daemon=False)
        if self._in_threads:
            self._threads.add(thread)
            with suppress(RuntimeError):  # no thread is to be had
                thread.start()
                return
        work()

    def wait(self) -> None:
        """Until those begun so far have ended. In a forked child they count as ended."""
        for thread in self._threads.copy():
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join()
