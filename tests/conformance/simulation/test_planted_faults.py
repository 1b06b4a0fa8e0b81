"""The simulator must notice when the product is broken on purpose."""

import re
from dataclasses import replace
from unittest.mock import patch

import pytest

from conformance.simulation import batch, healing
from conformance.simulation.history import History
from governance.rules.council.modes import Act
from governance.rules.seeds import gates, receipts, retention
from seed.keys.keyring import Keyring
from seedwire.crypto import sharing
from seedwire.crypto.signing import Verified
from seedwire.errors import Refused
from shardnode.custody.record import OpenRecord
from shardnode.custody.submit import Submissions
from shardnode.repair import receiver
from shardnode.repair.dealer import Dealer
from shardnode.storage.fragments import Fragments
from shardnode.storage.slots import Slots

# Histories change with the product, so each test searches and none names a number.
SEARCHED = range(400)


def assert_caught(expected):
    failures = (failure for number in SEARCHED if (failure := batch.run(number).failure))
    assert re.search(expected, next(failures, "no history failed"))


@pytest.fixture
def only_wakes(monkeypatch):
    keep_to(History._waking, monkeypatch)


@pytest.fixture
def only_politics(monkeypatch):
    keep_to(History._governing, monkeypatch)


@pytest.fixture
def only_aging(monkeypatch):
    keep_to(History._aging, monkeypatch)


@pytest.fixture
def only_moves(monkeypatch):
    keep_to(History._moving, monkeypatch)


def keep_to(plot, monkeypatch):
    """This shortens a search, and changes no check."""
    for name in ("_waking", "_moving", "_aging", "_governing"):
        monkeypatch.setattr(History, name, plot)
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
    store = receiver._store

    def and_drop(file, *rest):
        older = list(file.holding.shares)
        store(file, *rest)
        for held in older:
            file.remove_share(held)

    with patch.object(receiver, "_store", and_drop):
        assert_caught("P4: .* lost its share")


@pytest.mark.parametrize("gate", ["quorum", "time_lock", "attestation", "harm", "entropy", "clock"])
def test_a_skipped_gate(gate, only_wakes):
    with patch.dict(gates.GATES, {gate: lambda _: True}):
        assert_caught(f"released with {gate} shut")


def test_a_skipped_pause_gate(only_politics):
    with patch.dict(gates.GATES, pause=lambda _: True):
        assert_caught("released with pause shut")


def test_an_amendment_that_shortens_a_seeds_own_time_lock(only_politics):
    chartered = property(lambda case: case.charter.parameters.time_lock_ms)
    with patch.object(gates.Case, "time_lock", chartered):
        assert_caught("released with time_lock shut|less than a time-lock after it was added")


def test_a_pause_that_blocks_statements(only_politics):
    submit = Submissions.submit

    def unless_paused(self, request):
        if not self._core.allows(Act.RELEASE):
            raise Refused("paused", ["pause"])
        return submit(self, request)

    with patch.object(Submissions, "submit", unless_paused):
        assert_caught("P5: .* gave no receipt")


def test_a_consent_token_that_is_not_checked(only_wakes):
    with patch.object(gates, "token_opens", lambda *_: True):
        assert_caught("released with consent shut")


def test_a_revocation_that_kills_no_request(only_wakes):
    with patch.object(gates.Case, "is_revoked", lambda *_: False):
        assert_caught("consent shut by Revocation|after an effective statement")


def test_an_erasure_that_leaves_the_key_on_disk():
    with patch.object(Slots, "finish_wiping", lambda _: None):
        assert_caught("P5: .* kept a key")


def test_a_statement_that_is_called_effective_too_soon(only_wakes):
    count = receipts.Tally.count

    def generous(tally):
        return replace(count(tally), tolerates=5)

    with patch.object(receipts.Tally, "count", generous):
        assert_caught("P5: ")


def test_compost_at_half_the_retention(only_aging):
    restart = retention.restart
    with patch.object(retention, "restart", lambda kept, left, now: restart(kept, left // 2, now)):
        assert_caught("P6: .* composted a seed early")


def test_a_spike_that_rests_nothing(only_aging):
    with patch.object(retention, "is_spike", lambda _: False):
        assert_caught("P6: .* composted a seed early")


def test_a_client_that_ignores_a_refusal_of_rest(only_wakes):
    with patch.object(Keyring, "rests", True):
        assert_caught("P6: a deed's terms of Rest")


def test_a_dealer_that_hands_everyone_the_same_sub_share():
    handover = Dealer.handover

    def to_anyone(dealer, peer, request):
        return handover(dealer, "node1", request)

    with patch.object(Dealer, "handover", to_anyone):
        assert_caught("P7: ")


def test_a_helper_whose_part_only_the_caller_masks(only_moves):
    balance = sharing.balance

    def unmasked(slot, plus, minus):
        is_helper = len(plus) > len(minus)  # its term comes first, then the caller's mask
        return balance(slot, plus[:2], []) if is_helper else balance(slot, plus, minus)

    with patch.object(sharing, "balance", unmasked):
        assert_caught("P7: .* the caller alone can unmask")


def test_shares_that_are_dropped_for_a_partial_certificate(only_moves, monkeypatch):
    monkeypatch.setattr("conformance.simulation.history._SHAPES", [(6, "pragmatic", ())])

    def as_if_whole(record, partial):
        record.advance(Verified(partial.body, partial.signed, partial.body.roster.order))

    with patch.object(OpenRecord, "add_partial", as_if_whole):
        assert_caught("P4: .* lost its share")


def test_a_client_that_loses_the_end_of_the_payload():
    with patch("seed.custody.wake.Opened.blocks", lambda *_: iter([b""])):
        assert_caught("P4: a seed woke with other bytes")
