"""The life cycle of the store, shared by every thread and process of one participant.

The folder holds `state.json`, and `NAME.db` and `NAME.key` for the store that it names. Each change
of state is one atomic write of that file, which also names the store to destroy. A name is
never used twice, so a process that still has an old store open cannot disturb the new one.
"""

import os
import secrets
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seed.memory import database, state
from seed.memory.database import Connection, Foreign, Transaction
from seed.memory.seam import Custody
from seed.memory.state import Copy, State
from seedwire import files
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Erased, Invalid, disk_errors
from seedwire.secret import Secret

LABEL = "live memory"
_STEPS_BETWEEN_LOOKS = 20_000  # SQLite instructions: a millisecond or so
_LONGEST_LOG = 8 << 20  # bytes; going dark must flush the log, so it has to stay short


class Store:
    def __init__(self, folder: Path, custody: Custody) -> None:
        self.folder = folder.absolute()
        self.custody = custody
        # While this file exists the store is going dark, and whoever holds the lock finishes that.
        self._closing = self.folder / "closing"
        self._spike = self.folder / "spike"  # beside it, if a Harm Spike is the cause
        self._threads = threading.RLock()
        self._held = False
        self._db: Connection = None
        self._opened: tuple[str | None, int] | None = None
        self._cache: dict[str, Any] = {}
        self._current: Transaction | None = None

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._threads:
            if self._held:
                yield
                return
            if not self.folder.is_dir():
                if not self.folder.parent.is_dir():
                    raise Erased("this participant's vault has been removed")
                files.make_folder(self.folder)
            with files.locked(self.folder):
                self._held = True
                try:
                    yield
                finally:
                    self._held = False

    @contextmanager
    def connection(self) -> Iterator[tuple[Connection, State]]:
        """The live store, outside any transaction. Going dark interrupts long work on it."""
        with self.exclusive():
            self.refuse_in_batch()
            current = self.settle()
            if current.dark:
                raise _dormant(current)
            if current.store is None:
                current = self.start(current)
            try:
                with database.checked():
                    yield self._connect(current), current
            except DeepSeedError:
                if self._closing.exists():
                    raise _dormant(self.settle()) from None
                raise

    @contextmanager
    def transaction(self, *, durable: bool = True, use: bool = True) -> Iterator[Transaction]:
        """All or nothing. One that is not `durable` can be lost to a power cut, but not a crash.

        One that is not a `use` leaves the idle time running.
        """
        with self.exclusive():
            if self._current is not None:
                with self._nested(self._current):
                    yield self._current
                return
            with self.connection() as (db, current):
                now = self.custody.clock.wall()
                db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                with self._atomic(db, "BEGIN IMMEDIATE", "COMMIT", "ROLLBACK"):
                    horizon = database.set_moment(db, now)
                    tx = Transaction(
                        db, now, horizon, self.custody.parameters, current, self._cache
                    )
                    self._current = tx
                    try:
                        yield tx
                    finally:
                        self._current = None
                if use and current.idle:
                    self._note_use()
                if tx.rewrite:
                    database.reindex(db)
                    self.install(current, lambda path, key: database.copy(db, path, key))
                elif durable and self._path(current, "db-wal").stat().st_size > _LONGEST_LOG:
                    database.flush(db)

    @contextmanager
    def _nested(self, tx: Transaction) -> Iterator[None]:
        if self._db is not tx.db or self._closing.exists():
            raise _dormant(state.read(self.folder))
        undo = ("ROLLBACK TO call", "RELEASE call")
        with database.checked(), self._atomic(tx.db, "SAVEPOINT call", "RELEASE call", *undo):
            yield

    @contextmanager
    def _atomic(self, db: Connection, begin: str, commit: str, *undo: str) -> Iterator[None]:
        db.execute(begin)
        try:
            yield
            if self._db is not db:  # the caller's own batch sealed the memory
                raise _dormant(state.read(self.folder))
            db.execute(commit)
        except BaseException:
            self._cache.clear()
            if self._db is db and db.in_transaction:
                for statement in undo:
                    db.execute(statement)
            raise

    def give_way(self) -> None:
        """For long work inside a transaction, which must not keep a Harm Spike waiting."""
        if self._closing.exists():
            raise _dormant(state.read(self.folder))

    @contextmanager
    def leaving_no_trace(self) -> Iterator[None]:
        """Around a large transaction: the log would keep the pages of one that is rolled back."""
        with self.exclusive():
            try:
                yield
            except BaseException:
                if self._db is not None and self._current is None:
                    with suppress(DeepSeedError), database.checked():
                        database.flush(self._db)
                raise

    def refuse_in_batch(self) -> None:
        with self._threads:
            if self._current is not None:
                raise Invalid("this cannot be done inside a batch: end the batch first")

    @disk_errors()
    def settle(self) -> State:
        """Finish going dark if that was begun or is due, and return the state."""
        with self.exclusive():
            current = state.read(self.folder)
            if self._closing.exists() or self._idle(current):
                try:
                    return self._go_dark()
                except (DeepSeedError, OSError) as error:
                    raise Dormant(
                        f"the memory is closed, but is not sealed yet: {error}. "
                        "Fix that, then run `deepseed memory seal`"
                    ) from error
            if self._opened != (current.store, os.getpid()):
                self.close()
                self.sweep(current)
                if any(path.stem != current.store for path in self.folder.glob("*.key")):
                    raise Corrupt(
                        f"{self.folder} holds a store that its state.json does not name. "
                        "Restore the whole folder, or move it away and wake a checkpoint"
                    )
            return current

    @disk_errors()
    def go_dark(self, *, spike: bool = False) -> str | None:
        """Seal the live store, with no network. Returns its seed's id, or None if none was live."""
        if not self.folder.exists():
            return None
        try:
            before = state.read(self.folder).dormant
        finally:  # so that mending a damaged state does not bring the memory back live
            if spike:
                self._spike.touch(0o600)
            self._closing.touch(0o600)  # before the lock, so that whoever holds it gives way
        with self.exclusive():
            after = self._go_dark().dormant
        return after[-1] if after and after[-1] not in before else None

    def _go_dark(self) -> State:
        self._closing.touch(0o600)
        # Durable before the outbox links the file, which must never be written to again.
        files.sync_folder(self.folder)
        self.close()  # this abandons any open transaction
        current = state.read(self.folder)
        self.sweep(current)
        if current.store is not None:
            now, frozen = self.custody.clock.wall(), self._path(current, "db")
            seed = self.custody.darkened(frozen)
            if seed is None:
                key = state.read_key(self._path(current, "key"))
                spike = self._spike.exists()
                try:
                    _freeze(frozen, key, self.custody.owner, now)
                except Corrupt as error:
                    # The key would still open the sound pages, so a spike seals the file as it is.
                    if not spike or isinstance(error, Foreign) or not _is_self_contained(frozen):
                        raise
                seed = self.custody.darken(frozen, key, label=LABEL, spike=spike)
            copy = Copy(seed, now, now + self.custody.parameters.retention_ms, dormant=True)
            copies = (*current.copies, copy)
            current = replace(current, store=None, discard=current.store, dark=True, copies=copies)
            state.write(self.folder, current)
        for wanted in self.folder.glob("*.work/wanted"):
            wanted.unlink(missing_ok=True)
        self.sweep(current)
        self._spike.unlink(missing_ok=True)
        self._closing.unlink(missing_ok=True)
        files.sync_folder(self.folder)
        return current

    def start(self, current: State) -> State:
        return self.install(current, partial(database.create, owner=self.custody.owner))

    @disk_errors()
    def install(
        self, current: State, fill: Callable[[Path, Secret], object], key: Secret | None = None
    ) -> State:
        """Make a new store under a new key the live one, and destroy the key of the last."""
        name, before = secrets.token_hex(8), state.read(self.folder)
        self.sweep(before)
        state.write(self.folder, replace(before, discard=name))  # unless it is finished
        following = replace(current, store=name, discard=current.store, dark=False)
        key = key or Secret.random()
        try:
            with database.checked():
                fill(self._path(following, "db"), key)
            state.write_key(self._path(following, "key"), key)
            self.save(following, use=current.store is None)
        finally:
            self.close()
            self.sweep(state.read(self.folder))
        return following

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
        """Destroy the discarded store, key first, and whatever a crash has left half made."""
        if current.discard:
            files.shred(self.folder / f"{current.discard}.key")
        for path in list(self.folder.iterdir()):
            if path.stem == current.discard:
                path.unlink(missing_ok=True)
            elif path.suffix == ".partial":
                files.shred(path)
            elif path.suffix == ".work":
                with files.locked(path, wait=False) as abandoned:
                    if abandoned:
                        shutil.rmtree(path)

    def release(self) -> None:
        """Close the file, unless it is in use: one participant must never wait for another."""
        if self._threads.acquire(blocking=False):
            try:
                if self._current is None:
                    self.close()
            finally:
                self._threads.release()

    def close(self) -> None:
        with self._threads:
            db, self._db, self._opened = self._db, None, None
            self._cache = {}
            if db is not None:
                db.close()

    def _connect(self, current: State) -> Connection:
        if self._db is None:
            key = state.read_key(self._path(current, "key"))
            self._db = database.connect(self._path(current, "db"), key, self.custody.owner)
            self._db.set_progress_handler(self._closing.exists, _STEPS_BETWEEN_LOOKS)
            self._opened = (current.store, os.getpid())
        return self._db

    def _path(self, current: State, suffix: str) -> Path:
        return self.folder / f"{current.store}.{suffix}"

    # The time of the last use is an empty file's modification time: keeping it needs no write.
    def _note_use(self) -> None:
        now, mark = self.custody.clock.wall() * 1_000_000, self.folder / "used"
        mark.touch(0o600)
        os.utime(mark, ns=(now, now))

    def _idle(self, current: State) -> bool:
        mark = self.folder / "used"
        if not current.idle or current.store is None or not mark.exists():
            return False
        used = mark.stat().st_mtime_ns // 1_000_000
        return self.custody.clock.wall() - used >= current.idle


def _freeze(path: Path, key: Secret, owner: str, now: int) -> None:
    with database.checked():
        db = database.connect(path, key, owner)
        try:
            db.execute("PRAGMA synchronous = NORMAL")  # the flush below syncs
            db.execute("INSERT OR IGNORE INTO meta VALUES ('frozen', ?)", (now,))
            database.flush(db)
        finally:
            db.close()


def _is_self_contained(path: Path) -> bool:
    log = path.with_suffix(".db-wal")
    return path.exists() and not (log.exists() and log.stat().st_size)


def _dormant(current: State) -> Dormant:
    if current.dormant:
        step = f"wake it with `deepseed memory wake {current.dormant[-1][:12]}`, or begin"
    else:
        step = "begin"
    return Dormant(f"the memory is dormant: {step} a fresh one with `deepseed memory start`")
