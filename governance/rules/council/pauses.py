"""Protection and Safety Pauses: how long one lasts, and why a role cannot chain them."""

from collections.abc import Iterable

from governance.rules.council.motions import Item
from governance.rules.timekeeping import Moment

# Three lengths and not two, so that even CO and SC taking turns leave time to amend the charter.
ONE_IN = 3


def is_chained(pause: Item, earlier: Iterable[Item]) -> bool:
    """Both timers must say so: a node that was down, with its odometer behind, still pauses."""
    rest, seen = ONE_IN * pause.parameters.pause_ttl_ms, pause.stamp.seen
    return any(
        each.body.pause.role == pause.body.pause.role
        and not each.void
        and each.stamp.age(seen) < rest
        for each in earlier
    )


def left(pause: Item, renewals: Iterable[Item], now: Moment) -> int:
    """Each renewal adds one length: to the end if the pause still ran, and else from its own start."""
    if pause.void:
        return 0
    length, renewals = pause.parameters.pause_ttl_ms, list(renewals)
    starts = [each.carried for each in renewals if each.carried and not each.closed]
    # The protective outcome of a deadlock. Once only, or two members could pause for ever.
    starts += [each.deadlocked for each in renewals if each.deadlocked and each.has_failed(now)][:1]
    # Its mover can lift the pause, but not what Class H has added.
    remaining = length - pause.stamp.elapsed(now)
    if pause.closed:
        remaining = min(remaining, -pause.closed.elapsed(now))
    for start in sorted(starts, key=lambda stamp: stamp.order):
        remaining = max(remaining, -start.elapsed(now)) + length
    return max(remaining, 0)
