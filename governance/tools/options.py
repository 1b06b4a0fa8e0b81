"""The options that the council's commands share, and the seat that they open."""

from pathlib import Path
from typing import Annotated

import typer

from governance import network_file
from governance.nodes import Nodes
from governance.tools.keys import MemberKey
from governance.tools.seat import Seat
from seedwire import documents
from seedwire.channels import Channels
from seedwire.cli import prompts
from seedwire.clock import SystemClock
from seedwire.v1.files_pb2 import MemberKeyFile

NetworkOption = Annotated[Path, typer.Option("--network", help="The network file.")]
KeyOption = Annotated[Path, typer.Option("--key", help="Your key file.")]
PassphraseFile = Annotated[
    Path | None, typer.Option(help="Read the key's passphrase from this file, not from a prompt.")
]


def open_nodes(ctx: typer.Context, network: Path) -> Nodes:
    channels = Channels()
    ctx.call_on_close(channels.close)
    return Nodes(network_file.announce(network_file.read(network)), channels)


def unlock(key: Path, passphrase_file: Path | None) -> MemberKey:
    return MemberKey.unlock(
        documents.read(key, MemberKeyFile),
        lambda: prompts.secret("passphrase", passphrase_file, "--passphrase-file"),
    )


def open_seat(ctx: typer.Context, network: Path, key: Path, passphrase_file: Path | None) -> Seat:
    nodes = open_nodes(ctx, network)
    seat = Seat(unlock(key, passphrase_file), nodes, SystemClock())
    seat.require_membership()
    return seat
