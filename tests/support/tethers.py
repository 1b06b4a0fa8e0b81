"""A tethered home in a `world`, copies of its disk, and calls that its keyring can sign."""

import shutil

from governance.rules.profile import tethers
from seed.home.leases import Leases
from seed.memory import tethering
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1.tether_pb2 import AskPart, TetherCall, TetherRequest
from shardnode.storage import slots
from shardnode.tethers.book import Book
from tests.support.homes import Homes
from tests.support.kit import ask

TEXT = "Prefers mornings"


def tether_request(host, node, keyring=None, at=None, **what):
    keyring = keyring or host.keyring
    call = TetherCall(office=keyring.office, node=node, at_ms=at or host.clock.wall(), **what)
    signed = keyring.office_key.sign(call, host.network.id)
    return TetherRequest(call=signed, admission=host.admission)


def texts(vault):
    return [item.text for item in vault.memory.items()]


class Tethered(Homes):
    """The person's own `device`, and a `service` with live memory under a tether."""

    def __init__(self, world):
        super().__init__(world)
        self.service = self.attach()
        self.service.memory.configure(tether=True)
        self.item = self.service.memory.remember(TEXT)
        self.host, self.home = self.service._host, self.service._host.home

    @property
    def store(self):
        return self.service.memory._store

    @property
    def seed(self):
        return tethering.of_live_store(self.store)

    @property
    def lease(self):
        [(document, _)] = Leases(self.home).of_tether(self.seed)
        return document.lease

    def copy(self):
        return shutil.copytree(self.home, self.path())

    def restart(self):
        self.service.close()
        self.service = self.world.open(self.home)
        self.host = self.service._host
        return self.service

    def book(self, node):
        return Book(self.world.nodes[node].core, self.root.profile_key.public)

    def parts(self):
        """By the running node that has each."""
        books = {name: self.book(name) for name in self.world.nodes}
        return {n: [book.read(p) for p in book.parts] for n, book in books.items() if book.parts}

    def is_on_disk(self, node, share):
        disk = self.world.disks[node]
        return share.to_bytes() in disk.read(slots.FILE, 0, disk.size(slots.FILE))

    def call(self, node, **options):
        return ask(self.world, node, rpc.TETHER, tether_request(self.host, node, **options))

    def question(self, lease):
        return AskPart(lease=tethers.lease_id(lease), recipient=BoxKey(Secret.random()).public)

    def wake(self, seed_id):
        self.world.advance(self.world.network.parameters.harm_hold_ms / 1000 + 1)
        self.service.sync()
        self.world.open_gates(self.service, seed_id, self.phrase)
        self.service.memory.wake(seed_id, self.phrase)
