"""A quick batch of the host's crash test, and the faults that it must catch."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.seed.host.crashes import NO_MOUNTS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the crash test needs Linux")


def crashes(*arguments):
    """In a process of its own, since it forks, mounts and patches."""
    command = [sys.executable, "-m", "tests.seed.host.crashes", *arguments]
    root = Path(__file__).parents[3]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def batch():
    return crashes("--histories", "20")


def exercised(batch):
    return set(re.findall(r"^ +[\d,]+  (.+)$", batch.stdout, re.MULTILINE))


def test_a_quick_batch_loses_nothing_exposes_nothing_and_gives_true_results(batch):
    assert batch.returncode == 0, batch.stdout + batch.stderr
    verbs = "remember forget checkpoint seal_file seal_memory spike wake_memory erase_all fork"
    assert exercised(batch) >= {
        *(f"calls of {verb}" for verb in verbs.split()),
        "clock jumps back",
        "clock jumps forward",
        "disks searched after going dark or erasing",
        "holds checked",
        "kills inside SQLite",
        "overlaps of processes",
        "seeds woken on a new host",
    }


def test_the_batch_meets_full_and_read_only_disks(batch):
    if NO_MOUNTS in batch.stdout:
        pytest.skip(NO_MOUNTS)
    assert exercised(batch) >= {"full disks", "read-only disks"}


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        ("dropped-lock", "lost its lock on the catalogue"),
        ("trusted-clock", "acknowledged, and lost"),
        ("memory-not-erased", "(erased, yet readable|memory is live after erase-all)"),
    ],
)
def test_a_planted_fault_is_caught(fault, complaint):
    # Histories change with the product, so this searches and names no number.
    finished = crashes("--plant", fault, "--histories", "200")
    assert finished.returncode == 1
    assert re.search(f"^FAILED .*{complaint}", finished.stdout, re.MULTILINE), finished.stdout
