"""Saying what else a motion does, before a member signs it."""

import sys
from collections.abc import Sequence

from seedwire.cli import prompts
from seedwire.cli.output import say
from seedwire.errors import Invalid


def announce(consequences: Sequence[str]) -> None:
    """At a terminal, the member can still stop. A script goes on."""
    for each in consequences:
        say(f"if carried: {each}")
    if consequences and sys.stdin.isatty() and not prompts.agrees("Sign it?"):
        raise Invalid("not confirmed: nothing was signed")
