"""Whatever a file, a request or an answer holds, only our own errors come out, and no node dies."""

from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from seed import DeepSeedError
from tests.formats.vectors.schema import RPCS
from tests.fuzz import requests, targets
from tests.fuzz.mangling import Choices, Mangler
from tests.fuzz.scene import staged

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    with staged(tmp_path_factory.mktemp("scene")) as made:
        yield made


def fuzz(target, examples):
    """Whether each input was accepted. There is no shrinking, since nodes remember earlier inputs."""
    accepted = []

    @settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.binary(min_size=8, max_size=48))
    def drive(data):
        accepted.append(run(data))

    with target as run:
        drive()
    return accepted


@pytest.mark.parametrize("name", targets.PARSERS)
def test_a_parser(name):
    assert len(fuzz(targets.PARSERS[name](), 40)) == 40


@pytest.mark.parametrize("name", targets.REQUESTS)
def test_a_request(scene, name):
    examples = 100 if name in ("request:Submit", "request:Table") else 25
    assert len(fuzz(targets.REQUESTS[name](scene), examples)) == examples


@pytest.mark.parametrize("name", targets.ANSWERS)
def test_an_answer(scene, name):
    assert len(fuzz(targets.ANSWERS[name](scene), 6)) == 6


def test_every_rpc_has_a_target():
    assert {method.name for method in requests.VALID} == RPCS


def test_fuzzing_starts_from_calls_that_a_node_takes(scene):
    taken = set()
    for method, valid in requests.VALID.items():
        if not taken or method.name.removesuffix("Many") in (
            "Cast",
            "Release",
            "Deal",
            "Install",
            "Handover",
            "Pieces",
            "Recover",
        ):
            scene.reset()
        for call in valid(scene):
            with suppress(DeepSeedError):
                scene.world.deliver(call)
                taken.add(method.name)
    assert taken == RPCS


def test_changed_messages_get_past_their_signatures(scene):
    scene.reset()
    mangler, seed = Mangler(scene.keys, scene.world.network.id), scene.ready
    sound, taken = seed.wake_request(), set()
    for number in range(40):
        with suppress(DeepSeedError):
            fact = mangler.mangled(sound, Choices(bytes([number])))
            seed.submit(fact, "node1")
            taken.add(fact.signed.body)
    assert taken - {sound.signed.body}


def test_one_node_that_changes_its_answers_changes_no_result(scene, tmp_path):
    scene.reset()
    world, vault, seed = scene.world, scene.copy_of(scene.vault, tmp_path / "home"), scene.ready
    key, chance = world.nodes["node2"].core.identity.key, Choices(b"")
    mangler = Mangler({key.public: key}, world.network.id)  # it can sign only for itself

    def lying(call):
        response = world.deliver(call)
        return mangler.mangled(response, chance) if call.callee == "node2" else response

    world.route = lying
    for _ in range(15):
        assert vault.status(seed.id).state in ("placed", "degraded")
        assert vault.prove(seed.id).proved
        assert len(world.seat("co").pending()) >= 1
    assert seed.id in [each.id for each in vault.list(scene.phrase)]
    assert vault.wake(seed.id, scene.phrase) == seed.data
    for _ in range(5):
        assert vault.seal(b"more").state in ("placed", "degraded")
        assert len(vault.hold(seed.id).receipts) >= 4
