"""`events` and `watch`."""

import warnings
from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands import shared
from seed.commands.vault import CommandVault
from seedwire.cli import watching
from seedwire.cli.output import Report
from seedwire.cli.watching import Addresses, AddressFile, Every, Matter, Once, Test, Watcher
from seedwire.errors import DeepSeedError, Invalid

# Someone may read these over the person's shoulder, so they do not even name this program.
_TITLE = "Reminder"
REMINDER = "You have something to look at when you have a moment."
CONNECTION = "Your connection needs a look when you have a moment."
_LONGEST_MESSAGE = 200
_MAY_PASS = ("undelivered", "degraded")  # a node that restarts is not worth a notice


def events(
    ctx: typer.Context,
    clear: Annotated[
        bool, typer.Option("--clear", help="You have seen these: stop showing what has happened.")
    ] = False,
) -> Report:
    """Show what needs your attention, such as a wake request from another machine."""
    vault = shared.open_vault(ctx)
    cleared = vault.clear_events() if clear else []  # first, so that nothing goes unseen
    vault.look()
    found = vault.events()
    data = {"events": [asdict(each) for each in found]}
    if clear:
        data["cleared"] = [asdict(each) for each in cleared]
    lines = [f"cleared {each.kind}: {each.text}" for each in cleared]
    lines += [f"{each.kind}: {each.text}" for each in found]
    return Report(data, lines, "" if found else "nothing needs your attention")


def watch(
    ctx: typer.Context,
    notify: Addresses = None,
    notify_file: AddressFile = None,
    message: Annotated[str, typer.Option(help="What a notice says.")] = REMINDER,
    every: Every = "1m",
    once: Once = False,
    test: Test = False,
) -> Report:
    """Keep syncing, and send a notice that gives nothing away when there is a new event."""
    if not (0 < len(message.strip()) <= _LONGEST_MESSAGE and message.isprintable()):
        raise Invalid(f"--message is one line of at most {_LONGEST_MESSAGE} characters")
    urls, vault = watching.addresses(notify, notify_file), shared.open_vault(ctx)
    return watcher(vault, message).run(urls, vault.events_folder, every=every, once=once, test=test)


def watcher(vault: CommandVault, message: str = REMINDER) -> Watcher:
    def look() -> list[Matter]:
        matters = []
        try:
            with warnings.catch_warnings(action="ignore"):  # or each round would repeat them all
                vault.sync()
        except DeepSeedError as error:  # what is recorded must still go out
            matters.append(Matter("sync", f"cannot sync: {error}", "connection", CONNECTION, True))
        for each in vault.recorded_events():
            line = f"{each.kind}: {each.text}"
            if each.kind in _MAY_PASS:  # one notice for an outage, however many seeds it touches
                key = each.kind if each.seed else f"{each.kind} {each.key}"
                matters.append(Matter(key, line, "connection", CONNECTION, may_pass=True))
            else:
                # One event tells of all changes that wait, and a further change is news.
                key = each.text if each.kind == "settings_changed" else each.key
                if each.kind == "items_expiring":  # further items fall due while it stands
                    key = str(vault.week())
                matters.append(Matter(f"{each.kind} {key}", line, "reminder", message))
        return matters

    return Watcher(look, _TITLE, blind=CONNECTION, trial=message)
