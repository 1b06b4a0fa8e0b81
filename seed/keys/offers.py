"""The two statements by which a wake onto another host goes through the nodes, and their boxes.

They carry the same invitation and ticket as the files do. Nodes can open neither, so they do not
learn from them which seed is meant.
"""

from governance.rules.profile.statements import Statement
from seed.keys.keyring import Keyring, Root
from seed.keys.profile import by_keyring
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt
from seedwire.v1.files_pb2 import InvitationFile, TicketFile
from seedwire.v1.profile_pb2 import OfferBox, ProfileStatement, WakeOffer, WakeTicket
from seedwire.v1.signed_pb2 import Signed
from seedwire.words import as_words

_SEED_ID = 32
_PADDED_TICKET = 4096  # or its size would show whether the seed is a memory


def offer(
    keyring: Keyring, network: bytes, host: SigningKey, sequence: int, content: OfferBox | None
) -> Signed:
    """A host's offer to receive a seed. With no `content` it withdraws the last one."""
    body, box = by_keyring(keyring), b""
    if content is not None:
        box = boxes.wrap(_box_key(keyring), content.SerializeToString(), host.public)
    body.offer.CopyFrom(WakeOffer(host_key=host.public, sequence=sequence, box=box))
    signed = keyring.office_key.sign(body, network)
    signed.signatures.extend(host.sign(body, network).signatures)
    return signed


def open_offer(keyring: Keyring, statement: Statement) -> OfferBox:
    """Raises `Corrupt` or `Invalid` unless it is sound, and of this keyring's epoch."""
    said = statement.body.offer
    content = signing.parse(OfferBox, boxes.unwrap(_box_key(keyring), said.box, said.host_key))
    if len(content.invitation.seed_id) != _SEED_ID:
        raise Corrupt("the offer names no seed")
    boxes.check_box_key(content.invitation.recipient_key)
    return content


def words(invitation: InvitationFile, host_key: bytes) -> str:
    """They bind the host too, or a thief could copy the offer, get its ticket, and withdraw both."""
    parts = invitation.seed_id, invitation.recipient_key, host_key
    return as_words(signing.sha256(boxes.context("offer", *parts)))


def ticket(
    root: Root, network: bytes, offer: bytes, sequence: int, recipient: bytes, given: TicketFile
) -> Signed:
    """The phrase's answer to the offer with this digest. Only the `recipient` key opens it."""
    padded = boxes.pad(given.SerializeToString(), _PADDED_TICKET)
    box = boxes.seal(recipient, padded, _ticket_context(offer))
    said = WakeTicket(offer=offer, sequence=sequence, box=box)
    body = ProfileStatement(profile=root.profile_key.public, ticket=said)
    return root.profile_key.sign(body, network)


def open_ticket(recipient: BoxKey, statement: Statement) -> TicketFile:
    """Raises `Corrupt` unless it was made for this key."""
    said = statement.body.ticket
    padded = recipient.open(said.box, _ticket_context(said.offer))
    return signing.parse(TicketFile, boxes.unpad(padded))


def _box_key(keyring: Keyring) -> Secret:
    return boxes.derive(Secret(keyring.document.guard_root), "offer")


def _ticket_context(offer: bytes) -> bytes:
    return boxes.context("offer-ticket", offer)
