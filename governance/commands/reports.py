"""What `calibrate` and `triage` work from: the nodes' reports, and a conformance report."""

from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from governance.commands import options
from governance.commands.saved import saved_defaults
from governance.members import report_file
from governance.rules.assurance.health import Health
from governance.rules.assurance.suite_report import SuiteReport
from governance.rules.network.directory import Network
from seedwire.errors import Invalid
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest

NetworkOption = Annotated[
    Path | None, typer.Option(help="The network file. Default: the one that `council use` saved.")
]
ReportOption = Annotated[
    Path | None, typer.Option(help="The JSON report of a `deepseed conformance` run.")
]
RUN_SUITE = "deepseed conformance --report report.json"


def health(ctx: typer.Context, network: Path | None) -> Health:
    path = network or saved_defaults(ctx.obj.home).get("network")
    if path is None:
        raise Invalid("pass --network FILE, or save one with `deepseed council use`")
    nodes = options.open_nodes(ctx, Path(path))
    # All of them: a node that is merely the slowest must not show as silent.
    answers = nodes.ask(rpc.REPORT, ReportRequest(), lambda _: False)
    return Health.of(nodes.network, answers.good)


def check_same_network(path: Path, recorded: bytes, network: Network) -> None:
    if recorded != network.id:
        raise Invalid(f"{path} is about another network: check --state and --network")


def verdicts(path: Path, now: int) -> SuiteReport:
    """A report of this version of the package, made no later than `now`."""
    found = report_file.read(path)
    if found.version != metadata.version("deepseed"):
        raise Invalid(f"{path} is about another version of Deep Seed. Make one: {RUN_SUITE}")
    if found.started_ms > now:  # it would pass for newer than findings that came after it
        raise Invalid(f"{path} is dated in the future. Check the clocks, and make one: {RUN_SUITE}")
    return found
