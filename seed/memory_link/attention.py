"""The events that are about live memory."""

from contextlib import suppress

from governance.rules.seeds.retention import WARN_AHEAD
from seed.custody import attention
from seed.holders import check_in
from seed.home.events import MEMORY
from seed.home.host import Host
from seed.memory_link.link import MemoryLink
from seedwire import durations
from seedwire.durations import DAY, HOUR
from seedwire.errors import DeepSeedError

# A repeat that was merged into another item, and what its writer gave a deadline, are meant to go.
_SOONEST = """SELECT min(expires) FROM (
    SELECT expires FROM living WHERE expires < deadline AND status != 'merged'
    UNION ALL SELECT expires FROM living_records WHERE expires < deadline AND space != ?
)"""


class MemoryEvents:
    def __init__(self, host: Host, link: MemoryLink) -> None:
        self._host, self._link = host, link
        self._read_at: int | None = None

    def note(self, *, fresh: bool = False) -> None:
        """It calls no node. Unless `fresh`, it reads the store at most hourly while all is well."""
        host = self._host
        if not self._link.is_live():
            host.events.forget_memory()
            return
        obstacle = check_in.obstacle(host)
        text = f"live memory could not be delivered now: {obstacle}"
        host.events.condition("degraded", MEMORY, text if obstacle else None)
        now, last = host.clock.monotonic(), self._read_at
        is_shown = any(each.kind == "items_expiring" for each in host.events.current())
        if fresh or is_shown or last is None or now - last >= HOUR:
            self._read_at = now
            with suppress(DeepSeedError, OSError):  # whoever uses the memory is told of this
                self._note_expiry()

    def tell(self) -> None:
        """Bring the events that need no node up to date, and warn of those that are current."""
        attention.note_local(self._host)
        self.note()
        attention.tell(self._host)

    def _note_expiry(self) -> None:
        from seed.memory.store.database import RESTORED

        store = self._link._load()[0]
        with store.exclusive():  # so that nothing is recorded once the memory has gone dark
            if not store.settle().store:
                return
            with store.transaction(durable=False, use=False) as tx:
                [soonest] = tx.column(_SOONEST, RESTORED) if tx.meta("resting") is None else [None]
            text = None
            if soonest is not None and soonest - tx.now <= WARN_AHEAD:
                text = (
                    f"some of the live memory expires from {durations.instant(soonest // DAY * DAY)}: "
                    "`deepseed memory renew` or `deepseed memory rest` keeps it"
                )
            self._host.events.condition("items_expiring", MEMORY, text)
