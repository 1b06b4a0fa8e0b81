"""Key derivation and encryption. A `context` ties each ciphertext to the one place it belongs."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes, hpke
from cryptography.hazmat.primitives.asymmetric import mlkem, x25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import frame
from seedwire.errors import Corrupt

MLKEM768_X25519 = b"\x02"
BOX_OVERHEAD = 1136
SMALL_BOX_OVERHEAD = 48
WRAP_OVERHEAD = 28  # nonce and tag

_MLKEM_SIZE = 1184
_NONCE = 12
_SUITE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_SMALL_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
_PROBE = x25519.X25519PrivateKey.generate()  # it protects nothing: see check_box_key


def context(purpose: str, *parts: bytes) -> bytes:
    """The label that binds a derived key or a ciphertext to one purpose and its `parts`."""
    return frame(b"deepseed/v1/" + purpose.encode(), *parts)


def derive(secret: Secret, purpose: str, *parts: bytes, size: int = 32) -> Secret:
    """A key for one purpose, by HKDF-SHA256. It tells nothing of `secret` or of its other keys."""
    kdf = HKDF(hashes.SHA256(), size, salt=None, info=context(purpose, *parts))
    return Secret(kdf.derive(secret.reveal()))


class BoxKey:
    """An HPKE key pair, ML-KEM-768 with X25519, that follows from 32 bytes."""

    def __init__(self, seed: Secret) -> None:
        halves = derive(seed, "box-key", size=96).reveal()
        self._lattice = mlkem.MLKEM768PrivateKey.from_seed_bytes(halves[:64])
        self._curve = x25519.X25519PrivateKey.from_private_bytes(halves[64:])

    @cached_property
    def public(self) -> bytes:
        """The key that others `seal` to: an algorithm byte, then the two public halves."""
        lattice, curve = self._lattice.public_key(), self._curve.public_key()
        return MLKEM768_X25519 + lattice.public_bytes_raw() + curve.public_bytes_raw()

    def open(self, box: bytes, context: bytes) -> bytes:
        """Decrypt what `seal` made for this key and `context`, or raise `Corrupt`."""
        key = hpke.MLKEM768X25519PrivateKey(self._lattice, self._curve)
        with _opening():
            return _SUITE.decrypt(box, key, info=context)

    def open_small(self, box: bytes, context: bytes) -> bytes:
        """Decrypt what `seal_small` made for this key and `context`, or raise `Corrupt`."""
        with _opening():
            return _SMALL_SUITE.decrypt(box, self._curve, info=context)


@contextmanager
def _opening() -> Iterator[None]:
    try:
        yield
    except (InvalidTag, ValueError):
        raise Corrupt("a box does not open: it was altered, or made for another key") from None


@contextmanager
def _halves(public: bytes) -> Iterator[tuple[mlkem.MLKEM768PublicKey, x25519.X25519PublicKey]]:
    """Parse a public key. Errors of the block count too: some bad keys fail only when used."""
    if public[:1] != MLKEM768_X25519:
        raise Corrupt("a box key has an algorithm that this release does not know")
    try:
        yield (
            mlkem.MLKEM768PublicKey.from_public_bytes(public[1 : 1 + _MLKEM_SIZE]),
            x25519.X25519PublicKey.from_public_bytes(public[1 + _MLKEM_SIZE :]),
        )
    except ValueError:
        raise Corrupt("a box key is malformed") from None


def seal(public: bytes, plaintext: bytes, context: bytes) -> bytes:
    """Encrypt to a `BoxKey`'s public key. The box does not say who made it."""
    with _halves(public) as (lattice, curve):
        return _SUITE.encrypt(plaintext, hpke.MLKEM768X25519PublicKey(lattice, curve), info=context)


def seal_small(public: bytes, plaintext: bytes, context: bytes) -> bytes:
    """Encrypt to a key's X25519 half alone. It is not post-quantum: nodes get it inside a full box.

    The two suites can share that half: each hashes the shared secret under labels of its own.
    """
    with _halves(public) as (_, curve):
        return _SMALL_SUITE.encrypt(plaintext, curve, info=context)


def check_box_key(public: bytes) -> None:
    """Raise `Corrupt` unless a box can be sealed to this public key."""
    with _halves(public) as (lattice, curve):
        lattice.encapsulate()
        _PROBE.exchange(curve)  # only a key exchange shows that this half has no small order


def wrap(key: Secret, plaintext: bytes, context: bytes) -> bytes:
    """Encrypt under a symmetric key: a random nonce, then AES-256-GCM."""
    nonce = secrets.token_bytes(_NONCE)
    return nonce + AESGCM(key.reveal()).encrypt(nonce, plaintext, context)


def unwrap(key: Secret, wrapped: bytes, context: bytes) -> bytes:
    """Decrypt what `wrap` made with this key and `context`, or raise `Corrupt`."""
    view = memoryview(wrapped)
    try:
        return AESGCM(key.reveal()).decrypt(view[:_NONCE], view[_NONCE:], context)
    except (InvalidTag, ValueError):
        raise Corrupt("stored data does not decrypt: it is damaged, or the key is wrong") from None


def pad(data: bytes, size: int) -> bytes:
    """Lengthen `data` to exactly `size` bytes, so that a box does not show how much is in it."""
    if len(data) + 4 > size:
        raise OverflowError("a box is too small for its contents")
    return frame(data).ljust(size, b"\0")


def unpad(padded: bytes) -> bytes:
    """The data that `pad` was given."""
    return padded[4 : 4 + int.from_bytes(padded[:4], "big")]
