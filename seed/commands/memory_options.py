"""What the `memory` commands share."""

from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands.shared import open_vault
from seed.memory import Item, Memory
from seedwire.cli.output import Report

ItemId = Annotated[str, typer.Argument(help="An item's id, or the start of it.")]
Agent = Annotated[str, typer.Option(help="The agent's name.")]


def opened(ctx: typer.Context) -> Memory:
    return open_vault(ctx).memory


def describe(item: Item) -> str:
    marks = [mark for mark in ("disputed", "sensitive", "confirmed") if getattr(item, mark)]
    return f"{item.id}  {''.join(f'({mark}) ' for mark in marks)}{item.text}"


def item_report(item: Item) -> Report:
    return Report(asdict(item), item.id)
