"""Warnings that point at the caller's own line, however deep in the SDK they arise."""

import inspect
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_OURS = ("seed", "contextlib")  # its decorators and `with` blocks run through contextlib
_collected: ContextVar[list[str] | None] = ContextVar("collected warnings", default=None)


@contextmanager
def collected() -> Iterator[list[str]]:
    """This thread's warnings go into the list. `warnings.catch_warnings` would take every thread's."""
    token = _collected.set(found := list[str]())
    try:
        yield found
    finally:
        _collected.reset(token)


def warn(message: str) -> None:
    if (found := _collected.get()) is not None:
        found.append(message)
        return
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)  # noqa: TID251
