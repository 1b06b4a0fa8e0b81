"""`deepseed council console`."""

import signal
import sys
import threading
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from seedwire.cli.output import Report, say
from seedwire.errors import Invalid

commands = typer.Typer()


@commands.command()
def console(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """See what waits for you, and answer it, in a page that only this machine can open."""
    import webbrowser

    from governance.console.server import Server

    if options.AGENDA in ctx.meta:
        raise Invalid("the console needs the nodes: offline, use `pending` and `approve`")
    with Server(options.open_session(ctx, network, key, passphrase_file), port) as server:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: server.login.close())
        say(f"The console is at {server.login.origin}/")
        say(f"Type this code into that page: {server.login.code}")
        say("Leave this window open. Ctrl-C closes the console, and so does an hour without use.")
        if sys.stdin.isatty() and not no_browser:
            # In a thread, since some browsers do not return until they are closed.
            threading.Thread(
                target=webbrowser.open, args=[server.login.origin], daemon=True
            ).start()
        server.run()
    return Report({"stopped": True}, "the console is closed, and your key is locked again")
