"""The host's disk: a small tmpfs that only this process and its children see.

It really fills up and really turns read-only, so SQLite meets the same errors as Python.
"""

import base64
import ctypes
import functools
import os
import re
from contextlib import contextmanager, suppress

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

PAGE = 4096
_NEW_NAMESPACE, _PRIVATE_TREE, _REMOUNT, _READ_ONLY, _DETACH = 0x20000, 0x44000, 32, 1, 2
_ROOMY = "size=256m,nr_inodes=10000"
_TEXT = re.compile(rb"plain\d{4}text")
_TIME, _UNENCRYPTED = b"deepseed time", b"SQLite format 3"  # both change with every step
_libc = ctypes.CDLL(None, use_errno=True)


def text(number):
    """Something to remember or seal, which a search of the disk will know."""
    return f"plain{number:04}text"


def _check(code):
    if code:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))


def _mount(folder, flags, options=""):
    _check(_libc.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(flags), options.encode()))


@contextmanager
def mounted(folder):
    """An empty disk over the folder. Raises OSError where that is not allowed."""
    if not hasattr(_libc, "unshare"):
        raise OSError("this system has no mount namespaces")
    _check(_libc.unshare(_NEW_NAMESPACE))
    _mount(b"/", _PRIVATE_TREE)
    _mount(folder, 0, _ROOMY)
    try:
        yield
    finally:
        _check(_libc.umount2(bytes(folder), _DETACH))


def fill(folder, pages, *, files):
    """Leave room for so many pages and, unless `files`, for no new file."""
    now = os.statvfs(folder)
    inodes = "" if files else f",nr_inodes={now.f_files - now.f_ffree}"
    _mount(folder, _REMOUNT, f"nr_blocks={now.f_blocks - now.f_bfree + pages}{inodes}")


def make_read_only(folder):
    """Raises OSError while a file is open for writing."""
    _mount(folder, _REMOUNT | _READ_ONLY)


def mend(folder):
    _mount(folder, _REMOUNT, _ROOMY)


def readable(folder):
    """Each text that the folder yields, and where. Whatever a small file holds is tried as a key."""
    files = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    small = [data for data in files.values() if len(data) < PAGE and not data.startswith(_TIME)]
    keys = {key for data in small for key in _keys(data)}
    found = {}
    for path, data in files.items():
        for key in (
            [None, *keys] if len(data) >= PAGE and not data.startswith(_UNENCRYPTED) else [None]
        ):
            found |= dict.fromkeys(_texts(data, key), path.relative_to(folder))
    return found


@functools.cache
def _keys(data):
    if not data.isascii():
        return {data[start : start + 32] for start in range(len(data) - 31)}
    keys = {bytes.fromhex(each.decode()) for each in re.findall(rb"\b[0-9a-f]{64}\b", data)}
    for each in re.findall(rb'"([A-Za-z0-9+/]{43}=)"', data):
        with suppress(ValueError):
            keys.add(base64.b64decode(each))
    return keys


@functools.cache
def _texts(data, key):
    """SQLCipher uses CBC, which needs no IV beyond a page's first block. So one pass decrypts
    every page, free ones too. In a write-ahead log, every other page lies 8 bytes off."""
    views = [data]
    if key:
        cipher = Cipher(algorithms.AES(key), modes.CBC(bytes(16)))
        views = [cipher.decryptor().update(memoryview(data)[offset:]) for offset in (0, 8)]
    return {each.decode() for view in views if b"plain" in view for each in _TEXT.findall(view)}
