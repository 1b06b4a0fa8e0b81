"""Moving a stopped node from SQLite and files to PostgreSQL and S3.

Nothing in the folder is removed until its copy has been read back and committed. Fragments go
first: they are of no use without their keys, so until the keys go the node can still run as it did.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from shutil import rmtree
from typing import Any

from seedwire import files
from seedwire.clock import SystemClock
from seedwire.errors import Corrupt, Invalid, Unavailable
from shardnode.scale import marker
from shardnode.scale.database import setting_row
from shardnode.scale.session import DatabaseFailure
from shardnode.scale.settings import Shared
from shardnode.scale.storage import Storage
from shardnode.storage import fragments, slots
from shardnode.storage.database import Database
from shardnode.storage.disk import DATABASE, FRAGMENTS, FolderDisk
from shardnode.storage.seeds import Store

_NUMBERED = ("seeds", "audit_parameters")  # queries rely on their rowid
_PAGE = 1000
_Row = tuple[Any, ...]


@dataclass(frozen=True)
class Moved:
    records: int
    fragment_bytes: int


def migrate(folder: Path, shared: Shared, progress: Callable[[str], None]) -> Moved:
    with files.locked(folder, wait=False) as alone:
        if not alone:
            raise Invalid(f"a node is running from {folder}: stop it first")
        local = FolderDisk(folder)
        try:
            with closing(Storage(shared, local, SystemClock(), expires=False)) as storage:
                heading = storage.heading()
                if heading is None or heading.migrating:
                    _move(folder, local, storage, progress)
                elif (folder / DATABASE).exists() or not marker.names(folder, heading.id):
                    raise Invalid(
                        "the node has already run on this database, which is never replaced: "
                        "give it an empty one"
                    )
                return Moved(*storage.session.execute("SELECT seeds, bytes FROM usage")[0])
        except DatabaseFailure as error:
            raise Unavailable(f"{error}. Nothing is lost: run this again") from None


def _move(
    folder: Path, local: FolderDisk, storage: Storage, progress: Callable[[str], None]
) -> None:
    session = storage.session
    if not session.take_lock():
        raise Invalid("a replica or another migration is using the database: stop it first")
    heading = storage.heading()
    if heading and not heading.migrating:
        raise Invalid("a replica has just started on the database: give the node an empty one")
    is_begun = heading is not None and marker.names(folder, heading.id)
    if (folder / marker.FILE).exists() and not is_begun:
        raise Invalid("the node's data has gone to another database: check `postgres`")
    if not (heading and session.value("SELECT count(*) FROM settings")):
        if not (folder / DATABASE).is_file():
            raise Invalid(f"{folder} holds no data to migrate: start it with `deepseed node run`")
        _copy(folder, local, storage, progress)
    elif not is_begun:
        raise Invalid("the migration began in another folder: run it again there")
    progress("clearing the folder")
    _clear(folder)
    # Only now may a replica start: its erasures would not have reached the folder's keys.
    session.execute("UPDATE node SET migrating = false")


def _copy(
    folder: Path, local: FolderDisk, storage: Storage, progress: Callable[[str], None]
) -> None:
    heading = storage.prepare(migrating=True)
    with closing(Database(local, None)) as source:
        if (
            local.size(slots.FILE)
            < (source.value("SELECT max(slot) + 1 FROM slots") or 0) * slots.SIZE
        ):
            raise Corrupt("the file of key slots is missing or cut short: restore it first")
        _copy_fragments(Store(source, local), source, local, storage, progress)
        # From here the database's log may hold the shares, of which receipts from SQLite say nothing.
        marker.write(folder, heading.id)
        progress("copying the records")
        with storage.session.transaction():
            _copy_rows(source, storage)


def _rows(source: Database, table: str, columns: str, key: list[str]) -> Iterator[_Row]:
    """A page at a time, in the order of `key`, which SQLite has an index for."""
    names, marks = ", ".join(key), ", ".join("?" * len(key))
    query = f"SELECT {names}, {columns} FROM {table} {{}} ORDER BY {names} LIMIT {_PAGE}"  # noqa: S608
    page = source.rows(query.format(""))
    while page:
        yield from (row[len(key) :] for row in page)
        page = source.rows(query.format(f"WHERE ({names}) > ({marks})"), *page[-1][: len(key)])


def _copy_fragments(
    store: Store,
    source: Database,
    local: FolderDisk,
    storage: Storage,
    progress: Callable[[str], None],
) -> None:
    total = source.value("SELECT count(*) FROM fragments")
    for done, (file, seed_id) in enumerate(_rows(source, "fragments", "file, seed", ["file"])):
        if done % _PAGE == 0:
            progress(f"{total - done} fragments left to copy")
        record = None
        with suppress(Corrupt):  # the fragment's key is lost with it, and the scrub will mend both
            record = store.load(seed_id)
        if record is None:
            continue
        stride = fragments.stride(record.holding.terms.threshold)
        for offset in range(0, local.size(file), stride):
            piece, name = local.read(file, offset, stride), f"{file}/{offset}"
            if storage.bucket.get(name) != piece:
                storage.bucket.put(name, piece)
                if storage.bucket.get(name) != piece:
                    raise Corrupt("the bucket did not give back what it was given. Nothing is lost")


def _copy_rows(source: Database, storage: Storage) -> None:
    session = storage.session
    tables = source.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    for table in sorted(set(tables) - {"slots", "usage", "sqlite_sequence"}):
        columns, key = "*", _key(source, table)
        if table in _NUMBERED:
            columns, key = "*, rowid", ["rowid"]

        def rows(
            table: str = table, columns: str = columns, key: list[str] = key
        ) -> Iterator[_Row]:
            found = _rows(source, table, columns, key)
            return (setting_row(*row) for row in found) if table == "settings" else found

        session.copy_in(table, rows())
        _compare(table, rows(), session.stream(f"SELECT * FROM {table} ORDER BY {', '.join(key)}"))  # noqa: S608
    for table in _NUMBERED:
        query = (
            f"SELECT setval(pg_get_serial_sequence('{table}', 'rowid'), max(rowid)) FROM {table}"  # noqa: S608
        )
        session.execute(query)
    head = source.value("SELECT seq FROM sqlite_sequence WHERE name = 'facts'")
    session.execute("UPDATE sqlite_sequence SET seq = ?", [head or 0])
    _compare(
        "usage", iter(source.rows("SELECT * FROM usage")), session.stream("SELECT * FROM usage")
    )
    _copy_slots(source, storage)


def _key(source: Database, table: str) -> list[str]:
    if table == "confidences":
        return ["member", "position"]
    return source.column("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", table)


def _copy_slots(source: Database, storage: Storage) -> None:
    def held() -> Iterator[_Row]:
        for slot, seed_id in _rows(source, "slots", "slot, seed", ["slot"]):
            if seed_id is not None:
                yield slot, seed_id, source.slots.read(slot)

    wrapped, key = storage.slots, storage.slots.newest()
    storage.session.copy_in(
        "slots",
        ((slot, seed, key, wrapped.wrap(slot, seed, key, data)) for slot, seed, data in held()),
    )
    stored = storage.session.stream("SELECT slot, seed, key, wrapped FROM slots ORDER BY slot")
    _compare("slots", held(), ((*row[:2], wrapped.unwrap(*row)) for row in stored))


def _compare(table: str, original: Iterator[_Row], copy: Iterator[_Row]) -> None:
    # To the end, even after a difference: the connection is busy until then.
    if sum(ours != theirs for ours, theirs in zip_longest(original, copy)):
        raise Corrupt(
            f"PostgreSQL did not give back the {table} that it was given. Nothing is lost"
        )


def _clear(folder: Path) -> None:
    files.shred(folder / slots.FILE)
    rmtree(folder / FRAGMENTS)
    for name in "reserve", f"{DATABASE}-wal", f"{DATABASE}-shm", DATABASE:
        (folder / name).unlink(missing_ok=True)
    files.sync_folder(folder)
