"""A node's card: where it listens, and the keys with which to reach it."""

import re
from collections.abc import Mapping

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding

from seedwire.crypto import boxes, signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.charter_pb2 import Card, Node
from seedwire.v1.signed_pb2 import Signed

_ADDRESS = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9._-]{0,252}|\[[0-9A-Fa-f:.]{2,45}\]):([0-9]{1,5})")
_MAX_CARD = 8192  # bytes; a card is about 2,000


def check_address(address: str) -> None:
    match = _ADDRESS.fullmatch(address)
    if not match or not 0 < int(match[1]) < 65536:
        raise Invalid(f"{address[:80]!r} is not an address: write HOST:PORT")


def verify(signed: Signed, nodes: Mapping[str, Node]) -> Verified[Card]:
    card = signing.verify(
        signed,
        Card,
        signing.NO_NETWORK,
        lambda body: [nodes[body.node].signing_key] if body.node in nodes else [],
    )
    if len(signed.body) > _MAX_CARD:
        raise Corrupt("a node's card is too large")
    check_address(card.body.address)
    check_address(card.body.peer_address)
    boxes.check_box_key(card.body.inbox_key)
    if not _is_own_certificate(card.body):
        raise Corrupt("a node's card must hold exactly one plain certificate, made out to it")
    return card


def _is_own_certificate(card: Card) -> bool:
    """Every node puts all cards' certificates in one trust store, and knows a caller by its own.

    So one that TLS cannot load, or that passes for another node's, would cut honest nodes off.
    """
    try:
        certificate = x509.load_pem_x509_certificate(card.certificate.encode())
        certificate.verify_directly_issued_by(certificate)
        key = certificate.public_key()
        units = certificate.subject.get_attributes_for_oid(x509.NameOID.ORGANIZATIONAL_UNIT_NAME)
        return (
            certificate.public_bytes(Encoding.PEM).decode() == card.certificate
            and [unit.value for unit in units] == [card.node]
            and len(certificate.subject) == 2
            and isinstance(key, ec.EllipticCurvePublicKey)
            and isinstance(key.curve, ec.SECP256R1)
            and [type(each.value) for each in certificate.extensions]
            == [x509.SubjectAlternativeName, x509.BasicConstraints]
        )
    except (
        ValueError,
        TypeError,
        InvalidSignature,
        UnsupportedAlgorithm,
        x509.InvalidVersion,
        x509.DuplicateExtension,
        x509.UnsupportedGeneralNameType,
    ):
        return False
