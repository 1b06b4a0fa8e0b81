"""Which nodes a statement goes to, and how they pass it on ahead of their heartbeats."""

import pytest

from seedwire.durations import SECOND
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.signed_pb2 import KIND_RECEIPT
from seedwire.v1.statement_pb2 import Hold
from shardnode.peers import gossip
from shardnode.peers.gossip import reread_peers
from tests.support.costs import counting
from tests.support.kit import cut, heal, run_until


def held_at(seed, names):
    return [bool(seed.view(name).hold_left_ms) for name in names]


def receipts(seed, name):
    return seed.world.nodes[name].core.store.count_facts(seed.raw, KIND_RECEIPT)


def test_a_hold_goes_to_its_holders_alone_and_eight_calls_confirm_it(roomy):
    with counting(roomy.world) as cost:
        assert roomy.vault.hold(roomy.id).complete
        roomy.world.spread()
    assert {name for name, _, _ in cost.rounds[0]} == set(roomy.holders)
    assert (cost.round_trips, cost.calls, cost.gossip) == (1, {"Submit": 5}, {"Heartbeat": 8})
    assert cost.commits == 13
    assert [receipts(roomy, name) for name in roomy.holders] == [5] * 5


def test_repeats_cost_no_commit_and_are_not_fetched_twice(seed):
    world, heard = seed.world, []
    seed.vault.hold(seed.id)
    world.spread()
    seed.vault.seal(b"every holder has this deed already")
    with counting(world) as cost:
        world.gossip()
    assert cost.commits == 0

    def listen(call):
        heard.append(world.deliver(call))
        return heard[-1]

    world.route = listen
    world.gossip()
    assert len(heard) == 20 and not any(answer.news for answer in heard)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_node_that_lost_a_fact_reads_again_what_it_had_passed_over(seed, restarts):
    world, core = seed.world, seed.world.nodes["node1"].core
    other = bytes.fromhex(seed.vault.seal(b"its deed is a repeat to every peer").id)
    world.gossip()
    with core.db.writing():
        core.store.forget(other)
        if not restarts:
            reread_peers(core)
    if restarts:
        world.crash("node1")
        world.boot("node1")
    world.gossip()
    assert world.nodes["node1"].core.store.load(other).is_kept


def test_a_long_run_of_repeats_is_saved(seed, monkeypatch):
    monkeypatch.setattr("shardnode.peers.gossip.PAGE_FACTS", 2)
    seed.vault.seal(b"a deed, a descriptor and a stub")
    with counting(seed.world) as cost:
        seed.world.gossip()
    assert cost.commits == 20


def test_holds_that_come_together_are_confirmed_together(seed):
    with counting(seed.world) as cost:
        for _ in range(3):
            seed.vault.hold(seed.id)
        seed.world.spread()
    assert cost.gossip == {"Heartbeat": 8}


def test_a_hold_reaches_the_holders_of_a_move_that_the_host_has_not_heard_of(roomy):
    world, lost = roomy.world, roomy.holders[0]
    world.crash(lost)
    world.advance("30d")
    run_until(world, lambda: any(roomy.view(name).holds_order for name in roomy.spares))
    world.run(2)
    world.start(lost)
    outcome = roomy.vault.hold(roomy.id)
    assert outcome.complete and any(held_at(roomy, roomy.spares))


def test_an_erasure_goes_to_every_node(roomy):
    roomy.vault.erase(roomy.id, roomy.phrase)
    assert roomy.standings() == {STANDING_ERASED}


@pytest.mark.parametrize("told", [["node1"], ["node5"], ["node1", "node2"], ["node3", "node4"]])
def test_a_statement_that_few_were_told_spreads_with_no_heartbeat(seed, told):
    seed.submit(seed.guarded(Hold), *told)
    core = seed.world.nodes[told[0]].core
    assert max(core.contacts[name].call_at for name in core.peers) < core.now().odometer + SECOND
    seed.world.spread()
    assert all(held_at(seed, seed.holders)) and receipts(seed, told[0]) == 5


def test_it_spreads_though_the_hub_passes_nothing_on(seed):
    seed.submit(seed.guarded(Hold), "node5")
    cut(seed.world, lambda call: "node1" in (call.caller, call.callee))
    seed.world.spread()
    assert all(held_at(seed, ["node2", "node3", "node4"]))


def test_a_peer_that_missed_the_call_is_told_at_the_next_one(seed):
    seed.submit(seed.guarded(Hold), "node5")
    cut(seed.world, lambda call: call.caller == "node5")
    seed.world.spread()
    heal(seed.world)
    seed.world.nodes["node5"].gossip.beat("node2")
    seed.world.spread()
    assert all(held_at(seed, seed.holders))


def test_more_statements_than_a_heartbeat_names_spread_too(seed, monkeypatch):
    monkeypatch.setattr(gossip, "MAX_AWAITED", 1)
    seed.submit(seed.guarded(Hold))
    seed.submit(seed.guarded(Hold), "node1")
    seed.world.spread()
    assert [receipts(seed, name) for name in seed.holders] == [10] * 5


def test_an_erasure_told_to_a_node_that_holds_nothing_reaches_all(roomy):
    roomy.submit(roomy.erasure(), roomy.spares[0], admission=roomy.world.admission)
    roomy.world.spread()
    assert roomy.standings() == {STANDING_ERASED}


def test_it_spreads_among_nodes_that_know_nothing_of_awaited_receipts(seed):
    def route(call):
        if call.method is rpc.HEARTBEAT:
            call.request.ClearField("can_wait")
            call.request.ClearField("awaited")
        return seed.world.deliver(call)

    seed.world.route = route
    seed.submit(seed.guarded(Hold), "node3")
    seed.world.spread()
    assert all(held_at(seed, seed.holders))
