"""A thread that listens for orders, so that a program which is running but idle still obeys them."""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress

from seedwire.clock import Clock, HostClock
from seedwire.errors import DeepSeedError
from seedwire.net.channels import Channels
from seedwire.net.rpc import Transport

TICK = 10.0  # seconds


class Ticker:
    """Calls a method at intervals, until it is stopped or the method's object is dropped."""

    def __init__(self, method: Callable[[], object], clock: Clock, transport: Transport) -> None:
        self._method = weakref.WeakMethod(method)
        # Whoever brings their own clock or network also decides when things happen.
        self._is_wanted = isinstance(clock, HostClock) and isinstance(transport, Channels)
        self._stop, self._thread = threading.Event(), threading.Thread()

    def start(self) -> None:
        """Does nothing if it runs. After a fork or a `stop` it begins again."""
        if self._is_wanted and (self._stop.is_set() or not self._thread.is_alive()):
            stop = threading.Event()
            thread = threading.Thread(target=self._run, args=[stop], name="deepseed orders")
            self._stop, self._thread, thread.daemon = stop, thread, True
            with suppress(RuntimeError):  # no thread is to be had, and each use still listens
                thread.start()

    def stop(self) -> None:
        if self._thread.is_alive():  # in a forked child, the event's lock may be held for ever
            self._stop.set()

    def _run(self, stop: threading.Event) -> None:
        while not stop.wait(TICK) and stop is self._stop and (method := self._method()):
            with suppress(DeepSeedError, OSError):  # the next tick tries again
                method()
            del method
