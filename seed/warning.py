"""Warnings that point at the caller's own line, however deep in the SDK they arise."""

import inspect
import warnings

_OURS = ("seed", "contextlib")  # its decorators and `with` blocks run through contextlib


def warn(message: str) -> None:
    frame = inspect.currentframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)  # noqa: TID251
