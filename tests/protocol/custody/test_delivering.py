"""Seeds reach their holders after dead nodes, a long absence, a restore, and failed seals."""

import io

import pytest

from conformance.simulation.world import World
from seed import Invalid
from seed.holders import search
from seedwire.coding.layout import CHUNK
from tests.protocol.custody.test_inbox_keys import rotate
from tests.seed.memory.killing import crashes
from tests.seed.memory.spiking import spike
from tests.support.kit import DATA, YEAR, Seed, cut, heal, offline


def test_new_seeds_avoid_the_nodes_that_have_stopped_answering(tmp_path):
    world = World(tmp_path, nodes=9)
    vault, _ = world.enrol()
    vault.memory.remember("Met Quoxal")
    world.crash("node1", "node5", "node9")
    world.advance("30d")
    assert {vault.seal(DATA).state for _ in range(8)} == {"placed"}
    assert vault.memory.seal().state == "placed"


def test_live_memory_learns_by_itself_which_nodes_are_silent(tmp_path):
    world = World(tmp_path, nodes=9)
    vault, _ = world.enrol()
    vault.memory.remember("Met Quoxal")
    world.crash("node1", "node5", "node9")
    world.advance("2d")
    vault.memory.remember("Likes tea")
    assert vault._host.silent == {"node1", "node5", "node9"}
    world.start("node5")
    world.advance("2d")
    vault.memory.remember("Likes jazz")
    assert vault._host.silent == {"node1", "node9"}


def test_a_seal_after_the_nodes_have_dropped_the_keys_that_the_home_knows(world, seed):
    rotate(world, *world.nodes)
    world.advance("800d")
    assert seed.vault.seal(DATA).state == "placed"


@pytest.mark.parametrize("first_call", ["sync", "status", "seal", "seal with a dead clock"])
def test_memory_that_goes_dark_on_the_return_from_a_long_absence_is_delivered(world, first_call):
    vault, _ = world.enrol()
    vault.memory.remember("Met Quoxal")
    vault.memory.configure(idle="7d")
    vault.close()
    rotate(world, *world.nodes)
    world.advance("800d")
    world.clock.error = -10 * YEAR if "dead clock" in first_call else 0
    vault = world.open(vault._host.home)
    {"sync": vault.sync, "status": vault.memory.status}.get(first_call, vault.memory.seal)()
    assert vault.sync() == 0 and [each.state for each in vault.list()] == ["placed"]


def test_memory_that_was_used_lately_is_sealed_before_any_network_call(world):
    vault, _ = world.enrol()
    vault.memory.remember("Met Quoxal")
    world.advance("20d")
    keys = []
    cut(world, lambda _: keys.extend(vault._host.home.glob("memory/*.key")))
    assert vault.memory.seal().state == "placed" and not keys


def test_a_home_with_no_admission_token_says_so_while_memory_is_live(world, seed):
    seed.host.admission = b""  # as after a restore from the card
    seed.host.save_network()
    vault = world.open(seed.host.home)
    with pytest.warns(UserWarning, match="could not be delivered.*no admission token"):
        vault.memory.remember("Met Quoxal")
    with pytest.warns(UserWarning, match="seed is dark.*no admission token"):
        spike(vault)
    vault.update_network(world.network_file)
    assert vault.sync() == 0
    assert [(each.state, each.gates["harm"]) for each in vault.list()] == [("placed", False)] * 2


def test_a_killed_seal_leaves_nothing_or_a_seed_that_sync_delivers(world):
    vault, _ = world.enrol()
    offline(world)  # what a node took in the child would die with the child
    states = set()
    for root, survivor in crashes(vault._host.home, lambda each: each.seal(DATA), world.open):
        heal(world)
        assert survivor.sync() == 0 and not list(root.glob("outbox/*"))
        states.add(tuple(survivor.status(s.hex()).state for s in survivor._host.catalogue.seeds()))
        offline(world)
    assert states == {(), ("placed",)}


class Failing(io.BytesIO):
    def read(self, size=-1):
        if data := super().read(size):
            return data
        raise OSError("the stick was pulled out")


def test_failed_seals_hide_no_later_seed_from_a_restore(world, seed):
    for _ in range(search.GAP + 30):
        seed.host.catalogue.take_index()  # all that a killed seal leaves
    with pytest.raises(Invalid, match="pulled out"):
        seed.vault.seal(Failing(bytes(CHUNK)))
    later = [Seed(world, beside=seed) for _ in range(2)]
    (seed.host.home / "catalogue.db").unlink()
    assert set(search.Scan(seed.host).new) == {seed.raw, *(each.raw for each in later)}
    assert len({each.deed.body.tag for each in (seed, *later)}) == 3


def test_a_tag_that_may_be_taken_again_is_not_shown_before_its_seal_is_whole(seed):
    taken = [seed.host.catalogue.take_index() for _ in range(search.GAP)]
    indexes = [index for index, _ in taken]
    assert all(indexes.count(index) == 1 for index, is_shown in taken if is_shown)
    assert taken[0][1] and len(set(indexes)) < len(indexes)


@pytest.fixture
def never_made(world, seed):
    """The first release could leave a seed in the catalogue alone, when its seal was killed."""
    lost = Seed(world, beside=seed, deliver=False)
    seed.host.outbox.entry(lost.raw).remove()
    return lost


def test_a_seed_that_exists_nowhere_leaves_the_list_once_every_node_says_so(
    world, seed, never_made
):
    world.crash("node1")
    assert [each.id for each in seed.vault.list()] == [seed.id, never_made.id]
    world.start("node1")
    with pytest.warns(UserWarning, match=f"no node knows seed {never_made.id[:12]}"):
        assert [each.id for each in seed.vault.list()] == [seed.id]
    assert list(seed.host.catalogue.seeds()) == [seed.raw]


def test_a_seed_that_waits_in_the_outbox_stays_on_the_list(world):
    seed = Seed(world, deliver=False)
    assert [each.state for each in seed.vault.list()] == ["dark"]


def test_a_seed_that_exists_nowhere_does_not_block_the_answer_about_rest(seed, never_made):
    with pytest.warns(UserWarning, match=f"{never_made.id[:12]} keeps its terms"):
        assert [each.id for each in seed.vault.set_standing_rest(False, seed.phrase)] == [seed.id]


def test_a_seed_that_cannot_be_read_holds_up_no_other(world, seed):
    waiting = [Seed(world, beside=seed, deliver=False) for _ in range(2)]
    first, second = sorted(waiting, key=lambda each: each.id)
    payload = seed.host.outbox.entry(first.raw).payload
    payload.unlink()
    payload.mkdir()  # reading it now fails, as it would on a bad sector
    with pytest.warns(UserWarning, match="cannot be delivered"):
        assert seed.vault.sync() == 1
    assert second.status().state == "placed"
