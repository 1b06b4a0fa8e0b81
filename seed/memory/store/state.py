"""The one file that says whether memory is live. It holds no memory and no key."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from seed.keys.tethered_key import TetheredKey
from seedwire import files
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid

FORMAT = 3
RESCUE = "run `deepseed memory seal` and wake that seed"
_KEY_HEADER = b"deepseed store key 1\n"
_KEY_SIZE = 32
_NAME = re.compile("[0-9a-f]{16}")
_SEED = re.compile("[0-9a-f]{64}")


@dataclass(frozen=True)
class Copy:
    """A seed that holds the memory as it was at `taken`, until `expires` unless it is renewed."""

    seed: str
    taken: int
    expires: int | None  # as last heard; None while the seed rests
    dormant: bool  # false for a checkpoint, and for a seed that has been woken


@dataclass(frozen=True)
class State:
    store: str | None = None  # the name of the live store's files
    discard: str | None = None  # a store that is sealed, replaced or not finished
    dark: bool = False
    copies: tuple[Copy, ...] = ()
    idle: int = 0
    embedding_model: str = ""
    names_model: str = ""
    fallback: str | None = None  # the seed that the live store becomes if no other can be made
    terms: str = ""  # under which the fallback was made
    checkpoint_every: int = 0
    checkpointed: int = 0  # when the last rolling checkpoint began
    rerank_model: str = ""

    @property
    def is_unused(self) -> bool:
        """Neither live nor dark, so the next use begins a store."""
        return not (self.store or self.dark)

    @property
    def dormant(self) -> list[str]:
        return [copy.seed for copy in self.copies if copy.dormant]

    def darkened(self, copy: Copy) -> "State":
        """After the live store has become that seed."""
        copies = (*self.copies, copy)
        return replace(
            self, store=None, discard=self.store, dark=True, copies=copies, fallback=None, terms=""
        )


def _is_sound(state: State) -> bool:
    """The names become paths, and the files of `discard` are shredded."""
    names = [name for name in (state.store, state.discard) if name is not None]
    typed: list[tuple[object, type]] = [(state.dark, bool), (state.idle, int)]
    typed += [(state.embedding_model, str), (state.names_model, str), (state.terms, str)]
    typed += [(state.checkpoint_every, int), (state.checkpointed, int), (state.rerank_model, str)]
    seeds = [] if state.fallback is None else [state.fallback]
    for copy in state.copies:
        typed += [(copy.taken, int), (copy.expires or 0, int), (copy.dormant, bool)]
        seeds.append(copy.seed)
    return (
        all(isinstance(*each) for each in typed)
        and all(map(_NAME.fullmatch, names))
        and all(map(_SEED.fullmatch, seeds))
    )


def read(folder: Path) -> State:
    """The file's state, or the one after it if its store has gone dark since it was written."""
    found = stored(folder)
    if found.store is None or (folder / f"{found.store}.key").exists():
        return found
    for mark in marks(folder, found.store):
        with suppress(FileNotFoundError):
            return found.darkened(Copy(seed_of(mark), files.time_of(mark), None, dormant=True))
    # With no lock held, another process may have moved on while we looked.
    return found if stored(folder) == found else read(folder)


def stored(folder: Path) -> State:
    path = folder / "state.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") > FORMAT:
            raise Invalid(f"{path} was written by a newer Deep Seed: upgrade to read it")
        found = State(**{**fields, "copies": tuple(Copy(**copy) for copy in fields["copies"])})
        if _is_sound(found):
            return found
    except FileNotFoundError:
        if not any(folder.glob("*.key")) and not marks(folder):
            return State()
        if path.exists():  # another process has just made the first store
            return stored(folder)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise Corrupt(f"{path} is missing or damaged. Restore it, or {RESCUE}")


def mark_for(folder: Path, store: str, seed: str) -> Path:
    """The name that a store's key file takes at the moment when the store goes dark."""
    return folder / f"{store}.{seed}.sealed"


def marks(folder: Path, store: str = "[0-9a-f]" * 16) -> list[Path]:
    return list(folder.glob(mark_for(folder, store, "[0-9a-f]" * 64).name))


def seed_of(mark: Path) -> str:
    return mark.name.split(".")[1]


def store_of(path: Path) -> str:
    """The store to which a file of the folder belongs."""
    return path.name.partition(".")[0]


def write(folder: Path, state: State) -> None:
    document = json.dumps({"format": FORMAT, **asdict(state)})
    files.write(folder / "state.json", document.encode(), replace=True)


def read_key(path: Path) -> Secret | TetheredKey:
    data = path.read_bytes() if path.exists() else b""
    if tethered := TetheredKey.from_bytes(data):
        return tethered
    if not data.startswith(_KEY_HEADER) or len(data) != len(_KEY_HEADER) + _KEY_SIZE:
        raise Corrupt(f"the store key {path} is missing or damaged. Restore it, or {RESCUE}")
    return Secret(data.removeprefix(_KEY_HEADER))


def write_key(path: Path, key: Secret | TetheredKey) -> None:
    files.write(path, _KEY_HEADER + key.reveal() if isinstance(key, Secret) else key.to_bytes())


def tether_of(folder: Path, store: str | None) -> str | None:
    """The key file says whether a store is tethered, so that no setting can untether it."""
    key = read_key(folder / f"{store}.key") if store else None
    return key.seed if isinstance(key, TetheredKey) else None
