"""The store's file: a SQLCipher database, and its schema."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlcipher3 import dbapi2 as sqlite

from seed.home.timekeeping import Time
from seed.memory.store.custody import NewTether, Parameters
from seed.memory.store.state import State
from seedwire import files
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Dormant, Invalid, Unavailable

FORMAT = 3
NEVER = 2**62  # the deadline of what was given none
# A restored item keeps its own source. This space of `records` says which file brought it too: the
# scope is the item's id and the key is that source. Such a record lasts as long as its item.
RESTORED = "deepseed:restored"
# Names in `meta`, each before a seed's id.
TETHER = "tether:"  # the renewal that lets the seed of the store's tether go
OWED = "owed:"  # a renewal that is due, such as the one that ends the Rest of a woken seed
TETHER_TERMS = "tether_terms"  # a whole name: the terms under which the tether's seed was made

_USUAL_BUFFER, _REBUILD_BUFFER = 1 << 20, 64 << 20  # bytes of words that FTS5 gathers in RAM
_REMEDY = "Restore the right files, or move the memory folder away and wake a checkpoint"
# Faults of the disk or of a lock, which are no sign of damage.
_PASSING_FAULTS = (
    sqlite.SQLITE_BUSY,
    sqlite.SQLITE_CANTOPEN,
    sqlite.SQLITE_FULL,
    sqlite.SQLITE_IOERR,
    sqlite.SQLITE_READONLY,
)
_PRIMARY_CODE = 0xFF  # the low byte of an extended error code

Connection = Any  # sqlcipher3 ships no types
Row = Any


class Foreign(Corrupt):
    """A sound store, but another participant's."""


# The words are split and folded before they get here. This tokenizer only parts them at spaces.
INDEX = "CREATE VIRTUAL TABLE terms USING fts5(words, stems, languages UNINDEXED, tokenize = ascii)"
_SECURE_DELETE = "INSERT INTO terms (terms, rank) VALUES ('secure-delete', 1)"
TIME_INDEX = "CREATE INDEX IF NOT EXISTS main.episodes_at ON episodes (at)"

# What `items.subjects` derives from the texts.
_SUBJECTS = [
    """CREATE TABLE subjects (
        key INTEGER, confirmed INTEGER, item INTEGER REFERENCES items ON DELETE CASCADE,
        needed INTEGER NOT NULL, PRIMARY KEY (key, confirmed, item)
    ) WITHOUT ROWID""",
    "CREATE INDEX subjects_item ON subjects (item)",
    """CREATE TRIGGER confirming AFTER UPDATE OF confirmed ON items BEGIN
        UPDATE subjects SET confirmed = new.confirmed WHERE item = new.n;
    END""",
    """CREATE TABLE related (
        earlier INTEGER REFERENCES items ON DELETE CASCADE,
        later INTEGER REFERENCES items ON DELETE CASCADE,
        verdict INTEGER NOT NULL, PRIMARY KEY (earlier, later)
    ) WITHOUT ROWID""",
    "CREATE INDEX related_later ON related (later)",
]

# `expires` is where retention ends; Rest moves it. `deadline` is the writer's own, and never moves.
# `sooner` is how long before its item an episode expires: see `sayings`.
_SCHEMA = f"""
CREATE TABLE meta (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT INTO meta VALUES ('format', {FORMAT});

CREATE TABLE items (
    n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    status TEXT NOT NULL, revision INTEGER NOT NULL, audience TEXT NOT NULL,
    sensitive INTEGER NOT NULL, confirmed INTEGER NOT NULL, abstract INTEGER NOT NULL,
    created INTEGER NOT NULL, expires INTEGER NOT NULL, deadline INTEGER NOT NULL,
    speaker TEXT, follows INTEGER REFERENCES items ON DELETE SET NULL
);
CREATE INDEX items_follows ON items (follows) WHERE follows IS NOT NULL;
CREATE INDEX items_sensitive ON items (audience) WHERE sensitive;
CREATE INDEX items_goals ON items (status) WHERE kind = 'goal';

CREATE TABLE contents (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    digest BLOB NOT NULL, gist BLOB NOT NULL,
    spine TEXT NOT NULL, why TEXT NOT NULL, cue TEXT NOT NULL, text TEXT NOT NULL
);
CREATE INDEX contents_digest ON contents (digest);
CREATE INDEX contents_gist ON contents (gist);

CREATE TABLE episodes (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, id TEXT NOT NULL,
    source TEXT NOT NULL, agent TEXT NOT NULL, at INTEGER NOT NULL, text TEXT,
    sooner INTEGER DEFAULT 0
);
CREATE INDEX episodes_id ON episodes (id);
CREATE INDEX episodes_source ON episodes (source);
{TIME_INDEX};

CREATE TABLE evaluations (
    item INTEGER REFERENCES items ON DELETE CASCADE, agent TEXT, confidence REAL NOT NULL,
    importance REAL NOT NULL, half_life INTEGER NOT NULL, used INTEGER NOT NULL,
    uses INTEGER NOT NULL, PRIMARY KEY (item, agent)
) WITHOUT ROWID;

CREATE TABLE edges (
    tail INTEGER REFERENCES items ON DELETE CASCADE, kind TEXT,
    head INTEGER REFERENCES items ON DELETE CASCADE, PRIMARY KEY (tail, kind, head)
) WITHOUT ROWID;
CREATE INDEX edges_head ON edges (head, kind);

CREATE TABLE vectors (item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, vector BLOB);
{INDEX};
{_SECURE_DELETE};
{";".join(_SUBJECTS)};

CREATE TABLE consolidations (id TEXT PRIMARY KEY, changed INTEGER NOT NULL, record TEXT NOT NULL);
CREATE TABLE involved (
    item TEXT, consolidation TEXT REFERENCES consolidations ON DELETE CASCADE,
    PRIMARY KEY (item, consolidation)
) WITHOUT ROWID;
CREATE INDEX involved_consolidation ON involved (consolidation);

CREATE TABLE consents (
    id TEXT PRIMARY KEY, scope TEXT NOT NULL, subject TEXT NOT NULL,
    given INTEGER NOT NULL, expires INTEGER NOT NULL
);
CREATE INDEX consents_scope ON consents (scope, subject, expires);
CREATE TABLE frames (
    agent TEXT PRIMARY KEY, context TEXT NOT NULL, hits TEXT NOT NULL,
    newest INTEGER NOT NULL, repeats INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE tombstones (id TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE records (
    space TEXT NOT NULL, scope TEXT NOT NULL, key TEXT NOT NULL, created INTEGER NOT NULL,
    updated INTEGER NOT NULL, expires INTEGER NOT NULL, deadline INTEGER NOT NULL,
    value BLOB NOT NULL, UNIQUE (space, scope, key)
);
"""  # noqa: S608 - only constants are put in

# What takes a store from each format to the next. Going dark may have to run these, even on a
# damaged store, so they must not read or rewrite the rows.
_MIGRATIONS = {
    1: ["ALTER TABLE episodes ADD COLUMN sooner INTEGER DEFAULT 0"],
    2: [
        INDEX,  # which `index.catch_up` fills
        _SECURE_DELETE,
        f"INSERT INTO meta VALUES ('unindexed', {NEVER})",  # noqa: S608 - a constant
        *_SUBJECTS,  # which `merging.catch_up` fills
    ],
}

# Every read goes through these views, so that what has expired is gone before any sweep.
_SESSION = """
PRAGMA temp_store = MEMORY;
PRAGMA foreign_keys = ON;
PRAGMA secure_delete = ON;
PRAGMA cache_size = -32768;
CREATE TEMP TABLE moment (now INTEGER, horizon INTEGER);
INSERT INTO moment VALUES (0, 0);
CREATE TEMP VIEW living AS SELECT * FROM main.items
    WHERE expires > (SELECT horizon FROM moment) AND deadline > (SELECT now FROM moment);
CREATE TEMP VIEW living_records AS SELECT * FROM main.records
    WHERE expires > (SELECT horizon FROM moment) AND deadline > (SELECT now FROM moment);
"""


@dataclass
class Transaction:
    """One call's view of the live store. The clock is read once, when it begins."""

    db: Connection
    now: int
    horizon: int  # the time that retention has reached: `now`, unless the memory is in Rest
    parameters: Parameters
    state: State
    time: Time  # the host's reading, from which `now` was reckoned
    cache: dict[str, Any] = field(default_factory=dict)  # lasts as long as the connection
    rewrite: bool = False  # whether to rewrite the file once this has been committed
    is_overtaken: bool = False  # whether the caller is part of a run that began in another store

    @property
    def calendar(self) -> int:
        """The best guess at the date, which may be ahead of `now`. It deletes nothing."""
        return max(self.now, self.time.calendar)

    def run(self, sql: str, *values: object) -> Any:
        return self.db.execute(sql, values)

    def rows(self, sql: str, *values: object) -> list[Row]:
        return list(self.db.execute(sql, values))

    def row(self, sql: str, *values: object) -> Row | None:
        return next(iter(self.rows(sql, *values)), None)

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.db.execute(sql, values)]

    def meta(self, name: str) -> Any:
        return next(iter(self.column("SELECT value FROM meta WHERE name = ?", name)), None)

    def set_meta(self, name: str, value: int | str | bytes | None) -> None:
        self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, value)

    def store_id(self) -> str:
        """It lasts through `forget`, a seal and a wake. A fresh store has another."""
        if (found := self.meta("store_id")) is None:
            # The name of its files, so that it is the same again if this is rolled back.
            self.set_meta("store_id", found := self.state.store)
        return str(found)

    def refuse_if_overtaken(self) -> None:
        """Call it before storing any words of the caller's."""
        if self.is_overtaken:
            raise Dormant(
                "the memory was shut when this run began, or has been since, so nothing of it "
                "is saved: begin a new run"
            )

    def expiry(self, row: Row) -> int:
        """When a row will expire, were a Rest to end now."""
        return int(min(row["expires"] + self.now - self.horizon, row["deadline"]))


def many(values: Iterable[int | str]) -> str:
    """A list as one SQL value, for `json_each`."""
    return json.dumps(list(values))


@contextmanager
def checked() -> Iterator[None]:
    """Turn the database's errors into ours."""
    try:
        yield
    except sqlite.DatabaseError as error:
        if getattr(error, "sqlite_errorcode", 0) & _PRIMARY_CODE in _PASSING_FAULTS:
            raise _passing(error) from None
        raise Corrupt(
            f"the memory store is damaged, or is not the one that its key belongs to ({error}). "
            + _REMEDY
        ) from None


def _passing(error: Exception) -> Unavailable:
    return Unavailable(f"the memory store failed: {error}. Fix that, then retry")


def _literal(key: Secret) -> str:
    return f"x'{key.reveal().hex()}'"  # a raw key, so no password hashing


def _unlock(path: Path, key: Secret) -> Connection:
    db = sqlite.connect(
        f"{path.absolute().as_uri()}?mode=rw",  # a missing file must not become an empty store
        uri=True,
        isolation_level=None,
        check_same_thread=False,  # the store's lock admits one thread at a time
    )
    db.row_factory = sqlite.Row
    db.execute("PRAGMA cipher_log_level = NONE")
    db.execute(f'PRAGMA key = "{_literal(key)}"')
    db.execute("PRAGMA cipher_compatibility = 4")
    db.execute("PRAGMA fullfsync = ON")
    db.execute("PRAGMA checkpoint_fullfsync = ON")
    return db


def create(path: Path, key: Secret, owner: str) -> None:
    files.write(path, b"")
    with closing(_unlock(path, key)) as db:
        db.executescript(f"BEGIN; {_SCHEMA}")
        db.execute("INSERT INTO meta VALUES ('owner', ?)", (owner,))
        db.execute("COMMIT")


def require(path: Path) -> None:
    if not path.exists():
        raise Corrupt(f"the memory store {path} is missing. {_REMEDY}")


def connect(path: Path, key: Secret, owner: str) -> Connection:
    require(path)
    db = _unlock(path, key)
    try:
        meta = dict(db.execute("SELECT name, value FROM meta").fetchall())
        if meta["format"] > FORMAT:
            raise Invalid("this memory was written by a newer Deep Seed: upgrade to open it")
        if meta["owner"] != owner:
            raise Foreign(f"the memory store {path} is another participant's. {_REMEDY}")
        db.execute("PRAGMA journal_mode = WAL")
        for old in range(meta["format"], FORMAT):
            db.execute("BEGIN IMMEDIATE")
            for statement in _MIGRATIONS[old]:
                db.execute(statement)
            db.execute("UPDATE meta SET value = ? WHERE name = 'format'", (old + 1,))
            db.execute("COMMIT")
        db.executescript(_SESSION)
    except BaseException:
        db.close()
        raise
    return db


def set_moment(db: Connection, now: int) -> int:
    """Tell the views the time. Returns the time that retention has reached."""
    ((horizon,),) = db.execute(
        "UPDATE moment SET now = ?1, horizon = "
        "min(?1, coalesce((SELECT value FROM meta WHERE name = 'resting'), ?1)) RETURNING horizon",
        (now,),
    ).fetchall()
    return int(horizon)


def note_tether(path: Path, key: Secret, owner: str, tether: NewTether | None) -> None:
    """The renewal that lets a tether's seed go is kept in the store, out of a thief's reach."""
    # If the store was woken damaged, its tether's seed goes on resting.
    with suppress(Corrupt), checked(), closing(connect(path, key, owner)) as db:
        db.execute("PRAGMA synchronous = FULL")
        end_tether(db)
        if tether:
            put = "INSERT OR REPLACE INTO meta VALUES (?, ?)"
            db.execute(put, (TETHER + tether.seed, tether.renewal))
            db.execute(put, (TETHER_TERMS, tether.terms))


def end_tether(db: Connection) -> None:
    """The store no longer depends on the seed of the tether that it had."""
    query = "UPDATE OR REPLACE main.meta SET name = ? || substr(name, ?) WHERE name GLOB ?"
    db.execute(query, (OWED, len(TETHER) + 1, TETHER + "*"))


def flush(db: Connection) -> None:
    """Move the write-ahead log into the file, so that the file alone is the whole store."""
    busy, _, _ = db.execute("PRAGMA main.wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise Unavailable("another program is reading the memory store: close it, then retry")


@contextmanager
def attached(db: Connection, path: Path, key: Secret) -> Iterator[None]:
    """Make a second store visible under the name `other`."""
    db.execute("ATTACH ? AS other KEY ?", (path.absolute().as_uri(), _literal(key)))
    try:
        yield
    finally:
        with suppress(sqlite.ProgrammingError):  # going dark has closed the connection meanwhile
            if db.in_transaction:
                db.execute("ROLLBACK")
            db.execute("DETACH other")


def copy(db: Connection, path: Path, key: Secret) -> None:
    """Write the rows, and nothing that was ever deleted, to a new file under another key."""
    files.write(path, b"")
    with attached(db, path, key):
        db.execute("PRAGMA other.synchronous = FULL")
        db.execute("BEGIN")
        try:
            db.execute("SELECT sqlcipher_export('other')").fetchall()
        except sqlite.DatabaseError as error:
            # The export has one error code for a full disk and for damage, so look for the damage.
            if db.execute("PRAGMA main.quick_check(1)").fetchone()[0] == "ok":
                raise _passing(error) from None
            raise
        db.execute("DELETE FROM other.meta WHERE name = 'traces'")
        db.execute("COMMIT")


@contextmanager
def scratch_index() -> Iterator[Connection]:
    """An empty word index that never touches the disk."""
    with closing(sqlite.connect(":memory:")) as db:
        db.execute(INDEX)
        yield db


def drop_earlier_index(db: Connection) -> None:
    """Formats 1 and 2 had another, which a migration may not touch and `forget` must not miss."""
    db.execute("DROP TABLE IF EXISTS main.search")


def reindex(db: Connection) -> None:
    """Rebuild the word index, whose inner pages can keep the start of a deleted word."""
    drop_earlier_index(db)
    # With FTS5's usual buffer, a large index is written in many parts that are merged again and again.
    buffer = "INSERT INTO main.terms (terms, rank) VALUES ('hashsize', ?)"
    db.execute(buffer, (_REBUILD_BUFFER,))
    db.execute("INSERT INTO main.terms (terms) VALUES ('rebuild')")
    db.execute(buffer, (_USUAL_BUFFER,))
