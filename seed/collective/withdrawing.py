"""Withdrawing a trail, and sending that again until the collector's receipt has come."""

import time
from contextlib import suppress

from seed.collective import book, claiming, mail, membership
from seed.collective.book import Book
from seed.collective.line import Line
from seed.home.host import Host
from seed.results import TrailStatus
from seed.warning import warn
from seedwire.durations import SECOND
from seedwire.errors import DeepSeedError, Invalid, Refused
from seedwire.v1 import collective_pb2 as pb

_ASK_EVERY = 0.5, 30.0  # seconds, at first and at most


def withdraw(host: Host, topic: str, wait: int) -> TrailStatus:
    """It also ends the consents for the topic, so an agent cannot simply send it again."""
    host.make_room()
    membership.end_consents(host, topic)
    with book.opened(host) as kept:
        anchor = kept.anchor(topic)
        if anchor is None or not anchor.state:
            raise Invalid("this host has contributed nothing to that topic")
        if anchor.state not in (book.WITHDRAWING, book.WITHDRAWN, book.NOT_WITHDRAWN):
            anchor.state, anchor.trail = book.WITHDRAWING, b""
            kept.save()
    ends, pause = time.monotonic() + wait / SECOND, _ASK_EVERY[0]
    while True:
        with book.opened(host) as kept:
            if (held := kept.anchor(topic)) is None or held.seed != anchor.seed:
                raise Refused("that epoch has closed: see `deepseed events`", ["epoch"])
            obstacle = _follow_up(Line(host), kept, held)
        if held.state != book.WITHDRAWING or (left := ends - time.monotonic()) <= 0:
            break
        time.sleep(min(pause, left))
        pause = min(1.5 * pause, _ASK_EVERY[1])
    if held.state == book.NOT_WITHDRAWN:
        raise Refused("that epoch has closed with no receipt for a withdrawal", ["epoch"])
    if held.state == book.WITHDRAWING:
        stuck = "was left at a relay, but" if held.trail else "has not left this host:"
        where = f"{stuck} {obstacle}" if obstacle else "waits at a relay"
        warn(
            f"it is not withdrawn yet. The withdrawal {where}. "
            "`deepseed cohort trails` follows it up"
        )
    return _shown(held)


def follow_up(host: Host) -> list[TrailStatus]:
    """Fetch the receipts that have come. Returns each trail of this host's latest epoch."""
    line = Line(host)
    with book.opened(host) as kept:
        for anchor in kept.document.anchors:
            _follow_up(line, kept, anchor)
        return [_shown(anchor) for anchor in kept.document.anchors if anchor.state]


def follow_up_in_sync(host: Host) -> None:
    """Only withdrawals, and not if another worker has the book: memory must not wait for a relay."""
    if book.withdrawals(host):
        line = Line(host)
        with suppress(DeepSeedError, OSError), book.opened(host, wait=False) as kept:
            for anchor in kept.document.anchors:
                if anchor.state == book.WITHDRAWING:
                    _follow_up(line, kept, anchor)


def _follow_up(line: Line, kept: Book, anchor: pb.HeldAnchor) -> str:
    """Returns why a withdrawal could not be posted, if so."""
    is_held = mail.redeem(line, kept, anchor)
    is_withdrawal = anchor.state == book.WITHDRAWING
    if not is_withdrawal and (is_held or anchor.state != book.SENT):
        return ""
    line.prefer(anchor.relay)
    try:
        epoch = claiming.open_epoch(line, kept)
        opening = epoch.opening
        is_same = (opening.body.node, opening.body.epoch) == (anchor.collector, anchor.epoch)
        if not is_same or anchor.opening not in (b"", opening.digest):
            mail.lapse(line, kept, anchor)
        elif is_withdrawal and not is_held:
            mail.post(line, kept, epoch, anchor, pb.Trail(withdrawn=True), 2**62)
    except Invalid:  # the network gathers nothing any more
        mail.lapse(line, kept, anchor)
    except DeepSeedError as error:
        return "" if is_held else str(error)
    return ""


def _shown(anchor: pb.HeldAnchor) -> TrailStatus:
    return TrailStatus(anchor.topic, anchor.epoch, anchor.state)
