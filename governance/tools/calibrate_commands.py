"""`deepseed calibrate`."""

import typer

calibrate = typer.Typer()
