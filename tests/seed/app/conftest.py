from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.seed.app.person import at
from tests.support.homes import Homes, in_world


@pytest.fixture(autouse=True)
def restoring_in_the_world(world):
    wire, clock = in_world(world)
    with wire, clock:
        yield


@pytest.fixture
def alice(world):
    """Her vault stands for her assistant, which is another process in the same home."""
    vault, phrase = world.enrol(home := world.new_home(), contact_note="Ring 555 0100")
    vault.memory.remember("Prefers mornings")
    return SimpleNamespace(
        vault=vault, phrase=phrase, home=home, homes=Homes(world, (vault, phrase))
    )


@pytest.fixture
def visit(world):
    with ExitStack() as stack:
        yield lambda home, network=None: stack.enter_context(at(world, home, network))


@pytest.fixture
def me(alice, visit):
    return visit(alice.home)
