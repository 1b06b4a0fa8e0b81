"""The operator's commands for shared storage."""

import typer

commands = typer.Typer()
