"""The life cycle of the store, shared by every thread and process of one participant.

The folder holds `state.json`, and `NAME.db` and `NAME.key` for the store that it names. A new store
takes over by one atomic write of that file, which also names the store to destroy. A name is
never used twice, so a process that still has an old store open cannot disturb the new one.
"""

import os
import secrets
import shutil
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seed.files import frozen
from seed.keys.tethered_key import TetheredKey
from seed.memory.store import darkening, database, idle, runs, state, store_time
from seed.memory.store.custody import Custody, NewTether
from seed.memory.store.database import Connection, Transaction
from seed.memory.store.state import State
from seedwire import files, forking
from seedwire.crypto.secret import Secret
from seedwire.errors import (
    Corrupt,
    DeepSeedError,
    Dormant,
    Erased,
    Invalid,
    Unavailable,
    disk_errors,
)

_STEPS_BETWEEN_LOOKS = 20_000  # SQLite instructions: a millisecond or so
_LONGEST_LOG = 8 << 20  # bytes; going dark flushes the log, so it has to stay short
_WATCH_EVERY = 30.0  # seconds, between looks at whether an idle process must drop a tether's secret

# While a folder has the file `closing`, its store is going dark, and whoever holds the lock finishes
# that. If the disk would not take the file, this process still knows.
_unmarked: set[Path] = set()


def _is_closing(marker: Path) -> bool:
    return marker in _unmarked or marker.exists()


def _look(reference: "weakref.ref[Store]") -> None:
    if store := reference():
        store.look_at_secret()


class Store:
    def __init__(self, folder: Path, custody: Custody, attend: Callable[["Store"], None]) -> None:
        """`attend` is called before each use, with no lock held. It may call the nodes."""
        self.folder = folder.absolute()
        self.custody = custody
        self._attend = attend
        self._closing = frozen.closing_mark(self.folder)
        self._threads = threading.RLock()
        self._holder: int | None = None  # the thread that has the folder's lock
        self._db: Connection = None
        self._opened: tuple[object, ...] | None = None
        self._cache: dict[str, Any] = {}
        self._current: Transaction | None = None
        self._watch: threading.Timer | None = None
        forking.close_before_fork(self, Store.close)

    @property
    def is_closing(self) -> bool:
        return _is_closing(self._closing)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with forking.guarded(), self._threads:
            if self._holder is not None:
                yield
                return
            if not self.folder.is_dir():
                if not self.folder.parent.is_dir():
                    raise Erased("this participant's vault has been removed")
                with disk_errors():
                    files.make_folder(self.folder)
            with files.locked(self.folder):
                self._holder = threading.get_ident()
                try:
                    self._drop_overdue()
                    yield
                finally:
                    self._holder = None
                    self._keep_watch()

    def _drop_overdue(self) -> None:
        if self.custody.tether.is_overdue:
            self.close()
            self.custody.tether.drop()

    def _keep_watch(self) -> None:
        if self.custody.tether.is_held and not (self._watch and self._watch.is_alive()):
            self._watch = threading.Timer(_WATCH_EVERY, _look, [weakref.ref(self)])
            self._watch.daemon = True
            with suppress(RuntimeError):  # no thread is to be had
                self._watch.start()

    def look_at_secret(self) -> None:
        """For a process that makes no call. One that is in a call does this when it ends."""
        with forking.guarded(), self._threads:
            self._drop_overdue()
            if self._watch is threading.current_thread():
                self._watch = None
            self._keep_watch()

    @contextmanager
    def using(self) -> Iterator[None]:
        """`exclusive`, for a call of the user's."""
        if self._holder != threading.get_ident() and not self.is_closing:
            with forking.guarded():
                self._attend(self)
            self._begin_if_tethered()
        with self.exclusive():
            yield

    def _begin_if_tethered(self) -> None:
        """The first use begins a store under the lock. A tethered one has to be begun before that."""
        is_wanted = self.custody.tether.is_wanted
        if is_wanted and not self.is_closing and state.read(self.folder).is_unused:
            self.begin(unless_dark=True)

    def begin(self, *, unless_dark: bool = False) -> None:
        """Start a fresh store, unless one is live."""
        with self.tether_if_wanted() as tether, self.exclusive():
            current = self.settle()
            if current.store is None and not (unless_dark and current.dark):
                self.start(current, tether)

    @contextmanager
    def tether_if_wanted(self) -> Iterator[NewTether | None]:
        """For a store that is about to begin or wake. It calls the nodes, so take no lock first."""
        if not self.custody.tether.is_wanted or self.settle().store:
            yield None
            return
        with disk_errors(), self.custody.tether.new(whole=False) as tether:
            yield tether

    @contextmanager
    def connection(self) -> Iterator[tuple[Connection, State]]:
        """The live store, outside any transaction. Going dark interrupts long work on it."""
        with self.using():
            self.refuse_in_batch()
            current = self.settle()
            if current.dark:
                runs.began_in(self.folder, lambda: runs.NO_STORE)
                raise self.asleep(current)
            if current.store is None:
                current = self.start(current)
            try:
                with database.checked():
                    db = self._connect(current)
                    yield db, self.keep_fallback(current)
            except DeepSeedError:
                if self.is_closing:
                    raise self.asleep(self.settle()) from None
                raise

    @contextmanager
    def transaction(self, *, durable: bool = True, use: bool = True) -> Iterator[Transaction]:
        """All or nothing. One that is not `durable` can be lost to a power cut, but not a crash.

        One that is not a `use` leaves the idle time running.
        """
        with self.using():
            if self._current is not None:
                with self._nested(self._current):
                    yield self._current
                return
            with self.connection() as (db, current):
                time, parameters = self.custody.time(), self.custody.parameters
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                with self._atomic(db, "BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"):
                    now = store_time.begin(db, time, parameters.retention_ms)
                    horizon = database.set_moment(db, now)
                    changes = db.total_changes
                    tx = Transaction(db, now, horizon, parameters, current, time, self._cache)
                    began = runs.began_in(self.folder, tx.store_id)
                    tx.is_overtaken = any(each != tx.store_id() for each in began)
                    self._current = tx
                    try:
                        yield tx
                    finally:
                        self._current = None
                    self._require_open(db)
                    if db.total_changes != changes:
                        store_time.record(db, time, now)
                if use and current.idle:
                    self._note_use()
                if tx.rewrite:
                    database.reindex(db)
                    self.install(current, lambda path, key: database.copy(db, path, key))
                elif durable and self._path(current, "db-wal").stat().st_size > _LONGEST_LOG:
                    with suppress(Unavailable), database.checked():  # the write itself stands
                        database.flush(db)

    def _require_open(self, db: Connection) -> None:
        with forking.guarded():  # which refuses a child that was forked inside the transaction
            if self._db is not db:  # the caller's own batch sealed the memory
                raise self.asleep(state.read(self.folder))

    @contextmanager
    def _nested(self, tx: Transaction) -> Iterator[None]:
        self._require_open(tx.db)
        self.give_way()
        undo = ("ROLLBACK TO call", "RELEASE call")
        with database.checked(), self._atomic(tx.db, "SAVEPOINT call", "RELEASE call", *undo):
            yield

    @contextmanager
    def _atomic(self, db: Connection, begin: str, commit: str, *undo: str) -> Iterator[None]:
        db.execute(begin)
        try:
            yield
            self._require_open(db)
            db.execute(commit)
        except BaseException:
            self._cache.clear()
            if self._db is db and not forking.is_spoiled() and db.in_transaction:
                for statement in undo:
                    db.execute(statement)
            raise

    def give_way(self) -> None:
        """For long work inside a transaction, which must not keep a Harm Spike waiting."""
        if self.is_closing:
            raise Dormant("the memory is going dark: `deepseed memory status` shows its seed")

    @contextmanager
    def leaving_no_trace(self) -> Iterator[None]:
        """Around a large transaction: the log would keep the pages of one that is rolled back."""
        with self.using():
            try:
                yield
            except BaseException:
                if self._db is not None and self._current is None and not forking.is_spoiled():
                    with suppress(DeepSeedError), database.checked():
                        database.flush(self._db)
                raise

    def refuse_in_batch(self) -> None:
        with forking.guarded(), self._threads:
            if self._current is not None:
                raise Invalid("this cannot be done inside a batch: end the batch first")

    @disk_errors()
    def settle(self) -> State:
        """Finish going dark if that was begun or is due, and return the state."""
        with self.exclusive():
            if self.is_closing or self._idle(current := state.read(self.folder)):
                if not self.is_closing:
                    self.custody.check_in_if_stale()
                try:
                    return self._go_dark()
                except DeepSeedError as error:
                    raise Dormant(str(error)) from error
            if current.store is None or self._opened != self._identity(current):
                self.close()
                self.sweep(current)
                if any(path.stem != current.store for path in self.folder.glob("*.key")):
                    raise Corrupt(
                        f"{self.folder} holds a store that its state.json does not name. "
                        f"Restore the whole folder, or {state.RESCUE}"
                    )
            return current

    @disk_errors()
    def go_dark(self) -> str | None:
        """Seal the live store, with no network. Returns its seed's id, or None if none was live."""
        if not self.folder.exists():
            return None
        before = []
        with suppress(DeepSeedError, OSError):
            before = state.read(self.folder).dormant
        self._begin_closing()  # before the lock, so that whoever holds it gives way
        with self.exclusive():
            after = self._go_dark().dormant
        return after[-1] if after and after[-1] not in before else None

    def destroy_key(self) -> None:
        """While `go_dark` waits for the lock, leave nothing on the disk that opens the store."""
        if self.is_closing:
            darkening.destroy_key(self.folder, self.custody)

    def _begin_closing(self) -> None:
        try:
            frozen.mark_closing(self.folder, self.custody.time().now)
        except OSError:
            _unmarked.add(self._closing)

    def _go_dark(self) -> State:
        self._begin_closing()
        self.close()  # this abandons any open transaction
        try:
            for wanted in self.folder.glob("*.work/wanted"):
                wanted.unlink(missing_ok=True)
            with suppress(OSError):
                files.sync_folder(self.folder)  # so that a power cut does not undo the decision
            current = darkening.seal_all(self.folder, self.custody, self._overdue())
        except (DeepSeedError, OSError) as error:
            kind = type(error) if isinstance(error, Corrupt | Invalid) else Unavailable
            raise kind(
                f"the memory is closed, but not sealed: {error}. Whoever has this disk can still "
                "read it. Fix that, then run `deepseed memory seal`"
            ) from error
        self._end_closing()
        return current

    def _overdue(self) -> int:
        """For how long the memory should have been dark, as when the machine was off meanwhile."""
        time, since, due = self.custody.time(), 0, None
        with suppress(OSError):
            since = files.time_of(self._closing)
        with suppress(DeepSeedError, OSError):
            due = idle.due_at(self.folder, state.read(self.folder))
        return max(abs(time.now - since), time.calendar - (due or time.calendar))

    def _end_closing(self) -> None:
        _unmarked.discard(self._closing)
        with suppress(OSError):  # a later call then finds nothing to seal, and tries again
            self._closing.unlink()
            files.sync_folder(self.folder)

    @disk_errors()
    def destroy(self) -> None:
        """For a store that must be erased, and cannot be sealed first."""
        with self.exclusive():
            self.close()
            self.custody.tether.keep_only(())
            darkening.destroy(self.folder)
            self.custody.drop_fallbacks(keep=None)
            self._end_closing()

    def start(self, current: State, tether: NewTether | None = None) -> State:
        create = partial(database.create, owner=self.custody.owner)
        return self.install(current, create, tether=tether)

    @disk_errors()
    def install(
        self,
        current: State,
        fill: Callable[[Path, Secret], object],
        key: Secret | None = None,
        *,
        tether: NewTether | None = None,
        untether: bool = False,
    ) -> State:
        """Make a new store under a new key the live one, and destroy the key of the last.

        It is under the last one's tether, unless it gets a new `tether` or is to `untether`.
        """
        seed = None if untether else state.tether_of(self.folder, current.store)
        if not (current.store or tether) and self.custody.tether.is_wanted:
            raise Unavailable("this home's memory must be tethered, and is not yet: try again")
        name, before = secrets.token_hex(8), state.read(self.folder)
        self.sweep(before)
        state.write(self.folder, replace(before, discard=name))  # unless it is finished
        following = replace(current, store=name, discard=current.store, dark=False)
        key = key or Secret.random()
        try:
            with database.checked():
                fill(self._path(following, "db"), key)
            if tether or untether:
                database.note_tether(self._path(following, "db"), key, self.custody.owner, tether)
            if tether:
                seed = tether.seed
                tether.keep()
                self.custody.tether.want(True)
            stored = self.custody.tether.wrap(seed, key) if seed else key
            state.write_key(self._path(following, "key"), stored)
            following = self._with_new_fallback(following, key, stored)
            self.save(following, use=current.store is None)
        finally:
            self.close()
            self.sweep(after := state.read(self.folder))
            self.custody.drop_fallbacks(keep=after.fallback)
        return following

    def keep_fallback(self, current: State) -> State:
        """Make the live store a new fallback if it needs one. Call it under the lock."""
        old = current.fallback
        is_sound = old and current.terms == self.custody.terms() and self.custody.has_fallback(old)
        if current.store is None or is_sound:
            return current
        # On a full disk, or with a tether that does not open, the old one is better than none.
        with suppress(Unavailable, Dormant, OSError):
            try:
                key = self._unwrapped(stored := state.read_key(self._path(current, "key")))
                if old and not darkening.fits(self._path(current, "db"), key, self.custody):
                    raise Corrupt(
                        f"the store in {self.folder} or its key is damaged. "
                        f"Restore the folder, or {state.RESCUE}"
                    )
                state.write(self.folder, self._with_new_fallback(current, key, stored))
            finally:
                current = state.read(self.folder)
                self.custody.drop_fallbacks(keep=current.fallback)
        return current

    def _with_new_fallback(
        self, current: State, key: Secret, stored: Secret | TetheredKey
    ) -> State:
        terms = self.custody.terms()  # first, so that a change meanwhile is noticed next time
        fallback = darkening.prepare(self.custody, key, stored, current.fallback)
        return replace(current, fallback=fallback, terms=terms)

    @disk_errors()
    def save(self, current: State, *, use: bool = True) -> None:
        if use:  # first, or a crash would leave a woken store looking idle
            self._note_use()
        state.write(self.folder, current)

    @contextmanager
    def workspace(self) -> Iterator[Path]:
        """A folder for work done outside the lock. Going dark removes the file `wanted` from it."""
        work = self.folder / f"{secrets.token_hex(8)}.work"
        with self.exclusive():
            self.settle()
            work.mkdir(0o700)
            (work / "wanted").touch(0o600)
            in_use = files.locked(work)
            in_use.__enter__()  # taken under the store's lock, and kept beyond it
        try:
            yield work
        finally:
            with self.exclusive():
                shutil.rmtree(work)
                in_use.__exit__(None, None, None)

    def sweep(self, current: State) -> None:
        darkening.finish(self.folder, self.custody, current)

    def asleep(self, current: State) -> Dormant | Erased:
        """The error for a call that finds the memory dark."""
        start = "begin a fresh one with `deepseed memory start`"
        if kept := [seed for seed in current.dormant if not self.custody.is_gone(seed)]:
            short = kept[-1][:12]
            wake = f"run `deepseed wake request {short}` and later `deepseed memory wake {short}`"
            if tether := self.custody.tether.seed_behind(kept[-1]):
                wake += f" (if `deepseed sync` cannot deliver that seed, wake {tether[:12]})"
            return Dormant(f"the memory is dormant: {wake}, or {start}")
        others = any(not (c.dormant or self.custody.is_gone(c.seed)) for c in current.copies)
        older = "wake an older copy that `deepseed memory status` lists, or " if others else ""
        # Another device may have sealed it since, and a damaged `state.json` loses the list.
        return Erased(
            "the memory was erased or composted, unless `deepseed list` shows a seed of it: "
            + older
            + start
        )

    def release(self) -> None:
        """Close the file, unless it is in use: one participant must never wait for another."""
        if forking.is_spoiled():
            return
        with forking.guarded():
            if self._threads.acquire(blocking=False):
                try:
                    if self._current is None:
                        self.close()
                        self.custody.tether.drop()
                        if self._watch:
                            self._watch.cancel()
                            self._watch = None
                finally:
                    self._threads.release()

    def close(self) -> None:
        if forking.is_spoiled():
            return
        with self._threads:
            db, self._db, self._opened = self._db, None, None
            self._cache = {}
            if db is not None:
                db.close()

    def _connect(self, current: State) -> Connection:
        if self._db is None:
            key = self._unwrapped(state.read_key(self._path(current, "key")))
            self._db = database.connect(self._path(current, "db"), key, self.custody.owner)
            self._db.set_progress_handler(partial(_is_closing, self._closing), _STEPS_BETWEEN_LOOKS)
            self._opened = self._identity(current)
        return self._db

    def _unwrapped(self, key: Secret | TetheredKey) -> Secret:
        if isinstance(key, Secret):
            return key
        self.custody.tether.open(key.seed, gives_up=lambda: self.is_closing)
        return self.custody.tether.unwrap(key)

    def _identity(self, current: State) -> tuple[object, ...]:
        """When this changes, the file must be opened again.

        A restored backup has the same name, and writes to the file that it replaced are lost. And
        a connection that was made on a read-only disk never writes.
        """
        path = self._path(current, "db")
        try:
            return current.store, path.stat().st_ino, os.access(path, os.W_OK)
        except FileNotFoundError:
            return (current.store,)

    def _path(self, current: State, suffix: str) -> Path:
        return self.folder / f"{current.store}.{suffix}"

    def _note_use(self) -> None:
        idle.note_use(self.folder, self.custody.time().calendar)

    def _idle(self, current: State) -> bool:
        return bool(current.idle) and idle.is_due(
            self.folder, current, self.custody.time().calendar
        )
