"""Claiming an epoch's anchors from the issuers, through one relay."""

from collections.abc import Callable
from contextlib import suppress

from governance.rules.collective import anchors, letters, relays
from seed.collective import book, mail, membership
from seed.collective.book import Book
from seed.collective.line import Line, OpenEpoch
from seed.home.host import Host
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import DeepSeedError, Refused, Unavailable
from seedwire.net import channels, rpc
from seedwire.net.fanout import Answers
from seedwire.v1.collective_pb2 import HeldAnchor
from seedwire.v1.relay_pb2 import AnchorClaim, EpochOpening, ForwardRequest

_TRIES = 2  # an issuer gives the same answer again, but only while this process has the blind

_Blinds = dict[tuple[bytes, int], anchors.Blinded]
"""By the opening's digest and the issuer's place."""


def fetch_anchors(host: Host) -> int:
    """Returns the epoch's number."""
    with book.opened(host) as kept:
        return anchored_epoch(Line(host), kept).opening.body.epoch


def anchored_epoch(
    line: Line, kept: Book, check: Callable[[OpenEpoch], object] = lambda _: None
) -> OpenEpoch:
    """The open epoch, once the book has its anchors. `check` may raise before they are claimed.

    A relay that is left in an old epoch, or spoils the issuers' replies, gives way to another.
    """
    blinds: _Blinds = {}
    for anchor in kept.document.anchors:
        mail.redeem(line, kept, anchor)
    check(epoch := open_epoch(line, kept))
    with suppress(Unavailable):
        _claim(line, kept, epoch, blinds)
        return epoch
    line.pass_over(line.relay)
    check(epoch := open_epoch(line, kept))
    _claim(line, kept, epoch, blinds)
    return epoch


def open_epoch(line: Line, kept: Book) -> OpenEpoch:
    """No relay that is behind can take this host back to an earlier one."""
    return line.epoch(lambda o: not any(mail.is_before(o, a) for a in kept.document.anchors))


def _claim(line: Line, kept: Book, epoch: OpenEpoch, blinds: _Blinds) -> None:
    """For every topic, so that the claim does not show which of them interest the participant."""
    opening, needed = epoch.opening.body, relays.majority(epoch.opening.body.issuers)
    if not opening.issuers:
        raise Unavailable("the collector was upgraded in this epoch: contribute in the next one")
    held, failures = _anchors(line, kept, epoch), Answers[None]()
    for place in _issuers(line, opening):
        if len(held[0].tags) < needed and place not in held[0].tags:
            try:
                tags = _ask(line, epoch, place, held, blinds)
            except DeepSeedError as error:
                failures.failed[opening.issuers[place].node] = error
                continue
            for anchor in held:
                anchor.tags[place] = tags[anchor.topic]
            kept.save()
    if len(held[0].tags) < needed:
        refusals = [each for each in failures.failed.values() if isinstance(each, Refused)]
        if sum("anchor" in each.gates for each in refusals) > len(opening.issuers) - needed:
            raise Refused(
                "this epoch's anchors were claimed already, on another host of this participant or "
                "by a process that was killed: contribute there, or in the next epoch",
                ["anchor"],
            )
        raise Unavailable(
            f"an anchor needs {needed} issuers, and {len(held[0].tags)} gave theirs "
            f"({failures.why()}). Try again later"
        )


def _anchors(line: Line, kept: Book, epoch: OpenEpoch) -> list[HeldAnchor]:
    """One for each topic. New ones are saved before any issuer hears of them."""
    document, digest, opening = kept.document, epoch.opening.digest, epoch.opening.body
    if not any(anchor.opening == digest for anchor in document.anchors):
        _, cohort = membership.sponsorship(line.host)
        anchors.check_can_claim(opening, cohort)
        for anchor in document.anchors:
            mail.lapse(line, kept, anchor)
        del document.anchors[:]
        for topic in opening.programme.topics:
            document.anchors.add(
                topic=topic.name,
                collector=opening.node,
                epoch=opening.epoch,
                opening=digest,
                cohort=cohort,
                seed=Secret.random().reveal(),
            )
        kept.save()
    return list(document.anchors)


def _issuers(line: Line, opening: EpochOpening) -> list[int]:
    """Their places. The relay's own operator comes last: it could match the pass to the address.

    A trail names its issuers, so an order of the person's own would mark all their trails.
    """
    nodes, order = line.host.network.charter.nodes, relays.of(line.host.network)
    places = {each.node: place for place, each in enumerate(opening.issuers)}
    order.sort(key=lambda name: nodes[name].operator == nodes[line.relay].operator)
    return [places[name] for name in order if name in places]


def _ask(
    line: Line, epoch: OpenEpoch, place: int, held: list[HeldAnchor], blinds: _Blinds
) -> dict[str, bytes]:
    host, opening = line.host, epoch.opening
    issuer, reply_key = opening.body.issuers[place].node, Secret.random()
    keys = {anchor.topic: SigningKey(Secret(anchor.seed)).public for anchor in held}
    blinded = blinds.setdefault(
        (opening.digest, place), anchors.Blinded(opening.body, place, held[0].cohort, keys)
    )
    body = AnchorClaim(
        sponsorship=membership.sponsorship(host)[0],
        opening=opening.digest,
        blinded=blinded.elements,
    )
    letter = letters.seal(
        membership.member_key(host).sign(body, host.network.id),
        reply_key,
        host.network.cards[issuer].inbox_key,
        letters.to_issuer(host.network.id, issuer),
    )
    request = ForwardRequest(admission=host.admission, issuer=issuer, letter=letter)
    for _ in range(_TRIES):
        if sealed := line.through(lambda relay: line.call(relay, rpc.FORWARD, request)).reply:
            reply = letters.read_reply(sealed, reply_key)
            if reply.HasField("failure"):
                raise channels.from_failure(reply.failure)
            return blinded.tags(reply.evaluated)
    raise Unavailable("no answer")
