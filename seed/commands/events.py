"""`prove-event`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.rules.audit import leaves
from seed.commands import shared
from seed.commands.shared import PhraseFile, SeedId
from seedwire import files
from seedwire.cli.output import Report

_EVENTS = ", ".join(event.label for event in leaves.OF_SEEDS)


def prove_event(
    ctx: typer.Context,
    seed_id: SeedId,
    event: Annotated[str, typer.Argument(help=f"One of {_EVENTS}.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Save the proof, for `deepseed verify`.")
    ] = None,
    earlier: Annotated[int, typer.Option(help="Skip this many newer events of the kind.")] = 0,
    retired: Annotated[
        bool, typer.Option("--retired", help="Ask for the phrase, to use retired keyrings too.")
    ] = False,
    phrase_file: PhraseFile = None,
) -> Report:
    """Prove that the nodes' audit logs hold one of your own events."""
    if output:
        files.check_free(output)
    vault = shared.open_vault(ctx)
    phrase = shared.read_phrase(phrase_file) if retired or phrase_file else None
    proof = vault.prove_event(seed_id, event, earlier=earlier, phrase=phrase)
    if output:
        proof.save(output)
    return Report(
        {"id": proof.id, "event": proof.event, "hour": proof.hour, "nodes": proof.nodes},
        f"{', '.join(proof.nodes)} logged `{proof.event}` for {proof.id[:12]} "
        f"in the hour from {proof.hour}",
    )
