"""A member's own set-up: saved defaults, a fresh network file, and the files for offline signing."""

from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.commands.saved import save_defaults, saved_defaults
from governance.members import offline
from seedwire import documents, durations, files
from seedwire.cli.output import Report
from seedwire.clock import SystemClock
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import MAX_PASS_DAYS
from seedwire.v1.council_pb2 import ReadingPassFile, SignaturesFile
from seedwire.v1.files_pb2 import MemberKeyFile, NetworkFile

commands = typer.Typer()

Output = Annotated[Path, typer.Option("--output", "-o", help="The new file.")]


@commands.command()
def use(
    ctx: typer.Context,
    network: Annotated[Path | None, typer.Option(help="The network file.")] = None,
    key: Annotated[Path | None, typer.Option(help="Your key file.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop what was saved.")] = False,
) -> Report:
    """Save defaults for --network and --key. Only the paths are saved, and never a passphrase."""
    home = ctx.obj.home
    saved = {} if forget else saved_defaults(home)
    if network:
        network_file.announce(network_file.read(network))
        saved["network"] = str(network.resolve())
    if key:
        documents.read(key, MemberKeyFile)
        saved["key"] = str(key.resolve())
    if network or key or forget:
        save_defaults(home, saved)
    return Report(
        {"network": saved.get("network"), "key": saved.get("key")},
        [f"--{name} {path}" for name, path in saved.items()] or "no defaults are saved",
    )


@commands.command()
def refresh(ctx: typer.Context, network: NetworkOption) -> Report:
    """Bring the network file up to date, verifying every amendment since."""
    nodes = options.open_nodes(ctx, network)
    if not nodes.refresh():
        raise Unavailable("no node answered. Try again")
    admission = documents.read(network, NetworkFile).admission
    documents.write(network.resolve(), network_file.pack(nodes.network, admission), replace=True)
    version = nodes.network.charter.body.version
    return Report({"version": version}, f"{network} has version {version} of the charter")


@commands.command("pass")
def reading_pass(
    network: NetworkOption,
    key: KeyOption,
    output: Output,
    valid: Annotated[str, typer.Option(help=f"At most {MAX_PASS_DAYS}d.")] = "7d",
    passphrase_file: PassphraseFile = None,
) -> Report:
    """On an offline machine: let another machine read what waits for you. It cannot sign."""
    files.check_free(output)
    life, now = durations.parse(valid), SystemClock().wall()
    if life > MAX_PASS_DAYS * durations.DAY:
        raise Invalid(f"a pass is valid for at most {MAX_PASS_DAYS}d")
    view = network_file.announce(network_file.read(network))
    member = options.unlock(key, passphrase_file)
    if member.signing.public not in view.charter.members:
        raise Invalid(
            "this key is not on the council in that network file: check --key and --network"
        )
    documents.write(output, offline.reading_pass(member, view, now, life))
    return Report(
        {"path": str(output), "expires_at": durations.instant(now + life)},
        f"wrote {output}, valid for {durations.show(life)}",
        f"on a machine with a network: deepseed council fetch {output} -o AGENDA",
    )


@commands.command()
def fetch(
    ctx: typer.Context,
    reading: Annotated[Path, typer.Argument(metavar="PASS", help="From `council pass`.")],
    network: NetworkOption,
    output: Output,
) -> Report:
    """Write what waits for a member to a file, for their offline machine."""
    files.check_free(output)
    nodes = options.open_nodes(ctx, network)
    documents.write(output, offline.fetch(nodes, documents.read(reading, ReadingPassFile)))
    return Report(
        {"path": str(output)},
        f"wrote {output}",
        f"on the offline machine: deepseed council --offline {output} pending",
    )


@commands.command()
def submit(
    ctx: typer.Context,
    signatures: Annotated[Path, typer.Argument(help="The file that --signed wrote.")],
    network: NetworkOption,
) -> Report:
    """Hand the nodes what a member signed offline. It needs no key."""
    nodes = options.open_nodes(ctx, network)
    count = offline.submit(nodes, documents.read(signatures, SignaturesFile))
    return Report({"submitted": count}, f"the nodes took all {count}")
