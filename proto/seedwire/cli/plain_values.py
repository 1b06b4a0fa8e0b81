"""Spares most command lines the import of pydantic, which takes longer than a small seal.

Typer loads it to convert any value, even a string or an option that was left out. Here those and
paths are taken directly. Every other value, and every error, is still Typer's.
"""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import typer


def take_directly(command: Any) -> None:
    """For a command and all below it. A Typer with other internals keeps its own way."""
    if help_option := command.get_help_option(typer.Context(command)):
        help_option.default = False  # Typer would convert its None
    for each in command.params:
        kind = getattr(getattr(each, "type_descriptor", None), "validation_annotation", None)
        if kind and each.callback is None and each.nargs == 1 and not each.multiple:
            each.process_value = partial(_convert, each, kind, each.process_value)
    for below in getattr(command, "commands", {}).values():
        take_directly(below)


def _convert(
    parameter: Any, kind: object, by_typer: Callable[[Any, Any], Any], ctx: Any, value: Any
) -> Any:
    if value is None and not parameter.required:
        return None
    if type(value) is kind and (kind is str or value == parameter.default):
        return value
    if kind is Path and isinstance(value, str) and _is_readable_or_absent(Path(value)):
        return Path(value)
    return by_typer(ctx, value)


def _is_readable_or_absent(path: Path) -> bool:
    return os.access(path, os.R_OK) or not os.access(path, os.F_OK)
