"""The rolling privacy budget that a host keeps for its participant."""

import math

import pytest

from seed import Corrupt, Invalid, Refused
from seed.collective.line import Line
from seedwire.durations import DAY
from seedwire.net import rpc
from tests.support.crowd import give


def next_epoch(crowd, days=1):
    """Without the cost of a close: the collector drops its epoch, and opens another."""
    crowd.world.advance(f"{days}d")
    crowd.collector._abandon(crowd.collector.ledger.unclosed())
    crowd.step()


def test_the_default_refuses_the_eleventh_day_until_the_first_is_thirty_days_old(crowd):
    vault, sent = crowd.participant(), []
    for day in range(10):
        assert give(vault, "mood", "calm").budget.spent == day + 1
        next_epoch(crowd)
    crowd.world.route = lambda call: sent.append(call.method) or crowd.world.deliver(call)
    with pytest.raises(Refused, match=r"10 of the 10 for 30 days.*free again at 2027-02-14") as no:
        give(crowd.world.open(vault._host.home), "mood", "calm")
    assert (no.value.gates, set(sent)) == (["budget"], {rpc.EPOCH, rpc.REDEEM})
    next_epoch(crowd, 19)
    with pytest.raises(Refused, match="spent"):
        give(vault, "mood", "calm")
    next_epoch(crowd)
    assert give(vault, "mood", "calm").budget.spent == 10


def test_a_topic_costs_its_share_once_and_a_signed_withdrawal_gives_it_back(three_topics):
    vault = three_topics.participant()
    give(vault, "mood", "calm")
    give(vault, "mood", "glad")
    give(vault, "rest", [1, 2])
    with pytest.warns(UserWarning, match="not withdrawn yet"):
        vault.withdraw_contribution("rest")
    assert vault.privacy_budget().spent == pytest.approx(2 / 3)
    three_topics.pass_on()
    vault.sync()
    assert vault.privacy_budget().spent == pytest.approx(1 / 3)


def test_a_council_that_raises_epsilon_does_not_raise_the_budget(crowd):
    vault = crowd.participant()
    vault.set_privacy_budget(2)
    crowd.world.motions.amend("dp_epsilon_max=5")
    next_epoch(crowd)
    with pytest.raises(Refused, match="would cost ε 5"):
        give(vault, "mood", "calm")


@pytest.mark.parametrize("whose", ["the host's", "the relays'"])
def test_one_wrong_clock_frees_nothing(crowd, whose):
    vault, world = crowd.participant(), crowd.world
    vault.set_privacy_budget(1)
    give(vault, "mood", "calm")
    next_epoch(crowd)
    for clock in [world.clock] if whose == "the host's" else world.clocks.values():
        clock.error = 400 * DAY
    with pytest.raises(Refused, match="spent"):
        give(world.open(vault._host.home), "mood", "calm")


def test_a_host_that_was_off_for_a_month_has_its_budget_again(crowd):
    vault = crowd.participant()
    vault.set_privacy_budget(1)
    give(vault, "mood", "calm")
    next_epoch(crowd, 31)
    vault = crowd.world.open(vault._host.home)
    assert vault.privacy_budget().spent == 0
    assert give(vault, "mood", "calm").budget.spent == 1


@pytest.mark.parametrize("limit", [-1, math.nan, math.inf, "5", True])
def test_a_limit_is_a_number_in_range(crowd, limit):
    with pytest.raises(Invalid, match="number from 0"):
        crowd.participant().set_privacy_budget(limit)


def test_a_damaged_record_is_not_taken_for_an_unspent_budget(crowd):
    vault = crowd.participant()
    give(vault, "mood", "calm")
    path = vault._host.home / "collective" / "contributions.json"
    path.write_text(path.read_text().replace('"epsilon": 1.0', '"epsilon": 0.1'))
    with pytest.raises(Corrupt, match=r"contributions\.json is damaged"):
        give(vault, "mood", "calm")
    assert vault.sync() == 0


@pytest.mark.parametrize("whose", ["the host's", "its relay's"])
def test_one_clock_that_is_behind_does_not_date_a_charge_back(crowd, whose):
    vault, world = crowd.participant(), crowd.world
    vault.set_privacy_budget(1)
    next_epoch(crowd, 31)  # which the host did not count
    clock = world.clock if whose == "the host's" else world.clocks[Line(vault._host).order()[0]]
    clock.error = -400 * DAY
    give(world.open(vault._host.home), "mood", "calm")
    clock.error = 0
    next_epoch(crowd)
    with pytest.raises(Refused, match="spent"):
        give(world.open(vault._host.home), "mood", "calm")


def test_one_clock_that_stays_ahead_does_not_keep_the_budget_spent(crowd):
    vault, world = crowd.participant(), crowd.world
    vault.set_privacy_budget(1)
    world.clocks[Line(vault._host).order()[0]].error = 400 * DAY
    give(vault, "mood", "calm")
    next_epoch(crowd, 31)
    assert give(world.open(vault._host.home), "mood", "calm").budget.spent == 1
