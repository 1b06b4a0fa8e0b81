"""Protection and Safety Pauses: how long one lasts, and why a role cannot chain them."""

from collections.abc import Iterable

from governance.rules.council.motions import Item
from governance.rules.timekeeping import Moment
from seedwire.v1.charter_pb2 import Parameters, Role

# Three lengths and not two, so that even CO and SC taking turns leave time to amend the charter.
ONE_IN = 3


def wait(role: Role, earlier: Iterable[Item], parameters: Parameters, now: Moment) -> int:
    """How long until a role can pause again.

    Either timer can end it: a node that was down, with its odometer behind, still pauses.
    """
    rest = ONE_IN * parameters.pause_ttl_ms
    own = (each for each in earlier if each.body.pause.role == role and not each.void)
    return max([0, *(rest - each.stamp.age(now) for each in own)])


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
