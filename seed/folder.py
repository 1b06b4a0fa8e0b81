"""A folder as a pax tar stream, in constant memory.

The root comes first, named `.`, and each folder is followed at once by all that it holds. Both
directions reach every entry through its open parent, so neither can be led through a symlink.
"""

# Path.iterdir cannot list an open descriptor.
# ruff: noqa: PTH208

import errno
import os
import re
import stat
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from tarfile import BLOCKSIZE, DIRTYPE, REGTYPE, SYMTYPE, XHDTYPE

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


def pack(root: Path) -> Iterator[bytes]:
    """Everything in a folder, or an error: nothing is skipped."""
    # The root alone may be a symlink, since the caller named it.
    with reading(root), opened(root, None, os.O_RDONLY | os.O_DIRECTORY) as folder:
        yield from _pack_folder(folder, root, ())
    yield bytes(2 * BLOCKSIZE)


def _pack_folder(folder: int, root: Path, parts: tuple[str, ...]) -> Iterator[bytes]:
    yield _header(parts, DIRTYPE, os.fstat(folder))
    for name in sorted(os.listdir(folder), key=os.fsencode):
        inner = (*parts, name)
        path = root.joinpath(*inner)
        check_depth(path, len(inner))
        with reading(path):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISLNK(status.st_mode):
                yield _header(inner, SYMTYPE, status, os.readlink(name, dir_fd=folder))
            elif stat.S_ISDIR(status.st_mode):
                with opened(name, folder) as child:
                    yield from _pack_folder(child, root, inner)
            elif stat.S_ISREG(status.st_mode):
                # Without O_NONBLOCK, a pipe that took the file's place would hang this.
                with opened(name, folder, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK) as file:
                    yield _header(inner, REGTYPE, status)
                    yield from _pack_file(file, status.st_size, path)
            else:
                raise Invalid(
                    f"{shown(path)} is a socket, pipe or device, which cannot be sealed: "
                    "move it out of the folder"
                )


def _pack_file(file: int, size: int, path: Path) -> Iterator[bytes]:
    left = size
    while left and (data := os.read(file, min(left, _READ_SIZE))):
        left -= len(data)
        yield data
    if left or os.read(file, 1):
        raise Invalid(
            f"{shown(path)} changed size while it was read: stop what writes to it, and try again"
        )
    if padding := -size % BLOCKSIZE:
        yield bytes(padding)


def _header(parts: tuple[str, ...], kind: bytes, status: os.stat_result, link: str = "") -> bytes:
    # Going through bytes keeps a name the same whatever the locale.
    info = tarfile.TarInfo(os.fsencode("/".join(parts) or ".").decode("utf-8", "surrogateescape"))
    info.linkname = os.fsencode(link).decode("utf-8", "surrogateescape")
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


def unpack(chunks: Iterable[bytes], target: Path) -> None:
    """Make `target` appear, whole and synced, once `chunks` has ended without an error."""
    files.check_free(target)
    try:
        partial = Path(tempfile.mkdtemp(dir=target.parent, prefix=".deepseed-", suffix=".partial"))
        try:
            _build(_Archive(chunks), partial, target)
        finally:
            if partial.exists():
                _discard(partial, None)
        files.sync_folder(target.parent)
    except OSError as error:
        raise _unwritable(target, error) from error


def _unwritable(target: Path, error: OSError) -> DeepSeedError:
    cause = f"cannot write {shown(target)}: {error.strerror}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable(f"{cause}. Free some space or choose another disk, and try again")
    return Invalid(f"{cause}. Choose another path, and try again")


def _build(archive: _Archive, partial: Path, target: Path) -> None:
    root = archive.entry()
    if root is None or root.parts or root.kind != DIRTYPE:
        raise _malformed("does not start with its root")
    with opened(partial, None) as folder:
        if _unpack_folder(archive, folder, ()) is not None:
            raise _malformed("holds an entry outside the folder that it follows")
        # Some systems cannot rename a read-only folder, so the exact mode comes afterwards.
        _finish(folder, root.mode | 0o700, root.mtime_ns)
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


def _finish(descriptor: int, mode: int, mtime_ns: int) -> None:
    os.fchmod(descriptor, mode)
    os.utime(descriptor, ns=(mtime_ns, mtime_ns))
    os.fsync(descriptor)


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
        target.rmdir()
        raise


def _discard(name: str | Path, parent: int | None) -> None:
    """Remove an unfinished folder, which `shutil.rmtree` cannot once part of it is read-only."""
    os.chmod(name, 0o700, dir_fd=parent)
    with opened(name, parent) as folder:
        for child in os.listdir(folder):
            if stat.S_ISDIR(os.lstat(child, dir_fd=folder).st_mode):
                _discard(child, folder)
            else:
                os.unlink(child, dir_fd=folder)
    os.rmdir(name, dir_fd=parent)
