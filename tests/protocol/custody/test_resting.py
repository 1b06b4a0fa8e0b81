"""Standing Rest: which statements stop a seed's retention, in whatever order they come."""

import secrets
from itertools import permutations

import pytest

from conformance.simulation.world import World
from governance.rules.seeds import deed, guards, retention, statements
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_SUPERSEDED
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_KEPT
from seedwire.v1.peer_pb2 import News
from seedwire.v1.signed_pb2 import KIND_HOLD, KIND_RENEWAL
from seedwire.v1.statement_pb2 import Hold, Renewal, Retirement, Revocation
from shardnode.custody import apply as node_facts
from tests.support.kit import YEAR, Seed, ask, heal, lie, run_until, stranger


def placed(world, *, with_spike=False, **terms):
    """A seed whose deed has these terms, whatever the host's defaults are."""
    seed = Seed(world, deliver=False)
    terms = {"rests_on_spike": True, "resting": False, "retention_ms": 30 * DAY} | terms
    deposits = {node: seed.forged_deposit(node, **terms) for node in seed.holders}
    brought = [spike(seed)] * with_spike
    for node, deposit in deposits.items():
        deposit.statements.extend(brought)
        ask(world, node, rpc.DEPOSIT, deposit)
    seed.deed = deed.verify(deposit.deed, world.network)
    world.settle()
    return seed


def spike(seed, key=None):
    nonce = retention.SPIKE_NONCE + secrets.token_bytes(16)
    return seed.fact(key or seed.guard, Hold(seed_id=seed.raw, nonce=nonce))


def digest(seed, fact):
    return statements.digest_of(fact, seed.world.network)


def renewal(seed, sequence, supersedes=(), *, rests_on_spike=True):
    body = Renewal(
        seed_id=seed.raw,
        sequence=sequence,
        retention_ms=7 * DAY,
        rests_on_spike=rests_on_spike,
        supersedes=supersedes,
    )
    return seed.fact(seed.owner, body)


def retirement(seed, key, epoch=1):
    body = Retirement(seed_id=seed.raw, guard_key=key.public, guard_epoch=epoch)
    return seed.fact(seed.owner, body)


def tell(seed, *facts):
    """Only one holder is told, so the others must learn it from their peers."""
    for fact in facts:
        seed.submit(fact, seed.holders[0])
    seed.world.settle()


def resting(seed):
    return {seed.view(node).resting for node in seed.holders}


@pytest.fixture
def seed(world):
    return placed(world)


def test_a_spike_rests_the_seed_through_restarts_until_the_owner_supersedes_it(seed):
    world, hold = seed.world, spike(seed)
    world.advance("10d")
    tell(seed, hold)
    world.crash(*seed.holders)
    world.start(*seed.holders)
    world.advance("730d")
    views = [seed.view(node) for node in seed.holders]
    assert {(v.standing, v.resting, v.retention_left_ms, *v.spikes) for v in views} == {
        (STANDING_KEPT, True, 20 * DAY, digest(seed, hold))
    }
    tell(seed, renewal(seed, 1, seed.view().spikes))
    assert seed.view().spikes == [digest(seed, hold)]  # the next renewal must list it too
    world.advance("7d")
    assert seed.standings() == {STANDING_COMPOSTED}


def test_a_deed_without_the_instruction_is_composted_on_time(world):
    seed = placed(world, rests_on_spike=False)
    tell(seed, spike(seed))
    world.advance("30d")
    assert seed.standings() == {STANDING_COMPOSTED}


def test_only_a_guards_spike_rests_a_seed(seed):
    nonce = retention.SPIKE_NONCE
    tell(seed, seed.guarded(Hold), seed.fact(seed.guard, Revocation(seed_id=seed.raw, nonce=nonce)))
    with pytest.raises(Corrupt):
        tell(seed, spike(seed, stranger()))
    assert (resting(seed), seed.view().spikes) == ({False}, [])


CASES = {
    "a renewal that lists nothing": (True, lambda s, a, b: [a, renewal(s, 1)]),
    "one that lists one spike of two": (True, lambda s, a, b: [a, b, renewal(s, 1, [digest(s, a)])]),
    "a later one that lists the spike": (
        False,
        lambda s, a, b: [a, renewal(s, 1), renewal(s, 2, [digest(s, a)])],
    ),
    "only an earlier one lists it": (
        True,
        lambda s, a, b: [a, renewal(s, 1, [digest(s, a)]), renewal(s, 2)],
    ),
    "a later one without the instruction": (
        False,
        lambda s, a, b: [a, renewal(s, 1), renewal(s, 2, rests_on_spike=False)],
    ),
}  # fmt: skip


@pytest.mark.parametrize("in_deed", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_the_highest_renewal_decides_in_every_order(tmp_path, case, in_deed):
    rests, make = CASES[case]
    seed = placed(World(tmp_path), rests_on_spike=in_deed)
    facts, node = make(seed, spike(seed), spike(seed)), seed.holders[0]
    disk = seed.world.disks[node]
    image = disk.image()
    for order in permutations(facts):
        seed.world.crash(node)
        disk.restore(image)
        seed.world.boot(node)
        assert not seed.view(node).spikes
        for fact in order:
            seed.submit(fact, node)
        assert (seed.view(node).resting, seed.view(node).retention_left_ms) == (rests, 7 * DAY)


def test_superseding_a_spike_does_not_end_a_rest_that_the_renewal_asks_for(seed):
    hold = spike(seed)
    body = Renewal.FromString(renewal(seed, 1, [digest(seed, hold)]).signed.body)
    body.rest = True
    tell(seed, hold, seed.fact(seed.owner, body))
    assert resting(seed) == {True}


def test_a_spike_that_comes_with_the_deposit_counts(world):
    assert resting(placed(world, with_spike=True)) == {True}


def test_a_spike_saves_a_seed_whose_time_has_run_out(seed):
    seed.world.time += 31 * DAY
    assert seed.view().retention_left_ms == 0
    tell(seed, spike(seed))
    seed.world.advance("365d")
    assert seed.standings() == {STANDING_KEPT}


def test_a_retired_guards_spike_goes_on_resting_the_seed(seed):
    tell(seed, spike(seed), retirement(seed, stranger()))
    seed.world.advance("365d")
    tell(seed, renewal(seed, 1))
    assert resting(seed) == {True}


@pytest.mark.parametrize("superseded", [False, True])
def test_new_holders_rest_as_the_old_ones_did(tmp_path, superseded):
    world = World(tmp_path, nodes=7)
    seed = placed(world)
    hold = spike(seed)
    tell(seed, hold, renewal(seed, 1, [digest(seed, hold)] * superseded))
    world.crash(*seed.holders[3:])
    world.advance("1d")
    run_until(world, lambda: all(seed.view(node).holds_order for node in seed.spares))
    assert {tuple(seed.view(node).spikes) for node in seed.spares} == {(digest(seed, hold),)}
    world.advance("6d" if superseded else "730d")
    assert seed.standings() == {STANDING_COMPOSTED if superseded else STANDING_KEPT}


def test_a_holder_that_composted_before_the_spike_rests_after_a_refresh(seed):
    world, early = seed.world, seed.holders[4]
    for node in seed.holders[:4]:
        world.crash(node)
        world.advance("1h")
        world.start(node)
    world.advance("29d 20h")
    assert [n for n in seed.holders if seed.view(n).standing == STANDING_COMPOSTED] == [early]
    tell(seed, spike(seed))
    world.advance("1d")
    run_until(world, lambda: seed.view(early).holds_order)
    world.advance("730d")
    assert (seed.standings(), resting(seed)) == ({STANDING_KEPT}, {True})


def test_a_spent_guard_rests_the_seed_until_it_is_retired_and_superseded(seed, monkeypatch):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 3)
    for node in seed.holders:  # each keeps other statements, and none keeps the last spike
        for fact in [seed.guarded(Hold), seed.guarded(Hold), seed.guarded(Hold), spike(seed)]:
            seed.submit(fact, node)
    seed.world.settle()
    [listed] = {tuple(seed.view(node).spikes) for node in seed.holders}
    assert (len(listed), resting(seed)) == (1, {True})
    tell(seed, renewal(seed, 1, listed), spike(seed))
    assert resting(seed) == {True}
    tell(seed, retirement(seed, stranger()))  # the last spike came after the renewal
    assert resting(seed) == {True}
    [listed] = {tuple(seed.view(node).spikes) for node in seed.holders}
    tell(seed, renewal(seed, 2, listed))
    assert resting(seed) == {False}
    tell(seed, retirement(seed, stranger(), epoch=2))
    assert resting(seed) == {False}


def test_withdrawing_the_instruction_ends_even_a_spent_guards_rest(seed, monkeypatch):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 3)
    tell(seed, *(spike(seed) for _ in range(5)), renewal(seed, 1, rests_on_spike=False))
    assert len(seed.record("node1").holding.guards[0].spikes) == 3
    assert resting(seed) == {False}


def test_what_a_renewal_supersedes_is_bounded(seed):
    most = [number.to_bytes(32) for number in range(MAX_SUPERSEDED)]
    for listed in ([*most, b"x" * 32], [b"x" * 31], [b"x" * 33]):
        with pytest.raises(Invalid, match="supersedes at most"):
            tell(seed, renewal(seed, 1, listed))
    highest = renewal(seed, 3, most)
    tell(seed, renewal(seed, 2, most), highest, renewal(seed, 1, most))
    for node in seed.world.nodes.values():
        assert node.core.store.facts(seed.record(node.core.name), [KIND_RENEWAL]) == [highest]


def test_a_spike_that_is_sent_again_after_bit_rot_is_listed_once(seed):
    tell(seed, spike(seed))
    core = seed.world.nodes["node1"].core
    core.db.rows("UPDATE facts SET body = x'ff' WHERE kind = ?", KIND_HOLD)
    core.damaged.add(seed.raw)
    seed.world.run(2)
    assert len(core.store.facts(seed.record("node1"), [KIND_HOLD])) == 1
    assert len(seed.view("node1").spikes) == 1


def test_a_record_from_before_spikes_were_listed_counts_those_that_it_kept(world):
    seed = placed(world, rests_on_spike=False)
    hold = spike(seed)
    tell(seed, seed.guarded(Hold), hold)
    for name, node in world.nodes.items():
        record, store = seed.record(name), node.core.store
        record.holding.ClearField("lists_spikes")
        record.holding.guards[0].ClearField("spikes")
        with node.core.db.writing():
            store.save(record, store.schedule(seed.raw))
    assert (resting(seed), seed.view().spikes) == ({False}, [digest(seed, hold)])
    tell(seed, renewal(seed, 1))
    world.advance(2 * YEAR / 1000)
    assert (seed.standings(), seed.view().spikes) == ({STANDING_KEPT}, [digest(seed, hold)])


def plant(seed, *facts):
    """One holder tells these, and no more, to the nodes that have no part in the seed."""
    news = News(seed_id=seed.raw, facts=facts)
    lie(seed.world, seed.holders[:1], rpc.HEARTBEAT, lambda response: response.news.append(news))
    seed.world.settle()
    heal(seed.world)


@pytest.mark.parametrize("spent", [False, True])
def test_a_liar_who_tells_future_holders_only_of_the_retirement_ends_no_rest(
    tmp_path, monkeypatch, spent
):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 3)
    world = World(tmp_path, nodes=8)
    seed = placed(world)
    retired = retirement(seed, stranger())
    tell(seed, *(seed.guarded(Revocation) for _ in range(3 * spent)), spike(seed), retired)
    plant(seed, statements.as_fact(seed.deed), retired)
    assert {len(seed.record(node).holding.guards) for node in seed.spares} == {2}
    world.advance("4d")  # past the time-lock, so these nodes no longer take the old guard's word
    for name in seed.holders[2:]:
        core = world.nodes[name].core
        core.become(core.identity.reissued(leaving=True))
    run_until(world, lambda: all(seed.view(node).holds_order for node in seed.spares))
    world.advance("365d")
    assert {seed.view(node).standing for node in seed.spares} == {STANDING_KEPT}


@pytest.mark.parametrize("other_renewal", [b"", bytes(32)])
def test_a_dealer_that_hides_the_spike_and_reports_no_time_left_shortens_nothing(
    tmp_path, other_renewal
):
    world = World(tmp_path, nodes=7)
    seed = placed(world)
    tell(seed, spike(seed))
    plant(seed, statements.as_fact(seed.deed))  # so that the spares count while the holders rest
    world.advance("10d")
    record, core = seed.record(seed.holders[0]), world.nodes[seed.holders[0]].core
    record.holding.retention.left_ms, record.holding.retention.renewal = 0, other_renewal
    with core.db.writing():
        core.store.save(record, core.store.schedule(seed.raw))
        core.store.end_fact(seed.raw, *record.holding.guards[0].spikes)
    world.crash(*seed.holders[3:])  # so the liar is one of the dealers
    world.advance("1d")
    run_until(world, lambda: all(seed.view(node).holds_order for node in seed.spares))
    views = [seed.view(node) for node in seed.spares]
    assert {(view.resting, view.retention_left_ms) for view in views} == {(True, 30 * DAY)}


def test_an_upgraded_node_takes_the_renewal_that_it_refused_before(seed, monkeypatch):
    def refuse(*_):
        raise Invalid("a field that this release does not know")

    world, old, take = seed.world, seed.holders[4], node_facts.take
    with monkeypatch.context() as patch:
        patch.setattr(
            node_facts, "take", lambda d, *a: (refuse if d.core.name == old else take)(d, *a)
        )
        tell(seed, renewal(seed, 1))
    for is_upgrade, left in (False, 30 * DAY), (True, 7 * DAY):
        if is_upgrade:
            with (db := world.nodes[old].core.db).writing():
                db.set("understands", None)  # as the first release left it
        world.crash(old)
        world.start(old)
        assert seed.view(old).retention_left_ms == left
