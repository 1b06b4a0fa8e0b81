"""Posting a trail or a withdrawal at a relay, and later fetching the collector's receipt there."""

import math
from contextlib import suppress

from governance.rules.collective import anchors, letters, relays
from seed.collective import book, budget
from seed.collective.book import Book
from seed.collective.line import Line, OpenEpoch
from seed.home.host import Host
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import SECOND
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.net import rpc
from seedwire.v1.collective_pb2 import HeldAnchor, Trail
from seedwire.v1.relay_pb2 import EpochOpening, PostRequest, RedeemRequest, TrailReceipt

_CONSENT_STEPS = 30
_WITHDRAWAL_LEAP = 1024  # past the numbers of trails that a home from a backup has forgotten


def is_before(opening: EpochOpening, anchor: HeldAnchor) -> bool:
    return opening.node == anchor.collector and opening.epoch < anchor.epoch


def post(
    line: Line, kept: Book, epoch: OpenEpoch, anchor: HeldAnchor, trail: Trail, consent_left: int
) -> None:
    """The sequence number is used up and saved first, since a relay may take it and not answer."""
    host, opening = line.host, epoch.opening
    key, reply_key = SigningKey(Secret(anchor.seed)), Secret.random()
    anchor.sequence += _WITHDRAWAL_LEAP if trail.withdrawn else 1
    trail.epoch, trail.topic, trail.cohort = anchor.epoch, anchor.topic, anchor.cohort
    trail.anchor_key, trail.sequence = key.public, anchor.sequence
    trail.anchor_tag = anchors.joint_tag(anchor.tags)
    trail.issuers.extend(sorted(anchor.tags))
    signed = key.sign(trail, host.network.id)
    anchor.state, anchor.trail = book.WITHDRAWING if trail.withdrawn else book.UNCONFIRMED, b""
    kept.save()
    letter = letters.seal(
        signed, reply_key, opening.body.box_key, letters.to_collector(opening.digest)
    )
    # Rounded up, so that a trail just consented to shows what a withdrawal does.
    ttl = host.network.parameters.token_ttl_ms
    left = math.ceil(min(consent_left / ttl, 1) * _CONSENT_STEPS) * ttl // _CONSENT_STEPS

    def leave_at(relay: str) -> str:
        wall = epoch.wall if relay == epoch.relay else line.news(relay).wall_ms
        request = PostRequest(
            admission=host.admission,
            opening=opening.digest,
            letter=letter,
            consent_expires_ms=min(wall + left, 2**63),
            after=anchor.ticket if relay == anchor.relay else None,
        )
        if not 0 < len(ticket := line.call(relay, rpc.POST, request).ticket) < 200:
            raise Corrupt("its ticket is malformed")
        return ticket

    anchor.ticket, anchor.relay = line.through(leave_at), line.relay
    anchor.reply_key, anchor.posted_ms = reply_key.reveal(), host.clock.wall()
    anchor.trail = signing.digest(Trail, host.network.id, signed.body)
    if not trail.withdrawn:
        anchor.state = book.SENT


def redeem(line: Line, kept: Book, anchor: HeldAnchor) -> bool:
    """Ask the relay about a letter. Returns whether it still holds it, and may rightly do so.

    Else, a relay that has brought no receipt for it is passed over.
    """
    host, is_open = line.host, anchor.state in (book.SENT, book.WITHDRAWING)
    if anchor.trail and is_open and anchor.relay not in line.silent:
        try:
            answer = line.call(anchor.relay, rpc.REDEEM, RedeemRequest(ticket=anchor.ticket))
        except DeepSeedError:
            line.silent.add(anchor.relay)
        else:
            if answer.waiting:
                if not _is_overdue(host, anchor):
                    return True
            elif _stands(host, anchor, answer.reply):
                is_withdrawal = anchor.state == book.WITHDRAWING
                anchor.state = book.WITHDRAWN if is_withdrawal else book.RECEIVED
                if is_withdrawal:
                    budget.refund(kept.document, anchor.opening, anchor.topic)
            elif anchor.state == book.SENT:
                anchor.state = book.UNCONFIRMED
    if anchor.trail and anchor.state not in (book.RECEIVED, book.WITHDRAWN):
        line.pass_over(anchor.relay)
    return False


def _is_overdue(host: Host, anchor: HeldAnchor) -> bool:
    slot = relays.slot_ms(host.network.charter.body.programme.epoch_ms)
    patience = max(2 * relays.LONGEST_HOLD * slot, 10 * SECOND)
    return not 0 <= host.clock.wall() - anchor.posted_ms < patience


def _stands(host: Host, anchor: HeldAnchor, sealed: bytes) -> bool:
    """Only on the collector's signature, for this very letter."""
    with suppress(Corrupt, Invalid):
        reply = letters.read_reply(sealed, Secret(anchor.reply_key))
        receipt = host.network.from_node(reply.receipt, TrailReceipt).body
        if (receipt.node, receipt.trail) == (anchor.collector, anchor.trail):
            # A home from a backup may be behind.
            anchor.sequence = min(max(anchor.sequence, receipt.sequence), 2**31)
            return receipt.stands
    return False


def lapse(line: Line, kept: Book, anchor: HeldAnchor) -> None:
    """The anchor's epoch is over, so a receipt that has not come by now never will."""
    redeem(line, kept, anchor)
    if anchor.state == book.SENT:
        anchor.state = book.UNCONFIRMED
    elif anchor.state == book.WITHDRAWING:
        anchor.state = book.NOT_WITHDRAWN
        text = (
            "a withdrawal from collective signals got no receipt before its epoch closed, so that "
            "answer may count in the epoch's figures"
        )
        line.host.events.incident("not_withdrawn", signing.sha256(anchor.seed).hex(), text)
