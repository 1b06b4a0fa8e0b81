"""`deepseed calibrate`. It needs no key, and changes nothing on the network."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from governance.commands import reports
from governance.rules.assurance import calibration
from governance.rules.assurance.calibration import TRIGGERS, Week
from governance.rules.assurance.health import Health
from governance.rules.network.parameters import Parameter
from seedwire import documents, durations
from seedwire.cli.output import Report, say, table
from seedwire.clock import SystemClock
from seedwire.errors import Invalid, Refused, Unavailable
from seedwire.v1.assurance_pb2 import CalibrationFile, Reading

_TOLERANCE = 5.0
_TASKS = {
    "baseline": "the baseline is recorded; let participants in from tomorrow",
    "launch": "run with the Strict step on, and have hosts approve only low-risk promotions",
    "tune": "tune at most one family of parameters in 24 hours, each with a rollback plan",
    "stress": "run the scenarios for sybils, metadata inference and conflicts of jurisdiction",
    "lock": "change no value for a week, and publish the change note",
    "done": "the week of the lock is over",
}
_PAPERS = "--rationale TEXT --rollback-plan TEXT --notice TEXT"


def calibrate(
    ctx: typer.Context,
    state: Annotated[
        Path, typer.Option(help="The week's journal. The run that makes it records the baseline.")
    ],
    network: reports.NetworkOption = None,
    report: reports.ReportOption = None,
    drift: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Of hosts' recalls that came with the drift flag."),
    ] = None,
    drift_tolerance: Annotated[
        float | None,
        typer.Option(metavar="POINTS", help=f"With the baseline. Default: {_TOLERANCE:g}."),
    ] = None,
    note: Annotated[bool, typer.Option("--note", help="Print the change note.")] = False,
) -> Report:
    """Guide a network through its first week: today's step, and whether to roll back."""
    if not all(each is None or 0 <= each <= 100 for each in (drift, drift_tolerance)):
        raise Invalid("--drift and --drift-tolerance lie between 0 and 100")
    verdicts = reports.verdicts(report, SystemClock().wall()) if report else None
    health, now = reports.health(ctx, network), SystemClock().wall()
    journal = _journal(state, health, drift_tolerance)
    if not health.nodes:
        raise Unavailable("no node answered, so nothing was recorded. Run `deepseed triage`")
    stress = verdicts.passed_in_both_modes.issuperset(calibration.STRESS) if verdicts else None
    began = journal.readings[0].at_ms if journal.readings else now
    if verdicts and verdicts.predates(began):
        say(f"{report} does not count: it is older than the baseline")
        stress = None
    reading = calibration.read(health, journal, now, drift, stress)
    if calibration.is_news(reading, journal):
        journal.readings.append(reading)
        documents.write(state, journal, replace=True)

    week = Week(journal, health.network, reading.at_ms)
    rollback, locked, commands = week.rollback, week.locked_until, _next(week, state)
    data = {
        "day": week.day,
        "step": week.step,
        "baseline": _figures(week.baseline),
        "now": _figures(reading),
        "triggers": {name: _stands(name, reading) for name in TRIGGERS},
        "rollback": rollback and {"triggers": rollback.triggers, "set": _settings(rollback.values)},
        "breaches": week.breaches,
        "locked_until": locked and durations.instant(locked),
        "next": commands,
    }
    status = Refused.exit_status if rollback or reading.triggers else 0
    if note:
        lines = _note(week)
        return Report(data | {"note": "\n".join(lines)}, lines, exit_status=status)
    return Report(data, _lines(week, commands), exit_status=status)


def _journal(state: Path, health: Health, tolerance: float | None) -> CalibrationFile:
    network = health.network
    if not state.exists():
        if health.alerts:
            raise Refused(
                f"a baseline needs a quiet network, and this one has {', '.join(health.alerts)}: "
                "run `deepseed triage`",
                ["baseline"],
            )
        points = _TOLERANCE if tolerance is None else tolerance
        return CalibrationFile(network=network.id, drift_tolerance=points)
    journal = documents.read(state, CalibrationFile)
    reports.check_same_network(state, journal.network, network)
    if not journal.readings or not all(each.charter_version for each in journal.readings):
        raise Invalid(f"{state} has lost readings: restore it, or start a new file")
    network.charter_at(max(each.charter_version for each in journal.readings))
    if tolerance not in (None, journal.drift_tolerance):
        raise Invalid(
            f"the tolerance was fixed at {journal.drift_tolerance:g} with the baseline: "
            "leave out --drift-tolerance"
        )
    return journal


def _figures(reading: Reading) -> dict[str, Any]:
    return {
        "at": durations.instant(reading.at_ms),
        "charter_version": reading.charter_version,
        "nodes_answering": reading.answering,
        "live_entropy": round(reading.live_entropy, 3),
        "alerts": list(reading.alerts),
        "drift": reading.drift if reading.HasField("drift") else None,
    }


def _stands(trigger: str, reading: Reading) -> bool | None:
    """None for what no one has measured."""
    if trigger == "stale_frames" and not reading.HasField("drift"):
        return None
    return trigger in reading.triggers


def _settings(values: dict[Parameter, float]) -> list[str]:
    def exact(each: Parameter, value: float) -> str:
        if not each.is_duration:
            return str(value)
        shown = each.show(value).replace(" ", "")
        return shown if durations.parse(shown) == value else f"{value}ms"

    return [f"{each.name}={exact(each, value)}" for each, value in values.items()]


def _next(week: Week, state: Path) -> list[str]:
    """Shell lines, most urgent first."""
    again, commands = f"deepseed calibrate --state {shlex.quote(str(state))}", []
    if rollback := week.rollback:
        settings = " ".join(f"--set {each}" for each in _settings(rollback.values))
        commands.append(f"deepseed council propose {settings} {_PAPERS}")
    if week.latest.triggers:
        commands.append("deepseed triage --state incident.json")
    if commands or week.step == "done":
        return commands
    if not week.network.parameters.strict_step and week.day < calibration.LOCK_DAY:
        commands.append(f"deepseed council propose --set strict_step=1 {_PAPERS}")
    if week.day in (2, 3):
        commands.append(
            "deepseed council propose --set NAME=VALUE --dry-run  # a day ahead, for the delay"
        )
    if week.locked_until:
        return [f"{again} --note  # publish it to participants"]
    if week.step in ("stress", "lock") and not week.latest.stress_passed:
        return [*commands, reports.RUN_SUITE, f"{again} --report report.json"]
    return [*commands, f"{again}  # at least once a day"]


def _lines(week: Week, commands: list[str]) -> list[str]:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            return ", ".join(value) or "none"
        return "" if value is None else str(value)

    then, now = _figures(week.baseline), _figures(week.latest)
    del then["at"]
    rows = [[name, cell(then[name]), cell(now[name])] for name in then if now[name] is not None]
    verdict = {True: "FIRED", False: "no", None: "not measured: pass --drift PERCENT"}
    lines = [f"day {week.day}, {week.step}: {_TASKS[week.step]}", ""]
    lines += [*table([["", "baseline", "now"], *rows]), "", "rollback triggers:"]
    lines += table([[" ", name, verdict[_stands(name, week.latest)]] for name in TRIGGERS])
    if rollback := week.rollback:
        lines += ["", f"ROLL BACK: {'; '.join(TRIGGERS.get(t, t) for t in rollback.triggers)}"]
    elif week.latest.triggers:
        lines += ["", "no tuning is left to roll back for it, so look for the cause"]
    if week.step == "lock":
        until = week.locked_until and f"locked until {durations.instant(week.locked_until)}"
        lines += ["", until or "not locked: that takes passed stress scenarios, and no trigger"]
    lines += [f"off plan: {each}" for each in week.breaches]
    if commands:
        lines += ["", "next:", *(f"  {each}" for each in commands)]
    return lines


def _note(week: Week) -> list[str]:
    """For participants. It is plain text, since it quotes what members wrote."""

    def date(at_ms: int) -> str:
        return durations.instant(at_ms)[:10]

    locked = week.locked_until if not week.rollback else None
    title = f"{week.network.charter.body.name}: what changed since {date(week.baseline.at_ms)}"
    lines = [title, ""]
    if locked:
        lines.append(f"These settings stay until {date(locked)}, unless a fault makes us undo one.")
    else:
        lines.append("This is a draft: the settings may still change.")
    amendments = week.network.amendments[week.baseline.charter_version - 1 :]
    sections = {
        "What changed": week.changes or ["Nothing."],
        "Why": [" ".join(each.motion.body.reason.split()) for each in amendments],
        "What went wrong": [
            f"On {date(reading.at_ms)} {TRIGGERS.get(name, name)}." for name, reading in week.fired
        ],
        "Where we left the plan": [f"Charter {each}." for each in week.breaches],
    }
    for heading, items in sections.items():
        if items:
            lines += ["", f"{heading}:", *(f"- {each}" for each in items)]
    return lines
