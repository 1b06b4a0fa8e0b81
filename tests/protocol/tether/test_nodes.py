"""What a node checks before it takes, gives or destroys a part."""

import pytest

import seed
from governance.rules.profile import tethers
from seed.custody import leasing
from seed.holders import profile
from seed.keys import profile as signed
from seedwire.crypto import boxes, sharing
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1.tether_pb2 import Lease, PlacePart, TetherCall
from shardnode.storage import slots
from shardnode.tethers import keeper
from tests.support.kit import ask
from tests.support.profiles import publish
from tests.support.tethers import tether_request

NODE = "node1"


def part(ada, *, share=0, **terms):
    commitments, shares = sharing.deal(Scalar.random(), 3, 5)
    usual = {"holders": sorted(ada.world.nodes), "commitments": commitments, "home": bytes(16)}
    lease = Lease(**usual | terms)
    context = tethers.part_context(ada.host.keyring.profile, lease)
    inbox = ada.world.network.cards[NODE].inbox_key
    return PlacePart(lease=lease, envelope=boxes.seal(inbox, shares[share].to_bytes(), context))


def test_a_part_goes_only_to_a_fresh_call_of_the_persons_keyring_for_this_node(ada, world):
    question, stranger = ada.question(ada.lease), world.enrol()[0]._host.keyring
    recorded = tether_request(ada.host, NODE, ask=question)
    assert ask(world, NODE, rpc.TETHER, recorded).envelope
    assert not ada.call(NODE, keyring=stranger, ask=question).envelope
    with pytest.raises(seed.Invalid, match="another node"):
        ask(world, "node2", rpc.TETHER, recorded)
    forged = tether_request(ada.host, NODE, ask=question)
    body = TetherCall.FromString(forged.call.body)
    forged.call.CopyFrom(stranger.office_key.sign(body, world.network.id))
    with pytest.raises(seed.Corrupt):
        ask(world, NODE, rpc.TETHER, forged)
    [opening] = ada.book(NODE).openings
    world.advance("1h")
    replayed = ask(world, NODE, rpc.TETHER, recorded)
    assert replayed.retry_at_ms
    assert not replayed.envelope
    assert list(ada.book(NODE).openings) == [opening]


def test_a_retired_keyring_gets_nothing_and_cannot_end_a_newer_ones_lease(ada):
    old, new, lease = ada.host.keyring, ada.root.keyring(1), ada.lease
    placed = part(ada)
    assert ada.call(NODE, keyring=new, place=placed).is_held
    for what in ({"ask": ada.question(lease)}, {"place": part(ada)}, {"survey": True}):
        with pytest.raises(seed.Refused, match="retired"):
            ada.call(NODE, **what)
    with pytest.raises(seed.Refused, match="newer keyring"):
        ada.call(NODE, cut=tethers.lease_id(placed.lease))
    assert ada.call(NODE, keyring=new, ask=ada.question(lease)).envelope
    publish(ada.host, signed.go_dark(old, ada.world.network.id, ada.world.clock.wall()))
    assert [each.lease for each in ada.book(NODE).parts] == [placed.lease]


def test_an_order_does_not_end_a_lease_that_names_it(ada, world):
    ada.device.panic()
    number = ada.device._host.profile.read().obeyed
    with pytest.raises(seed.Refused, match="order"):
        ada.call(NODE, place=part(ada, after_order=number - 1))
    assert ada.call(NODE, place=part(ada, after_order=number)).is_held
    ada.device.panic()
    assert not ada.parts()


def test_a_host_names_no_order_that_it_has_not_obeyed(ada):
    ada.device.panic()
    profile.fetch(ada.host)
    with (
        pytest.raises(seed.Unavailable, match="not obeyed"),
        leasing.placing(ada.host, bytes(32), Secret.random(), 3),
    ):
        pass


def test_placing_needs_a_token_a_true_part_sound_terms_and_room(ada, world, monkeypatch):
    request = tether_request(ada.host, NODE, place=part(ada))
    request.admission = b""
    with pytest.raises(seed.Refused, match="admission token"):
        ask(world, NODE, rpc.TETHER, request)
    moved = part(ada)
    moved.lease.after_order = 7
    for false in (part(ada, share=1), moved):
        with pytest.raises(seed.Corrupt):
            ada.call(NODE, place=false)
    many = [NODE, *map(str, range(15))]
    for terms in ({"home": bytes(17)}, {"holders": [NODE] * 5}, {"holders": many}):
        with pytest.raises(seed.Invalid, match="malformed"):
            ada.call(NODE, place=part(ada, **terms))
    monkeypatch.setattr(keeper, "MAX_LEASES", 2)
    second = part(ada)
    assert ada.call(NODE, place=second).is_held
    assert ada.call(NODE, place=second).is_held
    with pytest.raises(seed.Refused, match="too many"):
        ada.call(NODE, place=part(ada))


def test_a_damaged_slot_is_not_given_and_a_damaged_book_keeps_no_part_past_an_order(ada, world):
    [kept], [share] = ada.book(NODE).parts, ada.parts()["node2"]
    world.disks[NODE].write(slots.FILE, kept.key_slot * slots.SIZE, b"\x01" * 8)
    assert not ada.call(NODE, ask=ada.question(ada.lease)).is_held
    db = world.nodes["node2"].core.db
    with db.writing():
        db.set(f"tethers:{ada.host.keyring.profile.hex()}", b"\xff")
    assert ada.is_on_disk("node2", share)
    ada.device.panic()
    assert not ada.is_on_disk("node2", share)
