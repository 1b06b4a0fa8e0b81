"""A memory store as a seed's content: its file and, if that could not be folded in, its log.

With a log, the content is the file, the log, the log's size in 8 bytes, and `_TRAILER`. Both are
ciphertext of the store's, so neither needs the store's key.
"""

import fcntl
import os
import shutil
from collections.abc import Generator
from contextlib import suppress
from functools import partial
from pathlib import Path

from seedwire import files
from seedwire.coding.layout import CHUNK
from seedwire.errors import Corrupt

_TRAILER = b"deepseed store log 1\n"
_TAIL = 8 + len(_TRAILER)


def closing_mark(folder: Path) -> Path:
    """While a memory folder has this empty file, its store is closed and must go dark."""
    return folder / "closing"


def mark_closing(folder: Path, now: int) -> None:
    """The mark's time is that of the first decision, however much later the work is finished."""
    with suppress(FileExistsError):
        closing_mark(folder).touch(0o600, exist_ok=False)
        files.set_time(closing_mark(folder), now)


def log_of(store: Path) -> Path:
    """Where SQLite looks for a store's write-ahead log."""
    return store.with_name(store.name + "-wal")


def blocks(store: Path, log: Path) -> Generator[bytes, None, None]:
    """The same bytes every time, even after a power cut."""
    with store.open("rb") as file:
        # This waits for a process that was folding the log in, as it closed, when the file moved.
        fcntl.lockf(file, fcntl.LOCK_SH)
        files.sync(file)
        yield from iter(partial(file.read, CHUNK), b"")
        if log.exists() and log.stat().st_size:
            with log.open("rb") as rest:
                files.sync(rest)
                yield from iter(partial(rest.read, CHUNK), b"")
                yield rest.tell().to_bytes(8, "big") + _TRAILER


def separate_log(store: Path) -> None:
    """Given a file that holds what `blocks` gave, move the log to where SQLite finds it."""
    with store.open("r+b") as file:
        end = file.seek(0, os.SEEK_END) - _TAIL
        file.seek(max(end, 0))
        tail = file.read()
        if tail[8:] != _TRAILER:
            return
        size = int.from_bytes(tail[:8], "big")
        if size > end:
            raise Corrupt("the memory store was sealed wrongly: its log is longer than the seed")
        file.truncate(end)
        file.seek(end - size)
        with files.creating(log_of(store)) as log:
            shutil.copyfileobj(file, log)
        file.truncate(end - size)
        files.sync(file)


def copy(store: Path, log: Path, into: Path) -> None:
    """Copy a frozen store to where it can be opened."""
    into.touch(0o600)
    shutil.copyfile(store, into)
    with suppress(FileNotFoundError):
        shutil.copyfile(log, log_of(into))
