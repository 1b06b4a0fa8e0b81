"""A service finds the participants who need attention, and drops one without the phrase."""

import threading

import pytest

from conformance.simulation.world import Wire
from seed import Erased, Invalid, Vaults
from seed.home.errands import Errands
from tests.support.kit import heal, offline


@pytest.fixture
def vaults(world):
    return Vaults(world.folder / "root", clock=world.clock, transport=Wire(world))


@pytest.fixture
def ann(seed, vaults):
    return vaults.attach("ann", seed.world.folder / "keyring")


def test_attention_names_only_those_with_events_and_calls_no_node(seed, vaults, ann):
    world = seed.world
    vaults.create("bob", network=world.network_file)
    assert vaults.sync() == 0 and vaults.attention(["ann", "bob"]) == {}
    seed.other.request_wake(seed.id, seed.phrase)
    vaults.sync()
    world.route = lambda call: pytest.fail("a node was called")
    found = vaults.attention(iter(["ann", "bob", "a stranger"]))
    assert {name: [each.kind for each in found[name]] for name in found} == {
        "ann": ["wake_requested"]
    }
    with pytest.raises(Invalid):
        vaults.attention("ann")


def test_a_service_that_never_syncs_hears_of_a_request_and_a_release(seed, vaults, ann):
    def heard():
        seed.world.advance("30s")
        vaults._rounds.listen()  # as its thread does
        return [each.kind for each in ann.events()]

    assert heard() == []
    request = seed.other.request_wake(seed.id, seed.phrase)
    assert heard() == ["wake_requested"]
    seed.world.advance("72h")
    seed.world.approve(request.id)
    heard()
    seed.other.wake(seed.id, seed.phrase)
    assert heard() == ["released", "wake_requested"]


def test_removing_destroys_the_home_and_says_what_the_nodes_keep(seed, vaults, ann):
    ann.memory.remember("Met Quoxal")
    resting = ann.seal(b"letters", rest=True).id
    offline(seed.world)
    undelivered = ann.seal(b"never sent").id
    ann.hold(resting)
    heal(seed.world)
    key = next(vaults.home("ann").glob("memory/*.key"))
    (witness := seed.world.folder / "same file").hardlink_to(key)

    left = vaults.remove("ann")
    assert not vaults.home("ann").exists() and not any(witness.read_bytes())
    assert (left.complete, left.lost, left.unsent) == (True, [undelivered], 0)
    found = {each.id: (each.state, each.resting) for each in left.remaining}
    assert found == {seed.id: ("placed", False), resting: ("placed", True)}
    assert {each.id for each in seed.vault.list()} == found.keys()  # the memory was not sealed
    assert not seed.vault.status(resting).gates["harm"]
    with pytest.raises(Erased):
        ann.memory.remember("through an old handle")
    ann.events()
    assert not vaults.home("ann").exists()
    with pytest.raises(Invalid):
        vaults.remove("ann")


def test_a_panic_that_waited_still_reaches_the_other_hosts(seed, vaults, ann):
    seed.vault.memory.remember("Met Quoxal")
    seed.world.advance("1m")
    offline(seed.world)
    ann.panic()
    heal(seed.world)
    left = vaults.remove("ann")
    assert (left.unsent, [each.id for each in left.remaining]) == (0, [seed.id])
    assert not seed.status().gates["harm"]
    seed.vault.sync()
    assert seed.vault.memory.status().state == "dormant"


def test_with_no_node_in_reach_it_is_removed_and_nothing_is_claimed(seed, vaults, ann):
    ann.list()
    offline(seed.world)
    ann.erase(seed.id, seed.phrase)
    left = vaults.remove("ann")
    assert not vaults.home("ann").exists()
    assert (left.complete, left.unsent) == (False, 1)
    assert [(each.id, each.state) for each in left.remaining] == [(seed.id, "unknown")]


@pytest.mark.parametrize("damaged", ["keyring.json", "outbox/*/parcel.json"])
def test_a_damaged_home_goes_too_and_its_undelivered_seed_is_named(seed, vaults, ann, damaged):
    ann.memory.remember("Met Quoxal")
    offline(seed.world)
    undelivered = ann.seal(b"never sent").id
    heal(seed.world)
    (path,) = vaults.home("ann").glob(damaged)
    path.write_text("{")
    left = vaults.remove("ann")
    assert left.lost == [undelivered] and not vaults.home("ann").exists()
    assert (left.complete, left.unsent) == ((True, 0) if "parcel" in damaged else (False, None))


def test_a_half_removed_home_goes_too(vaults, ann):
    (vaults.home("ann") / "keyring.json").unlink()
    assert not vaults.remove("ann").complete
    assert not vaults.home("ann").exists()


@pytest.mark.parametrize("how", ["remove", "erase"])
def test_a_home_is_destroyed_only_once_its_errands_have_ended(world, vaults, monkeypatch, how):
    vault, phrase = vaults.create("ann", network=world.network_file)
    errands = vault._host.errands = Errands(home := vaults.home("ann"))
    join, is_awaited, found_home = threading.Thread.join, threading.Event(), []
    monkeypatch.setattr(threading.Thread, "join", lambda *args: (is_awaited.set(), join(*args)))
    errands.run(lambda: (is_awaited.wait(), found_home.append(home.exists())))
    try:
        vaults._evict(home)  # as when other participants have been used since
        vaults.remove("ann") if how == "remove" else vaults.erase("ann", phrase)
    finally:
        errands.wait()
    assert found_home == [True] and not home.exists()
