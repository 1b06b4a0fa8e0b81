"""`deepseed conformance`."""

import shlex
import shutil
import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from governance.rules.assurance.suite_report import MODES, TESTS, TestResult
from seedwire import files
from seedwire.cli.output import Report, say
from seedwire.errors import Invalid
from seedwire.extras import install_command

_NEED_ANCHORS = {"legibility_gate", "variance_floor"}


def conformance(
    mode: Annotated[str, typer.Option(help="pragmatic, strict or both.")] = "both",
    test: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Only this one. Repeatable: {', '.join(TESTS)}."),
    ] = None,
    node_command: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND",
            help="Starts one node, when `DIR --network FILE` is added. Default: this package's.",
        ),
    ] = None,
    report: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Also write a .json, .xml (JUnit) or .html. Repeatable."),
    ] = None,
) -> Report:
    """Run the Annex C tests against real nodes on 127.0.0.1. It takes some minutes."""
    from conformance.annex import render, suite
    from conformance.cluster import NODE_COMMAND

    modes, tests = _modes(mode), _tests(test or list(TESTS))
    command = NODE_COMMAND if node_command is None else _words(node_command)
    paths = list(dict.fromkeys(path.absolute() for path in report or ()))
    for path in paths:
        if path.suffix.lower() not in render.BY_SUFFIX:
            raise Invalid(f"the name of {path} must end in .json, .xml or .html")
        files.check_free(path)

    def progress(finished: TestResult) -> None:
        for line in render.summary(finished):
            say(line)

    # Nodes run in sessions of their own, so they end only if the suite gets to stop them.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    say("starting sandbox networks; some tests wait for an SLA or an epoch in real time")
    try:
        result = suite.run(command, modes, tests, progress)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    for path in paths:
        files.write(path, render.BY_SUFFIX[path.suffix.lower()](result).encode())
    failed = next((each for each in result.tests if not each.passed), None)
    return Report(
        result.as_json(),
        render.as_lines(result),
        f"run one again with --test {failed.name} --mode {failed.mode}" if failed else "",
        exit_status=0 if result.passed else 1,
    )


def _modes(typed: str) -> list[str]:
    modes = [mode for mode in MODES if typed.lower() in (mode, "both")]
    if not modes:
        raise Invalid("the mode is pragmatic, strict or both")
    return modes


def _tests(typed: list[str]) -> set[str]:
    tests = {name.lower().replace("-", "_") for name in typed}
    if unknown := tests.difference(TESTS):
        raise Invalid(f"there is no test {min(unknown)[:40]!r}. The tests are {', '.join(TESTS)}")
    if tests & _NEED_ANCHORS and not find_spec("voprf"):
        raise Invalid(
            f"two of the tests need the `collective` extra: run `{install_command('collective')}`"
        )
    return tests


def _words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError:
        raise Invalid("--node-command has an open quote or ends in a backslash") from None
    if not words or not shutil.which(words[0]):
        raise Invalid("--node-command must begin with a program that can be run: check its path")
    return words
