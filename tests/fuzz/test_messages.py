"""Whatever a message holds, only our own errors come out of a node or a client."""

import os
import random
from collections import defaultdict
from contextlib import suppress

import pytest

from conformance.simulation.world import Call
from seed import DeepSeedError
from seedwire import rpc
from tests.circles import people
from tests.collective.crowd import MOOD, REST, Crowd
from tests.fuzz.mangling import Mangler

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "40"))


@pytest.fixture
def busy(tmp_path, monkeypatch):
    """A network that has seen most kinds of call, with a seed whose gates are open."""
    mangler, crowd = Mangler(monkeypatch), Crowd(tmp_path, MOOD, REST)
    world, calls = crowd.world, defaultdict(list)
    world.route = lambda call: calls[call.method].append(call) or world.deliver(call)
    vault, phrase = world.enrol()
    seed_id = vault.seal(b"kept").id
    vault.erase(vault.seal(b"gone").id, phrase)
    vault.appoint_kin(people.make(tmp_path, a="eu", b="us")[1], phrase, threshold=2)
    vault.retire_keyring(phrase)
    world.motions.amend("time_lock=73h")
    world.advance("30d")
    world.run(16)
    vault.hold(seed_id)
    vault.renew(seed_id, phrase)
    vault.present()
    vault.prove(seed_id)
    vault.list()
    world.motions.pause()
    for _ in range(2):
        request = vault.request_wake(seed_id, phrase, kin=True)
        world.advance("73h")
        world.approve(request.id)
        if rpc.RELEASE not in calls:
            vault.wake(seed_id, phrase)
    crowd.close()
    member = crowd.participant()
    member.contribute("rest", [1, 2], consent=member.consent_to_contribute("rest"))
    world.route = world.deliver
    return mangler, world, calls, vault, phrase, seed_id


def test_a_node_survives_mangled_requests(busy):
    mangler, world, calls, *_ = busy
    chance, refused = random.Random(1), 0
    assert len(calls) >= 20
    for method in sorted(calls, key=lambda each: each.name):
        for _ in range(ROUNDS * (5 if method is rpc.SUBMIT else 1)):
            call = chance.choice(calls[method])
            try:
                world.deliver(
                    Call(call.caller, call.callee, method, mangler.mangled(call.request, chance))
                )
            except DeepSeedError:
                refused += 1
    assert refused > ROUNDS
    world.run(2)
    assert world.enrol()[0].seal(b"after").state == "placed"


def test_clients_and_peers_survive_a_node_that_mangles_its_answers(busy):
    mangler, world, _, vault, phrase, seed_id = busy
    chance = random.Random(2)

    def lying(call):
        response = world.deliver(call)
        return mangler.mangled(response, chance) if call.callee == "node2" else response

    world.route = lying
    member = world.seat("co")
    for _ in range(ROUNDS):
        assert vault.status(seed_id).state in ("placed", "degraded")
        assert vault.prove(seed_id).proved
        assert len(member.pending()) >= 1
        for node in (world.nodes["node1"], world.nodes["node3"]):
            node.core.db.set("cursor:node2", None)  # so that the answer is full of news
            with suppress(DeepSeedError):
                node.gossip.beat("node2")
    assert seed_id in [each.id for each in vault.list(phrase)]
    assert vault.wake(seed_id, phrase) == b"kept"
    for _ in range(ROUNDS // 4):
        assert vault.seal(b"more").state in ("placed", "degraded")
        assert len(vault.hold(seed_id).receipts) >= 4
