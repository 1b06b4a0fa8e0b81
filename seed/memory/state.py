"""The one file that says whether memory is live. It holds no memory and no key."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from seedwire import files
from seedwire.errors import Corrupt, Invalid
from seedwire.secret import Secret

FORMAT = 1
_KEY_HEADER = b"deepseed store key 1\n"
_KEY_SIZE = 32
_NAME = re.compile("[0-9a-f]{16}")


@dataclass(frozen=True)
class Copy:
    """A seed that holds the memory as it was at `taken`, until `expires` unless it is renewed."""

    seed: str
    taken: int
    expires: int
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

    @property
    def dormant(self) -> list[str]:
        return [copy.seed for copy in self.copies if copy.dormant]


def _is_sound(state: State) -> bool:
    """The names become paths, and the files of `discard` are shredded."""
    names = [name for name in (state.store, state.discard) if name is not None]
    typed: list[tuple[object, type]] = [(state.dark, bool), (state.idle, int)]
    typed += [(state.embedding_model, str), (state.names_model, str)]
    for copy in state.copies:
        typed += [(copy.seed, str), (copy.taken, int), (copy.expires, int), (copy.dormant, bool)]
    return all(isinstance(*each) for each in typed) and all(map(_NAME.fullmatch, names))


def read(folder: Path) -> State:
    path = folder / "state.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") > FORMAT:
            raise Invalid(f"{path} was written by a newer Deep Seed: upgrade to read it")
        found = State(**{**fields, "copies": tuple(Copy(**copy) for copy in fields["copies"])})
        if _is_sound(found):
            return found
    except FileNotFoundError:
        if not any(folder.glob("*.key")):
            return State()
        if path.exists():  # another process has just made the first store
            return read(folder)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise Corrupt(
        f"{path} is missing or damaged. Restore it, or move its folder away and wake a checkpoint"
    )


def write(folder: Path, state: State) -> None:
    document = json.dumps({"format": FORMAT, **asdict(state)})
    files.write(folder / "state.json", document.encode(), replace=True)


def read_key(path: Path) -> Secret:
    data = path.read_bytes() if path.exists() else b""
    if not data.startswith(_KEY_HEADER) or len(data) != len(_KEY_HEADER) + _KEY_SIZE:
        raise Corrupt(
            f"the store key {path} is missing or damaged. "
            "Restore it, or move its folder away and wake a checkpoint"
        )
    return Secret(data.removeprefix(_KEY_HEADER))


def write_key(path: Path, key: Secret) -> None:
    files.write(path, _KEY_HEADER + key.reveal())
