"""The commands, as `--help` lists them: grouped by who uses them, each with its whole summary."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Every day": {
        "app": "seed.commands.app:app",
        "init": "seed.commands.enrol:init",
        "seal": "seed.commands.seal:seal",
        "list": "seed.commands.listing:list_seeds",
        "status": "seed.commands.listing:status",
        "wake": "seed.commands.wake:wake",
        "erase": "seed.commands.protect:erase",
        "memory": "seed.commands.memory.items:memory",
        "sync": "seed.commands.seal:sync",
        "events": "seed.commands.watch:events",
        "watch": "seed.commands.watch:watch",
    },
    "Protect and keep seeds": {
        "panic": "seed.commands.protect:panic",
        "hold": "seed.commands.protect:hold",
        "revoke": "seed.commands.protect:revoke",
        "signal": "seed.commands.protect:signal",
        "posture": "seed.commands.posture:posture",
        "renew": "seed.commands.retention:renew",
        "rest": "seed.commands.retention:rest",
        "note": "seed.commands.note:note",
        "prove": "seed.commands.listing:prove",
        "prove-event": "seed.commands.events:prove_event",
    },
    "Kin and heirs": {
        "kin": "seed.commands.kin:kin",
        "heir": "seed.commands.heirs:heir",
        "present": "seed.commands.heirs:present",
        "dissociate": "seed.commands.kin:dissociate",
    },
    "Set up a host": {
        "keyring": "seed.commands.enrol:keyring",
        "network": "seed.commands.enrol:network",
        "mcp": "seed.commands.mcp:mcp",
    },
    "Collective signals": {
        "contribute": "seed.commands.collective:contribute",
        "withdraw": "seed.commands.collective:withdraw",
        "cohort": "seed.commands.collective:cohort",
        "residue": "governance.commands.residue:residue",
    },
    "Found a network, with `council found` in between": {
        "prepare": "shardnode.commands.founders:prepare",
        "join": "shardnode.commands.founders:join",
    },
    "Node operators": {
        "node": "shardnode.commands.node:node",
    },
    "Council members": {
        "council": "governance.commands.council.group:council",
        "sentinel": "governance.commands.sentinel:sentinel",
        "calibrate": "governance.commands.calibrate:calibrate",
        "triage": "governance.commands.triage:triage",
        "release-check": "conformance.assurance.commands:release_check",
    },
    "Auditors": {
        "audit": "governance.commands.audit:audit",
        "verify": "governance.commands.verify:verify",
    },
    "Try and test": {
        "demo": "conformance.commands:demo",
        "sandbox": "conformance.commands:sandbox",
        "conformance": "conformance.annex.commands:conformance",
        "simulate": "conformance.simulation.commands:simulate",
    },
}
"""Where each command is: a function or a Typer group. Only the one that is called gets imported."""

COMMANDS = {name: place for each in SECTIONS.values() for name, place in each.items()}

_WHOLE = 1000  # characters: more than any first sentence has


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands), default=0)
        for heading, names in SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str())
                for name in names
                if name in self.commands
            ]
            if rows:
                with formatter.section(heading):
                    formatter.write_dl(rows)


def keep_summaries_whole(group: Any) -> None:
    """Typer cuts a summary to fit one line, unless it was set outright."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.get_short_help_str(_WHOLE)
        keep_summaries_whole(command)
