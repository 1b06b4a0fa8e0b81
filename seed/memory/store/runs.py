"""Which agent's run, if any, the calling code is part of.

A run belongs to the store that it first used. It holds what it read there in RAM, so it adds to no
other: not to one that was started after a Harm Spike, and to none if it began without memory.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

NO_STORE = ""
"""In place of a store's identity, for a run that began without memory."""

Run = dict[Path, str]
"""The store in which a run began, by the folder of each memory that it has used."""

finders: list[Callable[[], Run | None]] = []
"""Each adapter adds a function that asks its framework for the run in progress."""

_named: ContextVar[tuple[Run, ...]] = ContextVar("runs", default=())


@contextmanager
def within(run: Run | None) -> Iterator[None]:
    """For a call that is part of a run which no finder would see."""
    token = _named.set(_named.get() if run is None else (*_named.get(), run))
    try:
        yield
    finally:
        _named.reset(token)


def current() -> list[Run]:
    """There are several if one framework's run is inside another's."""
    return [run for run in (*_named.get(), *(find() for find in finders)) if run is not None]


def began_in(folder: Path, store: Callable[[], str]) -> set[str]:
    """The stores in which the current runs began. One that is new to this memory begins now."""
    return {run.setdefault(folder.resolve(), store()) for run in current()}
