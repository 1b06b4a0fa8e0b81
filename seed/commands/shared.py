"""The options and reports that the participant's commands have in common."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from governance.client import network_file
from seed.commands.vault import CommandVault
from seed.keys import phrase, recovery_card
from seed.results import Outcome, Sealed
from seedwire.cli import prompts
from seedwire.cli.output import Report
from seedwire.errors import Invalid

SeedId = Annotated[str, typer.Argument(help="A seed's id, or the start of it.", metavar="ID")]
TETHER = (
    "A tether lets you cut off every copy of this disk from anywhere, at the price that the memory "
    "opens only while enough nodes answer, and they see when it does."
)
PhraseFile = Annotated[
    Path | None, typer.Option(help="Read the recovery phrase from this file, not from a prompt.")
]
Gap = Annotated[int, typer.Option(help="Stop looking for seeds after this many unused tags.")]
ReceiptsFile = Annotated[
    Path | None, typer.Option("--certificate", help="Save the receipts, for `deepseed verify`.")
]


def announced(ctx: typer.Context, vault: CommandVault) -> CommandVault:
    ctx.call_on_close(vault.close)
    network_file.announce(vault.network)
    return vault


def open_vault(ctx: typer.Context) -> CommandVault:
    return announced(ctx, CommandVault(ctx.obj.home))


def read_phrase(file: Path | None) -> str:
    """At a prompt, it may be typed over several lines."""
    typed = prompts.secret("recovery phrase", file, "--phrase-file")
    while file is None and (count := len(re.findall(r"[^\W\d_]+", typed))) < phrase.WORDS:
        if not (more := prompts.hidden(f"{count} of {phrase.WORDS} words so far: ")):
            break
        typed += "\n" + more
    return recovery_card.words(typed)


def one_of(seed_id: str | None, every: bool) -> None:
    if (seed_id is None) == (not every):
        raise Invalid("give either a seed's id or --all")


def lifetime_line(sealed: Sealed) -> str:
    if sealed.expires_at is None:
        return "it rests, and does not expire"
    return f"it will be gone at {sealed.expires_at}, unless `deepseed renew` or `deepseed rest` keeps it"


def outcome_fields(outcome: Outcome) -> dict[str, Any]:
    fields = asdict(outcome)
    del fields["document"]
    return fields


def outcome_line(done: str, outcome: Outcome) -> str:
    stage = (
        "complete"
        if outcome.complete
        else "effective"
        if outcome.effective
        else "not yet effective"
    )
    pending = f"; pending: {', '.join(outcome.pending)}" if outcome.pending else ""
    if outcome.disputed:
        pending += (
            f"; holders that no other node confirms are named by {', '.join(outcome.disputed)}"
        )
    return f"{done} {outcome.id[:12]}: {stage}, with {len(outcome.receipts)} receipts{pending}"


def outcome_report(done: str, outcome: Outcome, save_to: Path | None = None) -> Report:
    if save_to:
        outcome.save(save_to)
    hint = "" if outcome.complete else "`deepseed sync` reaches the pending nodes once they are up"
    return Report(outcome_fields(outcome), outcome_line(done, outcome), hint)
