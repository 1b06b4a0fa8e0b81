"""Quotas, and the space that a node keeps back so that statements work on a full disk."""

from contextlib import suppress
from dataclasses import dataclass

from seedwire.limits import GIB, KIB, MIB
from shardnode.storage.disk import Disk

_FILE = "reserve"
_STEP = 256 * KIB  # more than any one statement writes
_MARGIN = 2 * MIB  # new seeds are refused this far before the disk is full


@dataclass(frozen=True)
class Quota:
    seeds: int = 1_000_000
    """Tombstones do not count."""
    fragment_bytes: int = 1024 * GIB
    reserve_bytes: int = 4 * MIB


class Reserve:
    """A file of ballast, given up piece by piece when a statement needs the room."""

    def __init__(self, disk: Disk, size: int) -> None:
        self._disk, self._size = disk, size

    def make_room(self) -> None:
        if self._disk.free() < _STEP:
            self.give_way()

    def give_way(self) -> None:
        self._disk.resize(_FILE, max(self._disk.size(_FILE) - _STEP, 0))

    def refill(self) -> None:
        missing = self._size - self._disk.size(_FILE)
        if missing > 0 and self._disk.free() >= missing + _MARGIN:
            with suppress(OSError):
                self._disk.resize(_FILE, self._size)

    def is_half_spent(self) -> bool:
        return self._disk.free() + self._disk.size(_FILE) < self._size // 2

    def allows(self, size: int) -> bool:
        """Whether `size` bytes of new seeds fit with the reserve whole."""
        missing = max(self._size - self._disk.size(_FILE), 0)
        return self._disk.free() >= size + missing + _MARGIN
