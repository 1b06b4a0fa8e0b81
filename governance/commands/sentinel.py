"""`sentinel status` and `sentinel table`. Neither needs a key."""

from collections import defaultdict
from typing import Any

import typer

from governance.commands import options
from governance.commands.options import NetworkOption
from governance.commands.saved import saved_defaults
from governance.rules.council.modes import Mode
from governance.rules.council.sentinel import TABLE, Trigger
from seedwire.cli.output import Report, table
from seedwire.errors import Unavailable
from seedwire.limits import MAX_ALERTS
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest

sentinel = typer.Typer()


@sentinel.callback()
def _defaults(ctx: typer.Context) -> None:
    """See what the nodes' Drift Sentinels have found."""
    ctx.default_map = {"status": saved_defaults(ctx.obj.home)}


def _row(trigger: Trigger) -> dict[str, Any]:
    rule = TABLE[trigger]
    return {
        "trigger": str(trigger),
        "meaning": rule.meaning,
        "action": rule.action,
        "ends": rule.ends,
        "reportable": rule.reportable,
    }


@sentinel.command()
def status(ctx: typer.Context, network: NetworkOption) -> Report:
    """Ask every node for its mode, its findings and its other alerts."""
    nodes = options.open_nodes(ctx, network)
    answers = nodes.ask(rpc.REPORT, ReportRequest())
    if not answers.good:
        raise Unavailable(f"no node answered ({answers.why()}). Try again")
    reports = {name: answers.good[name] for name in nodes.network.cards if name in answers.good}
    raised: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for name, report in reports.items():
        for alert in report.alerts[:MAX_ALERTS]:
            raised[alert.kind, "" if alert.kind in TABLE else alert.message].append(name)
    findings = [_row(t) | {"nodes": raised[t, ""]} for t in TABLE if (t, "") in raised]
    alerts = [
        {"kind": kind, "message": message, "nodes": names}
        for (kind, message), names in sorted(raised.items())
        if kind not in TABLE
    ]
    said = [report.mode for report in reports.values()]
    mode = max(reversed(Mode), key=said.count)  # a tie goes to the more limited one
    silent = [name for name in nodes.network.cards if name not in reports]
    lines = [f"mode: {mode}; charter version {nodes.network.charter.body.version}"]
    lines += table([[n, r.mode, f"live entropy {r.live_entropy:.3f}"] for n, r in reports.items()])
    if silent:
        lines.append(f"silent: {', '.join(silent)}")
    for each in findings:
        lines += ["", f"{each['trigger']}, at {', '.join(each['nodes'])}: {each['meaning']}"]
        lines += [f"  action: {each['action']}", f"  ends: {each['ends']}"]
    lines += [f"{kind}, at {', '.join(n)}: {text}" for (kind, text), n in raised.items() if text]
    by_node = [
        {"name": name, "mode": report.mode, "live_entropy": round(report.live_entropy, 3)}
        for name, report in reports.items()
    ]
    return Report(
        {"mode": mode, "nodes": by_node, "silent": silent, "findings": findings, "alerts": alerts},
        lines,
        "" if raised else "the sentinel has found nothing",
    )


@sentinel.command("table")
def show_table() -> Report:
    """List every trigger, with its action and what ends it."""
    rows = [_row(trigger) for trigger in TABLE]
    lines = []
    for each in rows:
        mark = " (a member can report it)" if each["reportable"] else ""
        lines += [f"{each['trigger']}: {each['meaning']}{mark}"]
        lines += [f"  action: {each['action']}", f"  ends: {each['ends']}"]
    return Report({"triggers": rows}, lines)
