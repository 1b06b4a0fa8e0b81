"""`seal` and `sync`."""

import sys
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seed.commands import shared
from seed.results import Sealed
from seedwire.cli.output import Report, progress, say
from seedwire.errors import Invalid

_WATCH_SECONDS = (0.5, 1, 2, 5, 10)


def seal(
    ctx: typer.Context,
    path: Annotated[str, typer.Argument(help="A file, a folder, or - for standard input.")],
    label: Annotated[str, typer.Option(help="Readable only with the phrase.")] = "",
    remove: Annotated[
        bool, typer.Option("--remove", help="Delete the source once t nodes hold the seed.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="With --remove: delete it even if the seed is dark.")
    ] = False,
    retention: Annotated[str | None, typer.Option(help="Shorter than the charter's.")] = None,
    rest: Annotated[bool, typer.Option("--rest", help="Keep it until you renew it.")] = False,
    time_lock: Annotated[
        str | None,
        typer.Option(help="Longer than the charter's. Later nodes wait as long to repair it."),
    ] = None,
) -> Report:
    """Encrypt something, and split its key over the nodes."""
    if path == "-" and sys.stdin is None:
        raise Invalid("standard input is closed: pipe something in, or name a file")
    vault = shared.open_vault(ctx)
    told: list[str] = []

    def tell(sealed: Sealed) -> None:
        bars.close()  # or clearing them would wipe the id off the screen
        told.append(sealed.id)
        if ctx.obj.json:  # stdout is for the one object
            say(f"the seed is {sealed.id}")
        else:
            print(sealed.id, flush=True)

    try:
        with ExitStack() as bars:
            sealed = vault.seal(
                sys.stdin.buffer if path == "-" else Path(path) if path else path,
                label=label,
                retention=retention,
                rest=rest,
                time_lock=time_lock,
                remove=remove,
                force=force,
                progress=bars.enter_context(progress()),
                on_sealed=tell if remove else None,
            )
    except BaseException:
        if told:
            say(f"stopped: the seed {told[0]} is whole, but some or all of its source is left")
        raise
    say(f"the seed is {sealed.state}" + (", and its source is removed" if sealed.removed else ""))
    say(shared.lifetime_line(sealed))
    return Report(asdict(sealed), () if told else sealed.id, f"deepseed status {sealed.id[:12]}")


def sync(
    ctx: typer.Context,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep trying until nothing waits.")
    ] = False,
) -> Report:
    """Deliver the seeds and statements that wait in the outbox."""
    vault, rounds = shared.open_vault(ctx), 0
    while True:
        with progress() as bar:
            pending = vault.sync(progress=bar)
        if not (watch and pending):
            hint = "`deepseed sync --watch` keeps trying" if pending else ""
            return Report({"pending": pending}, f"{pending} pending", hint)
        time.sleep(_WATCH_SECONDS[min(rounds, len(_WATCH_SECONDS) - 1)])
        rounds += 1
