"""Annex D, from the command line."""

import pytest

from conformance.simulation.world import World
from governance.members import auditing
from governance.rules.assurance import calibration
from governance.rules.assurance.suite_report import TESTS
from governance.rules.network import parameters
from seedwire.net import rpc
from tests.support.desk import Desk, miss_the_sla
from tests.support.harness import fails, text

CALIBRATE = "calibrate", "--state", "week.json"


def look(desk, *options):
    return desk.run(*CALIBRATE, *options)


def fired(answer):
    return [name for name, stands in answer["triggers"].items() if stands]


def enact(desk, line):
    motion = desk.follow(line, "cc")["motion"]
    desk.world.motions.approve(motion, "sc", "pc")
    desk.world.motions.wait_out_delay()


def test_every_parameter_has_a_family_and_every_scenario_a_test():
    assert {*calibration.FAMILY, "strict_step"} == {each.name for each in parameters.REGISTRY}
    assert set(calibration.STRESS) <= set(TESTS)


def test_a_week_that_follows_the_advice(desk, world):
    first = look(desk)
    assert (first["day"], first["step"], first["exit"]) == (0, "baseline", 0)
    assert (first["baseline"]["nodes_answering"], first["baseline"]["live_entropy"]) == (5, 1)
    enact(desk, first["next"][0])
    assert world.network.parameters.strict_step == 1
    steps = []
    for day in range(1, 7):
        today = look(desk)
        steps.append((today["day"], today["step"]))
        assert not any("strict_step" in line for line in today["next"])
        if setting := {2: "repair_after=12h", 3: "harm_spike_trigger_count=2"}.get(day):
            world.motions.amend(setting)
        else:
            world.advance("1d")
    assert steps == list(enumerate(["launch"] * 2 + ["tune"] * 2 + ["stress"] * 2, 1))

    assert look(desk)["locked_until"] is None
    assert "draft" in look(desk, "--note")["note"]
    spoiled = desk.report(failing=[("metadata_surface", "strict")])
    assert look(desk, "--report", spoiled)["locked_until"] is None
    locked = look(desk, "--report", desk.report())
    assert (locked["step"], locked["locked_until"]) == ("lock", "2027-01-29T08:00:00Z")
    note = text(*CALIBRATE, "--note").out
    assert "stay until 2027-01-29" in note
    assert "(the silence after which a holder counts as lost) falls from 1d to 12h." in note
    assert "- A reason." in note
    world.advance("7d")
    world.motions.amend("repair_after=8h")
    last = look(desk)
    assert (last["step"], last["breaches"], last["next"]) == ("done", [], [])


def test_leaving_the_plan_is_named(desk, world):
    look(desk)
    world.motions.amend("repair_after=12h")
    world.advance("2d")
    world.motions.amend("repair_after=10h", "k_anonymity_min=30")
    world.motions.amend("change_delay=1h")
    for setting in ("heartbeat=8s", "heartbeat=7s", "token_ttl=20m"):
        world.motions.amend(setting)
    world.advance("2d")
    look(desk, "--report", desk.report())
    world.motions.amend("token_ttl=15m")
    world.motions.amend("token_ttl=20m")  # a rollback
    assert look(desk)["breaches"] == [
        "version 2 tunes during the launch",
        "version 3 tunes several families: privacy and spread",
        "version 7 tunes a second family within 24 hours",
        "version 8 changes a locked value",
    ]


def test_sla_misses_demand_a_rollback_until_it_is_made(desk, world):
    look(desk)
    world.motions.amend("revocation_sla=100500ms")
    world.motions.amend("revocation_sla=60s")
    world.motions.amend(add_members=[world.motions.new_member("Ada", "cc").member])
    miss_the_sla(world)
    answer = look(desk)
    assert (fired(answer), answer["exit"]) == (["sla_misses"], 3)
    assert answer["rollback"] == {"triggers": ["sla_misses"], "set": ["revocation_sla=100500ms"]}

    world.motions.review("sla_misses", by=("cc", "co"))
    world.advance("4d")
    answer = look(desk, "--report", desk.report())
    assert (fired(answer), answer["exit"], answer["locked_until"]) == ([], 3, None)
    assert "ROLL BACK" in text(*CALIBRATE).out
    enact(desk, answer["next"][0])
    assert world.network.parameters.revocation_sla_ms == 100_500
    assert len(world.network.charter.members) == 5
    answer = look(desk, "--note")
    assert (answer["rollback"], answer["exit"], bool(answer["locked_until"])) == (None, 0, True)
    assert "On 2027-01-18 the revocation SLA was missed" in answer["note"]


def test_a_budget_spent_early_with_nothing_tuned_goes_to_triage(tmp_path, monkeypatch):
    world = World(tmp_path, settings=["metadata_budget_daily=2"])
    desk = Desk(world, tmp_path, monkeypatch)
    look(desk)
    for _ in range(2):
        auditing.audit(world.seat("pc").nodes, world.clock, [])
    world.settle()
    answer = look(desk)
    assert (fired(answer), answer["rollback"], answer["exit"]) == (["budget_spent"], None, 3)
    assert answer["next"] == ["deepseed triage --state incident.json"]


@pytest.mark.parametrize("floor", ["entropy", "plurality"])
def test_a_floor_breach_fires_only_if_a_node_carries_on(desk, world, floor):
    look(desk)
    if floor == "entropy":
        world.crash("node3", "node4", "node5")
        world.settle()
    else:
        world.motions.report("plurality_floor")
    answer = look(desk)
    assert f"{floor}_floor" in answer["now"]["alerts"]
    assert fired(answer) == []

    def heedless(call):
        response = world.deliver(call)
        if call.method is rpc.REPORT and call.callee == "node2":
            response.mode = "normal"
        return response

    world.route = heedless
    assert fired(look(desk)) == ["floor_breach"]


def test_drift_is_unknown_until_entered_and_fires_only_beyond_the_tolerance(desk, world):
    assert look(desk, "--drift-tolerance", "3")["triggers"]["stale_frames"] is None
    assert look(desk, "--drift", "2")["triggers"]["stale_frames"] is False
    assert fired(look(desk, "--drift", "5")) == []
    assert fired(look(desk, "--drift", "5.1")) == fired(look(desk)) == ["stale_frames"]
    assert "fixed at 3" in desk.invalid(*CALIBRATE, "--drift-tolerance", "50")


def test_a_baseline_needs_a_quiet_network_and_a_reading_needs_a_node(desk, world):
    world.crash("node5")
    assert fails("refused", *CALIBRATE)["gates"] == ["baseline"]
    assert not (desk.folder / "week.json").exists()
    world.start("node5")
    look(desk)
    world.crash(*world.nodes)
    fails("unavailable", *CALIBRATE)


def test_a_report_from_before_the_baseline_is_no_stress_test(desk, world):
    early = desk.report()
    world.advance("1s")
    look(desk)
    world.advance("7d")
    assert look(desk, "--report", early)["locked_until"] is None


def test_looking_again_adds_nothing_to_the_journal(desk, world):
    look(desk)
    journal = (desk.folder / "week.json").read_text()
    world.advance("23h")
    assert look(desk)["day"] == 0
    assert (desk.folder / "week.json").read_text() == journal


def test_bad_input_names_its_cause_and_spoils_no_journal(desk, tmp_path_factory):
    look(desk)
    journal, other = (desk.folder / "week.json").read_text(), World(tmp_path_factory.mktemp("w"))
    assert "another network" in desk.invalid(*CALIBRATE, "--network", other.network_file)
    assert "between 0 and 100" in desk.invalid(*CALIBRATE, "--drift", "nan")
    assert "does not have the format" in desk.invalid(*CALIBRATE, "--report", "week.json")
    assert "another version" in desk.invalid(*CALIBRATE, "--report", desk.report(version="0.0.1"))
    assert "Check the path" in desk.invalid("calibrate", "--state", desk.key("cc"))
    assert (desk.folder / "week.json").read_text() == journal
