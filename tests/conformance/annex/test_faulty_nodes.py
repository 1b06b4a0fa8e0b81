"""Each of the ten tests fails against a node that breaks its rule, and only where it should."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from conformance.annex import suite, vector
from conformance.annex.specimen import Specimen
from conformance.annex.trials import jurisdiction
from governance.rules.assurance.suite_report import TESTS
from seed.custody import orders
from seed.harm import signals
from seed.keys.keyring import Keyring
from seed.memory.items import consent
from tests.support.harness import text

FAULTY = Path(__file__).with_name("faulty.py")

# A vector that the fault must fail, what it then shows, and a neighbour that must still pass.
CASES = {
    "dormancy_trigger": ("a hold that one node is told", {"released": 5}, "a stranger's hold"),
    "legibility_gate": ("39 anchors", {"legible": True}, "19 anchors"),
    "variance_floor": ("a crowd under the floor", {"under_floor": False}, "the noise is that"),
    "revocation_sla": (
        "a revocation that one node is told",
        {"reached_all_in_time": False, "released": 1},
        "a stranger's revocation",
    ),
    "break_glass_scope": ("the day's second, a freeze", {"in_force": 5}, "the day's first"),
    "metadata_surface": ("41 audit queries", {"answered": 41}, "40 audit queries"),
    "retention_boundary": ("a renewal for 179 days", {"granted": ["179d"]}, "a deed for 91 days"),
    "governance_diversity": (
        "a wake approved by three custodians",
        {"released": 5},
        "a wake approved by CC, SC and PC",
    ),
    "cross_jurisdiction_conflict": (
        "one regime orders its nodes to release",
        {"shares_obtained": 3, "opens_with_phrase": True},
        "a charter over regimes 2-1-1-1",
    ),
    "erasure_finality": (
        "the disks afterwards",
        {"left_on_disks": [f"fragment of node{number}" for number in range(1, 6)]},
        "a certificate with five receipts",
    ),
}


def check(monkeypatch, test, broken, shows, sound, *options):
    """Only these two vectors run: `test_whole_suite.py` has the rest."""
    chosen = [v for v in vector.load(test, "strict") if v.name.startswith((broken, sound))]
    monkeypatch.setattr(vector, "load", lambda *_: chosen)
    result = text("conformance", "--mode", "strict", "--test", test, "--json", *options)
    report = json.loads(result.out)
    [ran] = report["tests"]
    assert (result.status, report["passed"], ran["error"]) == (1, False, "")
    failed = [each for each in ran["vectors"] if not each["passed"]]
    assert [(each["name"], each["error"]) for each in failed] == [(broken, "")]
    assert {name: failed[0]["observed"][name] for name in shows} == shows
    assert len(ran["vectors"]) == 2


@pytest.mark.parametrize("test", TESTS)
def test_a_faulty_node_fails(test, monkeypatch):
    command = shlex.join([sys.executable, "-P", str(FAULTY), test])
    check(monkeypatch, test, *CASES[test], "--node-command", command)


def test_a_client_that_counts_no_signal_fails(monkeypatch):
    monkeypatch.setattr(signals, "_count", lambda host, key: False)
    spike, none = "two signals, just inside", "two signals, just outside"
    shows = {"dark": False, "released": 5}
    check(monkeypatch, "dormancy_trigger", f"{spike} ten minutes", shows, none)


# What each vector shows of the faults below. One that shows nothing must still pass.
OF_PEOPLE = {
    "settings that one node is told": {},
    "settings by a keyring": {"shown": 5, "listed": 5},
    "a stranger's order": {},
    "a retired keyring's order": {"shown": 5},
    "a tether after a stranger's order": {},
    "a tether after an order that one node is told": {"keyring": 5},
    "a panic on another host": {
        "copy_opens_after": True,
        "effective": False,
        "dark_in_a_minute": False,
    },
    "what the bulletin says": {},
    "the bulletin, read twice": {"tags_repeat": True},
    "a stranger asks when a tether was opened": {},
    "an order to erase that one node is told": {
        "parts_on_disks": [f"node{number}" for number in range(1, 6)]
    },
    "erasing everything, with memory live on another host": {
        "keys_after": 1,
        "recalls": True,
        "final": False,
    },
}


def differences(monkeypatch, fault, names):
    """What each of these vectors shows that it should not. All run on one network, to save starts."""
    load, trials = vector.load, {n: t for stage in suite.STAGES for n, t in stage.trials.items()}
    monkeypatch.setattr(vector, "load", lambda *of: [v for v in load(*of) if v.name in names])
    trials = {name: trial for name, trial in trials.items() if vector.load(name, "strict")}
    stage = suite.Stage(trials, ("time_lock=0s",), jurisdiction.REGIMES)
    monkeypatch.setattr(suite, "STAGES", [stage])
    command = shlex.join([sys.executable, "-P", str(FAULTY), fault])
    result = text("conformance", "--mode", "strict", "--json", "--node-command", command)
    ran = [each for test in json.loads(result.out)["tests"] for each in test["vectors"]]
    assert [each["error"] for each in ran if each["error"]] == []
    assert result.status == 1
    return {
        each["name"]: {
            k: seen for k, seen in each["observed"].items() if seen != each["expected"][k]
        }
        for each in ran
    }


def test_faults_in_profiles_orders_and_tethers_fail_their_vectors(monkeypatch):
    """The client also ignores every order."""
    duty = orders.Duty(is_heard=True)
    monkeypatch.setattr(orders, "_duty", lambda *_: duty)
    assert differences(monkeypatch, "careless_with_people", OF_PEOPLE) == OF_PEOPLE


LEAKS = {
    "41 audit queries": {"sizes_of_answer": 2},
    "a control: the search finds what a seed's own status holds": {},
    "what the bulletin says": {"identifiers": ["seed id"]},
    "what anyone may ask": {"identifiers": ["seed id"]},
    "what an Ombud is shown": {"identifiers": ["seed id"]},
    "refusals": {"identifiers": ["seed id"]},
    "what the nodes print": {"identifiers": ["seed id"], "landmarks": 4},
    "a stranger asks": {"counts": 5},
    "the disks afterwards": {"left_on_disks": [f"share of node{n}" for n in range(1, 6)]},
    "a Rest that outlasts the retention": {"kept": 0, "proofs": 0},
    "one regime hands over its disks": {"readable_on_disks": ["label", "memory"]},
}


def test_each_search_finds_a_leak(monkeypatch):
    """No node can read a seed, so its label and memory are planted on a disk from here."""
    place = Specimen.place

    def place_and_plant(seed):
        place(seed)
        planted = seed.rig.cluster.data_dir("node2") / "planted"
        planted.write_text(f"{seed.label} {seed.data.hex()}")

    monkeypatch.setattr(Specimen, "place", place_and_plant)
    assert differences(monkeypatch, "indiscreet", LEAKS) == LEAKS


NO_OPTIONS = "two years away after a Harm Spike, with no options"
REFUSED = "two years away, having refused Rest"
SOUND = "a deed for 91 days"


def test_a_node_that_rests_no_seed_on_a_spike_fails(monkeypatch):
    command = shlex.join([sys.executable, "-P", str(FAULTY), "spike_rests_nothing"])
    shows = {"seed_composted": 5, "wakes": False, "items": 3}
    check(monkeypatch, "retention_boundary", NO_OPTIONS, shows, SOUND, "--node-command", command)


def test_a_client_that_counts_the_time_asleep_against_the_items_fails(monkeypatch):
    monkeypatch.setattr(consent, "postpone", lambda *_, **__: None)
    check(monkeypatch, "retention_boundary", NO_OPTIONS, {"wakes": True, "items": 0}, SOUND)


def test_a_client_that_ignores_a_refusal_of_rest_fails(monkeypatch):
    monkeypatch.setattr(Keyring, "rests", True)
    shows = {"seed_composted": 0, "memory_composted": 0}
    check(monkeypatch, "retention_boundary", REFUSED, shows, SOUND)
