"""Asking a person. Secrets come from a prompt or a file, and never from an argument."""

import getpass
import sys
from pathlib import Path

from seedwire import files
from seedwire.errors import Invalid
from seedwire.limits import KIB

MAX_SECRET_FILE = 64 * KIB


def secret(what: str, file: Path | None, option: str) -> str:
    if file is not None:
        return files.read_text(file, MAX_SECRET_FILE, f"{what} file")
    if not sys.stdin.isatty():
        raise Invalid(
            f"the {what} is needed, and there is no terminal to ask on: pass {option} FILE"
        )
    return hidden(f"{what.capitalize()}: ")


def hidden(prompt: str) -> str:
    try:
        return getpass.getpass(prompt)
    except EOFError:
        raise Invalid("stopped at the prompt: nothing was done") from None


def agrees(question: str) -> bool:
    """False unless there is a terminal, and the person at it says yes."""
    if not sys.stdin.isatty():
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def confirm(question: str, answer: str, option: str) -> None:
    if not sys.stdin.isatty():
        raise Invalid(f"{question} To confirm, pass {option}")
    print(f"{question} Type {answer} to confirm: ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() != answer:
        raise Invalid("not confirmed: nothing was done")
