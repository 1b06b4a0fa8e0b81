"""Files that are private, durable, and either whole or absent."""

import fcntl
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from seedwire.errors import Invalid
from seedwire.limits import MIB

_WRITE_BEHIND = 4 * MIB


def sync(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def stream(file: BinaryIO, blocks: Iterable[bytes]) -> None:
    """Append, while the disk keeps pace: a large file neither fills the cache nor stalls its sync."""
    for block in blocks:
        before = file.tell() // _WRITE_BEHIND
        file.write(block)
        if sys.platform == "linux" and file.tell() // _WRITE_BEHIND > before:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def sync_folder(folder: Path) -> None:
    """Make the folder's list of names durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def make_folder(folder: Path) -> Path:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync_folder(folder.parent)
    return folder


def check_free(path: Path) -> None:
    """Refuse an output path that could not be created, before any work is spent on it."""
    if os.path.lexists(path):
        raise _taken(path)
    if not path.parent.is_dir():
        raise Invalid(f"the folder {path.parent} does not exist: create it or choose another path")
    if not os.access(path.parent, os.W_OK | os.X_OK):
        raise Invalid(f"the folder {path.parent} is not writable: choose another path")


def _taken(path: Path) -> Invalid:
    return Invalid(f"{path} already exists, and is never replaced: choose another path")


@contextmanager
def creating(path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """Write a file of mode 0600 that appears, synced, only if the block ends without an error."""
    if not replace:
        check_free(path)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".deepseed-", suffix=".partial")
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            sync(file)
        if replace:
            partial.replace(path)
        else:
            _publish(partial, path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def _publish(partial: Path, path: Path) -> None:
    try:
        os.link(partial, path)  # unlike a rename, this fails if the name has been taken meanwhile
    except FileExistsError:
        raise _taken(path) from None
    except PermissionError:
        # FAT, as on the stick that carries a keyring or a certificate, has no links.
        check_free(path)
        partial.rename(path)


def write(path: Path, data: bytes, *, replace: bool = False) -> None:
    with creating(path, replace=replace) as file:
        file.write(data)


def read(path: Path, limit: int, what: str) -> bytes:
    """The bytes of a file that a user named."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise Invalid(f"cannot read the {what} {path}: {error.strerror}. Check the path") from None
    except ValueError:
        raise Invalid(f"the path of the {what} has a character that no path can have") from None
    if len(data) > limit:
        raise Invalid(f"{path} is too large to be a {what}. Check the path")
    return data


def read_text(path: Path, limit: int, what: str) -> str:
    try:
        return read(path, limit, what).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"the {what} {path} is not UTF-8 text: save it as UTF-8") from None


def shred(path: Path) -> None:
    """Overwrite a small secret file in place, then remove it. This needs no free space."""
    try:
        file = path.open("r+b", buffering=0)
    except FileNotFoundError:
        return
    with file:
        file.write(bytes(os.fstat(file.fileno()).st_size))
        os.fsync(file.fileno())
    path.unlink(missing_ok=True)
    sync_folder(path.parent)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Lock an existing file or folder against other threads and processes.

    Yields whether the lock was taken, which is always so with `wait`.
    """
    descriptor = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            taken = False
        else:
            taken = True
        yield taken
    finally:
        fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing is not enough if a fork has copied it
        os.close(descriptor)
