"""`python -m conformance.assurance docs` writes the pages that are made from data."""

from pathlib import Path
from typing import Annotated

import typer

from conformance.assurance import pages


def main(folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)]) -> None:
    for name, text in pages.render().items():
        (folder / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
