"""The behavioural layer: how an agent should carry itself, given the network and recent signals."""

from dataclasses import dataclass

from governance.rules.council.modes import Mode
from seed.harm import signals
from seed.home.host import Host
from seedwire import durations


@dataclass(frozen=True)
class Posture:
    """Advice only: nothing here is enforced."""

    slow_down: bool
    """Take fewer steps unasked, and remember only what is needed."""
    ask_consent: bool
    """Ask the person again before using or adding to memory."""
    seal: bool
    """Offer to seal the memory now."""
    reasons: tuple[str, ...]
    signals: int
    """How many harm signals are in the window."""
    observed_spikes: int | None
    """In observe-only mode, how many signals of the last day would have set off a Harm Spike."""
    observing_until: str | None
    """When observe-only mode lapses, and signals count again."""


def current(host: Host, *, live: bool) -> Posture:
    """Needs no network: the mode is the one last heard."""
    parameters, mode = host.network.parameters, host.mode
    until = signals.observing_until(host)
    count, spikes = signals.tally(host)
    trigger, spike = parameters.harm_spike_trigger_count, signals.is_spike_active(host)
    reasons = []
    if mode != Mode.NORMAL:
        reasons.append(f"the network is in {mode} mode")
    if spike:
        reasons.append("a Harm Spike is active")
    # Signals that are only observed must change nothing that the agent does.
    felt = count if until is None else 0
    if felt:
        reasons.append(f"harm signals: {felt}, and {trigger} make a Harm Spike")
    return Posture(
        slow_down=bool(reasons),
        ask_consent=spike or felt > 0 or mode == Mode.SAFE_LIMITED,
        seal=live and (spike or mode != Mode.NORMAL or felt >= max(trigger - 1, 1)),
        reasons=tuple(reasons),
        signals=count,
        observed_spikes=None if until is None else spikes,
        observing_until=None if until is None else durations.instant(until),
    )
