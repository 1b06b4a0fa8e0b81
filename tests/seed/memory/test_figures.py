"""What the docs claim of live memory's recall and speed."""

import json
import statistics
import sys

import pytest

from conformance.bench import memory as speed
from conformance.bench import recall
from tests.support.evidence import embedding_model, shared

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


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
