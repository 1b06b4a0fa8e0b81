"""Waking a seed into the store."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from seed.files import frozen
from seed.memory import copies, merge_stores, tethering
from seed.memory.items import consent, forgetting
from seed.memory.store import database, state, store_time
from seed.memory.store.custody import Fetched, NewTether
from seed.memory.store.database import Foreign, Transaction
from seed.memory.store.life_cycle import Store
from seed.memory.store.state import Copy, State
from seed.warning import warn
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, DeepSeedError, Refused, disk_errors


@dataclass(frozen=True, repr=False)
class _Thawed:
    path: Path
    key: Secret
    now: int
    """The time to which its retention was brought."""
    copies: list[Copy]
    """The seed itself, and the others that the store knows of."""
    was_tethered: bool
    spared: str | None
    """The seed of its tether, if that goes on resting for a disk that may have been seized."""


@disk_errors()
def wake(store: Store, seed_id: str, proof: Any) -> None:
    """Wake a seed, and then the rest of the dormant memory that was asked for."""
    store.refuse_in_batch()
    with store.workspace() as work:
        others = store.custody.requested_with(seed_id, proof, state.read(store.folder).dormant)
        if seed_id == tethering.of_live_store(store):
            with store.custody.fetch(seed_id, proof, work) as fetched:
                tethering.recover(store, seed_id, fetched)
        else:
            _wake(store, seed_id, proof, work)
        for other in others:
            try:
                with store.workspace() as more:
                    _require_wanted(work)  # a Harm Spike between two seeds stops the rest
                    _wake(store, other, proof, more)
            except DeepSeedError as error:
                _require_wanted(work)
                warn(f"part of the memory is still dormant, in seed {other[:12]}: {error}")
    try:
        copies.send_owed(store)
    except DeepSeedError as error:  # the memory is awake, and the caller must not be told otherwise
        warn(f"the woken seed may still rest, until a sync: {error}")


def _wake(store: Store, asked: str, proof: Any, work: Path) -> None:
    """A tether's seed brings back the store that went dark under it, as that one's own would."""
    seed_id = store.custody.tether.frozen_under(asked) or asked
    is_known = copies.is_of_live_store(store, seed_id)
    with store.custody.fetch(asked, proof, work) as fetched:
        # The slow part is done outside the lock, where it cannot keep a Harm Spike waiting.
        thawed = [_thaw(store, seed_id, path, fetched, is_known) for path in fetched.stores]
        with store.tether_if_wanted() as tether, store.exclusive():
            for path, ready in zip(fetched.stores, thawed, strict=True):
                if ready:
                    _go_live(store, ready, fetched, tether)
                else:
                    _put_back(store, seed_id, path, fetched, tether)
    if any(each and each.was_tethered for each in thawed) and not tethering.is_tethered(store):
        warn("this memory was tethered, and is not here: `deepseed memory configure --tether`")
    for seed in {each.spared[:12] for each in thawed if each and each.spared}:
        warn(
            f"seed {seed} goes on resting, since it opens any other disk that has this memory. "
            f"If you expect none back, run `deepseed erase {seed}`"
        )


def _thaw(
    store: Store, seed_id: str, path: Path, fetched: Fetched, is_known: bool
) -> _Thawed | None:
    """A copy of the store under a new key, brought to the present. None if it is damaged."""
    custody, ready, key = store.custody, path.with_suffix(".ready"), Secret.random()
    time, parameters = custody.time(), custody.parameters
    try:
        with database.checked(), closing(database.connect(path, fetched.key, custody.owner)) as db:
            db.execute("BEGIN")
            horizon = database.set_moment(db, time.now)
            tx = Transaction(db, time.now, horizon, parameters, State(), time)
            was_open = tx.meta("frozen") is not None
            taken = _catch_up(tx, postpone=not is_known)
            store_time.arrive(db, time, parameters.retention_ms)
            # Another disk may still need the tether's seed: the live one, if this is a checkpoint.
            # And a store that an order found closed may be only a backup of a seized one.
            tether, is_checkpoint = copies.tether_of(tx), copies.is_checkpoint(tx, seed_id)
            spared = None
            if tether and not (is_checkpoint or was_open):
                spared = tether if custody.tether.was_ordered_since(taken) else None
            ends_tether = not (is_checkpoint or spared)
            copies.note_woken(tx, seed_id, taken, fetched.renewal, ends_tether=ends_tether)
            known = copies.noted(tx)
            if tx.meta("traces"):
                database.reindex(db)
            db.execute("COMMIT")
            database.copy(db, ready, key)
    except Foreign:
        raise
    except Corrupt:
        return None
    known.sort(key=lambda copy: copy.seed != seed_id)
    return _Thawed(ready, key, time.now, known, bool(tether), spared)


def _catch_up(tx: Transaction, *, postpone: bool) -> int:
    """Returns the last time that the store knew."""
    times = (tx.meta("frozen"), store_time.last_write(tx.db, tx.time))
    taken: int = max((at for at in times if at is not None), default=tx.now)
    # The seed's own retention covered the time asleep, and waking took the person's fresh consent.
    # Counting that time again would empty a memory whose seed rested.
    if postpone and tx.meta("resting") is None:
        consent.postpone(tx, since=taken, until=tx.now)
    if taken > tx.now:
        store_time.take_back(tx.db, tx.now)
    tx.run("DELETE FROM meta WHERE name = 'frozen'")
    consent.withdraw(tx)
    return min(taken, tx.now)


def _require_wanted(work: Path) -> None:
    if not (work / "wanted").exists():
        raise Refused("the memory was sealed again while it was waking: retry", ["harm"])


def _awake(store: Store, work: Path, woken: Copy, *others: Copy) -> State:
    """The state with this seed woken. Call it under the lock."""
    current = store.settle()
    _require_wanted(work)
    listed = {copy.seed: copy for copy in (*others, *current.copies)}
    expires = store.custody.time().calendar + store.custody.parameters.retention_ms
    known = listed.pop(woken.seed, woken)
    last = replace(woken, taken=max(known.taken, woken.taken), expires=known.expires or expires)
    # The woken seed is about to stop resting, so the next rolling checkpoint is due at once.
    return replace(current, copies=(*listed.values(), last), checkpointed=0)


def _put_back(
    store: Store, seed_id: str, woken: Path, fetched: Fetched, tether: NewTether | None
) -> None:
    """A damaged store cannot be copied under a new key, but one bad page must not cost the rest."""
    awake = _awake(store, woken.parent, Copy(seed_id, store.custody.time().now, None, False))
    if awake.store is not None:
        raise Corrupt(
            "that memory was damaged before it was sealed, and cannot be merged: "
            "run `deepseed memory seal` to get it back as it was, or wake it in another home"
        )

    def move(target: Path, _: Secret) -> None:
        woken.rename(target)
        if frozen.log_of(woken).exists():
            frozen.log_of(woken).rename(frozen.log_of(target))

    fetched.owe_close()
    store.install(awake, move, fetched.key, tether=tether)
    with suppress(Corrupt), store.connection() as (db, _):
        time, parameters = store.custody.time(), store.custody.parameters
        with db:
            db.execute("BEGIN")
            tx = Transaction(db, time.now, time.now, parameters, awake, time)
            _catch_up(tx, postpone=True)
            store_time.arrive(db, time, parameters.retention_ms)
    warn(
        "the memory was damaged before it was sealed, and is back as it was: "
        "copy out what can still be read"
    )


def _go_live(store: Store, thawed: _Thawed, fetched: Fetched, tether: NewTether | None) -> None:
    awake = _awake(store, thawed.path.parent, *thawed.copies)
    fetched.owe_close()
    if awake.store is None:
        store.install(
            awake, lambda target, _: thawed.path.rename(target), thawed.key, tether=tether
        )
    else:
        _rejoin(store, thawed)
        store.save(replace(state.read(store.folder), copies=awake.copies, checkpointed=0))
    with store.transaction() as tx:
        consent.withdraw(tx)
        consent.give(tx, "wake")
        if not awake.dormant:
            forgetting.drop_waiting(tx)
        tx.rewrite = bool(tx.meta("traces"))


def _rejoin(store: Store, thawed: _Thawed) -> None:
    path, key = thawed.path, thawed.key
    with store.connection() as (db, _), database.attached(db, path, key), store.transaction() as tx:
        # Bring the woken store's retention to this one's reckoning: either may be in Rest.
        resting = tx.column("SELECT value FROM other.meta WHERE name = 'resting'")
        theirs = next((since for since in resting if since is not None), thawed.now)
        tx.run("UPDATE other.items SET expires = expires + ?", tx.horizon - theirs)
        tx.run("UPDATE other.records SET expires = expires + ?", tx.horizon - theirs)
        if any(since is not None for since in resting):
            tx.set_meta("resting", tx.horizon)
        merge_stores.merge(tx)
        copies.take_over(tx)
        store_time.doubt_all(tx.db, tx.time, tx.now, tx.parameters.retention_ms)
