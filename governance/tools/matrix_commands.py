"""The council's sign-off of a threat matrix."""

import typer

commands = typer.Typer()
