"""Signed messages: Ed25519 over a frame of purpose, network id and body."""

import functools
import hashlib
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import nacl.bindings as sodium
import nacl.exceptions
from google.protobuf.message import DecodeError, Message

from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.signed_pb2 import Signature, Signed

M = TypeVar("M", bound=Message)

ED25519 = b"\x01"
NO_NETWORK = b""
"""The network id of what is older than its network: the first charter, and nodes' cards."""


def frame(*parts: bytes) -> bytes:
    """Join parts so that no other list of parts gives the same bytes."""
    return b"".join([len(part).to_bytes(4, "big") + part for part in parts])


def sha256(data: bytes) -> bytes:
    """The SHA-256 hash, as 32 bytes."""
    return hashlib.sha256(data).digest()


def digest(kind: type[Message], network: bytes, body: bytes) -> bytes:
    """The name of a signed message. It does not depend on the signatures."""
    return sha256(_framed(kind, network, body))


def _framed(kind: type[Message], network: bytes, body: bytes) -> bytes:
    return frame(b"deepseed/" + kind.DESCRIPTOR.full_name.encode(), network, body)


class SigningKey:
    """An Ed25519 key pair that follows from 32 bytes. `public` starts with an algorithm byte."""

    def __init__(self, seed: Secret) -> None:
        public, private = sodium.crypto_sign_seed_keypair(seed.reveal())
        self.public = ED25519 + public
        self._private = Secret(private)

    def sign(self, message: Message, network: bytes) -> Signed:
        """Serialise a message, and sign it together with its type and the network's id."""
        body = message.SerializeToString(deterministic=True)
        value = self.sign_bytes(_framed(type(message), network, body))
        return Signed(body=body, signatures=[Signature(key=self.public, value=value)])

    def sign_bytes(self, data: bytes) -> bytes:
        """Sign for a format that others define. `data` must not be able to pass for a frame."""
        return sodium.crypto_sign(data, self._private.reveal())[: sodium.crypto_sign_BYTES]

    def unseal(self, box: bytes) -> bytes:
        """Decrypt what `seal_to` made for this key, or raise `Corrupt`."""
        private = sodium.crypto_sign_ed25519_sk_to_curve25519(self._private.reveal())
        try:
            return sodium.crypto_box_seal_open(box, sodium.crypto_scalarmult_base(private), private)
        except nacl.exceptions.CryptoError:
            raise Corrupt("a box does not open: it was altered, or made for another key") from None


def seal_to(key: bytes, data: bytes) -> bytes:
    """Encrypt to a signing key, in libsodium's sealed box. It is not post-quantum.

    It is for audit salts alone: a node may know no box key of a participant, which would link seeds.
    """
    return sodium.crypto_box_seal(data, sodium.crypto_sign_ed25519_pk_to_curve25519(key[1:]))


@dataclass(frozen=True, repr=False)
class Verified(Generic[M]):
    """A message whose one signature is good, and comes from a key that may make it."""

    body: M
    signed: Signed
    digest: bytes

    @property
    def signer(self) -> bytes:
        """The public key that signed it."""
        return self.signed.signatures[0].key


def is_signing_key(key: bytes) -> bool:
    """Whether this is a public key of a known algorithm, and a point of prime order."""
    return (
        len(key) == 33 and key[:1] == ED25519 and sodium.crypto_core_ed25519_is_valid_point(key[1:])
    )


def is_signed(key: bytes, value: bytes, data: bytes) -> bool:
    """Whether `value` is a good signature by `key` over exactly `data`."""
    if len(key) != 33 or key[:1] != ED25519 or len(value) != sodium.crypto_sign_BYTES:
        return False
    try:
        sodium.crypto_sign_open(value + data, key[1:])
    except nacl.exceptions.BadSignatureError:
        return False
    return True


def verify(
    signed: Signed, kind: type[M], network: bytes, allowed: Callable[[M], Container[bytes]]
) -> Verified[M]:
    """Check a message with one signature. `allowed` gives the keys that may sign such a body."""
    body = parse(kind, signed.body)
    if len(signed.signatures) != 1 or signed.signatures[0].key not in allowed(body):
        raise Corrupt(f"the {_noun(kind)} is not signed by a key that may make it")
    signature, framed = signed.signatures[0], _framed(kind, network, signed.body)
    if not is_signed(signature.key, signature.value, framed):
        raise Corrupt(f"the {_noun(kind)} was altered, or signed for another network")
    # Built anew, so that nothing unsigned that came with the message is stored or passed on.
    bare = Signed(
        body=signed.body, signatures=[Signature(key=signature.key, value=signature.value)]
    )
    return Verified(body, bare, sha256(framed))


def has_signed(signed: Signed, kind: type[Message], network: bytes, key: bytes) -> bool:
    """For a message with several signatures: whether the first one under `key` is good."""
    value = next((each.value for each in signed.signatures if each.key == key), b"")
    return is_signed(key, value, _framed(kind, network, signed.body))


def parse(kind: type[M], data: bytes) -> M:
    """Decode strictly: a field or value that we do not know may be a restriction we would skip."""
    try:
        message = kind.FromString(data)
    except DecodeError:
        raise Invalid(f"the {_noun(kind)} is malformed") from None
    size = message.ByteSize()
    message.DiscardUnknownFields()
    if message.ByteSize() != size or not _enums_known(message):
        raise Invalid(f"the {_noun(kind)} has a field that this release does not know: upgrade")
    return message


def _enums_known(message: Message) -> bool:
    for field in _nested_and_enum_fields(message.DESCRIPTOR):
        value = getattr(message, field.name)
        is_known = (
            field.enum_type.values_by_number.__contains__ if field.enum_type else _enums_known
        )
        if not all(map(is_known, value if field.is_repeated else [value])):
            return False
    return True


@functools.cache
def _nested_and_enum_fields(descriptor: Any) -> list[Any]:
    """Only those that lead to an enum: a stranger can send millions of empty parts."""
    return [
        field
        for field in descriptor.fields
        if field.enum_type
        or (
            field.message_type
            and not field.message_type.GetOptions().map_entry
            and _nested_and_enum_fields(field.message_type)
        )
    ]


def _noun(kind: type[Message]) -> str:
    return kind.__name__.lower()
