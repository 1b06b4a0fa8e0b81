"""One file of an import, read within limits."""

import codecs
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from seedwire.errors import Invalid
from seedwire.limits import KIB, MIB

CHUNK = 256 * KIB
DOCUMENT = 4 * MIB  # a note, a Knowtext or a CM-2 file, which is read whole

Skip = Callable[[str, str], None]
"""Told the place of something that is left out, and the reason."""


class Unreadable(Invalid):
    """A file that cannot be read, or read further. A folder's import can do without it."""


@dataclass(frozen=True)
class Input:
    """One file, or one member of an archive."""

    name: str
    size: int
    modified: float
    open: Callable[[], IO[bytes]]
    report: Callable[[int], None] = lambda done: None
    """Told how far the reading has got. It may raise, to stop the import."""

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        try:
            with self.open() as file:
                yield file
        except OSError as error:
            raise Unreadable(f"it cannot be read ({error.strerror}): check its rights") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise Unreadable("it is damaged in its archive: download that again") from None

    def head(self, size: int = CHUNK) -> bytes:
        with self._opened() as file:
            return file.read(size).removeprefix(codecs.BOM_UTF8)

    def whole(self) -> bytes:
        if self.size > DOCUMENT:
            raise Unreadable(f"it is larger than {DOCUMENT // MIB} MiB: split it")
        return self.head(DOCUMENT)

    def text(self) -> str:
        try:
            text = io.TextIOWrapper(io.BytesIO(self.whole()), "utf-8").read()
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text[:4]:  # as in UTF-16 with no byte-order mark
            raise Unreadable("it is not UTF-8 text: save it as UTF-8")
        return text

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
