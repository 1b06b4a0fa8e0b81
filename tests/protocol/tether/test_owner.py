"""What a tether costs its owner, and that it never costs them the memory."""

import io
import os
import shutil
from concurrent.futures import Future

import pytest

import seed
from conformance.simulation.world import Wire
from seed.files import frozen
from seed.keys.tethered_key import TetheredKey
from seed.memory import tethering
from seed.memory.store import state
from seedwire import files
from seedwire.net import rpc
from seedwire.v1.tether_pb2 import TetherCall
from tests.support import kit
from tests.support.harness import ok
from tests.support.homes import in_world
from tests.support.tethers import TEXT, texts


def key_of(vault):
    [path] = vault._host.home.glob("memory/*.key")
    return state.read_key(path)


def is_resting(ada, seed_id):
    return ada.store.custody.lifetimes([seed_id]) == {seed_id: None}


def replace_nodes(world, *names, meanwhile=lambda: None):
    for name in names:
        world.motions.add_node()
        world.crash(name)
        world.advance(world.network.parameters.repair_after_ms / 1000)
        world.run(2)
        world.motions.amend(remove_nodes=[name])
        meanwhile()


def test_tethering_and_untethering_give_the_store_a_new_key(world):
    vault, phrase = world.enrol()
    vault.memory.remember(TEXT)
    plain = key_of(vault).reveal()
    world.crash("node5")
    with pytest.raises(seed.Unavailable, match="needs 5 nodes"):
        vault.memory.configure(tether=True)
    assert (vault.memory.status().tether, vault.list()) == (False, [])
    world.start("node5")
    assert vault.memory.configure(tether=True).tether
    assert vault.memory._store.custody.tether.unwrap(key_of(vault)).reveal() != plain
    [listed] = vault.list(phrase)
    assert (listed.id, listed.state, listed.content) == (key_of(vault).seed, "placed", "tether")
    assert not vault.memory.configure(tether=False).tether
    assert vault.memory._store.custody.lifetimes([listed.id])[listed.id]
    vault.close()
    kit.cut(world, lambda call: True)
    assert texts(vault) == [TEXT]


def test_a_home_that_enrols_tethered_never_has_a_plain_key(world):
    with seed.Vaults(world.folder / "all", clock=world.clock, transport=Wire(world)) as vaults:
        vault, _ = vaults.create("ada", network=world.network_file, tether=True)
        kit.cut(world, lambda call: True)
        with pytest.raises(seed.Unavailable), pytest.warns(UserWarning, match="."):
            vault.memory.remember(TEXT)
        assert not list(vaults.home("ada").rglob("*.key"))
        world.route = world.deliver
        vault.memory.checkpoint()
        assert isinstance(key_of(vault), TetheredKey)


def test_it_opens_with_two_nodes_down_and_with_three_can_still_go_dark(ada, world):
    world.crash("node1", "node2")
    assert texts(ada.restart()) == [TEXT]
    world.crash("node3")
    with pytest.raises(seed.Unavailable, match="Nothing is lost"):
        texts(ada.restart())
    first, asked = ada.seed, []
    kit.cut(world, asked.append)
    dark = ada.service.memory.go_dark()
    assert not asked
    world.start("node1", "node2", "node3")
    ada.wake(dark)
    assert texts(ada.restart()) == [TEXT]
    assert ada.seed not in (None, first)
    assert (is_resting(ada, first), is_resting(ada, ada.seed)) == (False, True)


def test_it_opens_past_two_liars_and_with_a_wrong_clock(ada, world):
    def lie(call):
        reply = world.deliver(call)
        if call.method is rpc.TETHER and call.callee in ("node1", "node2"):
            reply.envelope = reply.envelope[::-1]
        return reply

    world.route = lie
    world.clock.error = 10**9
    ada.service.close()
    ada.store.custody.tether.open(ada.seed)
    assert texts(ada.service) == [TEXT]


@pytest.mark.parametrize("replaced", [(), ("node1", "node2", "node3")])
def test_the_original_wakes_through_the_gates_after_a_panic(ada, world, replaced):
    first = ada.seed
    ada.service.close()
    ada.device.panic()
    replace_nodes(world, *replaced)
    with pytest.raises(seed.Dormant, match=f"wake {first[:12]}" if replaced else "is dormant"):
        texts(ada.restart())
    [dark] = ada.service.memory.status().copies
    ada.wake(first if replaced else dark.seed)
    assert texts(ada.restart()) == [TEXT]
    assert ada.seed not in (None, first)
    assert not [each for each in ada.service.memory.status().copies if each.dormant]
    assert not ada.host.outbox.entries()


def test_a_home_that_was_away_while_three_nodes_were_replaced_wakes_its_tethers_seed(ada, world):
    first = ada.seed
    ada.service.close()
    replace_nodes(world, "node1", "node2", "node3")
    with pytest.raises(seed.Dormant, match=f"wake request {first[:12]}"):
        texts(ada.restart())
    world.open_gates(ada.device, first, ada.phrase)
    with pytest.raises(seed.Invalid, match="in the home that needs it"):
        ada.device.memory.wake(first, ada.phrase)
    ada.wake(first)
    assert texts(ada.restart()) == [TEXT]
    assert ada.seed != first


def test_a_home_in_use_follows_the_nodes_with_fresh_leases(ada, world):
    first, leases = ada.seed, [ada.lease]

    def use():
        assert texts(ada.restart()) == [TEXT]
        leases.append(ada.lease)

    replace_nodes(world, "node1", "node2", "node3", meanwhile=use)
    assert (ada.seed, set(ada.lease.holders)) == (first, set(world.nodes))
    assert len({each.commitments[0] for each in leases}) == 4
    assert [len(each) for each in ada.parts().values()] == [1] * 5


def test_a_process_keeps_the_secret_only_while_nodes_confirm_it(ada, world):
    for _ in range(3):
        world.advance("10m")
        assert texts(ada.service) == [TEXT]
    assert not ada.book("node1").openings
    kit.cut(world, lambda call: call.caller is None)
    world.advance("14m")
    ada.service.memory.forget(ada.service.memory.remember("A slip").id)
    assert isinstance(key_of(ada.service), TetheredKey)
    world.advance("1m")
    watch = ada.store._watch
    watch.function(*watch.args)  # as its thread would, in a process that makes no call
    assert (ada.store._db, ada.store.custody.tether.is_held) == (None, False)
    with pytest.raises(seed.Unavailable):
        texts(ada.service)
    world.route = world.deliver
    assert texts(ada.service) == [TEXT]


def test_a_forked_child_has_no_secret(ada):
    if not (pid := os.fork()):
        os._exit(ada.store.custody.tether.is_held or ada.store._db is not None)
    assert os.waitpid(pid, 0)[1] == 0
    assert ada.store.custody.tether.is_held


def test_a_second_process_follows_a_rewrite_and_drops_the_secret_when_the_first_goes_dark(ada):
    with ada.world.open(ada.home) as second:
        assert texts(second) == [TEXT]
        ada.service.memory.forget(ada.item.id)
        assert texts(second) == []
        ada.service.memory.go_dark()
        with pytest.raises(seed.Dormant):
            texts(second)
        assert not second.memory._store.custody.tether.is_held


def test_a_tether_whose_seed_is_erased_gets_another(ada):
    first = ada.seed
    ada.device.erase(first, ada.phrase)
    ada.service.memory.maintain()
    assert ada.seed != first
    assert is_resting(ada, ada.seed)
    assert texts(ada.restart()) == [TEXT]


def test_waking_a_checkpoint_elsewhere_leaves_the_tethers_seed_resting(ada, world):
    made = ada.service.memory.checkpoint()
    world.open_gates(ada.device, made.id, ada.phrase)
    with pytest.warns(UserWarning, match="was tethered, and is not here"):
        ada.device.memory.wake(made.id, ada.phrase)
    assert is_resting(ada, ada.seed)


@pytest.mark.parametrize("lost", ["memory/state.json", "outbox"])
def test_a_damaged_home_without_the_secret_still_goes_dark_whole(ada, lost):
    ada.service.close()
    (shutil.rmtree if lost == "outbox" else os.unlink)(ada.home / lost)
    ada.wake(ada.restart().memory.seal().id)
    assert texts(ada.service) == [TEXT]
    assert ada.service.memory.status().tether


def _renew(vault):
    vault.memory.items()
    tether = vault.memory._store.custody.tether
    tether._needed = lambda *_: 5
    tether.drop()
    vault.memory.items()


STEPS = {
    "tether": lambda vault: vault.memory.configure(tether=True),
    "renew": _renew,
    "forget": lambda vault: vault.memory.forget(vault.memory.remember("A slip").id),
    "untether": lambda vault: vault.memory.configure(tether=False),
}


@pytest.mark.parametrize("step", STEPS)
def test_a_crash_at_any_write_loses_nothing(ada, world, monkeypatch, step):
    """Each moment's disk is opened at that moment, so against the nodes as they then are."""
    if step == "tether":
        ada.service.memory.configure(tether=False)
    sync, seen, busy = files.fsync, [], []

    def look(*arguments, **options):
        sync(*arguments, **options)
        if not busy:
            busy.append(True)
            kit.cut(world, is_change)
            with world.open(ada.copy()) as after:
                assert TEXT in texts(after)
                seen.append(tethering.of_live_store(after.memory._store))
            world.route = world.deliver
            busy.clear()

    def is_change(call):  # which the process that has not really died would meet
        if call.method is rpc.TETHER:
            return not TetherCall.FromString(call.request.call.body).HasField("ask")
        return call.method in (rpc.SUBMIT, rpc.DEPOSIT)

    monkeypatch.setattr(files, "fsync", look)
    lease = step == "renew" and ada.lease
    STEPS[step](ada.service)
    monkeypatch.undo()
    assert len(seen) >= 4
    assert len(set(seen)) == (2 if "tether" in step else 1)
    assert not lease or lease != ada.lease


def test_an_opening_that_waits_for_hung_nodes_gives_way_to_going_dark(ada, monkeypatch):
    def hang(*_):
        frozen.closing_mark(ada.store.folder).touch()  # as another process's spike does first
        return Future()

    ada.service.close()
    monkeypatch.setattr(ada.host.nodes, "call", hang)
    with ada.store.exclusive(), pytest.raises(seed.Dormant, match="is dormant"):
        texts(ada.service)


@pytest.mark.parametrize(
    ("typed", "options", "is_tethered"),
    [("y\n", (), True), ("\n", (), False), (None, (), False), (None, ("--tether",), True)],
)
def test_init_asks_only_at_a_terminal(world, monkeypatch, typed, options, is_tethered):
    keyboard, home = io.StringIO(typed or "y\n"), world.folder / "new"
    keyboard.isatty = lambda: typed is not None
    monkeypatch.setattr("sys.stdin", keyboard)
    wire, clock = in_world(world)
    with wire, clock:
        ok("init", "--network", world.network_file, "--home", home, *options)
    assert world.open(home).memory.status().tether == is_tethered
