"""`deepseed council console`."""

from typing import Annotated

import typer

from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from seedwire.cli.output import Report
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
    from governance.console import views
    from seedwire import web

    if options.AGENDA in ctx.meta:
        raise Invalid("the console needs the nodes: offline, use `pending` and `approve`")
    member = options.open_session(ctx, network, key, passphrase_file)
    with web.Server(views.site(member), port) as server:
        web.serve(server, open_browser=not no_browser)
    return Report({"stopped": True}, "the console is closed, and your key is locked again")
