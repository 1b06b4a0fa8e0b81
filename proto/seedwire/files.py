"""Files that are private, durable, and either whole or absent."""

import errno
import fcntl
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from seedwire import forking
from seedwire.errors import Invalid
from seedwire.limits import MIB

_WRITE_BEHIND = 4 * MIB
_STAGING_NAME = re.compile(r"\.deepseed-[0-9a-z_]+\.partial")
_NO_SUCH_CALL = {errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY}

NOT_ON_THIS_DISK = {*_NO_SUCH_CALL, errno.EPERM}
"""How a file system that has no links or modes, such as FAT on a stick, refuses them."""


def fsync(descriptor: int, *, drive: bool = True) -> None:
    """Make what was written survive a power cut. Every sync in Deep Seed comes through here.

    On macOS a plain fsync stops at the drive's cache. Emptying that is slow and covers all that was
    synced before, so in a run of files only the last needs `drive`.
    """
    if drive and (full := getattr(fcntl, "F_FULLFSYNC", None)):
        try:
            fcntl.fcntl(descriptor, full)
        except OSError as error:
            if error.errno not in _NO_SUCH_CALL:
                raise
        else:
            return
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some file systems cannot sync a folder, and offer nothing in its place.
        if error.errno not in _NO_SUCH_CALL or not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise


def sync(file: BinaryIO) -> None:
    file.flush()
    fsync(file.fileno())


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
        fsync(descriptor)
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
def creating(
    path: Path,
    *,
    replace: bool = False,
    hide: bool = True,
    staging: Callable[[Path], None] | None = None,
    before_publish: Callable[[], None] | None = None,
) -> Iterator[BinaryIO]:
    """Write a file of mode 0600 that appears, synced, only if the block ends without an error.

    On Linux a new file has no name until then, so a killed process leaves nothing. Otherwise, and to
    replace a file, it is written under a hidden name, which `staging` is told first. Plaintext that
    nobody would clear away passes `hide=False`, and is then written in plain sight under `path`.
    `before_publish` runs when the file is whole and synced, and can still stop it by raising.
    """
    if not replace:
        check_free(path)
    unnamed = None if replace else _unnamed(path.parent)
    named = _staged_file(path, replace, staging) if hide or replace else _visible_file(path)
    with unnamed or named as file:
        yield file
        sync(file)
        if before_publish:
            before_publish()
        if unnamed and not _name(unnamed, path):
            unnamed.seek(0)
            with named as copy:
                shutil.copyfileobj(unnamed, copy)
                sync(copy)
    sync_folder(path.parent)


def _unnamed(folder: Path) -> BinaryIO | None:
    """A file that vanishes with the process unless it is linked, if the system has such files."""
    if (flag := getattr(os, "O_TMPFILE", None)) and os.access("/proc/self/fd", os.X_OK):
        with suppress(OSError):
            return os.fdopen(os.open(folder, flag | os.O_RDWR, 0o600), "r+b")
    return None


def _name(unnamed: BinaryIO, path: Path) -> bool:
    descriptor = unnamed.fileno()
    # Naming any descriptor as the folder makes Python call linkat, which follows /proc's link.
    if linked := _link(f"/proc/self/fd/{descriptor}", path, descriptor):
        fsync(descriptor)  # its count of links is part of the file, not of the folder
    return linked


def _new_file(path: Path) -> BinaryIO:
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


@contextmanager
def _visible_file(path: Path) -> Iterator[BinaryIO]:
    file = _new_file(path)
    try:
        with file:
            yield file
    except BaseException:
        path.unlink(missing_ok=True)
        raise


@contextmanager
def _staged_file(
    path: Path, replace: bool, staging: Callable[[Path], None] | None
) -> Iterator[BinaryIO]:
    partial = staging_path(path, staging)
    try:
        with _new_file(partial) as file:
            yield file
        if replace:
            partial.replace(path)
        elif not _link(partial, path):
            check_free(path)
            partial.rename(path)
    finally:
        partial.unlink(missing_ok=True)


def _link(source: str | Path, path: Path, folder: int | None = None) -> bool:
    """False if the disk has no links. Unlike a rename, a link fails if the name has been taken."""
    try:
        os.link(source, path, src_dir_fd=folder)
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        if error.errno not in {*NOT_ON_THIS_DISK, errno.EACCES}:
            raise
        return False
    return True


def staging_path(path: Path, staging: Callable[[Path], None] | None) -> Path:
    """A new hidden name beside `path`, to build it under. `staging` is told before it exists."""
    partial = path.absolute().parent / f".deepseed-{secrets.token_hex(8)}.partial"
    if staging:
        staging(partial)
    return partial


def remove_staging(path: Path) -> None:
    """Remove the file or tree that was being built under a staging name, if it is still there."""
    if not _STAGING_NAME.fullmatch(path.name):
        raise Invalid(f"{path} is not an unfinished output of Deep Seed, so it was left alone")
    if os.path.lexists(path):
        _remove_tree(path, None)
        sync_folder(path.parent)


def _remove_tree(name: str | Path, parent: int | None) -> None:
    """`shutil.rmtree` fails once part of a tree is read-only."""
    with suppress(FileNotFoundError):
        mode = os.lstat(name, dir_fd=parent).st_mode
        if not stat.S_ISDIR(mode):
            os.unlink(name, dir_fd=parent)
            return
        if mode & 0o700 != 0o700:
            os.chmod(name, 0o700, dir_fd=parent)
        folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            for child in os.listdir(folder):  # noqa: PTH208 (Path cannot list a descriptor)
                _remove_tree(child, folder)
        finally:
            os.close(folder)
        os.rmdir(name, dir_fd=parent)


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


def time_of(path: Path) -> int:
    """A file's modification time, in milliseconds since 1970."""
    return path.stat().st_mtime_ns // 1_000_000


def set_time(path: Path, at: int) -> None:
    """Keep a time as an existing file's own, which needs no free space."""
    os.utime(path, ns=(at * 1_000_000,) * 2)


def shred(path: Path) -> None:
    """Destroy a small secret file: overwrite it in place, then remove it.

    Either step is enough, and it raises only if the secret can still be read. A full disk that
    copies on write refuses the first. A read-only folder refuses the second, and keeps an empty file.
    """
    try:
        overwrite(path)
    except FileNotFoundError:
        return
    except OSError:
        overwritten = False
    else:
        overwritten = True
    try:
        path.unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError:
        try:
            with path.open("r+b") as file:
                file.truncate()
                sync(file)
        except OSError:
            if not overwritten:
                raise


def overwrite(path: Path) -> None:
    """Fill a small file with zeros, in place."""
    if not os.access(path, os.W_OK):
        path.chmod(0o600)
    with path.open("r+b") as file:
        file.write(bytes(os.fstat(file.fileno()).st_size))
        sync(file)


# A lock lasts while any copy of its descriptor is open, and a fork copies them all. So a child closes
# its copies at once, or it would keep the locks of a parent that has been killed.
_locks: dict[object, int] = {}


def _drop_inherited_locks() -> None:
    while _locks:
        os.close(_locks.popitem()[1])


os.register_at_fork(after_in_child=_drop_inherited_locks)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[bool]:
    """Lock an existing file or folder against other threads and processes.

    Yields whether the lock was taken, which is always so with `wait`. A child that is forked inside
    the block does not hold the lock, and releases nothing when it leaves.
    """
    this = object()
    with forking.guarded():  # no fork may copy the descriptor before it is listed
        descriptor = _locks[this] = os.open(path, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            taken = False
        else:
            taken = True
        yield taken
    finally:
        if this in _locks:
            # Closing is not enough while a new child has yet to close its copy.
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(_locks.pop(this))
