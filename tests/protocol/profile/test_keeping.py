"""What nodes take into a profile, and what a host makes of their answers."""

import pytest

from governance.rules.profile import fold, statements
from seed.holders import profile
from seed.keys import profile as signed
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_SETTINGS
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import GoDark, Office, ProfileRequest, ProfileStatement, Settings
from shardnode.profiles import keeper
from shardnode.storage.space import Quota
from tests.support import kit
from tests.support.profiles import Someone


@pytest.fixture
def ada(world):
    return Someone(world, unknown=True)


def test_a_profile_reaches_nodes_that_were_down_restored_or_rolled_back(world, ada):
    image = world.disks["node2"].image()
    world.crash("node5")
    made = [ada.settings(1), ada.go_dark(), ada.attachment(), ada.erase_all(), ada.office(1)]
    for each in made:
        assert not ada.offer(each, node="node3").refusal
    world.start("node5")
    kit.restore(world, "node1")
    kit.roll_back(world, "node2", image)
    world.settle()
    assert all(ada.holds(node, each) for node in world.nodes for each in made)


def test_only_the_right_keys_sign(world, ada):
    keyring, other, network = ada.root.keyring(0), Someone(world, unknown=True), ada.network
    thief, dark = keyring.office_key, GoDark(number=1)

    def body(**fields):
        return ProfileStatement(profile=ada.key, **fields)

    lone, twice = ada.attachment(), ada.attachment()
    del lone.signatures[1]
    twice.signatures[1].value = twice.signatures[0].value
    for forged in (
        thief.sign(body(settings=Settings(sequence=9)), network),
        thief.sign(body(erase_all={"number": 1}), network),
        thief.sign(body(epoch=1, office=Office(key=thief.public)), network),
        thief.sign(body(epoch=1, credential=keyring.office, go_dark=dark), network),
        thief.sign(body(credential=ada.go_dark(), go_dark=dark), network),
        thief.sign(body(go_dark=dark), network),
        thief.sign(body(credential=keyring.office, go_dark=dark), b"another network"),
        other.host.keyring.office_key.sign(body(credential=other.office(), go_dark=dark), network),
        kit.stranger().sign(body(credential=keyring.office, go_dark=dark), network),
        other.go_dark(),
        lone,
        twice,
    ):
        with pytest.raises((Corrupt, Invalid)):
            ada.offer(forged)
    assert not ada.at("node1").exists


def test_beginning_a_profile_needs_a_token_with_room_and_an_order_needs_none(world, ada):
    assert "admission token" in ada.offer(ada.office(), token=b"").refusal
    world.nodes["node1"].core.quota = Quota(seeds=1)
    people = [ada, *(Someone(world, unknown=True) for _ in range(keeper.PROFILE_RECORDS_A_SEED))]
    assert [bool(each.offer(each.office()).refusal) for each in people[::-1]][-2:] == [False, True]
    served = people[-1]
    assert not served.offer(served.go_dark(), served.erase_all(), token=b"").refusal


def test_a_stolen_keyring_crowds_out_nothing(world, ada, monkeypatch):
    monkeypatch.setattr(fold, "MAX_HOSTS", 3)
    key = SigningKey(Secret.random())
    ada.offer(ada.settings(1), ada.attachment(key=key))
    assert "no room" in ada.offer(*(ada.attachment() for _ in range(5))).refusal
    ada.offer(*(ada.go_dark(number=number) for number in range(1, 9)))
    assert "future" in ada.offer(ada.go_dark(number=2**64 - 1)).refusal
    assert ada.at("node1").is_crowded
    assert len(ada.at("node1").entries) == 6
    later = [ada.go_dark(), ada.erase_all(), ada.settings(2), ada.attachment(epoch=1)]
    later.append(ada.attachment(key=key, sequence=1))
    assert not ada.offer(*later).refusal
    assert all(ada.holds("node1", each) for each in later)
    rows = world.nodes["node1"].core.db.value(
        "SELECT count(body) FROM facts WHERE seed = ?", ada.key
    )
    assert rows == len(ada.at("node1").entries)


def test_a_retired_keyring_speaks_for_one_more_time_lock_and_may_always_answer(world, ada):
    key = SigningKey(Secret.random())
    ada.offer(ada.attachment(key=key), ada.office(1))
    assert not ada.offer(ada.go_dark()).refusal
    assert ada.at("node1").order(1) is None
    world.advance("72h")
    assert "retired" in ada.offer(ada.go_dark()).refusal
    assert "retired" in ada.offer(ada.attachment()).refusal
    assert not ada.offer(ada.attachment(key=key, sequence=1, erased=5), ada.office(0)).refusal
    assert ada.at("node1").epoch == 1


def test_no_flood_of_settings_displaces_those_in_force(world, ada):
    def sequences():
        return [each.statement.body.settings.sequence for each in ada.at("node1").settings]

    ada.offer(ada.settings(1), ada.settings(2))
    world.advance("14d")
    ada.offer(*map(ada.settings, range(3, 15)))
    assert sequences() == [2, *range(16 - MAX_SETTINGS, 15)]
    world.advance("14d")
    assert sequences() == [14]
    ada.offer(ada.settings(15))
    world.advance("2d")
    ada.offer(ada.settings(16))
    world.advance("6d")
    assert sequences() == [14, 15, 16]


def test_a_damaged_row_is_not_served_and_is_taken_again(world, ada):
    order, db = ada.go_dark(), world.nodes["node1"].core.db
    ada.offer(order)
    with db.writing():
        db.rows("UPDATE facts SET body = ? WHERE seed = ? AND body IS NOT NULL", b"\xff", ada.key)
    assert not ada.offer().statements
    world.settle()
    ada.offer(order)
    assert ada.holds("node1", order)


def test_what_is_published_offline_waits_in_the_home(world, ada):
    kit.offline(world)
    assert not ada.publish(ada.settings(1))
    kit.cut(world, lambda call: call.callee > "node2")
    again = world.open(ada.host.home)._host
    with pytest.raises(Unavailable):
        profile.fetch(again).require()
    assert ada.settings(1) in again.profile.waiting()
    kit.heal(world)
    assert profile.fetch(again).require().settings
    assert not again.profile.waiting()


def test_lying_nodes_neither_lower_the_epoch_nor_age_a_statement_nor_use_up_orders(world, ada):
    ada.publish(ada.settings(1), ada.attachment(), ada.office(2), ada.go_dark(2))
    future = ada.go_dark(2, number=world.clock.wall() + DAY)

    def change(response):
        del response.statements[:]
        response.statements.add(signed=ada.settings(1), age_ms=10**12)
        response.statements.add(signed=future)
        response.wall_ms = 10**15

    kit.lie(world, {"node1", "node2"}, rpc.PROFILE, change)
    answers = ada.host.nodes.ask(rpc.PROFILE, ProfileRequest(profile=ada.key))
    found = profile._reading(ada.host.nodes, ada.key, answers, 0).require()  # as a new home would
    assert (found.epoch, found.settings[0].age_ms) == (2, 0)
    assert found.order(2).number == world.clock.wall()
    kit.lie(world, set(world.nodes), rpc.PROFILE, lambda each: each.ClearField("statements"))
    assert profile.fetch(ada.host).profile.epoch == 2


def test_only_keyrings_of_its_epoch_read_how_many_tags_a_host_has_used(ada):
    statement = statements.verify(ada.attachment(epoch=1), ada.network)
    assert [signed.tags_used(ada.root.keyring(epoch), statement) for epoch in (0, 1)] == [0, 7]


def test_other_parts_of_a_node_hear_of_each_order_once(world, ada):
    heard, order = [], ada.go_dark()
    world.nodes["node2"].profiles.on_order.append(lambda each: heard.append(each.kind))
    ada.offer(order, ada.erase_all(), ada.settings(1))
    world.settle()
    ada.offer(order, node="node2")
    assert heard == ["go_dark", "erase_all"]
