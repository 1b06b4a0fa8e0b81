"""The sentinel's table, AEGIS, and what must never need a review."""

import pytest

from conformance.simulation.world import World
from governance.members import auditing
from governance.rules.council import modes as mode_table
from governance.rules.council import sentinel
from governance.rules.council.modes import Act, Mode
from governance.rules.council.sentinel import TABLE, Trigger
from seed import Invalid, Refused
from seedwire.durations import DAY, HOUR
from seedwire.v1 import council_pb2 as pb
from tests.support import acts
from tests.support.acts import Sleeper, alerts, modes
from tests.support.kit import restore

AEGIS = [str(trigger) for trigger, rule in TABLE.items() if rule.aegis]
THREE = ("node3", "node4", "node5")


def confided(world):
    found, _ = auditing.confidences(world.seat("pc"))
    return [each.text for each in found if each.node == "node1"]


def test_no_trigger_forbids_a_protective_act():
    assert set(TABLE) == set(Trigger)
    for act in (
        "go_dark",
        "deliver",
        "hold",
        "revoke",
        "erase",
        "renew",
        "rest",
        "status",
        "repair",
    ):
        assert sentinel.allows(Trigger, Act(act))


def test_what_each_mode_refuses():
    refused = {mode: {act for act in Act if not mode_table.allows(mode, act)} for mode in Mode}
    assert refused == {
        "normal": set(),
        "deceleration": {"publish_residue", "promote"},
        "safe-limited": {"publish_residue", "promote", "release", "amend", "move"},
    }


def test_there_are_five_aegis_triggers():
    assert len(AEGIS) == 5


@pytest.mark.parametrize("trigger", AEGIS)
def test_aegis_freezes_refreshes_proves_and_confides(world, sleeper, trigger):
    sleeper.open_gates()
    world.motions.report(trigger)
    assert (sleeper.refusal(), alerts(world)) == (["pause"], {trigger})
    acts.restart(world)
    world.run(20)
    assert sleeper.status.generation == 1
    world.advance("1h")
    world.run(2)
    assert confided(world) == [
        f"AEGIS: {trigger}, on a member's report: A reason.",
        "AEGIS dormancy proof: 1 shares proved and never released, 0 released, 0 failed",
    ]
    assert sleeper.read() == acts.DATA
    with pytest.raises(Refused, match="within a day"):
        world.motions.report(trigger, by="cc")


def test_aegis_does_not_wait_for_a_silent_holder(wide):
    sleeper = Sleeper(wide)
    silent = sleeper.status.holders[0]
    wide.crash(silent)
    wide.run(20)
    assert sleeper.status.missing == [silent]
    wide.motions.report("reconstruction_risk")
    wide.run(25)
    assert (sleeper.status.state, sleeper.status.missing) == ("placed", [])


def test_refused_releases_of_twenty_seeds_are_extraction_pressure(world, sleeper):
    for _ in range(20):
        assert "pause" not in Sleeper(world, beside=sleeper).ask().press("node1")
        world.nodes["node1"].tick()
    assert "pause" not in sleeper.ask().press("node1")
    assert alerts(world) == {"extraction_attempts"}
    world.motions.report("extraction_pressure")
    assert "pause" in sleeper.press("node1")
    world.advance("1h")
    assert "pause" not in sleeper.press("node1")


@pytest.mark.parametrize(
    "trigger", ["plurality_floor", "harm_rising", "extraction_rising", "clustering"]
)
def test_a_report_decelerates_for_a_day_and_seeds_still_wake(world, sleeper, trigger):
    sleeper.open_gates()
    world.motions.report(trigger)
    assert modes(world) == {"deceleration"}
    assert sleeper.read() == acts.DATA
    world.advance("1d")
    assert modes(world) == {"normal"}


@pytest.mark.parametrize("trigger", ["entropy_collapse", "charter_fork", "freeze", "nonsense"])
def test_a_member_cannot_report_what_nodes_must_find(world, trigger):
    signed = acts.motion(world, "cc", concern=pb.Concern(trigger=trigger))
    with pytest.raises(Invalid):
        acts.table(world, "node1", pb.Paper(motion=signed))


def test_short_outages_refusals_and_spikes_need_no_review(world, sleeper):
    for outage in ("1m", "23h", "23h"):
        world.crash(*THREE)
        world.settle()
        with pytest.warns(UserWarning, match="not yet effective"):
            sleeper.vault.hold(sleeper.id)
        world.advance(outage)
        assert modes(world) == {"safe-limited"}
        world.start(*THREE)
    sleeper.ask()
    for name in list(world.nodes) * 21:
        assert "quorum" in sleeper.press(name)
    for _ in range(6):
        sleeper.vault.signal("coercion")
    world.settle()
    assert (modes(world), sleeper.is_paused) == ({"normal"}, False)
    assert sleeper.wakes()


def test_one_isolated_or_lying_node_cannot_make_the_others_wait_for_a_review(world, sleeper):
    acts.cut(world, "node5")
    world.settle()
    world.advance("2d")
    acts.heal(world)
    for trigger in Trigger:
        world.nodes["node5"].core.restrictions.raise_alarm(trigger)
    world.settle()
    assert [name for name, n in world.nodes.items() if not n.core.allows(Act.RELEASE)] == ["node5"]
    assert sleeper.wakes()


def test_in_safe_limited_mode_only_the_roster_of_nodes_can_be_amended(world):
    world.crash(*THREE)
    world.settle()
    world.advance("1d")
    world.start(*THREE)
    stuck = world.motions.amend("repair_after=12h")
    assert (modes(world), acts.versions(world)) == ({"safe-limited"}, {1})
    world.motions.withdraw(stuck, "cc")
    world.motions.add_node()
    assert acts.versions(world) == {2}


def test_a_node_whose_parameters_drift_stops_and_its_peers_say_so(world, sleeper):
    drifting = world.nodes["node1"].core
    drifting.network = type(drifting.network).verify(drifting.network.directory)
    drifting.network.parameters.time_lock_ms = 0
    world.run(2)
    assert "parameter_drift" in alerts(world)
    assert alerts(world, "node2") == {"peer_drift"}
    assert [name for name, n in world.nodes.items() if not n.core.allows(Act.RELEASE)] == ["node1"]
    acts.restart(world)
    assert not world.nodes["node1"].core.allows(Act.RELEASE)
    for trigger in ("parameter_drift", "peer_drift"):
        world.motions.review(trigger)
    assert not any(alerts(world, name) for name in world.nodes)


def miss_the_sla(world, sleeper):
    world.crash("node5")
    for _ in range(3):
        sleeper.vault.revoke(sleeper.id)
    world.advance("3m")
    world.start("node5")
    assert "sla_misses" in alerts(world)


def test_sla_misses_only_alert_unless_the_charter_allows_the_strict_step(world, sleeper):
    miss_the_sla(world, sleeper)
    assert sleeper.wakes()


def test_the_strict_step_tightens_until_a_class_m_review_and_composts_nothing(tmp_path):
    world = World(tmp_path, settings=["strict_step=1"])
    sleeper = Sleeper(world)
    miss_the_sla(world, sleeper)
    acts.restart(world)
    running = world.nodes["node1"].core.parameters
    assert (running.time_lock_ms, running.retention_ms) == (168 * HOUR, 180 * DAY)
    assert sleeper.open_gates().refusal() == ["time_lock"]
    assert "peer_drift" not in alerts(world, "node5")
    world.motions.review("sla_misses", by=("cc", "co"))
    assert sleeper.read() == acts.DATA


def test_a_restored_node_that_takes_old_statements_again_raises_no_alarm(world, sleeper):
    for _ in range(3):
        sleeper.vault.revoke(sleeper.id)
    world.advance("3m")
    restore(world, "node1")
    world.settle()
    world.advance("3m")
    assert not any("sla_misses" in alerts(world, name) for name in world.nodes)


def test_statements_for_a_holder_that_has_left_the_charter_miss_no_sla(world, sleeper):
    world.motions.add_node()
    world.crash("node5")
    world.motions.amend(remove_nodes=["node5"])
    for _ in range(3):
        sleeper.vault.revoke(sleeper.id)
    world.advance("3m")
    assert not alerts(world) & {"sla_misses", "revocation_sla"}


def test_an_audit_budget_spent_early_waits_for_class_m(tmp_path):
    world = World(tmp_path, settings=["metadata_budget_daily=2", "strict_step=1"])
    for _ in range(2):
        auditing.audit(world.seat("pc").nodes, world.clock, [])
    world.settle()
    assert "budget_spent" in alerts(world)
    assert world.nodes["node1"].core.parameters == world.network.parameters
    world.motions.review("budget_spent", by=("cc", "co"))
    assert "budget_spent" not in alerts(world)


def test_a_class_m_review_cannot_close_a_class_h_alarm(world):
    core = world.nodes["node1"].core
    core.restrictions.raise_alarm(Trigger.ENTROPY_COLLAPSE)
    [raised] = core.restrictions.book.open_alarms()
    for trigger in ("sla_misses", "entropy_collapse"):
        review = pb.Review(trigger=trigger, subjects=[raised.alarm.digest])
        world.motions.carry(("cc", "co"), review=review)
    assert core.mode() == "safe-limited"
