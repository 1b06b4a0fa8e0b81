from datetime import timedelta

import pytest

from seedwire import durations
from seedwire.errors import Invalid


@pytest.mark.parametrize("typed", ["90s", "1m 30S", "1.5m", "90000ms", 90, timedelta(seconds=90)])
def test_ways_to_write_a_duration(typed):
    assert durations.parse(typed) == 90_000


@pytest.mark.parametrize("typed", ["", "90", "-1h", "1y", "40000d", -1, float("nan"), float("inf")])
def test_what_is_no_duration(typed):
    with pytest.raises(Invalid):
        durations.parse(typed)


def test_any_number_from_a_node_can_be_shown():
    assert durations.show(71 * durations.HOUR + 5000) == "2d 23h"
    assert durations.instant(2**64) == "9999-12-31T23:59:59Z"
