"""`rest` and `renew`."""

from typing import Annotated

import typer

from seed.commands import shared
from seed.commands.shared import PhraseFile, SeedId
from seedwire.cli.output import Report


def rest(ctx: typer.Context, seed_id: SeedId, phrase_file: PhraseFile = None) -> Report:
    """Keep a seed from expiring, until it is renewed."""
    outcome = shared.open_vault(ctx).rest(seed_id, shared.read_phrase(phrase_file))
    return shared.outcome_report("rested", outcome)


def renew(
    ctx: typer.Context,
    seed_id: SeedId,
    retention: Annotated[
        str | None, typer.Option(help="From now. A short one composts the seed sooner.")
    ] = None,
    phrase_file: PhraseFile = None,
) -> Report:
    """Start a seed's retention again, and end any Rest."""
    vault = shared.open_vault(ctx)
    outcome = vault.renew(seed_id, shared.read_phrase(phrase_file), retention=retention)
    return shared.outcome_report("renewed", outcome)
