"""Commands that are stopped by a signal."""

import json
import signal
import subprocess
import sys

import pytest

from tests.support.harness import PATIENCE

# The command line, which sends itself a signal just before it deletes the file `second`.
_SIGNALLED = """
import os, signal, sys
from seedwire.cli import main

number, unlink = int(sys.argv.pop(1)), os.unlink
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, getattr(signal, sys.argv.pop(1)))

def interrupted(name, **options):
    if name == "second":
        signal.raise_signal(number)
    unlink(name, **options)

os.unlink = interrupted
main.main()
"""


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    for name in ("first", "second"):
        (tmp_path / "notes" / name).write_text(name)
    return tmp_path / "notes"


def seal(person, notes, number, *options, hangup="SIG_DFL"):
    line = int(number), hangup, "--home", person.home, "seal", notes, "--remove", "--force"
    command = [sys.executable, "-c", _SIGNALLED, *map(str, line), *options]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize(
    ("number", "status"),
    [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM), (signal.SIGHUP, -signal.SIGHUP)],
)
def test_a_stopped_removal_has_named_its_seed(person, notes, number, status):
    result = seal(person, notes, number)
    (seed,) = person.ok("list")["seeds"]
    assert (result.returncode, result.stdout) == (status, seed["id"] + "\n")
    assert f"the seed {seed['id']} is whole" in result.stderr
    assert list(notes.iterdir()) == [notes / "second"]


def test_under_json_a_killed_removal_has_named_it_on_stderr(person, notes):
    result = seal(person, notes, signal.SIGKILL, "--json")
    (seed,) = person.ok("list")["seeds"]
    assert (result.stdout, seed["id"] in result.stderr) == ("", True)


def test_an_ignored_hangup_stays_ignored(person, notes):
    result = seal(person, notes, signal.SIGHUP, "--json", hangup="SIG_IGN")
    assert json.loads(result.stdout)["removed"]
    assert not notes.exists()


def test_another_link_means_that_the_source_is_not_removed(person, notes):
    (person.folder / "other").hardlink_to(notes / "first")
    result = person.text("seal", notes, "--remove", "--force", "--json")
    assert not json.loads(result.out)["removed"]
    assert "other hard links" in result.err
