import asyncio
import operator
import tempfile
from pathlib import Path
from typing import Annotated, TypedDict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langgraph.channels import DeltaChannel
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, StateGraph
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt

from seed.integrations.langgraph import SeedSaver, SeedStore
from seedwire.durations import MINUTE
from seedwire.errors import Invalid
from tests.support.evidence import readable
from tests.support.keeper import PHRASE, open_memory

THREAD = {"configurable": {"thread_id": "chat"}}


def test_the_saver_passes_the_conformance_suite(memory):
    @checkpointer_test(name="SeedSaver")
    async def saver():
        yield SeedSaver(memory)

    results = asyncio.run(validate(saver)).results.values()
    assert [failure for result in results for failure in result.failures] == []
    assert all(result.detected and result.passed for result in results)
    assert sum(result.tests_passed for result in results) >= 81


def test_a_spike_covers_a_graph_which_resumes_after_the_wake(memory, host):
    class State(TypedDict):
        said: Annotated[list, operator.add]

    def ask(state, *, store):
        store.put(("user",), "first", {"text": state["said"][0]})
        return {"said": [interrupt("and?")]}

    store = SeedStore(memory)
    builder = StateGraph(State).add_node(ask).add_edge(START, "ask")
    graph = builder.compile(checkpointer=SeedSaver(memory), store=store)
    graph.invoke({"said": ["Quoxal"]}, THREAD)
    seed = memory.seal().id
    with pytest.warns(UserWarning, match="without memory"):
        assert not graph.get_state(THREAD).values and store.get(("user",), "first") is None
    assert b"Quoxal" not in readable(host)
    memory.wake(seed, PHRASE)
    assert store.get(("user",), "first").value == {"text": "Quoxal"}
    assert asyncio.run(graph.ainvoke(Command(resume="more"), THREAD)) == {
        "said": ["Quoxal", "more"]
    }


def test_pruning_keeps_what_a_delta_channel_is_rebuilt_from(memory):
    def extend(state, writes):
        return [*state, *(entry for write in writes for entry in write)]

    class State(TypedDict):
        said: Annotated[list, DeltaChannel(extend)]

    saver = SeedSaver(memory)
    builder = StateGraph(State).add_node("echo", lambda _: {"said": ["ok"]}).add_edge(START, "echo")
    graph = builder.compile(checkpointer=saver)
    for text in "ab":
        graph.invoke({"said": [text]}, THREAD)
    saver.prune(["chat"])
    assert graph.get_state(THREAD).values == {"said": ["a", "ok", "b", "ok"]}


labels = st.sampled_from(["john_doe", "john-doe", "John_Doe", "%", "john"])
paths = st.lists(labels, max_size=2).map(tuple)
namespaces = st.lists(labels, min_size=1, max_size=3).map(tuple)
patterns = st.none() | st.lists(labels | st.just("*"), max_size=2).map(tuple)
keys, numbers = st.sampled_from(["a", "A", "", "é%"]), st.integers(0, 2)
extras = st.sampled_from([None, "x", True, 1.5, [1, "x"], {"deep": 1}, {"deep": 2, "more": 0}])
values = st.fixed_dictionaries({"n": numbers}, optional={"x": extras})
operators = st.sampled_from(["$eq", "$ne", "$gt", "$gte", "$lt", "$lte"])
filters = st.fixed_dictionaries(
    {}, optional={"n": numbers | st.dictionaries(operators, numbers, min_size=1), "x": extras}
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(namespaces, keys, values), min_size=4, max_size=15),
    st.lists(st.tuples(st.integers(0, 3), st.none() | values), max_size=4),
    st.lists(st.tuples(paths, filters, patterns, patterns, st.none() | numbers), min_size=3),
)
def test_the_store_agrees_with_langgraphs_own(puts, changes, reads):
    def plain(items):
        return [item and (item.namespace, item.key, item.value) for item in items]

    with tempfile.TemporaryDirectory() as root:
        ours, theirs = SeedStore(open_memory(Path(root))), InMemoryStore()
        writes = [*puts, *((*puts[place][:2], value) for place, value in changes)]
        for namespace, key, value in writes:
            batch = [PutOp(namespace, key, value), GetOp(namespace, key)]
            assert plain(ours.batch(batch)) == plain(theirs.batch(batch))
        occupied = InMemoryStore()  # LangGraph's goes on listing a namespace that has been emptied
        occupied.batch([PutOp(*item) for item in plain(theirs.search((), limit=99))])
        for prefix, test, start, end, depth in reads:
            found = plain(ours.search(prefix, filter=test, limit=99))
            expected = plain(theirs.search(prefix, filter=test, limit=99))
            assert found == sorted(expected, key=lambda item: (".".join(item[0]), item[1]))
            assert plain(ours.search(prefix, filter=test, offset=1, limit=2)) == found[1:3]
            listing = {"prefix": start, "suffix": end, "max_depth": depth, "offset": len(prefix)}
            assert ours.list_namespaces(**listing) == occupied.list_namespaces(**listing)


def test_a_query_ranks_by_words(memory):
    store = SeedStore(memory)
    for key, text in enumerate(["Likes tea", "Owns two bicycles", "住在北京"]):
        store.put(("user",), str(key), {"note": {"text": text}})
    for query, key in (("bicycle?", "1"), ("北京", "2")):
        first, *rest = store.search(("user",), query=query)
        assert first.key == key and first.score > 0 and [item.score for item in rest] == [None] * 2


def test_an_expired_value_is_gone_before_any_sweep_and_reading_does_not_revive_it(memory, clock):
    store = SeedStore(memory)
    store.put(("user",), "code", {"n": 1}, ttl=2)
    clock.advance(MINUTE)
    assert store.get(("user",), "code", refresh_ttl=True)
    clock.advance(MINUTE)
    assert store.get(("user",), "code", refresh_ttl=True) is None
    assert store.search(()) == store.list_namespaces() == []


def test_a_bad_operation_fails_its_whole_batch(memory):
    store, good = SeedStore(memory), PutOp(("a", "b"), "key", {"n": 1})
    with pytest.raises(InvalidNamespaceError):
        store.batch([good, GetOp(("a.b",), "key")])
    with pytest.raises(Invalid, match="JSON"):
        store.batch([good, PutOp(("a",), "key", {"n": object()})])
    assert store.search(()) == []
