"""Pauses, their renewal, and the deadlock path."""

import pytest

from seed import Invalid, Refused
from seedwire.durations import DAY, HOUR
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.node_pb2 import ReportRequest
from tests.support import acts
from tests.support.acts import alerts, modes, versions


def pause_paper(world, by="co", issued=None):
    return pb.Paper(motion=acts.motion(world, by, issued, pause=pb.Pause(role=ROLE_CO)))


@pytest.mark.parametrize(("role", "alert"), [("co", "protection_pause"), ("sc", "safety_pause")])
def test_one_member_stops_every_release_for_a_day(world, sleeper, role, alert):
    sleeper.open_gates()
    world.motions.pause(role)
    assert [sleeper.press(name) for name in world.nodes] == [["pause"]] * 5
    assert alerts(world) == {alert}
    world.advance("23h59m")
    acts.restart(world)
    assert sleeper.refusal() == ["pause"]
    world.advance("1m")
    world.approve(sleeper.request)  # the attestation has expired meanwhile
    assert (sleeper.read(), alerts(world)) == (acts.DATA, set())


@pytest.mark.parametrize("member", ["cc", "pc", "sc"])
def test_a_node_takes_a_pause_only_from_the_role_that_it_names(world, member):
    with pytest.raises(Invalid, match="can pause"):
        acts.table(world, "node1", pause_paper(world, member))


def test_a_report_shows_a_pause_before_the_nodes_next_step(world):
    acts.table(world, "node1", pause_paper(world))
    report = world.nodes["node1"].handle(rpc.REPORT, ReportRequest())
    assert [each.kind for each in report.alerts] == ["protection_pause"]


def test_no_clock_change_shortens_a_pause(world, sleeper):
    world.motions.pause()
    for clock in world.clocks.values():
        clock.error = 2 * DAY
    world.run(5)
    assert sleeper.is_paused


def test_a_pause_stops_amendments(world):
    world.motions.propose(add_nodes=[world.new_machine().public])
    world.advance("12h")
    world.motions.pause()
    world.advance("20h")
    world.settle()
    assert versions(world) == {1}
    world.advance("4h")
    world.settle()
    assert versions(world) == {2}


def test_the_wake_window_stands_still_in_a_pause(world, sleeper):
    sleeper.open_gates()
    world.advance("6d 23h")
    world.motions.pause()
    world.advance("1d")
    world.approve(sleeper.request)
    assert sleeper.read() == acts.DATA


def test_a_role_cannot_chain_pauses_even_through_a_dishonest_node(world, sleeper):
    world.motions.amend(add_members=[world.motions.new_member("co2", "co").member])
    world.motions.pause()
    world.advance("23h")
    with pytest.raises(Refused, match="too recently"):
        world.motions.pause("co2", "co")
    acts.slip_in(world, "node5", pause_paper(world, "co2", world.clock.wall() + 9 * DAY))
    world.advance("1h")
    assert not sleeper.is_paused
    world.advance("2d")
    world.motions.pause("co2", "co")
    assert sleeper.is_paused


def test_two_roles_taking_turns_leave_a_day_to_amend(world, sleeper):
    world.motions.pause("co")
    world.advance("1d")
    world.motions.pause("sc")
    world.advance("1d")
    for role in ("co", "sc"):
        with pytest.raises(Refused):
            world.motions.pause(role)
    assert not sleeper.is_paused


def test_only_class_h_renews_a_pause(world, sleeper):
    pause = world.motions.pause()
    world.motions.renew(pause, by=("co", "sc", "cc"))
    world.motions.renew(pause)
    world.motions.withdraw(pause, "co")  # its mover cannot take back what Class H added
    assert sleeper.is_paused
    world.advance("23h")
    world.motions.renew(pause)
    world.advance("24h")
    assert sleeper.is_paused
    world.advance("1h")
    assert not sleeper.is_paused


def test_a_renewal_adds_a_day_to_the_end(world, sleeper):
    world.motions.renew(world.motions.pause())
    world.advance("47h")
    assert sleeper.is_paused
    world.advance("1h")
    assert not sleeper.is_paused


def test_only_its_mover_lifts_a_pause(world, sleeper):
    pause = world.motions.pause()
    with pytest.raises(Invalid, match="only the member who paused"):
        world.motions.withdraw(pause, "cc", "sc", "pc")
    world.motions.carry(review=pb.Review(subjects=[bytes.fromhex(pause)]))
    assert sleeper.is_paused
    world.motions.withdraw(pause, "co")
    assert not sleeper.is_paused


def test_a_node_restored_from_an_old_disk_learns_of_a_pause_before_it_releases(world, sleeper):
    sleeper.open_gates()
    world.settle()
    backups = {name: world.disks[name].image() for name in ("node1", "node2")}
    world.motions.pause()
    world.crash(*backups)
    for name, image in backups.items():
        world.disks[name].restore(image)
        world.boot(name)

    world.nodes["node1"].gossip.beat("node2")
    assert "clock" in sleeper.press("node1")
    world.settle()
    assert sleeper.press("node1") == ["pause"]


def test_a_pause_that_reaches_one_node_reaches_all(world, sleeper):
    acts.table(world, "node4", pause_paper(world))
    world.settle()
    assert all("protection_pause" in alerts(world, name) for name in world.nodes)


def test_a_pause_that_is_long_over_does_not_start_again_at_a_node_that_was_away(world):
    world.crash("node5")
    paper = pause_paper(world)
    acts.table(world, "node1", paper)
    world.settle()
    world.advance("2d")
    world.start("node5")
    acts.table(world, "node1", paper)
    world.settle()
    assert not any("protection_pause" in alerts(world, name) for name in world.nodes)


@pytest.mark.parametrize("offset", [-DAY, HOUR])
def test_a_pause_with_a_wrong_date_is_refused_aloud(world, offset):
    with pytest.raises(Invalid, match="check the clock"):
        acts.table(world, "node1", pause_paper(world, issued=world.clock.wall() + offset))


def deadlock(world):
    motion = world.motions.propose("time_lock=100h", by=("cc", "sc"))
    world.motions.decline(motion, "pc")
    assert (modes(world), world.motions.state(motion)) == ({"safe-limited"}, "deadlocked")
    return motion


def test_a_deadlock_ends_after_six_hours_and_the_motion_fails(world, sleeper):
    sleeper.open_gates()
    motion = deadlock(world)
    world.advance("5h59m")
    assert sleeper.refusal() == ["pause"]
    world.advance("1m")
    assert sleeper.read() == acts.DATA
    late = acts.assent(world, "pc", bytes.fromhex(motion))
    acts.slip_in(world, "node1", pb.Paper(assent=late))
    world.motions.wait_out_delay()
    assert versions(world) == {1}


@pytest.mark.parametrize("way", ["approve", "withdraw", "review"])
def test_the_council_can_settle_a_deadlock(world, way):
    motion = deadlock(world)
    {
        "approve": lambda: world.motions.approve(motion, "pc"),
        "withdraw": lambda: world.motions.withdraw(motion, "cc"),
        "review": lambda: world.motions.review(motion),
    }[way]()
    assert modes(world) == {"normal"}
    world.motions.wait_out_delay()
    assert versions(world) == {2 if way == "approve" else 1}


def test_declining_one_members_motion_is_no_deadlock(world):
    world.motions.decline(world.motions.propose("time_lock=100h", by=("cc",)), "sc", "pc")
    assert modes(world) == {"normal"}


def test_a_deadlock_over_a_renewal_renews_the_pause_once(world, sleeper):
    pause = world.motions.pause()
    for _ in range(2):
        world.motions.decline(world.motions.renew(pause, by=("co", "sc")), "pc")
    world.advance("47h")
    assert sleeper.is_paused
    world.advance("1h")
    assert not sleeper.is_paused
