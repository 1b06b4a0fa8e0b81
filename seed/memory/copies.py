"""The seeds that hold copies of the memory: making checkpoints, and keeping track of them all.

`state.json` lists the copies, so that they can be shown while the memory is dark. The store lists
them too, in `meta`, so that the list follows it to another host. It also keeps renewals there that
were signed ahead, because a host never keeps a seed's owner key.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from seed.memory.store import database, state
from seed.memory.store.database import Transaction
from seed.memory.store.life_cycle import Store
from seed.memory.store.state import Copy
from seed.results import Sealed
from seedwire.crypto.secret import Secret
from seedwire.durations import DAY, MINUTE
from seedwire.errors import Corrupt, DeepSeedError, disk_errors

# Names in `meta`, each before a seed's id.
_COPY = "copy:"  # the store's time when the seed was taken
_ROLLING = "rolling:"  # the renewal that lets a rolling checkpoint go
_OWED = database.OWED

_RETRY_AFTER = 10 * MINUTE
_GIVE_UP_AFTER = 7 * DAY  # on a checkpoint that is not delivered though the nodes answer


@disk_errors()
def checkpoint(store: Store, retention: int | None, *, rolling: bool = False) -> Sealed:
    store.refuse_in_batch()
    with store.using():  # it hears of orders and places a tether, which no lock may wait for
        pass
    key = Secret.random()  # never written down, so the copy is useless to whoever finds it here
    begun: list[str] = []
    with store.workspace() as work:
        path = work / "copy.db"

        def began(seed_id: str, lifetime: int | None, renewal: bytes) -> None:
            # Listed before it is made, so that no `forget` can miss it.
            with store.exclusive():
                with store.transaction(use=False) as tx:
                    taken = max([tx.now, *(at + 1 for at in _named(tx, _COPY).values())])
                    tx.set_meta(_COPY + seed_id, taken)
                    if rolling:
                        tx.set_meta(_ROLLING + seed_id, renewal)
                    expires = None if lifetime is None else tx.calendar + lifetime
                with store.connection() as (db, current):
                    listed = (*current.copies, Copy(seed_id, taken, expires, dormant=False))
                    store.save(replace(current, copies=listed), use=False)
                    begun.append(seed_id)
                    if not path.exists():
                        database.copy(db, path, key)

        try:
            made = store.custody.checkpoint(path, key, began, retention=retention, rolling=rolling)
            begun.remove(made.id)  # it exists, even if the catalogue could not take it
            return made
        finally:
            with suppress(DeepSeedError, OSError):
                failed = [seed for seed in begun if store.custody.state_of(seed) == "unknown"]
                _update(store, dict.fromkeys(failed, 0))


def roll(store: Store) -> None:
    """Make the next rolling checkpoint if it is due, and let the older ones go."""
    if not _is_roll_due(store):
        return
    with store.exclusive():
        if not _is_roll_due(store):  # another process has just begun it
            return
        now = store.custody.time().calendar
        current = replace(store.settle(), checkpointed=now)
        store.save(current, use=False)
        if current.store is None:
            return
        with store.transaction(durable=False, use=False) as tx:
            newest = next(iter(_rolling(tx)), None)
            age = tx.now - _named(tx, _COPY).get(newest or "", tx.now)
    try:
        # With no node in reach, one checkpoint waits in the outbox, and not one for each interval.
        is_waiting = newest is not None and store.custody.state_of(newest) == "dark"
        if age >= _GIVE_UP_AFTER and not store.custody.obstacle():
            is_waiting = False  # its holders may have died, and a new one is dealt to others
        if not (newest and is_waiting and store.custody.deliver(newest).state == "dark"):
            checkpoint(store, None, rolling=True)
    except BaseException:
        with suppress(DeepSeedError, OSError), store.exclusive():
            sooner = now - max(current.checkpoint_every - _RETRY_AFTER, 0)
            store.save(replace(state.read(store.folder), checkpointed=sooner), use=False)
        raise
    send_owed(store)


def _is_roll_due(store: Store) -> bool:
    current = state.read(store.folder)
    if not (current.store and current.checkpoint_every):
        return False
    return abs(store.custody.time().calendar - current.checkpointed) >= current.checkpoint_every


def _rolling(tx: Transaction) -> dict[str, bytes]:
    """Each rolling checkpoint with its renewal, newest first."""
    taken, renewals = _named(tx, _COPY), _named(tx, _ROLLING)
    return {seed: renewals[seed] for seed in sorted(renewals, key=lambda s: -taken.get(s, 0))}


def send_owed(store: Store) -> None:
    """Send the renewals of woken seeds, and of rolling checkpoints that are no longer needed."""
    with store.transaction(durable=False, use=False) as tx:
        due = {(_OWED, seed): renewal for seed, renewal in _named(tx, _OWED).items()}
        newer: list[str] = []
        for seed, renewal in _rolling(tx).items():
            # A dead node keeps any from being placed, so two that t nodes hold will do as well.
            is_replaced = "placed" in newer or newer.count("degraded") >= 2
            if is_replaced or not tx.state.checkpoint_every:
                due[_ROLLING, seed] = renewal
            newer.append(store.custody.state_of(seed))
    for (kind, seed), renewal in due.items():
        store.custody.send(seed, renewal)
        with store.transaction(use=False) as tx:
            tx.run("DELETE FROM meta WHERE name = ?", kind + seed)
    if due:
        _update(store, store.custody.lifetimes(seed for _, seed in due))


def review(store: Store, *, only_overdue: bool = False) -> None:
    """Ask the nodes what has become of each copy. One is listed until it is known to be gone."""
    now, known = store.custody.time().calendar, state.read(store.folder).copies
    overdue = (copy for copy in known if copy.expires is not None and copy.expires <= now)
    listed = [copy.seed for copy in (overdue if only_overdue else known)]
    gone = [seed for seed in listed if store.custody.is_gone(seed)]
    asked = store.custody.lifetimes(seed for seed in listed if seed not in gone)
    _update(store, asked | dict.fromkeys(gone, 0))


def _update(store: Store, lifetimes: dict[str, int | None]) -> None:
    if not lifetimes:
        return
    now = store.custody.time().calendar

    def updated(copy: Copy) -> Copy:
        if copy.seed not in lifetimes:
            return copy
        left = lifetimes[copy.seed]
        return replace(copy, expires=None if left is None else now + left)

    gone = [seed for seed, left in lifetimes.items() if left == 0]
    with store.exclusive():
        current = store.settle()
        kept = tuple(updated(copy) for copy in current.copies if copy.seed not in gone)
        if kept != current.copies:
            store.save(replace(current, copies=kept), use=False)
        if gone and current.store:
            names = [kind + seed for seed in gone for kind in (_COPY, _ROLLING, _OWED)]
            with store.transaction(use=False) as tx:
                query = "DELETE FROM meta WHERE name IN (SELECT value FROM json_each(?))"
                tx.run(query, database.many(names))


def is_of_live_store(store: Store, seed_id: str) -> bool:
    """Whether the live store has gone on from this seed, so that its time was not spent asleep."""
    with suppress(Corrupt), store.exclusive():
        if store.settle().store:
            with store.transaction(durable=False, use=False) as tx:
                return tx.meta(_COPY + seed_id) is not None
    return False


def tether_of(tx: Transaction) -> str | None:
    """The seed of the tether that a woken store was under."""
    return next(iter(_named(tx, database.TETHER)), None)


def is_checkpoint(tx: Transaction, seed_id: str) -> bool:
    """For a store that has just come out of that seed."""
    return tx.meta(_COPY + seed_id) is not None


def note_woken(
    tx: Transaction, seed_id: str, taken: int, renewal: bytes, *, ends_tether: bool
) -> None:
    if ends_tether:
        database.end_tether(tx.db)
    else:
        tx.run("DELETE FROM meta WHERE name GLOB ?", database.TETHER + "*")
    tx.set_meta(_COPY + seed_id, taken)
    if renewal:
        tx.set_meta(_OWED + seed_id, renewal)


def noted(tx: Transaction) -> list[Copy]:
    return [Copy(seed, taken, None, dormant=False) for seed, taken in _named(tx, _COPY).items()]


def take_over(tx: Transaction) -> None:
    """What the store that is attached as `other` knows of its copies."""
    for kind in (_COPY, _ROLLING, _OWED):
        tx.run(
            "INSERT OR IGNORE INTO main.meta SELECT * FROM other.meta WHERE name GLOB ?", kind + "*"
        )


def _named(tx: Transaction, kind: str) -> dict[str, Any]:
    rows = tx.rows("SELECT name, value FROM main.meta WHERE name GLOB ?", kind + "*")
    return {name.removeprefix(kind): value for name, value in rows}
