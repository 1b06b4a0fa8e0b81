"""`council watch`."""

import typer

from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import duties
from governance.members.member import MemberSession
from seedwire import files
from seedwire.cli import watching
from seedwire.cli.output import Report
from seedwire.cli.watching import Addresses, AddressFile, Every, Matter, Once, Test, Watcher
from seedwire.errors import Invalid

commands = typer.Typer()

_NEXT = "Run `deepseed council pending`."
_TEXTS = {
    "request": f"A request waits for the council. {_NEXT}",
    "attestation": f"An attestation is due. {_NEXT}",
    "motion": f"A motion is before the council. {_NEXT}",
    "alarm": f"Something needs the council's review. {_NEXT}",
}


@commands.command()
def watch(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    notify: Addresses = None,
    notify_file: AddressFile = None,
    every: Every = "1m",
    once: Once = False,
    test: Test = False,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """Send a notice for each new request, motion or alarm, and when an attestation falls due."""
    if options.AGENDA in ctx.meta:
        raise Invalid("watching needs the nodes: leave out --offline")
    urls = watching.addresses(notify, notify_file)
    member = options.open_session(ctx, network, key, passphrase_file)
    folder = files.make_folder(ctx.obj.home / "council-watch") / member.key.signing.public[:8].hex()
    return watcher(member).run(urls, folder, every=every, once=once, test=test)


def watcher(member: MemberSession) -> Watcher:
    def look() -> list[Matter]:
        return [
            Matter(f"{each.kind} {each.key}", each.detail, each.kind, _TEXTS[each.kind])
            for each in duties.current(member)
        ]

    return Watcher(
        look,
        "Deep Seed council",
        blind=f"The nodes do not answer, so you may miss a request. {_NEXT}",
        trial="This is a test. Nothing waits for you because of it.",
    )
