"""What `watch` and `council watch` have in common: their options, and their rounds."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

import typer

from seedwire import durations, files
from seedwire.cli.output import Report, say
from seedwire.clock import Clock, SystemClock
from seedwire.errors import DeepSeedError, Invalid, Unavailable, disk_errors
from seedwire.limits import KIB

VARIABLE = "DEEPSEED_NOTIFY"
_PATIENCE = 20.0  # seconds for which --once and --test wait for an address
_MAX_FILE = 32 * KIB
_LONGEST_INTERVAL = durations.DAY

Addresses = Annotated[
    list[str] | None,
    typer.Option(
        "--notify",
        metavar="URL",
        help=f"Where to send notices. Other users can see it: prefer --notify-file or {VARIABLE}.",
    ),
]
AddressFile = Annotated[
    Path | None, typer.Option("--notify-file", help="A file with one such URL a line.")
]
Every = Annotated[str, typer.Option(help="How often to look.")]
Once = Annotated[bool, typer.Option("--once", help="Look once, send what is new, and stop.")]
Test = Annotated[bool, typer.Option("--test", help="Send one notice now, and stop.")]


@dataclass(frozen=True)
class Matter:
    key: str
    """The same for as long as it is the same matter."""
    line: str
    """For the terminal only."""
    kind: str
    text: str
    """With `kind`, all that is sent."""
    may_pass: bool = False
    """It is sent only if it still stands at the next round."""


@dataclass
class Watcher:
    """`look` raises if it cannot see, and `blind` is then the text that is sent."""

    look: Callable[[], list[Matter]]
    title: str
    blind: str
    trial: str
    _last: set[str] = field(default_factory=set)

    def _round(self) -> tuple[list[Matter], bool]:
        try:
            with disk_errors():
                return self.look(), True
        except DeepSeedError as error:
            return [Matter("blind", f"cannot look: {error}", "connection", self.blind, True)], False

    def run(
        self,
        urls: list[str],
        folder: Path,
        *,
        every: str,
        once: bool = False,
        test: bool = False,
        clock: Clock | None = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> Report:
        from seedwire.notify.notifier import Notifier
        from seedwire.notify.receivers import Message

        interval = durations.parse(every)
        if not durations.SECOND <= interval <= _LONGEST_INTERVAL:
            raise Invalid("--every lies between 1s and 1d")
        with Notifier(urls, folder, clock or SystemClock(), _complain) as notifier:
            matters, is_whole = list[Matter](), True
            if test:
                trial = Message("test", self.title, self.trial)
                notifier.update({os.urandom(16).hex(): trial}, is_whole=False)
            while not test:
                matters, is_whole = self._round()
                for each in matters:
                    if each.key not in self._last:
                        say(each.line)
                due = [m for m in matters if once or not m.may_pass or m.key in self._last]
                messages = {m.key: Message(m.kind, self.title, m.text) for m in due}
                notifier.update(messages, is_whole=is_whole and len(due) == len(matters))
                self._last = {each.key for each in matters}
                if once:
                    break
                sleep(interval / durations.SECOND)
            if not notifier.wait(_PATIENCE):
                raise Unavailable("a notice has not arrived: check the address, and try again")
        if not is_whole:
            raise Unavailable(matters[0].line)
        if test:
            return Report({"sent": True}, "the notice was taken: check that it reaches you")
        return Report({"matters": len(matters)}, f"{len(matters)} to attend to")


def _complain(message: str) -> None:
    say(f"warning: {message}")


def addresses(given: list[str] | None, file: Path | None) -> list[str]:
    """Those of the options, or else those of the variable."""
    urls = list(given or ())
    if file is not None:
        if ":/" in str(file):  # or the error below would quote it
            raise Invalid("--notify-file takes the path of a file: give a URL to --notify")
        urls += files.read_text(file, _MAX_FILE, "file of addresses").split()
    if not (urls := urls or os.environ.get(VARIABLE, "").split()):
        raise Invalid(
            f"there is no address for notices: pass --notify-file FILE, or set {VARIABLE}"
        )
    return urls
