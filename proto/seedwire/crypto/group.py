"""The prime-order subgroup of edwards25519.

Points are their 32-byte RFC 8032 encodings, and scalars are in `scalar`. libsodium refuses to
multiply by zero or to multiply the identity, so those cases are answered here.
"""

import hashlib
import itertools
from collections.abc import Iterable
from functools import lru_cache, reduce

from nacl import bindings, exceptions

from seedwire.crypto.scalar import ZERO, Scalar
from seedwire.errors import Corrupt

POINT_SIZE = 32
IDENTITY = (1).to_bytes(POINT_SIZE, "little")


# Points are public, and a group of moves checks each of its own several times.
_is_valid = lru_cache(maxsize=1024)(bindings.crypto_core_ed25519_is_valid_point)


def is_point(data: bytes) -> bool:
    """Whether this is the canonical encoding of a subgroup point other than the identity."""
    return len(data) == POINT_SIZE and _is_valid(data)


def check_point(data: bytes) -> bytes:
    """Return a valid point, or raise `Corrupt`.

    Every point from outside must come through here, since `add` takes points of small order too.
    """
    if not is_point(data):
        raise _not_a_point()
    return data


def _not_a_point() -> Corrupt:
    return Corrupt("a point is not in the prime-order group: get another copy")


def add(left: bytes, right: bytes) -> bytes:
    """The sum of two points. It does not check that they are in the subgroup."""
    try:
        return bindings.crypto_core_ed25519_add(left, right)
    except exceptions.CryptoError:
        raise _not_a_point() from None


def total(points: Iterable[bytes]) -> bytes:
    """The sum of any number of points."""
    return reduce(add, points, IDENTITY)


def multiply(scalar: Scalar, point: bytes) -> bytes:
    """scalar·point. The scalar may be secret."""
    if scalar == ZERO or point == IDENTITY:
        return IDENTITY
    try:
        return bindings.crypto_scalarmult_ed25519_noclamp(scalar.reveal(), point)
    except exceptions.CryptoError:
        raise _not_a_point() from None


def times(count: int, point: bytes) -> bytes:
    """A checked point times a small, public number: a few additions cost less than `multiply`."""
    if count == 1 or point == IDENTITY:
        return point
    half = times(count // 2, point)
    return add(add(half, half), point) if count % 2 else add(half, half)


def multiply_base(scalar: Scalar) -> bytes:
    """scalar·G, where G is Ed25519's base point. The scalar may be secret."""
    if scalar == ZERO:
        return IDENTITY
    return bindings.crypto_scalarmult_ed25519_base_noclamp(scalar.reveal())


def _second_generator() -> bytes:
    # The point is a hash output, so nobody knows its logarithm. One hash in 16 is such a point.
    hashes = (
        hashlib.sha256(b"deepseed/v1/pedersen-generator" + bytes([counter])).digest()
        for counter in itertools.count()
    )
    return next(filter(is_point, hashes))


H = _second_generator()


def commit(value: Scalar, blind: Scalar) -> bytes:
    """The Pedersen commitment value·G + blind·H."""
    return add(multiply_base(value), multiply(blind, H))
