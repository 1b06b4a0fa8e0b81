"""A stand-in for the protocol, which keeps seeds in a folder and can wake them at once."""

import os
import secrets
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

from seed.memory import Memory
from seedwire import files
from seedwire.durations import DAY, MINUTE
from seedwire.errors import Refused
from seedwire.secret import Secret

PHRASE = "the right phrase"
RETENTION = 180 * DAY
TOKEN_TTL = 30 * MINUTE


class Clock:
    def __init__(self):
        self.now = 1_800_000_000_000

    def wall(self):
        return self.now

    def monotonic(self):
        return self.now

    def advance(self, millis):
        self.now += millis


class Keeper:
    """Its folder stands for the nodes, so the keys in it are not on the host."""

    def __init__(self, folder):
        self.folder = files.make_folder(folder)
        self.clock = Clock()
        self.parameters = SimpleNamespace(retention_ms=RETENTION, token_ttl_ms=TOKEN_TTL)
        self.current_mode = "normal"
        self.owner = "the participant"
        self.closed = []

    def mode(self):
        return self.current_mode

    def _keep(self, path, key, place):
        seed = secrets.token_hex(32)
        files.write(self.folder / f"{seed}.box", key.reveal())
        place(path, self.folder / f"{seed}.store")
        return seed

    def darken(self, frozen, store_key, *, label, spike):
        return self._keep(frozen, store_key, os.link)

    def darkened(self, frozen):
        return next((p.stem for p in self.folder.glob("*.store") if p.samefile(frozen)), None)

    def checkpoint(self, copy, store_key, *, retention):
        return self.deliver(self._keep(copy, store_key, shutil.copyfile))

    def deliver(self, seed_id):
        return SimpleNamespace(id=seed_id, state="placed")

    def resolve(self, prefix):
        (box,) = self.folder.glob(f"{prefix}*.box")
        return box.stem

    def is_gone(self, seed_id):
        return not (self.folder / f"{seed_id}.box").exists()

    def authority(self, phrase, ticket):
        return phrase

    @contextmanager
    def fetch(self, seed_id, proof, into):
        if proof != PHRASE:
            raise Refused("no consent", ["consent"])
        shutil.copyfile(self.folder / f"{seed_id}.store", into)
        yield Secret((self.folder / f"{seed_id}.box").read_bytes())
        self.closed.append(seed_id)


def open_memory(root):
    return Memory(root / "host", Keeper(root / "nodes"))
