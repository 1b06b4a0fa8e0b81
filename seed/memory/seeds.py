"""The store's dealings with seeds: checkpoints, waking, and erasure."""

import warnings
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from seed.memory import consent, database, forgetting, reunion, state
from seed.memory.database import Foreign, Transaction
from seed.memory.seam import Sealed
from seed.memory.state import Copy, State
from seed.memory.store import Store
from seedwire.errors import Corrupt, Refused, disk_errors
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
        woken, ready, new_key = work / "woken.db", work / "ready.db", Secret.random()
        again = any(c.seed == seed_id and not c.dormant for c in state.read(store.folder).copies)
        with store.custody.fetch(seed_id, proof, woken) as key:
            now = store.custody.clock.wall()
            try:
                # The slow part is done outside the lock, where it cannot keep a Harm Spike waiting.
                with (
                    database.checked(),
                    closing(database.connect(woken, key, store.custody.owner)) as db,
                ):
                    db.execute("BEGIN")
                    horizon = database.set_moment(db, now)
                    tx = Transaction(db, now, horizon, store.custody.parameters, State())
                    frozen = _thaw(tx, first_wake=not again)
                    db.execute("COMMIT")
                    database.copy(db, ready, new_key)
            except Foreign:
                raise
            except Corrupt:
                _put_back(store, seed_id, woken, key, now)
            else:
                _go_live(store, seed_id, ready, new_key, frozen or now)


def _awake(store: Store, seed_id: str, work: Path, taken: int) -> State:
    """The state with this seed woken. Call it under the lock."""
    current = store.settle()
    if not (work / "wanted").exists():
        raise Refused("the memory was sealed again while it was waking: retry", ["harm"])
    expires = store.custody.clock.wall() + store.custody.parameters.retention_ms
    known = (copy for copy in current.copies if copy.seed == seed_id)
    seed = next(known, Copy(seed_id, taken, expires, dormant=False))
    others = [copy for copy in current.copies if copy is not seed]
    return replace(current, copies=(*others, replace(seed, dormant=False)))


def _put_back(store: Store, seed_id: str, woken: Path, key: Secret, taken: int) -> None:
    """A damaged store cannot be copied under a new key, but one bad page must not cost the rest."""
    with store.exclusive():
        awake = _awake(store, seed_id, woken.parent, taken)
        if awake.store is not None:
            raise Corrupt(
                "that memory was damaged before it was sealed, and cannot be merged: "
                "run `deepseed memory seal` to get it back as it was, or wake it in another home"
            )
        store.install(awake, lambda target, _: woken.rename(target), key)
    warnings.warn(
        "the memory was damaged before it was sealed, and is back as it was: "
        "copy out what can still be read",
        stacklevel=2,
    )


def _go_live(store: Store, seed_id: str, ready: Path, new_key: Secret, taken: int) -> None:
    with store.exclusive():
        awake = _awake(store, seed_id, ready.parent, taken)
        if awake.store is None:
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
