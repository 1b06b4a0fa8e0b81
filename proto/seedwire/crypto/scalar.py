"""Numbers modulo the order of the group, for secrets.

The time that Python takes over an integer depends on its value, and anyone who knows a seed's id can
have a node compute with its share. So a secret stays 32 bytes, and libsodium does the arithmetic, in
constant time. Plain integers are for public numbers only, such as slots and their weights.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable
from functools import reduce

from nacl import bindings

from seedwire.errors import Corrupt

ORDER = 2**252 + 27742317777372353535851937790883648493
SCALAR_SIZE = 32


class Scalar:
    """A number below `ORDER`. It does not print, and does not mix with integers."""

    __slots__ = ("_bytes",)

    def __init__(self, wide: bytes) -> None:
        """Reduce up to 64 little-endian bytes. Twice the order's bits leave no measurable bias."""
        self._bytes = bindings.crypto_core_ed25519_scalar_reduce(wide.ljust(2 * SCALAR_SIZE, b"\0"))

    @classmethod
    def random(cls) -> "Scalar":
        """A uniformly random scalar, fit to be a secret."""
        return cls(secrets.token_bytes(2 * SCALAR_SIZE))

    @classmethod
    def hashed(cls, data: bytes) -> "Scalar":
        """Map bytes to a scalar with SHA-512."""
        return cls(hashlib.sha512(data).digest())

    @classmethod
    def public(cls, number: int) -> "Scalar":
        """From an integer, which must be no secret."""
        return cls((number % ORDER).to_bytes(SCALAR_SIZE, "little"))

    @classmethod
    def decode(cls, data: bytes) -> "Scalar":
        """Read a scalar. Only the canonical form is taken, or messages would be malleable."""
        scalar = cls(data[:SCALAR_SIZE])
        if not hmac.compare_digest(scalar.reveal(), data):
            raise Corrupt("a scalar is not in its canonical 32-byte form: get another copy")
        return scalar

    def reveal(self) -> bytes:
        """The canonical form: 32 bytes, little-endian."""
        return self._bytes

    def __add__(self, other: "Scalar") -> "Scalar":
        return _reduced(bindings.crypto_core_ed25519_scalar_add(self._bytes, other._bytes))

    def __sub__(self, other: "Scalar") -> "Scalar":
        return _reduced(bindings.crypto_core_ed25519_scalar_sub(self._bytes, other._bytes))

    def __mul__(self, other: "Scalar") -> "Scalar":
        return _reduced(bindings.crypto_core_ed25519_scalar_mul(self._bytes, other._bytes))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Scalar) and hmac.compare_digest(self._bytes, other._bytes)

    def __hash__(self) -> int:
        return hash(self._bytes)

    def __repr__(self) -> str:
        return "Scalar(…)"


def _reduced(canonical: bytes) -> Scalar:
    """For the results of libsodium's arithmetic, which need no second reduction."""
    scalar = Scalar.__new__(Scalar)
    scalar._bytes = canonical
    return scalar


ZERO = Scalar(b"")


def total(scalars: Iterable[Scalar]) -> Scalar:
    """The sum of any number of scalars."""
    return reduce(Scalar.__add__, scalars, ZERO)
