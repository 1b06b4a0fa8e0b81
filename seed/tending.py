"""Where the vault's own calls reach into live memory, without loading it if there is none."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from seed import spike
from seed.custody import Custody
from seed.host import Host
from seedwire.durations import HOUR
from seedwire.errors import DeepSeedError

if TYPE_CHECKING:
    from seed.memory import Memory

_MAINTAIN_EVERY = HOUR  # maintenance may rewrite the whole store
_PATIENCE = 5.0  # seconds; a stopped process, or a batch left open, can keep the store's lock


class Tender:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._folder = host.home / "memory"

    @cached_property
    def memory(self) -> "Memory":
        from seed.memory import Memory

        return Memory(self._folder, Custody(self._host))

    def is_live(self) -> bool:
        try:
            return self._folder.exists() and self.memory.status().state == "live"
        except DeepSeedError:  # closed but not yet sealed, or damaged
            return False

    def harm_spike(self) -> None:
        """Memory goes dark before any network call. Seeds are held even if that fails or hangs."""
        spike.begin(self._host)
        meanwhile = threading.Timer(_PATIENCE, self._protect_meanwhile)
        try:
            with suppress(RuntimeError):  # no thread is to be had
                meanwhile.start()
            if self._folder.exists():
                self.memory.go_dark(spike=True)
        finally:
            meanwhile.cancel()
            if meanwhile.is_alive():
                meanwhile.join()
            spike.protect(self._host)

    def _protect_meanwhile(self) -> None:
        with suppress(DeepSeedError, OSError):  # it is tried again once going dark has ended
            spike.protect(self._host)

    def tend(self, *, now: bool = False) -> None:
        """Finish going dark, and maintain the store if that is due. Custody goes on regardless."""
        if not self._folder.exists():
            return
        wall, last = self._host.clock.wall(), self._host.catalogue.setting("maintained_at")
        try:
            self.memory.status()
            if now or last is None or abs(wall - int(last)) >= _MAINTAIN_EVERY:
                self.memory.maintain()
                self._host.note("maintained_at", wall)
        except (DeepSeedError, OSError) as error:
            warnings.warn(f"live memory needs attention: {error}", stacklevel=2)

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """A store that a crash left half dark must lose its key first, or it would be sealed anew."""
        self.tend()
        yield
        self.tend(now=True)

    def has_work(self) -> bool:
        """Whether anything waits for the network."""
        host = self._host
        return bool(host.outbox.entries() or host.catalogue.queued() or spike.is_unfinished(host))

    def close(self) -> None:
        if "memory" in vars(self):
            self.memory.close()
