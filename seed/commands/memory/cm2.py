"""`deepseed memory cm2`: objects, Thought Bubbles, and a person's acts on them."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seed.commands.memory.options import document, given, opened
from seed.memory.cm2.api import Artefact
from seedwire import durations
from seedwire.cli.output import Report, table
from seedwire.errors import Invalid

commands = typer.Typer(help="Work with CM-2 objects. `memory import` brings them in.")

Uuid = Annotated[str, typer.Argument(help="A UUID, or the start of it.")]
Uuids = Annotated[list[str], typer.Argument(metavar="UUID...")]
Chosen = Annotated[list[str] | None, typer.Argument(metavar="[UUID]...")]
Everything = Annotated[bool, typer.Option("--all", help="Every object and attribute.")]
Body = Annotated[str, typer.Argument(help="The text, or - for standard input.")]

_GLIMPSE = 60  # characters


def _one(artefact: Artefact) -> Report:
    return Report(asdict(artefact), artefact.uuid)


def _several(artefacts: Sequence[Artefact], hint: str = "") -> Report:
    rows = [
        (
            each.uuid,
            each.type,
            ",".join(each.states) or "-",
            " ".join(target[:8] for target in each.targets[:5]) or each.body.strip()[:_GLIMPSE],
        )
        for each in artefacts
    ]
    return Report({"artefacts": list(map(asdict, artefacts))}, table(rows), hint)


def _named(uuids: list[str] | None, everything: bool) -> list[str]:
    if bool(uuids) == everything:
        raise Invalid("name the objects by their UUIDs, or give --all")
    return uuids or []


@commands.command()
def create(
    ctx: typer.Context,
    body: Body,
    bubble: Annotated[str | None, typer.Option(help="The bubble to put it in.")] = None,
) -> Report:
    """Make an object."""
    return _one(opened(ctx).cm2.create(given(body), bubble=bubble))


@commands.command()
def bubble(ctx: typer.Context, title: str) -> Report:
    """Make an empty Thought Bubble."""
    return _one(opened(ctx).cm2.create_bubble(title))


@commands.command()
def place(ctx: typer.Context, bubble: Uuid, uuids: Uuids) -> Report:
    """Put objects, or other bubbles, in a bubble too."""
    return _one(opened(ctx).cm2.place(bubble, *uuids))


@commands.command()
def revise(ctx: typer.Context, uuid: Uuid, body: Body) -> Report:
    """Make a new version. The one before stays as it was."""
    return _one(opened(ctx).cm2.revise(uuid, given(body)))


@commands.command()
def mark(ctx: typer.Context, state: str, uuids: Uuids) -> Report:
    """Record a state, such as draft or deprecated."""
    return _one(opened(ctx).cm2.mark(state, *uuids))


@commands.command()
def govern(
    ctx: typer.Context,
    uuids: Chosen = None,
    everything: Everything = False,
    context: Annotated[
        bool, typer.Option("--context", help="Their members, attributes and bubbles too.")
    ] = False,
) -> Report:
    """Mark objects as meant to last. Nothing is written out."""
    return _several(opened(ctx).cm2.govern(*_named(uuids, everything), context=context))


@commands.command()
def save_as(
    ctx: typer.Context,
    folder: Annotated[Path, typer.Argument(help="A new folder.")],
    uuids: Chosen = None,
    everything: Everything = False,
) -> Report:
    """Write governed objects out, unencrypted. They become canonical."""
    return _several(opened(ctx).cm2.save_as(folder, *_named(uuids, everything)))


@commands.command("list")
def list_artefacts(ctx: typer.Context) -> Report:
    """Show every object and attribute, as they arrived."""
    return _several(opened(ctx).cm2.artefacts())


@commands.command()
def history(ctx: typer.Context, uuid: Uuid) -> Report:
    """Show each version, where it came from, and where it was saved."""
    versions = opened(ctx).cm2.history(uuid)
    rows = [
        (
            each.item,
            durations.instant(each.arrived),
            f"updated_at {each.updated_at or '-'}",
            f"from {each.source}",
            f"saved to {', '.join(each.saved_to) or '-'}",
        )
        for each in versions
    ]
    return Report({"artefacts": list(map(asdict, versions))}, table(rows))


@commands.command()
def rehydrate(
    ctx: typer.Context,
    bubble: Annotated[str | None, typer.Argument(help="Default: what is outside them all.")] = None,
    max_chars: Annotated[int | None, typer.Option(help="The most text.")] = None,
) -> Report:
    """Print a bubble's objects and attributes, to paste into an assistant."""
    found = opened(ctx).cm2.rehydrate(bubble, max_chars=max_chars)
    parts = [each.text for each in found.artefacts]
    parts += [f"# ABSENT {uuid}: {reason}\n" for uuid, reason in found.absent.items()]
    return document(ctx, asdict(found), "\n".join(parts).replace("\r\n", "\n"))


@commands.command()
def quarantine(ctx: typer.Context) -> Report:
    """Show the files that did not comply, and why."""
    found = opened(ctx).cm2.quarantined()
    rows = [(each.item, each.file, each.reason) for each in found]
    return Report({"quarantined": list(map(asdict, found))}, table(rows))


@commands.command()
def tear_down(
    ctx: typer.Context,
    governed: Annotated[bool, typer.Option("--governed", help="What is governed too.")] = False,
) -> Report:
    """End the session: expunge what is not governed, and the quarantine."""
    count = opened(ctx).cm2.tear_down(governed=governed)
    return Report({"expunged": count}, f"expunged {count:,} items")
