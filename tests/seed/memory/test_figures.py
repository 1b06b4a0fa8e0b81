"""What the docs claim of live memory's start-up, recall and speed."""

import json
import statistics
import subprocess
import sys

import pytest

from conformance.bench import memory as speed
from conformance.bench import recall
from tests.support.evidence import embedding_model, shared

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


def test_importing_the_sdk_or_the_seal_command_loads_no_store_and_no_extra():
    code = "import sys, seed, seed.commands.seal; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"sqlcipher3", "prov", "numpy", "onnxruntime", "mcp", "langgraph", "agents"}
    assert "seed.vault" in loaded and heavy.isdisjoint(loaded)


@pytest.mark.parametrize(("model", "target"), [(str, 0.66), (embedding_model, 0.72)])
def test_evidence_recall_on_locomo_meets_its_target(world, model, target):
    shares = []
    for sample in json.loads(shared("locomo-3.json").read_bytes()):
        memory = world.enrol()[0].memory
        memory.configure(embedding_model=model())
        shares += recall.shares(sample, recall.by_memory(memory, recall.turns_of(sample)))
    assert statistics.mean(shares) >= target


def test_the_benchmark_reports_its_ratios(monkeypatch, capsys):
    arguments = ["bench", "--items", "50", "--megabytes", "2", "--rounds", "1"]
    monkeypatch.setattr(sys, "argv", arguments)
    monkeypatch.setattr(speed, "_QUERIES", 3)
    speed.main()
    assert sum(line.endswith("x") for line in capsys.readouterr().out.splitlines()) == 4
