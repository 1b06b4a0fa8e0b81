import asyncio

import pytest
from agents import Agent, Model, ModelResponse, RunConfig, Runner, SQLiteSession, Usage
from agents.memory import Session, SessionSettings
from openai.types.responses import ResponseOutputMessage, ResponseOutputText

from seed.integrations.openai_agents import SeedSession
from seedwire.errors import Dormant
from tests.support.keeper import PHRASE


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


class Counter(Model):
    """Answers with the number of items that it was sent."""

    input, meanwhile = (), None

    async def get_response(self, system_instructions, input, *_, **__):
        self.input = input
        if self.meanwhile:
            self.meanwhile()
        text = ResponseOutputText(text=str(len(input)), type="output_text", annotations=[])
        message = ResponseOutputMessage(
            id=f"m{len(input)}",
            content=[text],
            role="assistant",
            status="completed",
            type="message",
        )
        return ModelResponse(output=[message], usage=Usage(), response_id="r")

    def stream_response(self, *_, **__):
        raise NotImplementedError


def turn(agent, session):
    run = Runner.run(agent, "hi", session=session, run_config=RunConfig(tracing_disabled=True))
    return asyncio.run(run).final_output


def test_the_runner_keeps_its_history_until_a_spike_and_after_the_wake(memory):
    session, agent = SeedSession("chat", memory), Agent(name="counter", model=Counter())
    assert isinstance(session, Session)
    assert [turn(agent, session), turn(agent, session)] == ["1", "3"]
    seed = memory.seal().id
    with pytest.warns(UserWarning, match="without memory.*dormant"):
        assert [turn(agent, session), turn(agent, session)] == ["2", "2"]
        assert asyncio.run(session.get_items()) == []
    told, _ = agent.model.input
    assert "dormant" in told["content"] and seed[:12] not in told["content"]
    for call in (session.add_items(said("x")), session.pop_item(), session.clear_session()):
        with pytest.raises(Dormant):
            asyncio.run(call)
    memory.wake(seed, PHRASE)
    assert turn(agent, session) == "5"


@pytest.mark.parametrize("starts_again", [False, True])
def test_a_run_that_a_spike_overtakes_ends_and_writes_to_no_fresh_store(memory, starts_again):
    session, agent = SeedSession("chat", memory), Agent(name="counter", model=Counter())
    turn(agent, session)
    agent.model.meanwhile = lambda: (memory.seal(), starts_again and memory.start())
    with pytest.warns(UserWarning, match="without memory|not saved"):
        assert turn(agent, session) == "3"
    memory.start()
    assert asyncio.run(session.get_items()) == []


def test_the_session_takes_what_the_sdks_own_takes(memory):
    odd = [{"type": "function_call_output", "call_id": "c", "output": "caf\udce9\\\udce9\0"}]

    async def exercise(session):
        await session.add_items([])
        await session.add_items(said("a", "b") + odd)
        return [await session.get_items(limit) for limit in (None, -1, 0, 2, 2**63 - 1)]

    choices = (None, {}, {"limit": 1}, {"limit": -1}, {"limit": "2"}, SessionSettings(limit=0))
    for name, settings in zip(("", " ", *"abcd"), choices, strict=True):
        ours = SeedSession(name, memory, session_settings=settings)
        theirs = SQLiteSession(name, session_settings=settings)
        assert ours.session_settings == theirs.session_settings
        assert asyncio.run(exercise(ours)) == asyncio.run(exercise(theirs))


def test_the_session_behaves_like_the_sdks_own_even_if_the_clock_goes_back(memory, clock):
    async def exercise(session):
        seen = [await session.pop_item()]
        await session.add_items(said(*"abcdefghijkl"))
        clock.advance(-5000)
        await session.add_items(said("m", "é"))
        seen += [await session.get_items(limit) for limit in (None, 0, 3, 99)]
        seen += [await session.pop_item(), await session.get_items()]
        await session.clear_session()
        return [*seen, await session.get_items()]

    other = SeedSession("Chat", memory, session_settings=SessionSettings(limit=1))
    asyncio.run(other.add_items(said("x", "y")))
    expected = asyncio.run(exercise(SQLiteSession("chat")))
    assert asyncio.run(exercise(SeedSession("chat", memory))) == expected
    assert asyncio.run(other.get_items()) == said("y")


@pytest.mark.parametrize("step", [1, 0, -5000])
def test_woken_turns_come_before_those_of_the_fresh_store(memory, clock, step):
    session = SeedSession("chat", memory)
    asyncio.run(session.add_items(said("a", "b")))
    seed = memory.seal().id
    clock.advance(step)
    memory.start()
    asyncio.run(session.add_items(said("c")))
    memory.wake(seed, PHRASE)
    assert asyncio.run(session.get_items()) == said("a", "b", "c")
