"""The options that the council's commands share, and the seat that they open."""

from pathlib import Path
from typing import Annotated

import typer

from governance import network_file
from governance.nodes import Nodes
from governance.tools.keys import MemberKey
from governance.tools.offline import Briefcase
from governance.tools.seat import Seat
from seedwire import documents
from seedwire.channels import Channels
from seedwire.cli import prompts
from seedwire.clock import SystemClock
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import MemberKeyFile

NetworkOption = Annotated[Path, typer.Option("--network", help="The network file.")]
KeyOption = Annotated[Path, typer.Option("--key", help="Your key file.")]
PassphraseFile = Annotated[
    Path | None, typer.Option(help="Read the key's passphrase from this file, not from a prompt.")
]


AGENDA, BRIEFCASE = "council.agenda", "council.briefcase"
"""Keys of `ctx.meta`: the file that --offline names, and what has been signed from it."""


def open_nodes(ctx: typer.Context, network: Path) -> Nodes:
    if AGENDA in ctx.meta:
        ctx.meta[BRIEFCASE] = briefcase = Briefcase(ctx.meta[AGENDA], network_file.read(network))
        return Nodes(network_file.announce(briefcase.network), briefcase)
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
    if AGENDA in ctx.meta and ctx.meta[AGENDA].member_key != seat.key.signing.public:
        raise Invalid("the agenda file was fetched with another member's pass: check --key")
    return seat
