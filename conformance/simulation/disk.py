"""A disk in memory that can lose unsynced writes, fill up, and be rolled back."""

import errno
import sqlite3
from dataclasses import dataclass
from typing import Any

from seedwire.limits import GIB
from shardnode.storage.disk import FRAGMENTS


@dataclass(frozen=True, repr=False)
class Image:
    """What a backup of the disk holds."""

    files: dict[str, bytes]
    database: bytes


class MemoryDisk:
    """SQLite's commits count as durable. A write to any other file does only once it is synced."""

    def __init__(self) -> None:
        self.capacity = GIB
        self.files: dict[str, bytes] = {}
        self.durable: dict[str, bytes] = {}
        self._named: set[str] = set()
        self._database = b""
        self._connection: sqlite3.Connection | None = None

    def database(self) -> sqlite3.Connection:
        self._connection = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False
        )
        if self._database:
            self._connection.deserialize(self._database)
        return self._connection

    @property
    def has_database(self) -> bool:
        return bool(self._connection or self._database)

    def query(self, sql: str) -> list[Any]:
        """Look into the database, whether or not a node has it open."""
        return (self._connection or self.database()).execute(sql).fetchall()

    def read(self, name: str, offset: int, size: int) -> bytes:
        return self.files.get(name, b"")[offset : offset + size]

    def write(self, name: str, offset: int, data: bytes) -> None:
        old = self.files.get(name, b"")
        self._put(name, old[:offset].ljust(offset, b"\0") + data + old[offset + len(data) :])

    def resize(self, name: str, size: int) -> None:
        self._put(name, self.files.get(name, b"")[:size].ljust(size, b"\0"))

    def _put(self, name: str, content: bytes) -> None:
        if len(content) - self.size(name) > self.free():
            raise OSError(errno.ENOSPC, "No space left on device")
        self.files[name] = content

    def sync(self, name: str, *, created: bool = False) -> None:
        self.durable[name] = self.files.setdefault(name, b"")
        if created:
            self._named.add(name)

    def replace(self, name: str, data: bytes) -> None:
        self._put(name, data)
        self.sync(name, created=True)

    def remove(self, name: str) -> None:
        self.files.pop(name, None)  # the durable copy stays: a crash may bring the file back

    def size(self, name: str) -> int:
        return len(self.files.get(name, b""))

    def fragment_files(self) -> list[str]:
        return [name for name in self.files if name.startswith(FRAGMENTS)]

    def free(self) -> int:
        return max(self.capacity - sum(map(len, self.files.values())), 0)

    def image(self) -> Image:
        """What would be found after a power cut now. Take it between transactions."""
        database = self._connection.serialize() if self._connection else self._database
        return Image({n: data for n, data in self.durable.items() if n in self._named}, database)

    def restore(self, image: Image) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._database = None, image.database
        self.files, self.durable, self._named = (
            dict(image.files),
            dict(image.files),
            set(image.files),
        )

    def crash(self) -> None:
        if self._connection:
            self._connection.rollback()
        self.restore(self.image())
