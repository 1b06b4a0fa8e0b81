"""The disk, as an interface, and the folder that implements it on a real machine."""

import os
import shutil
import sqlite3
from pathlib import Path
from typing import Protocol

from seedwire import files

DATABASE = "state.db"
FRAGMENTS = "fragments/"


class Disk(Protocol):
    """Files by name. A write may be lost in a crash until its file is synced.

    A fragment is read in the very pieces in which it was written: in a bucket each is an object.
    """

    def database(self) -> sqlite3.Connection:
        """A connection in autocommit mode whose commits are durable."""

    def read(self, name: str, offset: int, size: int) -> bytes:
        """Read part of a file. The result is short past its end, and empty if there is no file."""

    def write(self, name: str, offset: int, data: bytes) -> None: ...

    def resize(self, name: str, size: int) -> None:
        """Cut or lengthen a file. Lengthening takes the space at once."""

    def sync(self, name: str, *, created: bool = False) -> None: ...

    def replace(self, name: str, data: bytes) -> None:
        """Give a file new contents, atomically and durably."""

    def remove(self, name: str) -> None: ...

    def size(self, name: str) -> int: ...

    def fragment_files(self) -> list[str]: ...

    def free(self) -> int: ...


class FolderDisk:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        files.make_folder(folder / FRAGMENTS)

    def _open(self, name: str) -> int:
        return os.open(f"{self._folder}/{name}", os.O_RDWR | os.O_CREAT, 0o600)

    def database(self) -> sqlite3.Connection:
        os.close(self._open(DATABASE))  # SQLite would create it readable by all
        connection = sqlite3.connect(
            self._folder / DATABASE, isolation_level=None, check_same_thread=False
        )
        connection.executescript(
            """
            PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL;
            PRAGMA fullfsync = ON;  -- on macOS, as files.fsync does
            PRAGMA checkpoint_fullfsync = ON;
            PRAGMA secure_delete = ON;
            PRAGMA wal_autocheckpoint = 256;  -- 1 MiB, which the reserve can cover
            """
        )
        return connection

    def read(self, name: str, offset: int, size: int) -> bytes:
        try:
            descriptor = os.open(f"{self._folder}/{name}", os.O_RDONLY)  # pathlib is slow here
        except FileNotFoundError:
            return b""
        try:
            return os.pread(descriptor, size, offset)
        finally:
            os.close(descriptor)

    def write(self, name: str, offset: int, data: bytes) -> None:
        with os.fdopen(self._open(name), "r+b") as file:
            file.seek(offset)
            files.stream(file, [data])

    def resize(self, name: str, size: int) -> None:
        present = self.size(name)
        if size > present:
            self.write(name, present, os.urandom(size - present))  # zeros could be compressed away
        elif size < present:
            os.truncate(self._folder / name, size)

    def sync(self, name: str, *, created: bool = False) -> None:
        with os.fdopen(self._open(name), "rb", buffering=0) as file:
            files.fsync(file.fileno())
        if created:
            files.sync_folder((self._folder / name).parent)

    def replace(self, name: str, data: bytes) -> None:
        files.write(self._folder / name, data, replace=True)

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    def size(self, name: str) -> int:
        try:
            return os.stat(f"{self._folder}/{name}").st_size  # noqa: PTH116
        except FileNotFoundError:
            return 0

    def fragment_files(self) -> list[str]:
        return [FRAGMENTS + path.name for path in (self._folder / FRAGMENTS).iterdir()]

    def free(self) -> int:
        return shutil.disk_usage(self._folder).free
