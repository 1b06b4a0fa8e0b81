"""`deepseed memory`: bringing memory in and taking it out, and Knowtext."""

import io
import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seed.commands.memory.options import document, file_text, opened
from seed.memory.model import ExportFormat, Imported, ImportFormat
from seedwire.cli.output import Report, progress, table

commands = typer.Typer()
knowtext = typer.Typer(help="Keep a Knowtext document, to paste into any assistant.")
commands.add_typer(knowtext, name="knowtext")

_PLACES = 5  # named for one reason. --json has more


def _imported(result: Imported, hint: str = "", *, dry_run: bool = False) -> Report:
    lines = [
        f"{'would import' if dry_run else 'imported'} {result.imported:,} ({result.format}); "
        f"{result.unchanged:,} unchanged"
    ]
    if result.reworded:
        lines.append(f"{result.reworded:,} of those now also say which note and list they are from")
    for reason in dict.fromkeys(each.reason for each in result.skipped):
        skipped = [each for each in result.skipped if each.reason == reason]
        places = list(dict.fromkeys(each.where for each in skipped))
        named = "; ".join([*places[:_PLACES], "…"] if len(places) > _PLACES else places)
        lines.append(f"skipped {sum(each.count for each in skipped):,}: {reason} ({named})")
    return Report(asdict(result) | {"dry_run": dry_run}, lines, hint)


@commands.command("import")
def import_from(
    ctx: typer.Context,
    path: Annotated[Path, typer.Argument(help="A file, a folder or a ZIP.")],
    format: Annotated[ImportFormat | None, typer.Option(help="Default: recognise it.")] = None,
    source: Annotated[str | None, typer.Option(help="Its name. Default: the whole path.")] = None,
    user: Annotated[
        str | None, typer.Option(help="Whose memories, in an export of several people's.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would happen.")
    ] = False,
) -> Report:
    """Take in memory from another program, or from `export`: all of it or none."""
    memory = opened(ctx)
    with progress() as bar:
        result = memory.import_from(
            path, format=format, source=source, user=user, dry_run=dry_run, progress=bar
        )
    hint = f"to take it back for good: deepseed memory forget --source {shlex.quote(result.source)}"
    return _imported(result, hint if result.imported and not dry_run else "", dry_run=dry_run)


@commands.command()
def export(
    ctx: typer.Context,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file. Default: stdout.")
    ] = None,
    format: Annotated[ExportFormat, typer.Option(help="Only jsonl imports again.")] = "jsonl",
) -> Report:
    """Write out everything, unencrypted."""
    memory = opened(ctx)
    if output is not None and str(output) != "-":
        result, more = memory.export(output, format=format), {"path": str(output)}
        lines = [f"wrote {result.items:,} items to {output}, unencrypted"]
    elif ctx.obj.json:
        result, lines = memory.export(buffer := io.BytesIO(), format=format), []
        more = {"text": buffer.getvalue().decode()}
    else:
        result, lines, more = memory.export(sys.stdout.buffer, format=format), [], {}
        sys.stdout.buffer.flush()
    hint = (
        f"{result.unsaved:,} CM-2 items were left out: `deepseed memory cm2 save-as` releases them"
    )
    return Report(asdict(result) | more, lines, hint if result.unsaved else "")


@commands.command()
def sources(ctx: typer.Context) -> Report:
    """Count the items from each source."""
    counts = opened(ctx).sources()
    return Report({"sources": counts}, table([(f"{n:,}", name) for name, n in counts.items()]))


@knowtext.command()
def show(ctx: typer.Context) -> Report:
    """Print the document."""
    text = opened(ctx).knowtext.document()
    return document(ctx, {"text": text}, text)


@knowtext.command()
def prompt(
    ctx: typer.Context,
    mode: Annotated[
        list[str] | None, typer.Option(help="research, creative, business or personal. Repeatable.")
    ] = None,
) -> Report:
    """Print what to ask an assistant as a session ends."""
    text = opened(ctx).knowtext.prompt(mode or ())
    return document(
        ctx, {"text": text}, text, "give its answer to `deepseed memory knowtext update`"
    )


@knowtext.command()
def update(
    ctx: typer.Context,
    answer: Annotated[Path, typer.Argument(help="A file, or - for standard input.")],
) -> Report:
    """Store the assistant's answer. Each changed field becomes a revision."""
    return _imported(opened(ctx).knowtext.update(file_text(answer)))
