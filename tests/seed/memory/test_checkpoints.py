"""The rolling checkpoint, the end of a woken seed's Rest, and the list of a memory's copies."""

import pytest

from conformance.simulation.world import World
from seed import Dormant, Erased
from seed.custody.spike import protect
from tests.seed.memory.machine import Machine, held
from tests.seed.memory.spiking import spike

pytestmark = pytest.mark.filterwarnings(
    "ignore:if this memory went dark", "ignore:live memory could not be", "ignore:the seed is d"
)


@pytest.fixture
def machine(world):
    machine = Machine.enrol(world)
    machine.open().memory.remember("Met Quoxal")
    return machine


@pytest.fixture
def vault(machine):
    return machine.open()


def copies(vault):
    return [copy.seed for copy in vault.memory.status().copies]


def roll(world, vault):
    """A day passes, and the memory is used. Returns the newest copy."""
    vault.memory.configure(checkpoint_every="1d")
    world.advance("1d")
    vault.memory.items()
    return copies(vault)[-1]


def test_only_the_newest_checkpoint_rests_and_it_outlives_the_host(world, machine, vault):
    other, first = machine.another(), roll(world, vault)
    vault.memory.remember("Likes tea")
    second = roll(world, vault)
    world.advance("6d")
    assert vault.status(first).state == "placed"
    world.advance("2d")
    assert vault.status(first).state == "composted"
    world.advance("730d")
    assert held(other.wake(second)) == ["Likes tea", "Met Quoxal"]


def test_a_host_never_erases_a_checkpoint_and_keeps_nothing_that_could(world, machine, vault):
    first = roll(world, vault)
    with vault.memory._store.transaction() as tx:
        (renewal,) = tx.column("SELECT value FROM meta WHERE name GLOB 'rolling:*'")
    vault.memory._store.custody.send(first, renewal)  # as a thief of the host could
    world.advance("6d")
    vault.rest(first, machine.phrase)
    world.advance("400d")
    assert held(machine.another().wake(first)) == ["Met Quoxal"]


@pytest.mark.parametrize("before", [True, False])
@pytest.mark.parametrize("by", ["phrase", "spike"])
def test_the_phrase_or_a_spike_overrides_the_renewal(world, machine, vault, by, before):
    other, first = machine.another().open(), roll(world, vault)
    if not before:
        roll(world, vault)
        assert not vault.status(first).resting
    # Only the spike's holds: its order would stop this host from rolling at all.
    other.rest(first, machine.phrase) if by == "phrase" else protect(other._host)
    roll(world, vault)
    world.advance("200d")
    assert (vault.status(first).state, vault.status(first).resting) == ("placed", True)


def test_a_checkpoint_rests_until_the_next_is_placed_and_only_one_waits(world, machine, vault):
    first = roll(world, vault)
    machine.online = False
    assert len({roll(world, vault) for _ in range(3)} - {first}) == 1
    assert world.open(machine.home)._host.catalogue.queued() == []
    machine.online = True
    assert vault.status(first).resting
    newest = roll(world, vault)
    assert vault.status(newest).resting and not vault.status(first).resting


def test_a_checkpoint_whose_holders_have_died_does_not_hold_up_the_next(tmp_path):
    world = World(tmp_path, nodes=9)
    machine = Machine.enrol(world)
    vault = machine.open()
    vault.memory.remember("Met Quoxal")
    machine.online = False
    stuck = roll(world, vault)
    world.crash(*list(vault._host.outbox.entry(bytes.fromhex(stuck)).read().envelopes)[:3])
    machine.online = True
    world.advance("7d")
    assert vault.status(roll(world, vault)).state == "placed"


def test_with_a_dead_node_and_no_sync_checkpoints_do_not_pile_up(world, machine, vault):
    world.crash("node5")
    made = [roll(world, vault) for _ in range(14)]
    assert vault.status(made[-1]).resting and vault.status(made[0]).state == "composted"
    assert len(copies(vault)) <= 10 and len(list(machine.home.glob("outbox/*/payload"))) <= 10


def test_after_a_wake_a_checkpoint_of_the_whole_memory_rests(world, machine, vault):
    roll(world, vault)
    vault.memory.configure(checkpoint_every="30d")
    seed_id = vault.memory.seal().id
    vault.memory.start()
    vault.memory.remember("Likes tea")
    machine.wake(seed_id)
    other = machine.another()
    world.advance("730d")
    (kept,) = (each.id for each in other.open().list() if each.resting)
    assert held(other.wake(kept)) == ["Likes tea", "Met Quoxal"]


def test_one_who_refused_rest_gets_no_checkpoint_that_rests(world):
    vault = Machine.enrol(world, rest_on_spike=False).open()
    vault.memory.remember("Met Quoxal")
    only = roll(world, vault)
    spike(vault)
    world.advance("181d")
    assert vault.status(only).state == "composted"


def test_a_spike_never_rests_a_checkpoint_with_a_retention_of_its_own(world, vault):
    own, usual = vault.memory.checkpoint(retention="9d").id, vault.memory.checkpoint().id
    spike(vault)
    world.advance("10d")
    assert [vault.status(each).state for each in (own, usual)] == ["composted", "placed"]


@pytest.mark.parametrize("by", ["phrase", "ticket"])
def test_a_wake_ends_the_seeds_rest_and_no_spike_brings_it_back(world, machine, vault, by):
    spike(vault)
    (seed_id,) = copies(vault)
    own_device = machine.another().open()
    world.advance("400d")
    world.open_gates(own_device, seed_id, machine.phrase)
    assert vault.status(seed_id).resting
    if by == "phrase":
        vault.memory.wake(seed_id, machine.phrase)
    else:
        vault.memory.wake(seed_id, ticket=own_device.consent(vault.invite(seed_id), machine.phrase))
    assert held(vault) == ["Met Quoxal"] and not vault.status(seed_id).resting
    spike(vault)
    world.advance("181d")
    assert [each.state for each in vault.list()] == ["composted", "placed"]


def test_a_wake_that_fails_leaves_the_seed_resting(world, machine, vault, monkeypatch):
    seed_id = vault.memory.seal().id

    def fail(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("seed.memory.store.life_cycle.Store.install", fail)
    with pytest.raises(KeyboardInterrupt):
        machine.wake(seed_id)
    vault.sync()
    world.advance("400d")
    assert vault.status(seed_id).resting


def test_forget_names_a_copy_for_as_long_as_the_nodes_keep_it(world, machine, vault):
    kept, lapsed = vault.memory.checkpoint().id, vault.memory.checkpoint().id
    machine.another().open().rest(kept, machine.phrase)
    world.advance("100d")
    (item,) = vault.memory.items()

    def named():
        return [copy.seed for copy in vault.memory.forget(item.id, dry_run=True).copies]

    assert kept in named()
    vault.sync()
    assert named() == [kept] and vault.status(lapsed).state == "composted"
    vault.memory.forget(item.id)
    assert named() == [kept]  # the text is in it still
    vault.erase(kept, machine.phrase)
    assert named() == []


def test_a_copy_stays_listed_while_no_node_answers(world, machine, vault):
    only = vault.memory.checkpoint().id
    world.advance("8d")
    machine.online = False
    vault.sync()
    assert copies(vault) == [only]


def test_a_checkpoint_that_the_catalogue_could_not_take_is_still_a_copy(vault, monkeypatch):
    monkeypatch.setattr("seed.custody.deliver.list_seed", lambda *_, **__: None)
    only = vault.memory.checkpoint().id
    assert copies(vault) == [only]


def test_the_list_of_copies_follows_the_memory_to_another_host(machine, vault):
    made = {vault.memory.checkpoint(retention="90d").id, (seed_id := vault.memory.seal().id)}
    woken = machine.another().wake(seed_id).memory
    assert {copy.seed for copy in woken.forget(woken.items()[0].id).copies} == made


@pytest.mark.parametrize("how", ["composted", "erased elsewhere"])
def test_a_memory_whose_seed_is_gone_says_so_and_how_to_start_again(world, how):
    machine = Machine.enrol(world, rest_on_spike=how != "composted")
    vault = machine.open()
    vault.memory.remember("Met Quoxal")
    seed_id = vault.memory.seal().id
    world.advance("179d")
    with pytest.raises(Dormant, match=seed_id[:12]):
        vault.memory.items()
    if how != "composted":
        machine.another().open().erase(seed_id, machine.phrase)
    world.advance("2d")
    with pytest.raises(Erased, match="deepseed memory start"):
        vault.memory.items()
    assert vault.memory.status().state == "erased"
    vault.memory.start()
    assert held(vault) == []


def test_a_dark_memory_whose_state_file_was_damaged_points_to_the_list(machine, vault):
    seed_id = vault.memory.seal().id
    (machine.home / "memory" / "state.json").write_text("{")
    spike(vault)
    with pytest.raises(Erased, match="unless `deepseed list` shows"):
        vault.memory.items()
    assert held(machine.wake(seed_id)) == ["Met Quoxal"]
