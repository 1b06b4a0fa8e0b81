"""How a home keeps hearing of orders: from each use of its memory, from `sync`, and from a thread."""

import threading
from collections.abc import Callable

from seed.custody import attention, orders
from seed.custody.orders import Duty
from seed.holders.bulletin import Bulletin
from seed.home import next_check
from seed.home.host import Host
from seed.memory_link.ticker import Ticker
from seedwire.durations import SECOND

WITHIN = 1.0  # seconds: all that a call to the memory waits for the nodes
_IN_A_CALL_EVERY = 30 * SECOND
IN_THE_THREAD_EVERY = 20 * SECOND  # sooner, so that a call seldom has to


class Listener:
    def __init__(self, host: Host, obey: Callable[[Duty], None]) -> None:
        self._host, self._obey = host, obey
        self._bulletin = Bulletin(host.home, host.clock, lambda: [host.home])
        self._ticker = Ticker(self._tick, host.clock, host.nodes.transport)
        self._is_shared = False
        self._checking: set[int] = set()  # threads, since obeying uses the memory
        self._stuck_at: int | None = None
        self._was_heard: bool | None = None

    def share(self, bulletin: Bulletin, ticker: Ticker) -> None:
        """In a service, one reading and one thread serve every home."""
        self._ticker.stop()
        self._bulletin, self._ticker, self._is_shared = bulletin, ticker, True

    def start(self) -> None:
        self._ticker.start()

    def stop(self) -> None:
        if not self._is_shared:
            self._ticker.stop()

    def in_a_call(self, *, now: bool = False) -> None:
        """With `now` it asks directly, since what the caller begins must outlast earlier orders."""
        self.start()
        if now:
            self.check(WITHIN)
        else:
            self._listen(_IN_A_CALL_EVERY, WITHIN)

    def in_sync(self) -> None:
        """A service's round has read the bulletin for all, so one vault's own `sync` asks directly."""
        host, self._bulletin.is_thorough = self._host, False
        if (
            self._is_shared
            or not self._may_read()
            or host.profile.waiting()
            or orders.is_owed(host)
        ):
            self.check()
        else:
            self._listen(0, None)

    @property
    def has_heard_of_seeds(self) -> bool:
        """After `in_sync`: whether each seed that has news is marked, so that the rest can wait."""
        return self._bulletin.is_thorough and not (self._is_shared or self._bulletin.unmarked)

    def _tick(self) -> None:
        self._listen(IN_THE_THREAD_EVERY, None)
        if self._host.events.is_look_due():
            attention.look(self._host)

    def _may_read(self) -> bool:
        """A home that was restored from the card has no token, and asks directly each time."""
        return self._host.network.has_issued(self._host.admission)

    def _listen(self, every: int, within: float | None) -> None:
        host, is_heard = self._host, True
        if not host.keyring.profile:
            return
        if self._may_read():
            is_heard = self._bulletin.read(host, every=every, within=within)
            self._note(is_heard=is_heard)
        has_news = (
            host.home in self._bulletin.unmarked or next_check.time(host.home) <= next_check.GAP
        )
        is_due = has_news or (is_heard and next_check.is_due(host.home, host.clock.wall()))
        if is_due and (self._stuck_at is None or host.clock.monotonic() - self._stuck_at >= every):
            self.check(within)

    def check(self, within: float | None = None) -> None:
        """Fetch the profile, and obey what it orders."""
        host, thread = self._host, threading.get_ident()
        if thread in self._checking:
            return
        self._checking.add(thread)
        was_unmarked = host.home in self._bulletin.unmarked
        try:
            duty = orders.hear(host, within=within)
            if duty.is_heard and was_unmarked:
                self._bulletin.unmarked.discard(host.home)
            if host.keyring.profile:
                self._note(is_heard=duty.is_heard)
            self._obey(duty)
            if orders.is_owed(host) and (duty.is_heard or within is None):
                orders.send(host)
        finally:
            self._checking.discard(thread)
            # On a disk that cannot note the next check, every call would otherwise make one.
            is_stuck = was_unmarked or next_check.is_due(host.home, host.clock.wall())
            self._stuck_at = host.clock.monotonic() if is_stuck else None

    def _note(self, *, is_heard: bool) -> None:
        if is_heard != self._was_heard:
            self._was_heard = is_heard
            attention.note_heard(self._host, is_heard=is_heard)
