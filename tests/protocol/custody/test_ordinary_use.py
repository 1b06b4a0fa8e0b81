"""Fifty years of ordinary use reach no cap, and whoever does reach one is told."""

import pytest

from conformance.simulation.world import World
from governance.client import network_file
from governance.rules.network import directory
from governance.rules.network.directory import Network
from governance.rules.seeds import circles, guards
from seedwire import limits
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.v1.circle_pb2 import Presence
from seedwire.v1.holding_pb2 import Guard
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_KEPT
from seedwire.v1.signed_pb2 import KIND_PRESENCE, KIND_RECEIPT, KIND_RENEWAL
from seedwire.v1.statement_pb2 import Hold, Renewal
from shardnode.custody import takeover, upkeep
from shardnode.storage import seeds
from tests.support.kit import DATA, YEAR, Seed, alerts, run_until


def kept(seed, *kinds):
    store = seed.world.nodes["node1"].core.store
    return len(store.facts(seed.record("node1"), kinds))


def presence(seed, ahead):
    nonce = circles.presence_nonce(seed.world.clock.wall() + ahead, bytes(16))
    return seed.fact(seed.guard, Presence(seed_id=seed.raw, nonce=nonce))


def test_only_the_latest_sign_of_life_and_renewal_are_kept(seed, monkeypatch):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 3)
    for _ in range(5):
        seed.world.advance("1m")
        assert seed.vault.present()[0].complete
        assert seed.vault.renew(seed.id, seed.phrase).complete
    seed.world.settle()
    seed.world.advance("3m")
    assert [kept(seed, kind) for kind in (KIND_PRESENCE, KIND_RENEWAL, KIND_RECEIPT)] == [1, 1, 10]
    assert not alerts(seed.world, "node1")
    assert seed.wake() == DATA


def test_an_earlier_sign_of_life_cannot_be_replayed(seed):
    first, second, third = presence(seed, -DAY), presence(seed, -1), presence(seed, 0)
    for each in (first, second, third):
        seed.submit(each)
    seed.world.advance("10d")
    seed.submit(second)
    seed.submit(third)
    with pytest.raises(Invalid, match="later sign of life"):
        seed.submit(first)
    assert seed.view().silent_ms == 10 * DAY


def test_nor_can_an_earlier_renewal(seed):
    def renewal(sequence):
        return seed.fact(
            seed.owner, Renewal(seed_id=seed.raw, sequence=sequence, retention_ms=YEAR)
        )

    seed.submit(renewal(2))
    seed.world.advance("10d")
    seed.submit(renewal(1))
    assert seed.view().silent_ms == 10 * DAY


def test_a_sign_of_life_from_the_future_does_not_silence_the_owner(seed):
    seed.submit(presence(seed, 1000 * DAY))
    seed.world.advance("10d")
    seed.vault.present()
    assert seed.view().silent_ms == 0


def test_a_spike_a_week_and_a_wake_a_month_spend_no_guard_in_fifty_years():
    spikes, wakes = [bytes(32)] * 50 * 52, [bytes(32)] * 50 * 12
    guard = Guard(
        statements=2 * len(spikes) + len(wakes), spikes=spikes, revocations=spikes + wakes
    )
    assert not guards.is_spent(guard)
    guard.revocations.extend(wakes)
    assert guards.is_spent(guard)


def test_a_request_that_a_spent_guard_kills_is_not_reported_open(seed, monkeypatch):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 1)
    seed.vault.revoke(seed.id)
    with pytest.raises(Refused, match=r"did not stay open.*keyring retire"):
        seed.ask_to_wake()


@pytest.mark.slow
def test_a_guard_that_the_first_release_found_spent_stays_spent_after_a_move(tmp_path, monkeypatch):
    for module in (seeds, takeover):
        monkeypatch.setattr(module, "FIRST_GUARD_STATEMENTS", 2)
    seed = Seed(World(tmp_path, nodes=6))
    for _ in range(2):
        seed.submit(seed.guarded(Hold))
    assert not seed.view().resting
    for name in seed.holders:
        core, record = seed.world.nodes[name].core, seed.record(name)
        record.holding.ClearField("marks_spent")
        with core.db.writing():
            core.store.save(record, core.store.schedule(seed.raw))
    seed.world.motions.vacate(seed.holders[0])
    [spare] = seed.spares
    run_until(seed.world, lambda: seed.view(spare).holds_order)
    seed.world.advance("200d")
    assert (seed.view(spare).resting, "harm" in seed.view(spare).shut) == (True, True)


def test_seeds_that_cannot_compost_yet_starve_no_others(world, monkeypatch):
    monkeypatch.setattr(upkeep, "_COMPOSTS_A_STEP", 2)
    stuck = [Seed(world, retention="1h") for _ in range(2)]
    later = Seed(world, retention="2h")
    for each in stuck:
        each.rot("node1", "record")
    world.advance("3h")
    assert later.view("node1").standing == STANDING_KEPT
    world.settle()
    assert later.view("node1").standing == STANDING_COMPOSTED


def test_the_changelog_has_room_for_an_amendment_a_month_for_fifty_years(world, monkeypatch):
    def grows_by(setting):
        before = world.network.directory.ByteSize()
        world.motions.amend(setting)
        return world.network.directory.ByteSize() - before

    plain = grows_by("repair_after=12h")
    monkeypatch.setattr(directory, "PLAIN_CHANGELOG", plain + len(world.network.founding))
    packed = grows_by("repair_after=13h")
    room = limits.MAX_CHANGELOG - limits.PLAIN_CHANGELOG
    assert room // packed > 50 * 12 and packed < plain / 2

    world.crash("node1")
    world.start("node1")
    assert world.nodes["node1"].core.network.charter.body.version == 3
    whole = world.network.directory
    assert not world.network.siblings_in(whole)
    assert network_file.unpack(network_file.pack(world.network)).head == world.network.head
    for field in ("member", "at"):
        damaged = type(whole).FromString(whole.SerializeToString())
        setattr(damaged.amendments[1].cuts[0], field, 99)
        with pytest.raises(Corrupt):
            Network.verify(damaged)
