"""What gets fuzzed. Hypothesis and atheris drive the same targets.

A target is a context manager. It yields a function that takes the fuzzer's bytes and returns whether
the input that it made of them was accepted. Any error but our own is a finding.
"""

import tempfile
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from seedwire.crypto import signing
from seedwire.errors import DeepSeedError
from seedwire.v1.node_pb2 import STANDING_ERASED
from tests.fuzz import answers, imports, parsers, requests
from tests.fuzz.mangling import Choices, Mangler, spliced

_ATTEMPTS = parsers.ATTEMPTS | imports.ATTEMPTS


def _running(attempt):
    def run(data):
        try:
            attempt(Choices(data))
        except DeepSeedError:
            return False
        return True

    return run


def _changed(mangler, message, chance):
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        message = mangler.mangled(message, chance)
    return message


@contextmanager
def parser(name, _scene=None):
    yield _running(_ATTEMPTS[name])


@contextmanager
def request(method, scene):
    """Calls that a node would take, each changed. Afterwards the network must go on working."""
    scene.reset()
    world, calls = scene.world, requests.VALID[method](scene)
    mangler = Mangler(scene.keys, world.network.id)

    def attempt(chance):
        call = chance.choice(calls)
        if chance.random() < 0.9:
            changed = _changed(mangler, call.request, chance)
        else:
            data = spliced(call.request.SerializeToString(), chance)
            changed = signing.parse(method.request, data)
        world.deliver(replace(call, request=changed))

    yield _running(attempt)
    _check_alive(scene)


@contextmanager
def answer(name, scene):
    """One piece of a client's or a peer's work, while some of the nodes change what they answer."""
    scene.reset()
    world, mangler = scene.world, Mangler(scene.keys, scene.world.network.id)

    def lying(liars, chance, call):
        response = world.deliver(call)
        if call.callee in liars and chance.random() < 0.6:
            return _changed(mangler, response, chance)
        return response

    def attempt(act, chance):
        world.route = partial(lying, list(world.nodes)[: chance.choice([1, 2, 3, 5])], chance)
        try:
            act()
        finally:
            world.route = world.deliver

    with tempfile.TemporaryDirectory() as home:
        yield _running(partial(attempt, answers.WORK[name](scene, Path(home) / "home")))
    _check_alive(scene)


def _check_alive(scene):
    """What a node took must trip neither its peers, nor its timers, nor its next start."""
    world = scene.world
    world.run(1)
    world.crash("node1")
    world.boot("node1")
    world.nodes["node1"].tick()
    assert scene.erased.standings() == {STANDING_ERASED}


PARSERS = {f"parser:{name}": partial(parser, name) for name in _ATTEMPTS}
REQUESTS = {f"request:{method.name}": partial(request, method) for method in requests.VALID}
ANSWERS = {f"answer:{name}": partial(answer, name) for name in answers.WORK}
TARGETS = PARSERS | REQUESTS | ANSWERS
