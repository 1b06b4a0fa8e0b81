"""What a copy of a tethered home opens, in the hands of a thief who changes the client."""

import base64
from unittest import mock

import pytest

import seed
from seed.custody import leasing
from seed.home.leases import Leases
from seed.memory.store import state
from seedwire import durations
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from tests.support import kit
from tests.support.tethers import TEXT, texts


def deaf(world, home):
    """A client that obeys no order."""
    vault = world.open(home)
    vault._link.listener.in_a_call = lambda now=False: None
    return vault


def parts_given(ada, lease, keyring=None):
    given = set()
    for node in ada.world.nodes:
        try:
            if ada.call(node, keyring=keyring, ask=ada.question(lease)).envelope:
                given.add(node)
        except seed.DeepSeedError:
            continue
    return given


def files_of(home):
    return [path.read_bytes() for path in home.rglob("*") if path.is_file()]


def test_a_copy_opens_nothing_offline_and_holds_no_key(ada, world):
    ada.service.memory.checkpoint()
    ada.service.memory.forget(ada.service.memory.remember("A slip").id)
    tether = ada.store.custody.tether
    stored = state.read_key(next(ada.home.glob("memory/*.key")))
    keys = [tether.unwrap(stored).reveal(), tether._held.secret.reveal(), TEXT.encode()]
    keys += [share.value.reveal() for [share] in ada.parts().values()]
    copy = ada.copy()
    forms = [form for key in keys for form in (key, key.hex().encode(), base64.b64encode(key)[:20])]
    assert not [form for form in forms for data in files_of(copy) if form in data]
    (copy / "tether" / "wanted").unlink()
    kit.cut(world, lambda call: call.caller is None)
    with world.open(copy) as thief, pytest.raises(seed.Unavailable, match="tethered"):
        texts(thief)
    with world.open(copy) as thief, pytest.raises(seed.Unavailable, match="tethered"):
        thief.memory.configure(tether=False)


def test_a_copy_that_opens_before_the_panic_is_reported_by_it(ada, world):
    assert ada.attach().panic().last_opened is None
    ada.service.sync()
    ada.service.memory.start()
    ada.service.memory.remember(TEXT)
    world.advance("5h")
    with world.open(ada.copy()) as thief:
        assert texts(thief) == [TEXT]
    opened = durations.instant(world.clock.wall())
    world.advance("1h")
    assert ada.device.panic() == seed.Panic(True, True, opened, opened)
    result = ada.service.panic()
    assert (result.last_opened, result.last_opened_elsewhere) == (opened, None)


def test_after_the_panic_a_copy_opens_nothing_with_the_phrase_and_two_liars(ada, world):
    copy, lease, before = ada.copy(), ada.lease, ada.parts()
    liars = ("node1", "node2")
    for name in liars:
        world.nodes[name].profiles.on_order.clear()
    assert ada.device.panic().effective
    for name, [share] in before.items():
        assert ada.is_on_disk(name, share) == (name in liars)
    assert parts_given(ada, lease) == parts_given(ada, lease, ada.root.keyring(9)) == set(liars)
    with deaf(world, copy) as thief:
        with pytest.raises(seed.Dormant, match="tether is cut"):
            texts(thief)
        with pytest.raises(seed.Dormant, match="tether is cut"):
            thief.memory.configure(tether=False)
        for seed_id in (ada.seed, thief.memory.seal().id):  # the tether's, and the fallback
            thief.request_wake(seed_id, ada.phrase)
            with pytest.raises((seed.Refused, seed.Invalid)):
                thief.memory.wake(seed_id, ada.phrase)
            assert not thief.status(seed_id).gates["time_lock"]


def test_nodes_that_were_down_or_rolled_back_give_nothing_and_then_destroy_their_parts(ada, world):
    lease, before = ada.lease, ada.parts()
    images = {name: world.disks[name].image() for name in ("node1", "node2")}
    world.crash("node5")
    assert ada.device.panic().effective
    world.crash(*images)
    for name, image in images.items():
        world.disks[name].restore(image)
    for name in (*images, "node5"):
        world.boot(name)
    assert len(ada.parts()) == 3
    assert not parts_given(ada, lease)
    world.settle()
    assert not ada.parts()
    assert not [name for name, [share] in before.items() if ada.is_on_disk(name, share)]


def test_a_node_that_is_cut_off_from_its_peers_gives_no_part(ada, world):
    kit.cut(world, lambda call: call.caller == "node1")
    world.advance("10m")
    assert parts_given(ada, ada.lease) == set(world.nodes) - {"node1"}


def test_panic_is_not_effective_while_three_nodes_keep_their_parts(ada, world):
    for name in ("node1", "node2", "node3"):
        world.nodes[name].profiles.on_order.clear()
    with pytest.warns(UserWarning, match="may still open"):
        assert not ada.device.panic().effective


def test_a_recorded_placing_is_refused_after_the_order(ada, world):
    recorded = []

    def record(call):
        if call.method is rpc.TETHER:
            recorded.append(call)
        return world.deliver(call)

    world.route = record
    with leasing.placing(ada.host, bytes(32), Secret.random(), 5):
        pass
    world.route = world.deliver
    ada.device.panic()
    assert len(recorded) == 5
    for call in recorded:
        with pytest.raises(seed.Refused, match="order"):
            world.deliver(call)
    assert not ada.parts()


def test_a_copy_that_places_new_parts_after_the_order_gains_nothing(ada, world):
    copy, seed_id = ada.copy(), ada.seed
    ada.device.panic()
    with (
        deaf(world, copy) as thief,
        mock.patch.object(leasing, "_latest_obeyed", lambda _: 2**60),
        leasing.placing(thief._host, bytes.fromhex(seed_id), Secret.random(), 5) as placed,
    ):
        Leases(copy).put_box(placed.document, placed.box)
        with pytest.raises(seed.Corrupt):
            texts(thief)


@pytest.mark.parametrize("ending", ["seal", "untether", "erase_all"])
def test_a_copy_opens_nothing_once_the_tether_has_ended_without_a_panic(ada, world, ending):
    copy = ada.copy()
    if ending == "seal":
        ada.service.memory.seal()
    elif ending == "untether":
        ada.service.memory.configure(tether=False)
    else:
        ada.device.erase_all(ada.phrase)
    assert not ada.parts()
    with deaf(world, copy) as thief, pytest.raises(seed.Dormant, match="tether is cut"):
        texts(thief)


def test_a_disk_that_went_dark_offline_keeps_nothing_that_the_parts_open(ada, world):
    kit.cut(world, lambda call: call.caller is None)
    with pytest.warns(UserWarning, match="earlier copy of this disk may still open"):
        ada.restart().memory.seal()
    assert len(ada.parts()) == 5
    assert not [*ada.home.rglob("*.box"), *ada.home.rglob("*.key")]
    world.route = world.deliver
    world.crash("node5")
    assert ada.service.sync()
    world.start("node5")
    assert ada.service.sync() == 0
    assert not ada.parts()


def test_a_process_that_has_the_secret_cannot_untether_after_the_order(ada, world):
    with deaf(world, ada.copy()) as thief:
        assert texts(thief) == [TEXT]
        ada.device.panic()
        with pytest.raises(seed.Dormant):
            thief.memory.configure(tether=False)
