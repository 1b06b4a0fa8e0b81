"""The idle timer. The time of the last use is an empty file's time, so keeping it needs no write."""

from contextlib import suppress
from pathlib import Path

from seed.memory.store.state import State
from seedwire import files

_MARK = "used"


def note_use(folder: Path, now: int) -> None:
    (folder / _MARK).touch(0o600)
    files.set_time(folder / _MARK, now)


def due_at(folder: Path, current: State) -> int | None:
    """When the live store must go dark, unless it is used before. None if it has no timer."""
    with suppress(FileNotFoundError):
        if current.idle and current.store:
            return files.time_of(folder / _MARK) + current.idle
    return None


def is_due(folder: Path, current: State, now: int) -> bool:
    due = due_at(folder, current)
    if due is not None and due - current.idle > now:
        with suppress(OSError):  # a clock that ran ahead must not keep the memory awake
            note_use(folder, now)
    return due is not None and due <= now
