"""Wrong clocks, retention, Rest and compost."""

import pytest

from seedwire.durations import DAY, HOUR
from seedwire.errors import Erased, Invalid
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_KEPT
from seedwire.v1.statement_pb2 import Renewal
from tests.support.kit import DATA, YEAR, Seed, alerts, cut, heal


def set_clocks(world, error):
    for clock in (world.clock, *world.clocks.values()):
        clock.error = error


@pytest.mark.parametrize("restart", [False, True])
def test_every_clock_a_year_ahead_opens_nothing_and_composts_nothing(seed, restart):
    world, idle = seed.world, Seed(seed.world, beside=seed)
    seed.ask_to_wake()
    set_clocks(world, YEAR)
    if restart:
        world.crash(*world.disks)
        world.start(*world.disks)
    world.run(5)
    world.approve(seed.request.hex())
    assert all(seed.shut(node) == ["time_lock"] for node in seed.holders)
    assert idle.standings() == {STANDING_KEPT}
    set_clocks(world, 0)
    world.run(5)
    assert idle.wake() == DATA


def test_every_clock_set_back_across_a_restart_is_not_trusted(ready):
    world = ready.world
    world.advance("10s")
    world.crash(*world.disks)
    set_clocks(world, -HOUR)
    world.start(*world.disks)
    world.run(5)
    assert "clock" in ready.shut()


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_one_wrong_clock_is_reported_and_blocks_no_wake_or_erasure(seed, error):
    seed.world.clocks["node3"].error = error
    seed.world.run(5)
    assert "clock" in alerts(seed.world, "node3")
    assert alerts(seed.world, "node1")["peer_clock"] == "wrong clock at node3"
    assert seed.wake() == DATA
    assert seed.vault.erase(seed.id, seed.phrase).complete


def test_time_spent_down_does_not_count_towards_a_lock(seed):
    seed.ask_to_wake()
    seed.world.advance("1h")
    seed.world.crash(*seed.holders)
    seed.world.advance("10d")
    seed.world.start(*seed.holders)
    assert seed.view().wakes[0].lock_left_ms == 71 * HOUR


def test_a_warning_comes_before_compost(seed):
    seed.world.advance("149d")
    assert not seed.status().expires_soon
    seed.world.advance("1d")
    with pytest.warns(UserWarning, match="expires at"):
        seed.vault.list()
    seed.world.advance("29d 23h")
    assert seed.standings() == {STANDING_KEPT}
    seed.world.advance("1h")
    assert seed.standings() == {STANDING_COMPOSTED}
    assert not any(seed.world.disks["node1"].files["slots"])
    with pytest.raises(Erased):
        seed.vault.request_wake(seed.id, seed.phrase)


def test_rest_stops_expiry_on_every_node_until_a_renewal(seed):
    cut(seed.world, lambda call: call.caller is None and call.callee > "node3")
    seed.vault.rest(seed.id, seed.phrase)
    heal(seed.world)
    seed.world.advance("1000d")
    assert seed.standings() == {STANDING_KEPT}
    assert seed.status().resting
    seed.vault.renew(seed.id, seed.phrase, retention="2d")
    seed.world.advance("2d")
    assert seed.standings() == {STANDING_COMPOSTED}


def test_the_highest_renewal_holds_and_is_clamped(seed):
    for sequence, retention in [(2, 2**64 - 1), (1, 1)]:
        body = Renewal(seed_id=seed.raw, sequence=sequence, retention_ms=retention)
        seed.submit(seed.fact(seed.owner, body))
    assert seed.view().retention_left_ms == 180 * DAY
    with pytest.raises(Invalid):
        seed.submit(seed.fact(seed.owner, Renewal(seed_id=seed.raw, sequence=3)))


def test_an_open_request_is_a_rest_that_ends_with_it(world):
    seed = Seed(world, retention="1d")
    seed.ask_to_wake()
    world.advance("9d")
    seed.vault.revoke(seed.id)
    assert seed.view().retention_left_ms == DAY
    world.advance("1d")
    assert seed.standings() == {STANDING_COMPOSTED}


def test_a_node_that_may_have_missed_a_rest_does_not_compost(seed):
    def never_ending(call):
        response = seed.world.deliver(call)
        if call.caller == "node1" and hasattr(response, "more"):
            response.more = True
        return response

    seed.world.route = never_ending
    seed.world.advance("181d")
    assert seed.view("node1").standing == STANDING_KEPT
    assert seed.view("node2").standing == STANDING_COMPOSTED


def test_a_node_that_doubts_its_clock_does_not_compost(seed):
    seed.world.clocks["node1"].error = YEAR
    seed.world.advance("181d")
    assert seed.view("node1").standing == STANDING_KEPT
    assert seed.view("node2").standing == STANDING_COMPOSTED


def test_compost_is_never_passed_on(seed):
    seed.world.crash("node1")
    seed.world.advance("181d")
    seed.world.start("node1")
    seed.world.run(2)
    assert seed.view("node1").standing == STANDING_KEPT
    assert seed.view("node2").standing == STANDING_COMPOSTED
