"""Annex E, from the command line."""

import re
from dataclasses import replace

import pytest

from governance.rules.assurance import triage
from governance.rules.assurance.health import Health
from governance.rules.assurance.suite_report import TESTS
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from governance.rules.network.charter import Charter
from seedwire.net import rpc
from seedwire.v1 import charter_pb2
from seedwire.v1.node_pb2 import Alert, ReportResponse
from tests.support.desk import miss_the_sla
from tests.support.harness import text
from tests.support.naming import ROOT

TRIAGE = "triage", "--state", "incident.json"


def look(desk, *options):
    return desk.run(*TRIAGE, *options)


def shut(answer):
    gate = answer["recovery"]
    assert answer["exit"] == (0 if gate["open"] else 3)
    return [name for name, is_open in gate["gates"].items() if not is_open]


def in_force(answer):
    return {each["class"]: each["in_force"] for each in answer["responses"]}


def allowed(world, act):
    return {node.core.allows(act) for node in world.nodes.values()}


def test_every_trigger_is_classed_and_names_real_tests():
    assert set(Trigger) <= triage.FINDINGS.keys() ^ triage.MEASURES
    assert triage.affected(["unheard_of"]) == list(TESTS)
    assert all(each.tests and set(each.tests) <= set(TESTS) for each in triage.FINDINGS.values())


def test_every_alert_that_a_node_raises_is_classed():
    source = "".join(path.read_text() for path in (ROOT / "shardnode").rglob("*.py"))
    raised = set(re.findall(r'alerts\.(?:condition|incident)\(\s*f?"(\w+)', source))
    assert {"disk_full", "audit_conflict"} <= raised
    assert raised - triage.FINDINGS.keys() - triage.MEASURES == set(), "add it to triage.FINDINGS"


def test_a_sound_network_opens_no_incident(desk, world):
    world.motions.pause()
    answer = look(desk)
    assert (answer["class"], answer["measures"], answer["exit"]) == (None, ["protection_pause"], 0)
    assert not (desk.folder / "incident.json").exists()
    assert "no incident is open" in desk.invalid(*TRIAGE, "--report", desk.report())


def test_a_safety_incident_from_the_advice_to_recovery(desk, world):
    miss_the_sla(world)
    answer = look(desk)
    assert (answer["class"], in_force(answer)["safety"]) == ("safety", False)
    assert shut(answer) == ["fix_verified", "vectors_pass"]
    assert allowed(world, Act.RELEASE) == allowed(world, Act.PUBLISH_RESIDUE) == {True}
    desk.follow(answer["next"][0], "co")
    assert not in_force(look(desk))["safety"]
    desk.follow(answer["next"][1], "co")
    assert allowed(world, Act.RELEASE) == allowed(world, Act.PUBLISH_RESIDUE) == {False}
    answer = look(desk)
    assert in_force(answer)["safety"]
    assert shut(look(desk, "--report", desk.report())) == ["fix_verified"]

    [review] = [line for line in answer["next"] if "review sla_misses" in line]
    world.motions.approve(desk.follow(review, "cc")["motion"], "pc")
    world.advance("1d")
    answer = look(desk)
    assert (answer["class"], answer["responses"], shut(answer)) == ("safety", [], ["vectors_pass"])
    assert answer["recovery"]["tests"] == ["dormancy_trigger", "revocation_sla", "erasure_finality"]
    for flaw in ("failing", "without"):
        report = desk.report(**{flaw: [("revocation_sla", "strict")]})
        assert shut(look(desk, "--report", report)) == ["vectors_pass"]
    unaffected = desk.report(failing=[("variance_floor", "strict")])
    assert shut(look(desk, "--report", unaffected)) == []


def test_a_privacy_risk_is_answered_without_becoming_another_class(desk, world):
    world.motions.report("reconstruction_risk")
    answer = look(desk)
    assert answer["findings"][0]["failure_modes"] == ["Metadata inference"]
    desk.follow(answer["next"][0], "pc")  # AEGIS has stopped releases already
    assert in_force(look(desk)) == {"privacy": True}


def test_stale_frames_freeze_promotion_and_stop_no_wake(desk, world):
    answer = look(desk, "--stale-frames")
    assert in_force(answer) == {"memory_quality": False}
    assert "memory what-changed" in answer["next"][1]
    desk.follow(answer["next"][0], "cc")
    assert (allowed(world, Act.PROMOTE), allowed(world, Act.RELEASE)) == ({False}, {True})
    assert in_force(look(desk, "--stale-frames")) == {"memory_quality": True}


def test_an_outage_stops_nothing_until_it_breaks_the_floor(desk, world):
    world.crash("node5")
    world.settle()
    answer = look(desk)
    assert answer["class"] == "availability"
    assert answer["next"][0].endswith("the operators of node5")
    assert not any("council" in line for line in answer["next"])
    world.crash("node3", "node4")
    world.settle()
    answer = look(desk, "--report", desk.report())
    assert in_force(answer) == {"safety": True, "availability": True}
    assert shut(answer) == ["fix_verified", "rollback_retained"]
    world.crash("node1", "node2")
    assert "check your own connection" in look(desk)["next"][0]


def test_a_report_from_before_a_relapse_does_not_count(desk, world):
    for relapse in (False, True):
        world.crash("node5")
        look(desk)
        world.start("node5")
        if not relapse:
            report = desk.report()
        assert shut(look(desk, "--report", report)) == ["vectors_pass"] * relapse
        world.advance("1s")


def test_a_report_from_a_clock_that_runs_ahead_does_not_count(desk, world):
    report = desk.report(started="2099-01-01T00:00:00Z")
    world.crash("node5")
    look(desk)
    world.start("node5")
    assert "in the future" in desk.invalid(*TRIAGE, "--report", report)
    assert "in the future" in desk.invalid("calibrate", "--state", "week.json", "--report", report)


def test_no_way_back_when_todays_nodes_cannot_meet_the_earlier_floor(world):
    def obstacle(floor):
        first, second = (charter_pb2.Charter.FromString(world.network.founding) for _ in "ab")
        first.parameters.entropy_floor = floor
        second.nodes[1].regime = second.nodes[0].regime
        network = replace(world.network, charters=(Charter(first, b"1"), Charter(second, b"2")))
        health = Health.of(network, dict.fromkeys(world.nodes, ReportResponse(ready=True)))
        return triage.recovery(health, [], [], [], 1)["rollback_retained"]

    assert obstacle(0.8) == ""
    assert "version 1 cannot be restored" in obstacle(0.9)


@pytest.mark.parametrize("kind", ["from_a_newer_node", "\x1b[2J; rm -r x"])
def test_an_unknown_alert_is_a_safety_risk_and_stays_text(desk, world, kind):
    def route(call):
        response = world.deliver(call)
        if call.method is rpc.REPORT and call.callee == "node1":
            response.alerts.append(Alert(kind=kind))
            response.mode, response.live_entropy = "asleep", float("nan")
        return response

    world.route = route
    answer = look(desk)
    assert (answer["class"], answer["findings"][0]["nodes"]) == ("safety", ["node1"])
    assert not any(kind in line for line in answer["next"])
    assert "\x1b" not in text(*TRIAGE).out
