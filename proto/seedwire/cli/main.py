"""The entry point: load the one command that was called, run it, and print its report."""

import gc
import json
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import typer

from seedwire.cli.listing import Sections, keep_summaries_whole
from seedwire.cli.output import Report, inert, say
from seedwire.errors import DeepSeedError, Invalid, Refused, Unavailable, disk_errors

_HELP = """Put an assistant's memory to sleep across shard nodes, and wake or erase it.

Every command also takes --json, which prints one JSON object on stdout, and --home DIR (or
DEEPSEED_HOME), which is one participant's state."""


@dataclass
class Common:
    """The options that every command takes, anywhere on the line. Commands find it in `ctx.obj`."""

    json: bool = False
    chosen_home: str | None = None

    @property
    def home(self) -> Path:
        import platformdirs

        chosen = self.chosen_home or os.environ.get("DEEPSEED_HOME")
        return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("deepseed")


def _take_common(arguments: list[str]) -> tuple[Common, list[str]]:
    common, rest = Common(), []
    words = iter(arguments)
    for word in words:
        if word == "--":
            rest += [word, *words]
        elif word == "--json":
            common.json = True
        elif word == "--home":
            common.chosen_home = next(words, "")
        elif word.startswith("--home="):
            common.chosen_home = word.removeprefix("--home=")
        else:
            rest.append(word)
    return common, rest


def _application(first_word: str) -> typer.Typer:
    app = typer.Typer(cls=Sections, help=_HELP, add_completion=False, rich_markup_mode=None)
    app.callback()(lambda: None)
    entries = metadata.distribution("deepseed").entry_points.select(group="deepseed.commands")
    for entry in entries.select(name=first_word) or entries:
        try:
            command = entry.load()
        except ModuleNotFoundError as missing:
            # A node is deployed without the package that could decrypt a seed.
            if missing.name not in ("seed", entry.module.partition(".")[0]):
                raise
            continue
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=entry.name)
        else:
            app.command(entry.name)(command)
    return app


@disk_errors()
def _run(common: Common, arguments: list[str]) -> Report | int:
    if common.chosen_home == "":
        raise Invalid("--home needs a folder")
    if arguments == ["--version"]:
        version = metadata.version("deepseed")
        return Report({"version": version}, version)
    arguments = arguments or ["--help"]
    command = typer.main.get_command(_application(arguments[0]))
    keep_summaries_whole(command)
    if not gc.isenabled():  # see main
        gc.freeze()
        gc.enable()
    try:
        result: Report | int = command.main(
            arguments, prog_name="deepseed", standalone_mode=False, obj=common
        )
    except typer.Abort:
        raise Invalid("stopped at the prompt: nothing was done") from None
    except typer.TyperException as error:
        raise Invalid(f"{error.format_message().rstrip('.')}. See --help") from None
    return result


def _failure(error: DeepSeedError) -> Report:
    say(f"error: {error}")
    fields: dict[str, Any] = {"code": error.code, "message": str(error)}
    if isinstance(error, Refused):
        fields["gates"] = error.gates
    return Report({"error": fields}, exit_status=error.exit_status)


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    common, arguments = _take_common(arguments)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            report = _run(common, arguments)
        except DeepSeedError as error:
            report = _failure(error)
    if isinstance(report, int):
        return report
    lines = [report.text] if isinstance(report.text, str) else report.text
    try:
        for line in [json.dumps(report.data)] if common.json else map(inert, lines):
            print(line, flush=True)
    except OSError as error:
        say(f"error: the command ran, but its output could not be written: {error.strerror}")
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Unavailable.exit_status
    if report.hint:
        say(f"hint: {report.hint}")
    return report.exit_status


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """Let SIGTERM and SIGHUP clean up as Ctrl-C does. The process then still dies of the signal."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        # A terminal that closes can send SIGHUP twice, and the second must not stop the cleaning.
        if number != signal.SIGHUP or len(received) == 1:
            raise KeyboardInterrupt

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # under nohup, SIGHUP stays ignored
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is interrupt:
                signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own log lines name clients' addresses
    # A command's modules live as long as it does, so no collection need ever look through them.
    gc.disable()
    with _unwinding_on_signals():
        sys.exit(run(sys.argv[1:]))
