"""The Spin models hold on small instances, and each planted flaw breaks the property that it should."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("spin") and shutil.which("gcc")),
        reason="Spin or gcc is absent: apt install spin gcc libc6-dev",
    ),
]

# Each instance, with the marked states that it is too small to come to.
SOUND = {
    "recovery": [],
    "moves N=3 ORDERS=2 FAULTS=0": [],
    "moves N=5 ORDERS=1 FAULTS=1": ["an unfinished order is set aside"],
    "voting NODES=3": [],
    "voting NODES=4 LIARS=1": [],
    "voting NODES=4 RESTORES=1 ROUNDS=1": ["a confirmed leader loses"],
}

# Each is an instance from above with one switch more.
PLANTED = {
    "recovery UNMASKED": "shares_stay_secret",
    "recovery SAME_MASKS": "shares_stay_secret",
    "recovery UNCHECKED_SUM": "shares_are_true",
    "recovery STORE_AFTER_ERASURE": "erasure_is_final",
    "moves N=5 ORDERS=1 FAULTS=1 DROP_ON_PARTIAL": "no_share_is_dropped_too_soon",
    "moves N=3 ORDERS=2 FAULTS=0 UNRECORDED_ORDER": "erasure_is_final",
    "moves N=3 ORDERS=2 FAULTS=0 BARE_DROP": "erasure_is_final",
    "voting NODES=3 VOTE_AT_ONCE": "voting_can_finish",
    "voting NODES=3 IGNORE_LEADER": "voting_can_finish",
    "voting NODES=3 CONFIRM_LATE": "voting_can_finish",
    "voting NODES=4 LIARS=1 HALF_IS_ENOUGH": "one_charter",
}


@pytest.fixture
def search(tmp_path):
    """Builds and runs the verifier of an instance, and returns what it printed."""

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def search(instance):
        model, *switches = instance.split()
        for source in HERE.glob("*.pml"):
            shutil.copy(source, tmp_path)
        run("spin", "-a", *(f"-D{each}" for each in switches), f"{model}.pml")
        run("gcc", "-w", "-DSAFETY", "-DNOREDUCE", "-DMEMLIM=512", "-o", "pan", "pan.c")
        return run("./pan", "-w20")

    return search


def violated(output):
    return re.findall(r"^pan:\d+: assertion violated +(\w+)", output, re.MULTILINE)


@pytest.mark.parametrize("instance", SOUND)
def test_a_model_holds_in_every_state_and_reaches_the_marked_ones(search, tmp_path, instance):
    output = search(instance)
    assert "Full statespace search" in output
    assert re.search(r"errors: 0$", output, re.MULTILINE), output
    assert not re.search("Search not completed|depth too small|out of memory|MEMLIM", output)
    marked = set(re.findall(r'"reached: %s\\n", "(.*?)"', (tmp_path / "pan.m").read_text()))
    reached = set(re.findall("^reached: (.*)", output, re.MULTILINE))
    assert reached
    assert marked == reached | set(SOUND[instance])
    assert reached.isdisjoint(SOUND[instance])


@pytest.mark.parametrize("instance", PLANTED)
def test_a_planted_flaw_breaks_its_property(search, instance):
    assert instance.rpartition(" ")[0] in SOUND
    assert violated(search(instance)) == [PLANTED[instance]]


@pytest.mark.parametrize("fault", ["LIARS=1", "RESTORES=1"])
def test_one_node_that_votes_twice_can_fork_an_odd_number_of_nodes(search, fault):
    """A limit of the protocol, which the docs state."""
    assert violated(search(f"voting NODES=3 ROUNDS=1 SAFETY_ONLY {fault}")) == ["one_charter"]


def test_every_flaw_that_a_model_lists_is_tried():
    listed = {
        (source.stem, flaw)
        for source in HERE.glob("*.pml")
        for flaw in re.findall(
            r"^     ([A-Z_]+) ", source.read_text().partition("Planted")[2], re.M
        )
    }
    assert listed == {(each.split()[0], each.split()[-1]) for each in PLANTED}
