"""What can be sealed: bytes, a file, a folder, or a binary stream."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from seed.files import archive
from seed.files.removal import Source
from seed.home.host import CATALOGUE
from seed.keys import payload
from seed.results import Progress
from seedwire.coding.layout import CHUNK
from seedwire.errors import Invalid
from seedwire.v1.seed_pb2 import CONTENT_BYTES, CONTENT_FOLDER, Content

Sealable = bytes | bytearray | memoryview | str | os.PathLike[str] | BinaryIO


@dataclass(frozen=True, repr=False)
class Input:
    content: Content
    blocks: Iterable[bytes]
    size: int | None = None
    source: Source | None = None
    """What to remove once this has been read and sealed, if that was asked for."""

    def read(self, progress: Progress | None) -> Iterator[bytes]:
        done = 0
        try:
            for block in self.blocks:
                yield block
                done += len(block)
                if progress:
                    progress("sealing", done, self.size)
        except OSError as error:
            raise Invalid(f"cannot read what is to be sealed: {error.strerror or error}") from None


def of(data: Sealable, home: Path, *, remove: bool = False) -> Input:
    if isinstance(data, str | os.PathLike):
        return _of_path(data, home, remove)
    if remove:
        raise Invalid("only a file or a folder can be removed")
    if isinstance(data, bytes | bytearray | memoryview):
        return Input(CONTENT_BYTES, [bytes(data)], memoryview(data).nbytes)
    if not hasattr(data, "read"):
        raise Invalid("seal takes bytes, a path, or a file opened in binary mode")
    return Input(CONTENT_BYTES, _stream(data))


def _of_path(named: str | os.PathLike[str], home: Path, remove: bool) -> Input:
    if not os.path.exists(named):  # noqa: PTH110 (Path.exists raises on a long text)
        # Not quoted: a caller may have passed the memory itself as a str.
        raise Invalid("there is no such file or folder. To seal a text, pass it as bytes")
    path = Path(named)
    real, home = path.resolve(), home.resolve()
    # Reading a database beside SQLite, even to seal it, would drop this process's locks on it.
    own = [home / "outbox", home / "memory", home / CATALOGUE]
    if home.is_relative_to(real) or any(map(real.is_relative_to, own)):
        raise Invalid(f"{path} holds the vault's own files: seal what lies beside them")
    if remove and real.is_relative_to(home):
        raise Invalid("the vault's own files cannot be removed: move the source out of the home")
    source = Source(path) if remove else None
    if path.is_dir():
        blocks = archive.pack(path, source.watch) if source else archive.pack(path)
        return Input(CONTENT_FOLDER, blocks, source=source)
    size = path.stat().st_size if path.is_file() else None
    payload.check_size(size or 0)
    blocks = file_blocks(path)
    return Input(CONTENT_BYTES, source.watch((), blocks) if source else blocks, size, source)


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK), b"")


def _stream(file: BinaryIO) -> Iterator[bytes]:
    while (block := file.read(CHUNK)) != b"":
        if not isinstance(block, bytes):
            raise Invalid("open the file in binary, blocking mode")
        yield block
