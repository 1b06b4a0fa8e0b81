"""No key outlives its place in the database, wherever a transaction stops."""

import pytest

from conformance.simulation.disk import MemoryDisk
from seedwire.errors import Corrupt, Invalid
from shardnode.storage.database import Database
from shardnode.storage.slots import FILE, SIZE
from shardnode.storage.space import Reserve


def start(disk):
    disk.crash()
    return Database(disk, Reserve(disk, 0))


def durable(disk):
    data = disk.image().files[FILE]
    return [data[at : at + SIZE].rstrip(b"\0") for at in range(0, len(data), SIZE)]


@pytest.fixture
def disk():
    return MemoryDisk()


@pytest.fixture
def db(disk):
    made = start(disk)
    with made.writing():
        made.slots.fill(b"one", b"first")
        made.slots.fill(b"two", b"second")
    return made


def test_a_freed_slot_is_wiped_once_and_used_again(disk, db):
    with db.writing():
        db.slots.free(0)
    assert durable(disk) == [b"", b"second"]
    with db.writing():
        db.slots.fill(b"three", b"third")
    assert durable(disk) == [b"third", b"second"]


def test_a_rollback_wipes_what_it_filled_and_keeps_what_it_freed(disk, db):
    with db.writing():
        db.slots.free(0)
    with pytest.raises(Invalid), db.writing():
        db.slots.free(1)
        db.slots.fill(b"three", b"third")
        db.slots.fill(b"four", b"fourth")
        raise Invalid("stop")
    disk.sync(FILE)  # as the system may at any time
    assert durable(disk) == [b"", b"second"]


def test_a_start_wipes_what_a_crash_left(disk, db):
    db.rows("UPDATE slots SET seed = NULL WHERE slot = 0")
    disk.write(FILE, 2 * SIZE, b"never committed")
    disk.sync(FILE)
    start(disk)
    assert durable(disk) == [b"", b"second"]


def test_a_node_does_not_start_on_a_file_that_is_cut_short(disk, db):
    disk.replace(FILE, disk.files[FILE][:-1])
    with pytest.raises(Corrupt, match="cut short"):
        start(disk)


def test_all_of_one_seeds_slots_are_gone_with_the_commit(disk, db):
    with db.writing():
        db.slots.fill(b"one", b"third")
    with db.writing():
        db.slots.free_all(b"one")
    assert durable(disk) == [b"", b"second", b""]
    assert db.slots.read(1).rstrip(b"\0") == b"second"
    assert db.slots.final_ms(b"one") == 0


def test_a_transaction_that_touches_no_key_does_not_sync_the_file(disk, db, monkeypatch):
    def idle(db):
        with monkeypatch.context() as patch:
            patch.setattr(disk, "sync", lambda name: pytest.fail(f"{name} was synced"))
            with db.writing():
                pass
            with pytest.raises(Invalid), db.writing():
                raise Invalid("stop")
            with db.writing():
                pass

    idle(db)
    idle(start(disk))
