"""The operator's commands."""

import os
import re
import time
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.rules.network.directory import Network
from seedwire import documents
from seedwire.cli.output import Report, say, table
from seedwire.clock import SystemClock
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Channels, Unreachable
from seedwire.v1.charter_pb2 import Card, Node
from seedwire.v1.node_pb2 import DescribeRequest, ReportRequest, ReportResponse
from seedwire.v1.wake_pb2 import Inquiry
from shardnode.commands.migrate import commands as scale_commands
from shardnode.process import config
from shardnode.process.config import ConfigFile, Folder
from shardnode.storage.database import DAMAGED
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import FILE, Identity

node = typer.Typer(help="Set up and run a shard node.")
node.add_typer(scale_commands)

PUBLIC_FILE = "public.json"
Reach = Annotated[
    str | None, typer.Option(help="HOST:PORT, if this machine cannot reach the card's address.")
]


def identity_in(folder: Path) -> Identity:
    if not (folder / FILE).is_file():
        raise Invalid(f"{folder} holds no node: check the path, or run `deepseed node init`")
    if os.geteuid() == 0 and (owner := (folder / FILE).stat().st_uid):
        raise Invalid(
            f"root would leave files in {folder} that the node cannot read: "
            f"run this as its owner, with `sudo -u '#{owner}'`"
        )
    return Identity.load(FolderDisk(folder))


def publish(folder: Path, identity: Identity) -> None:
    identity.save(FolderDisk(folder))
    documents.write(folder / PUBLIC_FILE, identity.public, replace=True)


def next_port(address: str) -> str:
    host, _, port = address.rpartition(":")
    return f"{host}:{int(port[:6]) + 1}" if port.isdecimal() else address


def serve(folder: Path, settings: config.Config) -> Report:
    from shardnode.process import service

    name = identity_in(folder).name
    service.serve(folder, name, settings)
    return Report({"name": name, "stopped": True}, f"{name} stopped")


@node.command()
def init(
    folder: Folder,
    name: Annotated[str, typer.Option(help="The node's name in the charter.")],
    operator: Annotated[str, typer.Option(help="The organisation that runs it.")],
    jurisdiction: Annotated[str, typer.Option(help="Where it stands, such as de.")],
    regime: Annotated[str, typer.Option(help="The legal regime over that place, such as eu.")],
    address: Annotated[str, typer.Option(help="HOST:PORT at which clients reach it.")],
    peer_address: Annotated[
        str | None, typer.Option(help="HOST:PORT for other nodes. Default: the next port up.")
    ] = None,
) -> Report:
    """Make a node's keys, and the public file that the council needs."""
    if (folder / FILE).exists():
        raise Invalid(f"{folder} already holds a node, which is never replaced: choose another")
    entry = Node(
        name=name.strip().lower(),
        operator=operator.strip().casefold(),
        jurisdiction=jurisdiction.strip().casefold(),
        regime=regime.strip().casefold(),
    )
    identity = Identity.create(entry, address, peer_address or next_port(address))
    publish(folder, identity)
    public = folder / PUBLIC_FILE
    return Report(
        {"name": identity.name, "public_file": str(public)},
        f"made node {identity.name} in {folder}",
        f"send {public} to the council, and back up {folder / FILE}",
    )


@node.command()
def run(
    folder: Folder,
    network: Annotated[
        Path | None, typer.Option(help="The network file. Needed on the first start only.")
    ] = None,
    listen: Annotated[
        str | None, typer.Option(help="Bind here, not to the card's address.")
    ] = None,
    peer_listen: Annotated[str | None, typer.Option(help="Likewise, for peers.")] = None,
    analyst_listen: Annotated[
        str | None,
        typer.Option(help="As the collector: also serve residue, and nothing else, here."),
    ] = None,
    max_seeds: Annotated[int | None, typer.Option(help="Tombstones do not count.")] = None,
    max_gib: Annotated[float | None, typer.Option(help="Of fragments.")] = None,
    reserve_mib: Annotated[
        int | None, typer.Option(help="Disk kept back for holds, revocations and erasures.")
    ] = None,
    webhook: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="DEEPSEED_WEBHOOK",
            help="Send each alert's kind here: a JSON post for https, or any URL of Apprise.",
        ),
    ] = None,
    config_file: ConfigFile = None,
) -> Report:
    """Serve until stopped by SIGTERM or Ctrl-C."""
    settings = config.load(
        folder,
        config_file,
        network=network,
        listen=listen,
        peer_listen=peer_listen,
        analyst_listen=analyst_listen,
        max_seeds=max_seeds,
        max_gib=max_gib,
        reserve_mib=reserve_mib,
        webhook=webhook,
    )
    return serve(folder, settings)


def _seeds(count: int) -> str:
    return "1 seed" if count == 1 else f"{count:,} seeds"


def _ask(identity: Identity, reach: str | None) -> tuple[Network, ReportResponse]:
    card = Card(address=reach or identity.card.address, certificate=identity.card.certificate)
    channels = Channels()
    try:
        described = channels.call(card, rpc.DESCRIBE, DescribeRequest()).result()
        network = Network.verify(described.directory)
        inquiry = Inquiry(
            node=identity.name, asker_key=identity.key.public, issued_ms=SystemClock().wall()
        )
        request = ReportRequest(inquiry=identity.key.sign(inquiry, network.id))
        return network, channels.call(card, rpc.REPORT, request).result()
    except Unreachable:
        raise Unavailable(
            f"{identity.name} does not answer at {card.address}: start it with `deepseed node run`"
        ) from None
    finally:
        channels.close()


@node.command()
def status(folder: Folder, reach: Reach = None, config_file: ConfigFile = None) -> Report:
    """Ask the running node how it is."""
    identity = identity_in(folder)
    network, report = _ask(identity, config.load(folder, config_file, reach=reach).reach)
    network_file.announce(network)
    silent = [n for n in network.cards if n != identity.name and n not in report.live_peers]
    is_damaged = any(each.kind == "database_damaged" for each in report.alerts)
    state = "damaged" if is_damaged else "ready" if report.ready else "catching up"
    counts = report.counts
    held = (
        f"{_seeds(counts['held'])} in {counts['fragment_bytes']:,} bytes" if counts else "unknown"
    )
    return Report(
        {
            "name": identity.name,
            "network": network.id.hex(),
            "ready": report.ready,
            "mode": report.mode,
            "clock_trusted": report.clock_trusted,
            "live_peers": list(report.live_peers),
            "silent_peers": silent,
            "live_entropy": round(report.live_entropy, 3),
            "leaving": identity.card.leaving,
            "alerts": [{"kind": each.kind, "message": each.message} for each in report.alerts],
            **dict(sorted(report.counts.items())),
        },
        [
            f"{identity.name}: {state}, mode {report.mode}",
            f"clock: {'trusted' if report.clock_trusted else 'not trusted'}",
            f"peers: {len(report.live_peers)} live; silent: {', '.join(silent) or 'none'}",
            f"live entropy: {report.live_entropy:.3f} (floor {network.parameters.entropy_floor:g})",
            f"holds {held}",
            *(f"alert: {each.kind}: {each.message}" for each in report.alerts),
        ],
    )


@node.command()
def check(
    folder: Folder,
    network: Annotated[
        Path | None, typer.Option(help="The network file, before the first start.")
    ] = None,
    reach: Reach = None,
    config_file: ConfigFile = None,
) -> Report:
    """Test the settings, disk, charter, peers and clock. The node need not be running."""
    from shardnode.commands.check import Checkup

    identity = identity_in(folder)
    settings = config.load(folder, config_file, network=network, reach=reach)
    with closing(Channels(lambda: identity.tls)) as channels:
        found = Checkup(folder, identity, settings, channels, SystemClock()).run()
    passed = all(each.status != "failed" for each in found)
    return Report(
        {"name": identity.name, "passed": passed, "findings": [asdict(each) for each in found]},
        table([(each.status, each.check, each.message) for each in found]),
        exit_status=0 if passed else Unavailable.exit_status,
    )


@node.command()
def disclose(
    folder: Folder,
    seed: Annotated[
        str | None, typer.Option(metavar="ID", help="Also say what is held of this seed.")
    ] = None,
    config_file: ConfigFile = None,
) -> Report:
    """Say what this node holds and can hand over, for a legal demand. It prints no secret."""
    from shardnode.commands import disclose as disclosure
    from shardnode.commands.stored import inspected

    identity, shared = identity_in(folder), config.load(folder, config_file).shared
    if seed is not None and not re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", seed):
        raise Invalid("--seed takes a seed's whole id, which is 64 hex digits")
    with inspected(folder, shared) as stored:
        found = disclosure.statement(
            stored,
            identity,
            SystemClock().wall(),
            is_shared=shared is not None,
            seed_id=bytes.fromhex(seed) if seed else None,
        )
    return Report(found, disclosure.in_words(found))


@node.command()
def rotate(
    folder: Folder,
    address: Annotated[str | None, typer.Option(help="A new address for clients.")] = None,
    peer_address: Annotated[
        str | None,
        typer.Option(help="A new address for peers. If it was the next port up, it stays so."),
    ] = None,
) -> Report:
    """Issue a card with new TLS and inbox keys. It revokes the old one."""
    identity = identity_in(folder)
    old = identity.card
    if address and not peer_address and old.peer_address == next_port(old.address):
        peer_address = next_port(address)
    identity = identity.reissued(new_keys=True, address=address, peer_address=peer_address)
    publish(folder, identity)
    hint = f"back up {folder / FILE} again"
    if address or peer_address:
        hint = f"restart the node so that it binds the new address, and {hint}"
    return Report(
        {"name": identity.name, "serial": identity.card.serial},
        f"{identity.name} has new TLS and inbox keys. Clients reach it at "
        f"{identity.card.address}, and peers at {identity.card.peer_address}",
        hint,
    )


@node.command()
def leave(
    folder: Folder,
    wait: Annotated[float, typer.Option(min=0, help="Seconds to wait with no seed moving.")] = 60,
    cancel: Annotated[bool, typer.Option("--cancel", help="Stay after all.")] = False,
    reach: Reach = None,
    config_file: ConfigFile = None,
) -> Report:
    """Move every seed to other nodes, so that this one can be shut down. Keep it running meanwhile."""
    identity, reach = identity_in(folder), config.load(folder, config_file, reach=reach).reach
    if identity.card.leaving == cancel:
        identity = identity.reissued(leaving=not cancel)
        publish(folder, identity)
    if cancel:
        return Report({"leaving": False}, f"{identity.name} stays")
    held, deadline = None, 0.0
    while True:
        network, report = _ask(identity, reach)
        if "held" not in report.counts:
            raise Corrupt(DAMAGED)
        if report.counts["held"] != held:
            held, deadline = report.counts["held"], time.monotonic() + wait
            say(f"{_seeds(held)} left to move")
        if held == 0 and network.cards[identity.name].leaving:
            return Report(
                {"leaving": True, "held": 0},
                f"{identity.name} holds no seed",
                "stop the node, and ask the council to remove it from the charter",
            )
        if time.monotonic() > deadline:
            raise Unavailable(
                f"{_seeds(held)} did not move. A seed needs its other holders up, and a spare "
                "node that keeps the spread. Keep this node running, and run this again"
            )
        time.sleep(0.5)
