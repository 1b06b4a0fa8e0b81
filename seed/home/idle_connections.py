"""SQLite connections that stay open between uses, since opening one costs more than most queries.

An idle connection holds no lock. It is used again only while its file is just as it left it. So a
file that was replaced, deleted, damaged or written by anyone else is read afresh. So is one that
has become writable, since a connection that was made on a read-only disk never writes.
"""

import atexit
import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from seedwire import forking

_MOST = 64  # descriptors, however many homes a service opens

_Stamp = tuple[int, ...]


def _stamp(path: Path) -> _Stamp:
    """Which file it is, whether it can be written, and then its state. Empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return status.st_dev, status.st_ino, os.access(path, os.W_OK), *state


class IdleConnections:
    """At most one for each file. A fork closes them all, so use it inside `forking.guarded()`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[Path, tuple[sqlite3.Connection, _Stamp]] = {}
        forking.close_before_fork(self, IdleConnections._close_all)
        atexit.register(self._close_all)

    @contextmanager
    def use(
        self, path: Path, connect: Callable[[], sqlite3.Connection]
    ) -> Iterator[sqlite3.Connection]:
        """For this block alone. After an error the connection is closed."""
        before = _stamp(path)
        db = self._take(path, before) or connect()
        try:
            yield db
        except BaseException:
            db.close()
            raise
        after = _stamp(path)
        if not before or before[:3] != after[:3] or db.in_transaction or forking.is_spoiled():
            db.close()
            return
        with self._lock:
            surplus = self._idle.pop(path, None)
            if len(self._idle) >= _MOST:
                surplus = self._idle.pop(next(iter(self._idle)))
            self._idle[path] = db, after
        if surplus:
            surplus[0].close()

    def _take(self, path: Path, stamp: _Stamp) -> sqlite3.Connection | None:
        with self._lock:
            db, left_as = self._idle.pop(path, (None, ()))
        if db and left_as != stamp:
            db.close()
            return None
        return db

    def close(self, path: Path) -> None:
        self._take(path, ())

    def _close_all(self) -> None:
        if not forking.is_spoiled():
            for path in list(self._idle):
                self.close(path)
