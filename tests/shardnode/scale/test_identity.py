"""Replicas agree on one identity, and nothing on the servers keeps a key that it has dropped."""

import re
import shutil
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

from conformance import scaled
from seedwire.clock import SystemClock
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Unavailable
from shardnode.commands.stored import inspected
from shardnode.scale.bucket import Bucket
from shardnode.scale.identity import open_identity
from shardnode.scale.storage import Storage
from shardnode.storage.disk import FolderDisk
from shardnode.storage.fragments import Fragments
from shardnode.storage.identity import Identity
from tests.shardnode.scale.replicas import Replicas
from tests.shardnode.scale.world import backup
from tests.support.harness import ok, until

FIXTURES = Path(__file__).parents[2] / "formats/fixtures"


def inbox_keys_in(storage, identity, *backups):
    """All that the node's signing key opens, in the bucket and in these backups of the database."""
    cells = [cell for each in backups for rows in each.values() for row in rows for cell in row]
    found = set()
    for data in *cells, *map(storage.bucket.get, storage.bucket.names("")):
        if isinstance(data, bytes):
            with suppress(Corrupt):
                opened = open_identity(Secret(identity.document.signing_seed), data)
                found.update(opened.document.inbox_seeds)
    return found


@contextmanager
def opened(shared, folder):
    with closing(Storage(shared, FolderDisk(folder), SystemClock(), expires=False)) as storage:
        yield storage


def rotated(folder):
    identity = Identity.load(FolderDisk(folder)).reissued(new_keys=True)
    identity.save(FolderDisk(folder))
    return identity


def holds(folder, identity):
    return Identity.load(FolderDisk(folder)).document == identity.document


def test_an_inbox_key_that_the_node_dropped_is_in_no_backup_folder_or_object(services, tmp_path):
    replicas = Replicas(tmp_path)
    [old], folders = replicas.identity.document.inbox_seeds, replicas.folders
    with (
        replicas.in_process(0) as leader,
        replicas.in_process(1),
        opened(replicas.shared, folders[0]) as storage,
    ):
        core, image = leader.node.core, backup(storage.session)
        assert inbox_keys_in(storage, core.identity, image) == {old}
        ok("node", "rotate", folders[1])
        until(lambda: core.identity.card.serial == 2)
        core.become(core.identity.without_inbox_key(old))
        until(lambda: holds(folders[1], core.identity))
        left = set(core.identity.document.inbox_seeds)
        until(lambda: inbox_keys_in(storage, core.identity, image, backup(storage.session)) == left)


def test_the_first_of_two_cards_stays_and_a_restored_database_finds_it(services, tmp_path):
    replicas = Replicas(tmp_path)
    here, there = replicas.folders
    with opened(replicas.shared, here) as first, opened(replicas.shared, there) as second:
        first.prepare()
        oldest = first.session.value("SELECT name FROM identity")
        winner, put = rotated(here), second.bucket.put
        rotated(there)

        def overtaken(name, data):
            put(name, data)
            first.identity.share()

        second.bucket.put = overtaken
        second.identity.share()
        second.identity.destroy_replaced()
        assert holds(here, winner) and holds(there, winner)
        assert len(second.bucket.names("identity/")) == 1
        first.session.execute("UPDATE identity SET name = ?", [oldest])
    replicas.identity.save(FolderDisk(here))
    with opened(replicas.shared, here) as restored:
        restored.prepare()
    assert holds(here, winner)


def test_a_new_card_waits_for_s3_and_costs_neither_replica_its_part(
    services, tmp_path, monkeypatch, caplog
):
    def down(*_):
        raise Unavailable("S3 is down")

    replicas = Replicas(tmp_path)
    with replicas.in_process(0) as leader, replicas.in_process(1) as standby:
        node, relay = leader.node, standby._running._relay
        with monkeypatch.context() as patch:
            patch.setattr(Bucket, "names", down)
            for folder in replicas.folders:
                rotated(folder)
            until(lambda: caplog.text.count("not yet shared") == 2)
        newest = rotated(replicas.folders[0])
        until(lambda: holds(replicas.folders[1], newest))
        assert (leader.node, standby._running._relay) == (node, relay)


def seeds_in(folder, shared=None):
    with inspected(folder, shared) as stored:
        found = {}
        for seed_id in stored.db.column("SELECT id FROM seeds"):
            record = stored.store.load(seed_id)
            found[seed_id] = [record.holding]
            for held, fragment in zip(record.holding.shares, record.holding.fragments, strict=True):
                share = stored.store.read_share(record, held.key_slot, fragment.slot)
                pieces = Fragments(stored.disk).read(fragment, held.generation.roster.threshold, 0)
                found[seed_id] += [share.to_bytes(), pieces]
        return found


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("shared-*")), ids=lambda path: path.name)
def test_what_an_earlier_release_stored_opens_whole(services, tmp_path, fixture):
    """Each fixture is `custody-1/node1`, as `node migrate` of its time left it on the servers."""
    before = shutil.copytree(FIXTURES / "custody-1/node1", tmp_path / "before")
    identity, folder = Identity.load(FolderDisk(before)), tmp_path / "node"
    folder.mkdir()
    identity.save(FolderDisk(folder))
    shared = scaled.provide(identity)
    dump = re.sub(r"(?m)^\\.*", "", (fixture / "database.sql").read_text())  # psql's own commands
    with psycopg.connect(shared.postgres) as connection:
        [(schema,)] = connection.execute("SELECT current_schema()")
        connection.execute(f"DROP SCHEMA {schema} CASCADE; {dump}")
    bucket = Bucket(shared, identity)
    bucket.delete(bucket.names(""))
    for path in filter(Path.is_file, (fixture / "bucket").rglob("*")):
        bucket.put(path.relative_to(fixture / "bucket").as_posix(), path.read_bytes())

    seeds = seeds_in(before)
    assert len(seeds) == 4
    assert seeds_in(folder, shared) == seeds
    for _ in "upgrades", "starts again":
        with opened(shared, folder) as storage:
            storage.prepare()
            assert holds(folder, identity)
            assert inbox_keys_in(storage, identity) == set(identity.document.inbox_seeds)
            bucket.delete(bucket.names("identity/"))
            assert inbox_keys_in(storage, identity, backup(storage.session)) == set()
    assert seeds_in(folder, shared) == seeds
