"""The optional models. Tests of real ones run only where they have been downloaded."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import onnxruntime
import pytest

from seed.memory.items import reranker
from seedwire.errors import Dormant, Invalid
from tests.support.evidence import multilingual_model, rerank_model, texts

WORDS = ["[UNK]", "green"]


@pytest.fixture
def likes_green(tmp_path, monkeypatch):
    """A folder whose graph stands in for a cross-encoder, and counts one word in the second text."""
    folder = tmp_path / "model"
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx" / "model.onnx").touch()
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    model = {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"}
    first, second = ({"Sequence": {"id": id, "type_id": n}} for n, id in enumerate("AB"))
    joined = {"single": [first], "pair": [first, second], "special_tokens": {}}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "model": model,
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "TemplateProcessing", **joined},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    session = SimpleNamespace(
        get_inputs=lambda: [SimpleNamespace(name=n) for n in ("input_ids", "token_type_ids")],
        run=lambda _, feed: [np.array([[(feed["input_ids"] * feed["token_type_ids"]).sum()]])],
    )
    monkeypatch.setattr(onnxruntime, "InferenceSession", lambda *_: session)
    return folder


def test_the_reranker_lifts_what_it_prefers(memory, likes_green):
    for text in ("Tea that is green", "Tea with milk", "Tea, black", "Tea"):
        memory.remember(text)
    assert texts(memory.recall("tea"))[-1] == "Tea that is green"
    assert memory.configure(rerank_model=likes_green).rerank_model == str(likes_green)
    hit = memory.recall("tea")[2]
    assert (hit.text, hit.reasons) == ("Tea that is green", ("words", "reranked"))


def test_the_reranker_sees_only_what_the_agent_may(memory, likes_green, monkeypatch):
    memory.configure(rerank_model=likes_green)
    memory.remember("Tea", speaker="Ana")
    memory.remember("Tea in secret", speaker="Ana", sensitive=True)
    seen = []
    monkeypatch.setattr(reranker.Reranker, "score", lambda _, *pair: seen.append(pair) or 0)
    memory.recall("tea")
    assert seen == [("tea", "Ana: Tea")]


def test_reranking_gives_way_to_going_dark(memory, likes_green, monkeypatch):
    memory.configure(rerank_model=likes_green)
    for text in ("Tea", "More tea"):
        memory.remember(text)
    seen = []
    monkeypatch.setattr(reranker.Reranker, "score", lambda _, *pair: seen.append(pair) or 0)
    monkeypatch.setattr(type(memory._store), "is_closing", property(lambda _: bool(seen)))
    with pytest.raises(Dormant):
        memory.recall("tea")
    assert len(seen) == 1


def test_a_model_for_another_task_is_refused(memory, likes_green):
    with pytest.raises(Invalid, match="gives no embeddings"):
        memory.configure(embedding_model=likes_green)


def test_weights_that_need_the_larger_extra_say_so(memory, tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").touch()
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(Invalid, match="torch is not installed: run `pip install"):
        memory.configure(rerank_model=tmp_path)


@pytest.mark.slow
def test_the_multilingual_embedder_finds_across_languages(memory):
    memory.configure(embedding_model=multilingual_model())
    wanted = {
        "Wo wohnt die Schwester?": "Her sister lives in Berlin",
        "is the dog scared of storms": "Собака боится грозы",
        "board games": "Er spielt jeden Freitag Schach",
    }
    for text in wanted.values():
        memory.remember(text)
    assert {query: memory.recall(query)[0].text for query in wanted} == wanted


@pytest.mark.slow
def test_the_real_reranker_prefers_the_answer():
    model, query = reranker.load(rerank_model()), "Where does her sister live?"
    assert model.score(query, "Her sister moved to Berlin") > model.score(query, "Sister act, live")
