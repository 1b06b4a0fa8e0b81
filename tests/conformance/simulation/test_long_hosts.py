"""A long history holds profiles, orders and tethers to their promises, and catches planted faults."""

from unittest.mock import patch

import pytest

from conformance.simulation import batch
from conformance.simulation.long.heirs import Testator as Bequeather
from conformance.simulation.long.people import Participant
from seed.custody import orders, retire
from seed.holders import profile
from shardnode.tethers.keeper import Tethers


@pytest.fixture(autouse=True)
def only_the_person_with_two_hosts(monkeypatch):
    """The other participants' seeds cost as much again, and have tests of their own."""
    for actor in (Participant, Bequeather):
        monkeypatch.setattr(actor, "life", lambda _: iter(()))


def test_a_history_with_two_hosts_keeps_every_promise():
    result = batch.run(55, long=True)
    assert result.failure is None
    assert result.counts.keys() >= {
        "copies tried after an order or a retirement",
        "final erasures of all",
        "hosts ordered dark",
        "keyrings of two hosts retired",
        "memories woken by their own seed",
        "profiles checked for growth",
        "tethered disks copied and opened",
    }


def test_an_order_that_destroys_no_part():
    with patch.object(Tethers, "_obey", lambda *_: None):
        assert "a copy of a tethered disk opens" in batch.run(1, long=True).failure


def test_an_order_that_binds_twice_and_does_so_in_each_replay():
    duty = orders._duty

    def forgetful(host, stored, reading):
        stored.obeyed = 0
        return duty(host, stored, reading)

    with patch.object(orders, "_duty", forgetful):
        first, second = (batch.run(13, long=True) for _ in range(2))
    assert "an order bound a later store" in first.failure
    assert first.counts["releases checked"]
    assert first.transcript == second.transcript


def test_a_restore_that_believes_the_first_node():
    reading = profile._reading

    def credulous(nodes, key, answers, now):
        first, *others = (answers.good[name] for name in sorted(answers.good))
        for answer in others:
            answer.CopyFrom(first)
        return reading(nodes, key, answers, now)

    with (
        patch.object(profile, "_reading", credulous),
        patch.object(retire, "newest_epoch", lambda *_: 0),
    ):
        assert "a restore chose an older epoch" in batch.run(229, long=True).failure
