"""Ten years of operations keep every promise, and break one when an old fault is put back."""

import re
from unittest.mock import patch

from conformance.simulation import batch
from governance.rules.seeds import retention
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.recovery import Recovery


def assert_caught(expected, first):
    """History `first` shows it early. If the stories change, the search goes on from there."""
    results = (batch.run(number, long=True) for number in range(first, first + 40))
    failures = (each.failure for each in results if each.failure)
    assert re.search(expected, next(failures, "no history failed"))


def test_a_long_history_keeps_every_promise():
    [result] = batch.run_many(range(1), jobs=1, long=True)
    assert result.failure is None
    assert result.counts.keys() >= {
        "disks checked for growth",
        "nodes dead for good",
        "nodes joined",
        "results checked",
        "seeds woken byte for byte after ten years",
    }


def test_a_holder_that_cannot_get_its_share_back_while_another_is_dead():
    with patch.object(Recovery, "helpers", lambda *_: []):
        assert_caught("has not got its share .* back", first=26)


def test_a_spare_that_is_not_used_until_there_is_one_for_every_lost_holder():
    def only_whole(_coordinator, _record, _number, holders, signers):
        return signers.issuperset(holders)

    with patch.object(Coordinator, "_is_enough", only_whole):
        assert_caught("holders, and there are nodes for", first=12)


def test_retention_that_runs_on_while_heirs_wait():
    settle = retention.settle

    def without_heirs(holding, now):
        owners = type(holding)()
        owners.CopyFrom(holding)
        owners.ClearField("wakes")
        owners.wakes.extend(w for w in holding.wakes if w.request.circle != CIRCLE_HEIRS)
        settle(owners, now)
        holding.retention.CopyFrom(owners.retention)

    with patch.object(retention, "settle", without_heirs):
        assert_caught("heirs who asked in time cannot open", first=80)
