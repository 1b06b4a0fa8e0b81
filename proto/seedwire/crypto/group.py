"""The prime-order subgroup of edwards25519.

Scalars are integers and points are their 32-byte RFC 8032 encodings. libsodium refuses to multiply
by zero or to multiply the identity, so those cases are answered here.
"""

import hashlib
import itertools
import secrets
from collections.abc import Iterable
from functools import lru_cache, reduce

from nacl import bindings, exceptions

from seedwire.errors import Corrupt

ORDER = 2**252 + 27742317777372353535851937790883648493
SCALAR_SIZE = 32
POINT_SIZE = 32
IDENTITY = (1).to_bytes(POINT_SIZE, "little")


def random_scalar() -> int:
    """A uniformly random scalar, fit to be a secret."""
    return secrets.randbelow(ORDER)


def encode_scalar(scalar: int) -> bytes:
    """A scalar's canonical form: 32 bytes, little-endian."""
    return (scalar % ORDER).to_bytes(SCALAR_SIZE, "little")


def decode_scalar(data: bytes) -> int:
    """Read a scalar. Only the canonical form is taken, or messages would be malleable."""
    scalar = int.from_bytes(data, "little")
    if len(data) != SCALAR_SIZE or scalar >= ORDER:
        raise Corrupt("a scalar is not in its canonical 32-byte form: get another copy")
    return scalar


def hash_to_scalar(data: bytes) -> int:
    """Map bytes to a scalar with SHA-512."""
    # Twice as many bits as the order leave no measurable bias.
    return int.from_bytes(hashlib.sha512(data).digest(), "little") % ORDER


# Points are public, and one move checks each of its own several times.
_is_valid = lru_cache(maxsize=256)(bindings.crypto_core_ed25519_is_valid_point)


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


def multiply(scalar: int, point: bytes) -> bytes:
    """scalar·point. The scalar may be secret."""
    if scalar % ORDER == 0 or point == IDENTITY:
        return IDENTITY
    try:
        return bindings.crypto_scalarmult_ed25519_noclamp(encode_scalar(scalar), point)
    except exceptions.CryptoError:
        raise _not_a_point() from None


def times(count: int, point: bytes) -> bytes:
    """A checked point times a small, public number: a few additions cost less than `multiply`."""
    if count == 1 or point == IDENTITY:
        return point
    half = times(count // 2, point)
    return add(add(half, half), point) if count % 2 else add(half, half)


def multiply_base(scalar: int) -> bytes:
    """scalar·G, where G is Ed25519's base point. The scalar may be secret."""
    if scalar % ORDER == 0:
        return IDENTITY
    return bindings.crypto_scalarmult_ed25519_base_noclamp(encode_scalar(scalar))


def _second_generator() -> bytes:
    # The point is a hash output, so nobody knows its logarithm. One hash in 16 is such a point.
    hashes = (
        hashlib.sha256(b"deepseed/v1/pedersen-generator" + bytes([counter])).digest()
        for counter in itertools.count()
    )
    return next(filter(is_point, hashes))


H = _second_generator()


def commit(value: int, blind: int) -> bytes:
    """The Pedersen commitment value·G + blind·H."""
    return add(multiply_base(value), multiply(blind, H))
