"""A certificate may be shown long after it was signed, so lost shares come back without one."""

from types import SimpleNamespace

import pytest

from governance.rules.seeds import generations
from seedwire.errors import Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.peer_pb2 import RecoverRequest
from seedwire.v1.seed_pb2 import Generation
from shardnode.repair import coordinator
from tests.protocol.custody.test_descent import move, take
from tests.support.kit import DATA, ask, cut, flipped, lie, restore, roll_back, run_until


def keep_back(seed, holders=None, change=lambda response: None):
    """The first holder coordinates a move, shows no one the certificate, and signs no other."""
    world, liar, certificates = seed.world, seed.holders[0], []
    world.advance("1h")
    with pytest.MonkeyPatch.context() as patch:
        keeper = SimpleNamespace(take=lambda _, fact: certificates.append(fact))
        patch.setattr(coordinator, "apply", keeper)
        move(seed, holders or seed.holders)

    def route(call):
        if call.method is rpc.INSTALL and liar in (call.caller, call.callee):
            raise Unavailable("no answer")
        response = world.deliver(call)
        if call.method is rpc.RECOVER and call.callee == liar:
            change(response)
        return response

    world.route = route
    return certificates


def numbers(seed, name):
    record = seed.record(name)
    return sorted(each.generation.roster.number for each in record.holding.shares) if record else []


def has(seed, name, certificate):
    generation, record = Generation.FromString(certificate.signed.body), seed.record(name)
    return record and any(each.generation == generation for each in record.holding.shares)


def hide(response):
    response.ClearField("held")


def spoil(response):
    if response.handover.subshare:
        response.handover.subshare = flipped(response.handover.subshare, 0)


@pytest.mark.parametrize("change", [hide, spoil])
def test_two_holders_are_restored_in_turn_and_then_it_is_shown(seed, change):
    world, [certificate] = seed.world, keep_back(seed, change=change)
    for name in seed.holders[1:3]:
        restore(world, name)
        run_until(world, lambda name=name: 0 in numbers(seed, name))
        assert numbers(seed, name) == [0, 1]
    for name in world.nodes:
        take(seed, name, certificate)
    world.crash(seed.holders[0])
    assert seed.wake() == DATA


def test_it_tries_again_when_a_holder_that_was_down_is_back(seed):
    world, (_, name, *_, absent) = seed.world, seed.holders
    keep_back(seed, change=hide)
    world.crash(absent)
    restore(world, name)
    run_until(world, lambda: numbers(seed, name))
    assert numbers(seed, name) == [0]
    world.start(absent)
    run_until(world, lambda: numbers(seed, name) == [0, 1])
    assert not seed.record(name).holding.HasField("unsure_at")


def test_a_spare_that_only_that_certificate_names_gets_its_share_back(roomy):
    world, liar = roomy.world, roomy.holders[0]
    core = world.nodes[roomy.holders[-1]].core
    core.become(core.identity.reissued(leaving=True))
    world.advance("24h")
    holders = world.nodes[liar].scheduler._coordinator.plan(roomy.record(liar))
    [spare], [certificate] = set(holders) - set(roomy.holders), keep_back(roomy, holders)
    cut(world, lambda call: call.method is rpc.DEAL)
    restore(world, spare)
    run_until(world, lambda: has(roomy, spare, certificate))
    holding = roomy.record(spare).holding
    roster = holding.shares[0].generation.roster
    assert roster in holding.rosters  # which its receipts name
    assert not generations.is_vouched_for(holding, roster, [])


def test_a_disk_that_was_put_back_gets_the_share_once_a_refresh_fails(seed):
    world, name = seed.world, seed.holders[1]
    image = world.disks[name].image()
    [certificate] = keep_back(seed)
    roll_back(world, name, image)
    world.advance("30d")
    run_until(world, lambda: has(seed, name, certificate))


def test_an_invented_generation_leaves_no_trace(seed):
    world, (liar, name, *others) = seed.world, seed.holders
    invented = Generation.FromString(seed.deed.generation.SerializeToString())
    invented.roster.number, invented.roster.order = 1, bytes(32)
    lie(world, [liar, others[0]], rpc.RECOVER, lambda answer: answer.held.extend([invented] * 3))
    restore(world, name)
    run_until(world, lambda: numbers(seed, name))
    holding = seed.record(name).holding
    assert (numbers(seed, name), list(holding.rosters)) == ([0], [seed.deed.generation.roster])
    assert not holding.HasField("unsure_at")


def test_only_a_node_that_the_generation_names_hears_of_it_or_is_helped(roomy):
    [certificate], helpers = keep_back(roomy), roomy.holders[1:4]
    world, stranger = roomy.world, roomy.spares[0]
    survey = RecoverRequest(seed_id=roomy.raw, survey=True)
    assert len(ask(world, helpers[0], rpc.RECOVER, survey, roomy.holders[0]).held) == 2
    assert not ask(world, helpers[0], rpc.RECOVER, survey, stranger).held
    order = Generation.FromString(certificate.signed.body).roster.order
    request = RecoverRequest(seed_id=roomy.raw, order=order, helpers=helpers, nonce=bytes(16))
    with pytest.raises(Invalid, match="its own share"):
        ask(world, helpers[0], rpc.RECOVER, request, stranger)


def test_an_erasure_that_overtakes_the_last_part_leaves_no_share(seed):
    world, name, parts, erasures = seed.world, seed.holders[1], [], []
    order = Generation.FromString(keep_back(seed)[0].signed.body).roster.order

    def route(call):
        response = world.deliver(call)
        if call.method is rpc.RECOVER and call.request.order == order:
            parts.append(response)
            if len(parts) == 3:
                erasures.append(seed.vault.erase(seed.id, seed.phrase))
        return response

    world.route = route
    restore(world, name)
    run_until(world, lambda: erasures)
    assert erasures[0].final
    assert not any(any(disk.files["slots"]) for disk in world.disks.values())
