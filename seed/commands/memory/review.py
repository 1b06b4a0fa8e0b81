"""`deepseed memory`: a person's decisions on proposals, consent and retention."""

import json
import sys
from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands.memory.options import Agent, describe, opened
from seed.memory import Consolidation, Memory
from seed.memory.model import Consent, Primitive
from seedwire import durations
from seedwire.cli.output import Report, say
from seedwire.errors import Invalid

commands = typer.Typer()

ProposalId = Annotated[str, typer.Argument(help="A proposal's id, or the start of it.")]
Ids = Annotated[list[str], typer.Argument(metavar="ID...")]
By = Annotated[str, typer.Option(help="Who decides, for the record.")]


def _shown(memory: Memory, record: Consolidation) -> list[str]:
    """All that a person needs to see in order to decide."""
    parts = ("text", "spine", "why", "trigger", "loss", "criterion", "rhymes_with", "changes")
    return [
        f"{record.id}  {record.operation} by {record.proposer}, {record.stage}",
        *(f"  from {describe(memory.inspect(id).item)}" for id in record.inputs),
        *(f"  {part}: {text}" for part in parts if (text := getattr(record, part))),
    ]


def _proposed(memory: Memory, record: Consolidation) -> Report:
    hint = f"if that is right, run `deepseed memory approve {record.id[:12]}`"
    return Report(asdict(record), _shown(memory, record), hint)


@commands.command()
def merge(ctx: typer.Context, ids: Ids) -> Report:
    """Propose that the first item stand for them all."""
    memory = opened(ctx)
    return _proposed(memory, memory.consolidations.propose_merge(ids))


@commands.command()
def summarise(
    ctx: typer.Context,
    ids: Ids,
    text: Annotated[str, typer.Option(help="The summary.")],
    loss: Annotated[str, typer.Option(help="What it leaves out.")] = "",
) -> Report:
    """Propose a summary of some items."""
    memory = opened(ctx)
    return _proposed(memory, memory.consolidations.propose_summary(ids, text, loss=loss))


@commands.command()
def retire(ctx: typer.Context, ids: Ids) -> Report:
    """Propose to take items out of recall, but keep them on record."""
    memory = opened(ctx)
    return _proposed(memory, memory.consolidations.propose_retirement(ids))


@commands.command()
def promote(
    ctx: typer.Context,
    came_from: Ids,
    kind: Annotated[Primitive, typer.Option()],
    spine: Annotated[str, typer.Option(help="The lesson, in one line.")],
    why: Annotated[str, typer.Option(help="Why it matters.")],
    trigger: Annotated[str, typer.Option(help="When it applies.")],
    rhymes_with: Annotated[str, typer.Option(help="The id of an item that is like it.")],
    changes: Annotated[str, typer.Option(help="The id of an item that it bears on.")],
    keep: Annotated[list[str] | None, typer.Option(help="A word that is not a name.")] = None,
) -> Report:
    """Propose a lesson drawn from some items, scrubbed of identity."""
    memory = opened(ctx)
    record = memory.consolidations.propose_promotion(
        came_from,
        kind=kind,
        spine=spine,
        why=why,
        trigger=trigger,
        rhymes_with=rhymes_with,
        changes=changes,
        keep=keep or (),
    )
    return _proposed(memory, record)


@commands.command()
def proposals(
    ctx: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Settled ones too.")] = False,
) -> Report:
    """Show what waits for a decision."""
    memory = opened(ctx)
    records = [
        record
        for record in memory.consolidations.list()
        if everything or record.stage in ("proposed", "approved")
    ]
    lines = [line for record in records for line in _shown(memory, record)]
    return Report({"proposals": list(map(asdict, records))}, lines or "no proposals")


@commands.command()
def approve(
    ctx: typer.Context,
    id: ProposalId,
    by: By = "participant",
    yes: Annotated[bool, typer.Option("--yes", help="You have read the proposal.")] = False,
) -> Report:
    """Approve a proposal and apply it. For a promotion, this is your consent to its text."""
    memory = opened(ctx)
    record = memory.consolidations.get(id)
    if not yes:
        for line in _shown(memory, record):
            say(line)
        if not sys.stdin.isatty():
            raise Invalid("a person must read and confirm this: run it in a terminal, or add --yes")
        typer.confirm("Apply it?", abort=True, err=True)
    memory.consolidations.review(record.id, approve=True, by=by)
    record = memory.consolidations.apply(record.id)
    return Report(asdict(record), record.output or record.stage)


@commands.command()
def reject(ctx: typer.Context, id: ProposalId, by: By = "participant") -> Report:
    """Turn a proposal down."""
    record = opened(ctx).consolidations.review(id, approve=False, by=by)
    return Report(asdict(record), record.stage)


@commands.command()
def undo(
    ctx: typer.Context,
    id: Annotated[str, typer.Argument(help="A proposal's id, or either item's of a replacement.")],
    by: By = "participant",
    keep: Annotated[bool, typer.Option("--keep", help="Keep the new item too.")] = False,
) -> Report:
    """Reverse a replacement, merge, summary, retirement or promotion."""
    memory = opened(ctx)
    try:
        record = memory.consolidations.get(id)
    except Invalid:
        item = memory.undo(id, keep=keep)
        return Report(asdict(item), f"back in recall: {describe(item)}")
    if keep:
        raise Invalid("--keep is for a replacement: name one of its items")
    return Report(asdict(memory.consolidations.undo(record.id, by=by)), "undone")


@commands.command()
def provenance(ctx: typer.Context) -> Report:
    """Print every consolidation as W3C PROV-JSON."""
    document = opened(ctx).consolidations.export()
    return Report(json.loads(document), document)


def _token(token: Consent) -> str:
    return f"{durations.instant(token.given)}  {token.scope} {token.subject}".rstrip()


@commands.command()
def consent(
    ctx: typer.Context,
    agent: Agent = "",
    withdraw: Annotated[bool, typer.Option("--withdraw", help="End every token now.")] = False,
) -> Report:
    """Let an agent recall sensitive items for a short time."""
    if withdraw:
        opened(ctx).withdraw_consent()
        return Report({"withdrawn": True}, "withdrawn")
    token = opened(ctx).consent(agent=agent)
    who = agent or "recall without --agent"
    until = durations.instant(token.expires)
    return Report(asdict(token), f"{who} can see sensitive items until {until}")


@commands.command()
def consents(ctx: typer.Context) -> Report:
    """Show the log of consent."""
    tokens = opened(ctx).consents()
    return Report({"consents": list(map(asdict, tokens))}, list(map(_token, tokens)))


@commands.command()
def renew(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Renew everything.")] = False,
) -> Report:
    """Consent to keep items for a new retention period."""
    if bool(ids) == everything:
        raise Invalid("name the items to renew, or give --all")
    token = opened(ctx).renew(*ids or ())
    return Report(asdict(token), _token(token))


@commands.command()
def rest(
    ctx: typer.Context,
    end: Annotated[bool, typer.Option("--end", help="Let retention run again.")] = False,
) -> Report:
    """Stop retention from running."""
    memory = opened(ctx)
    if end:
        memory.resume()
    else:
        memory.rest()
    return Report({"resting": not end}, "retention is running" if end else "retention is paused")
