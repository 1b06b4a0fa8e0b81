"""A run that began before a spike puts nothing into the fresh store, and a later run does."""

import asyncio
import secrets
from types import SimpleNamespace

import pytest
from agents import (
    Agent,
    ModelResponse,
    RunConfig,
    RunContextWrapper,
    Runner,
    RunState,
    Usage,
    function_tool,
)
from agents.memory import OpenAIResponsesCompactionSession
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import RunControl
from openai.types.responses import Response, ResponseCompletedEvent, ResponseFunctionToolCall

from seed.integrations import notice
from seed.integrations.langgraph import SeedSaver, SeedStore
from seed.integrations.openai_agents import SeedSession
from seedwire.errors import Dormant, Invalid
from tests.seed.integrations.test_openai_agents import Counter, said
from tests.support.evidence import texts
from tests.support.keeper import PHRASE, memory_at

pytestmark = pytest.mark.filterwarnings("ignore:the agent goes on", "ignore:this run is not saved")
THREAD = {"configurable": {"thread_id": "chat"}}
UNTRACED = RunConfig(tracing_disabled=True)


@pytest.fixture
def afresh(host, keeper):
    """A spike and a fresh start, as by another process."""
    other = memory_at(host, keeper)
    return lambda: (other.seal(), other.start())


def graph_of(*nodes, saver=None, store=None, **options):
    builder, last = StateGraph(MessagesState), START
    for place, node in enumerate(nodes):
        builder.add_node(str(place), node, **options).add_edge(last, last := str(place))
    return builder.compile(checkpointer=saver, store=store)


def calling(*calls):
    """A node that makes these calls."""

    def node(_):
        for call in calls:
            call()

    return node


@pytest.mark.parametrize("how", ["sync", "async", "no saver", "inner thread", "reused control"])
def test_a_graphs_put_and_remember(memory, afresh, how):
    store, notices = SeedStore(memory), []
    saver = None if how == "no saver" else SeedSaver(memory)
    meanwhile, control = [afresh], RunControl() if how == "reused control" else None

    def read(_):
        if not saver:
            store.get(("user",), "friend")

    def write(state):
        store.put(("user",), "friend", {"name": (text := state["messages"][0].content)})
        notices.append(notice(memory))
        memory.remember(text)

    def inner(state):
        graph_of(write, saver=saver).invoke(state, {"configurable": {"thread_id": "inner"}})

    last = inner if how == "inner thread" else write
    graph = graph_of(read, lambda _: calling(*meanwhile)(_), last, saver=saver, store=store)

    def say(text):
        given = {"messages": [("user", text)]}
        if how == "async":
            return asyncio.run(graph.ainvoke(given, THREAD))
        return graph.invoke(given, THREAD, control=control)

    with pytest.raises(Dormant, match="this run"):
        say("Quoxal")
    assert (store.search(()), memory.items(), list(SeedSaver(memory).list(None))) == ([], [], [])
    memory.remember("The program's own")
    meanwhile.clear()
    say("Bo")
    assert store.get(("user",), "friend").value == {"name": "Bo"}
    assert texts(memory.items()) == ["Bo", "The program's own"]
    assert [bool(each) for each in notices] == [True, False]


def test_every_way_to_add_words_is_closed_to_an_overtaken_run(memory, afresh, host, keeper):
    def put():
        with memory.records("mine") as records:
            records.put("scope", "key", b"Quoxal")

    def write(_):
        for call in (
            put,
            lambda: memory.cm2.create("Quoxal"),
            lambda: memory.knowtext.update("Identity: Quoxal"),
            lambda: memory.consolidations.propose_summary([memory.items()[0].id], "Quoxal"),
            lambda: memory_at(host, keeper).remember("Quoxal"),
        ):
            with pytest.raises(Dormant, match="this run"):
                call()

    steps = graph_of(calling(), write, saver=SeedSaver(memory)).stream({"messages": []}, THREAD)
    next(steps)
    afresh()
    memory.remember("Likes tea")
    assert list(steps) == [{"1": None}]


def test_a_link_to_the_home_is_the_same_memory(memory, afresh, tmp_path_factory, host, keeper):
    (link := tmp_path_factory.mktemp("links") / "home").symlink_to(host)
    node = calling(afresh, lambda: memory_at(link, keeper).remember("Quoxal"))
    with pytest.raises(Dormant, match="this run"):
        graph_of(node, saver=SeedSaver(memory)).invoke({"messages": []}, THREAD)


def test_a_run_that_began_in_the_dark_remembers_nothing_later(memory):
    memory.remember("Likes tea")
    memory.seal()
    node = calling(memory.start, lambda: memory.remember("Quoxal"))
    with pytest.raises(Dormant, match="this run"):
        graph_of(node, saver=SeedSaver(memory)).invoke({"messages": []}, THREAD)


def test_a_run_keeps_its_store_through_a_failed_call_a_forget_and_a_wake(memory):
    def node(_):
        with pytest.raises(Invalid):
            memory.remember("Likes tea", came_from=["0" * 24])
        memory.forget(memory.remember("Likes coffee").id)
        memory.wake(memory.seal().id, PHRASE)
        memory.remember("Likes tea")

    graph_of(node).invoke({"messages": []})
    assert texts(memory.items()) == ["Likes tea"]


class Caller(Counter):
    """Calls the agent's tool with the last thing that the person said, and then answers."""

    async def get_response(self, system_instructions, input, *rest, **named):
        answer = await super().get_response(system_instructions, input, *rest, **named)
        if input[-1].get("role") != "user":
            return answer
        call = ResponseFunctionToolCall(
            type="function_call",
            name="note",
            call_id=secrets.token_hex(4),
            arguments=f'{{"input": "{input[-1]["content"]}"}}',
        )
        return ModelResponse(output=[call], usage=Usage(), response_id=None)

    async def stream_response(self, system_instructions, input, *_, **__):
        output = (await self.get_response(system_instructions, input)).output
        response = Response.model_construct(id="r", output=output, usage=None)
        yield ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


def once(model, call):
    def first():
        model.meanwhile = None
        call()

    model.meanwhile = first


def noting(memory, **options):
    @function_tool(**options)
    def note(input: str) -> str:
        return memory.remember(input).id

    return Agent(name="noting", model=Caller(), tools=[note])


def talk(agent, given, session, **options):
    return asyncio.run(Runner.run(agent, given, session=session, run_config=UNTRACED, **options))


def reloaded(agent, state, **options):
    return asyncio.run(RunState.from_string(agent, state.to_string(), **options))


def approved(state):
    state.approve(state.get_interruptions()[0])
    return state


@pytest.mark.parametrize("how", ["plain", "nested", "streamed"])
def test_an_agents_tool(memory, afresh, how):
    agent, session = noting(memory), SeedSession("chat", memory)
    if how == "nested":
        agent = Agent(name="outer", model=Caller(), tools=[agent.as_tool("note", "")])

    async def say(text, session):
        if how != "streamed":
            return await Runner.run(agent, text, session=session, run_config=UNTRACED)
        run = Runner.run_streamed(agent, text, session=session, run_config=UNTRACED)
        return [event async for event in run.stream_events()]

    async def program():  # one task, so that what a run leaves in its context would show
        once(agent.model, afresh)
        await say("Quoxal", session)
        assert memory.items() == [] == await session.get_items()
        memory.remember("The program's own")
        await say("Cy", None)
        await say("Bo", session)

    asyncio.run(program())
    assert texts(memory.items()) == ["Bo", "Cy", "The program's own"]


@pytest.mark.parametrize("is_overtaken", [False, True])
@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("how", ["plain", "nested", "streamed", "wrapped", "no session"])
def test_a_run_that_waited_for_approval_keeps_its_store(
    memory, afresh, how, is_saved, is_overtaken
):
    agent = noting(memory, needs_approval=True)
    if how == "nested":
        agent = Agent(name="outer", model=Caller(), tools=[agent.as_tool("note", "")])
    if how == "no session":
        once(agent.model, memory.items)

    async def run(given):
        session = None if how == "no session" else SeedSession("chat", memory)
        if how == "wrapped":
            session = OpenAIResponsesCompactionSession(
                "chat", session, client=SimpleNamespace(), should_trigger_compaction=lambda _: False
            )
        if how != "streamed":
            return await Runner.run(agent, given, session=session, run_config=UNTRACED)
        result = Runner.run_streamed(agent, given, session=session, run_config=UNTRACED)
        async for _ in result.stream_events():
            pass
        return result

    memory.remember("Likes tea")
    state = asyncio.run(run("Quoxal")).to_state()
    if is_saved:
        state = reloaded(agent, state)
    if is_overtaken:
        afresh()
    assert asyncio.run(run(approved(state))).final_output
    assert texts(memory.items()) == ([] if is_overtaken else ["Quoxal", "Likes tea"])
    turns = asyncio.run(SeedSession("chat", memory).get_items())
    assert len(turns) == (0 if is_overtaken or how == "no session" else 4)


def test_a_wrapper_that_the_program_passes_again_begins_a_new_run(memory, afresh):
    agent, session, wrapper = noting(memory), SeedSession("chat", memory), RunContextWrapper(None)
    talk(agent, "Quoxal", session, context=wrapper)
    afresh()
    talk(agent, "Bo", session, context=wrapper)
    assert texts(memory.items()) == ["Bo"]
    assert len(asyncio.run(session.get_items())) == 4


def test_a_state_that_is_loaded_into_the_programs_wrapper_keeps_its_store(memory, afresh):
    agent, session = noting(memory, needs_approval=True), SeedSession("chat", memory)
    wrapper = RunContextWrapper({})
    state = talk(agent, "Quoxal", session, context=wrapper).to_state()
    afresh()
    talk(agent, approved(reloaded(agent, state, context_override=wrapper)), session)
    assert memory.items() == [] == asyncio.run(session.get_items())


@pytest.mark.parametrize("is_saved", [False, True])
def test_the_wrapper_of_a_resumed_run_begins_a_new_run(memory, afresh, is_saved):
    agent, session = noting(memory, needs_approval=True), SeedSession("chat", memory)
    state = talk(agent, "Quoxal", session).to_state()
    if is_saved:
        state = reloaded(agent, state, context_override=RunContextWrapper({}))
    wrapper = talk(agent, approved(state), session).context_wrapper
    afresh()
    talk(noting(memory), "Bo", session, context=wrapper)
    assert texts(memory.items()) == ["Bo"]
    assert len(asyncio.run(session.get_items())) == 4


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_resumed_run_saves_no_answer_to_a_call_that_it_could_not_save(memory, is_saved):
    agent, seeds = noting(memory, needs_approval=True), []
    first, second = SeedSession("chat", memory), SeedSession("chat", memory)
    once(agent.model, lambda: seeds.append(memory.seal().id))
    state = talk(agent, "Quoxal", first).to_state()
    memory.wake(seeds[0], PHRASE)
    talk(agent, approved(reloaded(agent, state) if is_saved else state), second)
    assert texts(memory.items()) == ["Quoxal"]
    assert asyncio.run(second.get_items()) == said("Quoxal")


@pytest.mark.parametrize("is_overtaken", [False, True])
def test_a_run_that_was_stopped_after_a_turn_keeps_its_store(memory, afresh, is_overtaken):
    agent, chat = noting(memory), Compacting(memory)
    chat.session.should_trigger_compaction = lambda _: False

    async def stopped():
        result = Runner.run_streamed(agent, "Quoxal", session=chat.session, run_config=UNTRACED)
        once(agent.model, lambda: result.cancel(mode="after_turn"))
        async for _ in result.stream_events():
            pass
        return result.to_state()

    state = asyncio.run(stopped())
    if is_overtaken:
        afresh()
    talk(agent, state, chat.session)
    assert len(chat.history) == (0 if is_overtaken else 4)


class Compacting:
    """An agent whose session the SDK compacts after each turn, through a stand-in for its vendor."""

    def __init__(self, memory):
        self.inner, self.meanwhile = SeedSession("chat", memory), lambda: None
        self.agent = Agent(name="counter", model=Counter())
        self.session = OpenAIResponsesCompactionSession(
            "chat",
            self.inner,
            client=SimpleNamespace(responses=self),
            compaction_mode="input",
            should_trigger_compaction=lambda _: True,
        )

    async def compact(self, model, input):
        self.meanwhile()
        words = [each["content"] for each in input if each.get("role") == "user"]
        return SimpleNamespace(output=said(" ".join(words)))

    def say(self, text):
        talk(self.agent, text, self.session)

    @property
    def history(self):
        return asyncio.run(self.inner.get_items())


@pytest.mark.parametrize("during", ["the answer", "the compaction"])
def test_a_wrapped_session(memory, afresh, during):
    chat = Compacting(memory)
    chat.say("Quoxal")
    once(chat.agent.model if during == "the answer" else chat, afresh)
    chat.say("b")
    chat.meanwhile = lambda: None
    assert chat.history == []
    chat.say("c"), chat.say("d")
    assert chat.history == said("c d")


@pytest.mark.parametrize("is_dark", [False, True])
def test_a_compaction_by_hand_brings_no_cached_turn_into_a_fresh_store(memory, afresh, is_dark):
    chat = Compacting(memory)
    if is_dark:
        memory.remember("Likes tea"), memory.seal()
    chat.say("Quoxal")
    memory.start() if is_dark else afresh()
    with pytest.raises(Invalid, match="new SeedSession"):
        asyncio.run(chat.session.run_compaction())
    assert chat.history == []


def test_a_wrapped_session_talks_on_in_the_dark_and_loses_nothing(memory):
    chat, seeds = Compacting(memory), []
    chat.say("a")
    chat.meanwhile = lambda: seeds or seeds.append(memory.seal().id)
    chat.say("b"), chat.say("help")
    memory.wake(seeds[0], PHRASE)
    chat.say("c")
    assert chat.history == said("a b c")


def test_an_overtaken_run_does_not_clear_the_fresh_history(memory, afresh):
    session = SeedSession("chat", memory)

    @function_tool(failure_error_function=None)
    async def note(input: str) -> None:
        with pytest.raises(Dormant, match="this run"):
            await session.clear_session()

    once((agent := Agent(name="clearing", model=Caller(), tools=[note])).model, afresh)
    talk(agent, "Quoxal", session)


def test_compacting_in_a_fresh_store_leaves_the_dormant_turns(memory):
    chat = Compacting(memory)
    chat.say("a")
    seed = memory.seal().id
    memory.start()
    chat.say("b")
    memory.wake(seed, PHRASE)
    assert chat.history == said("a", "b")
