from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.governance.console.visitor import NOTE, Visitor, serving


@pytest.fixture
def console(world):
    """Starts a member's console, and types its code. A leap of the clock closes it."""
    with ExitStack() as stack:

        def start(member):
            visitor = Visitor(stack.enter_context(serving(world.seat(member))))
            visitor.enter()
            return visitor

        yield start


@pytest.fixture
def asked(world):
    """A request to wake, just made."""
    vault, phrase = world.enrol(contact_note=NOTE)
    seed = vault.seal(b"a memory", label="my diary").id
    request = vault.request_wake(seed, phrase).id
    world.settle()
    return SimpleNamespace(vault=vault, phrase=phrase, seed=seed, request=request)
