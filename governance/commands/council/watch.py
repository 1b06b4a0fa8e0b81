"""`council watch`."""

from pathlib import Path
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.options import NetworkOption, PassphraseFile
from governance.members import duties
from governance.members.member import MemberSession
from seedwire import documents, files
from seedwire.cli import watching
from seedwire.cli.output import Report
from seedwire.cli.watching import Addresses, AddressFile, Every, Matter, Once, Test, Watcher
from seedwire.clock import SystemClock
from seedwire.crypto import signing
from seedwire.errors import Invalid
from seedwire.v1.council_pb2 import ReadingPassFile

commands = typer.Typer()

_NEXT = "Run `deepseed council pending`."
_TEXTS = {
    "request": f"A request waits for the council. {_NEXT}",
    "attestation": f"An attestation is due. {_NEXT}",
    "motion": f"A motion is before the council. {_NEXT}",
    "alarm": f"Something needs the council's review. {_NEXT}",
    "check_in": "It is time to show that you have your key. Run `deepseed council check-in`.",
    "connection": f"The nodes do not answer you, so you may miss a request. {_NEXT}",
}


@commands.command()
def watch(
    ctx: typer.Context,
    network: NetworkOption,
    key: Annotated[Path | None, typer.Option(help="Your key file.")] = None,
    reading: Annotated[
        Path | None, typer.Option("--pass", help="From `council pass`, in place of your key.")
    ] = None,
    notify: Addresses = None,
    notify_file: AddressFile = None,
    every: Every = "1m",
    once: Once = False,
    test: Test = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Send a notice for each new request, motion or alarm, and a due attestation or check-in."""
    if options.AGENDA in ctx.meta:
        raise Invalid("watching needs the nodes: leave out --offline")
    urls = watching.addresses(notify, notify_file)
    member: MemberSession
    if reading is not None:
        nodes = options.open_nodes(ctx, network)
        member = duties.ReadingSession(
            documents.read(reading, ReadingPassFile), nodes, SystemClock()
        )
    elif key is not None:
        member = options.open_session(ctx, network, key, passphrase_file)
    else:
        raise Invalid("give --key FILE, or --pass FILE")
    seat = signing.sha256(member.nodes.network.id + member.name.encode())[:8].hex()
    folder = files.make_folder(ctx.obj.home / "council-watch") / seat
    return watcher(member).run(urls, folder, every=every, once=once, test=test)


def watcher(member: MemberSession) -> Watcher:
    def look() -> list[Matter]:
        return [
            Matter(
                f"{each.kind} {each.key}",
                each.detail,
                each.kind,
                _TEXTS[each.kind],
                may_pass=each.kind == "connection",
            )
            for each in duties.current(member)
        ]

    return Watcher(
        look,
        "Deep Seed council",
        blind=_TEXTS["connection"],
        trial="This is a test. Nothing waits for you because of it.",
    )
