"""How papers are bounded, stored and passed on."""

import pytest

from conformance.simulation.world import Call
from governance.members import auditing, motions
from governance.rules.audit.leaves import Event
from seed import Corrupt, Invalid, Refused, Unavailable
from seedwire.limits import MAX_MOTIONS_A_DAY, MAX_REASON
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.wake_pb2 import Inquiry
from tests.support import acts
from tests.support.acts import alerts

PAUSE = pb.Pause(role=ROLE_CO)
CONCERN = pb.Concern(trigger="harm_rising")


def test_a_heartbeat_carries_only_new_papers(world):
    for _ in range(10):
        world.motions.report("harm_rising")
    carried = []

    def watch(call):
        response = world.deliver(call)
        carried.extend(response.papers if call.method is rpc.HEARTBEAT else ())
        return response

    world.route = watch
    world.run(3)
    assert not carried
    world.motions.pause()
    assert len({paper.SerializeToString() for paper in carried}) == 1
    assert len(carried) <= 5 * 4


def test_a_tabling_is_all_or_nothing(world):
    pause = pb.Paper(motion=acts.motion(world, "co", pause=PAUSE))
    with pytest.raises(Invalid, match="no such motion"):
        acts.table(world, "node1", pause, pb.Paper(assent=acts.assent(world, "cc", bytes(32))))
    world.settle()
    assert not alerts(world)


def test_strangers_and_altered_papers_are_refused(world):
    world.motions.new_member("stranger", "co")
    altered = acts.motion(world, "co", pause=PAUSE)
    altered.body = altered.body.replace(b"reason", b"raisin")
    for signed in (acts.motion(world, "stranger", pause=PAUSE), altered):
        with pytest.raises(Corrupt):
            acts.table(world, "node1", pb.Paper(motion=signed))
        acts.slip_in(world, "node1", pb.Paper(motion=signed))
    assert not alerts(world)


def test_malformed_papers_are_refused(world):
    for papers in (
        [],
        [pb.Paper()],
        [pb.Paper(motion=acts.motion(world, "cc"))],
        [pb.Paper(node_vote=acts.node_vote(world, "node2", bytes(32)))],
        [pb.Paper(motion=acts.motion(world, "cc", review=pb.Review(subjects=[b"short"])))],
        [pb.Paper(motion=acts.motion(world, "cc", withdrawal=pb.Withdrawal(motion=bytes(32))))],
    ):
        with pytest.raises(Invalid):
            acts.table(world, "node1", *papers)


@pytest.mark.parametrize("reason", ["", " ", "x" * (MAX_REASON + 1), "\udc80"])
def test_a_reason_is_bounded_text(world, reason):
    with pytest.raises(Invalid):
        world.motions.move("co", reason, pause=PAUSE)


def test_a_member_is_rationed_but_can_always_pause(world):
    def concern():
        return pb.Paper(motion=acts.motion(world, "co", concern=CONCERN))

    acts.table(world, "node1", *(concern() for _ in range(MAX_MOTIONS_A_DAY)))
    with pytest.raises(Refused, match="in a day"):
        acts.table(world, "node1", concern())
    world.motions.pause()
    assert "protection_pause" in alerts(world)


def test_on_a_full_disk_a_node_takes_a_pause_and_no_other_motion(world, sleeper):
    for disk in world.disks.values():
        disk.capacity -= disk.free()
    with pytest.raises(Unavailable, match="disk is full"):
        world.motions.propose("time_lock=100h")
    world.motions.pause()
    assert sleeper.is_paused
    assert sleeper.vault.erase(sleeper.id, sleeper.phrase).complete


def test_a_damaged_paper_is_read_again_from_peers(world):
    world.motions.pause()
    world.nodes["node1"].core.db.rows("UPDATE facts SET body = x'0a05ff' WHERE seed = x''")
    acts.restart(world)
    assert alerts(world) == {"bit_rot", "protection_pause"}


def agenda(world, inquiry=None):
    return world.deliver(Call(None, "node1", rpc.AGENDA, pb.AgendaRequest(inquiry=inquiry)))


def test_only_members_read_motions(world):
    world.motions.pause()
    world.motions.new_member("stranger", "co")
    assert not agenda(world).items
    with pytest.raises(Corrupt):
        agenda(world, world.seat("stranger").inquiry("node1"))
    assert len(agenda(world, world.seat("cc").inquiry("node1")).items) == 1


def test_a_reading_pass_lasts_thirty_days_at_most(world):
    key = world.council["cc"].signing
    body = Inquiry(node="node1", asker_key=key.public, issued_ms=world.clock.wall(), valid_ms=2**60)
    signed = key.sign(body, world.network.id)
    world.advance("30d")
    assert agenda(world, signed).edition
    world.advance("1h")
    with pytest.raises(Invalid, match="time"):
        agenda(world, signed)


def test_a_lying_node_cannot_reword_a_motion_or_add_an_approval(world):
    motion = world.motions.propose("time_lock=100h", by=("cc",))
    forged = acts.assent(world, "sc", bytes.fromhex(motion))
    forged.signatures[0].value = bytes(64)

    def lie(call):
        response = world.deliver(call)
        if (call.method, call.callee) == (rpc.AGENDA, "node1"):
            item = response.items[0]
            item.motion.CopyFrom(acts.motion(world, "co", pause=PAUSE))
            item.assents.append(forged)
            item.state = "in force"
        return response

    world.route = lie
    [shown] = motions.read(world.seat("pc")).motions
    assert (shown.kind, shown.approved_by, shown.state) == ("amendment", ["cc"], "needs approvals")


def test_every_act_is_in_every_nodes_audit_log(world):
    world.motions.withdraw(world.motions.propose("time_lock=90h"), "cc")
    world.motions.amend("time_lock=100h")
    world.motions.renew(world.motions.pause())
    world.motions.review(world.motions.break_glass("freeze"))
    world.motions.report("coercion")
    world.motions.decline(world.motions.propose("time_lock=80h", by=("cc", "sc")), "pc")
    world.advance("2d")
    world.run(2)
    of_the_council = {event for event in Event if Event.VOTE <= event <= Event.MODE_CHANGED}
    for node in world.nodes.values():
        logged = {leaf[1] for leaf in node.core.db.column("SELECT leaf FROM audit_log")}
        # A node does not vote once a majority has.
        assert of_the_council - logged <= {Event.AMENDMENT_VOTED}
    assert not any(log.findings for log in auditing.audit(world.seat("pc").nodes, world.clock))
