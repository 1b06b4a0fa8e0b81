"""What the docs claim of live memory's recall and speed."""

import json
import statistics
import sys

import pytest

from conformance.bench import languages, recall
from conformance.bench import memory as speed
from tests.support.evidence import embedding_model, rerank_model, shared

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


@pytest.mark.parametrize(
    ("embedder", "reranker", "least"),
    [
        (str, str, 0.77),
        pytest.param(embedding_model, rerank_model, 0.82, marks=pytest.mark.lengthy),
    ],
)
def test_evidence_recall_on_locomo_is_as_the_docs_say(world, embedder, reranker, least):
    shares = []
    for sample in json.loads(shared("locomo-3.json").read_bytes()):
        memory = world.enrol()[0].memory
        memory.configure(embedding_model=embedder(), rerank_model=reranker())
        shares += recall.shares(sample, recall.by_memory(memory, recall.turns_of(sample)))
    assert statistics.mean(shares) >= least


@pytest.mark.lengthy
@pytest.mark.parametrize("code", ["en", "es", "de", "ru", "tr", "ar", "hi", "el"])
def test_recall_on_xquad_keeps_up_with_bm25_that_is_told_the_language(world, code):
    part = json.loads(shared("xquad-part.json").read_bytes())[code]
    ours = languages.by_memory(world.enrol()[0].memory, part["sentences"])
    theirs = languages.by_bm25(code, part["sentences"])
    assert languages.share(part, ours) >= languages.share(part, theirs) - 0.01


def test_the_benchmark_reports_its_ratios(monkeypatch, capsys):
    arguments = ["bench", "--items", "50", "--megabytes", "2", "--rounds", "1"]
    monkeypatch.setattr(sys, "argv", arguments)
    monkeypatch.setattr(speed, "_QUERIES", 3)
    speed.main()
    assert sum(line.endswith("x") for line in capsys.readouterr().out.splitlines()) == 4
