"""Where the vault's own calls reach into live memory, without loading it if there is none."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from seed.collective import book
from seed.custody import erase, orders, spike
from seed.files import frozen
from seed.harm import signals
from seed.holders import check_in, search
from seed.home import unfinished
from seed.home.catalogue import REBUILT
from seed.home.host import Host
from seed.home.leases import Leases
from seed.keys.keyring import Root
from seed.memory_link.custody import Custody
from seed.memory_link.listener import Listener
from seed.results import Certificate, Erasure
from seed.warning import warn
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Erased, Unavailable, disk_errors

if TYPE_CHECKING:
    from seed.memory import Memory
    from seed.memory.store.life_cycle import Store

_MAINTAIN_EVERY = HOUR  # maintenance may rewrite the whole store
_PATIENCE = 5.0  # seconds; a stopped process, or a batch left open, can keep the store's lock
_ERASE_ROUNDS = 3
_KEEPS_APPEARING = "new memory or seeds keep appearing: stop the agent, then erase again"
_ORDER_SHOWS_FOR = 30 * DAY


class MemoryLink:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._folder = host.home / "memory"
        self._custody = Custody(host)
        self._loaded: list[tuple[Store, Memory]] = []
        self.listener = Listener(host, self._obey)

    def _load(self) -> tuple["Store", "Memory"]:
        if not self._loaded:
            from seed.memory import Memory
            from seed.memory.store.life_cycle import Store
            from seed.memory.upkeep import Upkeep

            store = Store(self._folder, self._custody, Upkeep(self.listen))
            self._loaded.append((store, Memory(store, self.before_adding)))
        return self._loaded[0]  # the same for two threads that raced, so it needs no lock

    @property
    def memory(self) -> "Memory":
        return self._load()[1]

    def is_live(self) -> bool:
        try:
            return self._folder.exists() and self.memory.status().state == "live"
        except DeepSeedError:  # closed but not yet sealed, or damaged
            return False

    def dormant(self) -> list[bytes]:
        """The seeds that this home's memory went into, and that have not been woken here."""
        if self._folder.exists():
            from seed.memory.store import state

            with suppress(DeepSeedError, OSError):
                return [bytes.fromhex(each) for each in state.read(self._folder).dormant]
        return []

    def listen(self, now: bool = False) -> None:
        """Obey any order that has come. It waits only briefly for the nodes."""
        if now and not self._host.home.is_dir():
            return  # the home has been removed, which the call itself will say
        with _as_warning():
            self.listener.in_a_call(now=now)
            if now:  # as before a memory's first use
                orders.note_if_empty(self._host)

    def before_adding(self, now: bool = True) -> None:
        """`listen`, before a store or a seed is begun. It raises rather than let that be erased."""
        self.listen(now)
        if self._host.profile.read().is_erasing:
            self._obey(orders.Duty(erase=True))
        orders.note_if_empty(self._host)

    def listen_in_sync(self, *, reachable: bool) -> None:
        with _as_warning():
            if reachable:
                self.listener.in_sync()
            elif self._host.profile.read().is_erasing:
                self._obey(orders.Duty(erase=True))

    def _obey(self, duty: orders.Duty) -> None:
        host = self._host
        if duty.erase:
            self._erase_as_ordered()
        elif duty.dark is None:
            self.follow_keyring()
            return
        elif not duty.is_stale:
            signals.note_spike(host)  # so that seeds which the other host has held are left alone
            self.harm_spike(is_ordered=True)
        else:
            with self._custody.dealing_again():
                self.memory.go_dark()
            spike.protect_undelivered(host)
        key = duty.dark.digest.hex() if duty.dark else f"erased {host.profile.read().erased}"
        text = (
            "your phrase was used elsewhere to erase everything, and this home now holds nothing"
            if duty.erase
            else "another of your machines ordered this one dark. If none of yours did, someone has "
            "your keyring: run `deepseed keyring retire`"
        )
        host.events.incident(
            "ordered_dark", key, text, until=host.time.read().now + _ORDER_SHOWS_FOR
        )

    def harm_spike(self, *, is_ordered: bool = False) -> str:
        """Memory goes dark before any network call. Seeds are held even if that fails or hangs.

        Unless it obeys an order, it gives one, and returns what keeps that from being effective.
        """
        with suppress(OSError):  # now, since loading the store's code takes a while
            frozen.mark_closing(self._folder, self._host.time.read().now)
        spike.begin(self._host)
        if not is_ordered:
            orders.owe(self._host)
        order = cache(lambda: "" if is_ordered else orders.send(self._host))
        meanwhile = threading.Timer(_PATIENCE, self._protect_meanwhile, [order])
        with self._custody.dealing_again() as deal_again:

            def once_revoked() -> None:
                order()
                deal_again()

            try:
                with suppress(RuntimeError):  # no thread is to be had
                    meanwhile.start()
                if self._folder.exists():
                    self.memory.go_dark()
            finally:
                meanwhile.cancel()
                if meanwhile.is_alive():
                    meanwhile.join()
                try:
                    spike.protect(self._host, once_revoked)
                finally:
                    once_revoked()
                    self.cut_ended()
        return order()

    def cut_ended(self) -> None:
        self._custody.cut_ended()

    def _protect_meanwhile(self, order: Callable[[], object]) -> None:
        with suppress(DeepSeedError, OSError):
            self._load()[0].destroy_key()
        with suppress(DeepSeedError, OSError):  # it is tried again once going dark has ended
            spike.protect(self._host, order)

    def settle(self) -> None:
        """Finish going dark, or else bring the fallback up to date. It needs no network."""
        if self._folder.exists():
            with _as_warning():
                store, _ = self._load()
                with store.exclusive():
                    store.keep_fallback(store.settle())

    def follow_keyring(self) -> None:
        """Remake the fallback if the profile has changed what it must name."""
        if self._host.has_new_terms:
            self._host.has_new_terms = False
            self.settle()

    def tend(self, *, now: bool = False) -> None:
        """Maintain the store, and make its checkpoint, if those are due."""
        host = self._host
        signals.drop_stale(host, dark=self._folder.exists() and not self.is_live())
        if not self._folder.exists():
            return
        from seed.memory import copies

        self.cut_ended()
        at, last = host.time.read().calendar, host.noted("maintained_at")
        with _as_warning(), suppress(Dormant, Erased):  # `settle` has said what there is to say
            copies.roll(self._load()[0])
            if now or last is None or abs(at - int(last)) >= _MAINTAIN_EVERY:
                self.memory.maintain()
                host.note("maintained_at", at)
        if self.is_live() and (obstacle := check_in.obstacle(host)):
            warn(f"live memory could not be delivered now: {obstacle}")

    @contextmanager
    def changing_keyring(self) -> Iterator[None]:
        """The fallback names the guard, kin and heirs, so it changes with them."""
        try:
            yield
        finally:
            self.settle()

    @contextmanager
    def erasing(self) -> Iterator[None]:
        """Put the catalogue and live memory in order around an erasure. It erases no seed itself.

        A store that a crash left half dark must lose its key first, or it would be sealed anew.
        """
        self._host.catalogue.mend()
        self.settle()
        yield
        self.tend(now=True)

    def erase_all(self, root: Root, gap: int) -> Erasure:
        """Live memory goes dark, which makes it one more seed to erase.

        The other hosts' answers are read before the search, so it finds whatever they delivered.
        """
        with self.erasing():
            certificates: dict[str, Certificate] = {}
            exposed, reading = self._end_live_memory(), None
            for _ in range(_ERASE_ROUNDS):
                try:
                    erase.forget_participant(self._host)
                except (OSError, Unavailable) as error:
                    exposed = exposed or error
                reading = reading or orders.order_erasure(self._host, root)
                known = set(search.local_seeds(self._host))
                certificates |= {each.id: each for each in erase.erase_all(self._host, root, gap)}
                if exposed:
                    raise Unavailable(
                        f"the nodes have been told, but this home still holds data: {exposed}. "
                        "Fix that, then erase again"
                    )
                # A wake or a seal that was under way may have ended since.
                exposed = self._end_live_memory()
                seeds = search.local_seeds(self._host)
                if not exposed and all(seeds[seed] for seed in seeds.keys() - known):
                    return orders.conclude_erasure(self._host, reading, certificates.values())
        raise Unavailable(_KEEPS_APPEARING)

    @disk_errors()
    def _erase_as_ordered(self) -> None:
        """Without the phrase: the host that gave the order erases the seeds at the nodes."""
        host = self._host
        for _ in range(_ERASE_ROUNDS):
            if exposed := self._end_live_memory():
                raise Unavailable(
                    f"this home was ordered to erase, and still holds data: {exposed}"
                )
            host.outbox.remove_all()  # first, since on a full disk it makes the room
            host.outbox.note_emptied()
            erase.forget_participant(host)
            erase.forget_seeds(host)
            self._forget_copies()
            if host.outbox.is_emptied and not any(self._folder.glob("*.key")):
                orders.answer(host)
                return
        raise Unavailable(_KEEPS_APPEARING)

    def _forget_copies(self) -> None:
        if self._folder.exists():
            store, _ = self._load()
            with store.exclusive():
                store.save(replace(store.settle(), copies=()), use=False)

    def _end_live_memory(self) -> Exception | None:
        """Returns what kept it from being done, if anything."""
        if not self._folder.exists():
            return None
        store, _ = self._load()
        try:
            try:
                store.go_dark()
            except DeepSeedError:
                store.destroy()
        except DeepSeedError as error:
            return error
        return None

    def has_work(self) -> bool:
        """Whether anything waits for the network, the daily check-in included."""
        host = self._host
        if host.time.read().is_check_due or host.outbox.drafts() or unfinished.exist(host):
            return True
        if Leases(host.home).count_ended() or book.count_unsent(host):
            return True
        if orders.undelivered(host) or host.events.is_look_due():
            return True
        try:
            waiting = host.catalogue.queued() or host.catalogue.setting(REBUILT)
        except Corrupt:
            return True
        return bool(host.outbox.entries() or waiting or spike.is_unfinished(host))

    def idle_for(self) -> int:
        """How long it is until there is work, if nothing changes meanwhile."""
        host, time = self._host, self._host.time.read()
        waits = [time.check_at - time.counted, *host.events.waits().values()]
        if self._folder.exists():
            from seed.memory.store import idle, state

            is_live, current = self.memory.status().state == "live", state.read(self._folder)
            ends = [int(host.noted("maintained_at") or 0) + _MAINTAIN_EVERY]
            if is_live and (due := idle.due_at(self._folder, current)):
                ends.append(due)
            if is_live and current.checkpoint_every:
                ends.append(current.checkpointed + current.checkpoint_every)
            waits += [end - time.calendar for end in ends]
        return min(waits)

    def close(self) -> None:
        self.listener.stop()
        if self._loaded:
            self.memory.close()


@contextmanager
def _as_warning() -> Iterator[None]:
    """Custody goes on, whatever is wrong with live memory."""
    try:
        yield
    except (DeepSeedError, OSError) as error:
        warn(f"live memory needs attention: {error}")
