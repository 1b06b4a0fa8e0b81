"""A node always stops, whichever of its threads takes the signal and whatever hangs."""

import signal
import subprocess
import sys

import pytest

from conformance.cluster import Cluster
from tests.support.harness import PATIENCE

# A node. Once its main thread is asleep, another thread takes the signal.
_NODE = """
import signal, sys, threading, time
from seedwire.cli import main
from shardnode.process import runtime, service

number = int(sys.argv.pop(1))
signal.signal(signal.SIGHUP, signal.SIG_DFL)

def is_asleep():
    frame, names = sys._current_frames()[threading.main_thread().ident], []
    while frame:
        names, frame = [*names, frame.f_code.co_name], frame.f_back
    return names[:3] == ["wait", "wait", "serve"]

def take_signal():
    while not is_asleep():
        time.sleep(0.05)
    time.sleep(0.2)
    signal.raise_signal(number)

{fault}
threading.Thread(target=take_signal, daemon=True).start()
main.main()
"""


def run_node(folder, number, fault=""):
    net = Cluster.create(folder / "net", 5, "pragmatic", ())
    line = int(number), "node", "run", net.data_dir("node1"), "--network", net.network_file
    command = [sys.executable, "-P", "-c", _NODE.format(fault=fault), *map(str, line)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_that_another_thread_takes_stops_it_cleanly(tmp_path, number):
    node = run_node(tmp_path, number)
    assert node.returncode == 0, node.stderr
    assert node.stderr.endswith("stopped\n")


@pytest.mark.parametrize(
    "hang",
    ["threading.Event().wait()", "__import__('ctypes').PyDLL(None).sleep(3600)"],
    ids=["waiting", "holding the interpreter"],
)
def test_it_ends_even_if_stopping_hangs(tmp_path, hang):
    fault = f"service._LAST_STEPS = 0; runtime.Runtime.stop = lambda *_: {hang}"
    node = run_node(tmp_path, signal.SIGTERM, fault)
    assert node.returncode == 1
    assert "stopping: calls under way" in node.stderr
    assert "Traceback" not in node.stderr
