"""Hold, revoke and erase: their receipts, their spread, and that nothing undoes them."""

import pytest

from governance.rules.seeds import evidence, guards
from seedwire import documents
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Erased, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import STANDING_ERASED, STANDING_KEPT
from seedwire.v1.statement_pb2 import Erasure, Hold, Renewal, Retirement, Revocation
from shardnode.custody import apply
from shardnode.storage.space import Quota
from tests.support.kit import (
    DATA,
    Seed,
    alerts,
    altered,
    ask,
    cut,
    flipped,
    heal,
    offline,
    roll_back,
    stranger,
)


def test_receipts_verify_offline_and_a_silent_node_is_pending(seed):
    seed.world.crash("node5")
    outcome = seed.vault.revoke(seed.id)
    assert (outcome.effective, outcome.complete, outcome.tolerates) == (True, False, 1)
    assert outcome.pending == ["node5"]
    file = documents.loads(outcome.document, EvidenceFile, "evidence")
    assert evidence.verify(file, seed.world.network).count().pending == ["node5"]
    with pytest.raises(Corrupt):
        evidence.verify(altered(file, subject=seed.guarded(Revocation)), seed.world.network)
    file.facts[0].signed.body = flipped(file.facts[0].signed.body)
    with pytest.raises(Corrupt):
        evidence.verify(file, seed.world.network)


def test_a_statement_waits_in_the_outbox_until_it_is_complete(seed):
    cut(seed.world, lambda call: call.callee > "node2")
    assert not seed.vault.hold(seed.id).effective
    assert seed.vault.sync() == 1
    heal(seed.world)
    assert seed.vault.sync() == 0
    assert seed.view("node5").hold_left_ms == DAY


def test_one_node_passes_a_statement_on_and_each_hop_adds_a_receipt(seed):
    hold = seed.guarded(Hold)
    assert len(seed.submit(hold, "node1")[0].facts) == 1
    seed.world.settle()
    assert len(seed.submit(hold, "node1")[0].facts) == 5


def test_only_the_right_key_speaks_for_a_seed(seed):
    other = Seed(seed.world, beside=seed)
    for fact in [
        seed.guarded(Hold, stranger()),
        seed.guarded(Revocation, other.guard),
        other.guarded(Hold, seed.guard),
        other.erasure(),
        seed.fact(seed.guard, Erasure.FromString(seed.erasure().signed.body)),
        seed.fact(seed.guard, Renewal(seed_id=seed.raw, sequence=1, retention_ms=1)),
        seed.fact(
            seed.guard, Retirement(seed_id=seed.raw, guard_key=stranger().public, guard_epoch=1)
        ),
    ]:
        with pytest.raises(Corrupt):
            seed.submit(fact)
    assert (seed.view().standing, seed.view().hold_left_ms) == (STANDING_KEPT, 0)


def test_after_an_erasure_no_key_on_the_disk_opens_an_old_copy(seed):
    disk, record = seed.world.disks["node1"], seed.record("node1")
    stored, context = record.wrap("probe", b"x"), boxes.context("probe", seed.raw)
    assert boxes.unwrap(Secret(disk.image().files["slots"][:32]), stored, context)
    assert seed.vault.erase(seed.id, seed.phrase).final
    image = disk.image()
    assert not any(image.files["slots"])
    assert all(record.key.reveal() not in data for data in [image.database, *image.files.values()])
    assert not disk.fragment_files()
    with pytest.raises(Erased):
        seed.release("node1")


def test_an_erasure_says_whether_a_share_was_ever_released(ready):
    ready.release("node2")
    receipts = ready.vault.erase(ready.id, ready.phrase).receipts
    assert [each.node for each in receipts if each.released] == ["node2"]


def test_a_tombstone_refuses_a_late_delivery_and_needs_admission(world):
    seed = Seed(world, deliver=False)
    late = seed.deposit("node1")
    with pytest.raises(Refused):
        seed.submit(seed.erasure())
    assert seed.vault.erase(seed.id, seed.phrase).final
    assert not seed.host.outbox.entries()
    with pytest.raises(Erased):
        ask(world, "node1", rpc.DEPOSIT, late)


def test_a_tombstone_reaches_nodes_that_never_held_the_seed(roomy):
    roomy.submit(roomy.erasure(), roomy.holders[0])
    roomy.world.settle()
    assert roomy.standings() == {STANDING_ERASED}


def test_a_damaged_record_is_still_erased(seed):
    seed.rot("node1", "record")
    seed.submit(seed.erasure(), "node1")
    assert not any(seed.world.disks["node1"].files["slots"])


@pytest.mark.parametrize("act", ["erase", "revoke"])
def test_a_rolled_back_node_catches_up_before_it_serves(ready, act):
    world = ready.world
    world.advance("10s")
    image = world.disks["node1"].image()
    ready.submit(ready.erasure() if act == "erase" else ready.guarded(Revocation))
    world.settle()
    roll_back(world, "node1", image)
    assert "clock" in ready.shut("node1")
    world.settle()
    with pytest.raises(Erased if act == "erase" else Refused):
        ready.release("node1")


def test_what_a_rolled_back_node_takes_afterwards_still_spreads(seed):
    image = seed.world.disks["node1"].image()
    for _ in range(3):
        seed.vault.revoke(seed.id)
    seed.world.settle()
    roll_back(seed.world, "node1", image)
    seed.submit(seed.guarded(Hold), "node1")
    seed.world.nodes["node2"].gossip.beat("node1")
    assert seed.view("node2").hold_left_ms == DAY


def test_a_missed_sla_raises_an_alert_that_names_the_node(seed):
    seed.vault.revoke(seed.id)
    seed.world.settle()
    seed.world.advance("120s")
    assert "revocation_sla" not in alerts(seed.world, "node1")
    seed.world.crash("node4")
    seed.vault.revoke(seed.id)
    seed.world.settle()
    seed.world.advance("120s")
    assert alerts(seed.world, "node1")["revocation_sla"].endswith("reach node4")


def test_a_full_disk_refuses_seeds_and_takes_statements(seed):
    for disk in seed.world.disks.values():
        disk.capacity = sum(map(len, disk.files.values()))
    seed.world.settle()
    assert "disk_full" in alerts(seed.world, "node1")
    assert seed.vault.seal(DATA).state == "dark"
    assert seed.vault.hold(seed.id).complete
    assert seed.world.disks["node1"].free() > 0
    assert seed.vault.revoke(seed.id).complete
    assert seed.vault.erase(seed.id, seed.phrase).complete


@pytest.mark.parametrize("quota", [Quota(seeds=1), Quota(fragment_bytes=2000)])
def test_a_quota_refuses_seeds_and_never_the_erasure_of_a_held_one(seed, quota):
    for node in seed.world.nodes.values():
        node.core.quota = quota
    assert seed.vault.seal(DATA).state == "dark"
    assert seed.vault.erase(seed.id, seed.phrase).complete


def test_tombstones_of_unknown_seeds_have_a_quota_of_their_own(seed, monkeypatch):
    monkeypatch.setattr("shardnode.custody.apply.MAX_TOMBSTONES_A_SEED", 1)
    seed.world.nodes["node1"].core.quota = Quota(seeds=1)
    first, unsent = (Seed(seed.world, deliver=False) for _ in range(2))
    first.submit(first.erasure(), "node1", admission=seed.world.admission)
    with pytest.raises(Unavailable, match="tombstones"):
        unsent.submit(unsent.erasure(), "node1", admission=seed.world.admission)


def test_what_an_owner_key_can_pile_up_is_capped(seed, monkeypatch):
    for _ in range(8):
        seed.submit(seed.wake_request(), "node1")
    with pytest.raises(Invalid, match="too many open"):
        seed.submit(seed.wake_request(), "node1")
    monkeypatch.setattr(apply, "MAX_OWNER_FACTS", 1)
    monkeypatch.setattr(apply, "MAX_GUARD_EPOCH", 1)
    for make in [
        lambda n: seed.wake_request(),
        lambda n: seed.fact(seed.owner, Renewal(seed_id=seed.raw, sequence=n, retention_ms=DAY)),
        lambda n: seed.fact(
            seed.owner, Retirement(seed_id=seed.raw, guard_key=stranger().public, guard_epoch=n)
        ),
    ]:
        seed.submit(make(1), "node2")
        with pytest.raises(Invalid, match="as many"):
            seed.submit(make(2), "node2")


def test_a_retired_guard_keeps_its_say_for_one_time_lock(seed):
    assert all(each.complete for each in seed.vault.retire_keyring(seed.phrase))
    assert seed.vault.hold(seed.id).complete
    seed.world.advance("71h")
    assert all(answer.facts for answer in seed.submit(seed.guarded(Revocation)))
    seed.world.advance("1h")
    with pytest.raises(Corrupt):
        seed.submit(seed.guarded(Hold))
    assert seed.wake() == DATA


def test_a_spent_guard_holds_the_seed_until_it_is_retired(seed, monkeypatch):
    monkeypatch.setattr(guards, "MAX_GUARD_STATEMENTS", 3)
    for _ in range(5):
        assert seed.vault.revoke(seed.id).effective
    assert seed.record("node1").holding.guards[0].statements == 3
    seed.world.advance("30d")
    assert "harm" in seed.shut()
    seed.vault.retire_keyring(seed.phrase)
    seed.world.advance("72h")
    assert seed.wake() == DATA


def test_a_new_guards_hold_is_not_lost_behind_its_undelivered_naming(seed):
    cut(seed.world, lambda call: call.method == rpc.SUBMIT)
    seed.vault.retire_keyring(seed.phrase)
    heal(seed.world)
    assert seed.vault.hold(seed.id).complete


def spike(seed):
    return [bool(seed.vault.signal("coercion")) for _ in range(3)]


def test_signals_count_once_and_only_within_the_window(seed):
    assert not any(seed.vault.signal("coercion", id="retried") for _ in range(3))
    seed.world.advance("16m")
    assert spike(seed) == [False, False, True]


def test_a_spike_holds_and_revokes_the_seeds_of_every_host(ready, tmp_path):
    ready.vault.export_keyring(tmp_path / "keyring")
    type(ready.vault).attach(tmp_path / "other", tmp_path / "keyring")
    elsewhere = ready.world.open(tmp_path / "other").seal(DATA).id
    spike(ready)
    assert {"harm", "consent"} <= set(ready.shut())
    assert not ready.vault.status(elsewhere).gates["harm"]


def test_a_spike_made_offline_kills_a_request_that_the_host_never_saw(seed):
    offline(seed.world)
    spike(seed)
    spike(seed)
    assert len(seed.host.catalogue.queued()) == 2
    seed.submit(seed.wake_request())
    heal(seed.world)
    assert seed.vault.sync() == 0
    assert (len(seed.view().wakes), seed.view().hold_left_ms) == (0, DAY)


def test_an_offline_spike_does_not_rely_on_a_revocation_that_was_superseded(seed):
    seed.world.crash(seed.holders[4])
    spike(seed)
    seed.ask_to_wake()
    assert seed.view().wakes
    offline(seed.world)
    spike(seed)
    heal(seed.world)
    seed.vault.sync()
    assert not seed.view().wakes
