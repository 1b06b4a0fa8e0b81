"""`deepseed conformance`."""

import typer

conformance = typer.Typer()
