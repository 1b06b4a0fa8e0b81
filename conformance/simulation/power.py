"""One boot's hold on a disk. It can be cut in the middle of a write, and is then dead for good."""

import errno
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import Random

from conformance.simulation.disk import Image, MemoryDisk
from shardnode.storage.slots import SIZE as SECTOR


class PowerCut(BaseException):
    """Unwinds the code of a node that has died. It is no Exception, so the node cannot catch it."""


def wreck(disk: MemoryDisk, random: Random) -> None:
    """Cut the power. Of what was not synced, any file and any sector may or may not be left."""
    written = disk.files
    disk.crash()
    image = disk.image()
    left = dict(image.files)
    for name, new in written.items():
        old = left.get(name, b"")
        if new == old or random.random() < 0.6:
            continue
        if len(new) > 64 * SECTOR:
            left[name] = new[: random.choice([len(new), len(new) // 2])]
        else:
            old = old.ljust(len(new), b"\0")
            starts = range(0, len(new), SECTOR)
            left[name] = b"".join(random.choice([old, new])[at : at + SECTOR] for at in starts)
    disk.restore(Image(left, image.database))


class Powered:
    """A dead node's `finally` blocks still run as its stack unwinds. They must not reach the disk."""

    def __init__(self, disk: MemoryDisk, cut: Callable[[], None]) -> None:
        self._disk, self._cut = disk, cut
        self.dead = False
        self.cut_in: int | None = None
        """The power fails at this many more edges. Each change has one before it and one after."""
        self.error_in: int | None = None
        """Likewise, for one I/O error."""
        self.errors = 0

    def _edge(self) -> None:
        if self.cut_in is not None and not self.dead:
            self.cut_in -= 1
            if self.cut_in < 0:
                self._cut()
        if self.dead:
            raise PowerCut
        if self.error_in is not None:
            self.error_in -= 1
            if self.error_in < 0:
                self.error_in, self.errors = None, self.errors + 1
                raise OSError(errno.EIO, "Input/output error")

    @contextmanager
    def _changing(self) -> Iterator[None]:
        self._edge()
        yield
        self._edge()

    def write(self, name: str, offset: int, data: bytes) -> None:
        with self._changing():
            self._disk.write(name, offset, data)

    def resize(self, name: str, size: int) -> None:
        with self._changing():
            self._disk.resize(name, size)

    def sync(self, name: str, *, created: bool = False) -> None:
        with self._changing():
            self._disk.sync(name, created=created)

    def replace(self, name: str, data: bytes) -> None:
        with self._changing():
            self._disk.replace(name, data)

    def remove(self, name: str) -> None:
        with self._changing():
            self._disk.remove(name)

    def database(self) -> sqlite3.Connection:
        return self._disk.database()

    def read(self, name: str, offset: int, size: int) -> bytes:
        return self._disk.read(name, offset, size)

    def size(self, name: str) -> int:
        return self._disk.size(name)

    def fragment_files(self) -> list[str]:
        return self._disk.fragment_files()

    def free(self) -> int:
        return self._disk.free()
