"""`deepseed council console`."""

import typer

commands = typer.Typer()
