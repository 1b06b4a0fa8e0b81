"""A service's work for all its participants at once. A home with nothing to do is never opened."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seed.collective import withdrawing
from seed.custody import attention
from seed.holders.bulletin import Bulletin
from seed.home import next_check
from seed.home.host import Host, is_vault
from seed.memory_link import listener
from seed.memory_link.link import MemoryLink
from seed.memory_link.ticker import TICK, Ticker
from seed.vault import Vault
from seed.warning import warn
from seedwire.clock import Clock
from seedwire.crypto import signing
from seedwire.durations import MINUTE
from seedwire.errors import DeepSeedError
from seedwire.net.rpc import Transport

_IDLE = "idle"  # until when the home needs nothing, provided that its files are as they were
_LONGEST_IDLE = 30 * MINUTE  # a home that is not opened for an hour doubts its time
_NO_SIGN_OF_WORK = (_IDLE, next_check.FILE, "time")


class Rounds:
    def __init__(self, root: Path, clock: Clock, transport: Transport) -> None:
        self._root, self._clock, self._transport = root, clock, transport
        self._bulletin = Bulletin(root, clock, self._homes)
        self.ticker = Ticker(self.listen, clock, transport)

    def _homes(self) -> list[Path]:
        return sorted(self._root.glob("??/*"))

    def open(self, home: Path) -> Vault:
        """A vault that reads the bulletin together with the others."""
        vault = Vault(home, clock=self._clock, transport=self._transport)
        vault._link.listener.share(self._bulletin, self.ticker)
        return vault

    @contextmanager
    def _briefly(self, home: Path) -> Iterator[Vault]:
        vault = self.open(home)
        try:
            yield vault
        finally:
            vault._link.close()

    def _read_bulletin(self, homes: list[Path], every: int) -> bool:
        """Once for each network, through the first home that has its admission token."""
        heard: dict[bytes, bool] = {}
        for home in homes:
            network, _ = next_check.subject(home)
            if network and network not in heard:
                with suppress(DeepSeedError, OSError):
                    host = Host(home, self._clock, self._transport)
                    if host.network.has_issued(host.admission):
                        heard[network] = self._bulletin.read(host, every=every)
        return all(heard.values())

    def _due(self, homes: list[Path]) -> list[Path]:
        """Those that should fetch their profile, and first those with news."""
        now, unmarked = self._clock.wall(), self._bulletin.unmarked
        due = (home for home in homes if home in unmarked or next_check.is_due(home, now))
        return sorted(due, key=next_check.time)

    def listen(self) -> None:
        """Obey the orders that have come. Routine checks go last, and never hold up the next turn."""
        homes, ends = self._homes(), time.monotonic() + TICK
        self._read_bulletin(homes, listener.IN_THE_THREAD_EVERY)
        for home in self._due(homes):
            if time.monotonic() > ends and next_check.time(home) != next_check.NEWS:
                return
            with suppress(DeepSeedError, OSError), self._briefly(home) as vault:
                vault._link.listener.check()
        for home in list(self._bulletin.with_seed_news):
            if time.monotonic() > ends:
                return
            self._bulletin.with_seed_news.discard(home)
            with suppress(DeepSeedError, OSError), self._briefly(home) as vault:
                attention.look(vault._host)

    def sync(self) -> int:
        """Returns how many things still wait."""
        homes, pending = self._homes(), 0
        if not self._read_bulletin(homes, 0):
            warn("too few nodes answer, so this service may not hear of an order to go dark")
        self._bulletin.with_seed_news.clear()  # each is marked, and so has work in this round
        due = dict.fromkeys(self._due(homes))
        for home in due | dict.fromkeys(homes):
            try:
                if (home in due or not self._is_idle(home)) and is_vault(home):
                    pending += self._sync(home, is_check_due=home in due)
            except (DeepSeedError, OSError) as error:  # one vault must not hold up the rest
                warn(f"a vault could not be synced: {error}")
                pending += 1
        return pending

    def _sync(self, home: Path, *, is_check_due: bool) -> int:
        with self._briefly(home) as vault:
            link = vault._link
            link.settle()
            if is_check_due:
                link.listener.check()
            if not link.has_work():
                link.tend()
                withdrawing.follow_up_in_sync(vault._host)
            if self._note_if_idle(home, link):
                return 0
            pending = vault.sync()
            if not pending:
                self._note_if_idle(home, link)
            return pending

    def _note_if_idle(self, home: Path, link: MemoryLink) -> bool:
        link.close()  # which changes the store's files
        # The files first: whatever changes them later is seen, and whatever came before is work.
        files, now = _fingerprint(home), self._clock.wall()
        if link.has_work():
            return False
        with suppress(DeepSeedError, OSError):
            until = now + min(link.idle_for(), _LONGEST_IDLE)
            (home / _IDLE).touch(0o600)
            (home / _IDLE).write_text(f"{now} {until} {files}")
        return True

    def _is_idle(self, home: Path) -> bool:
        with suppress(OSError, ValueError):
            since, until, files = (home / _IDLE).read_text().split()
            return int(since) <= self._clock.wall() < int(until) and files == _fingerprint(home)
        return False


def _fingerprint(home: Path) -> str:
    """It changes with anything that can make work: a folder's time moves when a name in it does."""
    seen = []
    for folder in (home, home / "events"):
        with suppress(FileNotFoundError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name not in _NO_SIGN_OF_WORK:
                    status = entry.stat()
                    seen.append((entry.name, status.st_mtime_ns, status.st_size))
    return signing.sha256(repr(sorted(seen)).encode()).hex()
