"""Replacement with too few spares, or with holders out of reach."""

import pytest

from conformance.simulation.world import World
from governance.rules.seeds import evidence, generations, statements
from seedwire import documents
from seedwire.errors import Corrupt, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import STANDING_ERASED, ProveRequest
from seedwire.v1.seed_pb2 import Order
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact, Signed
from shardnode.custody import apply
from shardnode.custody.record import open_record
from shardnode.repair import misses
from tests.support.kit import DATA, Seed, alerts, ask, cut, flipped, heal, lie, restore, run_until


@pytest.fixture
def six(tmp_path):
    return Seed(World(tmp_path, nodes=6))


@pytest.fixture
def partly(six):
    """The first two holders are lost, and the one spare has taken a place."""
    six.world.crash(*six.holders[:2])
    six.world.advance("24h")
    name = six.holders[2]
    coordinator = six.world.nodes[name].scheduler._coordinator
    assert coordinator.move(six.record(name), coordinator.plan(six.record(name)))
    six.world.settle()
    return six


def shares(seed, name):
    return len(seed.record(name).holding.shares)


def certificate(seed, name):
    store = seed.world.nodes[name].core.store
    return store.facts(seed.record(name), [KIND_GENERATION])[0].signed


def take(seed, name, signed):
    with open_record(seed.world.nodes[name].core, seed.raw) as record:
        apply.take(record, Fact(kind=KIND_GENERATION, signed=signed))


def test_two_holders_are_lost_with_one_spare_and_then_a_third(six):
    six.world.crash(*six.holders[:2])
    six.world.advance("24h")
    run_until(six.world, lambda: six.spares[0] in six.status().holders)
    status = six.status()
    assert (status.state, len(status.holders), status.outages_survived) == ("degraded", 4, 1)
    six.world.run(12)
    assert all(shares(six, name) > 1 for name in six.holders[2:])
    assert [len(six.record(name).holding.partials) for name in six.world.nodes] == [1] * 4
    six.world.crash(six.holders[2])
    assert six.wake() == DATA


def test_the_older_shares_still_wake_the_seed(partly):
    partly.world.crash(*partly.holders[2:4])
    partly.world.start(*partly.holders[:2])
    assert partly.wake() == DATA


def test_liars_that_signed_a_partial_certificate_destroy_nothing(partly):
    def claim_only_the_newer(response):
        response.ClearField("holds_order")
        response.ClearField("wakes")

    world, liars = partly.world, partly.holders[2:4]
    world.start(*partly.holders[:2])
    partly.open_gates()
    lie(world, liars, rpc.STATUS, claim_only_the_newer)
    assert partly.status().generation == 1
    assert partly.vault.wake(partly.id, partly.phrase) == DATA


def test_a_liar_among_the_older_holders_does_not_stop_the_newer_shares(partly):
    def withhold(response):
        response.envelope = flipped(response.envelope)

    lie(partly.world, partly.holders[2:3], rpc.RELEASE, withhold)
    with pytest.warns(UserWarning, match=f"wrong data came from {partly.holders[2]}$"):
        assert partly.wake() == DATA


@pytest.mark.parametrize("back", [0, 1])
def test_the_older_shares_go_once_all_n_have_signed(partly, back):
    partly.world.start(partly.holders[back])
    run_until(partly.world, lambda: {shares(partly, n) for n in partly.world.nodes} == {1})
    assert partly.status().state == "placed"
    assert not any(partly.record(name).holding.partials for name in partly.world.nodes)
    partly.world.crash(*partly.holders[2:4])
    assert partly.wake() == DATA


def test_a_partial_generation_is_recovered_and_moved_like_any_other(roomy):
    world, (first, second) = roomy.world, roomy.spares
    world.crash(second, *roomy.holders[:2])
    world.advance("24h")
    run_until(world, lambda: first in roomy.status().holders)
    restore(world, first)
    run_until(world, lambda: first in roomy.status().holders)
    world.crash(roomy.holders[2])
    world.start(second)
    world.advance("24h")
    run_until(world, lambda: second in roomy.status().holders)
    world.crash(roomy.holders[3])
    assert roomy.wake() == DATA


def test_lost_holders_that_have_left_the_charter_are_replaced_in_part(tmp_path):
    seed = Seed(World(tmp_path, nodes=8))
    seed.world.crash(*seed.holders[:2], seed.spares[0])
    seed.world.advance("24h")
    seed.world.motions.amend(remove_nodes=seed.holders[:2])
    seed.world.crash(seed.spares[1])
    run_until(seed.world, lambda: seed.spares[2] in seed.status().holders)


def test_a_hold_and_an_erasure_reach_both_generations(partly):
    world = partly.world
    partly.open_gates()
    assert partly.vault.hold(partly.id).effective
    with pytest.raises(Refused):
        partly.vault.wake(partly.id, partly.phrase)
    # Two lost disks and a silent one still hold t older shares.
    world.crash(partly.holders[2])
    assert not partly.vault.erase(partly.id, partly.phrase).final
    world.start(partly.holders[2])
    assert partly.vault.erase(partly.id, partly.phrase).final
    assert partly.standings() == {STANDING_ERASED}
    assert not any(any(world.disks[name].files["slots"]) for name in world.nodes)


def test_a_dormancy_proof_must_rule_out_a_wake_of_either_generation(partly):
    proof = partly.vault.prove(partly.id)
    file = documents.loads(proof.document, EvidenceFile, "proof")
    assert evidence.verify(file, partly.world.network).finding.dormant
    partly.world.crash(partly.holders[2])
    with pytest.raises(Unavailable, match="only 3 holders"):
        partly.vault.prove(partly.id)


def test_a_dormancy_proof_cannot_leave_a_partial_certificate_out(partly):
    world, provers, nonce = partly.world, partly.holders[:3], bytes(16)
    world.start(*provers[:2])
    request = ProveRequest(seed_id=partly.raw, nonce=nonce)
    file = EvidenceFile(
        network=world.network.id,
        seed_id=partly.raw,
        subject=statements.as_fact(partly.deed),
        nonce=nonce,
        proofs=[ask(world, name, rpc.PROVE, request).proof for name in provers],
    )
    finding = evidence.verify(file, world.network).finding
    assert (finding.recoverable, finding.dormant) == (True, False)


def test_a_statement_is_not_complete_without_the_spare(partly):
    partly.world.start(*partly.holders[:2])
    partly.world.crash(*partly.spares)
    outcome = partly.vault.hold(partly.id)
    assert (outcome.effective, outcome.complete, outcome.pending) == (True, False, partly.spares)


def test_lost_holders_that_are_restored_empty_make_an_erasure_final(partly):
    third = partly.holders[2]
    partly.world.crash(third)
    with pytest.warns(UserWarning, match="gone for good, ask their operators"):
        assert not partly.vault.erase(partly.id, partly.phrase).final
    partly.world.boot(third)
    restore(partly.world, third)
    assert partly.vault.erase(partly.id, partly.phrase).final


def test_a_partial_certificate_needs_over_t_signers_and_is_no_whole_one(partly):
    name, network = partly.holders[2], partly.world.network
    signed = certificate(partly, name)
    found = generations.verify_whole_or_partial(signed, partly.deed.generation, network)
    assert isinstance(found, generations.Partial)
    with pytest.raises(Corrupt, match="signature"):
        take(partly, name, Signed(body=signed.body, signatures=signed.signatures[:3]))


def test_a_refresh_is_never_partial_and_a_whole_certificate_follows_a_partial_one(six):
    world, (first, second, *_, last) = six.world, six.holders
    coordinator = world.nodes[first].scheduler._coordinator
    world.crash(last)
    for holders, partials in (([*six.holders[:4], *six.spares], 1), (None, 0)):
        world.advance("24h")
        assert coordinator.move(six.record(first), holders or coordinator.plan(six.record(first)))
        whole = certificate(six, first)
        take(six, second, Signed(body=whole.body, signatures=whole.signatures[1:]))
        assert (shares(six, second), len(six.record(second).holding.partials)) == (2, partials)
        take(six, second, whole)
        assert (shares(six, second), len(six.record(second).holding.partials)) == (1, 0)
        world.settle()


def test_a_holder_that_seldom_answers_blocks_nothing_and_is_replaced(roomy):
    world, (dead, flaky, *rest) = roomy.world, roomy.holders
    world.crash(dead, flaky)
    for _ in range(2):
        world.start(flaky)
        world.crash(flaky)
        world.advance("20h")
    run_until(world, lambda: set(roomy.status().holders) == {*rest, *roomy.spares})
    assert roomy.status().state == "placed"


def test_absence_outlasts_a_restart_and_fades_while_the_peer_answers(world):
    def is_lost():
        return world.nodes["node1"].scheduler._policy.lost("node2")

    world.crash("node2")
    world.advance("20h")
    world.crash("node1")
    world.start("node1")
    assert not is_lost()
    world.advance("4h")
    assert is_lost()
    world.start("node2")
    assert not is_lost()
    world.advance("24h")
    world.crash("node2")
    world.advance("20h")
    assert not is_lost()


def test_a_refresh_that_one_holder_stops_raises_an_alert_until_it_is_done(seed):
    world = seed.world
    cut(world, lambda c: c.method in (rpc.DEAL, rpc.INSTALL) and "node1" in (c.caller, c.callee))
    world.advance("30d")
    world.run(14)
    assert "refresh_overdue" not in alerts(world, "node3")
    world.advance("25h")
    world.run(1)
    assert alerts(world, "node3")["refresh_overdue"].endswith("waiting for node1")
    assert seed.status().generation == 0
    heal(world)
    world.advance("12h")
    run_until(world, lambda: "refresh_overdue" not in alerts(world, "node3"))
    assert seed.status().generation == 1


@pytest.mark.parametrize("added", ["before", "after"])
def test_only_a_node_from_before_the_sealing_need_not_wait_out_a_long_time_lock(world, added):
    if added == "before":
        world.motions.add_node()
    seed = Seed(world, time_lock="20d", beside=Seed(world))  # by then the host knows the charter
    if added == "after":
        world.motions.add_node()
    [spare] = set(world.nodes) - set(seed.holders)
    world.crash(seed.holders[4])
    world.advance("4d")
    if added == "after":
        order = Order(parent=seed.deed.generation.roster, holders=[*seed.holders[:4], spare])
        with pytest.raises(Refused, match="too new"):
            world.nodes[seed.holders[0]].scheduler._policy.check(
                seed.record(seed.holders[0]), order
            )
        world.advance("16d")
    run_until(world, lambda: spare in seed.status().holders)


def try_move(seed, holders=None):
    name = seed.holders[0]
    coordinator = seed.world.nodes[name].scheduler._coordinator
    return coordinator.move(seed.record(name), holders or seed.holders)


def test_a_dealer_that_a_holder_blames_is_passed_over(seed, monkeypatch):
    world, liar, framed = seed.world, seed.holders[1], seed.holders[4]

    def route(call):
        response = world.deliver(call)
        if (call.method, call.caller, call.callee) == (rpc.HANDOVER, framed, liar):
            response.subshare = flipped(response.subshare, 0)
        return response

    world.route = route
    monkeypatch.setattr("shardnode.repair.coordinator._shuffled", list)
    world.advance("1h")
    assert [try_move(seed), try_move(seed)] == [False, True]
    assert not seed.record(seed.holders[0]).holding.misses


def test_a_holder_that_never_signs_leaves_the_others_one_unused_share(seed):
    world, first = seed.world, seed.holders[0]
    lie(world, seed.holders[4:], rpc.INSTALL, lambda response: response.Clear())
    for _ in range(4):
        world.advance("24h")
        assert not try_move(seed)
        world.crash(first)
        world.start(first)
    assert [shares(seed, name) for name in seed.holders[:4]] == [2] * 4


def test_a_coordinator_leaves_few_uncertified_shares_and_room_for_a_replacement(six, monkeypatch):
    monkeypatch.setattr("shardnode.repair.receiver.MAX_UNCERTIFIED", 2)
    monkeypatch.setattr("shardnode.repair.misses.note_failed", lambda *_: None)
    lie(six.world, six.holders[4:], rpc.INSTALL, lambda response: response.Clear())
    six.world.advance("1h")
    assert not any(try_move(six) for _ in range(4))
    assert shares(six, six.holders[1]) == 3
    six.world.crash(six.holders[4])
    six.world.advance("24h")
    assert try_move(six, [*six.holders[:4], *six.spares])


def test_a_holder_that_signs_now_and_then_is_still_replaceable(seed):
    holding, name = seed.record("node1").holding, "node2"
    misses.note_failed(holding, name, "node3", now=5)
    misses.note_signed(holding, name)
    assert not misses.withholders(holding)
    misses.note_failed(holding, name, None, now=15)
    assert (misses.withholders(holding, 10), misses.withholders(holding, 11)) == ({name}, set())
    misses.note_failed(holding, "node4", "node5", now=16)
    assert misses.blamed(holding, seed.holders) == ["node5"]
