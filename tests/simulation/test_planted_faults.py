"""The simulator must notice when the product is broken on purpose."""

import re
from dataclasses import replace
from unittest.mock import patch

import pytest

from conformance.simulation import batch, healing
from conformance.simulation.history import History
from governance.rules import gates, receipts, retention
from shardnode import successor
from shardnode.dealer import Dealer
from shardnode.fragments import Fragments
from shardnode.slots import Slots

# Histories change with the product, so each test searches and none names a number.
SEARCHED = range(400)


def assert_caught(expected):
    failures = (failure for number in SEARCHED if (failure := batch.run(number).failure))
    assert re.search(expected, next(failures, "no history failed"))


@pytest.fixture
def only_wakes(monkeypatch):
    """A gate matters only in a wake, so this shortens the search and changes no check."""
    for plot in ("_moving", "_aging"):
        monkeypatch.setattr(History, plot, History._waking)
    monkeypatch.setattr(healing, "heal", lambda _: None)
    monkeypatch.setattr(healing, "demand", lambda _: None)


def test_a_fragment_that_is_not_synced():
    with patch.object(Fragments, "sync", lambda *_: None):
        assert_caught("P4: .* lost its fragment")


def test_a_share_that_is_not_synced():
    commit = Slots.before_commit

    def without_sync(slots):
        slots._filled = False
        commit(slots)

    with patch.object(Slots, "before_commit", without_sync):
        assert_caught("P4: .* lost its share|key slots is missing or cut short")


def test_a_share_that_is_dropped_before_the_next_generation_is_certified():
    store = successor._store

    def and_drop(file, *rest):
        older = list(file.holding.shares)
        store(file, *rest)
        for held in older:
            file.remove_share(held)

    with patch.object(successor, "_store", and_drop):
        assert_caught("P4: .* lost its share")


@pytest.mark.parametrize("gate", ["quorum", "time_lock", "attestation", "harm", "entropy", "clock"])
def test_a_skipped_gate(gate, only_wakes):
    with patch.dict(gates.GATES, {gate: lambda _: True}):
        assert_caught(f"released with {gate} shut")


def test_a_consent_token_that_is_not_checked(only_wakes):
    with patch.object(gates, "token_opens", lambda *_: True):
        assert_caught("released with consent shut")


def test_a_revocation_that_kills_no_request(only_wakes):
    with patch.object(gates.Case, "is_revoked", lambda *_: False):
        assert_caught("consent shut by Revocation|after an effective statement")


def test_an_erasure_that_leaves_the_key_on_disk():
    with patch.object(Slots, "finish_wiping", lambda _: None):
        assert_caught("P5: .* kept a key")


def test_a_statement_that_is_called_effective_too_soon():
    count = receipts.Tally.count

    def generous(tally):
        return replace(count(tally), tolerates=5)

    with patch.object(receipts.Tally, "count", generous):
        assert_caught("P5: ")


def test_compost_at_half_the_retention():
    restart = retention.restart
    with patch.object(retention, "restart", lambda kept, left, now: restart(kept, left // 2, now)):
        assert_caught("P6: .* composted a seed early")


def test_a_dealer_that_hands_everyone_the_same_sub_share():
    handover = Dealer.handover

    def to_anyone(dealer, peer, request):
        return handover(dealer, "node1", request)

    with patch.object(Dealer, "handover", to_anyone):
        assert_caught("P7: ")


def test_a_client_that_loses_the_end_of_the_payload():
    with patch("seed.waking.Opened.blocks", lambda *_: iter([b""])):
        assert_caught("P4: a seed woke with other bytes")
