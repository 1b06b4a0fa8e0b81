"""The host's own records: its seeds' deeds, statements that wait for delivery, and harm signals."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from governance.rules.seeds.statements import BODIES
from seed.home import spare_queue
from seed.home.idle_connections import IdleConnections
from seedwire import files, forking
from seedwire.errors import Corrupt, Unavailable
from seedwire.v1.signed_pb2 import KIND_ERASURE, Fact, Signed

FORMAT = 1

REBUILT = "rebuilt"
"""A setting, present while this catalogue may lack seeds that a damaged or deleted one listed."""

RESERVE = "reserve"
"""A file of the home that keeps room free. It is made after the first catalogue."""

# A seal that fails leaves its tag unused, and a search ends at a long run of those. So after this
# many in a row the last tag is taken again. To keep that from repeating a tag, the later seals of
# such a run show the nodes nothing until they have succeeded.
_MOST_UNLISTED = 64
_MOST_SHOWN_EARLY = 32
_A_RUN = 3  # seals by one process. It leaves one tag unused when it ends
_TABLES = ("seeds", "statements", "signals", "consents", "anchors", "settings")
_TEXT_SETTINGS = ("mode", "silent")  # the others are numbers

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS seeds (id BLOB NOT NULL UNIQUE, tag_index INTEGER, deed BLOB, gone TEXT);
CREATE TABLE IF NOT EXISTS statements (seed BLOB NOT NULL, kind INTEGER, fact BLOB NOT NULL UNIQUE);
CREATE INDEX IF NOT EXISTS statements_seed ON statements (seed);
CREATE TABLE IF NOT EXISTS signals (id BLOB UNIQUE, at INTEGER NOT NULL, spike INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS consents (id TEXT PRIMARY KEY, topic TEXT, given INTEGER, expires INTEGER);
CREATE TABLE IF NOT EXISTS anchors (topic TEXT PRIMARY KEY, epoch, cohort, issuer, seed, tag, sequence);
CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, value);
PRAGMA user_version = {FORMAT};
COMMIT;
"""

_IDLE = IdleConnections()


class Catalogue:
    """Each call has a connection to itself, so any thread or process may use it.

    Only SQLite may open the file: closing any other descriptor of it drops this process's locks.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._dequeued: set[bytes] = set()
        """The statements that this process has taken off the queue, and the spare copy may list."""
        self._taken = 0
        self._ahead: list[tuple[int, int]] = []
        """A tag index that is taken already for the next seal, and the process that took it."""

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return _IDLE.use(self._path, self._connect)

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._path, timeout=30, isolation_level=None, check_same_thread=False)
        with ExitStack() as on_failure:
            on_failure.callback(db.close)
            db.text_factory = bytes.decode  # its error, unlike SQLite's, is told from a disk's
            [(version,)] = db.execute("PRAGMA user_version")
            # Unlike a write-ahead log, this journal lets us read on a full disk.
            db.executescript(
                "PRAGMA journal_mode = TRUNCATE; PRAGMA secure_delete = ON; PRAGMA fullfsync = ON"
            )
            if version == 0:
                with suppress(OSError):
                    self._path.chmod(0o600)
                db.executescript(_SCHEMA)
                self._queue_spare(db)
                if (self._path.parent / RESERVE).exists():  # then the home has had a catalogue
                    _raise(db, REBUILT, 1)
            elif version != FORMAT:
                raise Unavailable(
                    f"{self._path} has format {version}: upgrade deepseed. If this is the newest "
                    "release, the file is damaged: delete it, and run `deepseed list`"
                )
            on_failure.pop_all()
        return db

    def close(self) -> None:
        """Let go of the file. A later call opens it again."""
        if not forking.is_spoiled():
            with forking.guarded():
                _IDLE.close(self._path)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Raises Unavailable if the disk refuses, and Corrupt if the file is damaged."""
        try:
            with forking.guarded(), self._open() as db:
                yield db
        except (sqlite3.DatabaseError, UnicodeDecodeError, DecodeError) as error:
            # The plain error code is for a table or a column that is not there.
            is_plain = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR
            if isinstance(error, sqlite3.OperationalError) and not is_plain:
                raise Unavailable(
                    f"cannot use {self._path}: {error}. Fix that, then try again"
                ) from None
            raise Corrupt(f"{self._path} is damaged: `deepseed sync` rebuilds it") from None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self.reading() as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def in_memory(self) -> "Catalogue":
        """A stand-in that needs no disk, with all that can still be read of this one."""
        return self._copied_to(_InMemory(self._path))

    def mend(self) -> None:
        """Replace a damaged file with what can be read of it. The nodes know the lost seeds."""
        self.close()  # the pages that a connection has cached would hide damage
        if not self._is_damaged():
            return
        with files.locked(self._path.parent), ExitStack() as stack:
            if self._is_damaged():  # unless another process has just mended it
                # Others now wait, and then fail on the replaced file, so no write of theirs is lost.
                with suppress(Corrupt):
                    stack.enter_context(self.transaction())
                fresh = self._path.with_suffix(".new")
                fresh.unlink(missing_ok=True)
                with self._copied_to(Catalogue(fresh)).transaction() as db:
                    [(used,)] = db.execute("SELECT coalesce(max(tag_index) + 1, 0) FROM seeds")
                    _skip_to(db, used)
                    # An erasure that waited may be lost, so the nodes say anew which seeds are gone.
                    db.execute("DELETE FROM seeds WHERE gone NOT NULL")
                    _raise(db, REBUILT, 1)
                Catalogue(fresh).close()
                for path in (fresh, self._path):
                    Path(f"{path}-journal").unlink(missing_ok=True)
                fresh.replace(self._path)
                files.sync_folder(self._path.parent)

    def _is_damaged(self) -> bool:
        try:
            with self.reading() as db, closing(_InMemory(self._path).db) as empty:
                return (
                    db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]
                    or _columns(db) != _columns(empty)
                    or not all(_is_sound(t, row) for t in _TABLES for row in _rows(db, t))
                )
        except Corrupt:
            return True
        except Unavailable:
            return False

    def _copied_to(self, other: "Catalogue") -> "Catalogue":
        rows = []
        for table in _TABLES:
            with suppress(Corrupt, Unavailable), self.reading() as db:
                for row in _rows(db, table):
                    rows.append((table, row))  # one by one, to keep those before a bad page
        with other.transaction() as db:
            columns = _columns(db)
            for table, row in rows:
                if len(row) != len(columns[table]) or not _is_sound(table, row):
                    continue
                marks = ", ".join("?" * len(row))
                db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({marks})", row)  # noqa: S608
        return other

    def setting(self, name: str) -> int | str | None:
        with self.reading() as db:
            rows = db.execute("SELECT name, value FROM settings WHERE name = ?", (name,))
            return next((value for _, value in _checked("settings", rows)), None)

    def settings(self) -> dict[str, int | str]:
        with self.reading() as db:
            return dict(db.execute("SELECT name, value FROM settings WHERE value NOT NULL"))

    def set(self, name: str, value: int | str | None) -> None:
        """None deletes the setting."""
        if self.setting(name) != value:
            with self.transaction() as db:
                db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, value))
                db.execute("DELETE FROM settings WHERE value IS NULL")

    def forget_participant(self) -> None:
        """Delete what tells of the person. The ids of seeds stay, to repeat an erasure by."""
        with self.transaction() as db:
            for table in ("signals", "consents", "anchors"):
                db.execute(f"DELETE FROM {table}")  # noqa: S608
            db.execute("DELETE FROM settings WHERE name IN ('spike_at', 'observe_only')")

    @property
    def next_index(self) -> int:
        return int(self.setting("next_index") or 0)

    def take_index(self) -> tuple[int, bool]:
        """A new seed's tag index, and whether nodes may see the tag before the seal is complete."""
        self._taken += 1
        with suppress(IndexError):
            ahead, process = self._ahead.pop()
            # Unless another process or host has sealed since, and has used it or a later one.
            is_next = (self.setting("listed_index"), self.next_index) == (ahead, ahead + 1)
            if is_next and process == os.getpid():
                return ahead, True
        with self.transaction() as db:
            rows = db.execute("SELECT name, value FROM settings WHERE name LIKE '%_index'")
            known: dict[str, int] = dict(_checked("settings", rows))
            taken = known.get("next_index", 0)
            listed = known.get("listed_index", taken)
            _raise(db, "listed_index", listed)
            taken = min(taken, listed + _MOST_UNLISTED)
            _raise(db, "next_index", taken + 1)
            return int(taken), taken < listed + _MOST_SHOWN_EARLY

    def skip_to(self, index: int) -> None:
        """Another host has used the tags before this one."""
        with self.transaction() as db:
            _skip_to(db, index)

    def add(self, seed_id: bytes, index: int | None, deed: Signed | None) -> None:
        with self.transaction() as db:
            _add(db, seed_id, index, deed)
            if index is None:
                return
            [(free,)] = db.execute("SELECT value FROM settings WHERE name = 'next_index'")
            # In a run of seals this commit also takes the next one's tag, which saves it another.
            if not (self._taken >= _A_RUN and free == index + 1):
                return
            _raise(db, "next_index", free + 1)
        self._ahead = [(free, os.getpid())]

    def add_each(self, seeds: Sequence[tuple[bytes, int, Signed | None]]) -> None:
        """What a search has found, in one commit."""
        if seeds:
            with self.transaction() as db:
                for each in seeds:
                    _add(db, *each)

    def seeds(self, prefix: str = "") -> dict[bytes, str | None]:
        """Ids, oldest first. The value is `erased` or `composted` for one that is gone."""
        low, high = (bytes.fromhex(prefix.ljust(64, digit)) for digit in "0f")
        query = "SELECT id, gone FROM seeds WHERE id BETWEEN ? AND ? ORDER BY tag_index, rowid"
        with self.reading() as db:
            return dict(db.execute(query, (low, high)))

    def learned_since(self, row: int) -> tuple[list[bytes], int]:
        """The seeds added from this row on that are not gone, and the row of the next one."""
        with self.reading() as db:
            query = "SELECT rowid, id, gone FROM seeds WHERE rowid >= ? ORDER BY rowid"
            rows = db.execute(query, (row,)).fetchall()
        return [seed for _, seed, gone in rows if not gone], rows[-1][0] + 1 if rows else row

    def deed(self, seed_id: bytes) -> Signed | None:
        with self.reading() as db:
            rows = db.execute("SELECT deed FROM seeds WHERE id = ? AND deed NOT NULL", (seed_id,))
            return next((Signed.FromString(deed) for (deed,) in rows), None)

    def mark_gone(self, seed_id: bytes, how: str) -> None:
        """Forget the seed's deed, and every statement about it but its erasure."""
        with self.transaction() as db:
            db.execute("UPDATE seeds SET deed = NULL, gone = ? WHERE id = ?", (how, seed_id))
            self._remove_statements(db, "seed = ? AND kind != ?", seed_id, KIND_ERASURE)

    def drop(self, seed_id: bytes) -> None:
        """Forget a seed that exists nowhere. Should it turn up after all, a search lists it again."""
        with self.transaction() as db:
            db.execute("DELETE FROM seeds WHERE id = ?", (seed_id,))

    def queue(self, statements: Iterable[tuple[bytes, Fact]]) -> None:
        rows = [(seed_id, fact.kind, fact.SerializeToString()) for seed_id, fact in statements]
        with self.transaction() as db:
            db.executemany("INSERT OR IGNORE INTO statements VALUES (?, ?, ?)", rows)

    def dequeue(self, *facts: Fact) -> None:
        if facts:
            with self.transaction() as db:
                for fact in facts:
                    self._remove_statements(db, "fact = ?", fact.SerializeToString())

    def _remove_statements(self, db: sqlite3.Connection, where: str, *values: object) -> None:
        if spare_queue.exists(self._path.parent):
            rows = db.execute(f"SELECT fact FROM statements WHERE {where}", values)  # noqa: S608
            self._dequeued.update(fact for (fact,) in rows)
        db.execute(f"DELETE FROM statements WHERE {where}", values)  # noqa: S608

    def queued(self, seed_id: bytes | None = None) -> list[tuple[bytes, Fact]]:
        query = "SELECT * FROM statements WHERE ?1 IS NULL OR seed = ?1 ORDER BY rowid"
        with self.reading() as db:
            rows = _checked("statements", db.execute(query, (seed_id,)))
            return [(seed, Fact.FromString(fact)) for seed, _, fact in rows]

    def keep_spare(self, *, is_needed: bool) -> None:
        """After a try at sending: copy the queue if some of it `is_needed`, or was last time."""
        if is_needed or spare_queue.exists(self._path.parent):
            # Under the lock, or a process with an older view could drop what another has queued.
            with suppress(Corrupt, Unavailable, OSError), self.transaction():
                # What left the queue in any other way may be lost to damage, and stays for `sync`.
                earlier = [
                    (seed_id, fact)
                    for seed_id, fact in self._spare()
                    if fact.SerializeToString() not in self._dequeued
                ]
                waiting = {row[1].SerializeToString(): row for row in (*self.queued(), *earlier)}
                spare_queue.write(self._path.parent, waiting.values())
                self._dequeued.clear()

    def restore_spare(self) -> None:
        """Queue again whatever damage has taken from the queue, even if SQLite has not noticed."""
        if spare_queue.exists(self._path.parent):
            with suppress(Corrupt, Unavailable), self.transaction() as db:
                self._queue_spare(db)

    def _queue_spare(self, db: sqlite3.Connection) -> None:
        rows = ((seed_id, fact.kind, fact.SerializeToString()) for seed_id, fact in self._spare())
        db.executemany("INSERT OR IGNORE INTO statements VALUES (?, ?, ?)", rows)

    def _spare(self) -> Iterator[tuple[bytes, Fact]]:
        for seed_id, fact in spare_queue.read(self._path.parent):
            if _is_sound("statements", (seed_id, fact.kind, fact.SerializeToString())):
                yield seed_id, fact


class _InMemory(Catalogue):
    """For one thread."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.db = sqlite3.connect(":memory:", isolation_level=None)
        self.db.executescript(_SCHEMA)
        self._queue_spare(self.db)

    def keep_spare(self, *, is_needed: bool) -> None:
        """A stand-in may lack part of the queue, so it leaves the copy alone."""

    def _open(self) -> AbstractContextManager[sqlite3.Connection]:
        return nullcontext(self.db)


_Row = tuple[Any, ...]


def _rows(db: sqlite3.Connection, table: str) -> Iterable[_Row]:
    return db.execute(f"SELECT * FROM {table} ORDER BY rowid")  # noqa: S608


def _columns(db: sqlite3.Connection) -> dict[str, list[_Row]]:
    query = "SELECT name, pk FROM pragma_table_info(?)"
    return {table: db.execute(query, (table,)).fetchall() for table in _TABLES}


def _is_sound(table: str, row: _Row) -> bool:
    """SQLite has no checksums, so it does not notice damage within a row.

    A deed is not checked here: it is signed, and the nodes have it too.
    """
    match table, row:
        case "seeds", (bytes(seed_id), int() | None, bytes() | None, str() | None):
            return len(seed_id) == 32
        case "statements", (bytes(seed_id), kind, bytes(data)) if kind in BODIES:
            with suppress(DecodeError):
                fact = Fact.FromString(data)
                BODIES[kind].FromString(fact.signed.body)
                return (len(seed_id), fact.kind, fact.SerializeToString()) == (32, kind, data)
        case "settings", (str(name), value):
            return isinstance(value, (str if name in _TEXT_SETTINGS else int) | None)
    return table not in ("seeds", "statements", "settings")


def _checked(table: str, rows: Iterable[_Row]) -> Iterator[_Row]:
    for row in rows:
        if not _is_sound(table, row):
            raise sqlite3.DatabaseError(table)
        yield row


def _add(db: sqlite3.Connection, seed_id: bytes, index: int | None, deed: Signed | None) -> None:
    db.execute(
        """INSERT INTO seeds VALUES (?1, ?2, ?3, NULL) ON CONFLICT (id) DO UPDATE SET
        tag_index = coalesce(?2, tag_index),
        deed = CASE WHEN gone IS NULL THEN coalesce(deed, ?3) END""",
        (seed_id, index, deed and deed.SerializeToString()),
    )
    if index is not None:
        _skip_to(db, index + 1)


def _skip_to(db: sqlite3.Connection, index: int) -> None:
    _raise(db, "next_index", index)
    _raise(db, "listed_index", index)


def _raise(db: sqlite3.Connection, name: str, index: int) -> None:
    db.execute(
        "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = max(value, ?2)",
        (name, index),
    )
