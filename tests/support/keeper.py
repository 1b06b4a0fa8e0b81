"""A stand-in for the protocol, which keeps seeds in a folder and can wake them at once."""

import secrets
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

from seed.files import frozen
from seed.home.timekeeping import Time
from seed.memory import Memory
from seed.memory.store.life_cycle import Store
from seed.memory.upkeep import Upkeep
from seedwire import files
from seedwire.crypto.secret import Secret
from seedwire.durations import DAY, MINUTE
from seedwire.errors import Refused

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


class NoTether:
    """Tethers need real nodes: see tests/protocol/tether."""

    is_wanted = is_held = is_overdue = False

    def keep_only(self, seeds):
        assert not seeds

    def drop(self):
        pass

    def cut_ended(self, *, now=False):
        return True

    def frozen_under(self, seed):
        return None

    seed_behind = frozen_under


class Keeper:
    """Its folder stands for the nodes, so the keys in it are not on the host."""

    def __init__(self, folder):
        self.folder = files.make_folder(folder)
        self.clock = Clock()
        self.parameters = SimpleNamespace(retention_ms=RETENTION, token_ttl_ms=TOKEN_TTL)
        self.current_mode = "normal"
        self.owner = "the participant"
        self.closed = []
        self.tether = NoTether()

    def mode(self):
        return self.current_mode

    def time(self):
        now = self.clock.now
        return Time(now, now, now, now, doubted=False, confirmed=True)

    def check_in(self):
        return False

    def check_in_if_stale(self):
        pass

    def obstacle(self):
        return ""

    def warn_if_unready(self):
        pass

    def terms(self):
        return "the terms"

    def _path(self, seed_id, suffix):
        return self.folder / f"{seed_id}.{suffix}"

    def prepare(self, store_key, *, replacing=None):
        seed = secrets.token_hex(32)
        files.write(self._path(seed, "fallback"), store_key.reveal())
        return seed

    def has_fallback(self, seed_id):
        return self._path(seed_id, "fallback").exists()

    def drop_fallbacks(self, keep):
        for path in self.folder.glob("*.fallback"):
            if path.stem != keep:
                path.unlink()

    def darken(self, seed_id, store):
        if self.has_fallback(seed_id):
            for source, suffix in ((store, "store"), (frozen.log_of(store), "log")):
                if source.exists():
                    source.rename(self._path(seed_id, suffix))
            self._path(seed_id, "fallback").rename(self._path(seed_id, "box"))

    def lifetime(self):
        return RETENTION

    def checkpoint(self, copy, store_key, began, *, retention, rolling):
        seed = secrets.token_hex(32)
        began(seed, retention or 7 * DAY, b"renewal")
        shutil.copyfile(copy, self._path(seed, "store"))
        files.write(self._path(seed, "box"), store_key.reveal())
        return self.deliver(seed)

    def deliver(self, seed_id):
        return SimpleNamespace(id=seed_id, state="placed")

    def state_of(self, seed_id):
        return "placed" if self._path(seed_id, "box").exists() else "unknown"

    def resolve(self, prefix):
        (box,) = self.folder.glob(f"{prefix}*.box")
        return box.stem

    def is_gone(self, seed_id):
        return not (self._path(seed_id, "box").exists() or self.has_fallback(seed_id))

    def lifetimes(self, seed_ids):
        return {}

    def authority(self, phrase, ticket):
        return phrase

    def requested_with(self, seed_id, proof, own):
        return []

    @contextmanager
    def fetch(self, seed_id, proof, folder):
        if proof != PHRASE:
            raise Refused("no consent", ["consent"])
        into = folder / "woken.db"
        frozen.copy(self._path(seed_id, "store"), self._path(seed_id, "log"), into)
        key = Secret(self._path(seed_id, "box").read_bytes())
        yield SimpleNamespace(key=key, stores=[into], renewal=b"", owe_close=lambda: None)
        self.closed.append(seed_id)


def memory_at(folder, keeper):
    return Memory(Store(folder, keeper, Upkeep()))


def open_memory(root):
    return memory_at(root / "host", Keeper(root / "nodes"))
