"""Break-glass, and Class M moves."""

import pytest

from conformance.simulation.world import World
from governance.members import motions
from seed import Invalid, Refused
from seedwire.durations import DAY, HOUR
from seedwire.v1 import council_pb2 as pb
from tests.support import acts
from tests.support.acts import Sleeper, alerts, modes


def capability(**changed):
    fields = {"emergency": pb.EMERGENCY_SAFETY, "measure": pb.MEASURE_FREEZE, "ttl_ms": HOUR}
    return pb.BreakGlass(**fields | changed)


def serials(world):
    return [node.core.identity.card.serial for node in world.nodes.values()]


def activate(world, motion, *members):
    world.motions.assent(motion, pb.STANCE_ACTIVATE, *members)


def slip_in_activations(world, motion):
    signed = (
        acts.assent(world, m, bytes.fromhex(motion), pb.STANCE_ACTIVATE) for m in ("sc", "pc")
    )
    acts.slip_in(world, "node5", *(pb.Paper(assent=each) for each in signed))


def test_its_type_cannot_express_a_read():
    assert list(pb.BreakGlass.DESCRIPTOR.fields_by_name) == [
        "emergency",
        "measure",
        "nodes",
        "ttl_ms",
    ]
    actions = {name.removeprefix("MEASURE_") for name, number in pb.Measure.items() if number}
    assert actions == {"ROTATE", "FREEZE", "REDISTRIBUTE", "STABILISE"}


@pytest.mark.parametrize(
    "changed",
    [
        {"emergency": 0},
        {"measure": 0},
        {"measure": 5},
        {"ttl_ms": 0},
        {"ttl_ms": HOUR + 1},
        {"nodes": ["node1"]},
        {"measure": pb.MEASURE_ROTATE, "nodes": ["node9"]},
        {"measure": pb.MEASURE_REDISTRIBUTE},
        {"measure": pb.MEASURE_REDISTRIBUTE, "nodes": ["node1"]},  # there is no spare
    ],
)
def test_a_node_refuses_a_malformed_capability(world, changed):
    signed = acts.motion(world, "sc", break_glass=capability(**changed))
    with pytest.raises(Invalid):
        acts.table(world, "node1", pb.Paper(motion=signed))


def test_it_takes_class_h_and_then_two_different_people(world, sleeper):
    motion = world.motions.carry(("cc", "sc", "co"), break_glass=capability())
    with pytest.raises(Refused, match="Class H"):
        activate(world, motion, "sc")
    world.motions.approve(motion, "pc")
    activate(world, motion, "sc", "sc")
    assert not sleeper.is_paused
    activate(world, motion, "co")
    assert sleeper.is_paused


def test_activations_without_class_h_do_nothing_even_through_a_dishonest_node(world, sleeper):
    slip_in_activations(world, world.motions.carry(("cc", "sc"), break_glass=capability()))
    assert not sleeper.is_paused


def test_a_capability_cannot_be_kept_for_later(world, sleeper):
    motion = world.motions.carry(break_glass=capability())
    world.advance("1d")
    slip_in_activations(world, motion)
    assert (sleeper.is_paused, world.motions.state(motion)) == (False, "over")


def test_a_freeze_expires_and_cannot_be_activated_again(world, sleeper):
    sleeper.open_gates()
    motion = world.motions.break_glass("freeze")
    world.advance("59m")
    acts.restart(world)
    assert sleeper.refusal() == ["pause"]
    world.advance("1m")
    activate(world, motion, "cc", "co")
    assert sleeper.read() == acts.DATA


def test_rotation_replaces_every_key_and_share(world, sleeper):
    before = world.network.cards
    world.motions.break_glass("rotate")
    # Neither the host's pins nor the nodes' hold any more, and still nothing waits.
    assert sleeper.vault.revoke(sleeper.id).complete
    world.run(20)
    for node in world.nodes.values():
        assert len(node.core.live()) == 5
        for name, card in node.core.network.cards.items():
            assert card.certificate != before[name].certificate
            assert card.inbox_key != before[name].inbox_key
    acts.restart(world)
    assert (serials(world), sleeper.status.generation) == ([2] * 5, 1)


def test_a_host_with_cards_from_before_a_rotation_still_delivers(world):
    vault, phrase = world.enrol()
    world.motions.break_glass("rotate")
    sealed = vault.seal(acts.DATA)
    assert sealed.state == "placed"
    world.open_gates(vault, sealed.id, phrase)
    assert vault.wake(sealed.id, phrase) == acts.DATA


def test_only_named_nodes_rotate_and_only_before_the_expiry(world):
    world.crash("node5")
    world.motions.break_glass("rotate", ["node1", "node5"])
    world.advance("2h")
    world.start("node5")
    world.run(2)
    assert serials(world) == [2, 1, 1, 1, 1]
    assert len(world.nodes["node5"].core.live()) == 5


def test_redistribution_empties_a_node_until_it_expires(wide):
    sleeper = Sleeper(wide)
    leaving = sleeper.status.holders[0]
    wide.motions.break_glass("redistribute", [leaving])
    wide.run(25)
    assert leaving not in sleeper.status.holders
    assert wide.nodes[leaving].core.store.counts()["held"] == 0
    wide.advance("1h")
    assert not wide.nodes["node1"].core.restrictions.is_vacated(leaving)


def test_stabilising_decelerates_and_repairs_at_once(world, sleeper):
    disk = world.disks["node1"]
    [file] = disk.fragment_files()
    disk.files[file] = bytes(len(disk.files[file]))
    world.run(2)
    assert disk.fragment_files() == [file]
    world.motions.break_glass("stabilise")
    world.run(1)
    assert modes(world) == {"deceleration"}
    assert "bit_rot" in alerts(world)
    assert file not in disk.fragment_files()
    world.advance("1h")
    assert modes(world) == {"normal"}


@pytest.mark.parametrize("action", ["rotate", "freeze", "redistribute", "stabilise"])
@pytest.mark.parametrize("beats", [0, 20])
def test_a_seed_wakes_after_each_action_and_a_cold_restart(wide, action, beats):
    sleeper = Sleeper(wide)
    wide.motions.break_glass(action, sleeper.status.holders[:2] if action == "redistribute" else [])
    wide.run(beats)
    acts.restart(wide)
    wide.run(2)
    assert sleeper.wakes()


@pytest.mark.parametrize(("mode", "cap"), [("pragmatic", 2), ("strict", 1)])
def test_the_daily_cap_holds_across_restarts_clocks_and_dishonest_nodes(tmp_path, mode, cap):
    world = World(tmp_path, mode=mode)
    sleeper = Sleeper(world)
    for _ in range(cap):
        world.motions.review(world.motions.break_glass("freeze"))
    acts.restart(world)
    world.advance("22h")
    for clock in (world.clock, *world.clocks.values()):
        clock.error = DAY
    extra = world.motions.carry(break_glass=capability(ttl_ms=60_000))
    with pytest.raises(Refused, match=f"{cap} times in 24 hours"):
        activate(world, extra, "sc")
    slip_in_activations(world, extra)
    assert not sleeper.is_paused
    world.advance("2h")
    world.motions.break_glass("freeze")
    assert sleeper.is_paused


def test_an_overdue_review_stops_the_next_break_glass_and_no_wake(world, sleeper):
    first = world.motions.break_glass("freeze")
    with pytest.raises(Refused, match="a review ends it"):
        world.motions.withdraw(first, "cc")
    assert sleeper.wakes()
    assert world.motions.state(first) == "review overdue"
    assert {"break_glass", "review_overdue"} <= alerts(world)
    review = world.motions.review(first, by=("cc", "sc"))
    with pytest.raises(Refused, match="overdue"):
        world.motions.break_glass("freeze")
    world.motions.approve(review, "pc")
    assert not alerts(world)
    assert world.motions.state(world.motions.break_glass("freeze")) == "in force"


def test_findings_from_before_the_use_are_no_review(world):
    motion = world.motions.carry(break_glass=capability())
    early = world.motions.review(motion, by=("cc", "sc"))
    activate(world, motion, "sc", "pc")
    world.motions.approve(early, "pc")
    world.advance("1h")
    assert world.motions.state(motion) == "needs its review"


def test_the_trace_outlasts_the_review_and_the_members(world):
    motion = world.motions.break_glass("rotate", ["node2"], activated_by=("co", "sc"))
    world.motions.review(motion)
    world.motions.amend(
        add_members=[world.motions.new_member("sc2", "sc").member], remove_members=["sc"]
    )
    acts.restart(world)
    [traced] = motions.read(world.seat("pc")).motions
    assert (traced.id, traced.state, traced.moved_by) == (motion, "reviewed", "cc")
    assert (traced.approved_by, traced.activated_by) == (["cc", "sc", "pc"], ["sc", "co"])
    assert traced.done_by == list(world.nodes)  # each refreshes its shares


def test_a_move_takes_class_m(wide):
    sleeper = Sleeper(wide)
    leaving = sleeper.status.holders[0]
    motion = wide.motions.vacate(leaving, by=("cc",))
    wide.run(20)
    assert sleeper.status.generation == 0
    wide.motions.approve(motion, "co")
    wide.run(25)
    assert leaving not in sleeper.status.holders
    assert sleeper.wakes()


def test_moves_that_together_leave_nowhere_to_go_do_not_all_bind(wide):
    for name in ("node1", "node2", "node3"):
        wide.motions.vacate(name)
    council = wide.nodes["node7"].core.restrictions
    assert [name for name in wide.nodes if council.is_vacated(name)] == ["node1", "node2"]
