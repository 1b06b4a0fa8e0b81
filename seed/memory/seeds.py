"""The store's dealings with seeds: checkpoints, waking, and erasure."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from seed.memory import consent, database, forgetting, reunion, state
from seed.memory.database import Connection, Transaction
from seed.memory.seam import Sealed
from seed.memory.state import Copy, State
from seed.memory.store import Store
from seedwire.errors import Refused, disk_errors
from seedwire.secret import Secret


@disk_errors()
def checkpoint(store: Store, retention: int) -> Sealed:
    key = Secret.random()  # never written down, so the copy is useless to whoever finds it here
    with store.workspace() as work:
        with store.connection() as (db, _):
            taken = store.custody.clock.wall()
            database.copy(db, work / "copy.db", key)
        sealed = store.custody.checkpoint(work / "copy.db", key, retention=retention)
        with store.exclusive():
            current, now = state.read(store.folder), store.custody.clock.wall()
            kept = [copy for copy in current.copies if copy.dormant or copy.expires > now]
            added = Copy(sealed.id, taken, now + retention, dormant=False)
            store.save(replace(current, copies=(*kept, added)), use=False)
    return sealed


@disk_errors()
def wake(store: Store, seed_id: str, proof: Any) -> None:
    store.refuse_in_batch()
    with store.workspace() as work:
        path = work / "woken.db"
        with (
            store.custody.fetch(seed_id, proof, path) as key,
            database.checked(),
            closing(database.connect(path, key, store.custody.owner)) as woken,
        ):
            _go_live(store, seed_id, woken, path)


def _go_live(store: Store, seed_id: str, woken: Connection, path: Path) -> None:
    now = store.custody.clock.wall()
    woken.execute("BEGIN")
    tx = Transaction(woken, now, database.set_moment(woken, now), store.custody.parameters, State())
    again = any(c.seed == seed_id and not c.dormant for c in state.read(store.folder).copies)
    frozen = _thaw(tx, first_wake=not again)
    woken.execute("COMMIT")
    # The slow part is done outside the lock, where it cannot keep a Harm Spike waiting.
    ready, new_key = path.with_name("ready.db"), Secret.random()
    database.copy(woken, ready, new_key)

    with store.exclusive():
        current = store.settle()
        if not path.with_name("wanted").exists():
            raise Refused("the memory was sealed again while it was waking: retry", ["harm"])
        seed = next((copy for copy in current.copies if copy.seed == seed_id), None)
        taken = frozen or now
        seed = seed or Copy(seed_id, taken, now + store.custody.parameters.retention_ms, False)
        others = [copy for copy in current.copies if copy is not seed]
        awake = replace(current, copies=(*others, replace(seed, dormant=False)))
        if current.store is None:
            store.install(awake, lambda target, _: ready.rename(target), new_key)
        else:
            _rejoin(store, ready, new_key)
            store.save(replace(state.read(store.folder), copies=awake.copies))
        with store.transaction() as tx:
            consent.withdraw(tx)
            consent.give(tx, "wake")
            if not awake.dormant:
                forgetting.drop_waiting(tx)
            tx.rewrite = bool(tx.meta("traces"))


def _thaw(tx: Transaction, *, first_wake: bool) -> int | None:
    """Returns when the store went dark, unless it is a checkpoint."""
    frozen: int | None = tx.meta("frozen")
    # The seed's own retention covered the time asleep, and waking took the person's fresh consent.
    # Counting that time again would empty a memory whose seed was put in Rest.
    if first_wake and frozen is not None and tx.meta("resting") is None:
        consent.postpone(tx, since=frozen, until=max(tx.now, frozen))
    tx.run("DELETE FROM meta WHERE name = 'frozen'")
    consent.withdraw(tx)
    if tx.meta("traces"):
        database.reindex(tx.db)
    return frozen


def _rejoin(store: Store, path: Path, key: Secret) -> None:
    with store.connection() as (db, _), database.attached(db, path, key), store.transaction() as tx:
        # Bring the woken store's retention to this one's reckoning: either may be in Rest.
        resting = tx.column("SELECT value FROM other.meta WHERE name = 'resting'")
        theirs = next((since for since in resting if since is not None), tx.now)
        tx.run("UPDATE other.items SET expires = expires + ?", tx.horizon - theirs)
        tx.run("UPDATE other.records SET expires = expires + ?", tx.horizon - theirs)
        if any(since is not None for since in resting):
            tx.set_meta("resting", tx.horizon)
        reunion.merge(tx)


def drop_gone(store: Store) -> None:
    """Stop listing seeds that are gone, and clear whatever an interrupted wake left of them."""
    with store.exclusive():
        current = state.read(store.folder)
        store.sweep(current)
        kept = tuple(copy for copy in current.copies if not store.custody.is_gone(copy.seed))
        if kept != current.copies:
            store.save(replace(current, copies=kept), use=False)
