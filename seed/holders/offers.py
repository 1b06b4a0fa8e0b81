"""Which offers to receive a seed stand in a profile, and the events that tell of them."""

from contextlib import suppress
from dataclasses import dataclass

from governance.rules.profile.fold import Profile
from governance.rules.profile.statements import OFFER, Statement
from seed.home.host import Host
from seed.keys import offers
from seed.results import Offer
from seedwire import documents, durations
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.files_pb2 import InvitationFile
from seedwire.v1.profile_pb2 import OfferBox

LASTS = durations.DAY
OWN = "offer.json"
"""The invitation that this home has offered. It lies with the recipient keys, and goes with them."""
ACCEPTED = "ready", "offer"
"""The kind and key of the event that this home's offer has its ticket."""
_OFFERED = "wake_offered"


@dataclass(frozen=True, repr=False)
class Standing:
    """An offer that has not lapsed, and that no order has cancelled."""

    statement: Statement
    content: OfferBox
    ticket: Statement | None

    @property
    def invitation(self) -> InvitationFile:
        return self.content.invitation

    @property
    def shown(self) -> Offer:
        words = offers.words(self.invitation, self.statement.host_key)
        lapses_at = durations.instant(self.content.lapses_ms)
        return Offer(self.invitation.seed_id.hex(), words, lapses_at)


def last_order(profile: Profile) -> bytes:
    """An offer names it, so any later order cancels the offer, whatever the clocks say."""
    orders = profile.order(profile.epoch), profile.erasure
    return signing.sha256(b"".join(each.digest for each in orders if each))


def standing(host: Host, profile: Profile, now: int) -> list[Standing]:
    """Anyone with the keyring can make one. Only its words say whose it is."""
    found, latest = [], now + LASTS + 2 * host.network.parameters.clock_tolerance_ms
    for each in profile.of_kind(OFFER):
        with suppress(Corrupt, Invalid):  # withdrawn, for another keyring, or junk
            content = offers.open_offer(host.keyring, each)
            if now < content.lapses_ms <= latest and content.last_order == last_order(profile):
                found.append(Standing(each, content, profile.ticket(each)))
    return found


def own(host: Host) -> InvitationFile | None:
    """What this home last offered, unless a wake, a spike or an erasure has ended that."""
    with suppress(Corrupt, Invalid, OSError):
        invitation = documents.read(host.recipients / OWN, InvitationFile)
        if (host.recipients / invitation.seed_id.hex()).exists():
            return invitation
    return None


def is_same(one: InvitationFile, other: InvitationFile | None) -> bool:
    return other is not None and one.recipient_key == other.recipient_key


def note(host: Host, profile: Profile, now: int) -> None:
    """One event for all other hosts' offers, however many a thief makes. It gives no words."""
    events, found, ours = host.events, standing(host, profile, now), own(host)
    others = [each for each in found if not each.ticket and not is_same(each.invitation, ours)]
    key = signing.sha256(b"".join(each.statement.digest for each in others)).hex()
    for event in events.current():
        if event.kind == _OFFERED and event.key != key:
            events.end(event.kind, event.key)
    if others:
        seeds = {each.invitation.seed_id for each in others}
        seed_id = seeds.pop() if len(seeds) == 1 else b""
        who = "another machine offers" if len(others) == 1 else f"{len(others)} machines offer"
        text = (
            f"{who} to receive {f'seed {seed_id.hex()[:12]}' if seed_id else 'seeds'}. If you asked "
            "your service for that, run `deepseed wake accept` with the eight words that it shows. "
            "If not, someone may have your keyring: run `deepseed keyring retire`"
        )
        left = max(each.content.lapses_ms for each in others) - now
        events.incident(_OFFERED, key, text, seed=seed_id, until=host.time.read().now + left)
    text, seed_id, lasts = "", b"", host.network.parameters.token_ttl_ms
    for each in found:
        if each.ticket and is_same(each.invitation, ours):
            seed_id, ends = each.invitation.seed_id, each.ticket.body.ticket.sequence + lasts
            short = seed_id.hex()[:12]
            if now < ends <= now + 2 * lasts:
                text = (
                    f"this home's offer was accepted: run `deepseed wake open {short}`, or for a "
                    f"memory `deepseed memory wake {short}`, before {durations.instant(ends)}"
                )
    events.condition(*ACCEPTED, text, seed=seed_id)
