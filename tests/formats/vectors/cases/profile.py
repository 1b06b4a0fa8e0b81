"""Cases for a profile's statements, and for the files in which a home keeps them."""

from seed.keys import offers
from seed.keys import profile as signed
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.limits import MAX_OFFER_BOX, MAX_SETTINGS_BOX, MAX_TICKET_BOX
from seedwire.v1 import profile_pb2 as pb
from seedwire.v1.files_pb2 import InvitationFile, TicketFile
from tests.formats.vectors.cases.files import FileSheet
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OK, OTHER, Sheet
from tests.formats.vectors.cases.signed import SignedSheet
from tests.support.kit import altered, stranger


def sheets(scene):
    seed, network = scene.ready, scene.world.network.id
    root, host = seed.host.root(seed.phrase), stranger()
    keyring = root.keyring(1)
    for key in (root.profile_key, keyring.office_key, host):
        scene.keys[key.public] = key
    order = signed.go_dark(keyring, network, 5)
    sheet = SignedSheet(scene, pb.ProfileStatement, order)
    sheet.but("a later epoch than its office", CORRUPT, epoch=2).but(
        "nothing", INVALID, go_dark=None
    )
    sheet.but("no office", INVALID, credential=None).but(
        "an order as office", CORRUPT, credential=order
    )
    sheet.but("another profile", CORRUPT, profile=host.public)
    sheet.but("a keyring's erasure", CORRUPT, credential=None, erase_all=pb.EraseAll(number=5))
    sheet.but("a host that has not signed", CORRUPT, attachment=pb.Attachment(host_key=host.public))
    attachment = signed.attachment(keyring, network, host, pb.Attachment(), 32)
    for name, outcome, statement in [
        ("an office", OK, keyring.office),
        ("an attachment", OK, attachment),
        ("settings", OK, signed.settings(root, network, 1, 1, OTHER)),
        ("settings of epoch 256", INVALID, signed.settings(root, network, 256, 1, OTHER)),
        (
            "too large a box",
            INVALID,
            signed.settings(root, network, 1, 1, bytes(MAX_SETTINGS_BOX + 1)),
        ),
        ("an erasure", OK, signed.erase_all(root, network, 5, [OTHER[:16]])),
        ("a long host id", INVALID, signed.erase_all(root, network, 5, [OTHER])),
    ]:
        sheet.add(name, outcome, statement.SerializeToString())
    yield from _offers(seed, root, network, host, sheet)
    yield sheet
    known = [pb.AgedStatement(signed=order, age_ms=7)]
    yield FileSheet(pb.ProfileFile(known=known, waiting=[attachment], host_seed=OTHER, obeyed=5))
    yield FileSheet(pb.BulletinFile(read_at=5, is_heard=True, cursors={"node1": OTHER}))


def _offers(seed, root, network, host, statements):
    """Adds offers and tickets to `statements`, and yields a sheet for the box of each."""
    keyring, recipient = root.keyring(0), BoxKey(Secret(OTHER)).public

    def offer(seed_id=seed.raw, key=recipient):
        invitation = InvitationFile(seed_id=seed_id, recipient_key=key)
        content = pb.OfferBox(invitation=invitation, lapses_ms=5, last_order=OTHER)
        return offers.offer(keyring, network, host, 1, content)

    def body(made):
        return pb.ProfileStatement.FromString(made.body)

    def again(made, *keys, **fields):
        changed = altered(body(made), **fields)
        result = keys[0].sign(changed, network)
        result.signatures.extend(key.sign(changed, network).signatures[0] for key in keys[1:])
        return result

    office, phrase, sound = keyring.office_key, root.profile_key, offer()
    ticket = offers.ticket(root, network, OTHER, 1, recipient, TicketFile(seed_id=seed.raw))
    large_offer = pb.WakeOffer(host_key=host.public, box=bytes(MAX_OFFER_BOX + 1))
    large_ticket = pb.WakeTicket(offer=OTHER, box=bytes(MAX_TICKET_BOX + 1))
    for name, outcome, made in [
        ("an offer", OK, sound),
        ("a withdrawn offer", OK, offers.offer(keyring, network, host, 2, None)),
        ("an offer that its host has not signed", CORRUPT, again(sound, office)),
        ("too large an offer", INVALID, again(sound, office, host, offer=large_offer)),
        ("a ticket", OK, ticket),
        ("a keyring's ticket", CORRUPT, again(ticket, office)),
        ("a ticket with an epoch", INVALID, again(ticket, phrase, epoch=1)),
        ("a ticket for no offer", INVALID, again(ticket, phrase, ticket=pb.WakeTicket(box=OTHER))),
        ("too large a ticket", INVALID, again(ticket, phrase, ticket=large_ticket)),
    ]:
        statements.add(name, outcome, made.SerializeToString())

    given = {"phrase": seed.phrase.encode(), "host_key": host.public}
    sheet = Sheet("offer-box", "The box of a WakeOffer of epoch 0.", body(sound).offer.box, **given)
    sheet.damaged().add("another host", CORRUPT, host_key=office.public)
    sheet.add("a short seed id", CORRUPT, body(offer(seed_id=OTHER[:31])).offer.box)
    yield sheet.add("no box key", CORRUPT, body(offer(key=OTHER)).offer.box)
    given = {"recipient_seed": OTHER, "offer": OTHER}
    sheet = Sheet("ticket-box", "The box of a WakeTicket.", body(ticket).ticket.box, **given)
    sheet.damaged().add("another offer", CORRUPT, offer=seed.raw)
    yield sheet.add("another recipient", CORRUPT, recipient_seed=seed.raw)
