"""The list of commands in `--help`: grouped by who uses them, each with its whole summary."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Every day": "init seal list status wake erase memory sync events watch",
    "Protect and keep seeds": "panic hold revoke signal posture renew rest note prove prove-event",
    "Kin and heirs": "kin heir present dissociate",
    "Set up a host": "keyring network mcp",
    "Collective signals": "contribute withdraw cohort residue",
    "Node operators": "node",
    "Council members": "council sentinel calibrate triage release-check",
    "Auditors": "audit verify",
    "Try and test": "demo sandbox conformance simulate",
}
"""A command that is installed and not named here is listed last, under "Other"."""

_WHOLE = 1000  # characters: more than any first sentence has


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = dict(self.commands)
        width = max(map(len, left), default=0)
        for heading, names in [*SECTIONS.items(), ("Other", " ".join(left))]:
            rows = [
                (name.ljust(width), left.pop(name).get_short_help_str())
                for name in names.split()
                if name in left
            ]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


def keep_summaries_whole(group: Any) -> None:
    """Typer cuts a summary to fit one line, unless it was set outright."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.get_short_help_str(_WHOLE)
        keep_summaries_whole(command)
