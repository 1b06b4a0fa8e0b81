"""The files of an import: finding them, and reading them within limits."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from seedwire.errors import Invalid
from seedwire.limits import KIB, MIB

CHUNK = 256 * KIB
DOCUMENT = 4 * MIB  # a note, a Knowtext or a CM-2 file, which is read whole
FOLDER_DEPTH = 16
FILES = 100_000
UNPACKED = 8192 * MIB
PACKING = 200  # real exports shrink about tenfold, and a bomb a thousandfold
ZIP_INDEX = 16 * MIB  # zipfile loads it whole. This is about 100,000 names

_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")


class Unreadable(Invalid):
    """A file that cannot be used at all, which a folder's import can do without."""


@dataclass(frozen=True)
class Input:
    """One file, or one member of an archive."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    report: Callable[[int], None]
    """Told how far the reading has got. It may raise, to stop the import."""

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as file:
                yield file
        except OSError as error:
            raise Invalid(f"cannot read {self.name}: {error.strerror}. Check the path") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise Invalid(f"{self.name} is damaged in its archive: download it again") from None

    def head(self, size: int = CHUNK) -> bytes:
        with self._opened() as file:
            return file.read(size).removeprefix(codecs.BOM_UTF8)

    def whole(self) -> bytes:
        if self.size > DOCUMENT:
            raise Unreadable(f"it is larger than {DOCUMENT // MIB} MiB: split it")
        return self.head(DOCUMENT)

    def text(self) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(self.whole()), "utf-8").read()
        except UnicodeDecodeError:
            raise Unreadable("it is not UTF-8 text: save it as UTF-8") from None

    def pieces(self) -> Iterator[bytes]:
        """The bytes, a chunk at a time."""
        done = 0
        with self._opened() as file:
            while piece := file.read(CHUNK):
                yield piece if done else piece.removeprefix(codecs.BOM_UTF8)
                done += len(piece)
                if len(piece) == CHUNK:
                    self.report(done)

    def lines(self, limit: int) -> Iterator[str]:
        """The lines, cut after `limit` characters. A byte that is not UTF-8 becomes a surrogate."""
        told = 0
        with self._opened() as file:
            text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
            while line := text.readline(limit):
                yield line
                if file.tell() - told >= CHUNK:
                    self.report(told := file.tell())


Found = tuple[str, int, Callable[[], IO[bytes]]]


def _file(path: Path, name: str) -> Found:
    return name, path.stat().st_size, lambda: path.open("rb")


def _walk(root: Path, skip: Callable[[str, str], None]) -> Iterator[Found]:
    folders, seen = [root], 0
    for folder in folders:
        if len(folder.parts) - len(root.parts) > FOLDER_DEPTH:
            raise Invalid(f"{root} is over {FOLDER_DEPTH} folders deep: name a folder inside it")
        for path in sorted(folder.iterdir()):
            name, seen = path.relative_to(root).as_posix(), seen + 1
            if seen > FILES:
                raise Invalid(f"{root} holds over {FILES:,} files: name a folder inside it")
            if path.name.startswith("."):
                skip(name, "hidden")
            elif path.is_symlink() or not (path.is_dir() or path.is_file()):
                skip(name, "a link or a special file, which is not followed")
            elif path.is_dir():
                folders.append(path)
            else:
                yield _file(path, name)


class _Archive(io.FileIO):
    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > ZIP_INDEX:
            raise Invalid("the archive lists too many files: unpack conversations.json from it")
        return super().read(size)


def _members(archive: zipfile.ZipFile, packed: int) -> list[Found]:
    members = [each for each in archive.infolist() if _CONVERSATIONS.fullmatch(each.filename)]
    if not members:
        raise Invalid("the archive holds no conversations.json: unpack it, and import the folder")
    # zipfile stops at the size that a member declares, so the declared sizes are a true bound.
    unpacked = sum(each.file_size for each in members)
    packed = min(packed, sum(each.compress_size for each in members))
    if unpacked > min(UNPACKED, max(PACKING * packed, 16 * MIB)):
        raise Invalid(
            f"the archive unpacks to over {UNPACKED >> 30} GiB, or over {PACKING} times its size. "
            "If you trust it, unpack it and import conversations.json"
        )
    for each in members:
        # zipfile inflates the other methods without any bound.
        if each.flag_bits & 1 or each.compress_type not in (0, zipfile.ZIP_DEFLATED):
            raise Invalid("the archive is encrypted or unusually packed: unpack it first")
    members.sort(key=lambda each: each.filename)
    return [(each.filename, each.file_size, partial(archive.open, each)) for each in members]


@contextmanager
def found(path: Path, skip: Callable[[str, str], None]) -> Iterator[list[Found]]:
    """What a path holds. An archive is read in place: nothing is unpacked to disk."""
    try:
        if path.is_dir():
            listed = list(_walk(path, skip))
        elif path.is_file():
            with path.open("rb") as file:
                listed = [] if file.read(4) == b"PK\x03\x04" else [_file(path, path.name)]
        else:
            # A pipe could keep the store locked for as long as its writer liked.
            raise Invalid(f"{path} is not a file or a folder. Check the path")
    except OSError as error:
        raise Invalid(f"cannot read {error.filename}: {error.strerror}. Check the path") from None
    if listed or path.is_dir():
        yield listed
        return
    with _Archive(path) as packed:
        try:
            archive = zipfile.ZipFile(packed)
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise Invalid(f"{path} is a damaged or partial ZIP: download it again") from None
        yield _members(archive, path.stat().st_size)
