"""The points at which a call can be stopped, and the places where it would wait for another.

A worker patches these into itself from outside the product. A point comes just before each sync,
rename, link or unlink, whether Python or SQLite makes it, and in the middle of SQLite's writes.
Every wait becomes a report, so that the history alone decides which call runs next.
"""

import _sqlite3
import ctypes
import fcntl
import os
import sys
import threading
import time
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_void_p
from pathlib import Path

from sqlcipher3 import _sqlite3 as _sqlcipher

_CHANGES = ("fsync", "fdatasync", "link", "unlink", "remove", "rename", "replace", "mkdir", "rmdir")
_LOCKS = (type(threading.Lock()), type(threading.RLock()))
_sleep = time.sleep
_callbacks = []  # SQLite holds bare pointers to these

current = threading.local()
"""`current.call` has `point(where)` and `wait()`. Threads that the product starts have none."""


def point(where):
    if call := getattr(current, "call", None):
        call.point(where)


def wait(seconds=0.001):
    if call := getattr(current, "call", None):
        call.wait()
    else:
        _sleep(seconds)


def install():
    for name in filter(vars(os).__contains__, _CHANGES):
        setattr(os, name, _announced(name, getattr(os, name)))
    time.sleep, fcntl.flock = wait, _polled(fcntl.flock)
    threading.Lock, threading.RLock = map(_lock_factory, (threading.Lock, threading.RLock))
    for module in [each for name, each in sys.modules.items() if name.startswith("seed")]:
        for name, value in vars(module).items():
            if isinstance(value, _LOCKS):
                setattr(module, name, _PolledLock(value))
    for module in (_sqlite3, _sqlcipher):
        _enter_sqlite(ctypes.CDLL(getattr(module, "__file__", None)))


def _announced(name, function):
    def call(*arguments, **options):
        target = arguments[0]
        if isinstance(target, int):
            target = Path(f"/proc/self/fd/{target}").readlink()
        point(f"{name} of {Path(os.fsdecode(target)).name[-24:]}")
        return function(*arguments, **options)

    return call


def _polled(flock):
    def call(descriptor, operation):
        if operation & (fcntl.LOCK_NB | fcntl.LOCK_UN):
            return flock(descriptor, operation)
        while True:
            try:
                return flock(descriptor, operation | fcntl.LOCK_NB)
            except BlockingIOError:
                wait()

    return call


class _PolledLock:
    def __init__(self, lock):
        self._lock, self.release = lock, lock.release

    def acquire(self, blocking=True, timeout=-1):
        while not self._lock.acquire(False):
            if not blocking:
                return False
            wait()
        return True

    __enter__ = acquire

    def __exit__(self, *_):
        self.release()


def _lock_factory(make):
    """Only the product's own locks are polled."""

    def lock():
        is_products = sys._getframe(1).f_globals["__name__"].startswith("seed")
        return _PolledLock(make()) if is_products else make()

    return lock


def _pointers(names):
    return [(name, c_void_p) for name in names.split()]


class _Vfs(ctypes.Structure):
    """The start of `sqlite3_vfs`."""

    _fields_ = (
        *[(name, c_int) for name in ("version", "file_size", "longest_path")],
        *_pointers("next name data open delete access path dl_open dl_error dl_sym dl_close"),
        *_pointers("randomness sleep"),
    )


class _Methods(ctypes.Structure):
    """`sqlite3_io_methods`."""

    _fields_ = (
        ("version", c_int),
        *_pointers("close read write truncate sync size lock unlock reserved control sector"),
        *_pointers("device shm_map shm_lock shm_barrier shm_unmap fetch unfetch"),
    )


def _wrap(table, field, argument_types, wrapper):
    """Point a field of one of SQLite's tables at `wrapper(original, *arguments)`."""
    signature = CFUNCTYPE(c_int, *argument_types)
    original = signature(getattr(table, field))
    _callbacks.append(signature(lambda *arguments: wrapper(original, *arguments)))
    setattr(table, field, ctypes.cast(_callbacks[-1], c_void_p).value)


def _enter_sqlite(library):
    names, writes, tables = {}, {}, {}

    def write(original, file, *rest):
        writes[file] += 1
        if writes[file] == 2:  # once between syncs: the file is now torn
            point(f"SQLite's write to {names[file]}")
        return original(file, *rest)

    def settling(what):
        def call(original, file, argument):
            point(f"SQLite's {what} of {names[file]}")
            writes[file] = 0
            return original(file, argument)

        return call

    def open_file(original, vfs, path, file, *rest):
        code = original(vfs, path, file, *rest)
        methods = c_void_p.from_address(file)
        if code == 0 and path:
            names[file], writes[file] = Path(ctypes.string_at(path).decode()).name, 0
            if methods.value not in tables:
                table = _Methods.from_buffer_copy(_Methods.from_address(methods.value))
                _wrap(table, "write", (c_void_p, c_void_p, c_int, c_int64), write)
                _wrap(table, "sync", (c_void_p, c_int), settling("sync"))
                _wrap(table, "truncate", (c_void_p, c_int64), settling("truncation"))
                tables[methods.value] = table
            methods.value = ctypes.addressof(tables[methods.value])
        return code

    def delete(original, vfs, path, sync):
        point(f"SQLite's unlink of {Path(path.decode()).name}")
        return original(vfs, path, sync)

    def sleep(_original, _vfs, microseconds):
        wait(microseconds / 1e6)
        return microseconds

    library.sqlite3_vfs_find.restype = POINTER(_Vfs)
    vfs = library.sqlite3_vfs_find(None).contents
    _wrap(vfs, "open", (c_void_p, c_void_p, c_void_p, c_int, c_void_p), open_file)
    _wrap(vfs, "delete", (c_void_p, c_char_p, c_int), delete)
    _wrap(vfs, "sleep", (c_void_p, c_int), sleep)
