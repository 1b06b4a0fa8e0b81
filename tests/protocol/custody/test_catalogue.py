"""The host's catalogue: shared by several processes, damaged, and mended."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest

from seed import Corrupt, Unavailable
from seed.home.catalogue import Catalogue
from seedwire import files
from tests.seed.memory.spiking import spike
from tests.support.kit import DATA, Seed, flipped, heal, offline

_TRY_TO_WRITE = """
import sqlite3, sys
sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None).execute("BEGIN IMMEDIATE")
"""

_WORK = """
import sys
from pathlib import Path
from seed.home.catalogue import Catalogue
from seedwire.v1.signed_pb2 import KIND_HOLD, Fact, Signed
from seedwire.v1.statement_pb2 import Hold
catalogue = Catalogue(Path(sys.argv[1]))
for _ in range(15):
    index, _ = catalogue.take_index()
    seed_id = index.to_bytes(32, "big")
    catalogue.add(seed_id, index, None)
    hold = Hold(seed_id=seed_id).SerializeToString()
    catalogue.queue([(seed_id, Fact(kind=KIND_HOLD, signed=Signed(body=hold)))])
    catalogue.mend()
"""


def path_of(seed):
    return seed.host.home / "catalogue.db"


def test_opening_a_vault_keeps_this_processs_lock_on_the_catalogue(world, seed):
    with seed.host.catalogue.transaction():
        vault = world.open(seed.host.home)
        vault.posture()
        vault._host.catalogue.mend()
        command = [sys.executable, "-c", _TRY_TO_WRITE, path_of(seed)]
        other = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "database is locked" in other.stderr


def test_processes_that_share_a_new_catalogue_lose_nothing_and_repeat_no_tag(tmp_path):
    path = tmp_path / "catalogue.db"
    workers = [subprocess.Popen([sys.executable, "-c", _WORK, path]) for _ in range(3)]
    assert [worker.wait() for worker in workers] == [0] * 3
    listed = list(Catalogue(path).seeds())
    assert (
        len(listed) == 45 and int.from_bytes(listed[-1]) < 2 * 45
    )  # some were taken ahead in vain
    assert sorted(seed_id for seed_id, _ in Catalogue(path).queued()) == listed


def replacing(old, new):
    def damage(seed):
        data = path_of(seed).read_bytes()
        assert old in data
        path_of(seed).write_bytes(data.replace(old, new))

    return damage


def running(statement):
    def damage(seed):
        with closing(sqlite3.connect(path_of(seed))) as db, db:
            assert db.execute(statement).rowcount

    return damage


def all_noise(seed):
    path_of(seed).write_bytes(b"noise" * 4000)


def cut_short(seed):
    path_of(seed).write_bytes(path_of(seed).read_bytes()[:6000])


def a_deed(seed):
    replacing(seed.deed.body.tag, flipped(seed.deed.body.tag))(seed)


DAMAGES = {
    "all noise": all_noise,
    "cut short": cut_short,
    "deleted": lambda seed: path_of(seed).unlink(),
    "emptied": lambda seed: path_of(seed).write_bytes(b""),
    "a bit of a deed": a_deed,
    "a deed that does not parse": running("UPDATE seeds SET deed = x'ff'"),
    "a statement that does not parse": running("UPDATE statements SET fact = x'ff'"),
    "a statement of no known kind": running("UPDATE statements SET fact = x'087f'"),
    "a column's name": replacing(b"tag_index INTEGER", b"tag_indey INTEGER"),
    "a schema that is not text": replacing(b"CREATE TABLE signals", b"CREATE TAB\xffE signals"),
    "the silent nodes": running("INSERT OR REPLACE INTO settings VALUES ('silent', '[\"no')"),
    "a number": running("UPDATE settings SET value = 'x' WHERE name = 'next_index'"),
}


@pytest.fixture(params=DAMAGES)
def damaged(request, world, seed):
    """A home with live memory, a placed seed and a queued revocation, opened after the damage."""
    seed.vault.memory.remember("Met Quoxal")
    offline(world)
    seed.vault.revoke(seed.id)
    heal(world)
    seed.vault.close()
    DAMAGES[request.param](seed)
    seed.vault = world.open(seed.host.home)
    return seed


def test_a_spike_goes_dark_and_holds_every_seed_whatever_the_damage(world, damaged):
    assert spike(damaged.vault)[-1]
    assert not list(damaged.host.home.glob("memory/*.key"))
    assert damaged.view().hold_left_ms and damaged.view().resting
    assert damaged.vault.sync() == 0
    assert [(s.state, s.gates["harm"]) for s in damaged.vault.list()] == [("placed", False)] * 2


def test_after_sync_every_seed_is_listed_and_wakes_and_no_tag_is_used_again(world, damaged):
    assert damaged.vault.sync() == 0
    assert list(damaged.host.catalogue.seeds()) == [damaged.raw]
    assert Seed(world, beside=damaged).deed.body.tag != damaged.deed.body.tag
    assert damaged.wake() == DATA


def test_a_seal_that_comes_first_after_the_catalogue_was_deleted_repeats_no_tag(world, seed):
    seed.vault.close()
    path_of(seed).unlink()
    seed.vault = world.open(seed.host.home)
    assert Seed(world, beside=seed).deed.body.tag != seed.deed.body.tag


def test_erasing_everything_gets_past_the_damage(damaged):
    certificates = damaged.vault.erase_all(damaged.phrase)
    assert len(certificates) == 2 and all(each.final for each in certificates)


def test_a_spike_with_a_damaged_catalogue_and_no_node_stays_owed(world, seed):
    all_noise(seed)
    offline(world)
    assert spike(seed.vault)[-1]
    heal(world)
    assert not seed.view().hold_left_ms
    assert seed.vault.sync() == 0 and seed.view().hold_left_ms


def test_a_catalogue_of_another_format_is_left_alone_and_stops_no_spike(world, seed):
    seed.vault.memory.remember("Met Quoxal")
    with closing(sqlite3.connect(path_of(seed))) as db:
        db.execute("PRAGMA user_version = 2")
    before, vault = path_of(seed).read_bytes(), world.open(seed.host.home)
    assert spike(vault)[-1] and seed.view().hold_left_ms
    assert not list(seed.host.home.glob("memory/*.key"))
    with pytest.raises(Unavailable, match="upgrade"):
        vault.sync()
    assert path_of(seed).read_bytes() == before


def a_signature(seed):
    ((_, fact),) = seed.host.catalogue.queued()
    signature = fact.signed.signatures[0].value
    replacing(signature, flipped(signature))(seed)


LOSSES = {**DAMAGES, "a signature": a_signature, "deleted": lambda seed: path_of(seed).unlink()}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_hold_that_waits_outlives_the_catalogue(world, seed, loss):
    offline(world)
    assert not seed.vault.hold(seed.id).effective
    heal(world)
    LOSSES[loss](seed)
    assert not seed.view().hold_left_ms
    assert world.open(seed.host.home).sync() == 0 and seed.view().hold_left_ms
    assert not (seed.host.home / "queue.spare").exists()


@pytest.mark.parametrize("loss", ["all noise", "deleted", "a signature"])
def test_an_erasure_that_waits_outlives_the_catalogue_and_a_later_statement(world, seed, loss):
    other = Seed(world, beside=seed)
    offline(world)
    assert not seed.vault.erase(seed.id, seed.phrase).effective
    LOSSES[loss](seed)
    with suppress(Unavailable, Corrupt):
        seed.vault.hold(other.id)
    heal(world)
    assert seed.vault.sync() == 0 and seed.vault.status(seed.id).state == "erased"
    assert not any(seed.record(node).is_kept for node in seed.holders)


def test_a_seed_whose_queued_erasure_was_lost_is_not_listed_as_erased(world, seed):
    offline(world)
    assert not seed.vault.erase(seed.id, seed.phrase).effective
    heal(world)
    running("UPDATE statements SET fact = x'ff'")(seed)
    (seed.host.home / "queue.spare").unlink()
    seed.vault.sync()
    assert [each.state for each in seed.vault.list()] == ["placed"]


def test_erasing_everything_does_not_pass_over_a_seed_whose_erasure_is_rejected(world, seed):
    offline(world)
    seed.vault.erase(seed.id, seed.phrase)
    heal(world)
    a_signature(seed)
    with pytest.raises(Unavailable, match="erase again"):
        seed.vault.erase_all(seed.phrase)
    assert [each.final for each in seed.vault.erase_all(seed.phrase)] == [True]


def test_no_write_is_taken_and_then_lost_while_the_catalogue_is_mended(seed, monkeypatch):
    running("UPDATE settings SET value = 'x' WHERE name = 'next_index'")(seed)
    waiting, sync_folder = (
        sqlite3.connect(path_of(seed), 0, isolation_level=None),
        files.sync_folder,
    )

    def write(why):
        with pytest.raises(sqlite3.OperationalError, match=why):
            waiting.execute("INSERT INTO settings VALUES ('late', 1)")

    monkeypatch.setattr(files, "sync_folder", lambda path: (write("locked"), sync_folder(path)))
    with closing(waiting):
        seed.host.catalogue.mend()
        write("readonly")


def test_the_outbox_is_delivered_though_there_is_no_room_to_mend(world, monkeypatch):
    seed = Seed(world, deliver=False)
    all_noise(seed)

    def full(*_):
        raise Unavailable("database or disk is full")

    monkeypatch.setattr(Catalogue, "transaction", full)
    with pytest.raises(Unavailable, match="full"):
        seed.vault.sync()
    assert not seed.host.outbox.entries()
    monkeypatch.undo()
    assert seed.vault.sync() == 0 and seed.wake() == DATA


def tag_indexes(seed):
    with seed.host.catalogue.reading() as db:
        return [index for (index,) in db.execute("SELECT tag_index FROM seeds ORDER BY rowid")]


def test_a_seal_in_a_run_opens_no_connection_and_commits_once(seed, monkeypatch):
    for _ in range(3):
        seed.vault.seal(b"begins the run")
    statements, syncs = [], []
    with seed.host.catalogue.reading() as db:
        db.set_trace_callback(statements.append)
    monkeypatch.setattr(sqlite3, "connect", None)
    monkeypatch.setattr(os, "fsync", syncs.append)
    seed.vault.seal(b"one more")
    assert statements.count("COMMIT") == 1
    assert len(syncs) == 5  # the outbox entry's folder, payload, parcel, commit and removal
    assert tag_indexes(seed) == [0, 1, 2, 3, 4]
    assert not [wait for of, wait in seed.host.events.waits().items() if of and wait <= 0]


def test_a_tag_that_was_taken_ahead_is_never_used_twice_or_out_of_order(seed, monkeypatch):
    for _ in range(2):
        seed.vault.seal(b"begins the run")
    seed.world.open(seed.host.home).seal(b"another process")
    seed.vault.seal(b"after that")
    monkeypatch.setattr(os, "getpid", lambda: 0)
    seed.vault.seal(b"a forked child, whose parent may use the same")
    seed.host.catalogue.skip_to(9)  # another host has used the one that this took ahead
    seed.vault.seal(b"the last")
    assert tag_indexes(seed) == [0, 1, 2, 4, 5, 7, 9]


def test_a_catalogue_that_is_replaced_during_a_call_is_read_afresh(seed, tmp_path):
    catalogue, path = seed.host.catalogue, seed.host.home / "catalogue.db"
    other = Catalogue(tmp_path / "other.db")
    other.set("mode", "the other's")
    with catalogue.reading():
        (tmp_path / "other.db").replace(path)
    assert catalogue.setting("mode") == "the other's"
