"""Many participants under one root."""

import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import seed
from conformance.simulation.world import Wire
from seed import (
    Invalid,
    Vaults,
)
from seedwire.net import rpc
from tests.support.evidence import texts

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


@pytest.fixture
def vaults(world):
    return Vaults(world.folder / "root", keep_open=2, clock=world.clock, transport=Wire(world))


def test_five_ids_are_five_people_and_erasing_one_leaves_the_rest(world, vaults):
    people = ["john_doe", "john-doe", "John_Doe", "%", "../x"]
    created = {name: vaults.create(name, network=world.network_file) for name in people}
    for name, (vault, _) in created.items():  # most of which have been evicted by now
        vault.memory.remember(f"I am {name}")
        assert vaults.home(name).parent.parent == world.folder / "root"
    checkpoint = vaults["%"].memory.checkpoint()

    with pytest.raises(Invalid):
        vaults.erase("%", created["../x"][1])
    assert vaults["%"].memory.items()
    certificates = vaults.erase("%", created["%"][1])
    assert len(certificates) == 2 and checkpoint.id in [each.id for each in certificates]
    assert "%" not in vaults and not vaults.home("%").exists()
    with warnings.catch_warnings(action="error"), pytest.raises(seed.Erased):
        created["%"][0].memory.remember("through an old handle")
    for name in set(people) - {"%"}:
        assert texts(vaults[name].memory.items()) == [f"I am {name}"]


@pytest.mark.filterwarnings("ignore:not yet effective")
def test_a_home_stays_until_its_erasure_is_final(world, vaults):
    vault, phrase = vaults.create("ann", network=world.network_file)
    vault.seal(b"notes")
    world.crash(*list(world.nodes)[:3])
    with pytest.raises(seed.Unavailable):
        vaults.erase("ann", phrase)
    assert "ann" in vaults


@pytest.mark.filterwarnings("ignore:live memory needs attention")
def test_a_damaged_store_does_not_block_erasure(world, vaults):
    vault, phrase = vaults.create("ann", network=world.network_file)
    vault.memory.start()
    next(vaults.home("ann").glob("memory/*.db")).write_bytes(b"x" * 4096)
    assert [each.final for each in vaults.erase("ann", phrase)] == [True]
    assert "ann" not in vaults


@pytest.mark.parametrize("participant", ["", " ", None, 7, "x" * 2000, "a stranger"])
def test_a_bad_or_unknown_id_is_refused(vaults, participant):
    with pytest.raises(Invalid):
        vaults[participant]


def test_few_stores_stay_open_however_many_are_used(world, vaults):
    for name in "abcde":
        vaults.create(name, network=world.network_file)[0].memory.remember("Likes tea")
    assert len(list((world.folder / "root").rglob("*.db-wal"))) == 2


def test_one_participant_never_waits_for_anothers_batch(world, vaults):
    for name in "bca":
        vaults.create(name, network=world.network_file)
    with ThreadPoolExecutor(1) as pool, vaults["a"].memory.batch():
        evicting = pool.submit(lambda: [vaults[name].memory.items() for name in "bc"])
        assert evicting.result(60) == [[], []]


def test_one_damaged_vault_does_not_hold_up_the_others_and_quiet_ones_share_one_call(world, vaults):
    for name in "abc":
        vaults.create(name, network=world.network_file)[0].memory.remember("Likes tea")
    assert vaults.sync() == 0
    calls = []
    world.route = lambda call: calls.append(call) or world.deliver(call)
    assert vaults.sync() == 0 and [call.method for call in calls] == [rpc.BULLETIN] * 5
    seed_id = vaults["a"].memory.go_dark()
    for path in vaults.home("b").glob("network*.json"):
        path.write_text("{")
    with pytest.warns(UserWarning, match="could not be synced"):
        assert vaults.sync() == 1
    assert vaults["a"].status(seed_id).state == "placed"
