"""How a payload divides into chunks, pieces and batches, and which hash fixes each piece."""

from collections.abc import Sequence
from dataclasses import dataclass

from blake3 import blake3

from seedwire.coding.stripe import piece_size
from seedwire.errors import Corrupt
from seedwire.limits import KIB, MIB

CHUNK = MIB
TAG = 16
HASH = 32
LEAST_PADDED = 4 * KIB


def padded_size(size: int) -> int:
    """Padmé: at most 12% more, and the result shows only O(log log size) bits of the size."""
    size = max(size, LEAST_PADDED)
    exponent = size.bit_length() - 1
    mask = (1 << (exponent - exponent.bit_length())) - 1
    return (size + mask) & ~mask


def piece_hash(piece: bytes) -> bytes:
    return blake3(piece).digest()


def full_piece_size(threshold: int) -> int:
    return piece_size(CHUNK + TAG, threshold)


@dataclass(frozen=True)
class Layout:
    padded_size: int
    threshold: int

    @property
    def chunks(self) -> int:
        return -(-self.padded_size // CHUNK)

    def chunk_size(self, index: int) -> int:
        """Of the ciphertext."""
        return min(CHUNK, self.padded_size - index * CHUNK) + TAG

    def piece_size(self, index: int) -> int:
        return piece_size(self.chunk_size(index), self.threshold)

    def batch(self, first: int) -> range:
        """The chunks whose pieces travel together: t of them, so about 1 MiB for each holder."""
        return range(first, min(first + self.threshold, self.chunks))

    def batches(self) -> list[range]:
        return [self.batch(first) for first in range(0, self.chunks, self.threshold)]


@dataclass(frozen=True, repr=False)
class Manifest:
    """A verified descriptor: what every piece of a seed must be."""

    layout: Layout
    holders: int
    piece_hashes: bytes
    size_box: bytes

    def hash_of(self, chunk: int, slot: int) -> bytes:
        start = (chunk * self.holders + slot - 1) * HASH
        return self.piece_hashes[start : start + HASH]

    def check(self, batch: range, slot: int, pieces: Sequence[bytes]) -> list[bytes]:
        """One holder's pieces of a batch, if each has the length and hash fixed at sealing."""
        checked = list(pieces)
        if len(checked) != len(batch) or not all(
            len(piece) == self.layout.piece_size(chunk)
            and piece_hash(piece) == self.hash_of(chunk, slot)
            for chunk, piece in zip(batch, checked, strict=True)
        ):
            raise Corrupt("a piece of the payload does not match its descriptor")
        return checked
