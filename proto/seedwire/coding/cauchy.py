"""A portable Reed-Solomon code that gives the same bytes as ISA-L's Cauchy code.

The field is GF(256) modulo 0x11D. Rows count from 0: the first `threshold` are the data, and row i
after them is the sum over j of data[j] / (i xor j). `stripe` checks all input before it gets here.
"""

from collections.abc import Mapping, Sequence
from functools import cache, lru_cache

_POLYNOMIAL = 0x11D


@cache
def _times(factor: int) -> bytes:
    """The products of a factor with every byte, as a table for `bytes.translate`."""
    table = [0]
    for _ in range(8):
        table += [product ^ factor for product in table]
        factor = (factor << 1) ^ (_POLYNOMIAL if factor & 0x80 else 0)
    return bytes(table)


def _inverse(element: int) -> int:
    return _times(element).index(1)


def _row(index: int, threshold: int) -> bytes:
    if index < threshold:
        return bytes(column == index for column in range(threshold))
    return bytes(_inverse(index ^ column) for column in range(threshold))


def _mix(factors: Sequence[int], pieces: Sequence[bytes]) -> bytes:
    # One long integer is the fastest exclusive-or that plain Python has.
    total = 0
    for factor, piece in zip(factors, pieces, strict=True):
        total ^= int.from_bytes(piece.translate(_times(factor)), "little")
    return total.to_bytes(len(pieces[0]), "little")


@lru_cache(maxsize=64)
def _solve(indexes: tuple[int, ...]) -> list[bytes]:
    """The inverse of the matrix of these rows, by Gauss-Jordan elimination."""
    size = len(indexes)
    rows = [_row(index, size) + _row(place, size) for place, index in enumerate(indexes)]
    for column in range(size):
        found = next(place for place in range(column, size) if rows[place][column])
        rows[column], rows[found] = rows[found], rows[column]
        pivot = _mix([_inverse(rows[column][column])], [rows[column]])
        rows = [_mix([1, row[column]], [row, pivot]) for row in rows]
        rows[column] = pivot
    return [row[size:] for row in rows]


def parity(data: Sequence[bytes], count: int) -> list[bytes]:
    """The rows that follow the data, up to `count` in all."""
    return [_mix(_row(index, len(data)), data) for index in range(len(data), count)]


def recover(rows: Mapping[int, bytes]) -> list[bytes]:
    """The data, from exactly as many rows."""
    pieces = list(rows.values())
    return [
        rows[index] if index in rows else _mix(factors, pieces)
        for index, factors in enumerate(_solve(tuple(rows)))
    ]
