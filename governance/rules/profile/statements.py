"""The statements of a profile: who may sign each, and which of two supersedes the other."""

from dataclasses import dataclass
from functools import cached_property

from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import (
    MAX_ATTACHMENT_BOX,
    MAX_GUARD_EPOCH,
    MAX_NAMED_HOSTS,
    MAX_OFFER_BOX,
    MAX_PROFILE_STATEMENT,
    MAX_SETTINGS_BOX,
    MAX_TICKET_BOX,
)
from seedwire.v1.profile_pb2 import ProfileStatement
from seedwire.v1.signed_pb2 import Signature, Signed

OFFICE, SETTINGS, ERASE_ALL = "office", "settings", "erase_all"
GO_DARK, ATTACHMENT = "go_dark", "attachment"
OFFER, TICKET = "offer", "ticket"
BY_PHRASE = (OFFICE, SETTINGS, ERASE_ALL, TICKET)
BY_HOST = (ATTACHMENT, OFFER)
OF_WAKES = (OFFER, TICKET)
ORDERS = (GO_DARK, ERASE_ALL)
HOST_ID = 16
_DIGEST = 32


def host_id(host_key: bytes) -> bytes:
    """The name by which an order to erase binds a host."""
    return signing.sha256(host_key)[:HOST_ID]


@dataclass(frozen=True, repr=False)
class Statement:
    """One that has been verified."""

    body: ProfileStatement
    signed: Signed
    digest: bytes

    @property
    def profile(self) -> bytes:
        """The public key of the profile."""
        return self.body.profile

    @property
    def epoch(self) -> int:
        """The epoch of the keyring that made it, or for which the phrase did."""
        return self.body.epoch

    @cached_property
    def kind(self) -> str:
        """One of the names above."""
        return self.body.WhichOneof("what") or ""

    @property
    def number(self) -> int:
        """An order's number. Zero for any other statement."""
        return self.body.go_dark.number or self.body.erase_all.number

    @property
    def host_key(self) -> bytes:
        """The key of the host that made an attachment or an offer."""
        return self.body.attachment.host_key or self.body.offer.host_key

    @property
    def host(self) -> bytes:
        """The id of that host."""
        return host_id(self.host_key)

    @cached_property
    def place(self) -> tuple[str, int | bytes]:
        """Statements with the same place compete for it."""
        if self.kind in BY_HOST:
            return self.kind, self.host
        if self.kind == TICKET:
            return self.kind, self.body.ticket.offer
        return self.kind, self.epoch if self.kind in (OFFICE, GO_DARK) else 0

    @cached_property
    def rank(self) -> tuple[int, int, bytes]:
        """The higher one wins a place."""
        if self.kind in ORDERS:
            return self.number, 0, self.digest
        body = self.body
        sequence = max(
            e.sequence for e in (body.settings, body.attachment, body.offer, body.ticket)
        )
        return self.epoch, sequence, self.digest


def verify(signed: Signed, network: bytes) -> Statement:
    """Check a statement's form and signatures. Whether its keyring is retired is not checked."""
    if signed.ByteSize() > MAX_PROFILE_STATEMENT:
        raise Invalid(f"a profile's statement has at most {MAX_PROFILE_STATEMENT} bytes")
    body = signing.parse(ProfileStatement, signed.body)
    kind = body.WhichOneof("what")
    if kind is None or not _is_well_formed(body, signed):
        raise Invalid("the profile's statement is malformed")
    keys = [body.profile]
    if kind not in BY_PHRASE:
        office = verify_office(body.credential, network)
        if (office.profile, office.epoch) != (body.profile, body.epoch):
            raise Corrupt("the keyring's office is in another profile or epoch")
        keys = [office.body.office.key]
    if kind in BY_HOST:
        keys.append(body.attachment.host_key or body.offer.host_key)
    if [each.key for each in signed.signatures] != keys or not all(
        signing.has_signed(signed, ProfileStatement, network, key) for key in keys
    ):
        raise Corrupt("the profile's statement is not signed by a key that may make it")
    # Built anew, so that nothing unsigned that came with it is stored or passed on.
    signatures = [Signature(key=each.key, value=each.value) for each in signed.signatures]
    return claimed(Signed(body=signed.body, signatures=signatures), network)


def verify_office(signed: Signed, network: bytes) -> Statement:
    """Check a keyring's proof that the phrase gave it an epoch."""
    if not signing.parse(ProfileStatement, signed.body).HasField(OFFICE):
        raise Corrupt("the keyring shows no proof of its office")
    return verify(signed, network)


def claimed(signed: Signed, network: bytes) -> Statement:
    """A statement with no check of its signatures: for one that was verified before it was stored."""
    digest = signing.digest(ProfileStatement, network, signed.body)
    return Statement(signing.parse(ProfileStatement, signed.body), signed, digest)


def _is_well_formed(body: ProfileStatement, signed: Signed) -> bool:
    kind, hosts = body.WhichOneof("what"), body.erase_all.hosts
    return (
        # A repeated field, of which only the last counts, would be a place to store junk.
        body.ByteSize() == len(signed.body)
        and body.epoch <= MAX_GUARD_EPOCH
        and body.HasField("credential") != (kind in BY_PHRASE)
        and (kind != OFFICE or signing.is_signing_key(body.office.key))
        and len(body.settings.box) <= MAX_SETTINGS_BOX
        and len(body.attachment.box) <= MAX_ATTACHMENT_BOX
        and len(body.offer.box) <= MAX_OFFER_BOX
        and len(body.ticket.box) <= MAX_TICKET_BOX
        and (kind != TICKET or (len(body.ticket.offer) == _DIGEST and not body.epoch))
        and len(hosts) <= MAX_NAMED_HOSTS
        and all(len(host) == HOST_ID for host in hosts)
    )
