"""The node's database: its schema, its transactions, and its small named values."""

import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol

from seedwire.errors import Corrupt, Invalid, Unavailable
from shardnode.storage.disk import Disk
from shardnode.storage.slots import KeySlots, Slots
from shardnode.storage.space import Reserve

FORMAT = 1
_PAGE = 2000
DAMAGED = "state.db is damaged. Restore the node as the runbook says, and its peers will repair it"

# scale/schema.sql has the same tables, so that the same queries run on PostgreSQL.
_SCHEMA = f"""
BEGIN;
CREATE TABLE settings (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- `record` is a Holding, encrypted under the key in `key_slot`. A tombstone has no key.
-- The last four columns let upkeep find its work without reading every seed.
CREATE TABLE seeds (
    id BLOB NOT NULL UNIQUE, tag BLOB NOT NULL, standing INTEGER NOT NULL,
    key_slot INTEGER, record BLOB NOT NULL,
    holders TEXT, generation_at INTEGER, refresh_at INTEGER, compost_at INTEGER
);
CREATE INDEX seeds_tag ON seeds (tag);
CREATE INDEX seeds_holders ON seeds (holders) WHERE holders IS NOT NULL;
CREATE INDEX seeds_generation ON seeds (generation_at) WHERE generation_at IS NOT NULL;
CREATE INDEX seeds_refresh ON seeds (refresh_at) WHERE refresh_at IS NOT NULL;
CREATE INDEX seeds_compost ON seeds (compost_at) WHERE compost_at IS NOT NULL;

-- In the order of `position`, this is the feed that peers read. A fact replaces the one with its
-- `place`. One with no `body` is over, and stays only so that it is not taken for new.
CREATE TABLE facts (
    position INTEGER PRIMARY KEY AUTOINCREMENT, seed BLOB NOT NULL, place BLOB NOT NULL,
    digest BLOB NOT NULL, kind INTEGER NOT NULL, body BLOB, UNIQUE (seed, place)
);
CREATE INDEX facts_digest ON facts (seed, digest);

CREATE TABLE wakes (request BLOB PRIMARY KEY, seed BLOB NOT NULL) WITHOUT ROWID;
CREATE INDEX wakes_seed ON wakes (seed);
CREATE TABLE slots (slot INTEGER PRIMARY KEY, seed BLOB);
CREATE INDEX slots_seed ON slots (seed);
CREATE TABLE fragments (file TEXT PRIMARY KEY, seed BLOB NOT NULL, size INTEGER NOT NULL)
    WITHOUT ROWID;
CREATE INDEX fragments_seed ON fragments (seed);

-- `hashes` are those of the full subtrees that end with this leaf, so an append writes one row.
CREATE TABLE audit_log (position INTEGER PRIMARY KEY, leaf BLOB NOT NULL, hashes BLOB NOT NULL);
CREATE TABLE audit_parameters (digest BLOB NOT NULL UNIQUE);
CREATE TABLE confidences (
    member BLOB NOT NULL, position INTEGER NOT NULL, box BLOB NOT NULL, UNIQUE (member, position)
);

-- The collector's, but for `claims`, a relay's. `residue` is NULL until the epoch has closed.
CREATE TABLE epochs (number INTEGER PRIMARY KEY, terms BLOB NOT NULL, residue BLOB);
CREATE INDEX epochs_open ON epochs (number) WHERE residue IS NULL;
CREATE TABLE spent (epoch INTEGER, topic TEXT, epsilon REAL NOT NULL, PRIMARY KEY (epoch, topic));
CREATE TABLE claims (epoch INTEGER, member BLOB, asked BLOB NOT NULL, PRIMARY KEY (epoch, member))
    WITHOUT ROWID;
CREATE TABLE trails (
    epoch INTEGER, topic TEXT, anchor BLOB, trail BLOB NOT NULL, PRIMARY KEY (epoch, topic, anchor)
) WITHOUT ROWID;

CREATE TABLE usage (seeds INTEGER NOT NULL, bytes INTEGER NOT NULL);
INSERT INTO usage VALUES (0, 0);
CREATE TRIGGER seed_in AFTER INSERT ON seeds BEGIN UPDATE usage SET seeds = seeds + 1; END;
CREATE TRIGGER seed_out AFTER DELETE ON seeds BEGIN UPDATE usage SET seeds = seeds - 1; END;
CREATE TRIGGER fragment_in AFTER INSERT ON fragments
    BEGIN UPDATE usage SET bytes = bytes + new.size; END;
CREATE TRIGGER fragment_out AFTER DELETE ON fragments
    BEGIN UPDATE usage SET bytes = bytes - old.size; END;

PRAGMA user_version = {FORMAT};
COMMIT;
"""  # noqa: S608


def is_damage(error: BaseException) -> bool:
    """Whether SQLite has met a page that is malformed, or that the disk cannot read."""
    name = getattr(error, "sqlite_errorname", "")
    return "CORRUPT" in name or name in ("SQLITE_NOTADB", "SQLITE_IOERR_READ")


class Connection(Protocol):
    """What a node needs of sqlite3's."""

    @property
    def in_transaction(self) -> bool: ...

    @property
    def total_changes(self) -> int: ...

    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Any: ...

    def rollback(self) -> None: ...

    def close(self) -> None: ...


class Database:
    """One lock covers all of a node's state. No one holds it while calling a peer."""

    def __init__(self, disk: Disk, reserve: Reserve | None) -> None:
        """With no `reserve` it is read-only, and safe to open beside a running node."""
        if reserve:
            reserve.make_room()
        self._reserve = reserve
        self._lock = threading.RLock()
        self._after_commit: list[Callable[[], None]] = []
        self.on_every_commit: list[Callable[[], None]] = []
        self.is_damaged = False
        """Whether any query has met damage since the node started."""
        self.on_damage: Callable[[], None] = lambda: None
        try:
            self._db, self.slots = self._open(disk)
        except sqlite3.OperationalError:
            raise  # a full or locked disk, and no damage
        except sqlite3.DatabaseError:
            raise Corrupt(DAMAGED) from None

    def _open(self, disk: Disk) -> tuple[Connection, KeySlots]:
        connection = disk.database()
        connection.execute(f"PRAGMA query_only = {self._reserve is None}")
        [(version,)] = connection.execute("PRAGMA user_version")
        if version == 0:
            connection.executescript(_SCHEMA)
        elif version != FORMAT:
            raise Invalid(f"the node's data has format {version}: upgrade deepseed")
        slots = Slots(disk, connection)
        if self._reserve:
            slots.recover()
        return connection, slots

    def _note(self, error: BaseException) -> None:
        """Note damage. The caller lets SQLite's own error through.

        A fact that raises one of ours is passed over. Had that been a hold, the node would go on to
        count itself as caught up, and release.
        """
        if is_damage(error) and not self.is_damaged:
            self.is_damaged = True
            self.on_damage()

    def damage(self) -> str | None:
        """Read every page and index, and say what is wrong first. It is slow on a large node."""
        try:
            found = self.value("PRAGMA integrity_check(1)")
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            found = str(error)
        return None if found == "ok" else str(found.splitlines()[-1])

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._lock:
            self.slots.finish_wiping()
            yield

    @contextmanager
    def writing(self, *, essential: bool = False) -> Iterator[None]:
        """A durable transaction. An `essential` one may use up the reserve.

        On a node's own disk, the key slots that it freed are overwritten before it returns.
        """
        with self.locked():
            if self._db.in_transaction:
                yield
                return
            if essential and self._reserve:
                self._reserve.make_room()
            try:
                yield from self._transaction()
            except (OSError, sqlite3.OperationalError):
                if essential and self._reserve:
                    self._reserve.give_way()  # a quota can bite while the disk shows free space
                raise Unavailable("the node's disk is full or failing: try again") from None

    def _transaction(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        changes = self._db.total_changes
        try:
            yield
            if self._db.total_changes != changes:
                for hook in self.on_every_commit:
                    hook()
            self.slots.before_commit()
            self._db.execute("COMMIT")
        except BaseException as error:
            self._after_commit.clear()
            self._db.rollback()
            self._note(error)
            with suppress(OSError):
                self.slots.after_rollback()
            raise
        actions, self._after_commit = self._after_commit, []
        self.slots.after_commit()
        for action in actions:
            action()

    @property
    def changes(self) -> int:
        """It rises with every row that is written."""
        return self._db.total_changes

    def after_commit(self, action: Callable[[], None]) -> None:
        self._after_commit.append(action)

    def rows(self, query: str, *values: object) -> list[Any]:
        with self._lock:
            try:
                found: list[Any] = self._db.execute(query, values).fetchall()
            except sqlite3.DatabaseError as error:
                self._note(error)
                raise
            return found

    def column(self, query: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(query, *values)]

    def value(self, query: str, *values: object) -> Any:
        found = self.rows(query, *values)
        return found[0][0] if found else None

    def delete_some(
        self, table: str, key: str, where: str, *values: object, most: int = _PAGE
    ) -> bool:
        """One page of rows, so that a revocation never waits long. Returns whether there were any."""
        page = f"SELECT {key} FROM {table} WHERE {where} LIMIT {most}"  # noqa: S608
        if found := bool(self.rows(page, *values)):
            with self.writing(essential=True):
                self.rows(f"DELETE FROM {table} WHERE ({key}) IN ({page})", *values)  # noqa: S608
        return found

    def setting(self, name: str) -> Any:
        return self.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: bytes | int | None) -> None:
        self.rows("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, value)

    def close(self) -> None:
        with self._lock:
            self._db.close()
