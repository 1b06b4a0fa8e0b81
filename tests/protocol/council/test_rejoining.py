"""Nodes that come back: from an empty disk, or from the wrong side of a fork."""

import pytest

from conformance.simulation.disk import MemoryDisk
from governance.client import network_file
from governance.members import auditing
from governance.rules.audit.inspection import FAULTS
from governance.rules.council.sentinel import Trigger
from seedwire import documents
from seedwire.durations import HOUR
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from tests.support import acts
from tests.support.acts import Sleeper, alerts, modes


def restore(world, name):
    """As the runbook does: the identity alone, on an empty disk."""
    identity = world.nodes[name].core.identity
    world.crash(name)
    world.disks[name] = MemoryDisk()
    identity.save(world.disks[name])
    world.start(name)


def replace_sc(world, *, stays_as=None):
    members = [world.motions.new_member("sc2", "sc").member]
    if stays_as:
        members.append(world.council["sc"].member)
        members[-1].roles[:] = world.council[stays_as].member.roles
    world.motions.amend(add_members=members, remove_members=[] if stays_as else ["sc"])


@pytest.mark.parametrize(
    ("mover", "stays_as"), [("cc", None), ("sc", None), ("cc", "cc")], ids=["left", "moved", "role"]
)
def test_a_restored_node_honours_a_review_by_the_council_of_its_time(world, mover, stays_as):
    world.nodes["node1"].core.restrictions.raise_alarm(Trigger.ENTROPY_COLLAPSE)
    world.settle()
    world.motions.review("entropy_collapse", by=(mover, *sorted({*acts.CLASS_H} - {mover})))
    replace_sc(world, stays_as=stays_as)
    world.crash("node4", "node5")
    restore(world, "node1")
    assert modes(world) == {"normal", "safe-limited"}  # two peers could both be lying
    world.crash("node1")
    world.start("node1", "node4")
    assert modes(world) == {"normal"}
    acts.restart(world)
    assert (modes(world), "bit_rot" in alerts(world)) == ({"normal"}, False)


def test_a_restored_node_adds_no_former_members_approval_to_a_later_one(world):
    freeze = pb.BreakGlass(emergency=1, measure=pb.MEASURE_FREEZE, ttl_ms=1000)
    motion = world.motions.carry(("sc", "pc"), break_glass=freeze)
    replace_sc(world)
    world.motions.approve(motion, "cc")
    restore(world, "node1")
    item = world.nodes["node1"].core.restrictions.book.item(bytes.fromhex(motion))
    assert (len(item.assents), item.carried) == (3, None)


def test_two_liars_cannot_pass_off_a_former_members_new_paper_as_old(world):
    replace_sc(world)
    pause = acts.motion(world, "sc", pause=pb.Pause(role="ROLE_SC"))

    def lie(call):
        response = world.deliver(call)
        if call.method is rpc.HEARTBEAT and call.callee in ("node4", "node5"):
            response.papers.add(motion=pause, charter_version=1)
        return response

    world.route = lie
    world.run(2)
    assert not any(alerts(world, name) for name in world.nodes)


def test_a_liar_that_vouches_for_approvals_and_not_their_motion_causes_no_rereading(world):
    review = bytes.fromhex(world.motions.carry(review=pb.Review(subjects=[bytes(32)])))
    world.motions.amend("repair_after=12h")
    read_from_start = []

    def lie(call):
        response = world.deliver(call)
        if call.method is rpc.HEARTBEAT and not call.request.after.boot:
            read_from_start.append(call.callee)
        if call.method is rpc.HEARTBEAT and call.callee == "node4":
            for paper in response.papers:
                paper.charter_version += paper.HasField("motion")
        return response

    world.route = lie
    world.crash("node5")
    restore(world, "node1")
    assert world.nodes["node1"].core.restrictions.book.item(review).carried
    assert sorted(read_from_start) == ["node2", "node3", "node4"]


def fork(world, **edits):
    """node3 votes twice. node4 and node5, and a host, follow the second charter."""
    first, (vault, phrase) = world.network, world.enrol()
    sides = {
        ("node1", "node2", "node3"): acts.draft(first, "repair_after=12h"),
        ("node4", "node5", "node3"): acts.draft(first, "repair_after=8h", **edits),
    }
    views = []
    for voters, amendment in sides.items():
        views.append(acts.offered(first, acts.certify(world, amendment, nodes=voters)))
        for name in voters:
            world.nodes[name].core.learn(views[-1])
    vault._host.nodes.learn(views[1])
    world.network = first.updated(views[0])
    world.settle()
    assert modes(world) == {"safe-limited"}
    return vault, phrase


def repair_hours(world):
    return [node.core.parameters.repair_after_ms // HOUR for node in world.nodes.values()]


def test_forked_nodes_rejoin_the_side_that_a_review_keeps(world):
    sleeper = Sleeper(world)
    vault, phrase = fork(world)
    sealed = vault.seal(acts.DATA)
    assert repair_hours(world) == [12, 12, 12, 8, 8]
    world.motions.review("charter_fork")
    world.settle()
    assert (repair_hours(world), modes(world)) == ([12] * 5, {"normal"})
    acts.restart(world)
    assert not any(alerts(world, name) for name in world.nodes)
    documents.write(fresh := world.folder / "fresh.json", network_file.pack(world.network))
    vault.update_network(fresh)
    world.motions.amend("refresh_every=20d")
    world.crash("node1", "node2")
    assert (acts.versions(world), sleeper.wakes()) == ({3}, True)
    world.open_gates(vault, sealed.id, phrase)
    assert vault.wake(sealed.id, phrase) == acts.DATA
    assert vault._host.network.head == world.network.head


@pytest.mark.parametrize("certified", [True, False])
def test_an_auditor_accepts_what_a_node_logged_on_the_dropped_side(world, certified):
    fork(world)
    world.motions.review("charter_fork")
    world.settle()
    acts.restart(world)

    def strip_votes(call):
        response = world.deliver(call)
        if call.method is rpc.DESCRIBE and call.request.former_parameters and not certified:
            del response.directory.amendments[0].node_votes[2:]
        return response

    world.route = strip_votes
    logs = auditing.audit(world.seat("cc").nodes, world.clock)
    accused = [log.node for log in logs if log.findings & FAULTS]
    assert accused == ([] if certified else ["node4", "node5"])


def test_a_node_does_not_cross_to_a_side_that_lacks_one_of_its_nodes(world):
    fork(world, add_nodes=[world.new_machine().public])
    world.motions.review("charter_fork")
    world.settle()
    assert repair_hours(world) == [12, 12, 12, 8, 8]
    assert world.nodes["node5"].core.mode() == "safe-limited"


def test_no_one_crosses_to_a_shorter_side_or_to_one_that_retired_nodes_certified(wide):
    def extended(view, *voters, **edits):
        amendment = acts.draft(view, **edits)
        return view.updated(acts.offered(view, acts.certify(wide, amendment, nodes=voters)))

    early, late = ("node1", "node2", "node3", "node4"), ("node4", "node5", "node6", "node7")
    ours = extended(wide.network, *late, remove_nodes=["node1", "node2"])
    theirs = extended(wide.network, *late, threshold=4)
    assert ours.other_side(theirs.directory).head == theirs.head
    assert ours.other_side(extended(wide.network, *early, threshold=4).directory) is None
    assert extended(ours, *late, threshold=4).other_side(theirs.directory) is None
