"""A graph goes on through a spike, and its thread is whole after the wake."""

import asyncio
import contextvars
import operator
from typing import Annotated, TypedDict

import pytest
from langgraph.channels import DeltaChannel
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

from seed.integrations import notice
from seed.integrations.langgraph import SeedSaver, SeedStore
from seedwire.errors import Dormant
from tests.support.keeper import PHRASE, memory_at

pytestmark = pytest.mark.filterwarnings("ignore:the agent goes on", "ignore:this run is not saved")
THREAD = {"configurable": {"thread_id": "chat"}}


class Chat:
    """Answers "ok" from a subgraph, and notes each message in the store."""

    def __init__(self, memory, how="sync"):
        self.how, self.meanwhile = how, lambda: None

        def note(state, *, store):
            store.put(("user",), "last", {"text": state["messages"][-1].content})
            self.meanwhile()

        inner = StateGraph(MessagesState).add_node("say", lambda _: {"messages": [("ai", "ok")]})
        steps = [("note", note), ("answer", inner.add_edge(START, "say").compile())]
        builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "note")
        self.saver, self.store = SeedSaver(memory), SeedStore(memory)
        self.graph = builder.compile(checkpointer=self.saver, store=self.store)

    def say(self, text):
        given = {"messages": [("user", text)]}
        if self.how == "async":
            return heard(asyncio.run(self.graph.ainvoke(given, THREAD)))
        return heard(self.graph.invoke(given, THREAD, durability=self.how))

    @property
    def history(self):
        return heard(self.graph.get_state(THREAD).values)


def heard(values):
    return " ".join(each.content for each in values.get("messages", ()))


def quoting(memory):
    with memory.records("langgraph thread") as records:
        return [each.key for each in records.scan("chat") if b"Quoxal" in each.value]


@pytest.mark.parametrize("how", ["sync", "async", "exit"])
def test_a_graph_talks_on_with_no_memory_and_writes_nothing(memory, host, keeper, how):
    chat = Chat(memory, how)
    assert (chat.say("a"), notice(memory)) == ("a ok", "")
    seed = memory_at(host, keeper).seal().id  # as another process would
    with pytest.warns(UserWarning, match="without memory.*dormant"):
        assert [chat.say("help"), chat.say("me")] == ["help ok", "me ok"]
    assert "dormant" in notice(memory) and seed[:12] not in notice(memory)
    assert chat.store.search(()) == [] == list(chat.graph.get_state_history(THREAD))
    memory.wake(seed, PHRASE)
    assert chat.store.get(("user",), "last").value == {"text": "a"}
    assert chat.say("b") == "a ok b ok"


def test_what_would_be_a_false_done_raises(memory):
    chat = Chat(memory)
    chat.say("a")
    memory.seal()
    chat.meanwhile = lambda: chat.store.delete(("user",), "last")
    for call in (
        lambda: chat.say("forget that"),
        lambda: chat.store.put(("user",), "key", {}),
        lambda: chat.saver.delete_thread("chat"),
        lambda: chat.graph.update_state(THREAD, {"messages": [("user", "x")]}, "note"),
    ):
        with pytest.raises(Dormant):
            call()


@pytest.mark.parametrize("how", ["sync", "async", "exit"])
def test_a_run_that_a_spike_overtakes_carries_nothing_into_a_fresh_store(memory, how):
    chat = Chat(memory, how)
    chat.say("Quoxal")
    chat.meanwhile = lambda: (memory.seal(), memory.start(), chat.history)
    assert chat.say("b").endswith("b ok")
    assert not quoting(memory)
    chat.meanwhile = lambda: None
    assert chat.say("c") == "c ok"


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_write_that_comes_before_its_checkpoint_is_stored_only_with_it(memory, is_overtaken):
    chat = Chat(memory)
    chat.say("a")
    last = chat.saver.get_tuple(THREAD)
    if is_overtaken:
        memory.seal(), memory.start(), chat.history
    later = {"configurable": last.config["configurable"] | {"checkpoint_id": "later"}}
    chat.saver.put_writes(later, [("messages", "Quoxal")], "task")
    assert not quoting(memory)  # which is what a crash would leave
    chat.saver.put(last.config, last.checkpoint | {"id": "later"}, last.metadata, {})
    assert len(quoting(memory)) == (0 if is_overtaken else 1)


def test_a_write_whose_checkpoint_never_came_leaves_ram_once_memory_is_found_dark(memory):
    chat = Chat(memory)
    chat.say("a")
    chat.saver.put_writes(
        {"configurable": {"thread_id": "chat", "checkpoint_id": "b"}}, [("x", 1)], ""
    )
    assert chat.saver._early.get("chat", "b")
    memory.seal(), chat.history
    assert not chat.saver._early.get("chat", "b")


def test_a_write_to_a_checkpoint_that_another_saver_stored_does_not_wait(memory):
    chat = Chat(memory)
    chat.say("a")
    SeedSaver(memory).put_writes(chat.saver.get_tuple(THREAD).config, [("x", "Quoxal")], "task")
    assert quoting(memory)


@pytest.mark.parametrize("is_async", [False, True])
def test_a_subgraph_whose_parent_is_unsaved_carries_nothing_into_a_fresh_store(memory, is_async):
    def spike(state):
        memory.seal(), memory.start(), graph.get_state(THREAD)

    inner = StateGraph(MessagesState).add_node("ask", lambda _: interrupt("sure?"))
    steps = [("spike", spike), ("inner", inner.add_edge(START, "ask").compile())]
    builder = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "spike")
    graph = builder.compile(checkpointer=SeedSaver(memory))
    given = {"messages": [("user", "Quoxal")]}
    if is_async:
        asyncio.run(graph.ainvoke(given, THREAD, durability="exit"))
    else:
        graph.invoke(given, THREAD, durability="exit")
    assert not quoting(memory)


@pytest.mark.parametrize("traced_by", ["its graph's checkpoint", "the thread's last reading"])
def test_a_save_from_another_context_is_still_traced_to_the_old_store(memory, traced_by):
    chat = Chat(memory)
    chat.say("Quoxal")
    last = chat.saver.get_tuple(THREAD)
    memory.seal(), memory.start()
    config, metadata = THREAD, {}
    if "checkpoint" in traced_by:  # as a subgraph that has found its own state in the fresh store
        chat.say("b")
        config = chat.saver.get_tuple(THREAD).config
        metadata = {"parents": {"": last.checkpoint["id"]}}
    contextvars.Context().run(chat.saver.put, config, last.checkpoint, metadata, {})
    assert not quoting(memory)


def test_a_run_that_began_without_memory_does_not_hide_the_woken_thread(memory):
    chat = Chat(memory)
    chat.say("a")
    seed = memory.seal().id
    chat.meanwhile = lambda: memory.wake(seed, PHRASE)
    assert (chat.say("b"), chat.history) == ("b ok", "a ok")


def test_a_graph_talks_on_while_a_tethered_store_cannot_be_opened(world):
    vault, _ = world.enrol()
    vault.memory.configure(tether=True)
    chat = Chat(vault.memory)
    chat.say("a")
    vault.memory.close()
    names = list(world.nodes)
    world.crash(*names)
    with pytest.warns(UserWarning, match="without memory.*tethered"):
        assert chat.say("b") == "b ok"
    assert "cannot be opened" in notice(vault.memory)
    world.start(*names)
    world.settle()
    assert chat.say("c") == "a ok c ok"


@pytest.mark.parametrize("variant", ["plain", "pruned", "first release", "woken mid-run"])
def test_the_whole_conversation_returns_in_order(memory, variant):
    chat, seeds = Chat(memory), []
    for text in "ab":
        assert chat.say(text) == f"{text} ok"
        if variant == "first release" and not seeds:
            with memory.records("langgraph thread") as records:
                for each in records.scan("chat", '["part"'):
                    records.delete("chat", each.key)
        seeds.append(memory.seal().id)
        memory.start()

    def wake():
        for seed in seeds:
            memory.wake(seed, PHRASE)

    if variant == "woken mid-run":
        chat.meanwhile = lambda: (wake(), chat.history)
    chat.say("c")
    chat.meanwhile = lambda: None
    wake()
    if variant == "pruned":
        chat.saver.prune(["chat"])
    assert chat.history == "a ok b ok c ok"
    chat.say("d")
    assert chat.history == "a ok b ok c ok d ok"


def test_each_kind_of_channel_is_joined_and_a_pending_question_survives(memory):
    def extend(state, writes):
        return [*state, *(entry for write in writes for entry in write)]

    class State(TypedDict):
        added: Annotated[list, operator.add]
        delta: Annotated[list, DeltaChannel(extend)]
        replaced: list
        name: str

    def answer(state):
        said = state["added"][-1]
        word = interrupt("sure?") if said == "b" else "ok"
        return {"added": [word], "delta": [word], "replaced": [said]}

    builder = StateGraph(State).add_node(answer).add_edge(START, "answer")
    graph = builder.compile(checkpointer=SeedSaver(memory))
    graph.invoke({"added": ["a"], "delta": ["a"], "name": "Ann"}, THREAD)
    seed = memory.seal().id
    memory.start()
    graph.invoke({"added": ["b"], "delta": ["b"], "replaced": ["x"]}, THREAD)
    memory.wake(seed, PHRASE)
    assert graph.get_state(THREAD).values["replaced"] == ["x"]
    whole = ["a", "ok", "b", "yes"]
    expected = {"added": whole, "delta": whole, "replaced": ["b"], "name": "Ann"}
    assert graph.invoke(Command(resume="yes"), THREAD) == expected
    assert graph.get_state(THREAD).values == expected
