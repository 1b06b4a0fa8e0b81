"""Letters: what a relay carries and cannot read, as in Oblivious HTTP (RFC 9458).

Every letter has one size. It holds a key under which its reply comes back, also at one size.
"""

from collections.abc import Callable

from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.relay_pb2 import Letter, Reply
from seedwire.v1.signed_pb2 import Signed

_PADDED = 3072  # a trail of 256 numbers, under the longest names
SIZE = _PADDED + boxes.BOX_OVERHEAD
RECEIPT = 512
"""The padded size of the reply to a trail."""
TAGS = 2048
"""The padded size of the reply to a claim, which may be for 16 topics."""
ROUND = 64
"""The most letters that a relay hands over at once. Their replies fit in one request."""

_REPLY = boxes.context("reply")


def to_collector(opening: bytes) -> bytes:
    return boxes.context("letter-to-collector", opening)


def to_issuer(network: bytes, issuer: str) -> bytes:
    return boxes.context("letter-to-issuer", network, issuer.encode())


def seal(content: Signed, reply_key: Secret, box_key: bytes, context: bytes) -> bytes:
    letter = Letter(reply_key=reply_key.reveal(), content=content)
    return boxes.seal(box_key, boxes.pad(letter.SerializeToString(), _PADDED), context)


def check_size(letter: bytes) -> None:
    if len(letter) != SIZE:
        raise Invalid(f"every letter has {SIZE} bytes")


def read(letter: bytes, opener: Callable[[bytes, bytes], bytes], context: bytes) -> Letter:
    check_size(letter)
    opened = signing.parse(Letter, boxes.unpad(opener(letter, context)))
    if len(opened.reply_key) != 32:
        raise Corrupt("the letter's reply key is malformed")
    return opened


def seal_reply(reply: Reply, letter: Letter, size: int) -> bytes:
    if reply.ByteSize() > size - 4:  # a refusal that lists a topic's cells
        reply.failure.message = "the letter does not fit this epoch's programme"
    return boxes.wrap(Secret(letter.reply_key), boxes.pad(reply.SerializeToString(), size), _REPLY)


def read_reply(reply: bytes, key: Secret) -> Reply:
    try:
        return signing.parse(Reply, boxes.unpad(boxes.unwrap(key, reply, _REPLY)))
    except Corrupt:
        raise Corrupt("the reply was altered on its way") from None
