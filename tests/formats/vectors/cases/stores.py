"""Cases for what a node and a host keep on disk."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

from conformance.simulation.world import World
from seed.home.catalogue import Catalogue
from seed.memory.store import state
from shardnode.scale.identity import wrap_identity
from shardnode.scale.keyring import Keyring
from shardnode.scale.slots import WrappedSlots
from tests.formats.vectors.cases.binary import archive
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OTHER, Sheet
from tests.support.keeper import Keeper, memory_at
from tests.support.kit import Seed, flipped

_USER_VERSION = 63  # the offset of its last byte in an SQLite header


def _newer(database):
    return database[:_USER_VERSION] + b"\x7f" + database[_USER_VERSION + 1 :]


def sheets(scene):
    yield from _node(scene.world.folder / "small")
    yield from _shared(scene)
    yield from _host(scene)


def _node(folder):
    folder.mkdir()
    seed = Seed(World(folder))
    record, image = seed.record("node1"), seed.world.disks["node1"].image()
    fragment = record.holding.fragments[0].file
    files = {"state.db": image.database} | {n: image.files[n] for n in ("slots", fragment)}
    about = "A node's folder, as a tar archive, less its identity. It holds the seed `seed_id`."
    sheet = Sheet("node-data", about, archive(*files.items()), seed_id=seed.raw)
    share = record.holding.shares[0].key_slot * 128
    for name, outcome, changed in [
        ("a newer version", INVALID, {"state.db": _newer(image.database)}),
        ("no database in state.db", CORRUPT, {"state.db": flipped(image.database, 0)}),
        ("a database that is cut short", CORRUPT, {"state.db": image.database[:5000]}),
        ("no slots", CORRUPT, {"slots": b""}),
        ("slots that were wiped", CORRUPT, {"slots": bytes(len(files["slots"]))}),
        ("a bit of the share flipped", CORRUPT, {"slots": flipped(files["slots"], share + 20)}),
        ("a bit of the fragment flipped", CORRUPT, {fragment: flipped(files[fragment])}),
        ("an empty fragment", CORRUPT, {fragment: b""}),
    ]:
        sheet.add(name, outcome, archive(*(files | changed).items()))
    yield sheet.add("an unknown seed", INVALID, seed_id=OTHER)


def _shared(scene):
    objects, identity = {}, scene.world.nodes["node1"].core.identity
    bucket = SimpleNamespace(
        put=objects.__setitem__, get=objects.get, require_no_versions=lambda: None
    )
    name, key = Keyring(bucket, identity).make()
    given = {"signing_seed": identity.document.signing_seed, "object": name.encode()}
    sheet = Sheet("wrapping-key", "An object under keys/ in a bucket.", objects[name], **given)
    sheet.replacing("a newer version", INVALID, b"key 1", b"key 2")
    sheet.add("another node", CORRUPT, signing_seed=OTHER).add("moved", CORRUPT, object=b"keys/0")
    yield sheet.add("last bit flipped", CORRUPT, flipped(sheet.sound)).add("empty", INVALID, b"")

    about, seed = "An object under identity/ in a bucket.", identity.document.signing_seed
    sheet = Sheet("shared-identity", about, wrap_identity(identity), signing_seed=seed)
    yield sheet.add("another node", CORRUPT, signing_seed=OTHER).damaged()

    slots = WrappedSlots(SimpleNamespace(execute=lambda query: []), None, None, 0)
    slots.keys[1] = key
    given = {"key": key.reveal(), "slot": 7, "seed_id": scene.moved.raw}
    data = slots.wrap(7, scene.moved.raw, 1, OTHER)
    sheet = Sheet("wrapped-slot", "The column slots.wrapped in PostgreSQL.", data, **given)
    sheet.add("another key", CORRUPT, key=OTHER).add("another slot", CORRUPT, slot=8)
    yield sheet.add("another seed", CORRUPT, seed_id=OTHER).damaged()


def _host(scene):
    seed, path = scene.moved, scene.world.folder / "catalogue.db"
    Catalogue(path).add(seed.raw, 0, seed.deed.signed)
    with closing(sqlite3.connect(path)) as db:
        data = db.serialize()
    sheet = Sheet("catalogue", "A host's catalogue.db.", data, seed_id=seed.raw)
    sheet.add("a newer version", "unavailable", _newer(data)).add("cut short", CORRUPT, data[:5000])
    sheet.add("no database", CORRUPT, flipped(data, 0))
    tag = seed.deed.body.tag
    yield sheet.replacing("an altered deed", CORRUPT, tag, flipped(tag))

    folder, keeper = scene.world.folder / "memory", Keeper(scene.world.folder / "keeper")
    with closing(memory_at(folder, keeper)) as memory:
        memory.remember("Prefers mornings")
        memory.checkpoint()
    store = state.read(folder).store
    data = (folder / "state.json").read_bytes()
    sheet = Sheet("memory-state", "The state.json of live memory.", data)
    sheet.replacing("a newer version", INVALID, b'"format": ', b'"format": 9')
    sheet.replacing("an unknown field", CORRUPT, b"{", b'{"unknown": 1, ')
    sheet.replacing("a copy with no seed", CORRUPT, b'"seed"', b'"deed"')
    sheet.replacing("a number for the store", CORRUPT, b'"%s"' % store.encode(), b"7")
    sheet.replacing("a path for the store", CORRUPT, store.encode(), b"../other")
    sheet.replacing("a text for dark", CORRUPT, b'"dark": false', b'"dark": "no"')
    yield sheet.add("cut short", CORRUPT, data[:-1]).add("a list", CORRUPT, b"[]")

    data = (folder / f"{store}.key").read_bytes()
    sheet = Sheet("memory-key", "The key file of a memory store.", data)
    sheet.replacing("another version", CORRUPT, b"key 1", b"key 2").add("empty", CORRUPT, b"")
    yield sheet.add("one byte short", CORRUPT, data[:-1]).add("shredded", CORRUPT, bytes(len(data)))

    given = {"key": data[-32:], "owner": keeper.owner.encode()}
    data = (folder / f"{store}.db").read_bytes()
    sheet = Sheet("memory-store", "A memory store: SQLCipher 4, under a raw key.", data, **given)
    sheet.add("another key", CORRUPT, key=OTHER).add("another owner", CORRUPT, owner=b"another")
    sheet.add("a bit of the first page flipped", CORRUPT, flipped(data, 200))
    yield sheet.add("cut short", CORRUPT, data[:5000]).add("empty", CORRUPT, b"")
