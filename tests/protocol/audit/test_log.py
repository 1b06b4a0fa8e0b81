"""Appending, and what the Privacy Council can read."""

from contextlib import suppress

import pytest

from conformance.simulation.world import Wire
from governance.members import auditing
from governance.rules.audit.leaves import MAX_CONFIDENCE, Event, Leaf
from seedwire.errors import Invalid, Refused
from seedwire.net import rpc
from seedwire.v1.audit_pb2 import ConfidencesRequest


def logged(world, name="node1"):
    rows = world.nodes[name].core.db.column("SELECT leaf FROM audit_log")
    return [event for row in rows if (event := Leaf.from_bytes(row).event) != Event.FILLER]


def traced(core):
    statements = []
    core.db._db.set_trace_callback(statements.append)
    return statements


def test_each_event_is_logged_once_by_each_holder(world):
    vault, phrase = world.enrol()
    seed = vault.seal(b"x").id
    vault.hold(seed)
    world.open_gates(vault, seed, phrase)
    vault.wake(seed, phrase)
    vault.erase(seed, phrase)
    world.run(2)
    for name in world.nodes:
        events = [event.label for event in logged(world, name) if event != Event.RELEASE]
        assert events == ["seal", "hold", "request", *["vote"] * 4, "revoke", "erase"]
    assert sum(logged(world, name).count(Event.RELEASE) for name in world.nodes) >= 3


def test_a_leaf_shares_its_events_one_commit(world):
    vault, _ = world.enrol()
    seed = vault.seal(b"x").id
    statements = traced(world.nodes["node1"].core)
    vault.hold(seed)
    assert statements.count("COMMIT") == 1
    assert logged(world)[-1] == Event.HOLD


def test_an_event_that_is_rolled_back_leaves_no_leaf(world):
    core = world.nodes["node1"].core
    before = core.audit.size
    with suppress(Invalid), core.db.writing():
        core.audit.confide(Event.AEGIS, "text")
        raise Invalid("refused")
    assert core.audit.size == before
    assert auditing.confidences(world.seat("pc")) == ([], [])


def test_an_append_reads_one_row_a_level_at_most(world):
    core = world.nodes["node1"].core
    with core.db.writing():
        while core.audit.size < 2**11 - 1:
            core.audit.record(Event.FILLER)
    statements = traced(core)
    core.audit.record(Event.PAUSE)
    assert sum("SELECT hashes" in each for each in statements) == 11
    assert sum("INTO audit_log" in each for each in statements) == 1


def test_on_a_full_disk_statements_are_logged_and_filler_is_not(world, publish):
    vault, phrase = world.enrol()
    seed = vault.seal(b"x").id
    for disk in world.disks.values():
        disk.capacity -= disk.free()
    size = world.nodes["node1"].core.audit.size
    assert vault.revoke(seed).complete
    assert vault.erase(seed, phrase).final
    publish()
    assert logged(world)[-2:] == [Event.REVOKE, Event.ERASE]
    assert world.nodes["node1"].core.audit.size == size + 2


def test_sizes_do_not_tell_no_event_from_a_few(world, publish, audit):
    vault, _ = world.enrol()
    sizes = []
    for events in (0, 1, 0, 15):
        for _ in range(events):
            vault.seal(b"x")
        if sizes:
            world.run(3)
            assert audit()["node1"].head.size == sizes[-1]
        publish()
        sizes.append(audit()["node1"].head.size)
    assert sizes == [16, 32, 48, 64]


def test_the_privacy_council_reads_what_is_confided(world, publish, monkeypatch):
    monkeypatch.setattr("shardnode.audit.queries._PAGE", 2)
    log, texts = world.nodes["node2"].core.audit, ["extraction pressure", "", "é" * 1000]
    for text in texts:
        log.confide(Event.AEGIS, text)
    assert [each.witnessed for each in auditing.confidences(world.seat("pc"))[0]] == [False] * 3
    publish()
    world.crash("node5")
    found, failed = auditing.confidences(world.seat("pc"))
    assert [each.text for each in found] == [*texts[:2], "é" * (MAX_CONFIDENCE // 2)]
    assert {(each.node, each.leaf.event, each.witnessed) for each in found} == {
        ("node2", Event.AEGIS, True)
    }
    assert failed == ["node5"]
    assert b"extraction pressure" not in world.disks["node2"].image().database


@pytest.mark.parametrize("member", ["cc", "sc", "co"])
def test_no_other_member_does(world, member):
    seat = world.seat(member)
    with pytest.raises(Invalid, match="Privacy Council"):
        auditing.confidences(seat)
    request = ConfidencesRequest(inquiry=seat.inquiry("node1"))
    with pytest.raises(Refused):
        Wire(world).call(world.network.cards["node1"], rpc.CONFIDENCES, request).result()
