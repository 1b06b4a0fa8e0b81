import json
import subprocess
import sys

from conformance.simulation import batch


def simulate(*arguments):
    command = [sys.executable, "-m", "seedwire.cli", "--json", "simulate", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_quick_batch_keeps_every_promise_under_every_kind_of_fault():
    finished = simulate("--histories", "35", "--jobs", "2")
    report = json.loads(finished.stdout)
    assert (report["failures"], finished.returncode) == ([], 0)
    assert report["exercised"].keys() >= {
        "amendments enacted",
        "batches delivered: StatusMany",
        "batches delivered: SubmitMany",
        "clock jumps",
        "crashes inside a disk operation",
        "disks filled",
        "disks rolled back",
        "effective: Harm Spikes",
        "erased seeds gone after healing",
        "generations certified",
        "lies told",
        "owners who refuse Rest",
        "owners who rest",
        "partitions",
        "releases checked",
        "releases refused",
        "requests delivered late",
        "requests repeated",
        "responses dropped",
        "seeds woken byte for byte after healing",
        "steps run in the middle of a call",
    }


def test_one_number_replays_a_history_byte_for_byte_whatever_ran_before_it():
    *others, after_others = batch.run_many(range(3, 8), jobs=1)
    [alone] = batch.run_many(range(7, 8), jobs=1)
    assert alone == after_others
    assert alone.transcript not in {each.transcript for each in others}


def test_a_single_history_prints_its_steps():
    assert "Owner.seal" in simulate("--first", "7", "--histories", "1").stderr
