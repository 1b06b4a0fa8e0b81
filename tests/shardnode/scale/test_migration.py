"""`deepseed node migrate`, on the folder of a node that is in the middle of things."""

import json
import os
from dataclasses import replace

import pytest

from seedwire import files
from seedwire.errors import Invalid
from seedwire.limits import MIB
from shardnode.process.runtime import Runtime
from shardnode.scale import migration
from shardnode.scale.bucket import Bucket
from shardnode.scale.session import DatabaseFailure, Session
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity
from tests.shardnode.scale.world import provide, tables
from tests.support.harness import contents, fails, ok
from tests.support.kit import Seed
from tests.support.profiles import Someone


class Moving:
    def __init__(self, world, folder):
        self.world, self.folder, disk = world, folder, FolderDisk(folder)
        Identity.load(world.disks["node1"]).save(disk)
        world.disks["node1"], self.shared = disk, provide(disk)
        world.start("node1")
        self.configure(self.shared)

    def configure(self, shared):
        names = "postgres", "s3_endpoint", "s3_bucket", "s3_access_key", "s3_secret_key"
        lines = [f"{name} = {json.dumps(getattr(shared, name))}" for name in names]
        (self.folder / "node.toml").write_text("\n".join(["[shared]", *lines]))

    def stop(self):
        self.world.nodes.pop("node1").close()

    def migrate(self):
        return ok("node", "migrate", self.folder)

    def fails(self, code):
        return fails(code, "node", "migrate", self.folder)["message"]

    def boot_migrated(self):
        """It has heard from no one yet, so all that it has came through the migration."""
        self.world.shared = ["node1"]
        self.world.boot("node1")


@pytest.fixture
def moving(worlds, tmp_path):
    return Moving(worlds(shared=[]), tmp_path)


def test_a_node_goes_on_where_it_was_and_its_folder_keeps_no_key(moving):
    world = moving.world
    large = Seed(world, os.urandom(4 * MIB))
    erased, waiting = Seed(world, beside=large), Seed(world, beside=large)
    erased.vault.erase(erased.id, erased.phrase)
    large.open_gates()
    waiting.ask_to_wake()
    ada = Someone(world)
    ada.publish(ada.settings(1), ada.go_dark())
    world.advance("1m")
    world.run(1)

    def held():
        core = world.nodes["node1"].core
        records = [core.store.load(each.raw) for each in (large, waiting)]
        return (
            [(each.holding, each.key.reveal()) for each in records],
            core.db.rows("SELECT * FROM facts ORDER BY position"),
            core.db.rows("SELECT * FROM audit_log ORDER BY position"),
            core.store.usage(),
            core.now().odometer,
        )

    with world.nodes["node1"].core.db.writing():
        world.nodes["node1"].core.time.save()
    before, key = held(), large.record("node1").key.reveal()
    moving.stop()
    assert key in contents(moving.folder)
    assert moving.migrate() == moving.migrate() == {"records": 3, "fragment_bytes": before[3][1]}
    left = {each.name for each in moving.folder.rglob("*") if each.is_file()}
    assert left == {
        "identity.json",
        "node.toml",
        "shared",
    }
    with pytest.raises(Invalid, match="configure its shared storage"):
        Runtime(moving.folder)
    moving.boot_migrated()
    assert held() == before
    assert ada.at("node1").settings[0].age_ms >= 60_000
    world.settle()
    assert erased.view("node1").standing == erased.view("node2").standing
    assert "time_lock" in waiting.shut("node1")
    assert Seed(world, beside=large).share("node1")
    world.crash("node4", "node5")
    assert large.vault.wake(large.id, large.phrase) == large.data


def test_a_migration_that_is_cut_short_anywhere_is_finished_by_the_next(moving, monkeypatch):
    world, seed = moving.world, Seed(moving.world)
    moving.stop()

    def cut_after(owner, name, calls=1):
        real, left = getattr(owner, name), iter(range(calls - 1))

        def cut(*arguments):
            result = real(*arguments)
            if next(left, None) is None:
                raise DatabaseFailure("cut short")
            return result

        with monkeypatch.context() as patch:
            patch.setattr(owner, name, cut)
            assert "run this again" in moving.fails("unavailable")
        with pytest.raises(Invalid, match="deepseed node migrate"):
            Runtime(moving.folder, shared=moving.shared)

    cut_after(Bucket, "put", 2)
    cut_after(migration, "_copy_fragments")
    world.start("node1")  # until the keys begin to move, it can still run as it did
    later = Seed(world, beside=seed)
    shares = [each.share("node1").to_bytes() for each in (seed, later)]
    moving.stop()
    for step in (migration, "_copy_slots"), (migration, "_copy"), (files, "shred"):
        cut_after(*step)
        with pytest.raises(Invalid, match="configure its shared storage"):
            Runtime(moving.folder)
    cut_after(migration, "rmtree")
    cut_after(migration, "_clear")
    assert moving.migrate()["records"] == 2
    moving.boot_migrated()
    assert [each.share("node1").to_bytes() for each in (seed, later)] == shares
    assert len(world.disks["node1"].fragment_files()) == 2


def test_a_migration_that_is_refused_leaves_the_node_as_it_was(moving, monkeypatch):
    world, seed = moving.world, Seed(moving.world)
    share = seed.share("node1").to_bytes()
    with files.locked(moving.folder):
        assert "stop it first" in moving.fails("invalid")
    moving.stop()
    for change, code, advice in (
        ({"s3_secret_key": "wrong"}, "unavailable", "S3 store"),
        ({"s3_bucket": "versioned"}, "invalid", "without versioning"),
    ):
        moving.configure(replace(moving.shared, **change))
        assert advice in moving.fails(code)
    moving.configure(moving.shared)
    put = Bucket.put

    def lossy(bucket, name, data):
        return put(bucket, name, data[:-1] if name.startswith("fragments/") else data)

    with monkeypatch.context() as patch:
        patch.setattr(Bucket, "put", lossy)
        assert "did not give back" in moving.fails("corrupt")
    world.start("node1")
    assert seed.share("node1").to_bytes() == share
    moving.stop()
    copy_in = Session.copy_in
    with monkeypatch.context() as patch:
        patch.setattr(
            Session,
            "copy_in",
            lambda self, table, rows: copy_in(self, table, [] if table == "slots" else rows),
        )
        assert "did not give back the slots" in moving.fails("corrupt")
    moving.migrate()
    moving.boot_migrated()
    assert seed.share("node1").to_bytes() == share


def test_a_database_in_use_is_never_replaced(world, tmp_path):
    world.shared = []
    world.crash("node1")
    moving = Moving(world, tmp_path)
    moving.stop()
    assert "never replaced" in moving.fails("invalid")
    assert (tmp_path / "state.db").exists()


def test_postgresql_has_every_column_that_sqlite_has(world):
    session = world.disks["node1"].storage.session
    query = """SELECT column_name::text FROM information_schema.columns WHERE table_name = ?
        AND table_schema = current_schema() AND column_name != 'rowid' ORDER BY ordinal_position"""
    theirs = {name: [c for (c,) in session.execute(query, [name])] for name in tables(session)}
    db = world.nodes["node2"].core.db
    names = db.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    ours = {name: db.column("SELECT name FROM pragma_table_info(?)", name) for name in names}
    assert {name for name in ours if ours[name] != theirs.get(name)} == {"settings", "slots"}
