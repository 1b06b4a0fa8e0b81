"""Using a vault without blocking: delivery in the background, and the asyncio twins."""

import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seed import (
    AsyncVault,
    BackgroundSync,
    Dormant,
    Vault,
)
from seed.async_vault import AsyncCM2, AsyncConsolidations, AsyncKnowtext, AsyncMemory
from seed.memory import Memory
from seed.memory.cm2.api import CM2
from seed.memory.consolidation import Consolidations
from seed.memory.knowtext.api import Knowtext
from tests.support.evidence import texts

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


def test_background_delivery_goes_on_through_failures(enrolled):
    vault, _, _ = enrolled
    seed_id, rounds, delivered = vault.memory.go_dark(), [], threading.Event()

    class Flaky:
        def sync(self):
            rounds.append(None)
            if len(rounds) == 1:
                raise RuntimeError("unforeseen")
            delivered.set()
            return vault.sync()

    with BackgroundSync(Flaky(), every="1ms") as background:
        assert delivered.wait(60)
    assert (background.pending, background.error) == (0, None)
    assert vault.status(seed_id).state == "placed"


@pytest.mark.parametrize(
    ("blocking", "twin", "apart"),
    [
        (Vault, AsyncVault, {"memory"}),
        (Memory, AsyncMemory, {"batch", "records"}),
        (Consolidations, AsyncConsolidations, set()),
        (CM2, AsyncCM2, set()),
        (Knowtext, AsyncKnowtext, set()),
    ],
)
def test_every_method_has_an_async_twin(blocking, twin, apart):
    for name in {name for name in vars(blocking) if name[0] != "_"} - apart:
        assert inspect.iscoroutinefunction(getattr(twin, name)), name
    assert {name for name in vars(twin) if name[0] != "_"} <= vars(blocking).keys()


def test_an_async_spike_does_not_queue_behind_other_calls(enrolled):
    async def run():
        loop, release = asyncio.get_running_loop(), threading.Event()
        loop.set_default_executor(ThreadPoolExecutor(1))
        async with AsyncVault(enrolled[0]) as vault:
            assert texts(await vault.memory.recall("Quoxal")) == ["Met Quoxal"]
            busy = loop.run_in_executor(None, release.wait, 60)
            spikes = [(await vault.signal("coercion")).spike for _ in range(3)]
            assert spikes[-1] and not busy.done()
            release.set()
            with pytest.raises(Dormant):
                await vault.memory.recall("Quoxal")

    asyncio.run(run())
