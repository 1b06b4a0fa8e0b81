"""`deepseed app`."""

import warnings
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from seedwire.cli.output import Report


def app(
    ctx: typer.Context,
    network: Annotated[
        Path | None, typer.Option(help="The network file, so that setting up need not ask for it.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")
    ] = 0,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the page's address.")
    ] = False,
) -> Report:
    """Do all of this in a page that only this machine can open, with a panic button."""
    from seed.app.device import Device
    from seed.app.site import App
    from seed.background import BackgroundSync
    from seed.custody.enrol import read_network
    from seedwire import web
    from seedwire.clock import HostClock, SystemClock
    from seedwire.net.channels import Channels

    if network:
        read_network(network)
    device = Device(ctx.obj.home, HostClock(), Channels(), network)
    warnings.simplefilter("ignore")  # the page shows them, and a terminal cannot clear itself
    with (
        closing(App(device, SystemClock())) as site,
        web.Server(site, port) as server,
        BackgroundSync(site, every="20s"),
    ):
        web.serve(server, open_browser=not no_browser)
    return Report({"stopped": True}, "the page is closed")
