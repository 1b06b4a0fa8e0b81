"""The auditor's queries: their shape, size and budget."""

import pytest

from conformance.simulation.world import Wire, World
from governance.client.nodes import Nodes
from governance.members import auditing
from governance.rules.audit import checkpoints, inspection, signed_notes
from governance.rules.audit.leaves import Event
from seedwire.crypto import boxes
from seedwire.errors import Invalid
from seedwire.limits import MAX_NAME, MAX_NODES
from seedwire.net import rpc
from seedwire.v1.audit_pb2 import AuditAnswer, AuditRequest
from tests.support.desk import miss_the_sla


@pytest.fixture
def world(tmp_path):
    return World(tmp_path, settings=["metadata_budget_daily=6"])


def ask(world, sizes=(0,) * 8):
    response = world.nodes["node1"].handle(rpc.AUDIT, AuditRequest(sizes=sizes))
    return AuditAnswer.FromString(boxes.unpad(response.padded))


def test_every_query_has_one_size_and_so_has_every_answer(world, publish, audit, findings):
    sizes = set()

    def route(call):
        answer = world.deliver(call)
        if call.method is rpc.AUDIT:
            sizes.add((call.request.ByteSize(), answer.ByteSize()))
        return answer

    world.route = route
    assert findings()["node1"] == ["unwitnessed"]
    world.enrol()[0].seal(b"x")
    publish()
    earlier = audit()
    assert earlier["node1"].queries_left == 2
    assert findings(earlier) == {}
    assert findings()["node1"] == ["budget_spent"]
    assert len(sizes) == 1


def test_the_largest_network_fits_the_answer():
    name = f"deepseed/{'f' * 32}/{'n' * MAX_NAME}"
    origin = f"{name}/{checkpoints.MAX_RESTARTS}"
    bare = f"{origin}\n{'9' * 18}\n{'A' * 44}\n\n{signed_notes.line(origin, bytes(68))}"
    cosigned = bare + signed_notes.line(name, bytes(76)) * (MAX_NODES - 1)
    answer = AuditAnswer(
        queries_left=100_000,
        checkpoint=cosigned,
        witnessed=cosigned,
        paths=[bytes(32 * 61)] * inspection.SIZES_ASKED,
        seen=[bare] * 2 * (MAX_NODES - 1),
        parameters=bytes(32),
        parameters_logged=[bytes(32)] * 64,
    )
    assert answer.ByteSize() + 4 <= inspection.ANSWER_SIZE
    assert len(signed_notes.Note.parse(cosigned).signatures) == MAX_NODES


@pytest.mark.parametrize("sizes", [[], [0] * 7, [0] * 9, [1] + [0] * 7])
def test_another_shape_is_refused(world, sizes):
    with pytest.raises(Invalid):
        ask(world, sizes)


def test_an_answer_holds_no_leaf_and_no_leafs_hash(world, publish):
    for _ in range(3):
        publish()
    answer = ask(world, [0, 16, 32, 48, 64, 2**64 - 16, 0, 0])
    assert [bool(path) for path in answer.paths] == [False, True, True, *[False] * 5]
    for leaf, hashes in world.nodes["node1"].core.db.rows("SELECT leaf, hashes FROM audit_log"):
        assert leaf[-32:] not in answer.SerializeToString()
        assert hashes[:32] not in answer.SerializeToString()


def test_the_budget_outlives_a_restart_and_ignores_the_wall_clock(world, alerts):
    assert [ask(world).queries_left for _ in range(6)] == [5, 4, 3, 2, 1, 0]
    assert alerts("node1") == {"audit_budget"}
    world.crash("node1")
    world.clocks["node1"].error = 400 * 86_400_000
    world.start("node1")
    world.advance("23h")
    assert ask(world) == AuditAnswer(retry_in_ms=3_600_000)
    world.advance("1h")
    assert ask(world).queries_left == 5


def test_a_budget_that_lasts_most_of_the_day_raises_no_alert(world, alerts):
    for _ in range(6):
        assert not ask(world).retry_in_ms
        world.advance("3h")
    assert ask(world).retry_in_ms
    assert alerts("node1") == set()


def test_a_spent_budget_does_not_keep_a_participant_from_a_proof(world, publish):
    vault, _ = world.enrol()
    seed = vault.seal(b"x").id
    publish()
    while not ask(world).retry_in_ms:
        pass
    assert "node1" in vault.prove_event(seed, "seal").nodes


def test_parameters_that_no_charter_has_are_found_even_afterwards(world, publish, findings):
    core = world.nodes["node1"].core
    core.parameters.time_lock_ms -= 1
    core.audit.record(Event.RELEASE)
    core.parameters.time_lock_ms += 1
    publish()
    assert findings() == {"node1": ["off_charter"]}


@pytest.mark.parametrize("padded", [b"", b"\xff" * inspection.ANSWER_SIZE], ids=["short", "noise"])
def test_a_malformed_answer_names_its_node(world, publish, findings, padded):
    publish()

    def route(call):
        answer = world.deliver(call)
        if call.method is rpc.AUDIT and call.callee == "node3":
            answer.padded = padded
        return answer

    world.route = route
    assert findings() == {"node3": ["malformed"]}


def test_a_step_to_strict_is_logged_and_is_no_finding(tmp_path):
    world = World(tmp_path, settings=["strict_step=1"])
    vault, _ = world.enrol()
    seed = vault.seal(b"x").id
    miss_the_sla(world)
    world.run(3)
    vault.hold(seed)
    world.advance("1d")
    world.run(2)
    assert len(ask(world).parameters_logged) == 2
    assert len(vault.prove_event(seed, "hold").nodes) == 5
    logs = auditing.audit(Nodes(world.network, Wire(world)), world.clock)
    assert [log.findings for log in logs] == [set()] * 5
