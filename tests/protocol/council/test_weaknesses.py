"""An unsafe charter raises an alert, and no amendment makes one."""

import pytest

from conformance.simulation.world import Wire
from governance.console import views
from governance.members import drafting, duties, motions
from governance.rules.network import weaknesses
from seedwire import documents
from seedwire.errors import Invalid
from seedwire.net import rpc
from seedwire.v1.council_pb2 import STANCE_APPROVE, Paper, TableRequest
from seedwire.v1.files_pb2 import MemberFile
from shardnode.commands.check import Checkup
from shardnode.process.config import Config
from tests.governance.console.visitor import Visitor
from tests.shardnode.process.guides import arguments, blocks
from tests.support import kit
from tests.support.desk import Desk
from tests.support.founders import RealWorld
from tests.support.pages import serving

CLASS_H = "m1", "m3", "m4"
WHY = "--rationale", "Why.", "--rollback-plan", "Undo it.", "--notice", "It changes."


def alerts(world):
    return {kind for node in world.nodes for kind in kit.alerts(world, node)}


def propose(desk, *options):
    return "council", "propose", *options, *WHY, "--key", desk.key("m1")


def carry(world, motion):
    world.motions.approve(motion, *CLASS_H[1:])
    world.motions.wait_out_delay()


def test_an_unsafe_charter_works_and_everyone_is_told(tmp_path, monkeypatch):
    world = RealWorld(tmp_path, "eu eu eu eu eu", "uk uk eu eu ch")
    desk, kinds = (
        Desk(world, tmp_path, monkeypatch),
        {"survives_no_outage", "council_in_one_regime"},
    )
    assert world.enrol(no_contact_note=True)[0].seal(b"a memory").state == "placed"
    assert alerts(world) == kinds
    triage = desk.run("triage")
    assert {each["kind"] for each in triage["findings"]} == kinds
    assert triage["next"][0].startswith("deepseed council pending")
    assert desk.run("council", "pending", "--key", desk.key("m2"))["council"].keys() == kinds
    assert {each.key for each in duties.current(world.seat("m2"))} == kinds

    (tmp_path / "identity.json").touch(0o600)
    identity, settings = world.nodes["node1"].core.identity, Config(network=world.network_file)
    found = Checkup(tmp_path, identity, settings, Wire(world, "node1"), world.clock).run()
    warned = " ".join(each.message for each in found if each.status == "warning")
    assert "node5 is down" in warned and "live under eu" in warned
    with serving(views.site(world.seat("m2"))) as server:
        (visitor := Visitor(server)).enter()
        top = visitor.get("status").text
        assert "One node that fails can stop" in top and "could force the council" in top
        assert "m5 live under eu" in visitor.overview.text

    # Each can be mended while the other stays.
    sixth = world.new_machine()
    world.motions.amend(add_nodes=[sixth.public], by=CLASS_H)
    world.start(sixth.name)
    assert alerts(world) - {"entropy_decay"} == {"council_in_one_regime"}


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ({"remove_nodes": ["node6"]}, "is down, no memory can wake"),
        ({"settings": ["entropy_floor=0.68"]}, "is down, no memory can wake"),
        ({"regimes": ["m3=a", "m4=a"]}, "m1, m3, m4 live under a"),
    ],
)
def test_no_amendment_makes_a_sound_charter_unsafe(tmp_path, edits, said):
    world = RealWorld(tmp_path, nodes="a a b b c d")
    assert alerts(world) == set()
    member = world.seat("m1")
    amendment = drafting.draft(
        world.network, drafting.Edits(**edits), rollback_plan="Undo it.", notice="It changes."
    )
    with pytest.raises(Invalid, match=said):
        motions.examine(member, amendment)
    motion = motions._motion(member, "Why.", amendment=amendment)
    papers = [Paper(motion=motion.signed)]
    with pytest.raises(Invalid, match=said):
        kit.ask(world, "node1", rpc.TABLE, TableRequest(papers=papers))

    now = world.clock.wall()
    papers += [motions._assent(world.seat(m), motion.digest, STANCE_APPROVE, now) for m in CLASS_H]
    world.nodes["node1"].core.restrictions.motions.merge(papers)  # as a node of 0.1.0 takes them
    world.settle()
    world.motions.wait_out_delay()
    assert len(world.network.charters) == 1
    assert said in kit.alerts(world, "node2")["amendment_blocked"]


def test_an_older_council_is_found_out_once_every_node_can_read_regimes(tmp_path, monkeypatch):
    world = RealWorld(tmp_path, "- - - - -")
    desk = Desk(world, tmp_path, monkeypatch)
    assert alerts(world) == {"regimes_unstated"}
    newcomer = kit.altered(world.motions.new_member("m6", "cc").member, regime="za")
    documents.write(path := desk.new_path(), MemberFile(member=newcomer))
    carry(world, desk.run(*propose(desk, "--add", path))["motion"])
    assert len(world.network.charter.members) == 6 and not world.network.charter.states_regimes

    stating = propose(desk, *(f"--regime=m{n}=EU" for n in range(1, 7)))
    kit.lie(world, ["node4"], rpc.AGENDA, lambda answer: answer.ClearField("silences_ms"))
    assert "do not answer: node4." in desk.run(*stating)["error"]["message"]
    kit.heal(world)
    proposed = desk.run(*stating)
    assert "m2 (CO) becomes CO, living under the regime eu." in proposed["changes"]
    carry(world, proposed["motion"])
    assert alerts(world) == {"council_in_one_regime"}

    unstated = world.motions.new_member("m7", "cc").member
    documents.write(path := desk.new_path(), MemberFile(member=unstated))
    assert "members live: m7." in desk.invalid(*propose(desk, "--add", path, "--dry-run"))


def test_the_runbook_adds_a_node(tmp_path, monkeypatch):
    world = RealWorld(tmp_path)
    desk, sixth = Desk(world, tmp_path, monkeypatch), world.new_machine()
    documents.write(tmp_path / "public.json", sixth.public)
    adding, refreshing = blocks("runbook.md", "Join")
    carry(world, desk.follow(adding, "m1")["motion"])
    assert desk.run(*arguments(refreshing))["version"] == 2
    assert sixth.name in world.network.charter.nodes and not weaknesses.of(world.network.charter)
