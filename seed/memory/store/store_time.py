"""The time by which a store's items expire.

It is the host's, while the nodes have confirmed that. While the host's time is doubted, it is the
time of the store's last write plus what the host has counted since, so a wrong clock ends nothing.
What was stored in doubt moves with the store's time when the nodes next correct it.
"""

from dataclasses import dataclass

from seed.home.timekeeping import Time
from seed.memory.store.database import NEVER, Connection

# Names in `meta`.
_WRITTEN = "written"  # the store's time at its last write
_COUNTED = "counted"  # how much the host had counted by then
_DOUBTED = "doubted"  # the store's time at the first write that no confirmation has followed

_STAMPS = {
    "items": ("created",),
    "records": ("created", "updated"),
    "evaluations": ("used",),
    "tombstones": ("at",),
}


@dataclass(frozen=True)
class _Anchor:
    written: int | None
    counted: int | None
    doubted: int | None

    def reckon(self, time: Time) -> int:
        if self.written is None:
            return time.now
        passed = 0 if self.counted is None else max(time.counted - self.counted, 0)
        if time.confirmed:  # the count may be another's, after a move or a restored backup
            passed = min(passed, max(time.now - self.written, 0))
        return self.written + passed

    def now(self, time: Time) -> int:
        if not time.doubted:
            return time.now
        return max(self.reckon(time), time.now) if time.confirmed else self.reckon(time)


def _anchor(db: Connection, time: Time) -> _Anchor:
    query = "SELECT name, value FROM main.meta WHERE name IN (?, ?, ?)"
    meta = dict(db.execute(query, (_WRITTEN, _COUNTED, _DOUBTED)).fetchall())
    if _WRITTEN not in meta:  # a new store, or one of the first release
        # One row from a clock that ran ahead must not make all the others look old.
        ((meta[_WRITTEN],),) = db.execute(
            "SELECT coalesce(max(iif(at <= ?, at, NULL)), max(at)) FROM "
            "(SELECT created AS at FROM main.items UNION ALL SELECT updated FROM main.records)",
            (time.calendar,),
        ).fetchall()
    return _Anchor(meta[_WRITTEN], meta.get(_COUNTED), meta.get(_DOUBTED))


def peek(db: Connection, time: Time) -> int:
    """The time that the store's rows have reached, before any correction that is due."""
    anchor = _anchor(db, time)
    return anchor.now(time) if anchor.doubted is None else anchor.reckon(time)


def last_write(db: Connection, time: Time) -> int | None:
    return _anchor(db, time).written


def begin(db: Connection, time: Time, retention: int) -> int:
    """In a transaction: the store's time, after correcting what was stored in doubt."""
    anchor = _anchor(db, time)
    now = anchor.now(time)
    if anchor.doubted is not None and (now != anchor.reckon(time) or not time.doubted):
        leap = now - anchor.reckon(time)
        for table, stamp in (("items", "created"), ("records", "updated")):
            db.execute(
                f"UPDATE {table} SET expires = expires + ? "  # noqa: S608
                "WHERE expires >= ? AND expires < ?",
                (leap, anchor.doubted + retention, NEVER),
            )
            db.execute(
                f"UPDATE {table} SET deadline = deadline + ? "  # noqa: S608
                f"WHERE {stamp} >= ? AND deadline < ?",
                (leap, anchor.doubted, NEVER),
            )
        if leap < 0:
            take_back(db, now)
        # A token that is dated in the future would come alive on that day.
        db.execute("UPDATE consents SET expires = given WHERE given > ?", (time.calendar,))
        _set(db, _DOUBTED, anchor.doubted + leap if time.doubted else None)
        record(db, time, now)
    return now


def take_back(db: Connection, now: int) -> None:
    """After a clock that ran ahead: nothing may stay dated in the future."""
    for table, columns in _STAMPS.items():
        for column in columns:
            db.execute(f"UPDATE {table} SET {column} = ?1 WHERE {column} > ?1", (now,))  # noqa: S608
    db.execute("UPDATE meta SET value = ?1 WHERE name = 'resting' AND value > ?1", (now,))


def record(db: Connection, time: Time, now: int) -> None:
    """With every write, so that a store that goes dark without its key still knows its time."""
    _set(db, _WRITTEN, now)
    _set(db, _COUNTED, time.counted)
    if time.doubted:
        db.execute("INSERT OR IGNORE INTO main.meta VALUES (?, ?)", (_DOUBTED, now))


def arrive(db: Connection, time: Time, retention: int) -> None:
    """Put a woken store, whose expiry has been brought to `time.now`, on this host's count."""
    doubt_all(db, time, time.now, retention)
    record(db, time, time.now)


def doubt_all(db: Connection, time: Time, now: int, retention: int) -> None:
    """After retention was taken up again at `now`: if that is doubted, so is every expiry."""
    _set(db, _DOUBTED, now - retention if time.doubted else None)


def _set(db: Connection, name: str, value: int | None) -> None:
    if value is None:
        db.execute("DELETE FROM main.meta WHERE name = ?", (name,))
    else:
        db.execute("INSERT OR REPLACE INTO main.meta VALUES (?, ?)", (name, value))
