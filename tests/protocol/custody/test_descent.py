"""A holder gives up its share only for a generation that descends from its own."""

from dataclasses import replace

import pytest

from conformance.simulation.world import World
from governance.rules.seeds import generations
from seedwire.net import rpc
from seedwire.v1.seed_pb2 import Generation, Roster
from seedwire.v1.signed_pb2 import KIND_DROP, KIND_GENERATION, Fact, Signed
from shardnode.custody import apply
from shardnode.custody.record import open_record
from shardnode.repair import misses
from tests.support.kit import DATA, Seed, cut, run_until


@pytest.fixture
def ten(tmp_path):
    """Five holders, and five other nodes that have been listed from the start."""
    seed = Seed(World(tmp_path, nodes=10))
    seed.world.advance("1h")
    return seed


def forged(seed, holders, signers=5):
    """A certificate for shares that nobody has."""
    body = Generation()
    body.CopyFrom(seed.deed.generation)
    body.roster.CopyFrom(Roster(number=9, order=bytes(32), threshold=3, holders=holders))
    signed = [seed.world.nodes[name].core.sign(body) for name in holders[:signers]]
    certificate = Signed(body=signed[0].body, signatures=[each.signatures[0] for each in signed])
    return Fact(kind=KIND_GENERATION, signed=certificate)


def take(seed, name, *facts):
    with open_record(seed.world.nodes[name].core, seed.raw) as record:
        for fact in facts:
            apply.take(record, fact)
    return seed.record(name).holding


def facts(seed, name, kind):
    return seed.world.nodes[name].core.store.facts(seed.record(name), [kind])


def move(seed, holders):
    name = seed.holders[0]
    assert seed.world.nodes[name].scheduler._coordinator.move(seed.record(name), holders)


@pytest.mark.parametrize(("liars", "signers"), [(0, 5), (2, 5), (2, 4)])
def test_nodes_that_never_had_a_share_certify_nothing(ten, liars, signers):
    fact = forged(ten, [*ten.holders[:liars], *ten.spares[liars:]], signers)
    for name in ten.holders[liars:]:
        holding = take(ten, name, fact)
        assert (holding.generation.roster.number, len(holding.partials)) == (0, 0)
        assert ten.share(name)


def test_the_drop_notices_of_a_refresh_vouch_for_no_other_certificate(ten):
    *others, last = ten.holders
    cut(ten.world, lambda call: call.method == rpc.HEARTBEAT and call.caller == last)
    move(ten, ten.holders)
    ten.world.settle()
    holding = take(ten, last, *facts(ten, others[0], KIND_DROP), forged(ten, ten.spares))
    assert (holding.generation.roster.number, len(holding.shares)) == (0, 2)


def test_a_holder_that_missed_a_move_to_strangers_follows_once_t_have_dropped(ten, monkeypatch):
    world, (first, *_, last) = ten.world, ten.holders
    monkeypatch.setattr(misses, "blamed", lambda *_: {first})  # the coordinator is no dealer
    world.crash(last)
    for name in ten.holders[:4]:
        core = world.nodes[name].core
        core.become(core.identity.reissued(leaving=True))
    world.advance("24h")
    move(ten, ten.spares)
    world.settle()
    world.boot(last)
    notices = [fact for name in ten.holders[:3] for fact in own_notice(ten, name)]
    assert take(ten, last, *facts(ten, first, KIND_GENERATION), *notices[:2]).shares
    assert not take(ten, last, notices[2]).shares


def own_notice(seed, name):
    key = seed.world.nodes[name].core.identity.key.public
    return [each for each in facts(seed, name, KIND_DROP) if each.signed.signatures[0].key == key]


@pytest.mark.parametrize("lost", [1, 2])
def test_a_certificate_that_was_kept_back_does_not_end_a_later_repair(tmp_path, monkeypatch, lost):
    seed = Seed(World(tmp_path, nodes=6))
    world, kept_back, verify = seed.world, [], generations.verify_order
    world.advance("1h")

    def ranked(signed, network):
        """As if the liar had tried nonces until its order's digest was the highest."""
        order = verify(signed, network)
        top = b"\xff" if order.body.coordinator == seed.holders[0] else b"\0"
        return replace(order, digest=top + order.digest[1:])

    monkeypatch.setattr(generations, "verify_order", ranked)
    with monkeypatch.context() as patch:
        patch.setattr(apply, "take", lambda _, fact, *__: kept_back.append(fact))
        patch.setattr(apply, "merge", lambda *_: None)
        move(seed, seed.holders)
    world.crash(*seed.holders[:lost])
    world.advance("24h")
    run_until(world, lambda: seed.status().generation == 2)
    world.crash(*seed.holders[lost:3])
    for name in world.nodes:
        take(seed, name, *kept_back)
    assert seed.wake() == DATA


def test_a_certificate_that_only_the_client_is_shown_does_not_make_a_seed_dark(world, monkeypatch):
    seed, kept_back = Seed(world), []
    world.advance("1h")
    with monkeypatch.context() as patch:
        patch.setattr(apply, "take", lambda _, fact, *__: kept_back.append(fact))
        patch.setattr(apply, "merge", lambda *_: None)
        move(seed, seed.holders)

    def route(call):
        response = world.deliver(call)
        if (call.callee, call.method) == (seed.holders[0], rpc.STATUS):
            response.facts.extend(kept_back)
        return response

    world.route = route
    assert (seed.status().state, seed.status().holders) == ("placed", seed.holders)
    assert seed.wake() == DATA
