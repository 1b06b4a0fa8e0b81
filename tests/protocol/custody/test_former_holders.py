"""What a participant is told about a seed stays true when its holders change."""

import pytest

from conformance.simulation.world import World
from seedwire.errors import Erased
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_COMPOSTED
from shardnode.custody.record import open_record
from tests.support.kit import Seed, heal, lie, run_until


def move_off_three(seed):
    former = seed.holders[:3]
    seed.world.motions.vacate(*former)
    run_until(seed.world, lambda: all(seed.view(node).holds_order for node in seed.spares))
    seed.world.settle()
    return former


def compost(seed, nodes):
    for node in nodes:
        with open_record(seed.world.nodes[node].core, seed.raw) as record:
            record.bury(STANDING_COMPOSTED, b"")


@pytest.fixture
def wide(tmp_path):
    return Seed(World(tmp_path, nodes=8))


@pytest.mark.slow
def test_only_present_holders_can_say_that_a_seed_is_gone(wide):
    world, former = wide.world, move_off_three(wide)
    present = wide.status().holders
    compost(wide, former)
    assert wide.vault.rest(wide.id, wide.phrase).complete

    def as_an_earlier_release(response):
        response.standing = STANDING_COMPOSTED

    lie(world, former, rpc.SUBMIT, as_an_earlier_release)
    assert wide.vault.hold(wide.id).complete
    world.crash(*present[:3])
    lie(world, former, rpc.STATUS, as_an_earlier_release)
    assert [each.state for each in wide.vault.list()] == ["unknown"]

    heal(world)
    world.crash(*present[3:])
    assert [each.state for each in wide.vault.list()] == ["unknown"]
    assert not wide.vault.hold(wide.id).effective
    assert wide.host.catalogue.queued(wide.raw)

    world.start(*present)
    compost(wide, present)
    assert wide.status().state == "composted"
    with pytest.raises(Erased):
        wide.vault.hold(wide.id)


@pytest.mark.slow
def test_a_release_is_remembered_after_the_releasers_are_gone(wide):
    wide.open_gates()
    for node in wide.holders[:3]:
        wide.release(node)
    wide.vault.revoke(wide.id)
    wide.world.crash(*move_off_three(wide))
    assert wide.status().released
    assert any(each.released for each in wide.vault.erase(wide.id, wide.phrase).receipts)


def test_each_pause_of_retention_has_its_own_name(seed):
    def pause():
        seed.world.settle()
        status = seed.status()
        assert (status.expires_at is None) == bool(status.paused_by)
        return status.paused_by, status.resting

    assert pause() == (None, False)
    seed.ask_to_wake()
    assert pause() == ("request", False)
    for _ in range(3):
        seed.vault.signal("coercion")
    seed.ask_to_wake()
    assert pause() == ("spike", True)
    seed.vault.renew(seed.id, seed.phrase)
    assert pause() == ("request", False)
    seed.vault.rest(seed.id, seed.phrase)
    assert pause() == ("rest", True)
