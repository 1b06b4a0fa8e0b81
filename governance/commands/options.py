"""The options that the council's commands share, and the seat that they open."""

from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.member import MemberSession
from governance.members.offline import Briefcase
from seedwire import documents
from seedwire.cli import prompts
from seedwire.clock import SystemClock
from seedwire.errors import Invalid
from seedwire.net.channels import Channels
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


def open_session(
    ctx: typer.Context, network: Path, key: Path, passphrase_file: Path | None
) -> MemberSession:
    nodes = open_nodes(ctx, network)
    session = MemberSession(unlock(key, passphrase_file), nodes, SystemClock())
    session.require_membership()
    if AGENDA in ctx.meta and ctx.meta[AGENDA].member_key != session.key.signing.public:
        raise Invalid("the agenda file was fetched with another member's pass: check --key")
    return session
