"""`audit`, for anyone who has the network file, and `council confidences`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from governance.commands import options
from governance.commands.options import KeyOption, NetworkOption, PassphraseFile
from governance.members import auditing
from governance.rules.audit import checkpoints
from governance.rules.audit.inspection import FAULTS, Inspection
from seedwire import documents, durations
from seedwire.cli.output import Report, table
from seedwire.clock import SystemClock
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.v1.audit_pb2 import AuditStateFile

commands = typer.Typer()


def audit(
    ctx: typer.Context,
    network: NetworkOption,
    state: Annotated[
        Path | None,
        typer.Option(help="Keep checkpoints here, and hold each log to those of the last audit."),
    ] = None,
) -> Report:
    """Check that every node keeps one append-only log, under the charter's parameters."""
    nodes = options.open_nodes(ctx, network)
    earlier = AuditStateFile(network=nodes.network.id)
    if state and state.exists():
        earlier = documents.read(state, AuditStateFile)
    if earlier.network != nodes.network.id:
        raise Invalid(f"{state} is from an audit of another network: check --state")
    logs = auditing.audit(nodes, SystemClock(), earlier.checkpoints)
    if state:
        kept = [head.note for log in logs if (head := log.to_remember)]
        documents.write(
            state, AuditStateFile(network=earlier.network, checkpoints=kept), replace=True
        )
    rows = [["node", "size", "restarts", "witnesses", "queries left", "findings"], *map(_row, logs)]
    data: dict[str, Any] = {
        "passed": not any(log.findings for log in logs),
        "charter": nodes.network.charter.body.version,
        "nodes": [_fields(log) for log in logs],
    }
    error: DeepSeedError
    if faulty := [log.node for log in logs if log.findings & FAULTS]:
        error = Corrupt(f"ask the operators of {', '.join(faulty)} to account for their logs")
    elif unfinished := [log.node for log in logs if log.findings]:
        error = Unavailable(f"the audit of {', '.join(unfinished)} is unfinished: try again later")
    else:
        return Report(data, table(rows))
    data["error"] = {"code": error.code, "message": str(error)}
    return Report(data, table(rows), str(error), error.exit_status)


def _row(log: Inspection) -> list[str]:
    head = log.head
    figures = [head and head.size, head and head.restarts, len(log.witnesses), log.queries_left]
    cells = ["-" if figure is None else str(figure) for figure in figures]
    return [log.node, *cells, ", ".join(sorted(log.findings)) or "none"]


def _fields(log: Inspection) -> dict[str, Any]:
    head = log.head
    return {
        "name": log.node,
        "findings": sorted(log.findings),
        "size": head and head.size,
        "restarts": head and head.restarts,
        "checkpoint": head and head.note,
        "verifier_key": head and str(checkpoints.log_key(log.network, log.node, head.restarts)),
        "witnesses": log.witnesses,
        "witnessed_at": log.witnessed_at and durations.instant(log.witnessed_at),
        "queries_left": log.queries_left,
    }


@commands.command()
def confidences(
    ctx: typer.Context,
    network: NetworkOption,
    key: KeyOption,
    passphrase_file: PassphraseFile = None,
) -> Report:
    """For the Privacy Council: read the audit entries that nodes have encrypted to you."""
    session = options.open_session(ctx, network, key, passphrase_file)
    found, failed = auditing.confidences(session)
    if len(failed) == len(session.nodes.network.cards):
        raise Unavailable("no node gave its entries: try again")
    entries: list[dict[str, Any]] = [
        {
            "node": each.node,
            "hour": durations.instant(each.leaf.hour * durations.HOUR),
            "event": each.leaf.event.label,
            "text": each.text,
            "witnessed": each.witnessed,
        }
        for each in found
    ]
    hint = "" if entries else "no node has confided anything to you"
    return Report(
        {"entries": entries, "pending": failed},
        table([[each["hour"], each["node"], each["event"], each["text"]] for each in entries]),
        f"the entries of {', '.join(failed)} could not be read: try again" if failed else hint,
    )
