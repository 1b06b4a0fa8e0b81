"""A wake that starts with no status call: what it costs, and that it marks no seed in vain."""

import threading

import pytest

from seed import Refused, Unavailable
from seed.home.errands import Errands
from seedwire.limits import MIB
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReleaseRequest
from seedwire.v1.wake_pb2 import VERDICT_ATTEST
from tests.support.costs import counting
from tests.support.distance import Distant
from tests.support.kit import DATA, Seed, ask, cut, heal, run_until, stranger


@pytest.fixture
def asked(world, seed):
    """The time-lock ended some hours ago, and nobody has voted."""
    seed.request = bytes.fromhex(seed.vault.request_wake(seed.id, seed.phrase).id)
    world.advance("76h")
    return seed


@pytest.fixture
def approved(world, asked):
    world.approve(asked.request.hex())
    world.settle()
    return asked


def wake(seed, vault=None):
    return (vault or seed.vault).wake(seed.id, seed.phrase)


def is_marked(seed):
    return any(seed.view(name).released for name in seed.holders if name in seed.world.nodes)


def sightings(world):
    return sum(
        len(s) for n in world.nodes.values() for s in n.core.restrictions._sightings.values()
    )


def test_what_a_seal_and_a_wake_cost(world, approved):
    with counting(world) as cost:
        assert wake(approved) == DATA
    assert cost.methods()[0] == {"Release"} and cost.round_trips == 2  # the second is the close
    assert (cost.calls.total(), cost.commits) == (10, 10)
    assert not approved.host.catalogue.queued() and not approved.view().wakes
    approved.vault.seal(b"reads the bulletin")
    world.spread()
    with counting(world) as cost:
        approved.vault.seal(DATA)
        world.spread()
    assert (cost.methods(), cost.calls.total(), cost.commits) == ([{"Deposit"}], 5, 5)
    assert not cost.gossip


def test_a_new_process_asks_first_since_it_may_reach_too_few(world, approved):
    cut(world, lambda call: call.caller is None and call.callee in approved.holders[:3])
    with pytest.raises(Unavailable):
        wake(approved, world.open(approved.host.home))
    heal(world)
    assert not is_marked(approved)


def test_a_process_that_has_lost_three_holders_asks_first(world, approved):
    cut(world, lambda call: call.caller is None and call.callee in approved.holders[:3])
    approved.host.nodes.refresh()
    with pytest.raises(Unavailable):
        wake(approved)
    heal(world)
    assert not is_marked(approved)


def test_impatience_is_no_extraction_pressure_and_is_tried_early_only_once(world, asked):
    with counting(world) as cost:
        for _ in range(3):
            with pytest.raises(Refused, match="shut: quorum, attestation"):
                wake(asked)
            asked.vault.status(asked.id)
    assert cost.calls["Release"] == 5
    assert not sightings(world) and not is_marked(asked)
    with pytest.raises(Refused):
        asked.release()
    assert sightings(world) == 1


def test_an_early_call_during_the_time_lock_is_extraction_pressure(world, seed):
    seed.ask_to_wake()
    request = ReleaseRequest(seed_id=seed.raw, early_consent=seed.token())
    with pytest.raises(Refused):
        ask(world, "node1", rpc.RELEASE, request)
    assert sightings(world) == 1


def test_it_leaves_a_margin_for_holders_whose_time_lock_ends_later(world, seed):
    request = seed.vault.request_wake(seed.id, seed.phrase)
    world.crash(*seed.holders[:3])
    world.advance("1h")
    world.start(*seed.holders[:3])
    world.advance("71h")
    world.approve(request.id)
    world.advance("10m")
    assert [seed.view(name).wakes[0].shut for name in seed.holders[2:4]] == [["time_lock"], []]
    with pytest.raises(Refused, match="time_lock"):
        wake(seed)
    assert not is_marked(seed)


def test_it_is_not_tried_after_a_status_that_showed_a_hold(world, approved):
    other = world.open(approved.host.home)
    cut(world, lambda call: call.callee in approved.holders[3:])
    other.hold(approved.id)
    heal(world)
    approved.host.catalogue.dequeue(approved.host.catalogue.queued()[0][1])  # as if another host's
    assert not approved.vault.status(approved.id).gates["harm"]
    with pytest.raises(Refused, match="harm"):
        wake(approved)
    assert not is_marked(approved)


def test_it_is_not_tried_while_this_home_owes_the_seed_a_statement(world, approved):
    cut(world, lambda call: call.method.name.startswith("Submit") and call.callee != "node1")
    approved.vault.hold(approved.id)
    with counting(world) as cost:
        wake(approved)
    assert not any(
        r.HasField("early_consent") for c in cost.rounds for _, m, r in c if m is rpc.RELEASE
    )


def test_an_early_token_passes_no_gate_that_another_would_not(world, asked):
    def refused(token):
        with pytest.raises(Refused) as raised:
            ask(world, "node1", rpc.RELEASE, ReleaseRequest(seed_id=asked.raw, early_consent=token))
        return raised.value.gates

    world.vote(asked.request.hex(), VERDICT_ATTEST, "co")
    assert refused(asked.token()) == ["quorum"]
    world.approve(asked.request.hex())
    assert refused(asked.token(stranger())) == ["consent"]


def test_nodes_of_the_first_release_see_no_token_and_are_asked_again(world, approved):
    def route(call):
        if call.method is rpc.RELEASE:
            call.request.ClearField("early_consent")
        return world.deliver(call)

    world.route = route
    assert wake(approved) == DATA
    assert not sightings(world)


def test_shares_that_have_moved_are_not_released_to_the_early_token(world, seed):
    world.advance("26d")
    seed.request = bytes.fromhex(seed.vault.request_wake(seed.id, seed.phrase).id)
    world.advance("5d")
    run_until(world, lambda: seed.record("node1").holding.generation.roster.number)
    world.approve(seed.request.hex())
    with counting(world) as cost:
        assert wake(seed) == DATA
    assert cost.calls["Release"] == 10
    assert [len(seed.view(name).released_to) for name in seed.holders] == [1] * 5


def test_damage_on_a_holder_that_was_not_waited_for_is_found(world, monkeypatch):
    seed = Seed(world)
    seed.open_gates()
    far = seed.holders[0]
    seed.rot(far, "fragment")
    vault = Distant(world, monkeypatch, {far: 0.15}).open(seed.host.home)
    vault.status(seed.id)
    with pytest.warns(UserWarning, match=f"wrong data came from {far}"):
        assert wake(seed, vault) == DATA
    assert seed.raw in world.nodes[far].core.damaged


def test_a_holder_that_a_wake_did_not_read_to_the_end_looks_for_damage_itself(world, monkeypatch):
    seed = Seed(world, bytes(4 * MIB))
    seed.open_gates()
    far = seed.holders[0]
    seed.rot(far, "fragment")
    vault = Distant(world, monkeypatch, {far: 0.3}).open(seed.host.home)
    vault.status(seed.id)
    assert wake(seed, vault) == seed.data
    assert not world.nodes[far].core.damaged
    world.advance("11m")
    assert [name for name, node in world.nodes.items() if node.core.damaged] == [far]


def test_the_close_is_on_disk_when_a_wake_returns_and_sent_when_the_vault_closes(world, approved):
    approved.host.errands, may_go = Errands(approved.host.home), threading.Event()
    cut(world, lambda call: call.method is not rpc.RELEASE and not may_go.wait(60))
    assert wake(approved) == DATA
    assert approved.host.catalogue.queued(approved.raw)
    may_go.set()
    approved.vault.close()
    assert not approved.host.catalogue.queued() and not approved.view().wakes
