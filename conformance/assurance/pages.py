"""The two pages of the manual that are made from the threat matrix and the failure modes."""

from governance import threats
from seedwire.words import as_words

_MATRIX = """\
<!-- Made from governance/threats/matrix.toml by `python -m conformance.assurance docs`. -->

# Threat matrix

For eight classes of attacker: what stops them, what shows them, what is left and how to recover. The
[threat model](threat-model.md) has the promises, and the limits that apply to all of them.

The council [signs off](assurance.md#releasing) this matrix before a release. Its digest is
`{digest}`, in words *{words}*.
"""

_FAILURES = """\
<!-- Made from governance/threats/failures.toml by `python -m conformance.assurance docs`. -->

# Failure modes

What to do in each of nine ways that a network can go wrong. [`deepseed triage`](assurance.md#triage)
names the modes that the present alerts point to. Learning is work for people: add what you find to
`governance/threats/failures.toml`, with the test that shows the fix.
"""


def _table(rows: list[tuple[str, str, str]]) -> list[str]:
    lines, last = ["| | | Shown by |", "|---|---|---|"], ""
    for column, text, test in rows:
        path, _, name = test.partition("::")
        title = f"**{column}**" if column != last else ""
        lines.append(f"| {title} | {text} | {test and f'[`{name}`](../{path})'} |")
        last = column
    return lines


def render() -> dict[str, str]:
    """By file name."""
    digest = threats.digest(threats.matrix())
    matrix = [_MATRIX.format(digest=digest.hex(), words=as_words(digest))]
    for attacker in threats.matrix():
        matrix += [f"## {attacker.name}", "", *_table(attacker.rows()), ""]
    failures = [_FAILURES]
    for mode in threats.failure_modes():
        alerts = ", ".join(f"`{kind}`" for kind in mode.alerts)
        failures += [
            f"## {mode.name}",
            "",
            f"Suspect it on {alerts}.",
            "",
            *_table(mode.rows()),
            "",
        ]
    return {"threat-matrix.md": "\n".join(matrix), "failure-modes.md": "\n".join(failures)}
