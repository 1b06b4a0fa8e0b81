"""Opaque values that a framework keeps in the store, so that they go dark and expire with it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field

from seed.memory import limits
from seed.memory.items import forgetting
from seed.memory.store.database import NEVER, RESTORED, Row, Transaction
from seed.memory.text import words
from seedwire import durations
from seedwire.durations import Duration
from seedwire.errors import Invalid

_LARGEST = 64 << 20  # bytes: a value is read whole
_LONGEST_KEY = 4096
_LAST = "\U0010ffff"


@dataclass(frozen=True)
class Record:
    scope: str = field(repr=False)
    key: str = field(repr=False)
    value: bytes = field(repr=False)
    created: int
    updated: int


def grave(*path: str) -> str:
    """The tombstone of a record, or of a whole scope."""
    return "record:" + words.fingerprint(*path).hex()


def to_json(value: object) -> bytes:
    try:
        # A lone surrogate, as in a file name that is not UTF-8, becomes JSON's own escape.
        return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")
    except (TypeError, ValueError, RecursionError):
        raise Invalid("the value is not JSON: use dicts, lists, strings and numbers") from None


class Records:
    """One framework's values, by scope and key, inside one transaction."""

    def __init__(self, tx: Transaction, space: str) -> None:
        self._open: Transaction | None = tx
        self._space = limits.text(space, "space", limits.NAME, required=True)
        if space == RESTORED:
            raise Invalid("that space is reserved: choose another name")

    def close(self) -> None:
        self._open = None

    @property
    def _tx(self) -> Transaction:
        # Outside the block there is no lock, and nothing would notice that memory had gone dark.
        if self._open is None:
            raise Invalid("these records are closed: finish with them inside their `with` block")
        return self._open

    @property
    def now(self) -> int:
        return self._tx.now

    @property
    def after_dormant(self) -> int:
        """Now, or if the clock has gone back, a time after all that this home's dormant stores hold."""
        asleep = (copy.taken + 1 for copy in self._tx.state.copies if copy.dormant)
        return max([self.now, *asleep])

    @property
    def store_id(self) -> str:
        """It lasts through `forget`, a seal and a wake. A fresh store has another."""
        return self._tx.store_id()

    @property
    def is_overtaken(self) -> bool:
        """Whether the caller is part of an agent's run that began in another store, or in none."""
        return self._tx.is_overtaken

    def refuse_if_overtaken(self) -> None:
        self._tx.refuse_if_overtaken()

    def _path(self, *names: str) -> tuple[str, ...]:
        return self._space, *(limits.text(name, "scope or key", _LONGEST_KEY) for name in names)

    def get(self, scope: str, key: str) -> Record | None:
        row = self._tx.row(
            "SELECT * FROM living_records WHERE space = ? AND scope = ? AND key = ?",
            *self._path(scope, key),
        )
        return _record(row) if row else None

    def scopes(self) -> list[str]:
        return self._tx.column(
            "SELECT DISTINCT scope FROM living_records WHERE space = ? ORDER BY scope", self._space
        )

    def scan(self, scope: str, prefix: str = "", *, reverse: bool = False) -> Iterator[Record]:
        """The records whose keys begin with `prefix`, in order of key. Values load as needed."""
        keys = self._tx.column(
            "SELECT key FROM records WHERE space = ? AND scope = ? AND key >= ? AND key <= ? "
            "ORDER BY key",
            *self._path(scope, prefix),
            prefix + _LAST,
        )
        found = (self.get(scope, key) for key in (reversed(keys) if reverse else keys))
        return (record for record in found if record)

    def put(self, scope: str, key: str, value: bytes, *, ttl: Duration | None = None) -> None:
        if not isinstance(value, bytes) or len(value) > _LARGEST:
            raise Invalid(f"a value must be bytes, and at most {_LARGEST >> 20} MiB of them")
        self.refuse_if_overtaken()
        tx, earlier = self._tx, self.get(scope, key)
        tx.run(
            "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *self._path(scope, key),
            earlier.created if earlier else tx.now,
            tx.now,
            tx.horizon + tx.parameters.retention_ms,
            NEVER if ttl is None else tx.now + durations.parse(ttl),
            value,
        )

    def delete(self, scope: str, key: str | None = None) -> None:
        """Delete a record, or a whole scope. Waking an older copy does not bring it back."""
        tx = self._tx
        if key is None:
            path = self._path(scope)
            deleted = tx.run("DELETE FROM records WHERE space = ? AND scope = ?", *path)
        else:
            path = self._path(scope, key)
            deleted = tx.run("DELETE FROM records WHERE space = ? AND scope = ? AND key = ?", *path)
        if deleted.rowcount:
            forgetting.note_traces(tx)
        if tx.state.copies:
            forgetting.bury(tx, [grave(*path)])


def _record(row: Row) -> Record:
    return Record(row["scope"], row["key"], row["value"], row["created"], row["updated"])
