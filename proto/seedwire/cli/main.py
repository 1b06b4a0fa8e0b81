"""The entry point: load the one command that was called, run it, and print its report."""

import atexit
import gc
import importlib
import json
import os
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from seedwire.cli import plain_values
from seedwire.cli.listing import COMMANDS, Sections, keep_summaries_whole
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
        if chosen := self.chosen_home or os.environ.get("DEEPSEED_HOME"):
            return Path(chosen).expanduser()
        import platformdirs

        return platformdirs.user_data_path("deepseed")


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
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        module, _, attribute = COMMANDS[name].partition(":")
        try:
            command = getattr(importlib.import_module(module), attribute)
        except ModuleNotFoundError as missing:
            # A node is deployed without the package that could decrypt a seed.
            if missing.name not in ("seed", module.partition(".")[0]):
                raise
            if name == first_word:
                raise Invalid(
                    f"this installation is a node's, and has no `{name}`: "
                    "install the whole package elsewhere, with `pip install /path/to/checkout`"
                ) from None
            continue
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


@disk_errors()
def _run(common: Common, arguments: list[str]) -> Report | int:
    if common.chosen_home == "":
        raise Invalid("--home needs a folder")
    if arguments == ["--version"]:
        from importlib import metadata

        version = metadata.version("deepseed")
        return Report({"version": version}, version)
    arguments = arguments or ["--help"]
    command = typer.main.get_command(_application(arguments[0]))
    keep_summaries_whole(command)
    plain_values.take_directly(command)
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


def _show_warnings() -> None:
    """They are for the user, so `-W` and PYTHONWARNINGS neither hide them nor make them errors."""
    warnings.simplefilter("default", UserWarning)
    warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")


def run(arguments: list[str]) -> int:
    """Run one command line and return its exit status."""
    common, arguments = _take_common(arguments)
    with warnings.catch_warnings():
        _show_warnings()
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


def _leave_at_once(statuses: list[int]) -> None:
    """Skip freeing every module and object, which takes a tenth of a short command's time.

    By now the threads have been joined, and every other exit handler has run.
    """
    for status in statuses:  # none after an exception
        with suppress(OSError, ValueError):  # then Python's own exit reports it
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own log lines name clients' addresses
    # A command's modules live as long as it does, so no collection need ever look through them.
    gc.disable()
    statuses: list[int] = []
    atexit.register(_leave_at_once, statuses)  # first, so that it runs last
    _show_warnings()  # also those of a thread that outlasts the command
    with _unwinding_on_signals():
        statuses.append(run(sys.argv[1:]))
    sys.exit(statuses[0])
