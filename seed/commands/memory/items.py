"""`deepseed memory`: remember, recall, look, correct and forget."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seed.commands.memory import cm2, dormancy, extraction, interchange, review
from seed.commands.memory.options import Agent, ItemId, describe, given, item_report, opened
from seed.memory.files.intake import source_of
from seed.memory.model import AnyKind, Hit, Intent, Kind, Link
from seedwire import durations
from seedwire.cli.output import Report, table
from seedwire.errors import Invalid

memory = typer.Typer(help="Use the live memory, and put it to sleep.")

Audience = Annotated[
    list[str] | None, typer.Option(help="An agent that may recall it. Repeatable.")
]
_TIME = "A date or time, such as 2025-03-01 or 2025-03-01T09:30+01:00."
Share = Annotated[float | None, typer.Option(help="From 0 to 1.")]


@memory.command()
def remember(
    ctx: typer.Context,
    text: Annotated[str, typer.Argument(help="The text, or - to keep it out of shell history.")],
    kind: Kind = "claim",
    source: Annotated[str, typer.Option(help="Where it was said.")] = "",
    at: Annotated[str | None, typer.Option(help=f"When it was said. {_TIME}")] = None,
    speaker: Annotated[str, typer.Option(help="Who said it, which makes it a turn.")] = "",
    follows: Annotated[str | None, typer.Option(help="The id of the turn before it.")] = None,
    replaces: Annotated[
        str | None, typer.Option(help="The id of an item that this makes out of date.")
    ] = None,
    audience: Audience = None,
    sensitive: Annotated[bool, typer.Option("--sensitive", help="Recall needs consent.")] = False,
    importance: Share = None,
    confidence: Share = None,
    ttl: Annotated[str | None, typer.Option(help="Expire this soon, such as 12h.")] = None,
    spine: Annotated[str, typer.Option(help="Its one-line form.")] = "",
    why: Annotated[str, typer.Option(help="Why a primitive matters.")] = "",
    trigger: Annotated[str, typer.Option(help="When a primitive applies.")] = "",
) -> Report:
    """Store a text."""
    item = opened(ctx).remember(
        given(text),
        kind=kind,
        source=source,
        at=at,
        speaker=speaker,
        follows=follows,
        replaces=replaces,
        audience=audience or (),
        sensitive=sensitive,
        importance=importance,
        confidence=confidence,
        ttl=ttl,
        spine=spine,
        why=why,
        trigger=trigger,
    )
    hint = "it contradicts another item: see `deepseed memory list --disputed`"
    if replaces:
        hint = f"it is in dispute: `deepseed memory resolve {item.id[:12]}` decides for it"
    return Report(asdict(item), item.id, hint if item.disputed else "")


@memory.command()
def recall(
    ctx: typer.Context,
    query: str,
    limit: Annotated[int, typer.Option(help="The most hits.")] = 10,
    max_chars: Annotated[int | None, typer.Option(help="The most text, over all hits.")] = None,
    depth: Annotated[int, typer.Option(help="How many links to follow.")] = 1,
    agent: Agent = "",
    intent: Intent | None = None,
    context: Annotated[str, typer.Option(help="What is going on, for the drift alarm.")] = "",
    expand: Annotated[bool, typer.Option("--expand", help="Give cold items in full.")] = False,
    bubble: Annotated[str | None, typer.Option(help="Search this Thought Bubble too.")] = None,
    since: Annotated[
        str | None, typer.Option(help=f"Only what was said from then. {_TIME}")
    ] = None,
    until: Annotated[str | None, typer.Option(help="Only what was said up to then.")] = None,
    as_of: Annotated[
        str | None, typer.Option(help="What held then, though since replaced.")
    ] = None,
) -> Report:
    """Find what bears on a query, best first."""
    hits = opened(ctx).recall(
        query,
        limit,
        max_chars=max_chars,
        depth=depth,
        agent=agent,
        intent=intent,
        context=context,
        expand=expand,
        bubble=bubble,
        since=since,
        until=until,
        as_of=as_of,
    )
    hint = "" if hits else "nothing matched: `deepseed memory list` shows what there is"
    if hits.withheld:
        hint = "sensitive items were not searched: `deepseed memory consent` allows that"
    if hits.drift:
        hint = "the context has changed but the hits have not: run `deepseed memory what-changed`"
    flags = {"intent": hits.intent, "drift": hits.drift, "withheld": hits.withheld}
    lines = [
        f"{hit.id}  {durations.instant(hit.at)[:10]}  {_marks(hit)}"
        f"{hit.speaker and hit.speaker + ': '}{hit.text}"
        for hit in hits
    ]
    return Report({"hits": [asdict(hit) for hit in hits], **flags}, lines, hint)


def _marks(hit: Hit) -> str:
    marks = ["hearsay"] * (hit.kind == "hearsay") + ["disputed"] * hit.disputed
    marks += ["confirmed"] * bool("confirmed" in hit.reasons and hit.changed_by)
    marks += [f"changed by {id[:8]}" for id in hit.changed_by[:1]]
    return "".join(f"({mark}) " for mark in marks)


@memory.command()
def what_changed(ctx: typer.Context, agent: Agent = "") -> Report:
    """Answer the drift alarm: show the items that kept returning, and the newer ones."""
    changes = opened(ctx).what_changed(agent=agent)
    lines = [f"stale  {describe(item)}" for item in changes.stale]
    return Report(asdict(changes), lines + [f"new    {describe(item)}" for item in changes.new])


@memory.command("list")
def list_items(
    ctx: typer.Context,
    kind: AnyKind | None = None,
    disputed: Annotated[bool, typer.Option("--disputed", help="Only those in dispute.")] = False,
    limit: int = 100,
    offset: int = 0,
) -> Report:
    """Show the items of every audience, newest first."""
    items = opened(ctx).items(kind=kind, disputed=disputed, limit=limit, offset=offset)
    hint = f"there may be more: add --offset {offset + limit}" if len(items) == limit else ""
    return Report({"items": [asdict(item) for item in items]}, list(map(describe, items)), hint)


@memory.command()
def inspect(ctx: typer.Context, id: ItemId) -> Report:
    """Show an item, where it came from, how it is judged, and its links."""
    found = opened(ctx).inspect(id)
    item = found.item
    rows = [("item", describe(item)), ("kind", f"{item.kind}, {item.status}")]
    rows += [(part, text) for part in ("spine", "why", "trigger") if (text := getattr(item, part))]
    rows += [("audience", ", ".join(item.audience) or "every agent")]
    rows += [("expires", durations.instant(item.expires))]
    rows += [
        ("said", f"{durations.instant(said.at)}  {said.source or '-'}  {said.text}")
        for said in found.episodes
    ]
    rows += [
        (
            "judged",
            f"{view.agent or 'by default'}: confidence {view.confidence:g}, "
            f"importance {view.importance:g}, {view.tier}, uses {view.uses}",
        )
        for view in found.evaluations
    ]
    rows += [("edge", f"{edge.tail} {edge.kind} {edge.head}") for edge in found.edges]
    return Report(asdict(found), table(rows))


@memory.command()
def history(ctx: typer.Context, id: ItemId) -> Report:
    """Show what an item replaced and what replaced it, oldest first."""
    found = opened(ctx).history(id)
    rows = [
        (durations.instant(each.since), each.item.status, each.agent or "-", describe(each.item))
        for each in found
    ]
    hint = "`deepseed memory undo ID` brings a replaced item back" if len(found) > 1 else ""
    return Report({"history": list(map(asdict, found))}, table(rows), hint)


@memory.command()
def correct(ctx: typer.Context, id: ItemId, text: str) -> Report:
    """Supersede an item with a new text, or - for standard input. The old one stays as history."""
    return item_report(opened(ctx).correct(id, given(text)))


@memory.command()
def confirm(ctx: typer.Context, id: ItemId) -> Report:
    """Vouch for an item."""
    return item_report(opened(ctx).confirm(id))


@memory.command()
def link(ctx: typer.Context, tail: str, kind: Link, head: str) -> Report:
    """Relate two items. `contradicts` opens a dispute."""
    opened(ctx).link(tail, kind, head)
    return Report({"linked": True})


@memory.command()
def resolve(ctx: typer.Context, id: ItemId) -> Report:
    """Settle a dispute in favour of this item."""
    return item_report(opened(ctx).resolve(id))


@memory.command()
def finish(ctx: typer.Context, id: ItemId) -> Report:
    """Close a goal."""
    return item_report(opened(ctx).finish(id))


@memory.command()
def scope(
    ctx: typer.Context,
    id: ItemId,
    audience: Audience = None,
    everyone: Annotated[
        bool, typer.Option("--everyone", help="Let every agent recall it.")
    ] = False,
    sensitive: Annotated[bool | None, typer.Option(help="Whether recall needs consent.")] = None,
) -> Report:
    """Change who may recall an item."""
    if (everyone and audience) or not (everyone or audience or sensitive is not None):
        raise Invalid("give either --audience or --everyone, or --sensitive or --no-sensitive")
    agents = [] if everyone else audience or None
    return item_report(opened(ctx).scope(id, audience=agents, sensitive=sensitive))


@memory.command()
def forget(
    ctx: typer.Context,
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...")] = None,
    source: Annotated[str | None, typer.Option(help="Forget all that came from here.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
) -> Report:
    """Erase items, with their history and whatever came from them."""
    memory = opened(ctx)
    if source and source not in (known := memory.sources()):
        # An import is named by its whole path, and people type the path as they typed it then.
        whole = source_of(Path(source))
        source = whole if whole in known else source
    gone = memory.forget(*ids or (), source=source, dry_run=dry_run)
    # Once it is forgotten, the text is not printed: a terminal or a log would keep it.
    items = [{"id": item.id} | ({"text": item.text} if dry_run else {}) for item in gone.items]
    lines = [f"would forget {describe(i)}" if dry_run else f"forgot {i.id}" for i in gone.items]
    lines += [
        f"seed {copy.seed[:12]} may hold it "
        + (
            f"until {durations.instant(copy.expires)}"
            if copy.expires
            else "for as long as it rests"
        )
        for copy in gone.copies
    ]
    lines += [f"the {space} {name} quotes it: delete that too" for space, name in gone.quoted_in]
    return Report(
        asdict(gone) | {"items": items, "dry_run": dry_run},
        lines or "nothing to forget",
        "`deepseed erase ID` destroys such a seed now" if gone.copies else "",
    )


memory.add_typer(dormancy.commands)
memory.add_typer(extraction.commands)
memory.add_typer(review.commands)
memory.add_typer(interchange.commands)
memory.add_typer(cm2.commands, name="cm2")
