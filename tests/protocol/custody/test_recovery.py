"""A holder that has lost its share gets it back from t others."""

from contextlib import suppress
from itertools import combinations

import pytest

from seedwire.crypto import sharing
from seedwire.crypto.sharing import Share
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, Erased, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.peer_pb2 import MaskRequest, RecoverRequest
from tests.support.kit import (
    DATA,
    Seed,
    alerts,
    ask,
    cut,
    flipped,
    heal,
    lie,
    restore,
    roll_back,
    run_until,
)


def recover(seed, name):
    return seed.world.nodes[name].recovery.recover(seed.record(name).holding.generation)


def ask_for_part(seed, caller, helpers, helper=None):
    request = RecoverRequest(
        seed_id=seed.raw, order=seed.deed.digest, helpers=helpers, nonce=bytes(16)
    )
    return ask(seed.world, helper or helpers[0], rpc.RECOVER, request, caller).handover.subshare


def test_with_one_node_dead_two_others_are_restored_in_turn(seed):
    seed.world.crash("node1")
    for name in ("node2", "node3"):
        lost = seed.share(name)
        restore(seed.world, name)
        run_until(seed.world, lambda: seed.status().missing == ["node1"])
        assert seed.share(name) == lost
    assert seed.status().generation == 0
    seed.world.crash("node4")
    assert seed.wake() == DATA


def test_a_holder_that_missed_the_delivery_needs_no_host(world):
    world.crash("node1")
    seed = Seed(world)
    world.start("node1")
    run_until(world, lambda: seed.status().state == "placed")
    assert seed.status().generation == 0
    assert seed.vault.sync() == 0


def test_it_takes_statements_and_retention_and_starts_its_locks_at_zero(seed):
    world = seed.world
    world.advance("20d")
    seed.vault.revoke(seed.id)
    seed.open_gates()
    seed.release("node2")
    seed.release("node3")
    restore(world, "node1")
    world.advance("10h")
    cut(world, lambda call: call.callee == "node1" or call.method == rpc.HEARTBEAT)
    seed.vault.hold(seed.id)
    heal(world)
    assert seed.view("node1").hold_left_ms == 0
    assert recover(seed, "node1")
    view = seed.view("node1")
    assert (view.wakes[0].lock_left_ms, view.hold_left_ms) == (72 * HOUR, 24 * HOUR)
    assert view.retention_left_ms == 160 * DAY
    assert seed.record("node1").holding.opened_before


def test_the_caller_cannot_unmask_fewer_than_all_parts(seed):
    caller, *helpers, _ = seed.holders
    restore(seed.world, caller)
    masks = {}

    def route(call):
        response = seed.world.deliver(call)
        if call.method == rpc.MASK and call.callee == caller:
            masks[call.caller] = Share.from_bytes(1, response.mask)
        return response

    seed.world.route = route
    parts = {n: Share.from_bytes(1, ask_for_part(seed, caller, helpers, n)) for n in helpers}
    terms = {name: sharing.part_for(1, seed.share(name), [2, 3, 4]) for name in helpers}
    for count in (1, 2, 3):
        for some in combinations(helpers, count):
            seen = sharing.balance(1, [parts[n] for n in some], [masks[n] for n in some])
            true = sharing.balance(1, [terms[n] for n in some], [])
            assert [seen.value == true.value, seen.blind == true.blind] == [count == 3] * 2
    # Nor can a thief of its keys, who is not at its address and so lacks its masks.
    with pytest.raises(Corrupt):
        commitments = tuple(seed.deed.body.commitments)
        sharing.verify_share(sharing.balance(1, parts.values(), []), commitments)


def test_a_mask_serves_one_caller_and_one_set_of_helpers(seed):
    first, second, third, fourth, fifth = seed.holders
    digests = set()
    cut(seed.world, lambda call: digests.add(call.request.recovery))
    ask_for_part(seed, first, [second, third, fourth])
    ask_for_part(seed, first, [second, third, fifth])
    ask_for_part(seed, fifth, [second, third, fourth])
    requests = [MaskRequest(recovery=digest) for digest in digests]
    masks = {ask(seed.world, second, rpc.MASK, r, n).mask for r in requests for n in (first, third)}
    assert len(masks) == 6
    heal(seed.world)
    seed.world.advance("11m")
    assert ask(seed.world, second, rpc.MASK, requests[0], first).mask not in masks


def test_only_a_holder_is_helped_and_only_by_t_others(roomy):
    first, second, third, fourth, fifth = roomy.holders
    for caller, helpers in [
        (roomy.spares[0], [second, third, fourth]),
        (first, [second]),
        (first, [second, third]),
        (first, [second, third, third]),
        (first, [second, third, first]),
        (first, [second, third, roomy.spares[0]]),
        (first, [second, third, fourth, fifth]),
        (first, [third, fourth, fifth]),
    ]:
        with pytest.raises(Invalid, match="its own share"):
            ask_for_part(roomy, caller, helpers, second)
    with pytest.raises(Refused):
        ask_for_part(roomy, None, [second, third, fourth])


def test_a_node_that_shards_must_leave_is_not_helped(seed, monkeypatch):
    restrictions = seed.world.nodes["node2"].core.restrictions
    monkeypatch.setattr(restrictions, "is_vacated", lambda name: name == "node1")
    with pytest.raises(Refused, match="must leave"):
        ask_for_part(seed, "node1", ["node2", "node3", "node4"])


def test_a_helper_that_has_not_caught_up_does_not_help(seed):
    roll_back(seed.world, "node2", seed.world.disks["node2"].image())
    with pytest.raises(Unavailable, match="caught up"):
        ask_for_part(seed, "node1", ["node2", "node3", "node4"])


def false_part(response):
    response.handover.subshare = flipped(response.handover.subshare, 0)


def false_mask(response):
    response.mask = bytes(64)


@pytest.mark.parametrize(("method", "change"), [(rpc.RECOVER, false_part), (rpc.MASK, false_mask)])
def test_a_false_share_is_never_stored_and_other_helpers_are_tried(seed, method, change):
    lost = seed.share("node1")
    restore(seed.world, "node1")
    lie(seed.world, ["node2"], method, change)
    seed.world.crash("node5")
    seed.world.settle()
    assert not recover(seed, "node1")
    assert not seed.record("node1").holding.shares
    seed.world.start("node5")
    assert recover(seed, "node1")
    assert seed.share("node1") == lost


def test_among_nodes_too_old_to_help_a_refresh_deals_the_share(seed):
    restore(seed.world, "node1")
    cut(seed.world, lambda call: call.method in (rpc.RECOVER, rpc.MASK))
    seed.world.run(20)
    assert seed.status().generation == 0
    seed.world.advance("24h")
    run_until(seed.world, lambda: seed.status().state == "placed")
    assert seed.status().generation == 1


def test_a_share_that_cannot_be_recovered_raises_an_alert(seed):
    seed.world.crash("node4", "node5")
    restore(seed.world, "node1")
    seed.world.advance("25h")
    run_until(seed.world, lambda: "refresh_overdue" in alerts(seed.world, "node1"))


@pytest.mark.parametrize(
    ("method", "number"), [(rpc.MASK, 1), (rpc.RECOVER, 1), (rpc.RECOVER, 3), (rpc.PIECES, 4)]
)
@pytest.mark.parametrize("reached", [("node1", "node2", "node3"), ("node2", "node3", "node4")])
def test_an_erasure_that_races_a_recovery_stays_final(seed, method, number, reached):
    world, seen, certificates = seed.world, [], []
    restore(world, "node1")

    def route(call):
        if call.caller is None and call.callee not in reached:
            raise Unavailable("no answer")
        response = world.deliver(call)
        if call.method == method and seen.append(call) is None and len(seen) == number:
            certificates.append(seed.vault.erase(seed.id, seed.phrase))
        return response

    world.route = route
    with suppress(Erased, Unavailable):
        recover(seed, "node1")
    assert certificates[0].final
    assert not any(any(world.disks[name].files["slots"]) for name in reached)
    assert not any(world.disks[name].fragment_files() for name in reached)
    heal(world)
    world.run(2)
    assert seed.standings() == {STANDING_ERASED}
    assert not any(any(disk.files["slots"]) for disk in world.disks.values())


def test_a_refresh_follows_a_recovery_so_that_the_lost_disks_share_is_useless(seed):
    lost = seed.share("node1")
    restore(seed.world, "node1")
    run_until(seed.world, lambda: seed.record("node1").holding.shares)
    seed.world.advance("24h")
    run_until(seed.world, lambda: seed.status().generation == 1)
    assert seed.share("node1").to_bytes() != lost.to_bytes()
    assert seed.world.nodes["node1"].core.store.schedule(seed.raw).refresh_at is None
