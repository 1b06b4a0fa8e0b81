"""A chunk as `count` pieces, any `threshold` of which give it back.

The code fills in missing pieces and cannot notice wrong ones: check each piece's hash first.
"""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from seedwire.coding import cauchy
from seedwire.errors import Corrupt, Invalid

if TYPE_CHECKING:
    from pyeclib.ec_iface import ECDriver

MAX_COUNT = 32  # the most that liberasurecode supports
MAX_CHUNK = 16 << 20  # well above any real chunk, and far below the overflow of a C int

# pyeclib does not promise to be thread-safe. At several GB/s, taking turns costs nothing.
_native = threading.Lock()


def piece_size(chunk_size: int, threshold: int) -> int:
    return -(-chunk_size // threshold)


@cache
def _driver(threshold: int, count: int) -> "ECDriver | None":
    """ISA-L, where it is installed. It has no code without parity."""
    if threshold == count:
        return None
    try:
        from pyeclib.ec_iface import ECDriver, ECDriverError
    except ImportError:
        return None
    try:
        return ECDriver(k=threshold, m=count - threshold, ec_type="isa_l_rs_cauchy")
    except ECDriverError:  # a build of pyeclib without that backend
        return None


@lru_cache(maxsize=64)
def _headers(driver: "ECDriver", chunk_size: int, size: int) -> list[bytes]:
    # pyeclib trusts its headers with memory safety, so it only ever sees ones that it just made.
    return [fragment[:-size] for fragment in driver.encode(bytes(chunk_size))]


@dataclass(frozen=True)
class Stripe:
    threshold: int
    count: int

    def __post_init__(self) -> None:
        if not 1 <= self.threshold <= self.count <= MAX_COUNT:
            raise Invalid(
                f"cannot code {self.threshold}-of-{self.count}: choose 1 ≤ t ≤ n ≤ {MAX_COUNT}"
            )

    def encode(self, chunk: bytes) -> list[bytes]:
        """The pieces, in the order of their slots."""
        if not 1 <= len(chunk) <= MAX_CHUNK:
            raise Invalid(f"cannot code {len(chunk)} bytes: use chunks of 1 to {MAX_CHUNK} bytes")
        chunk = bytes(chunk)  # free for bytes; pyeclib takes no other buffer
        size = piece_size(len(chunk), self.threshold)
        with _native:
            if driver := _driver(self.threshold, self.count):
                return [fragment[-size:] for fragment in driver.encode(chunk)]
        data = [
            chunk[row * size : (row + 1) * size].ljust(size, b"\0") for row in range(self.threshold)
        ]
        return data + cauchy.parity(data, self.count)

    def decode(self, pieces: Mapping[int, bytes], chunk_size: int) -> bytes:
        """The chunk, from pieces by their slots."""
        size = self._check(pieces, chunk_size)
        # The lowest slots hold the data itself, and so need the least arithmetic.
        rows = {slot - 1: bytes(pieces[slot]) for slot in sorted(pieces)[: self.threshold]}
        if max(rows) < self.threshold:
            return b"".join(rows.values())[:chunk_size]
        with _native:
            if driver := _driver(self.threshold, self.count):
                headers = _headers(driver, chunk_size, size)
                return driver.decode([headers[row] + piece for row, piece in rows.items()])
        return b"".join(cauchy.recover(rows))[:chunk_size]

    def _check(self, pieces: Mapping[int, bytes], chunk_size: int) -> int:
        if not 1 <= chunk_size <= MAX_CHUNK:
            raise Corrupt(f"no chunk has {chunk_size} bytes: get another copy of the descriptor")
        if len(pieces) < self.threshold:
            raise Corrupt(
                f"a chunk needs {self.threshold} pieces, not {len(pieces)}: ask more holders"
            )
        size = piece_size(chunk_size, self.threshold)
        for slot, piece in pieces.items():
            if not 1 <= slot <= self.count:
                raise Corrupt(f"there is no slot {slot} among {self.count}: use another piece")
            if len(piece) != size:
                raise Corrupt(
                    f"the piece at slot {slot} has {len(piece)} bytes, not {size}: "
                    "use another holder's"
                )
        return size
