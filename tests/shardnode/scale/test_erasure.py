"""What the database's log and backups keep, and when it stops being of use."""

from contextlib import suppress
from dataclasses import replace

import pytest

from seedwire import durations
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.v1.seed_pb2 import Drop
from seedwire.v1.signed_pb2 import KIND_DROP, KIND_RECEIPT
from seedwire.v1.statement_pb2 import Receipt
from shardnode.scale.bucket import Bucket
from shardnode.scale.keyring import Keyring
from shardnode.scale.slots import open_slot
from tests.shardnode.scale.world import ROTATE_EVERY
from tests.support.kit import YEAR, Seed, alerts, roll_back, run_until


def opens(storage, image):
    """What the bucket's keys, as they are now, open of a backup's slots."""
    found = []
    for key in map(storage.keyring.fetch, storage.keyring.names()):
        for slot, seed_id, _, wrapped in image["slots"]:
            with suppress(Corrupt):
                found.append(open_slot(key, slot, seed_id, wrapped))
    return found


def test_an_erasure_is_final_once_the_keys_are_gone_and_says_when(worlds):
    world = worlds(shared=[1, 2, 3])
    due = durations.instant(world.clock.wall() + ROTATE_EVERY)
    seed = Seed(world)
    other, disk = Seed(world, b"another", beside=seed), world.disks["node1"]
    image, key = disk.image(), seed.record("node1").key.reveal()

    def finality():
        certificate = seed.vault.erase(seed.id, seed.phrase)
        assert certificate.complete
        return certificate.final, certificate.final_due

    assert finality() == (False, due)
    assert len(disk.fragment_files()) == 1
    world.advance("5h 59m")
    world.rotate()
    assert finality() == (False, due)
    assert key in b"".join(opens(disk.storage, image))
    world.advance("1m")
    assert finality() == (False, due)  # that the time has come proves nothing
    world.rotate("node1")
    assert finality() == (True, None)
    assert opens(disk.storage, image) == []
    world.crash("node1", "node4", "node5")
    world.start("node1")
    assert other.share("node1")
    with pytest.raises(Corrupt, match="before the last rotation"):
        roll_back(world, "node1", image)


def test_the_log_holds_slots_only_wrapped(world):
    storage = world.disks["node1"].storage
    session = world.replica("node1").session
    keep = "SELECT lsn FROM pg_create_physical_replication_slot(current_schema(), true, true)"
    first = session.value(f"SELECT pg_walfile_name(({keep}))")
    seed = Seed(world)
    key, [row, _] = seed.record("node1").key.reveal(), world.disks["node1"].image()["slots"]
    share = seed.share("node1").to_bytes()
    seed.vault.erase(seed.id, seed.phrase)
    secrets = [row[3], key, share, storage.slots.keys[1].reveal()]
    query = """SELECT pg_read_binary_file('pg_wal/' || name) FROM pg_ls_waldir()
        WHERE name BETWEEN ? AND pg_walfile_name(pg_current_wal_lsn())"""
    rows = session._connection.execute(query.replace("?", "$1"), [first], binary=True)
    log = b"".join(data for (data,) in rows)
    # Either end, since a page's header may come between them.
    assert [each[:16] in log or each[-16:] in log for each in secrets] == [True, *[False] * 3]


def test_a_share_that_a_refresh_dropped_goes_with_the_key(ready):
    world, disk = ready.world, ready.world.disks["node1"]
    image = disk.image()
    ready.release("node1")
    world.advance("1h")
    run_until(world, lambda: ready.record("node1").holding.generation.roster.number)

    def promise():
        facts = world.nodes["node2"].core.store.facts(ready.record("node2"), [KIND_DROP])
        notices = [Drop.FromString(each.signed.body) for each in facts]
        return next(each.final_ms for each in notices if each.node == "node1")

    world.settle()
    assert promise()
    assert opens(disk.storage, image)
    world.rotate()
    world.settle()
    assert promise() == 0
    assert opens(disk.storage, image) == []


def test_a_rotation_survives_a_crash_after_every_step(seed, monkeypatch):
    monkeypatch.setattr("shardnode.scale.rotation._SLOTS_A_STEP", 1)
    world, erased = seed.world, Seed(seed.world, beside=seed)
    share, image = seed.share("node1"), world.disks["node1"].image()
    erased.submit(erased.erasure(), "node1")
    world.advance("6h")
    destroy, steps = Keyring.destroy, 0

    def dying(*arguments):
        destroy(*arguments)
        monkeypatch.setattr(Keyring, "destroy", destroy)
        raise KeyboardInterrupt

    monkeypatch.setattr(Keyring, "destroy", dying)
    while True:
        with suppress(KeyboardInterrupt):
            if not world.rotation("node1").step():
                break
        world.crash("node1")
        world.boot("node1")
        assert seed.share("node1").to_bytes() == share.to_bytes()
        steps += 1
    assert steps == 6
    assert promised(erased) == 0
    assert opens(world.disks["node1"].storage, image) == []


def promised(seed):
    [answer] = seed.submit(seed.erasure(), "node1")
    receipts = [Receipt.FromString(f.signed.body) for f in answer.facts if f.kind == KIND_RECEIPT]
    return next(each.final_ms for each in receipts if each.node == "node1")


def test_with_s3_down_statements_work_and_nothing_is_called_final_or_rotten(seed, monkeypatch):
    world, erased = seed.world, Seed(seed.world, beside=seed)
    storage = world.disks["node1"].storage
    refused = replace(world.disks["node1"].shared, s3_secret_key="wrong")
    with monkeypatch.context() as patch:
        patch.setattr(storage.bucket, "_store", Bucket(refused, storage._identity)._store)
        assert seed.vault.hold(seed.id).complete
        assert promised(erased)
        world.settle()
        world.advance("30d")
        world.run(1)
        with pytest.raises(Unavailable, match="S3"):
            world.rotate()
        assert promised(erased)
        assert list(alerts(world, "node1")) == ["key_rotation"]
    world.rotate()
    assert promised(erased) == 0
    assert not alerts(world, "node1")


def test_a_clock_that_was_ahead_does_not_put_off_the_next_rotation(seed):
    world, later = seed.world, Seed(seed.world, beside=seed)
    assert promised(seed)
    world.clocks["node1"].error = YEAR
    world.rotate()
    world.clocks["node1"].error = 0
    assert promised(later) == world.clock.wall()
    world.rotate()
    assert promised(later) == 0


def test_a_bucket_that_keeps_versions_gets_no_key(world):
    disk = world.disks["node1"]
    identity = world.nodes["node1"].core.identity
    keyring = Keyring(Bucket(replace(disk.shared, s3_bucket="versioned"), identity), identity)
    with pytest.raises(Invalid, match="without versioning"):
        keyring.make()
    assert keyring.names() == []
