"""What the commands for kin and for heirs have in common."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from governance.commands import keygen
from seed.circles import people
from seed.commands import shared
from seed.results import Appointed, Outcome
from seedwire.cli.output import Report, table

NewKey = Annotated[Path, typer.Argument(help="The new key file. The public one goes beside it.")]
Name = Annotated[str, typer.Option(help="Your name, as the participant knows you.")]
Key = Annotated[Path, typer.Option("--key", help="Your key file.")]
PublicFiles = Annotated[list[Path], typer.Argument(help="Each person's public file.")]
Threshold = Annotated[int, typer.Option(help="How many of them must agree.")]
PhraseForHosts = Annotated[
    Path | None,
    typer.Option(help="With the recovery phrase, your other hosts stop naming them too."),
]


def hand_over(card: Path) -> str:
    return f"give each heir {card}, and then delete it: it shows their names and your contact note"


def make_key(
    key: Path,
    name: str,
    regime: str,
    passphrase_file: Path | None,
    send_to: str = "the participant",
) -> Report:
    return keygen.save(*people.new_key(name, regime), key, passphrase_file, send_to)


def appointed_report(who: str, made: list[Appointed], hint: str = "") -> Report:
    lines = [f"these are now your {who}"]
    if made:
        lines.append("for each seed that is already sealed, ask the council to approve:")
        lines += table([[each.id[:12], each.request[:12], each.words] for each in made])
    return Report({"appointments": [asdict(each) for each in made]}, lines, hint)


def outcomes_report(done: str, outcomes: list[Outcome], hint: str = "") -> Report:
    return Report(
        {
            "effective": all(each.effective for each in outcomes),
            "statements": [shared.outcome_fields(each) for each in outcomes],
        },
        [shared.outcome_line(done, each) for each in outcomes] or "there are no seeds to tell",
        hint,
    )
