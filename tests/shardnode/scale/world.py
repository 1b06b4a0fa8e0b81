"""A world in which some nodes are on real PostgreSQL and S3 servers."""

from contextlib import closing
from dataclasses import replace

from conformance import scaled
from conformance.simulation.world import Wire, World
from seedwire.durations import HOUR
from shardnode.node import Node
from shardnode.scale.rotation import Rotation
from shardnode.scale.session import Session
from shardnode.scale.storage import Storage
from shardnode.storage import slots
from shardnode.storage.identity import FILE, Identity
from tests.support.harness import until

ROTATE_EVERY = 6 * HOUR


def provide(disk):
    return replace(scaled.provide(Identity.load(disk)), rotate_every_ms=ROTATE_EVERY)


def tables(session):
    query = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1"
    return [name for (name,) in session.execute(query)]


def backup(session):
    return {name: session.execute(f"SELECT * FROM {name}") for name in tables(session)}


class Servers:
    """Stands where a world's tests expect a node's disk, so that they can look, rot and restore."""

    def __init__(self, local):
        self.local, self.shared = local, provide(local)
        self.storage = self.db = None

    @property
    def files(self):
        rows = self.storage.session.execute("SELECT wrapped FROM slots")
        return {slots.FILE: b"".join(wrapped for (wrapped,) in rows)}

    def fragment_files(self):
        self.storage.disk.sweep(self.db)
        return self.storage.disk.fragment_files()

    def size(self, name):
        return self.storage.disk.size(name)

    def _piece(self, name, offset):
        starts = [int(each.rpartition("/")[2]) for each in self.storage.bucket.names(name)]
        start = max(each for each in starts if each <= offset)
        return f"{name}/{start}", offset - start

    def read(self, name, offset, size):
        if name == FILE:
            return self.local.read(name, offset, size)
        if name == slots.FILE:
            slot, at = divmod(offset, slots.SIZE)
            query = "SELECT wrapped FROM slots WHERE slot = ?"
            return self.storage.session.value(query, slot)[at : at + size]
        piece, at = self._piece(name, offset)
        return self.storage.bucket.get(piece)[at : at + size]

    def write(self, name, offset, data):
        if name == slots.FILE:
            slot, at = divmod(offset, slots.SIZE)
            query = "UPDATE slots SET wrapped = overlay(wrapped PLACING ? FROM ?) WHERE slot = ?"
            self.storage.session.execute(query, [data, at + 1, slot])
        else:
            piece, at = self._piece(name, offset)
            old = self.storage.bucket.get(piece)
            self.storage.bucket.put(piece, old[:at] + data + old[at + len(data) :])

    def sync(self, name):
        """Both servers have done that."""

    def replace(self, name, data):
        self.local.replace(name, data)

    def image(self):
        return backup(self.storage.session)

    def restore(self, image):
        with closing(Session(self.shared, expires=False)) as session, session.transaction():
            session.execute("SET session_replication_role = replica")  # no triggers
            for name, rows in image.items():
                session.execute(f"DELETE FROM {name}")
                session.copy_in(name, rows)

    def crash(self):
        self.storage.close()


class SharedWorld(World):
    def __init__(self, folder, shared=(1,), **options):
        self._opened = []
        self.shared = [f"node{number}" for number in shared]
        super().__init__(folder, **options)

    def replica(self, name):
        """One more connection to a node's servers."""
        disk = self.disks[name]
        self._opened.append(Storage(disk.shared, disk.local, self.clocks[name], expires=False))
        return self._opened[-1]

    def close(self):
        for storage in self._opened:
            storage.close()

    def boot(self, name):
        if name not in self.shared:
            return super().boot(name)
        if not isinstance(self.disks[name], Servers):
            self.disks[name] = Servers(self.disks[name])
        storage = self.replica(name)
        until(storage.session.take_lock)
        return self.lead(name, storage)

    def lead(self, name, storage):
        storage.prepare()
        self.disks[name].storage = storage
        wire, clock = Wire(self, name), self.clocks[name]
        self.nodes[name] = Node(
            storage.disk, clock, wire, self.network, self.quota, storage.database
        )
        self.disks[name].db = self.nodes[name].core.db

    def rotation(self, name):
        storage = self.disks[name].storage
        return Rotation(self.nodes[name].core, storage.slots, storage.keyring)

    def rotate(self, *names):
        """Do what is due."""
        for name in names or self.shared:
            rotation = self.rotation(name)
            while rotation.step():
                pass
