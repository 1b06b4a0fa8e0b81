"""`sandbox` and `demo`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from conformance.cluster import Cluster
from governance.client import network_file
from governance.members import programme_file
from governance.members.programme_file import ProgrammeOption
from seedwire.cli.output import Report, say, table
from seedwire.errors import DeepSeedError, Invalid

sandbox = typer.Typer(help="A throw-away network of real nodes on 127.0.0.1.")

Folder = Annotated[Path, typer.Argument(metavar="DIR")]
NodeName = Annotated[str, typer.Argument(metavar="NODE")]


def _open(folder: Path) -> Cluster:
    cluster = Cluster(folder)
    network_file.announce(cluster.network)
    return cluster


def _report(cluster: Cluster, hint: str = "") -> Report:
    nodes = [cluster.info(name) for name in cluster.names]
    rows = [
        [n.name, n.address, n.regime, str(n.pid or "-"), "up" if n.up else "down"] for n in nodes
    ]
    return Report(
        {
            "network": str(cluster.network_file),
            "nodes": [asdict(node) | {"data_dir": str(node.data_dir)} for node in nodes],
        },
        table([["NODE", "ADDRESS", "REGIME", "PID", "STATE"], *rows]),
        hint,
    )


@sandbox.command()
def up(
    folder: Folder,
    nodes: Annotated[int | None, typer.Option(help="Default: 5.")] = None,
    mode: Annotated[str | None, typer.Option(help="pragmatic (the default) or strict.")] = None,
    time_lock: Annotated[str | None, typer.Option(help="Default: 5s.")] = None,
    harm_hold: Annotated[str | None, typer.Option(help="Default: 5s.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="PARAMETER=VALUE", help="Any charter parameter. Repeatable."),
    ] = None,
    collective: ProgrammeOption = None,
) -> Report:
    """Found a sandbox and start its nodes, or start an existing one again."""
    named = {"time_lock": time_lock, "harm_hold": harm_hold}
    chosen = [f"{name}={value}" for name, value in named.items() if value is not None] + (
        settings or []
    )
    if not (folder / "run").is_dir():
        programme = programme_file.read(collective) if collective else None
        Cluster.create(
            folder, 5 if nodes is None else nodes, mode or "pragmatic", chosen, programme
        )
    elif chosen or collective or mode or nodes is not None:
        raise Invalid(
            f"{folder} has its charter already: leave out the options, or use a new folder"
        )
    cluster = _open(folder)
    try:
        cluster.start(*cluster.names)
    except (DeepSeedError, KeyboardInterrupt):
        cluster.stop(*cluster.names)
        raise
    return _report(cluster, f"deepseed init --network {folder / 'network.json'}")


@sandbox.command()
def status(folder: Folder) -> Report:
    """Show the nodes."""
    return _report(_open(folder))


@sandbox.command()
def stop(folder: Folder, node: NodeName) -> Report:
    """Stop one node."""
    cluster = _open(folder)
    cluster.stop(node)
    return _report(cluster)


@sandbox.command()
def start(folder: Folder, node: NodeName) -> Report:
    """Start one node again, on its old port."""
    cluster = _open(folder)
    cluster.start(node)
    return _report(cluster)


@sandbox.command()
def down(folder: Folder) -> Report:
    """Stop every node. The folder stays."""
    cluster = _open(folder)
    cluster.stop(*cluster.names)
    return _report(cluster)


def demo(ctx: typer.Context) -> Report:
    """Watch a seed go dark, stay shut, wake and be erased, on a throw-away sandbox."""
    from conformance.demo import Demo

    steps = []

    def tell(step: str, text: str) -> None:
        steps.append({"step": step, "text": text})
        if not ctx.obj.json:
            print(f"{step:>8}  {text}", flush=True)

    say("sandbox network: its delays are seconds, where a real one's are days")
    Demo(tell).run()
    return Report({"passed": True, "steps": steps}, hint="try it yourself: deepseed sandbox up net")
