"""Tethering a store, keeping it so, and untethering it. Each change gives the store a new key."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from seed.memory import copies
from seed.memory.store import database, state
from seed.memory.store.custody import Fetched, NewTether
from seed.memory.store.life_cycle import Store
from seed.warning import warn
from seedwire.errors import Corrupt, DeepSeedError, Unavailable, disk_errors


def of_live_store(store: Store) -> str | None:
    """The seed of its tether, if it has one. It takes no lock."""
    with suppress(Corrupt, OSError):  # whoever opens the store is told of damage
        return state.tether_of(store.folder, state.read(store.folder).store)
    return None


def is_tethered(store: Store) -> bool:
    """With no live store, whether the next one will be."""
    if state.read(store.folder).store:
        return of_live_store(store) is not None
    return store.custody.tether.is_wanted


@disk_errors()
def configure(store: Store, is_wanted: bool) -> None:
    tether = store.custody.tether
    with store.exclusive():
        current = store.settle()
        was_tethered = state.tether_of(store.folder, current.store) is not None
        if current.store is None or was_tethered == is_wanted:
            tether.want(is_wanted)
            return
        if not is_wanted:
            # The nodes are asked anew, so that this works no longer than any other opening does.
            store.close()
            tether.drop()
            _rewrite(store, None)
            tether.want(False)
    if is_wanted:
        _tether_anew(store, whole=True)
    _tell_nodes(store)


def recover(store: Store, seed: str, fetched: Fetched) -> None:
    """For a live store whose parts are gone, once its tether's seed has passed the gates."""
    with store.custody.tether.new(whole=False) as new, store.exclusive():
        store.custody.tether.take(seed, fetched.key)
        fetched.owe_close()
        _rewrite(store, new)
    _tell_nodes(store)


def attend(store: Store) -> bool:
    """Before each use, with no lock held. Returns whether the tether turns out to be cut."""
    store.custody.tether.cut_ended()
    if store.custody.tether.is_wanted and (seed := of_live_store(store)):

        @contextmanager
        def locked() -> Iterator[bool]:
            with store.exclusive():
                yield not store.is_closing and of_live_store(store) == seed

        return store.custody.tether.attend(seed, locked)
    return False


def review(store: Store) -> None:
    """Replace a tether whose seed has been erased, no longer rests, or has old terms."""
    if (seed := of_live_store(store)) and _is_unfit(store, seed):
        try:
            _tether_anew(store, whole=True)
        except Unavailable as error:
            warn(f"the memory's tether needs a new seed, and could not be given one: {error}")
        else:
            _tell_nodes(store)


def _is_unfit(store: Store, seed: str) -> bool:
    custody = store.custody
    if custody.is_gone(seed) or custody.lifetimes([seed]).get(seed) is not None:
        return True
    # The seed opens all that is yet to be remembered, so it must name whom a later seed would.
    with store.transaction(durable=False, use=False) as tx:
        terms = tx.meta(database.TETHER_TERMS)
    return terms not in (None, custody.tether.terms())


def _tether_anew(store: Store, *, whole: bool) -> None:
    before = of_live_store(store)
    with store.exclusive(), store.connection():
        pass  # a store that does not open should not cost a seed
    with store.custody.tether.new(whole=whole) as new, store.exclusive():
        if of_live_store(store) == before:  # or else another process has just done it
            _rewrite(store, new)


def _rewrite(store: Store, tether: NewTether | None) -> None:
    with store.connection() as (db, current):
        store.install(
            current,
            lambda path, key: database.copy(db, path, key),
            tether=tether,
            untether=tether is None,
        )


def _tell_nodes(store: Store) -> None:
    """Of the tether that has ended. The change stands, and `sync` repeats this if it fails."""
    with suppress(DeepSeedError, OSError):
        store.custody.tether.cut_ended(now=True)
        copies.send_owed(store)
