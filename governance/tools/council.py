"""The `council` group of commands."""

import typer

from governance.tools import audit_commands, founding_commands, wake_commands

council = typer.Typer(help="Found a network, and sign as a member of its council.")
council.add_typer(founding_commands.commands)
council.add_typer(wake_commands.commands)
council.add_typer(audit_commands.commands)
