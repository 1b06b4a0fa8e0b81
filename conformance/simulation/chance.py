"""Making a run repeatable and cheap. The product has no switch for this: it is patched from outside."""

import functools
import hashlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from random import Random
from unittest.mock import patch

from cryptography import x509
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from google.protobuf.message import Message

from governance.rules.network.directory import Network
from seedwire.crypto import boxes, group, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt
from seedwire.v1.charter_pb2 import Directory
from seedwire.v1.signed_pb2 import Signed

Listener = Callable[[Message, Signed], None]

_HEADER = boxes.BOX_OVERHEAD - 16
_ARITHMETIC = ("add", "commit", "is_point", "multiply", "multiply_base")


def _seal(public: bytes, plaintext: bytes, context: bytes) -> bytes:
    """In place of HPKE, whose randomness comes from OpenSSL and cannot be seeded.

    The box has the real size, and opens for the same key and context alone. It would keep nothing
    from someone who tried, and no simulated party tries.
    """
    header = hashlib.shake_128(plaintext + context).digest(_HEADER)
    return header + AESGCM(signing.sha256(public + header)).encrypt(bytes(12), plaintext, context)


def _open(key: BoxKey, box: bytes, context: bytes) -> bytes:
    try:
        cipher = AESGCM(signing.sha256(key.public + box[:_HEADER]))
        return cipher.decrypt(bytes(12), box[_HEADER:], context)
    except InvalidTag:
        raise Corrupt("a box does not open") from None


def _curve_key(curve: ec.EllipticCurve) -> ec.EllipticCurvePrivateKey:
    return ec.derive_private_key(1 + secrets.randbelow(2**255), curve)


_sign_certificate = functools.partialmethod(x509.CertificateBuilder.sign, ecdsa_deterministic=True)
_verify_network = Network.verify


@functools.lru_cache(maxsize=64)
def _network(directory: bytes, network_id: bytes | None) -> Network:
    return _verify_network(Directory.FromString(directory), network_id)


@contextmanager
def seeded(label: str, listeners: list[Listener]) -> Iterator[None]:
    """All randomness follows from `label`, and `listeners` hear of every message that is signed."""
    random = Random(label)
    sign, sign_bytes, is_signed = SigningKey.sign, SigningKey.sign_bytes, signing.is_signed
    genuine: set[tuple[bytes, bytes, bytes]] = set()

    def announce(key: SigningKey, message: Message, network: bytes) -> Signed:
        signed = sign(key, message, network)
        for listener in listeners:
            listener(message, signed)
        return signed

    def remember(key: SigningKey, data: bytes) -> bytes:
        value = sign_bytes(key, data)
        genuine.add((key.public, value, data))
        return value

    def recognise(key: bytes, value: bytes, data: bytes) -> bool:
        return (key, value, data) in genuine or is_signed(key, value, data)

    def network(directory: Directory, network_id: bytes | None = None) -> Network:
        return _network(directory.SerializeToString(), network_id)

    replacements: list[tuple[object, str, object]] = [
        (secrets, "token_bytes", random.randbytes),
        (secrets, "randbelow", random.randrange),
        (boxes, "seal", _seal),
        (BoxKey, "open", _open),
        (ec, "generate_private_key", _curve_key),
        (x509, "random_serial_number", lambda: 1 + random.getrandbits(128)),
        (x509.CertificateBuilder, "sign", _sign_certificate),
        (SigningKey, "sign", announce),
        (SigningKey, "sign_bytes", remember),
        (signing, "is_signed", recognise),
        (signing, "is_signing_key", functools.cache(signing.is_signing_key)),
        (Network, "verify", staticmethod(network)),
        *((group, name, functools.cache(getattr(group, name))) for name in _ARITHMETIC),
    ]
    with ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.enter_context(patch.object(owner, name, replacement))
        yield
