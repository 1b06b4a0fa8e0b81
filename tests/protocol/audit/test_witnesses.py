"""A node that rewrites its log, shows two, or loses part of one."""

import threading
from concurrent.futures import Future

import pytest

from conformance.simulation.disk import MemoryDisk
from conformance.simulation.world import Wire
from governance.rules.audit import checkpoints
from governance.rules.audit.leaves import Event
from seedwire.errors import Corrupt, Refused
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.audit_pb2 import CosignRequest
from shardnode.audit import publisher
from shardnode.node import Node

PEERS = ["node2", "node3", "node4", "node5"]


@pytest.fixture
def shameless(monkeypatch):
    """Nodes that never admit to a break in their log."""
    monkeypatch.setattr(publisher.Publisher, "_is_lost", lambda *_: False)


def watch(world, method):
    calls = []

    def route(call):
        calls.extend([call] * (call.method is method))
        return world.deliver(call)

    world.route = route
    return calls


def roll_back(world, name, image):
    world.crash(name)
    world.disks[name].restore(image)
    world.start(name)


def test_honest_logs_pass_across_restarts(world, publish, audit, findings, alerts):
    publish()
    earlier = audit()
    assert earlier["node1"].witnesses == PEERS
    names = list(world.nodes)
    world.crash(*names)
    world.start(*names)
    publish()
    publish()
    assert findings(earlier) == {}
    assert not any(map(alerts, names))


def test_between_checkpoints_witnessing_costs_nothing(world, publish):
    publish()
    calls = watch(world, rpc.COSIGN)
    world.enrol()[0].seal(b"x")
    world.run(20)
    assert calls == []
    publish()
    assert len(calls) == 5 * 4


def test_a_witness_that_was_away_catches_up(world, publish, audit, findings, alerts):
    publish()
    world.crash("node5")
    publish()
    publish()
    assert findings() == {"node5": ["silent"]}
    world.start("node5")
    publish()
    assert audit()["node1"].witnesses == PEERS
    assert not any(map(alerts, world.nodes))


def test_a_late_or_repeated_call_raises_no_alarm(world, publish, findings, alerts):
    calls = watch(world, rpc.COSIGN)
    for _ in range(3):
        publish()
    for call in list(calls):
        world.deliver(call)
    world.run(2)
    assert not any(map(alerts, world.nodes))
    assert findings() == {}


@pytest.mark.parametrize("added", [0, 40])
def test_a_rewritten_log_is_caught(world, publish, findings, alerts, shameless, added):
    publish()
    image = world.disks["node1"].image()
    world.nodes["node1"].core.audit.record(Event.BREAK_GLASS)
    publish()
    roll_back(world, "node1", image)
    for _ in range(added):
        world.nodes["node1"].core.audit.record(Event.FILLER)
    publish()
    assert [alerts(name) for name in PEERS] == [{"audit_conflict:node1"}] * 4
    assert findings() == {"node1": ["conflict"]}


def test_the_auditors_memory_catches_it_when_every_witness_colludes(
    world, publish, audit, findings
):
    publish()
    images = {name: disk.image() for name, disk in world.disks.items()}
    publish()
    earlier = audit()
    world.crash(*images)
    for name, image in images.items():
        world.disks[name].restore(image)
    world.start(*images)
    publish()
    publish()
    assert findings() == {}
    caught = audit(earlier)
    assert findings(earlier) == findings(caught) == {name: ["conflict"] for name in images}


@pytest.mark.parametrize("added", [0, 40])
def test_two_logs_are_caught(world, publish, findings, alerts, shameless, added):
    """A twin with node1's keys shows its own log to node5, and answers node5's questions."""
    publish()
    disk = MemoryDisk()
    disk.restore(world.disks["node1"].image())
    wire = Wire(world, "twin")
    twin = Node(disk, world.clock, wire, world.network, world.quota)
    twin.core.contacts["node5"].answering = True
    for _ in range(added):
        twin.core.audit.record(Event.FILLER)

    def route(call):
        if call.caller == "twin":
            return world.nodes[call.callee].handle(call.method, call.request, "node1")
        if call.method.service == rpc.WITNESS_SERVICE:
            if (call.caller, call.callee) == ("node1", "node5"):
                raise Unreachable("no answer")
            if (call.caller, call.callee) == ("node5", "node1"):
                return twin.handle(call.method, call.request, "node5")
        return world.deliver(call)

    world.route = route
    for _ in range(2):
        world.advance("1h")
        twin.publisher.step()
        world.run(2)
    assert [alerts(name) for name in PEERS] == [{"audit_conflict:node1"}] * 4
    assert findings() == {"node1": ["conflict"]}
    note = publisher.published(twin.core, publisher.NEWEST)
    assert list(checkpoints.cosignatures(note, "node1", world.network)) == ["node5"]


def test_a_restored_node_is_reported_and_blocks_nothing(world, publish, audit, findings, alerts):
    vault, phrase = world.enrol()
    seed = vault.seal(b"kept").id
    publish()
    image = world.disks["node1"].image()
    publish()
    earlier = audit()
    roll_back(world, "node1", image)
    world.run(2)
    assert all("audit_restarted" in alerts(name) for name in world.nodes)
    assert findings(earlier) == findings() == {"node1": ["restarted"]}
    reported = audit(earlier)
    world.crash("node4", "node5")
    world.open_gates(vault, seed, phrase)
    assert vault.wake(seed, phrase) == b"kept"
    world.start("node4", "node5")
    publish()
    assert findings(reported) == {}
    assert "node1" in vault.prove_event(seed, "release").nodes
    roll_back(world, "node1", image)
    world.run(2)
    assert audit(reported)["node1"].head.restarts == 2


def test_a_node_that_stops_publishing_is_found(world, publish, findings):
    publish()
    world.nodes["node1"].publisher.step = lambda: None
    for _ in range(4):
        publish()
    assert findings() == {"node1": ["unwitnessed"]}


def test_a_witness_cannot_frame_a_node(world, publish, findings, alerts):
    publish()
    liar = world.nodes["node5"].core
    forged = checkpoints.sign(liar.identity.key, world.network, "node1", 0, 4096, bytes(32)).note

    def route(call):
        answer = world.deliver(call)
        if call.method is rpc.COSIGN and call.callee == "node5":
            answer.held, answer.cosignature = forged, "— not a signature\n"
            answer.seen[:] = [forged]
        return answer

    world.route = route
    with liar.db.writing():
        liar.db.set("audit:conflict:node1", forged.encode())
    publish()
    assert findings() == {}
    assert not any(map(alerts, world.nodes))


def test_only_a_logs_own_node_may_ask_for_a_cosignature(world, publish):
    publish()
    note = publisher.published(world.nodes["node1"].core, publisher.NEWEST)
    for caller, error in (("node3", Corrupt), (None, Refused)):
        with pytest.raises(error):
            world.nodes["node2"].handle(rpc.COSIGN, CosignRequest(checkpoint=note), caller)


def test_a_hung_witness_does_not_delay_a_revocation(world):
    vault, _ = world.enrol()
    seed = vault.seal(b"x").id
    core, hung, called = world.nodes["node1"].core, Future(), threading.Event()
    honest = core.call

    def call(peer, method, *rest):
        if method is not rpc.COSIGN:
            return honest(peer, method, *rest)
        called.set()
        return hung

    core.call = call
    waiting = threading.Thread(target=world.nodes["node1"].publisher.step)
    waiting.start()
    try:
        assert called.wait(30)
        assert vault.revoke(seed).complete
        world.settle()
        assert waiting.is_alive()
    finally:
        hung.set_exception(Unreachable("no answer"))
        waiting.join()
