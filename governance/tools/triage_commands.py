"""`deepseed triage`."""

import typer

triage = typer.Typer()
