"""What `calibrate` and `triage` work from: the nodes' reports, and a conformance report."""

import json
from dataclasses import dataclass
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from governance.commands import defaults, options
from governance.rules.assurance.health import Health
from governance.rules.network.directory import Network
from governance.rules.network.parameters import PROFILES
from seedwire import files
from seedwire.durations import SECOND
from seedwire.errors import Invalid
from seedwire.limits import MAX_DOCUMENT
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest

NetworkOption = Annotated[
    Path | None, typer.Option(help="The network file. Default: the one that `council use` saved.")
]
ReportOption = Annotated[
    Path | None, typer.Option(help="The JSON report of a `deepseed conformance` run.")
]
RUN_SUITE = "deepseed conformance --report report.json"

_REPORT_FORMAT = "deepseed.conformance-report.v1"


def health(ctx: typer.Context, network: Path | None) -> Health:
    path = network or defaults.saved_defaults(ctx.obj.home).get("network")
    if path is None:
        raise Invalid("pass --network FILE, or save one with `deepseed council use`")
    nodes = options.open_nodes(ctx, Path(path))
    # All of them: a node that is merely the slowest must not show as silent.
    answers = nodes.ask(rpc.REPORT, ReportRequest(), lambda _: False)
    return Health.of(nodes.network, answers.good)


def check_same_network(path: Path, recorded: bytes, network: Network) -> None:
    if recorded != network.id:
        raise Invalid(f"{path} is about another network: check --state and --network")


@dataclass(frozen=True)
class Verdicts:
    version: str
    started_ms: int
    passed: frozenset[str]
    """In both modes."""

    @classmethod
    def read(cls, path: Path) -> "Verdicts":
        """As the report states them, which will do for advice. `release-check` works them out."""
        text = files.read_text(path, MAX_DOCUMENT, "conformance report")
        try:
            report = json.loads(text)
            kind, version = report["format"], str(report["version"])
            started = int(datetime.fromisoformat(report["started"]).timestamp()) * SECOND
            ran = {(test["name"], test["mode"], test["passed"] is True) for test in report["tests"]}
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            kind = None
        if kind != _REPORT_FORMAT:
            raise Invalid(f"{path} is not a whole conformance report. Make one: {RUN_SUITE}")
        failed = {name for name, _, passed in ran if not passed}
        whole = {name for name, _, _ in ran if all((name, mode, True) in ran for mode in PROFILES)}
        return cls(version, started, frozenset(whole - failed))

    def predates(self, at_ms: int) -> bool:
        return self.started_ms + SECOND <= at_ms  # a report's time is in whole seconds


def verdicts(path: Path, now: int) -> Verdicts:
    found = Verdicts.read(path)
    if found.version != metadata.version("deepseed"):
        raise Invalid(f"{path} is about another version of Deep Seed. Make one: {RUN_SUITE}")
    if found.started_ms > now:  # it would pass for newer than findings that came after it
        raise Invalid(f"{path} is dated in the future. Check the clocks, and make one: {RUN_SUITE}")
    return found
