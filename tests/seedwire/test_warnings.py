"""A command's warnings are for its user, whatever Python was told to do with a program's."""

import subprocess
import sys

import pytest

COMMAND = """
import threading, warnings
from seedwire.cli import main

def errand():
    threading.main_thread().join()
    warnings.warn("the request could not be closed")

def command(*_):
    warnings.warn("an amendment is in force")
    threading.Thread(target=errand).start()
    return 0

main._run = command
main.main()
"""


@pytest.mark.parametrize("action", ["ignore", "error"])
def test_no_filter_hides_a_warning_or_makes_it_a_crash(action):
    done = subprocess.run(
        [sys.executable, "-W", action, "-c", COMMAND], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr.splitlines()) == (
        0,
        ["warning: an amendment is in force", "warning: the request could not be closed"],
    )
