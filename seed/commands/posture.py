"""`deepseed posture`."""

from dataclasses import asdict
from typing import Annotated

import typer

from seed.commands.shared import open_vault
from seedwire.cli.output import Report

_ADVICE = {
    "slow_down": "slow down",
    "ask_consent": "ask again for consent",
    "seal": "offer to seal",
}


def posture(
    ctx: typer.Context,
    observe: Annotated[
        bool | None,
        typer.Option("--observe/--enforce", help="Only count harm signals, or act on them again."),
    ] = None,
    duration: Annotated[str, typer.Option("--for", help="With --observe: for how long.")] = "7d",
) -> Report:
    """Say how an agent should carry itself, from the network's mode and recent signals."""
    vault = open_vault(ctx)
    if observe is not None:
        vault.observe_signals(observe, duration=duration)
    found = vault.posture()
    data = asdict(found) | {"events": [asdict(each) for each in vault.events()]}
    advice = [text for name, text in _ADVICE.items() if getattr(found, name)]
    lines = [", ".join(advice) or "carry on", *found.reasons]
    if found.observed_spikes is None:
        return Report(data, lines)
    lines.append(f"observing: {found.observed_spikes} would-be Harm Spikes in the last day")
    hint = f"signals seal nothing until {found.observing_until}, or `deepseed posture --enforce`"
    return Report(data, lines, hint)
