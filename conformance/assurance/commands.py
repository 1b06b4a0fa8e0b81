"""`deepseed release-check`."""

import typer

release_check = typer.Typer()
