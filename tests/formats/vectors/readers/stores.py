"""What live memory, a home and a node keep on disk."""

import io
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from governance.rules.seeds import (
    deed,
)
from seed.custody import leasing
from seed.home.catalogue import Catalogue
from seed.memory.cm2 import envelope
from seed.memory.store import database as memory_database
from seed.memory.store import state
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import sha256
from seedwire.limits import MIB
from seedwire.v1 import (
    tether_pb2,
)
from shardnode.custody.record import kept
from shardnode.scale.identity import open_identity
from shardnode.scale.keyring import open_key
from shardnode.scale.slots import open_slot
from shardnode.storage.database import Database
from shardnode.storage.disk import FolderDisk
from shardnode.storage.fragments import Fragments
from shardnode.storage.seeds import Store
from shardnode.storage.space import Reserve
from tests.formats.vectors.readers.files import read_identity
from tests.formats.vectors.readers.registry import as_file, reads
from tests.support.keeper import open_memory
from tests.support.samples import exported


@reads("memory-state", "json")
def _(data, _):
    with as_file(data, "state.json") as path:
        found = state.read(path.parent)
    return {"store": found.store, "dormant": found.dormant}


@reads("memory-key")
def _(data, _):
    with as_file(data) as path:
        return {"key": state.read_key(path).reveal()}


@reads("tethered-key")
def _(data, given):
    with as_file(data) as path:
        found = state.read_key(path)
    return {"seed_id": found.seed, "key": found.unwrap(Secret(given.secret)).reveal()}


@reads("tether-box")
def _(data, given):
    document = tether_pb2.LeaseFile.FromString(given.lease_file)
    return {"secret": leasing.open_box(document, data, Secret(given.lease_secret)).reveal()}


@reads("memory-store", "opaque")
def _(data, given):
    key, owner = Secret(given.key), given.owner.decode()
    with (
        as_file(data) as path,
        memory_database.checked(),
        closing(memory_database.connect(path, key, owner)) as db,
    ):
        return {"texts": sorted(text for (text,) in db.execute("SELECT text FROM main.contents"))}


@reads("memory-export", "opaque")  # tests/fuzz/imports.py fuzzes it, a line at a time
def _(data, given):
    with as_file(data) as path, closing(open_memory(path.parent)) as memory:
        memory._store.custody.clock.now = given.now
        count = memory.import_from(path, format="jsonl").imported
        return {"items": count, "sha256": sha256(exported(memory))}


@reads("cm2-envelope")
def _(data, given):
    found = envelope.parse(data.decode(errors="replace"))
    return {"uuid": found.uuid, "updated_at": found.version, "sha256": found.digest}


@reads("catalogue", "opaque")
def _(data, given):
    with as_file(data) as path:
        catalogue = Catalogue(path)
        return {"deed": deed.authenticate(catalogue.deed(given.seed_id), given.network).digest}


@reads("node-data", "opaque")
def _(data, given):
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(data)) as tar:
        disk = FolderDisk(Path(scratch))
        for member in tar:
            disk.write(member.name, 0, tar.extractfile(member).read())
        with closing(Database(disk, Reserve(disk, MIB // 16))) as database:
            store = Store(database, disk)
            record = kept(store.load(given.seed_id))
            held, fragment = record.holding.shares[0], record.holding.fragments[0]
            share = store.read_share(record, held.key_slot, fragment.slot)
            [piece] = Fragments(disk).read(fragment, held.generation.roster.threshold, 0)
        return {"share": share.to_bytes(), "piece_sha256": sha256(piece)}


@reads("wrapping-key", "opaque")
def _(data, given):
    return {"key": open_key(Secret(given.signing_seed), given.object.decode(), data).reveal()}


@reads("shared-identity", "opaque")
def _(data, given):
    return read_identity(open_identity(Secret(given.signing_seed), data).document, given)


@reads("wrapped-slot", "opaque")
def _(data, given):
    return {"content": open_slot(Secret(given.key), given.slot, given.seed_id, data)}
