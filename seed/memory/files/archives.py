"""ZIP archives, and archives inside them, read in place. Nothing is unpacked to disk."""

import io
import time
import zipfile
import zlib
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

from seed.memory.files.inputs import Input, Unreadable
from seedwire.limits import MIB

UNPACKED = 8192 * MIB
PACKING = 200  # real exports shrink about tenfold, and a bomb a thousandfold
INDEX = 16 * MIB  # zipfile loads it whole. This is about 100,000 names
_CURSORS = 4
_PASSES = 32
_UNPACK = "unpack it, and import the folder"


class Allowance:
    """What one archive on disk may unpack to, together with all the archives inside it."""

    def __init__(self, packed: int) -> None:
        self.unpacked = min(UNPACKED, max(PACKING * packed, 16 * MIB))
        self.index = INDEX

    def unpack(self, size: int) -> None:
        """zipfile stops at the size that a member declares, so declared sizes are a true bound."""
        self.unpacked -= size
        if self.unpacked < 0:
            raise Unreadable(
                f"the archive unpacks to over {UNPACKED >> 30} GiB, or over {PACKING} times its "
                f"size. If you trust it, {_UNPACK}"
            )


class _Packed(io.RawIOBase):
    """An archive's bytes, for zipfile to seek in.

    An archive that is itself compressed can only be read forwards, and going back means starting
    again. So a few readers stay open, and each read takes the nearest one behind it.
    """

    def __init__(self, file: Input, allowance: Allowance) -> None:
        self._file, self._allowance = file, allowance
        self._readers: list[IO[bytes]] = []
        self._place, self._travel = 0, _PASSES * file.size
        self.listing = True  # while zipfile reads the index

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0, /) -> int:
        self._place = max(0, offset + (0, self._place, self._file.size)[whence])
        return self._place

    def _reader(self) -> IO[bytes]:
        self._readers.sort(key=lambda each: each.tell())
        if behind := [each for each in self._readers if each.tell() <= self._place]:
            return behind[-1]
        if len(self._readers) == _CURSORS:
            self._readers.pop().close()
        self._readers.append(self._file.open())
        return self._readers[-1]

    def read(self, size: int = -1, /) -> bytes:
        size = max(0, self._file.size - self._place) if size < 0 else size
        if self.listing:
            self._allowance.index -= size
            if self._allowance.index < 0:
                raise Unreadable(f"the archive lists too many files: {_UNPACK}")
        reader = self._reader()
        if isinstance(reader, zipfile.ZipExtFile):
            self._travel -= self._place - reader.tell()
            if self._travel < 0:
                raise Unreadable(f"the archive lies in another, and out of order: {_UNPACK}")
        reader.seek(self._place)
        data = reader.read(size)
        self._place += len(data)
        return data

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()


def _opener(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    # zipfile inflates the other methods without any bound.
    if member.flag_bits & 1 or member.compress_type not in (0, zipfile.ZIP_DEFLATED):
        raise Unreadable(f"its archive is encrypted or unusually packed: {_UNPACK}")
    try:
        return archive.open(member)
    except ValueError:  # a name that is not in the encoding which it declares
        raise zipfile.BadZipFile from None


def members(file: Input, allowance: Allowance, stack: ExitStack) -> list[Input]:
    """The files of an archive, in the order in which they lie there."""
    packed: Any = stack.enter_context(_Packed(file, allowance))
    try:
        archive = zipfile.ZipFile(packed)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OSError):
        raise Unreadable("it is a damaged or partial ZIP: download it again") from None
    finally:
        packed.listing = False
        packed.close()  # a folder may hold more archives than a process may keep open
    found = []
    for each in sorted(archive.infolist(), key=lambda each: each.header_offset):
        if each.filename and not each.is_dir():
            opener = partial(_opener, archive, each)
            modified = time.mktime((*each.date_time, 0, 0, -1))
            found.append(Input(each.filename, each.file_size, modified, opener))
    return found
