"""A network of the first release upgrades one node at a time, while its hosts go on working."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.harness import COMMAND, PATIENCE, Net, Person, ok, until

FIRST_RELEASE = "047dccf"
ROOT = Path(__file__).parents[2]


@pytest.fixture
def released(tmp_path):
    """Runs a command line of the first release, which is built from this repository's history."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history of the first release")
    (source := tmp_path / "source").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=source, check=True)
    install = "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"
    subprocess.run([sys.executable, "-m", "pip", *install, tmp_path / "site", source], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}

    def run(*arguments, parse=json.loads):
        command = [*COMMAND, *map(str, arguments), "--json"]
        done = subprocess.run(command, env=environment, capture_output=True, timeout=PATIENCE)
        assert done.returncode == 0, done.stderr
        return parse(done.stdout)

    return run


def amend(released, net):
    def council(role, *arguments):
        keys = "--network", net.network_file, "--key", net.key_file(role)
        return released("council", *arguments, *keys)

    reasons = "--rationale", "Repairs are slow.", "--rollback-plan", "Set it back."
    motion = council("cc", "propose", "--set", "repair_after=12h", *reasons)["motion"]
    council("pc", "approve", motion)
    until(lambda: is_amended(released, net))


def is_amended(run, net):
    return "repair_after" in json.dumps(run("council", "changelog", "--network", net.network_file))


def test_nothing_is_lost_and_statements_work_throughout(released, tmp_path):
    released("sandbox", "up", tmp_path / "net", "--time-lock", "1s", "--set", "change_delay=1s")
    net = Net(tmp_path / "net")
    try:
        assert "--always" not in released(
            "rest", "--help", parse=bytes.decode
        )  # it is the old code
        home, card = ("--home", tmp_path / "old"), ("--phrase-file", tmp_path / "card")
        released("init", "--network", net.network_file, "--card", card[1], *home)

        def sealed(data):
            (tmp_path / "file").write_bytes(data)
            return released("seal", tmp_path / "file", *home)["id"]

        waking, doomed = sealed(b"asked for before"), [sealed(b"doomed") for _ in net.names]
        released("memory", "remember", "Prefers mornings", *home)
        memory = released("memory", "seal", *home)["id"]
        until(lambda: released("sync", *home) == {"pending": 0})
        amend(released, net)
        request = released("wake", "request", waking, *card, *home)["request"]

        for name, seed in zip(net.names, doomed, strict=True):
            net.stop(name)
            assert released("hold", seed, *home)["effective"]
            net.heal()  # which starts it with the present code
            assert released("revoke", seed, *home)["effective"]
            assert released("erase", seed, "--yes", *card, *home)["final"]

        net.approve(request)
        person = Person(net, tmp_path / "new")
        person.home, person.with_phrase = home[1], card
        person.sync()
        states = [each["state"] for each in person.ok("list")["seeds"]]
        assert states == ["placed", *["erased"] * len(doomed), "placed"]
        person.await_shut(waking)
        assert person.read(waking) == b"asked for before"
        person.open_gates(memory)
        person.ok("memory", "wake", memory, *card)
        assert person.ok("memory", "recall", "mornings")["hits"][0]["text"] == "Prefers mornings"
        assert is_amended(ok, net)
    finally:
        net.stop(*net.names, kill=True)
