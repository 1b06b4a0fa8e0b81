"""`panic`, `signal`, `hold`, `revoke` and `erase`. None of them needs anyone's approval."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from seed.commands import shared
from seed.commands.shared import Gap, PhraseFile, ReceiptsFile, SeedId
from seed.holders.search import GAP
from seed.results import Certificate
from seedwire import files
from seedwire.cli import prompts
from seedwire.cli.output import Report
from seedwire.errors import Unavailable


def panic(ctx: typer.Context) -> Report:
    """A Harm Spike now: seal live memory and hold every seed, here and on your other hosts."""
    result = shared.open_vault(ctx).panic()
    others = "other hosts that are running follow within a minute"
    line = f"Harm Spike: {others if result.effective else 'not yet effective beyond this host'}"
    lines = [line]
    if result.last_opened:
        lines.append(f"tethered memory was last opened at {result.last_opened}")
    if result.last_opened_elsewhere:
        lines.append(f"on another host, at {result.last_opened_elsewhere}")
    return Report(asdict(result), lines)


def signal(
    ctx: typer.Context,
    kind: Annotated[str, typer.Argument(help="Such as coercion or extraction.")],
    signal_id: Annotated[
        str | None, typer.Option("--id", help="A signal that is sent again with it counts once.")
    ] = None,
) -> Report:
    """Record a harm signal. Enough of them in a short time are a Harm Spike."""
    spike = shared.open_vault(ctx).signal(kind, id=signal_id).spike
    return Report({"spike": spike}, "Harm Spike" if spike else "recorded")


def hold(ctx: typer.Context, seed_id: SeedId, certificate: ReceiptsFile = None) -> Report:
    """Keep a seed from waking for the charter's harm_hold."""
    if certificate:
        files.check_free(certificate)
    return shared.outcome_report("held", shared.open_vault(ctx).hold(seed_id), certificate)


def revoke(ctx: typer.Context, seed_id: SeedId, certificate: ReceiptsFile = None) -> Report:
    """Kill a seed's wake requests."""
    if certificate:
        files.check_free(certificate)
    return shared.outcome_report("revoked", shared.open_vault(ctx).revoke(seed_id), certificate)


def erase(
    ctx: typer.Context,
    seed_id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    every: Annotated[bool, typer.Option("--all", help="Live memory, and every seed.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    certificate: ReceiptsFile = None,
    phrase_file: PhraseFile = None,
    gap: Gap = GAP,
    wait: Annotated[
        str | None,
        typer.Option(help="With --all: how long other hosts have to answer. At a terminal, 1m."),
    ] = None,
) -> Report:
    """Destroy a seed for good. With --all, --certificate names a new folder."""
    shared.one_of(seed_id, every)
    if certificate:
        files.check_free(certificate)
    vault = shared.open_vault(ctx)
    if not yes:
        what = (
            "This erases every seed, and your live memory on all of your hosts. " if every else ""
        )
        prompts.confirm(f"{what}An erasure cannot be undone.", "erase", "--yes")
    phrase = shared.read_phrase(phrase_file)
    hosts: list[str] = []
    if seed_id is not None:
        erased = [vault.erase(seed_id, phrase)]
        final = erased[0].final
    else:
        wait = wait or ("1m" if sys.stdin and sys.stdin.isatty() else "0s")
        erased = everything = vault.erase_all(phrase, gap=gap, wait=wait)
        final, hosts = everything.final, list(everything.waiting_for)
    if certificate:
        _save(erased, certificate, as_folder=every)
    fields = [
        {"final": each.final, "final_due": each.final_due, **shared.outcome_fields(each)}
        for each in erased
    ]
    are_gone = all(each.final for each in erased)
    hint = (
        ""
        if are_gone
        else "it is not final, since the pending nodes may hold enough shares: run `deepseed sync` "
        "once they are up"
    )
    if not are_gone and all(each.effective for each in erased):
        due = max(each.final_due or "" for each in erased)
        hint = (
            f"it is not final until {due}, when the nodes' database logs lose their key: "
            "erase it again after that for a final certificate"
        )
    return Report(
        {"final": final, "seeds": fields, "hosts": hosts} if every else fields[0],
        [shared.outcome_line("erased", each) for each in erased]
        + [f"not final: host {name[:12]} has not answered" for name in hosts]
        + ["final: no seed is left, and every known host has answered"] * (every and final),
        hint,
    )


def _save(erased: list[Certificate], path: Path, *, as_folder: bool) -> None:
    try:
        for each in erased:
            each.save(files.make_folder(path) / f"{each.id}.json" if as_folder else path)
    except OSError as error:
        raise Unavailable(
            f"the erasure stands, but its certificate was not saved ({error.strerror}): "
            "erase the seed again to get it"
        ) from None
