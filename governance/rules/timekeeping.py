"""When a node may trust its wall clock."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Moment:
    wall: int
    odometer: int
    """How long the node has run, over all its starts. No change of any clock moves it."""


def clock_fault(
    *, wall: int, jump: int, floor: int, peers: Sequence[int], tolerance: int
) -> str | None:
    """What is wrong with a wall clock, if anything.

    `jump` is how far it has moved against the monotonic clock, `floor` is the stored trusted time,
    and `peers` are the times that the live peers would give now.
    """
    if abs(jump) > tolerance:
        return "it jumped"
    if wall < floor - tolerance:
        return "it is behind a time that this node has already seen"
    # Its own clock votes too. Otherwise two wrong peers of four would outvote every right one.
    times = sorted([wall, *peers])
    medians = times[(len(times) - 1) // 2], times[len(times) // 2]
    if max(abs(median - wall) for median in medians) > tolerance:
        return "it disagrees with its peers"
    return None


def raised_floor(floor: int, wall: int, elapsed: int) -> int:
    """The trusted time to store, `elapsed` on the odometer after the last one.

    It gains at most 1% on the odometer. If every clock is set a year ahead and then put right,
    the floor is minutes ahead and not a year, and so seeds do not stay shut for that year.
    """
    return max(floor, min(wall, floor + elapsed + elapsed // 100)) if floor else wall
