"""`rest` and `renew`."""

from typing import Annotated

import typer

from seed.commands import shared
from seed.commands.shared import Gap, PhraseFile, SeedId
from seed.holders.search import GAP
from seedwire.cli.output import Report
from seedwire.errors import Invalid


def rest(
    ctx: typer.Context,
    seed_id: Annotated[str | None, typer.Argument(metavar="ID")] = None,
    standing: Annotated[
        bool | None,
        typer.Option(
            "--always/--never",
            help="In place of an ID: give or refuse the standing instruction, under which memory "
            "that goes dark rests, and a Harm Spike rests your other seeds.",
            show_default=False,
        ),
    ] = None,
    phrase_file: PhraseFile = None,
    gap: Gap = GAP,
) -> Report:
    """Keep a seed from expiring, until it is renewed."""
    if (seed_id is None) == (standing is None):
        raise Invalid("give either a seed's id, or --always or --never")
    vault, phrase = shared.open_vault(ctx), shared.read_phrase(phrase_file)
    if seed_id is not None:
        return shared.outcome_report("rested", vault.rest(seed_id, phrase))
    outcomes = vault.set_standing_rest(bool(standing), phrase, gap=gap)
    lines = [f"the standing instruction to Rest is {'given' if standing else 'refused'}"]
    return Report(
        {"rests": standing, "seeds": [shared.outcome_fields(each) for each in outcomes]},
        lines + [shared.outcome_line("renewed", each) for each in outcomes],
        "correct the `rest:` line of your card",
    )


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
