"""A wake onto a host that never sees the phrase, with the nodes as the carrier.

The host offers its invitation in the profile, the participant accepts it by its words, and the host
collects the ticket. `request` makes and opens both, as it does for the files.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from governance.rules.profile import statements
from governance.rules.profile.statements import OFFER
from seed.custody import orders, request
from seed.holders import attachment, offers, profile
from seed.holders.offers import Standing
from seed.holders.profile import Reading
from seed.home.host import Host
from seed.keys import offers as signed
from seed.keys.keyring import Root
from seed.results import Offer
from seedwire import documents, files
from seedwire.errors import DeepSeedError, Invalid, Refused, Unavailable
from seedwire.limits import MAX_SEQUENCE
from seedwire.v1.files_pb2 import TicketFile
from seedwire.v1.profile_pb2 import OfferBox
from seedwire.v1.signed_pb2 import Signed
from seedwire.words import typed_words

# On the host.


def offer(host: Host, seed_id: bytes) -> Offer:
    """It replaces this host's earlier offer, whichever seed that was for."""
    if not host.keyring.profile:
        raise Invalid(
            "this keyring has no profile: attach a newer export, or use `deepseed wake invite`"
        )
    attachment.refresh(host)
    reading = profile.fetch(host)
    if reading.require().is_retired(host.keyring.document.guard_epoch):
        raise Refused("this keyring has been retired: attach the newest one", ["office"])
    _drop_own(host)
    content = OfferBox(
        invitation=request.invite(host, seed_id),
        lapses_ms=reading.now_ms + offers.LASTS,
        last_order=offers.last_order(reading.profile),
    )
    made = _sign(host, reading, content)
    try:
        documents.write(host.recipients / offers.OWN, content.invitation, replace=True)
        _post(host, "offer", made)
    except BaseException:
        _drop_own(host)
        raise
    return Standing(statements.claimed(made, host.network.id), content, None).shown


def collect(host: Host, seed_id: bytes) -> TicketFile:
    """The ticket that answers this host's offer. Raises Refused until it has come."""
    ours, again = offers.own(host), f"run `deepseed wake offer {seed_id.hex()[:12]}`"
    if ours is None or ours.seed_id != seed_id:
        raise Invalid(
            f"this host has no offer out for the seed: give the phrase or a ticket, or {again}"
        )
    reading = profile.fetch(host)
    own_id = attachment.own_id(host.profile.read())
    found = next((each for each in _standing(host, reading) if each.statement.host == own_id), None)
    recipient = request.recipient_of(host, seed_id)
    if not (found and recipient and found.invitation.recipient_key == recipient.public):
        raise Invalid(f"this host's offer has lapsed, or was cancelled or replaced: {again} again")
    if found.ticket is None:
        raise Refused(
            "shut: consent. Next: on their own device, the participant runs "
            f"`deepseed wake accept {found.shown.words}`",
            ["consent"],
        )
    return signed.open_ticket(recipient, found.ticket)


@contextmanager
def finishing(host: Host, seed_id: bytes) -> Iterator[None]:
    """After a wake: destroy the recipient key, and after the block withdraw the offer for it."""
    ours = offers.own(host)
    with suppress(OSError):
        files.shred(host.recipients / seed_id.hex())
    yield
    if ours and ours.seed_id == seed_id:
        with suppress(DeepSeedError, OSError):  # without the key, what stays there opens nothing
            host.events.end(*offers.ACCEPTED)
            files.shred(host.recipients / offers.OWN)
            profile.fetch(host, also=[_sign(host, profile.fetch(host), None)])


def _drop_own(host: Host) -> None:
    if ours := offers.own(host):
        files.shred(host.recipients / ours.seed_id.hex())
    files.shred(host.recipients / offers.OWN)


def _sign(host: Host, reading: Reading, content: OfferBox | None) -> Signed:
    key = attachment.own_key(host.profile.read())
    earlier = (each for each in reading.profile.of_kind(OFFER) if each.host_key == key.public)
    sequence = _after(reading, (each.body.offer.sequence for each in earlier))
    return signed.offer(host.keyring, host.network.id, key, sequence, content)


# On the participant's device.


def waiting(host: Host) -> list[Offer]:
    """The offers that have no ticket yet."""
    return [each.shown for each in _standing(host, profile.fetch(host)) if not each.ticket]


def accept(host: Host, typed: str, root: Root) -> Offer:
    """Consent to the offer with these words. No other gets a ticket, even if it is the only one."""
    words, reading = typed_words(typed), profile.fetch(host)
    found = next((each for each in _standing(host, reading) if each.shown.words == words), None)
    if found is None:
        raise Invalid(
            "no offer has these words, and nothing was done. Check them against what the service "
            "itself shows. If they are right, its offer has ended: ask it for a new one"
        )
    given = request.ticket(host, found.invitation, root)
    sequence = _after(reading, [found.ticket.body.ticket.sequence] if found.ticket else [])
    digest, recipient = found.statement.digest, found.invitation.recipient_key
    made = signed.ticket(root, host.network.id, digest, sequence, recipient, given)
    # A node keeps a ticket only beside its offer and that host, which it may have missed.
    beside = reading.profile.hosts[found.statement.host].signed, found.statement.signed
    _post(host, "ticket", *beside, made)
    return found.shown


# On either.


def _standing(host: Host, reading: Reading) -> list[Standing]:
    """None while this home owes an order, which will cancel them all."""
    found = reading.require()
    return [] if orders.is_owed(host) else offers.standing(host, found, reading.now_ms)


def _after(reading: Reading, sequences: Iterable[int]) -> int:
    """At least the time, so that it also outranks a statement that the nodes did not show."""
    return min(max([reading.now_ms, *(each + 1 for each in sequences)]), MAX_SEQUENCE)


def _post(host: Host, what: str, *made: Signed) -> None:
    """It is never queued, since it is of use only while the other side waits for it."""
    reading = profile.fetch(host, also=made)
    last = statements.claimed(made[-1], host.network.id)
    if sum(each.holds(last) for each in reading.shown.values()) < reading.threshold:
        raise Unavailable(
            f"too few nodes took the {what} ({reading.why}). Try again, or carry files with "
            "`deepseed wake invite`"
        )
