"""What needs the participant's attention, as this home has recorded it.

The home's `events` folder has one small file for each thing, so no writer needs a lock, and a
service can look through thousands of homes without opening any:

    event-KIND-HASH     An event. Its text is on the disk of a dark host: it must hold no contact
                        note, no name of kin or heirs, no memory, and nothing about harm signals.
    cleared-KIND-HASH   Empty. The person has seen that incident, and it is not raised again.
    own-SEED-DIGEST     Empty. This home made that request or change, or knows of that release.
    ask-SEED, ask-all   Empty. Its modification time is when to ask the nodes again about that
                        seed, or about seeds that other hosts have sealed.
    since-VERSION       Empty. The charter's version when the home was made, if that was not 1.

Nothing here raises, since telling of trouble must not add to it. An event that the disk will not
take stays in this process.
"""

import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from seed.home.timekeeping import HostTime
from seed.results import Event
from seedwire import files
from seedwire.crypto import signing
from seedwire.errors import DeepSeedError

KINDS = (
    "released",
    "wake_requested",
    "seed_gone",
    "wake_offered",
    "seed_changed",
    "ordered_dark",
    "keyring_retired",
    "settings_changed",
    "not_withdrawn",
    "undelivered",
    "expiring",
    "items_expiring",
    "ready",
    "degraded",
    "network",
)
"""The most urgent first."""

FOLDER = "events"
MEMORY = "memory"
"""The key of the events about live memory."""
CHECKPOINT_RENEWAL = 1
"""The sequence number of the renewal that lets a replaced checkpoint go."""
_ALL = "all"


@dataclass(frozen=True)
class Record:
    kind: str
    key: str
    """Tells one event from the others of its kind. The text may change under it."""
    text: str
    seed: str | None = None
    is_incident: bool = False
    until: int | None = None

    @property
    def event(self) -> Event:
        return Event(self.kind, self.seed, self.text)


def _name(kind: str, key: str) -> str:
    return f"event-{kind}-{signing.sha256(key.encode()).hex()[:32]}"


def _cleared(name: str) -> str:
    return "cleared" + name.removeprefix("event")


def _own(seed_id: bytes, digest: bytes) -> str:
    return f"own-{seed_id.hex()}-{digest.hex()}"


def _ask(seed_id: bytes | None) -> str:
    return f"ask-{seed_id.hex() if seed_id else _ALL}"


def _names(folder: str | Path, prefix: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder) if name.startswith(prefix)]  # noqa: PTH208
    except OSError:
        return []


def _load(path: Path) -> Record | None:
    """None if it is absent or damaged. The next look at the nodes writes it again."""
    with suppress(OSError, ValueError, TypeError, RecursionError):
        record = Record(**json.loads(path.read_bytes()))
        match record:
            case Record(str(), str(), str(), str() | None, bool(), int() | None):
                return record if record.kind in KINDS else None
    return None


def stored(folder: Path) -> dict[str, Record]:
    loaded = ((name, _load(folder / name)) for name in _names(folder, "event-"))
    return {name: record for name, record in loaded if record}


def in_order(records: dict[str, Record], now: int) -> list[Record]:
    standing = (each for each in records.values() if each.until is None or now < each.until)
    return sorted(standing, key=lambda each: (KINDS.index(each.kind), each.key))


def note_first_version(home: Path, version: int) -> None:
    if version > 1:
        (files.make_folder(home / FOLDER) / f"since-{version}").touch(0o600)


class Events:
    def __init__(self, home: Path, time: HostTime) -> None:
        self.folder, self._time = home / FOLDER, time
        self._unsaved: dict[str, Record | None] = {}
        self._unsaved_own: set[str] = set()

    # Raising and reading.

    def condition(self, kind: str, key: str, text: str | None, *, seed: bytes = b"") -> None:
        """An event that stands for as long as the caller has a text for it."""
        record = Record(kind, key, text, seed.hex() or None) if text else None
        self._put(_name(kind, key), record)

    def incident(
        self, kind: str, key: str, text: str, *, seed: bytes = b"", until: int | None = None
    ) -> bool:
        """Something has happened. It shows until the person clears it, or else `until` that time.

        Returns whether the disk has it.
        """
        name = _name(kind, key)
        if not self._has(_cleared(name)):
            self._put(name, Record(kind, key, text, seed.hex() or None, True, until))
        return name not in self._unsaved

    def end(self, kind: str, key: str) -> None:
        self._put(_name(kind, key), None)

    def current(self) -> list[Record]:
        records = stored(self.folder) | self._unsaved
        kept = {name: record for name, record in records.items() if record}
        # By `now`, which is never ahead: a wrong clock must not hide an event.
        return in_order(kept, self._time.read().now) if kept else []

    def clear(self, record: Record) -> None:
        name = _name(record.kind, record.key)
        self._touch(_cleared(name))
        self._put(name, None)

    def clear_incidents(self) -> list[Record]:
        """Returns those that were cleared."""
        seen = [each for each in self.current() if each.is_incident]
        for each in seen:
            self.clear(each)
        return seen

    def forget_memory(self) -> None:
        """A dark host says nothing of what its memory held."""
        for kind in ("items_expiring", "degraded"):
            self.end(kind, MEMORY)

    def wipe(self) -> None:
        self._unsaved.clear()
        self._unsaved_own.clear()
        for prefix in ("event-", ".", "own-", "ask-"):  # the dot is of a write that was cut short
            self._remove(prefix)

    @property
    def first_version(self) -> int:
        """Amendments up to this version of the charter are no news to this home."""
        noted = (name.removeprefix("since-") for name in _names(self.folder, "since-"))
        return max((int(each) for each in noted if each.isdecimal()), default=1)

    def _put(self, name: str, record: Record | None) -> None:
        path = self.folder / name
        try:
            if record is None:
                if self._has(name):
                    path.unlink(missing_ok=True)
            elif _load(path) != record:
                self._make_folder()
                files.write(path, json.dumps(asdict(record)).encode(), replace=True)
            self._unsaved.pop(name, None)
        except (DeepSeedError, OSError):
            self._unsaved[name] = record

    # What this home did itself.

    def note_own(self, seed_id: bytes, digest: bytes) -> None:
        """Call it before the nodes hear of the act, or another process could report it."""
        if not self._touch(name := _own(seed_id, digest)):
            self._unsaved_own.add(name)

    def adopt_request(self, seed_id: bytes, digest: bytes) -> None:
        self.note_own(seed_id, digest)
        self.end("wake_requested", digest.hex())
        self.ask_again(seed_id)

    def note_statement(self, seed_id: bytes, *, is_renewal: bool) -> None:
        """What the nodes last said of the seed may hold no longer."""
        if self._has(_ask(seed_id)):
            self.ask_again(seed_id)
        for kind in ("ready", "expiring") if is_renewal else ("ready",):
            self.end(kind, seed_id.hex())

    def note_renewal(self, seed_id: bytes, sequence: int) -> None:
        """The compost of a checkpoint that was replaced is no news, unless it is renewed again."""
        name = _cleared(_name("seed_gone", f"{seed_id.hex()} composted"))
        if sequence == CHECKPOINT_RENEWAL:
            self._touch(name)
        elif self._has(name):
            self._remove(name)

    def is_own(self, seed_id: bytes, digest: bytes) -> bool:
        return (name := _own(seed_id, digest)) in self._unsaved_own or self._has(name)

    def own(self) -> defaultdict[bytes, set[bytes]]:
        """By seed: the digests of this home's requests and like acts."""
        found = defaultdict(set)
        for name in (*_names(self.folder, "own-"), *self._unsaved_own):
            with suppress(ValueError):
                seed_id, digest = map(bytes.fromhex, name.split("-")[1:])
                found[seed_id].add(digest)
        return found

    # When to ask the nodes.

    def ask_in(self, seed_id: bytes | None, wait: int) -> None:
        """With no seed: when to search for those of other hosts."""
        self._touch(_ask(seed_id), self._time.read().calendar + wait)

    def put_off(self, seed_id: bytes | None, wait: int) -> None:
        """After an answer to a question that `ask_in` noted, unless there has been news since."""
        with suppress(OSError):
            if files.time_of(self.folder / _ask(seed_id)):
                self.ask_in(seed_id, wait)

    def ask_again(self, seed_id: bytes | None = None) -> None:
        """Something has changed at the nodes: for this seed, or else for any."""
        for name in {_ask(seed_id), *(() if seed_id else _names(self.folder, "ask-"))}:
            self._touch(name, 0)

    def waits(self) -> dict[bytes | None, int]:
        """For each seed that is followed, how long until the next question. It may be negative."""
        now, found = self._time.read().calendar, dict[bytes | None, int]()
        for name in _names(self.folder, "ask-"):
            subject = name.removeprefix("ask-")
            with suppress(OSError, ValueError):
                at = files.time_of(self.folder / name)
                found[None if subject == _ALL else bytes.fromhex(subject)] = at - now
        return found

    def followed(self) -> list[bytes]:
        """The seeds that it asks about."""
        names = (name.removeprefix("ask-") for name in _names(self.folder, "ask-"))
        return [bytes.fromhex(name) for name in names if re.fullmatch("[0-9a-f]{64}", name)]

    def is_look_due(self) -> bool:
        return any(wait <= 0 for wait in self.waits().values())

    def stop_following(self, seed_id: bytes, *, is_listed: bool) -> None:
        """One that `is_listed` is asked about again, and this home's own wake must not be news then."""
        for prefix in ("ask",) if is_listed else ("ask", "own"):
            self._remove(f"{prefix}-{seed_id.hex()}")

    def _make_folder(self) -> None:
        self.folder.mkdir(0o700, exist_ok=True)  # but never a home that has been removed

    def _has(self, name: str) -> bool:
        return os.path.lexists(self.folder / name)

    def _touch(self, name: str, at: int | None = None) -> bool:
        with suppress(OSError):
            self._make_folder()
            (self.folder / name).touch(0o600)
            if at is not None:
                files.set_time(self.folder / name, at)
            return True
        return False

    def _remove(self, prefix: str) -> None:
        for name in _names(self.folder, prefix):
            with suppress(OSError):
                (self.folder / name).unlink()
