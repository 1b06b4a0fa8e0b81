"""`deepseed memory`: going dark, waking, and the settings."""

from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands.memory.options import opened
from seed.commands.shared import TETHER, PhraseFile, SeedId, lifetime_line, open_vault
from seed.commands.wake import TicketOption, read_authority
from seed.memory.model import Overview
from seed.results import Sealed
from seedwire import durations
from seedwire.cli.output import Report, say, table

commands = typer.Typer()

Folder = Annotated[str | None, typer.Option(help='A downloaded model\'s folder, or "" for none.')]


@commands.command()
def seal(ctx: typer.Context) -> Report:
    """Go dark now. It works with no node up."""
    sealed = opened(ctx).seal()
    say(f"the memory is dormant, and its seed is {sealed.state}")
    say(lifetime_line(sealed))
    hint = f"to bring it back: deepseed wake request {sealed.id[:12]}"
    return Report(_fields(sealed), sealed.id, hint)


@commands.command()
def wake(
    ctx: typer.Context, seed_id: SeedId, phrase_file: PhraseFile = None, ticket: TicketOption = None
) -> Report:
    """Bring a memory or a checkpoint back, once its `deepseed wake request` has passed the gates."""
    vault = open_vault(ctx)
    phrase, answer = read_authority(vault, seed_id, phrase_file, ticket)
    vault.memory.wake(seed_id, phrase, ticket=answer)
    overview = vault.memory.status()
    if left := [copy.seed[:12] for copy in overview.copies if copy.dormant]:
        say(f"part of the memory is still dormant: see `deepseed status {left[-1]}`")
    return _shown(overview)


@commands.command()
def start(ctx: typer.Context) -> Report:
    """Begin a fresh store while the old one sleeps. Waking the old one merges them."""
    memory = opened(ctx)
    memory.start()
    return _shown(memory.status())


@commands.command()
def checkpoint(
    ctx: typer.Context,
    retention: Annotated[
        str | None, typer.Option(help="How long the nodes keep it. Default: 7d.")
    ] = None,
) -> Report:
    """Seal a copy without going dark."""
    sealed = opened(ctx).checkpoint(retention=retention)
    say(lifetime_line(sealed))
    return Report(_fields(sealed), sealed.id)


@commands.command()
def status(ctx: typer.Context) -> Report:
    """Say whether the memory is live, and which seeds hold copies of it."""
    return _shown(opened(ctx).status())


@commands.command()
def configure(
    ctx: typer.Context,
    idle: Annotated[str | None, typer.Option(help="Seal after this long unused; 0: never.")] = None,
    checkpoint_every: Annotated[
        str | None, typer.Option(help="Keep one checkpoint, made this often; 0: none.")
    ] = None,
    tether: Annotated[bool | None, typer.Option(help=TETHER, show_default=False)] = None,
    embedding_model: Folder = None,
    rerank_model: Folder = None,
    names_model: Folder = None,
) -> Report:
    """Change the settings, for every process on this host."""
    return _shown(
        opened(ctx).configure(
            idle=idle,
            checkpoint_every=checkpoint_every,
            tether=tether,
            embedding_model=embedding_model,
            rerank_model=rerank_model,
            names_model=names_model,
        )
    )


def _fields(sealed: Sealed) -> dict[str, str | None]:
    return {"id": sealed.id, "state": sealed.state, "expires_at": sealed.expires_at}


def _shown(overview: Overview) -> Report:
    rows = [
        ("state", overview.state),
        ("idle", (overview.idle and durations.show(overview.idle)) or ""),
        (
            "checkpoint every",
            (overview.checkpoint_every and durations.show(overview.checkpoint_every)) or "",
        ),
        ("tethered", "yes" if overview.tether else ""),
        ("cannot be delivered", overview.obstacle),
        ("embedding model", overview.embedding_model),
        ("rerank model", overview.rerank_model),
        ("names model", overview.names_model),
    ]
    rows += [
        ("dormant" if copy.dormant else "copy", f"{copy.seed}  {durations.instant(copy.taken)}")
        for copy in overview.copies
    ]
    return Report(asdict(overview), table([row for row in rows if row[1]]))
