"""Removing what was sealed, and nothing that was written since."""

# Path.iterdir cannot list an open descriptor.
# ruff: noqa: PTH208

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from seed.folder import check_depth, opened, reading, shown
from seedwire.errors import Invalid


class _Seen(NamedTuple):
    inode: tuple[int, int]
    content: tuple[int, int, int]
    changed: int  # unlike the mtime, no program can set this back
    children: Mapping[str, "_Seen"] | None = None


@dataclass(frozen=True, repr=False)
class Snapshot:
    path: Path
    seen: _Seen


def snapshot(path: Path) -> Snapshot:
    """Note the state of a file or folder. Call this before reading it."""
    with reading(path):
        mode = path.lstat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            # Removing only a link would leave the plaintext behind, and look like success.
            raise Invalid(
                f"{shown(path)} is a symlink or special file, so it cannot be removed after "
                "sealing: name the real file or folder"
            )
        path = path.resolve()
    return Snapshot(path, _survey(str(path), None, path, 0))


def _describe(status: os.stat_result) -> _Seen:
    content = (status.st_mode, status.st_size, status.st_mtime_ns)
    return _Seen((status.st_dev, status.st_ino), content, status.st_ctime_ns)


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


def remove(snapshot: Snapshot) -> list[Path]:
    """Delete what has not changed since the snapshot.

    Returns what is new, has changed or could not be deleted. The folders above those stay too,
    and are not listed.
    """
    return _remove(str(snapshot.path), None, snapshot.path, snapshot.seen, set())


def _remove(
    name: str, parent: int | None, path: Path, seen: _Seen | None, unlinked: set[tuple[int, int]]
) -> list[Path]:
    try:
        status = os.lstat(name, dir_fd=parent)
        now = _describe(status)
        if seen is None or now.inode != seen.inode:
            return [path]
        if seen.children is not None:
            left = []
            with opened(name, parent) as folder, _writable(folder):
                for child in sorted(os.listdir(folder)):
                    left += _remove(child, folder, path / child, seen.children.get(child), unlinked)
            if not left:
                os.rmdir(name, dir_fd=parent)
            return left
        # Removing one name of a hard-linked file moves the change time under its other names.
        if now.content != seen.content or (
            now.changed != seen.changed and now.inode not in unlinked
        ):
            return [path]
        os.unlink(name, dir_fd=parent)
        if status.st_nlink > 1:
            unlinked.add(now.inode)
    except FileNotFoundError:
        pass
    except OSError:
        return [path]
    return []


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
