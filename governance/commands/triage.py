"""`deepseed triage`. It needs no key, and changes nothing on the network."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from governance import threats
from governance.commands import reports
from governance.rules.assurance import triage as rules
from governance.rules.assurance.health import SILENT, Health
from governance.rules.assurance.triage import Risk
from governance.rules.council import sentinel
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from governance.rules.network.weaknesses import Weakness
from seedwire import documents, durations
from seedwire.cli.output import Report, say, table
from seedwire.clock import SystemClock
from seedwire.errors import Invalid, Refused
from seedwire.v1.assurance_pb2 import IncidentFile

_RESPONSES = {
    Risk.SAFETY: "stop releases and amplification",
    Risk.PRIVACY: "stop releases and amplification",
    Risk.MEMORY_QUALITY: "freeze promotion, and ask what changed",
    Risk.AVAILABILITY: "keep every safety control; only new seeds and collective signals may wait",
}
# Each decelerates the network, and is itself of the class that it answers.
_REPORTS = {
    Risk.SAFETY: Trigger.HARM_RISING,
    Risk.PRIVACY: Trigger.EXTRACTION_RISING,
    Risk.MEMORY_QUALITY: Trigger.PLURALITY_FLOOR,
}
_MAX_FINDINGS = 1000  # a lying node can make up new kinds for ever


def triage(
    ctx: typer.Context,
    network: reports.NetworkOption = None,
    state: Annotated[
        Path | None, typer.Option(help="Keeps one incident's findings for the recovery gate.")
    ] = None,
    report: reports.ReportOption = None,
    stale_frames: Annotated[
        bool, typer.Option("--stale-frames", help="Hosts say that their drift alarms are up.")
    ] = False,
) -> Report:
    """Class what is wrong with a network, give the default response, and check for recovery."""
    verdicts = reports.verdicts(report, SystemClock().wall()) if report else None
    incident = documents.read(state, IncidentFile) if state and state.exists() else None
    health = reports.health(ctx, network)
    view, now = health.network, SystemClock().wall()
    present = rules.standing(health)
    if stale_frames:
        present[rules.STALE_FRAMES] = []
    measures = sorted(rules.MEASURES.intersection(health.alerts))
    if state and incident is not None:
        reports.check_same_network(state, incident.network, view)
    elif present:
        version = view.charter.body.version
        incident = IncidentFile(network=view.id, opened_ms=now, charter_version=version)
    elif report:
        raise Invalid("no incident is open: pass the --state file that recorded it")
    else:
        data = {"class": None, "findings": [], "measures": measures, "responses": []}
        lines = [f"all {len(health.nodes)} nodes answer, and none reports a fault"]
        return Report(data | {"recovery": None, "next": []}, [*lines, *_measure_lines(measures)])

    seen = list(dict.fromkeys([*incident.findings, *present]))[:_MAX_FINDINGS]
    if not (seen and incident.charter_version):
        raise Invalid(f"{state} has lost its findings or its charter version: start a new file")
    if present.keys() - incident.standing:
        incident.flared_ms = now
    incident.findings[:], incident.standing[:] = seen, list(present)
    if state:
        documents.write(state, incident, replace=True)
    if verdicts and verdicts.predates(incident.flared_ms):
        say(f"{report} does not count: it is older than the latest finding")
        verdicts = None
    passed = verdicts.passed_in_both_modes if verdicts else frozenset()
    gate = rules.recovery(health, present, seen, passed, incident.charter_version)
    commands = _next(health, present, gate, state)
    findings = [
        {
            "kind": kind,
            "class": str(rules.finding(kind).risk),
            "standing": kind in present,
            "nodes": present.get(kind, []),
            "failure_modes": _modes([kind]),
        }
        for kind in seen
    ]
    responses = [
        {"class": str(risk), "response": _RESPONSES[risk], "in_force": not _unstopped(health, risk)}
        for risk in rules.risks(present)
    ]
    gravest, is_open = rules.risks(seen)[0], not any(gate.values())
    lines = [f"class: {gravest}; since {durations.instant(incident.opened_ms)}", ""]
    lines += table([[kind, rules.finding(kind).risk, _where(kind, present)] for kind in seen])
    lines += _measure_lines(measures)
    if modes := _modes(seen):
        lines.append(f"see the failure modes: {', '.join(modes)}")
    for risk in rules.risks(present):
        told = "NOT in force" if _unstopped(health, risk) else "in force"
        lines.append(f"response to {risk}: {_RESPONSES[risk]} ({told})")
    lines += ["", f"recovery gate: {'open' if is_open else 'shut'}"]
    lines += table([[" ", name, why or "yes"] for name, why in gate.items()])
    if commands:
        lines += ["", "next:", *(f"  {each}" for each in commands)]
    return Report(
        {
            "class": str(gravest),
            "findings": findings,
            "measures": measures,
            "responses": responses,
            "recovery": {
                "open": is_open,
                "gates": {name: not why for name, why in gate.items()},
                "tests": rules.affected(seen),
            },
            "next": commands,
        },
        lines,
        "" if state else "pass --state FILE now, or the recovery gate will not know of this later",
        0 if is_open else Refused.exit_status,
    )


def _where(kind: str, present: dict[str, list[str]]) -> str:
    return (", ".join(present[kind]) or "hosts") if kind in present else "over"


def _modes(kinds: list[str]) -> list[str]:
    return [mode.name for mode in threats.failure_modes() if set(kinds) & set(mode.alerts)]


def _measure_lines(measures: list[str]) -> list[str]:
    return [f"the council's measures: {', '.join(measures)}"] if measures else []


def _unstopped(health: Health, risk: Risk) -> list[Act]:
    """With no node to say so, nothing counts as stopped."""
    return [act for act in rules.STOPS[risk] if health.allowing(act) or not health.nodes]


def _next(
    health: Health, present: dict[str, list[str]], gate: dict[str, str], state: Path | None
) -> list[str]:
    """Shell lines, most urgent first."""
    risks, commands = rules.risks(present), []
    outages = [kind for kind in present if rules.finding(kind).risk is Risk.AVAILABILITY]
    own = {*Weakness, "council_thinning"}.intersection(present)  # no operator can mend these
    if any(Act.RELEASE in _unstopped(health, risk) for risk in risks):
        commands.append("deepseed council pause --reason TEXT  # as CO or SC")
    if loud := [risk for risk in risks if set(_unstopped(health, risk)) - {Act.RELEASE}]:
        commands.append(f"deepseed council report {_REPORTS[loud[0]]} --reason TEXT")
    if Risk.MEMORY_QUALITY in risks:
        commands.append("deepseed memory what-changed  # on each host")
    if not health.nodes:
        commands.append("deepseed council refresh  # no node answers: check your own connection")
    elif ailing := present.get(SILENT) or health.raising(set(outages) - own):
        commands.append(f"deepseed node status DIR  # the operators of {', '.join(ailing)}")
    if own:
        commands.append("deepseed council pending  # what to amend, and who is absent")
    for trigger, rule in sentinel.TABLE.items():
        if trigger in present and rule.review:
            commands.append(
                f"deepseed council review {trigger} --findings TEXT  # once it is fixed"
            )
    if present:
        commands.append("deepseed sentinel status  # what each alert says, and what ends it")
    elif gate["vectors_pass"]:
        commands += [
            reports.RUN_SUITE,
            f"deepseed triage --state {shlex.quote(str(state))} --report report.json",
        ]
    elif gate["rollback_retained"]:
        commands.append("deepseed council propose --add FILE  # nodes that the earlier values need")
    elif rules.MEASURES.intersection(health.alerts):
        commands.append("deepseed council pending  # withdraw the pause, or review the break-glass")
    return commands
