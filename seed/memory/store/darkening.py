"""Going dark: the live store becomes a seed in the outbox, and its key is destroyed.

It must work on a full disk and with damaged files, so a live store always has a fallback: a seed
that lacks only the store. With the folder locked, the steps are:

1. Fold the log into the store, and make a fresh seed in place of the fallback. Either may fail.
2. Rename `NAME.key` to `NAME.SEED.sealed`. From here the store is dark, whatever `state.json` says.
3. Move the store and its log into the seed's folder.
4. Overwrite the key, and the box with which t nodes' parts would open a tethered one.
5. Write `state.json` and remove the renamed file, now or once there is room.

A store that was begun beside a dormant one, and holds nothing, is destroyed instead.

After a crash, `finish` repeats steps 3 to 5. Steps 2 to 4 need no free space and read no key.
A tethered store whose secret is not in RAM goes dark with its fallback. Only if that is damaged
are the nodes called.
"""

import shutil
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from seed.keys.tethered_key import TetheredKey
from seed.memory.store import database, state, store_time
from seed.memory.store.custody import Custody
from seed.memory.store.database import Foreign
from seed.memory.store.state import Copy, State
from seedwire import files
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, DeepSeedError


def seal_all(folder: Path, custody: Custody, overdue: int) -> State:
    """Seal the live store, and any that a damaged or restored `state.json` does not name.

    It should have gone dark `overdue` milliseconds ago, so that time does not age its items.
    """
    try:
        current = state.read(folder)
    except Corrupt:
        current = _rescued(folder, custody)
    finish(folder, custody, current)
    strays = [key.stem for key in folder.glob("*.key") if key.stem != current.store]
    strays = [name for name in strays if (folder / f"{name}.db").exists()]
    if current.store and ((folder / f"{current.store}.db").exists() or not strays):
        current = _seal(folder, custody, current, overdue)
    for name in strays:
        fallback = _fallback_of(folder / f"{name}.key", custody)
        current = replace(current, store=name, dark=False, fallback=fallback)
        state.write(folder, current)
        current = _seal(folder, custody, current, overdue)
    with suppress(OSError):
        custody.drop_fallbacks(keep=None)
    return current


def _fallback_of(key_file: Path, custody: Custody) -> str | None:
    """A tethered store may be unable to make a new one, so the one that it had is looked for."""
    with suppress(Corrupt, OSError):
        if isinstance(key := state.read_key(key_file), TetheredKey):
            return custody.tether.fallback_of(key)
    return None


def prepare(
    custody: Custody, key: Secret, stored: Secret | TetheredKey, replacing: str | None
) -> str:
    """Make a fallback. `stored` is the key as its file has it."""
    seed = custody.prepare(key, replacing=replacing)
    if isinstance(stored, TetheredKey):
        custody.tether.leave_with(seed, stored)
    return seed


def _rescued(folder: Path, custody: Custody) -> State:
    """A state in place of a damaged one. The settings are lost."""
    now, marks = custody.time().calendar, state.marks(folder)
    current = State(
        dark=True, copies=tuple(Copy(state.seed_of(mark), now, None, True) for mark in marks)
    )
    state.write(folder, current)
    return current


def _seal(folder: Path, custody: Custody, current: State, overdue: int) -> State:
    store, key_file = folder / f"{current.store}.db", folder / f"{current.store}.key"
    database.require(store)
    time, seed = custody.time(), current.fallback
    taken = time.now
    try:
        stored = key = state.read_key(key_file)
        if isinstance(key, TetheredKey):
            if not (seed and custody.is_fallback_whole(seed)):
                custody.tether.open(key.seed)  # the one way left to make a seed that wakes
            key = custody.tether.unwrap(key)
        if any(not custody.is_gone(each) for each in current.dormant) and _is_blank(
            store, key, custody
        ):
            return _discard(folder, custody, current)
        frozen_at = _freeze(store, key, custody, overdue)
        taken = frozen_at or taken
        if frozen_at or not seed or not custody.has_fallback(seed) or fits(store, key, custody):
            seed = prepare(custody, key, stored, seed)
    except Foreign:
        raise
    except (DeepSeedError, OSError):
        if seed is None or not custody.has_fallback(seed):
            raise
    mark = state.mark_for(folder, store.stem, seed)
    try:
        key_file.rename(mark)
    except FileNotFoundError:
        mark.touch(0o600)
    lifetime = None
    with suppress(DeepSeedError, OSError):  # a damaged keyring must not stop us now
        lifetime = custody.lifetime()
    expires = None if lifetime is None else time.calendar + lifetime
    dark = current.darkened(Copy(seed, taken, expires, dormant=True))
    finish(folder, custody, dark)
    return dark


def _is_blank(path: Path, key: Secret, custody: Custody) -> bool:
    """Whether a seed of the store would hold nothing. In any doubt it is not."""
    tables = ("items", "records", "tombstones", "consolidations", "consents")
    # A name with a colon is about another seed, such as its tether's, which a wake must let go.
    rows = " UNION ALL ".join(f"SELECT 1 FROM {each}" for each in tables)  # noqa: S608
    query = f"{rows} UNION ALL SELECT 1 FROM meta WHERE name GLOB '*:*' LIMIT 1"  # noqa: S608
    with (
        suppress(DeepSeedError, OSError),
        database.checked(),
        closing(database.connect(path, key, custody.owner)) as db,
    ):
        return not db.execute(query).fetchall()
    return False


def _discard(folder: Path, custody: Custody, current: State) -> State:
    """Back to how it was before this store began. If that cannot be written, it is sealed."""
    dark = replace(current, store=None, discard=current.store, dark=True, fallback=None, terms="")
    state.write(folder, dark)
    with suppress(DeepSeedError, OSError):  # the next call sweeps again
        finish(folder, custody, dark)
    return dark


def fits(store: Path, key: Secret, custody: Custody) -> bool:
    """False if the key does not open the store. The fallback may then have the only sound copy."""
    try:
        with database.checked():
            database.connect(store, key, custody.owner).close()
    except DeepSeedError as error:
        return not isinstance(error, Corrupt)
    return True


def destroy_key(folder: Path, custody: Custody) -> None:
    """Step 4 ahead of the rest, and with no lock, while something else keeps that.

    The fallback has the key, and is never dropped before another is in its place. Whoever gets the
    lock next finds the key file damaged, and so seals the store with the fallback.
    """
    current = state.read(folder)
    if current.store and current.fallback and custody.is_fallback_whole(current.fallback):
        with suppress(FileNotFoundError):  # the lock's holder has come to step 2 meanwhile
            files.overwrite(folder / f"{current.store}.key")
        custody.tether.keep_only(())


def _freeze(path: Path, key: Secret, custody: Custody, overdue: int) -> int | None:
    """Record the time in the store, fold its log in, and return that time.

    None if that fails. The log is then sealed too, and the store's last write has recorded a time.
    """
    try:
        with database.checked(), closing(database.connect(path, key, custody.owner)) as db:
            now = store_time.peek(db, custody.time())
            # A second name may be a seed's, left by a crash of the first release: it must not change.
            if path.stat().st_nlink == 1:
                db.execute("PRAGMA synchronous = NORMAL")  # the flush below syncs
                db.execute("INSERT OR REPLACE INTO meta VALUES ('frozen', ?)", (now - overdue,))
            database.flush(db)
    except Foreign:
        raise
    except (DeepSeedError, OSError):
        return None
    return now


def finish(folder: Path, custody: Custody, current: State) -> None:
    """Complete going dark, destroy the discarded store, and clear what a crash left half made."""
    keys = [key.stem for key in folder.glob("*.key") if key.stem != current.discard]
    try:
        tethers = {state.tether_of(folder, name) or "" for name in keys} - {""}
    except (Corrupt, OSError):
        pass  # the key may yet be restored, and going dark does not need it
    else:
        custody.tether.keep_only(tethers)
    for mark in state.marks(folder):
        _hand_over(folder, custody, mark)
        try:
            if state.stored(folder).store == state.store_of(mark):
                state.write(folder, current)
        except OSError:
            return  # the mark goes on saying so
        mark.unlink()
    if current.discard:
        files.shred(folder / f"{current.discard}.key")
    for path in list(folder.iterdir()):
        if state.store_of(path) == current.discard:
            path.unlink(missing_ok=True)
        elif path.suffix == ".partial":
            files.shred(path)
        elif path.suffix == ".work":
            with files.locked(path, wait=False) as abandoned:
                if abandoned:
                    shutil.rmtree(path)


def _hand_over(folder: Path, custody: Custody, mark: Path) -> None:
    store = folder / f"{state.store_of(mark)}.db"
    if not (store.exists() or any(mark.read_bytes())):
        custody.darken(state.seed_of(mark), store)
        return
    files.sync_folder(
        folder
    )  # the mark first, or a power cut could leave a live store with no file
    custody.darken(state.seed_of(mark), store)
    if store.exists():
        raise Corrupt(
            f"the outbox has lost the seed that {store} was to become: "
            f"rename {mark.name} to {store.stem}.key, then run `deepseed memory seal`"
        )
    files.sync_folder(folder)
    try:
        files.overwrite(mark)
    except OSError:  # a full disk that copies on write
        with mark.open("wb") as file:
            files.sync(file)


def destroy(folder: Path) -> None:
    """Destroy whatever store is here, in whatever condition, and leave the memory dark."""
    for path in (*folder.glob("*.key"), *state.marks(folder), *folder.glob("*.partial")):
        files.shred(path)
    for path in folder.glob("*.db*"):
        path.unlink()
    current = State()
    with suppress(DeepSeedError):
        current = state.stored(folder)
    state.write(folder, replace(current, store=None, dark=True, fallback=None, terms=""))
