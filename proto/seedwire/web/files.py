"""Files to and from the browser, of any size, with no plaintext in memory or on the disk."""

import io
import os
import tempfile
from collections.abc import Iterable
from typing import IO, Any, cast

import flask
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from werkzeug.datastructures import FileStorage
from werkzeug.wsgi import FileWrapper

from seedwire.limits import KIB
from seedwire.web.forms import Again

_BLOCK = 16  # of AES
_PIECE = 256 * KIB


class Spool(io.RawIOBase):
    """A temporary file with no name, under a key that only this object holds.

    It is written once, from start to end, and can then be read in any order.
    """

    def __init__(self) -> None:
        self._key, self._size = os.urandom(32), 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed with the spool)

    def _crypt(self, offset: int, data: bytes) -> bytes:
        block, skip = divmod(offset, _BLOCK)
        cipher = Cipher(algorithms.AES(self._key), modes.CTR(block.to_bytes(_BLOCK)))
        return cipher.encryptor().update(bytes(skip) + data)[skip:]

    def write(self, data: Any) -> int:
        # A counter is a safe nonce only while no place in the file is written twice.
        if self._file.tell() != self._size:
            raise io.UnsupportedOperation("a spool is written only at its end")
        written = self._file.write(self._crypt(self._size, bytes(data)))
        self._size += written
        return written

    def readinto(self, buffer: Any) -> int:
        data = self._crypt(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def close(self) -> None:
        self._file.close()
        super().close()


class Request(flask.Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        return cast(IO[bytes], Spool())


def upload(field: str, limit: int) -> FileStorage:
    """The file that a form sent, of about `limit` bytes at most. It is gone when the view returns.

    Call it before reading the form's other fields, which are held to a much smaller limit.
    """
    flask.request.max_content_length = limit + 64 * KIB  # room for the other fields
    file = flask.request.files.get(field)
    if not file:
        raise Again("Choose a file first.")
    return file


def download(name: str, content: IO[bytes] | Spool | Iterable[bytes]) -> flask.Response:
    """Send pieces, or a whole file, which is then closed."""
    size = None
    if isinstance(content, io.IOBase):
        size = content.seek(0, os.SEEK_END)
        content.seek(0)
        content = FileWrapper(cast(IO[bytes], content), _PIECE)
    response = flask.Response(content, mimetype="application/octet-stream")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    if size is not None:
        response.content_length = size
    return response
