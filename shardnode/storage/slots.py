"""Erasable key slots.

SQLite keeps deleted bytes. So each seed's key, and each share, lies in a fixed place in one file
beside the database, where it can be overwritten. The database says which places are in use.

"A seed's key" is this node's own, for what it stores of that seed. It does not open the payload.
A key slot has nothing to do with a holder's slot in a roster. Replicas use `shardnode.scale.slots`.
"""

import sqlite3
from typing import Protocol

from seedwire.errors import Corrupt
from shardnode.storage.disk import Disk

FILE = "slots"
SIZE = 128  # divides every sector size, so writing one slot cannot tear another

_EMPTY = bytes(SIZE)


class KeySlots(Protocol):
    """Small secrets that can be destroyed, in step with the database's transactions."""

    def read(self, slot: int) -> bytes:
        """The contents of a slot, perhaps with padding after them."""

    def fill(self, seed_id: bytes, data: bytes) -> int:
        """Put `data` in a free slot for a seed, and return the slot."""

    def free(self, slot: int) -> None:
        """Destroy a slot's contents if the transaction commits."""

    def free_all(self, seed_id: bytes) -> None:
        """Free every slot of a seed."""

    def final_ms(self, seed_id: bytes) -> int:
        """When the seed's freed slots are due to be beyond recovery, or 0 if a commit does that."""

    def before_commit(self) -> None:
        """Make the slots that were filled durable."""

    def after_commit(self) -> None:
        """Destroy the slots that were freed."""

    def after_rollback(self) -> None:
        """Destroy the slots that were filled, and keep those that were freed."""

    def finish_wiping(self) -> None:
        """Finish any destruction that a fault of the disk cut short."""


class Slots:
    """`KeySlots` in one file on the node's own disk."""

    def __init__(self, disk: Disk, database: sqlite3.Connection) -> None:
        self._disk, self._db = disk, database
        self._filled = False
        self._freed: list[int] = []
        self._unwiped: list[int] = []

    def recover(self) -> None:
        """At start: check that the file is whole, and wipe what a crash left behind."""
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
        """The slot's bytes, with their padding of zeros."""
        return self._disk.read(FILE, slot * SIZE, SIZE)

    def fill(self, seed_id: bytes, data: bytes) -> int:
        """Write `data` to a free slot, or to a new one at the end, and return the slot."""
        free = self._db.execute("SELECT slot FROM slots WHERE seed IS NULL LIMIT 1").fetchone()
        slot: int = free[0] if free else self._count()
        self._db.execute("INSERT OR REPLACE INTO slots VALUES (?, ?)", (slot, seed_id))
        self._filled = True
        self._disk.write(FILE, slot * SIZE, data.ljust(SIZE, b"\0"))
        return slot

    def free(self, slot: int) -> None:
        """Note a slot to be overwritten after the commit."""
        self._freed.append(slot)

    def free_all(self, seed_id: bytes) -> None:
        """Note all of a seed's slots to be overwritten after the commit."""
        rows = self._db.execute("SELECT slot FROM slots WHERE seed = ?", (seed_id,))
        self._freed += [slot for (slot,) in rows]

    def final_ms(self, seed_id: bytes) -> int:
        """Always 0: on this storage, the commit itself makes an erasure final."""
        return 0

    def before_commit(self) -> None:
        """Mark the freed slots as free, and sync the filled ones."""
        # Marked free only now, or this transaction could reuse a slot that a rollback still needs.
        self._db.executemany("UPDATE slots SET seed = NULL WHERE slot = ?", zip(self._freed))
        if self._filled:
            self._disk.sync(FILE)

    def after_commit(self) -> None:
        """Overwrite the freed slots."""
        self._unwiped += self._freed
        self._filled, self._freed = False, []
        self.finish_wiping()

    def after_rollback(self) -> None:
        """Overwrite any slot that the failed transaction filled."""
        filled, self._filled, self._freed = self._filled, False, []
        if filled:
            self._wipe_unused()

    def finish_wiping(self) -> None:
        """Overwrite and sync the slots that wait for it.

        The database calls this before any other work, so no receipt can get ahead of its erasure.
        """
        if self._unwiped:
            for slot in self._unwiped:
                self._disk.write(FILE, slot * SIZE, _EMPTY)
            self._disk.sync(FILE)
            self._unwiped = []
