"""Removing what was sealed, and nothing that was written since.

A write through a memory map moves no timestamp, so content is compared: each file is hashed as it is
read for sealing, and again just before it is deleted.
"""

# Path.iterdir cannot list an open descriptor.
# ruff: noqa: PTH208

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from seed.files.archive import check_depth, opened, reading, shown
from seedwire import files
from seedwire.errors import Invalid
from seedwire.limits import MIB

_MOST_NAMED = 10  # paths in one warning


class Why(Enum):
    CHANGED = "these are new or have changed since they were read, and were kept"
    UNDELETABLE = "these cannot be deleted, and were kept"
    OTHER_LINKS = (
        "these were deleted, but other hard links still hold their content "
        "(`find FOLDER -inum INODE` shows them)"
    )


@dataclass(frozen=True)
class Kept:
    """Content that is still on the disk after a removal."""

    path: Path
    why: Why
    inode: int | None = None
    """With OTHER_LINKS, where `path` itself is gone."""


def explain(kept: list[Kept]) -> list[str]:
    """One warning for each cause."""
    messages = []
    for why in Why:
        names = [
            shown(each.path) + (f" (inode {each.inode})" if each.inode else "")
            for each in kept
            if each.why is why
        ]
        if len(names) > _MOST_NAMED:
            names[_MOST_NAMED:] = [f"and {len(names) - _MOST_NAMED} more"]
        if names:
            messages.append(f"{why.value}: {', '.join(names)}")
    return messages


class _Seen(NamedTuple):
    inode: tuple[int, int]
    status: tuple[int, int, int]
    children: Mapping[str, "_Seen"] | None = None


def _describe(status: os.stat_result) -> _Seen:
    return _Seen(
        (status.st_dev, status.st_ino), (status.st_mode, status.st_size, status.st_mtime_ns)
    )


def _survey(name: str, parent: int | None, path: Path, depth: int) -> _Seen:
    check_depth(path, depth)
    with reading(path):
        status = os.lstat(name, dir_fd=parent)
        if not stat.S_ISDIR(status.st_mode):
            return _describe(status)
        with opened(name, parent) as folder:
            children = {
                child: _survey(child, folder, path / child, depth + 1)
                for child in os.listdir(folder)
            }
        return _describe(status)._replace(children=children)


class Source:
    """A file or folder that is to be removed. Make this first, and read it through `watch`."""

    def __init__(self, path: Path) -> None:
        with reading(path):
            mode = path.lstat().st_mode
            if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
                # Removing only a link would leave the plaintext behind, and look like success.
                raise Invalid(
                    f"{shown(path)} is a symlink or special file, so it cannot be removed after "
                    "sealing: name the real file or folder"
                )
            self._path = path.resolve()
        self._seen = _survey(str(self._path), None, self._path, 0)
        self._digests: dict[tuple[str, ...], bytes] = {}
        self._linked: dict[tuple[int, int], Kept] = {}

    def watch(self, parts: tuple[str, ...], content: Iterable[bytes]) -> Iterator[bytes]:
        """Pass on the content of the entry at `parts`, and note it once all has been taken."""
        digest = blake3()
        for block in content:
            digest.update(block)
            yield block
        self._digests[parts] = digest.digest()

    def remove(self) -> list[Kept]:
        """Delete what is still as it was read. The folders above what is kept stay, unlisted."""
        kept = self._remove(str(self._path), None, (), self._seen)
        with suppress(PermissionError, FileNotFoundError):  # a parent that we may not list
            files.sync_folder(self._path.parent)
        return [*kept, *self._linked.values()]

    def _remove(
        self, name: str, parent: int | None, parts: tuple[str, ...], seen: _Seen | None
    ) -> list[Kept]:
        path = self._path.joinpath(*parts)
        try:
            status = os.lstat(name, dir_fd=parent)
            now = _describe(status)
            if seen is None or now.inode != seen.inode:
                return [Kept(path, Why.CHANGED)]
            if seen.children is not None:
                kept = []
                with opened(name, parent) as folder, _writable(folder):
                    for child in sorted(os.listdir(folder)):
                        inner = (*parts, child)
                        kept += self._remove(child, folder, inner, seen.children.get(child))
                if not kept:
                    os.rmdir(name, dir_fd=parent)
                return kept
            if now != seen or _digest(name, parent, status) != self._digests.get(parts):
                return [Kept(path, Why.CHANGED)]
            # Hashing takes time, in which the file may have been written to or replaced.
            after = os.lstat(name, dir_fd=parent)
            if (_describe(after), after.st_ctime_ns) != (now, status.st_ctime_ns):
                return [Kept(path, Why.CHANGED)]
            os.unlink(name, dir_fd=parent)
        except FileNotFoundError:
            return []
        except OSError:
            return [Kept(path, Why.UNDELETABLE)]
        if after.st_nlink > 1:
            self._linked[now.inode] = Kept(path, Why.OTHER_LINKS, after.st_ino)
        else:  # its other names, if it had any, were in the source too
            self._linked.pop(now.inode, None)
        return []


def _digest(name: str, parent: int | None, status: os.stat_result) -> bytes:
    digest = blake3()
    if stat.S_ISLNK(status.st_mode):
        digest.update(os.readlink(os.fsencode(name), dir_fd=parent))
    else:
        with opened(name, parent, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK) as file:
            while block := os.read(file, MIB):
                digest.update(block)
    return digest.digest()


@contextmanager
def _writable(folder: int) -> Iterator[None]:
    """Let a read-only folder be emptied. If it is someone else's, its entries report that."""
    mode = stat.S_IMODE(os.fstat(folder).st_mode)
    if mode & stat.S_IWUSR:
        yield
        return
    with suppress(OSError):
        os.fchmod(folder, mode | stat.S_IWUSR)
    try:
        yield
    finally:
        with suppress(OSError):
            os.fchmod(folder, mode)
