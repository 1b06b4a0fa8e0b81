"""What a memory in use does by itself, so that it is ready to go dark though nobody calls `sync`."""

import threading
from collections.abc import Callable

from seed.memory import copies, tethering
from seed.memory.store import state
from seed.memory.store.life_cycle import Store
from seed.warning import warn
from seedwire.durations import MINUTE
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Erased

_ASK_AFTER_EXPIRY = MINUTE  # how often a dark memory whose seed may be gone asks about it


def _is_unused(store: Store) -> bool:
    try:
        return state.read(store.folder).is_unused
    except (DeepSeedError, OSError):  # a damaged memory must hear of orders too
        return False


class Upkeep:
    def __init__(self, listen: Callable[[bool], None] = lambda _: None) -> None:
        """`listen` obeys the orders of the person's other hosts. With True, it asks at once."""
        self._listen = listen
        self._attending: set[int] = set()  # threads, since the work itself uses the store
        self._asked_at: int | None = None

    def __call__(self, store: Store) -> None:
        """Whatever fails here, the caller's own work goes on."""
        thread = threading.get_ident()
        if thread in self._attending:
            return
        self._attending.add(thread)
        try:
            self._attend(store)
        except (Corrupt, Dormant, Erased):
            pass  # the caller meets these itself
        except (DeepSeedError, OSError) as error:
            warn(f"live memory needs attention: {error}")
        finally:
            self._attending.remove(thread)

    def _attend(self, store: Store) -> None:
        self._listen(_is_unused(store))  # the first use begins a store
        has_news = store.custody.check_in()
        if tethering.attend(store):  # most likely by an order, and then the memory must go dark
            self._listen(True)
        current = state.read(store.folder)
        for seed in current.dormant if has_news else ():
            if store.custody.state_of(seed) == "dark":  # this disk has the only copy
                store.custody.deliver(seed)
        if current.dark:
            if has_news or self._may_have_expired(store, current):
                copies.review(store)
            return
        store.custody.warn_if_unready()
        if has_news and current.store:
            copies.send_owed(store)
            copies.review(store, only_overdue=True)
            tethering.review(store)
        if current.checkpoint_every:
            copies.roll(store)

    def _may_have_expired(self, store: Store, current: state.State) -> bool:
        time = store.custody.time()
        ends = (copy.expires for copy in current.copies if copy.dormant and copy.expires)
        if not any(end <= time.calendar for end in ends):
            return False
        if self._asked_at is not None and time.counted - self._asked_at < _ASK_AFTER_EXPIRY:
            return False
        self._asked_at = time.counted
        return True
