import hashlib
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

from governance.console import views
from governance.members.member import MemberSession
from tests.governance.console.visitor import NOTE, Visitor
from tests.support.desk import Desk
from tests.support.harness import text
from tests.support.pages import serving


@pytest.fixture
def console(world):
    """Starts a member's console, and types its code. A leap of the clock closes it."""
    with ExitStack() as stack:

        def start(member):
            visitor = Visitor(stack.enter_context(serving(views.site(world.seat(member)))))
            visitor.enter()
            return visitor

        yield start


@pytest.fixture
def terminal(world, tmp_path, monkeypatch):
    """Runs a member's `deepseed council` command."""
    desk = Desk(world, tmp_path, monkeypatch)

    def run(member, *arguments):
        result = text("council", *arguments, "--key", desk.key(member))
        world.settle()
        return result

    return run


@pytest.fixture
def asked(world):
    """A request to wake, just made."""
    vault, phrase = world.enrol(contact_note=NOTE)
    seed = vault.seal(b"a memory", label="my diary").id
    request = vault.request_wake(seed, phrase).id
    world.settle()
    return SimpleNamespace(vault=vault, phrase=phrase, seed=seed, request=request)


@pytest.fixture
def crowded(world, asked, monkeypatch):
    """200 requests: one real, and 199 that differ from it only in their words and timers."""
    listed, first = MemberSession.listed, world.seat("cc").listed()[0]
    digests = (hashlib.sha256(bytes([number])).digest() for number in range(199))
    copies = [
        replace(first, request=each, window_left_ms=first.window_left_ms + number)
        for number, each in enumerate(digests, 1)
    ]
    monkeypatch.setattr(MemberSession, "listed", lambda member: listed(member) + copies)
    return [first, *copies]
