"""`council matrix` and `council sign-off`. Neither calls a node."""

import textwrap
from dataclasses import asdict
from typing import Annotated

import typer

from governance import threats
from governance.client import network_file
from governance.commands import options
from governance.commands.council.defaults import Output
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import motions, wording
from governance.rules.assurance import sign_off
from seedwire import documents, files
from seedwire.cli.output import Report
from seedwire.clock import SystemClock
from seedwire.errors import Invalid
from seedwire.v1.assurance_pb2 import MatrixApproval, SignOffFile
from seedwire.words import as_words

commands = typer.Typer()


@commands.command()
def matrix() -> Report:
    """Show this release's threat matrix, and its digest."""
    attackers = threats.matrix()
    digest, lines = threats.digest(attackers), []
    for attacker in attackers:
        lines.append(attacker.name)
        for column, text, _ in attacker.rows():
            lines += textwrap.wrap(
                text, 100, initial_indent=f"  {column.lower():15}", subsequent_indent=" " * 17
            )
        lines.append("")
    return Report(
        {
            "matrix": digest.hex(),
            "words": as_words(digest),
            "attackers": list(map(asdict, attackers)),
        },
        [*lines, f"matrix {digest.hex()[:12]}  {as_words(digest)}"],
        f"if you accept its residual risks: deepseed council sign-off {digest.hex()[:12]} -o FILE",
    )


@commands.command("sign-off")
def sign(
    typed: Annotated[
        str,
        typer.Argument(
            metavar="MATRIX", help="The start of the digest that you read, or its words in quotes."
        ),
    ],
    network: NetworkOption,
    key: KeyOption,
    output: Output,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Sign that you have read the threat matrix, and accept the risks that it leaves."""
    files.check_free(output)
    digest = threats.digest(threats.matrix())
    if motions.match(typed, [digest], "matrix") is None:
        raise Invalid("this release has another matrix: read it with `deepseed council matrix`")
    view = network_file.announce(network_file.read(network))
    member = options.unlock(key, passphrase_file).signing
    if member.public not in view.charter.members:
        raise Invalid(
            "this key is not on the council in that network file: check --key and --network, "
            "or run `deepseed council refresh`"
        )
    body = MatrixApproval(matrix=digest, member_key=member.public, issued_ms=SystemClock().wall())
    documents.write(output, SignOffFile(approval=member.sign(body, view.id)))
    return Report(
        {"path": str(output), "matrix": digest.hex()},
        f"wrote {output}",
        f"a release takes {wording.needs(sign_off.NEEDS)}. With their files: "
        f"deepseed release-check {output} ... --report REPORT --network {network}",
    )
