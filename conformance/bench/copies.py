"""Filling stopped nodes with copies of one seed, since sealing 100,000 would take an hour.

A copy has its own id, tag, key slots, rows and fragment file, and passes the scrub. Its deed is
still the original's, so it cannot be woken or moved.
"""

import secrets
import shutil
from contextlib import ExitStack, closing
from copy import deepcopy
from pathlib import Path

from conformance.cluster import Cluster
from governance.rules.seeds import generations
from seedwire.v1.peer_pb2 import Cursor
from shardnode.storage.database import Database
from shardnode.storage.disk import FRAGMENTS, FolderDisk
from shardnode.storage.seeds import Store
from shardnode.storage.space import Reserve


def _database(folder: Path) -> Database:
    disk = FolderDisk(folder)
    return Database(disk, Reserve(disk, 0))


def _copy(name: str, folder: Path, db: Database, seed_id: bytes, count: int) -> None:
    store = Store(db, FolderDisk(folder))
    original, schedule = store.load(seed_id), store.schedule(seed_id)
    if original is None:
        raise LookupError(f"{name} does not hold the seed to copy")
    [held], [fragment] = original.holding.shares, original.holding.fragments
    share = store.read_share(
        original, held.key_slot, generations.slot_of(held.generation.roster, name)
    )
    query = "SELECT place, digest, kind FROM facts WHERE seed = ? AND body IS NOT NULL ORDER BY position"
    rows = db.rows(query, seed_id)
    facts = list(zip(rows, store.facts(original, {row[2] for row in rows}), strict=True))
    with db.writing():
        for _ in range(count):
            holding, file = deepcopy(original.holding), FRAGMENTS + secrets.token_hex(16)
            ids = (secrets.token_bytes(len(each)) for each in (seed_id, original.tag))
            record = store.create(next(ids), next(ids), holding)
            holding.shares[0].key_slot = store.put_share(record, share)
            holding.fragments[0].file = file
            shutil.copyfile(folder / fragment.file, folder / file)
            store.add_fragment(record.seed_id, file)
            for (place, digest, _), fact in facts:
                store.put_fact(record, place, digest, fact)
            store.save(record, schedule)


def fill(cluster: Cluster, seed_id: bytes, count: int) -> None:
    """Each node also takes its peers' feeds as read, as it would long since have done."""
    with ExitStack() as stack:
        dbs = {
            n: stack.enter_context(closing(_database(cluster.data_dir(n)))) for n in cluster.names
        }
        for name, db in dbs.items():
            _copy(name, cluster.data_dir(name), db, seed_id, count)
        for name, db in dbs.items():
            head = Cursor(
                boot=db.setting("boot"), position=db.value("SELECT max(position) FROM facts")
            )
            for peer in dbs.values():
                with peer.writing():
                    peer.set(f"cursor:{name}", head.SerializeToString())


def make_scrub_due(cluster: Cluster) -> None:
    for name in cluster.names:
        with closing(_database(cluster.data_dir(name))) as db, db.writing():
            db.set("scrubbed_at", -cluster.network.parameters.repair_after_ms)
