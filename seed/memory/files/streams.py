"""A file that the caller has already opened, as the input of an import."""

import io
import os
from typing import Any, BinaryIO

from seed.memory.files.inputs import Input
from seedwire.errors import Invalid

_BUFFER = 64 * 1024


class _Reader(io.RawIOBase):
    """An import has one file open several times at once. Each reader keeps its own place."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._place = file, size, 0

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._place = max(0, offset + (0, self._place, self._size)[whence])
        return self._place

    def readinto(self, buffer: Any, /) -> int:
        self._file.seek(self._place)
        data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        self._place += len(data)
        return len(data)


def as_input(file: BinaryIO, name: str, modified: float) -> Input:
    """The whole of it, wherever it stands. It is left open."""
    try:
        # A pipe could keep the store locked for as long as its writer liked.
        size = file.seek(0, os.SEEK_END)
        is_binary = isinstance(file.read(0), bytes)
    except (AttributeError, OSError, ValueError):
        is_binary = False
    if not is_binary:
        raise Invalid("give a path, or a file that is open for reading bytes and can seek")
    return Input(name, size, modified, lambda: io.BufferedReader(_Reader(file, size), _BUFFER))
