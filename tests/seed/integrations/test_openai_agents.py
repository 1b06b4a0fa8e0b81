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

    async def get_response(self, system_instructions, input, *_, **__):
        text = ResponseOutputText(text=str(len(input)), type="output_text", annotations=[])
        message = ResponseOutputMessage(
            id=f"m{len(input)}",
            content=[text],
            role="assistant",
            status="completed",
            type="message",
        )
        return ModelResponse(output=[message], usage=Usage(), response_id=None)

    def stream_response(self, *_, **__):
        raise NotImplementedError


def test_the_runner_keeps_its_history_until_a_spike_and_after_the_wake(memory):
    session, agent = SeedSession("chat", memory), Agent(name="counter", model=Counter())
    assert isinstance(session, Session)

    def turn():
        run = Runner.run(agent, "hi", session=session, run_config=RunConfig(tracing_disabled=True))
        return asyncio.run(run).final_output

    assert [turn(), turn()] == ["1", "3"]
    seed = memory.seal().id
    with pytest.raises(Dormant):
        turn()
    memory.wake(seed, PHRASE)
    assert turn() == "5"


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


def test_woken_turns_come_before_those_of_the_fresh_store(memory, clock):
    session = SeedSession("chat", memory)
    asyncio.run(session.add_items(said("a", "b")))
    seed = memory.seal().id
    clock.advance(1)
    memory.start()
    asyncio.run(session.add_items(said("c")))
    memory.wake(seed, PHRASE)
    assert asyncio.run(session.get_items()) == said("a", "b", "c")
