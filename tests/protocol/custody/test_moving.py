"""Refresh, repair and the scrub, with crashes, liars and erasures in between."""

import secrets
from contextlib import suppress

import pytest

from governance.rules.seeds import evidence
from seed.keys.combine import combine
from seedwire import documents
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.peer_pb2 import DealRequest, HandoverRequest, InstallRequest
from seedwire.v1.seed_pb2 import Dealing, Order
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact
from shardnode.custody import apply
from shardnode.custody.record import open_record
from tests.support.kit import (
    DATA,
    Seed,
    alerts,
    altered,
    ask,
    cut,
    flipped,
    heal,
    lie,
    roll_back,
    run_until,
)


def move(seed, holders=None):
    """One try, with the first holder as coordinator. The certificate has not yet spread."""
    name = seed.holders[0]
    coordinator = seed.world.nodes[name].scheduler._coordinator
    return coordinator.move(seed.record(name), holders or seed.holders)


def order(seed, holders):
    name, parent = seed.holders[0], seed.deed.generation
    body = Order(
        seed_id=seed.raw,
        deed=parent.deed,
        parent=parent.roster,
        holders=holders,
        coordinator=name,
        nonce=secrets.token_bytes(16),
    )
    return seed.world.nodes[name].core.sign(body)


def deal(seed, signed, dealer=1):
    request = DealRequest(order=signed)
    return ask(seed.world, seed.holders[dealer], rpc.DEAL, request, seed.holders[0]).dealing


def lose_last(seed):
    """Returns the holders as they should become."""
    seed.world.crash(seed.holders[4])
    seed.world.advance("24h")
    return [*seed.holders[:4], seed.spares[0]]


def moved(seed):
    def is_done():
        status = seed.status()
        return status.state == "placed" and status.generation > 0

    run_until(seed.world, is_done)
    return seed.status().holders


def test_a_refresh_keeps_the_secret_and_generations_do_not_combine(seed):
    old = [seed.share(node) for node in seed.holders]
    seed.world.advance("30d")
    assert moved(seed) == seed.holders
    new = [seed.share(node) for node in seed.holders]
    secret = combine(old[:3]).reveal()
    assert combine(new[2:]).reveal() == secret
    assert combine([*old[:2], new[2]]).reveal() != secret
    assert all(len(seed.record(node).holding.shares) == 1 for node in seed.holders)
    assert seed.wake() == DATA


def test_a_refresh_keeps_a_holders_timers(seed):
    seed.ask_to_wake()
    seed.vault.hold(seed.id)
    seed.world.advance("10h")
    assert move(seed)
    assert (seed.view().wakes[0].lock_left_ms, seed.view().hold_left_ms) == (62 * HOUR, 14 * HOUR)


def test_a_release_that_no_close_follows_triggers_a_refresh(ready):
    ready.release()
    ready.world.advance("30m")
    assert moved(ready) == ready.holders


def test_lost_holders_are_replaced_and_two_more_may_then_fail(roomy):
    roomy.world.crash(*roomy.holders[:2])
    roomy.world.advance("24h")
    assert set(moved(roomy)) == {*roomy.holders[2:], *roomy.spares}
    roomy.world.crash(*roomy.holders[2:4])
    assert roomy.wake() == DATA


def test_a_leaving_node_is_drained(roomy):
    core = roomy.world.nodes[roomy.holders[2]].core
    core.become(core.identity.reissued(leaving=True))
    assert core.name not in moved(roomy)
    assert not roomy.record(core.name).holding.shares
    assert not core.disk.fragment_files()


def test_under_the_floor_a_move_that_improves_the_spread_runs(tmp_path, world):
    seed = Seed(type(world)(tmp_path, nodes=7, settings=["entropy_floor=0.9"]))
    seed.world.crash(seed.spares[1], seed.holders[4], seed.holders[3])
    seed.world.advance("24h")
    assert "entropy_floor" in alerts(seed.world, seed.holders[0])
    assert deal(seed, order(seed, [*seed.holders[:4], seed.spares[0]])).body


def test_a_new_holder_takes_statements_and_retention_and_starts_locks_anew(roomy):
    roomy.world.advance("20d")
    roomy.vault.revoke(roomy.id)
    roomy.ask_to_wake()
    assert move(roomy, lose_last(roomy))
    view = roomy.view(roomy.spares[0])
    assert (view.wakes[0].lock_left_ms, view.retention_left_ms) == (72 * HOUR, 160 * DAY)
    assert len(roomy.record(roomy.spares[0]).holding.guards[0].revocations) == 1


def test_a_dealer_checks_the_reason_itself(roomy, monkeypatch):
    replaced = [*roomy.holders[:4], roomy.spares[0]]
    with pytest.raises(Refused, match="a moment ago"):
        deal(roomy, order(roomy, roomy.holders))
    with pytest.raises(Refused, match="neither lost"):
        deal(roomy, order(roomy, replaced))
    lose_last(roomy)
    core = roomy.world.nodes[roomy.holders[1]].core
    monkeypatch.setattr(core, "tenure", lambda _: 72 * HOUR - 1)
    with pytest.raises(Refused, match="too new"):
        deal(roomy, order(roomy, replaced))
    assert deal(roomy, order(roomy, replaced), dealer=2).body


def test_a_dealer_that_has_not_caught_up_does_not_deal(seed):
    seed.world.advance("1h")
    roll_back(seed.world, seed.holders[1], seed.world.disks[seed.holders[1]].image())
    with pytest.raises(Unavailable, match="caught up"):
        deal(seed, order(seed, seed.holders))


def test_each_order_gets_a_fresh_polynomial_and_orders_are_rationed(seed):
    seed.world.advance("1h")
    dealings = [Dealing.FromString(deal(seed, order(seed, seed.holders)).body) for _ in range(6)]
    assert len({each.commitments[1] for each in dealings}) == 6
    with pytest.raises(Refused, match="too many orders"):
        deal(seed, order(seed, seed.holders))


def test_a_sub_share_goes_only_to_its_own_holder(roomy):
    roomy.world.advance("1h")
    request = HandoverRequest(
        order=Dealing.FromString(deal(roomy, order(roomy, roomy.holders)).body).order
    )

    def subshare(caller):
        return ask(roomy.world, roomy.holders[1], rpc.HANDOVER, request, caller).subshare

    assert len({subshare(name) for name in roomy.holders}) == 5
    with pytest.raises(Invalid):
        subshare(roomy.spares[0])
    with pytest.raises(Refused):
        subshare(None)


def test_a_holder_is_ready_for_one_transcript_an_order(seed):
    seed.world.advance("1h")
    signed = order(seed, seed.holders)
    dealings = [deal(seed, signed, dealer) for dealer in range(4)]

    def install(chosen):
        request = InstallRequest(order=signed, dealings=chosen)
        return ask(seed.world, seed.holders[4], rpc.INSTALL, request, seed.holders[0]).ready

    ready = install(dealings[:3])
    with pytest.raises(Invalid, match="already ready"):
        install(dealings[1:])
    core = seed.world.nodes[seed.holders[4]].core
    with pytest.raises(Corrupt, match="signature"), open_record(core, seed.raw) as record:
        apply.take(record, Fact(kind=KIND_GENERATION, signed=ready))
    seed.world.advance("100d")
    assert len(seed.record(core.name).holding.shares) == 2


def test_a_false_sub_share_is_never_stored(seed):
    def false(response):
        response.subshare = flipped(response.subshare, 0)

    seed.world.advance("1h")
    lie(seed.world, seed.holders, rpc.HANDOVER, false)
    assert not move(seed)
    assert all(len(seed.record(node).holding.shares) == 1 for node in seed.holders)


def test_a_new_holder_whose_write_failed_is_not_counted_and_a_retry_works(roomy, monkeypatch):
    def fail(*_, **__):
        raise OSError("input/output error")

    holders = lose_last(roomy)
    with monkeypatch.context() as patch:
        patch.setattr(roomy.world.disks[holders[4]], "sync", fail)
        assert not move(roomy, holders)
    assert roomy.status().generation == 0
    assert move(roomy, holders)
    roomy.world.settle()
    roomy.world.crash(*holders[:2])
    assert roomy.wake() == DATA


class PowerCut(BaseException):
    pass


def interrupt(seed, holders, method, number, act):
    """Try a move, and `act` just after the given call of it has taken effect."""
    seen = []

    def route(call):
        response = seed.world.deliver(call)
        if call.method == method:
            seen.append(call)
            if len(seen) == number:
                heal(seed.world)
                act()
        return response

    seed.world.route = route
    return move(seed, holders)


STEPS = [(rpc.DEAL, 1), (rpc.HANDOVER, 3), (rpc.PIECES, 2), *((rpc.INSTALL, n) for n in (1, 3, 4))]
at_each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: f"{step[0].name}{step[1]}")


@at_each_step
def test_a_power_cut_at_any_step_of_a_move_loses_nothing(roomy, step):
    def power_cut():
        raise PowerCut

    world = roomy.world
    with pytest.raises(PowerCut):
        interrupt(roomy, lose_last(roomy), *step, power_cut)
    running = list(world.nodes)
    world.crash(*running)
    world.start(*running)
    assert roomy.wake() == DATA


def test_a_certificate_that_only_its_coordinator_saw_loses_nothing(roomy):
    assert move(roomy, lose_last(roomy))
    roomy.world.crash(roomy.holders[0])
    assert roomy.wake() == DATA


@at_each_step
def test_an_erasure_that_races_a_move_stays_final(roomy, step):
    certificates = []

    def erase():
        cut(roomy.world, lambda call: call.caller is None and call.callee not in roomy.holders[1:4])
        certificates.append(roomy.vault.erase(roomy.id, roomy.phrase))

    with suppress(DeepSeedError):
        interrupt(roomy, lose_last(roomy), *step, erase)
    assert certificates[0].final
    heal(roomy.world)
    roomy.world.run(2)
    assert roomy.standings() == {STANDING_ERASED}
    assert not any(any(roomy.world.disks[name].files["slots"]) for name in roomy.world.nodes)


def test_an_erasure_is_not_final_while_an_ordered_generation_could_survive(roomy):
    roomy.world.crash(*roomy.holders[3:])
    roomy.world.advance("24h")
    assert deal(roomy, order(roomy, [*roomy.holders[:3], *roomy.spares])).body
    for name in roomy.holders[3:]:
        roomy.world.boot(name)
    cut(roomy.world, lambda call: call.callee not in [roomy.holders[1], *roomy.holders[3:]])
    certificate = roomy.vault.erase(roomy.id, roomy.phrase)
    assert (len(certificate.receipts), certificate.final) == (3, False)


def test_a_deed_is_refused_once_the_seed_has_moved_on(world):
    seed = Seed(world, deliver=False)
    late = seed.deposit(seed.holders[0])
    seed.vault.sync()
    world.advance("1h")
    assert move(seed)
    with pytest.raises(Invalid, match="moved on"):
        ask(world, seed.holders[0], rpc.DEPOSIT, late)


@pytest.mark.parametrize("part", ["fragment", "share", "record"])
def test_the_scrub_finds_rot_and_has_it_repaired(seed, part):
    seed.rot("node1", part)
    seed.world.advance("24h")
    seed.world.run(2)
    assert "bit_rot" in alerts(seed.world, "node1")
    seed.world.advance("24h")
    run_until(seed.world, lambda: seed.status().state == "placed")
    seed.world.crash("node2", "node3")
    assert seed.wake() == DATA


def test_a_node_rolled_back_past_a_refresh_gets_its_share_back(seed):
    seed.world.advance("1h")
    image = seed.world.disks["node1"].image()
    assert move(seed)
    seed.world.settle()
    roll_back(seed.world, "node1", image)
    seed.world.settle()
    assert seed.status().missing == ["node1"]
    assert "node1" in moved(seed)


def test_a_dormancy_proof_verifies_offline_and_only_for_its_nonce(seed):
    proof = seed.vault.prove(seed.id, nonce=bytes(16))
    file = documents.loads(proof.document, EvidenceFile, "proof")
    assert evidence.verify(file, seed.world.network).finding.dormant
    with pytest.raises(Corrupt):
        evidence.verify(altered(file, nonce=bytes(17)), seed.world.network)


def test_a_release_shows_in_a_proof_even_after_a_refresh(ready):
    ready.release("node2")
    assert move(ready)
    ready.world.settle()
    proof = ready.vault.prove(ready.id)
    assert not proof.dormant
    assert "node2" in proof.opened


def test_a_holder_without_its_share_cannot_prove(seed, monkeypatch):
    false = seed.share("node2")
    monkeypatch.setattr(seed.world.nodes["node1"].core.store, "read_share", lambda *_: false)
    assert seed.vault.prove(seed.id).proved == ["node2", "node3", "node4", "node5"]


def test_what_a_new_holder_was_ready_with_survives_a_power_cut(roomy):
    holders = lose_last(roomy)
    assert move(roomy, holders)
    roomy.world.settle()
    roomy.world.crash(*holders)
    roomy.world.start(*holders[2:])
    assert roomy.wake() == DATA
