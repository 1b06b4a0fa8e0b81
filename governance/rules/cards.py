"""A node's card: where it listens, and the keys with which to reach it."""

import re
from collections.abc import Mapping

from cryptography import x509

from seedwire import boxes, signing
from seedwire.errors import Corrupt, Invalid
from seedwire.signing import Verified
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
    try:
        [_] = x509.load_pem_x509_certificates(card.body.certificate.encode())
    except (ValueError, x509.InvalidVersion):
        raise Corrupt("a node's card must hold exactly one certificate") from None
    return card
