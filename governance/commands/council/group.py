"""The `council` group of commands."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from governance.commands import audit, options
from governance.commands.council import (
    amendments,
    defaults,
    founding,
    motions,
    presence,
    sign_off,
    tokens,
    wakes,
    watch,
)
from governance.commands.council import console as console_commands
from governance.commands.saved import saved_defaults
from seedwire import documents, files
from seedwire.cli.output import Report
from seedwire.errors import Invalid
from seedwire.v1.council_pb2 import AgendaFile

_WITHOUT_DEFAULTS = ("keygen", "use")  # their `key` is not one to sign with


class _Council(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Any command can run offline: what it would have sent goes into a file."""
        report, briefcase = super().invoke(ctx), ctx.meta.get(options.BRIEFCASE)
        count = briefcase and len(briefcase.signatures.votes) + len(briefcase.signatures.tablings)
        if not count:
            return report
        if ctx.params["signed"] is None:
            raise Invalid("nothing was kept: put --signed FILE after --offline FILE")
        output = Path(ctx.params["signed"])
        documents.write(output, briefcase.signatures)
        named = [report.data.get("motion")] if "motion" in report.data else []
        named += [each["request"] for each in report.data.get("requests", ())]
        return Report(
            {"path": str(output), "signed": named},
            [*(f"signed {each[:12]}" for each in named), f"wrote {output}; nothing has been sent"],
            f"on a machine with a network: deepseed council submit {output}",
        )


council = typer.Typer(cls=_Council, help="Found a network, and sign as a member of its council.")
council.add_typer(founding.commands)
council.add_typer(wakes.commands)
council.add_typer(watch.commands)
council.add_typer(presence.commands)
council.add_typer(amendments.commands)
council.add_typer(tokens.commands, name="token")
council.add_typer(motions.commands)
council.add_typer(defaults.commands)
council.add_typer(audit.commands)
council.add_typer(sign_off.commands)
council.add_typer(console_commands.commands)


@council.callback()
def _prepare(
    ctx: typer.Context,
    offline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Read this agenda file, and call no node.")
    ] = None,
    signed: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --offline: write signatures here.")
    ] = None,
) -> None:
    command = ctx.invoked_subcommand
    if command and command not in _WITHOUT_DEFAULTS:
        ctx.default_map = {command: saved_defaults(ctx.obj.home)}
    if signed and not offline:
        raise Invalid("--signed goes with --offline FILE, which `deepseed council fetch` writes")
    if signed:
        files.check_free(signed)
    if offline:
        ctx.meta[options.AGENDA] = documents.read(offline, AgendaFile)
