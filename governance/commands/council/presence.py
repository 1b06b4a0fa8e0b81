"""`council check-in`."""

import typer

from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import presence
from governance.rules.council import attendance
from seedwire.cli.output import Report
from seedwire.durations import DAY

commands = typer.Typer()


@commands.command("check-in")
def check_in(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Show that you are still there, and have your key. Never run it from a timer."""
    member = options.open_session(ctx, network, key, passphrase_file)
    return Report(
        {"member": member.name, "nodes": presence.check_in(member)},
        f"{member.name} has checked in",
        f"do so again if you sign nothing else for {attendance.DUE_AFTER // DAY} days",
    )
