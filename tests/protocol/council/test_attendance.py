"""Members check in, and a role that thins raises an alert while the council can still act."""

import pytest

from conformance.simulation.world import Wire
from governance.console import views
from governance.members import duties, motions, presence
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, Invalid
from seedwire.net import rpc
from seedwire.v1.council_pb2 import CheckIn, Paper, TableRequest
from seedwire.v1.wake_pb2 import VERDICT_APPROVE
from shardnode.commands.check import Checkup
from shardnode.process.config import Config
from tests.governance.console.visitor import Visitor
from tests.support import kit
from tests.support.desk import Desk
from tests.support.founders import RealWorld
from tests.support.pages import serving


@pytest.fixture
def world(tmp_path):
    return RealWorld(tmp_path)


def check_in(world, *members):
    for member in members:
        presence.check_in(world.seat(member))
    world.settle()


def alarmed(world):
    return {node for node in world.nodes if "council_thinning" in kit.alerts(world, node)}


def days(world, member):
    return motions.read(world.seat("m1")).silences[world.council[member].signing.public] // DAY


def told(world, member):
    return {each.key: each.detail for each in duties.current(world.seat(member))}


def test_an_absent_member_is_reminded_then_reported_and_can_be_replaced(world, tmp_path):
    world.advance("29d")
    assert told(world, "m3") == {}
    world.advance("1d")
    check_in(world, "m1", "m2", "m4", "m5")
    assert (list(told(world, "m3")), told(world, "m4")) == (["due"], {})
    world.advance("29d")
    assert "59 days" in told(world, "m3")["due"]  # so the watcher's own looks did not count
    assert alarmed(world) == set()
    world.crash("node1")
    world.start("node1")
    world.advance("1d")
    assert alarmed(world) == set(world.nodes)
    assert "m3" not in kit.alerts(world, "node1")["council_thinning"]
    assert "m3 (CC, SC) for 60 days. One more" in told(world, "m4")["council_thinning"]
    (tmp_path / "identity.json").touch(0o600)
    identity, settings = world.nodes["node1"].core.identity, Config(network=world.network_file)
    found = Checkup(tmp_path, identity, settings, Wire(world, "node1"), world.clock).run()
    assert any("stopped signing" in each.message for each in found)

    newcomer = kit.altered(world.motions.new_member("m6", "sc", "cc").member, regime="f")
    world.motions.amend(add_members=[newcomer], remove_members=["m3"], by=("m1", "m4", "m5"))
    assert (alarmed(world), days(world, "m6")) == (set(), 0)


def test_every_signed_act_counts_and_outlasts_a_restart(world):
    vault, phrase = world.enrol(no_contact_note=True)
    seed = vault.seal(b"a memory").id
    world.advance("59d")
    world.vote(vault.request_wake(seed, phrase).id, VERDICT_APPROVE, "m2")
    world.motions.propose("repair_after=12h", by=("m3", "m4"))
    check_in(world, "m5")
    vault.erase(seed, phrase)
    names = list(world.nodes)
    world.crash(*names)
    world.start(*names)
    assert [days(world, f"m{n}") for n in range(1, 6)] == [59, 0, 0, 0, 0]


def test_a_check_in_reaches_a_node_that_was_down_and_nodes_keep_one(world):
    def rows():
        return [node.core.db.rows("SELECT position FROM facts") for node in world.nodes.values()]

    world.advance("60d")
    world.crash("node5")
    check_in(world, *world.council)
    world.start("node5")
    assert alarmed(world) == set()
    before = rows()
    world.advance("59m")
    check_in(world, "m1")
    assert rows() == before
    world.advance("1m")
    check_in(world, "m1")
    assert rows() != before and [len(each) for each in rows()] == [5] * 5


def test_nobody_checks_in_for_another_or_for_the_future(world):
    key, core = world.council["m1"].signing, world.nodes["node1"].core

    def paper(signer, ahead=0):
        body = CheckIn(member_key=key.public, issued_ms=world.clock.wall() + ahead)
        return Paper(check_in=signer.sign(body, world.network.id))

    old = paper(key)
    world.advance("40d")
    forged = paper(kit.stranger()), paper(world.council["m2"].signing)
    for each in (*forged, paper(key, HOUR), old):
        with pytest.raises((Corrupt, Invalid)):
            kit.ask(world, "node1", rpc.TABLE, TableRequest(papers=[each]))
        core.restrictions.motions.merge([each], "node2")
    world.settle()
    kit.lie(world, ["node1", "node2"], rpc.AGENDA, lambda answer: answer.silences_ms.clear())
    assert days(world, "m1") == 40


def test_the_command_and_the_console_check_in(world, tmp_path, monkeypatch):
    desk = Desk(world, tmp_path, monkeypatch)
    world.advance("60d")
    pending = "council", "pending", "--key", desk.key("m1")
    assert "replace nobody" in desk.run(*pending)["council"]["council_thinning"]
    assert "check_in" in desk.run(*pending)["council"]
    assert [each["kind"] for each in desk.run("triage")["findings"]] == ["council_thinning"]
    desk.follow("deepseed council check-in", "m1")
    assert "check_in" not in desk.run(*pending)["council"]
    with serving(views.site(world.seat("m2"))) as server:
        (visitor := Visitor(server)).enter()
        assert "One more lost key" in visitor.get("status").text
        assert "You have signed nothing for 60 days" in visitor.overview.text
        assert days(world, "m2") == 60
        assert "You checked in" in visitor.do("Check in").text
        assert "You have signed nothing" not in visitor.overview.text
    assert days(world, "m2") == 0
