import pytest

from governance.rules.seeds import retention
from governance.rules.timekeeping import Moment, clock_fault, raised_floor
from seedwire.v1.holding_pb2 import Retention


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"jump": 60, "floor": 1060, "peers": [1060] * 4}, None),
        ({"jump": -61}, "it jumped"),
        ({"floor": 1061}, "it is behind a time that this node has already seen"),
        ({"peers": [1000, 1000, 9000, 9000]}, None),
        ({"peers": [1000, 9000, 9000, 9000]}, "it disagrees with its peers"),
        ({"peers": [0]}, "it disagrees with its peers"),
    ],
)
def test_what_is_wrong_with_a_clock(changes, fault):
    assert (
        clock_fault(**{"wall": 1000, "jump": 0, "floor": 0, "peers": [], "tolerance": 60} | changes)
        == fault
    )


@pytest.mark.parametrize(("wall", "floor"), [(0, 1000), (1050, 1050), (10**12, 1101)])
def test_the_floor_never_falls_and_gains_at_most_a_hundredth(wall, floor):
    assert raised_floor(1000, wall, elapsed=100) == floor


@pytest.mark.parametrize(
    ("wall", "odometer", "left"),
    [(10**12, 10, 90), (1010, 10**12, 90), (0, 500, 100), (1100, 100, 0)],
)
def test_retention_passes_only_as_far_as_both_timers_say(wall, odometer, left):
    counted = Retention(left_ms=100, counted_wall_ms=1000)
    assert retention.left(counted, Moment(wall, odometer)) == left
