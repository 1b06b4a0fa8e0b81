"""How the commands that write a contact note ask for it."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from seedwire.cli import prompts
from seedwire.errors import Invalid

AskCodeWord = Annotated[
    bool,
    typer.Option("--code-word", help="Ask for a code word, which only Ombuds can read."),
]
CodeWordFile = Annotated[Path | None, typer.Option(help="Read the code word from this file.")]

_QUESTION = (
    "Before a wake, an Ombud checks that nobody is forcing you. Say how to reach you, in a way that "
    'nobody else can answer, or type "none".\nContact note: '
)


def code_word(ask: bool, file: Path | None) -> str:
    """Empty if none was asked for. It never comes from an argument, which the shell would keep."""
    if not (ask or file):
        return ""
    word = prompts.secret("code word", file, "--code-word-file").strip()
    if not word:
        raise Invalid("the code word is empty: give one, or leave the option out")
    if file is None and prompts.hidden("Again: ").strip() != word:
        raise Invalid("the two code words differ: nothing was done")
    return word


def ask_for_note() -> tuple[str, bool]:
    """The note, and whether the answer was "none". With no terminal there is no answer."""
    if not sys.stdin.isatty():
        return "", False
    print(_QUESTION, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    return ("", True) if answer.strip('"').lower() == "none" else (answer, False)
