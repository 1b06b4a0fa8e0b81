"""What the `memory` commands share."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from seed.commands.shared import open_vault
from seed.memory import Item, Memory, limits
from seed.memory.files.outputs import spelled_out
from seedwire import files
from seedwire.cli.output import Report
from seedwire.errors import Invalid

ItemId = Annotated[str, typer.Argument(help="An item's id, or the start of it.")]
Agent = Annotated[str, typer.Option(help="The agent's name.")]


def opened(ctx: typer.Context) -> Memory:
    return open_vault(ctx).memory


def given(text: str) -> str:
    if text != "-":
        return text
    try:
        return sys.stdin.buffer.read(4 * limits.TEXT + 4).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise Invalid("standard input is not UTF-8 text, or is too long: fix it") from None


def file_text(path: Path) -> str:
    return given("-") if str(path) == "-" else files.read_text(path, 4 * limits.TEXT, "text")


def document(ctx: typer.Context, data: dict[str, Any], text: str, hint: str = "") -> Report:
    """Text of many lines. A report's own lines would lose their tabs."""
    if not ctx.obj.json:
        sys.stdout.buffer.write(spelled_out(text).encode())
        sys.stdout.buffer.flush()
    return Report(data, hint=hint)


def describe(item: Item) -> str:
    marks = [mark for mark in ("disputed", "sensitive", "confirmed") if getattr(item, mark)]
    marks += ["hearsay"] * (item.kind == "hearsay")
    return f"{item.id}  {''.join(f'({mark}) ' for mark in marks)}{item.text}"


def item_report(item: Item) -> Report:
    return Report(asdict(item), item.id)
