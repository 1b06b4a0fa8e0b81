"""A folder as a pax tar stream, in constant memory.

The root comes first, named `.`, and each folder is followed at once by all that it holds. Both
directions reach every entry through its open parent, so neither can be led through a symlink.
"""

import errno
import os
import re
import stat
import tarfile
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tarfile import BLOCKSIZE, DIRTYPE, REGTYPE, SYMTYPE, XHDTYPE
from typing import BinaryIO

from seedwire import files
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable

MAX_DEPTH = 128  # each level holds a descriptor open, and macOS allows a process 256
MAX_HEADER = 64 * 1024  # the longest path at that depth is 32 KiB, and a link's target 4 KiB

_READ_SIZE = 1 << 20
_MODE_BITS = 0o1777  # never setuid or setgid
_OPEN_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_RECORD = re.compile(rb"(\d{1,6}) ([^=]+)=")
_SIZE = re.compile(rb"\d{1,18}")
_TIME = re.compile(rb"-?\d{1,18}(\.\d{1,30})?")

Watch = Callable[[tuple[str, ...], Iterable[bytes]], Iterable[bytes]]
"""Is given an entry's path within the folder and its content, and passes the content on."""


@contextmanager
def opened(
    name: str | bytes | Path, parent: int | None, flags: int = _OPEN_FOLDER
) -> Iterator[int]:
    """A descriptor for an entry of an open folder; by default, one that is itself a real folder."""
    descriptor = os.open(name, flags, 0o600, dir_fd=parent)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def shown(path: Path) -> str:
    """A path for a message: names may hold control characters, or not be text at all."""
    return str(path) if str(path).isprintable() else ascii(str(path))


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Invalid(
            f"cannot read {shown(path)}: {error.strerror}. Check the path and its permissions"
        ) from None


def check_depth(path: Path, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Invalid(f"{shown(path)} is over {MAX_DEPTH} levels deep: move it up, or archive it")


def pack(root: Path, watch: Watch = lambda _, content: content) -> Iterator[bytes]:
    """Everything in a folder, or an error: nothing is skipped."""
    # The root alone may be a symlink, since the caller named it.
    with reading(root), opened(root, None, os.O_RDONLY | os.O_DIRECTORY) as folder:
        yield from _pack_folder(folder, root, (), watch)
    yield bytes(2 * BLOCKSIZE)


def _pack_folder(folder: int, root: Path, parts: tuple[str, ...], watch: Watch) -> Iterator[bytes]:
    yield _header(parts, DIRTYPE, os.fstat(folder))
    for name in sorted(os.listdir(folder), key=os.fsencode):
        inner = (*parts, name)
        path = root.joinpath(*inner)
        check_depth(path, len(inner))
        with reading(path):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISLNK(status.st_mode):
                link = b"".join(watch(inner, [os.readlink(os.fsencode(name), dir_fd=folder)]))
                yield _header(inner, SYMTYPE, status, link)
            elif stat.S_ISDIR(status.st_mode):
                with opened(name, folder) as child:
                    yield from _pack_folder(child, root, inner, watch)
            elif stat.S_ISREG(status.st_mode):
                # Without O_NONBLOCK, a pipe that took the file's place would hang this.
                with opened(name, folder, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK) as file:
                    yield _header(inner, REGTYPE, status)
                    yield from watch(inner, _read_file(file, status.st_size, path))
                if padding := -status.st_size % BLOCKSIZE:
                    yield bytes(padding)
            else:
                raise Invalid(
                    f"{shown(path)} is a socket, pipe or device, which cannot be sealed: "
                    "move it out of the folder"
                )


def _read_file(file: int, size: int, path: Path) -> Iterator[bytes]:
    left = size
    while left and (data := os.read(file, min(left, _READ_SIZE))):
        left -= len(data)
        yield data
    if left or os.read(file, 1):
        raise Invalid(
            f"{shown(path)} changed size while it was read: stop what writes to it, and try again"
        )


def _header(
    parts: tuple[str, ...], kind: bytes, status: os.stat_result, link: bytes = b""
) -> bytes:
    # Going through bytes keeps a name the same whatever the locale.
    info = tarfile.TarInfo(os.fsencode("/".join(parts) or ".").decode("utf-8", "surrogateescape"))
    info.linkname = link.decode("utf-8", "surrogateescape")
    info.type = kind
    info.mode = status.st_mode & _MODE_BITS
    info.size = status.st_size if kind == REGTYPE else 0
    info.mtime = status.st_mtime_ns // 10**9
    if status.st_mtime_ns % 10**9:
        info.pax_headers = {"mtime": f"{Decimal(f'{status.st_mtime_ns}e-9'):f}"}
    return info.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


@dataclass(frozen=True, repr=False)
class _Entry:
    parts: tuple[bytes, ...]
    kind: bytes
    mode: int
    mtime_ns: int
    size: int
    link: bytes


def _malformed(cause: str) -> Corrupt:
    # No name is quoted, since names are part of what was sealed.
    return Corrupt(f"the sealed folder {cause}, so nothing was written: check what sealed it")


class _Archive:
    """Reads entries in order.

    `tarfile.TarFile` would remember every entry, load an extended header of any size, and take
    a damaged header for the end.
    """

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = iter(chunks)
        self._rest = memoryview(b"")

    def body(self, size: int) -> Iterator[memoryview]:
        yield from self._take(size)
        for _ in self._take(-size % BLOCKSIZE):
            pass

    def _take(self, size: int) -> Iterator[memoryview]:
        while size:
            if not self._rest:
                if (chunk := next(self._chunks, None)) is None:
                    raise _malformed("is cut short")
                self._rest = memoryview(chunk)
            part, self._rest = self._rest[:size], self._rest[size:]
            size -= len(part)
            yield part

    def _read(self, size: int) -> bytes:
        return b"".join(map(bytes, self.body(size)))

    def entry(self) -> _Entry | None:
        """The next entry, or None once every chunk has been consumed."""
        block = self._read(BLOCKSIZE)
        if not any(block):
            tail = self._read(BLOCKSIZE) + self._rest
            if tail.strip(b"\0") or any(chunk.strip(b"\0") for chunk in self._chunks):
                raise _malformed("goes on after its end")
            return None
        info, records = _parse_block(block), {}
        if info.type == XHDTYPE:
            if not 0 <= info.size <= MAX_HEADER:
                raise _malformed("has an oversized header")
            records = _parse_records(self._read(info.size))
            info = _parse_block(self._read(BLOCKSIZE))
        return _check_entry(info, records)


def _parse_block(block: bytes) -> tarfile.TarInfo:
    try:
        return tarfile.TarInfo.frombuf(block, "latin-1", "strict")  # one character for each byte
    except tarfile.HeaderError:
        raise _malformed("has a damaged header") from None


def _parse_records(data: bytes) -> dict[bytes, bytes]:
    """Each record is `LENGTH key=value` and a newline, and its length counts all of that."""
    records = {}
    while data:
        match = _RECORD.match(data)
        end = int(match[1]) if match else 0
        if not match or end <= match.end() or data[end - 1 : end] != b"\n":
            raise _malformed("has a damaged header")
        records[match[2]], data = data[match.end() : end - 1], data[end:]
    return records


def _check_entry(info: tarfile.TarInfo, records: dict[bytes, bytes]) -> _Entry:
    if info.type not in (REGTYPE, DIRTYPE, SYMTYPE):
        raise _malformed("holds something other than files, folders and symlinks")
    name = records.get(b"path", info.name.encode("latin-1")).removesuffix(b"/")
    parts = () if name == b"." else tuple(name.split(b"/"))
    if b"\0" in name or {b"", b".", b".."}.intersection(parts) or len(parts) > MAX_DEPTH:
        raise _malformed("holds an unsafe name")
    link = records.get(b"linkpath", info.linkname.encode("latin-1"))
    if info.type == SYMTYPE and (not link or b"\0" in link):
        raise _malformed("holds an impossible symlink")
    size = records.get(b"size", b"%d" % info.size)
    mtime = records.get(b"mtime", b"%d" % info.mtime)
    if not (_SIZE.fullmatch(size) and _TIME.fullmatch(mtime)):
        raise _malformed("has an impossible size or time")
    if info.type != REGTYPE and int(size):
        raise _malformed("gives a size to a folder or symlink")
    mtime_ns = int(Decimal(f"{mtime.decode()}e9"))
    return _Entry(parts, info.type, info.mode & _MODE_BITS, mtime_ns, int(size), link)


def unpack(
    chunks: Iterable[bytes],
    target: Path,
    *,
    staging: Callable[[Path], None] | None = None,
    before_publish: Callable[[], None] | None = None,
) -> None:
    """Make `target` appear, whole and synced, once `chunks` has ended without an error.

    A folder cannot be without a name, so it is built under a hidden one, and only when every chunk
    has arrived. The callbacks are those of `files.creating`.
    """
    files.check_free(target)
    try:
        with _spooled(chunks, target.parent) as arrived:
            partial = files.staging_path(target, staging)
            try:
                partial.mkdir(0o700)
                _build(_Archive(arrived), partial, target, before_publish)
            finally:
                files.remove_staging(partial)
        files.sync_folder(target.parent)
    except OSError as error:
        raise _unwritable(target, error) from error


@contextmanager
def _spooled(chunks: Iterable[bytes], folder: Path) -> Iterator[Iterator[bytes]]:
    """Take in every chunk, in files without names, and then hand them out again.

    Each file is freed once it has been read. It holds about a quarter as much as those before it,
    which keeps both their number and the extra space small.
    """
    parts: list[BinaryIO] = []

    def read_back() -> Iterator[bytes]:
        for part in parts:
            with part:
                part.seek(0)
                while data := part.read(_READ_SIZE):
                    yield data

    with ExitStack() as stack:
        size = full_at = 0
        for chunk in chunks:
            if size >= full_at:
                parts.append(stack.enter_context(tempfile.TemporaryFile(dir=folder)))
                full_at = size + max(size // 4, _READ_SIZE)
            size += parts[-1].write(chunk)
        yield read_back()


def _unwritable(target: Path, error: OSError) -> DeepSeedError:
    cause = f"cannot write {shown(target)}: {error.strerror}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(f"{cause}. Free some space or choose another disk, and try again")
    return Invalid(f"{cause}. Choose another path, and try again")


def _build(
    archive: _Archive, partial: Path, target: Path, before_publish: Callable[[], None] | None
) -> None:
    root = archive.entry()
    if root is None or root.parts or root.kind != DIRTYPE:
        raise _malformed("does not start with its root")
    with opened(partial, None) as folder:
        if _unpack_folder(archive, folder, ()) is not None:
            raise _malformed("holds an entry outside the folder that it follows")
        # Some systems cannot rename a read-only folder, so the exact mode comes afterwards.
        _finish(folder, root.mode | 0o700, root.mtime_ns, last=True)
        if before_publish:
            before_publish()
        _publish(partial, target)
        if root.mode & 0o700 != 0o700:
            _finish(folder, root.mode, root.mtime_ns)


def _unpack_folder(archive: _Archive, folder: int, parts: tuple[bytes, ...]) -> _Entry | None:
    """Fill a folder, and return the first entry that is not in it."""
    entry = archive.entry()
    while entry is not None and entry.parts and entry.parts[:-1] == parts:
        try:
            entry = _unpack_entry(archive, folder, entry)
        except FileExistsError:
            raise Corrupt(
                "the sealed folder holds one name twice, so nothing was written: "
                "if this disk ignores letter case, choose one that does not"
            ) from None
    return entry


def _unpack_entry(archive: _Archive, folder: int, entry: _Entry) -> _Entry | None:
    """Create an entry with all that it holds, and return the next one."""
    name = entry.parts[-1]
    if entry.kind == DIRTYPE:
        os.mkdir(name, 0o700, dir_fd=folder)
        with opened(name, folder) as child:
            following = _unpack_folder(archive, child, entry.parts)
            _finish(child, entry.mode, entry.mtime_ns)
        return following
    if entry.kind == SYMTYPE:
        os.symlink(entry.link, name, dir_fd=folder)
        os.utime(name, ns=(entry.mtime_ns, entry.mtime_ns), dir_fd=folder, follow_symlinks=False)
    else:
        with opened(name, folder, os.O_WRONLY | os.O_CREAT | os.O_EXCL) as file:
            for part in archive.body(entry.size):
                while part:
                    part = part[os.write(file, part) :]
            _finish(file, entry.mode, entry.mtime_ns)
    return archive.entry()


def _finish(descriptor: int, mode: int, mtime_ns: int, *, last: bool = False) -> None:
    try:
        os.fchmod(descriptor, mode)
    except OSError as error:
        if error.errno not in files.NOT_ON_THIS_DISK:
            raise
    os.utime(descriptor, ns=(mtime_ns, mtime_ns))
    files.fsync(descriptor, drive=last)


def _publish(partial: Path, target: Path) -> None:
    # A rename would replace an empty folder that appeared meanwhile, so claim the name first.
    try:
        target.mkdir(mode=0o700)
    except FileExistsError:
        files.check_free(target)
        raise
    try:
        partial.rename(target)
    except BaseException:
        with suppress(OSError):  # an interrupt can come just after the rename
            target.rmdir()
        raise
