"""A fixture's network, running again, with one of its homes."""

import functools
import shutil

from conformance.simulation.world import World, WorldClock
from governance.members.keys import MemberKey
from seed.keys import recovery_card
from seedwire import documents
from seedwire.v1.files_pb2 import MemberKeyFile, NetworkFile
from shardnode.storage.disk import FolderDisk
from tests.formats.record import PASSPHRASE


@functools.cache
def keys_in(fixture):
    return {
        path.stem: MemberKey.unlock(documents.read(path, MemberKeyFile), lambda: PASSPHRASE)
        for path in (fixture / "keys").iterdir()
    }


class StoredHome(World):
    """The fixture's nodes, on real folders, from the moment at which they were stopped."""

    def __init__(self, fixture, folder, home, card_file):
        self.files, self.keys = shutil.copytree(fixture, folder / "stored"), keys_in(fixture)
        super().__init__(folder)
        self.vault = self.open(self.files / home)
        self.phrase = recovery_card.words((self.files / card_file).read_text())

    def ids_by_label(self):
        return {each.label: each.id for each in self.vault.list(self.phrase)}

    def _found(self, *_):
        self.time = int((self.files / "time").read_text())
        for folder in sorted(self.files.glob("node*")):
            self.disks[folder.name], self.clocks[folder.name] = FolderDisk(folder), WorldClock(self)
        return self.keys, documents.read(self.files / "network.json", NetworkFile)

    def let_wake(self, seed_id):
        request = self.vault.request_wake(seed_id, self.phrase)
        self.advance("96h")
        self.approve(request.id)
