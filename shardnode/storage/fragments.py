"""Fragments on disk: one file each, every piece encrypted under a key kept in the seed's record."""

import secrets
from collections.abc import Iterable

from seedwire.coding.layout import Layout, full_piece_size
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.v1.holding_pb2 import HeldFragment
from shardnode.storage.disk import FRAGMENTS, Disk


def stride(threshold: int) -> int:
    """From one stored piece to the next."""
    return full_piece_size(threshold) + boxes.WRAP_OVERHEAD


def _offset(chunk: int, threshold: int) -> int:
    return chunk * stride(threshold)


def _context(chunk: int) -> bytes:
    return boxes.context("stored-piece", chunk.to_bytes(4, "big"))


class Fragments:
    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self.unfinished: set[str] = set()
        """Files that are being written, and so are no orphans though no record names them."""

    def begin(self, slot: int) -> HeldFragment:
        file = FRAGMENTS + secrets.token_hex(16)
        self.unfinished.add(file)
        return HeldFragment(slot=slot, file=file, key=secrets.token_bytes(32))

    def write(
        self, held: HeldFragment, threshold: int, first: int, pieces: Iterable[bytes]
    ) -> None:
        for chunk, piece in enumerate(pieces, first):
            wrapped = boxes.wrap(Secret(held.key), piece, _context(chunk))
            self._disk.write(held.file, _offset(chunk, threshold), wrapped)

    def sync(self, held: HeldFragment) -> None:
        self._disk.sync(held.file, created=True)

    def end(self, held: HeldFragment, *, kept: bool) -> None:
        if not kept:
            self._disk.remove(held.file)
        self.unfinished.discard(held.file)

    def read(self, held: HeldFragment, threshold: int, first: int) -> list[bytes]:
        """The batch that starts at chunk `first`. Raises Corrupt if a bit of it has rotted."""
        layout = Layout(held.padded_size, threshold)
        pieces = []
        for chunk in layout.batch(first):
            size = layout.piece_size(chunk) + boxes.WRAP_OVERHEAD
            wrapped = self._disk.read(held.file, _offset(chunk, threshold), size)
            pieces.append(boxes.unwrap(Secret(held.key), wrapped, _context(chunk)))
        return pieces
