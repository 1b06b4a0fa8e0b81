"""This machine's home, and the little that the page keeps in RAM between requests."""

import secrets
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

from seed import warning
from seed.app import wording
from seed.app.vault import PageVault
from seed.home import host
from seedwire.clock import Clock
from seedwire.durations import MINUTE
from seedwire.errors import DeepSeedError, Invalid
from seedwire.net.rpc import Transport

MAX_NAMES = 10_000  # things that addresses name: hundreds of screens
_STALE_AFTER = 2 * MINUTE

T = TypeVar("T")


def in_thread(work: Callable[[], T], *, daemon: bool) -> Future[T]:
    result = Future[T]()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    try:
        threading.Thread(target=run, daemon=daemon).start()
    except RuntimeError:  # no thread is to be had
        run()
    return result


@dataclass(frozen=True)
class Recent(Generic[T]):
    """With neither, the answer is still awaited."""

    value: T | None = None
    trouble: wording.Plain | None = None


@dataclass
class _Reading:
    newest: Future[Recent[Any]] | None = None
    last: Recent[Any] = field(default_factory=Recent)
    last_at: int = 0


@dataclass(eq=False, repr=False)
class Session:
    """All that may be shown until the next Harm Spike, or until the person leaves."""

    device: "Device"
    name: str = field(default_factory=lambda: secrets.token_hex(8))
    kept: dict[Hashable, Any] = field(default_factory=dict)
    """For views. Never a phrase, but for a new one that is yet to be checked."""
    _names: dict[Hashable, str] = field(default_factory=dict)
    _things: dict[str, Hashable] = field(default_factory=dict)
    _readings: dict[str, _Reading] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def vault(self) -> PageVault:
        if vault := self.device.vault:
            return vault
        raise Invalid("this device is not set up yet")

    def name_for(self, thing: Hashable) -> str:
        """A random name, to stand for it in an address."""
        with self._lock:
            name = self._names[thing] = self._names.pop(thing, "") or secrets.token_hex(6)
            self._things[name] = thing
            if len(self._names) > MAX_NAMES:
                del self._things[self._names.pop(next(iter(self._names)))]
            return name

    def named(self, name: str) -> Hashable | None:
        return self._things.get(name)

    def recent(self, read: Callable[[], T], *, reuse: int = 0) -> Recent[T]:
        """What the method `read` returns. If it is slow, or answered within `reuse`, its last answer.

        So nodes that hang cannot keep a screen, and its panic button, from showing.
        """
        now, name = self.device.clock.wall, read.__qualname__

        def take(reading: _Reading) -> Recent[T]:
            with warning.collected():  # the screen shows the events that they repeat
                try:
                    answer = Recent(read())
                except DeepSeedError as error:
                    answer = Recent(trouble=wording.problem(error))
            reading.last, reading.last_at = answer, now()
            return answer

        with self._lock:
            reading = self._readings.setdefault(name, _Reading())
            if abs(now() - reading.last_at) < reuse:
                return reading.last
            if reading.newest is None or reading.newest.done():
                reading.newest = in_thread(partial(take, reading), daemon=True)
            newest = reading.newest
        if wait([newest], self.device.patience).done:
            return newest.result()
        return reading.last if abs(now() - reading.last_at) < _STALE_AFTER else Recent()

    def drop_readings(self) -> None:
        """After an act, what was read before it may be false."""
        self._readings.clear()


class Device:
    patience = 1.5
    """Seconds for which a screen waits for slow work, before it shows how far that has got."""

    def __init__(
        self, home: Path, clock: Clock, transport: Transport, network: Path | None = None
    ) -> None:
        self.home, self.clock, self.transport = home, clock, transport
        self.network_file = network
        """For enrolment, so that the person need not find the file."""
        self.on_forget: Callable[[], None] = lambda: None
        self._vault: PageVault | None = None
        self._session, self._signs = Session(self), set[Hashable]()
        self._lock = threading.RLock()

    @property
    def is_set_up(self) -> bool:
        return host.is_vault(self.home)

    @property
    def vault(self) -> PageVault | None:
        """None until the home is set up, which a command may also do."""
        with self._lock:
            if self._vault is None and self.is_set_up:
                self._vault = PageVault(self.home, clock=self.clock, transport=self.transport)
                self._signs = self._vault.signs_of_dark()
            return self._vault

    def session(self) -> Session:
        """The present one, which is new if there has been a Harm Spike since the last call."""
        with self._lock:
            if self._vault:
                seen, self._signs = self._signs, self._vault.signs_of_dark()
                if self._signs - seen:
                    self.forget()
            return self._session

    def forget(self) -> None:
        with self._lock:
            self._session = Session(self)
            self.on_forget()

    def sync(self) -> int:
        """It also hears the orders of the person's other hosts."""
        with warning.collected():
            return vault.sync() if (vault := self.vault) else 0

    def close(self) -> None:
        if self._vault:
            self._vault.close()
        self.transport.close()
