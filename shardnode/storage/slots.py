"""Erasable key slots.

SQLite keeps deleted bytes. So each seed's key, and each share, lies in a fixed place in a file of
its own, where it can be overwritten. The database says which places are in use.
"""

import sqlite3
from typing import Protocol

from seedwire.errors import Corrupt
from shardnode.storage.disk import Disk

FILE = "slots"
SIZE = 128  # divides every sector size, so writing one slot cannot tear another

_EMPTY = bytes(SIZE)


class KeySlots(Protocol):
    def read(self, slot: int) -> bytes: ...

    def fill(self, seed_id: bytes, data: bytes) -> int: ...

    def free(self, slot: int) -> None: ...

    def free_all(self, seed_id: bytes) -> None: ...

    def final_ms(self, seed_id: bytes) -> int:
        """When the seed's freed slots are due to be beyond recovery, or 0 if a commit does that."""

    def before_commit(self) -> None: ...

    def after_commit(self) -> None: ...

    def after_rollback(self) -> None: ...

    def finish_wiping(self) -> None: ...


class Slots:
    def __init__(self, disk: Disk, database: sqlite3.Connection) -> None:
        self._disk, self._db = disk, database
        self._filled = False
        self._freed: list[int] = []
        self._unwiped: list[int] = []

    def recover(self) -> None:
        if self._disk.size(FILE) < self._count() * SIZE:
            raise Corrupt(
                "the file of key slots is missing or cut short. Restore it, or move state.db "
                "away to start empty and be repaired by the other nodes"
            )
        self._wipe_unused()
        self._disk.sync(FILE, created=True)

    def _count(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(slot) + 1, 0) FROM slots").fetchone()[0])

    def _wipe_unused(self) -> None:
        """A crash can leave a key that was never committed, or one that was freed and not wiped."""
        self._disk.resize(FILE, self._count() * SIZE)
        free = self._db.execute("SELECT slot FROM slots WHERE seed IS NULL").fetchall()
        self._unwiped += [slot for (slot,) in free if self.read(slot) != _EMPTY]
        self.finish_wiping()

    def read(self, slot: int) -> bytes:
        return self._disk.read(FILE, slot * SIZE, SIZE)

    def fill(self, seed_id: bytes, data: bytes) -> int:
        free = self._db.execute("SELECT slot FROM slots WHERE seed IS NULL LIMIT 1").fetchone()
        slot: int = free[0] if free else self._count()
        self._db.execute("INSERT OR REPLACE INTO slots VALUES (?, ?)", (slot, seed_id))
        self._filled = True
        self._disk.write(FILE, slot * SIZE, data.ljust(SIZE, b"\0"))
        return slot

    def free(self, slot: int) -> None:
        self._freed.append(slot)

    def free_all(self, seed_id: bytes) -> None:
        rows = self._db.execute("SELECT slot FROM slots WHERE seed = ?", (seed_id,))
        self._freed += [slot for (slot,) in rows]

    def final_ms(self, seed_id: bytes) -> int:
        return 0

    def before_commit(self) -> None:
        # Marked free only now, or this transaction could reuse a slot that a rollback still needs.
        self._db.executemany("UPDATE slots SET seed = NULL WHERE slot = ?", zip(self._freed))
        if self._filled:
            self._disk.sync(FILE)

    def after_commit(self) -> None:
        self._unwiped += self._freed
        self._filled, self._freed = False, []
        self.finish_wiping()

    def after_rollback(self) -> None:
        filled, self._filled, self._freed = self._filled, False, []
        if filled:
            self._wipe_unused()

    def finish_wiping(self) -> None:
        """The store calls this before any other work, so no receipt can get ahead of its erasure."""
        if self._unwiped:
            for slot in self._unwiped:
                self._disk.write(FILE, slot * SIZE, _EMPTY)
            self._disk.sync(FILE)
            self._unwiped = []
