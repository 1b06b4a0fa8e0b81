"""What a node keeps around a release: votes, tokens, grants, and what its Sentinel is told."""

import pytest

from governance.rules.audit.leaves import Event
from governance.rules.council.sentinel import Trigger
from governance.rules.seeds import gates
from seedwire.durations import MINUTE
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.limits import MAX_MEMBERS
from seedwire.net import rpc
from seedwire.v1.node_pb2 import CastRequest, FetchRequest, ReleaseRequest
from seedwire.v1.signed_pb2 import KIND_GENERATION, KIND_REQUEST, KIND_VOTE
from seedwire.v1.statement_pb2 import Hold, Revocation
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_DECLINE
from shardnode.custody import audit_stubs, release
from shardnode.custody.record import open_record
from tests.protocol.custody.test_erasing import core
from tests.protocol.custody.test_moving import move
from tests.support.kit import Seed, ask, stranger


def fetch(seed, grant, **fields):
    return ask(seed.world, seed.holders[0], rpc.FETCH, FetchRequest(grant=grant, **fields)).pieces


def sightings(seed, monkeypatch):
    seen = []
    monkeypatch.setattr(core(seed).restrictions, "sight", lambda trigger, _: seen.append(trigger))
    return seen


def test_a_release_is_recorded_once_for_each_token_up_to_a_limit(ready, monkeypatch):
    monkeypatch.setattr(release, "MAX_TOKENS", 1)
    token = ready.token()
    assert ready.release(token=token).envelope and ready.release(token=token).envelope
    assert ready.view().released
    assert len(audit_stubs.kept(core(ready), ready.raw, Event.RELEASE)) == 1
    with pytest.raises(Refused, match="too many tokens"):
        ready.release()


def test_a_replayed_token_gets_no_further_grant(ready):
    token = ready.token()
    ready.token = lambda: token
    assert ready.grant(ready.holders[0]) == ready.grant(ready.holders[0])


def test_a_grant_lapses_ten_minutes_after_its_last_use(ready):
    grant = ready.grant(ready.holders[0])
    for _ in range(2):
        ready.world.advance("10m")
        assert fetch(ready, grant)
    assert not fetch(ready, grant, check_only=True)
    ready.world.advance("10m 1ms")
    with pytest.raises(Unavailable, match="lapsed"):
        fetch(ready, grant)


def test_a_grant_for_a_damaged_or_dropped_fragment(ready):
    grant = ready.grant(ready.holders[0])
    ready.rot(ready.holders[0], "fragment")
    with pytest.raises(Corrupt):
        fetch(ready, grant)
    assert core(ready).damaged == {ready.raw}
    with open_record(core(ready), ready.raw) as record:
        record.holding.ClearField("fragments")
    with pytest.raises(Unavailable, match="no longer holds"):
        fetch(ready, grant)


def test_a_revocation_and_not_a_hold_spares_a_released_seed_its_refresh(ready):
    ready.release()
    ready.submit(ready.guarded(Hold))
    assert core(ready).store.schedule(ready.raw).refresh_at
    assert ready.view().wakes
    ready.world.advance("1h")
    ready.submit(ready.guarded(Revocation))
    assert core(ready).store.schedule(ready.raw).refresh_at is None
    assert ready.view().hold_left_ms == 23 * 60 * MINUTE


def test_a_client_can_bring_the_certificate_that_a_node_has_missed(ready):
    assert move(ready)
    [newer] = core(ready).store.facts(ready.record(ready.holders[0]), [KIND_GENERATION])
    assert ready.record(ready.holders[1]).holding.generation.roster.number == 0
    request = ReleaseRequest(seed_id=ready.raw, consent=ready.token(), generation=newer.signed)
    order = ask(ready.world, ready.holders[1], rpc.RELEASE, request).order
    assert order == ready.record(ready.holders[0]).holding.generation.roster.order


def test_only_an_owners_try_without_a_quorum_counts_as_pressure(seed, monkeypatch):
    seen = sightings(seed, monkeypatch)
    seed.ask_to_wake()
    seed.shut(token=seed.token(stranger()))
    assert not seen
    seed.shut()
    assert seen == [Trigger.EXTRACTION_PRESSURE]
    seed.world.approve(seed.request.hex())
    seed.shut()
    assert seen == [Trigger.EXTRACTION_PRESSURE]


def test_an_older_decline_does_not_displace_a_newer_one(ready):
    older = ready.ballot("co", VERDICT_DECLINE, issued=-1)
    ready.cast(ready.ballot("co", VERDICT_DECLINE, issued=1))
    ready.cast(ready.ballot("co", VERDICT_DECLINE, issued=2))
    ready.cast(older)
    assert ready.shut() == ["attestation"]
    assert len(ready.record(ready.holders[0]).holding.wakes[0].votes) == 5


def test_a_vote_is_logged_and_hurried_to_the_peers(seed):
    seed.ask_to_wake()
    logged = core(seed).audit.size
    ask(seed.world, seed.holders[0], rpc.CAST, CastRequest(vote=seed.ballot("sc", VERDICT_APPROVE)))
    assert core(seed).audit.size == logged + 1
    assert core(seed).contacts[seed.holders[1]].call_now
    seed.world.gossip()
    assert seed.view(seed.holders[1]).wakes[0].approved_by == ["sc"]


def test_a_request_ends_with_its_window_and_takes_its_votes_along(ready):
    assert ready.view().resting
    ready.world.advance("7d")
    record = ready.record(ready.holders[0])
    assert not record.holding.wakes and not ready.view().resting
    assert not core(ready).store.facts(record, [KIND_REQUEST, KIND_VOTE])


def test_the_window_stands_still_only_while_a_gate_stalls_it(ready, monkeypatch):
    whole = ready.view().wakes[0].window_left_ms
    for is_open in (True, False, False, True, True):
        monkeypatch.setitem(gates.GATES, "pause", lambda _, is_open=is_open: is_open)
        ready.world.settle()
        ready.world.advance("1m")
    assert ready.view().wakes[0].window_left_ms == whole - 3 * MINUTE


def test_a_request_has_no_more_notes_than_a_council_has_members(seed):
    seed.vault, seed.phrase = seed.world.enrol(contact_note="ring twice")
    seed = Seed(seed.world, beside=seed)
    seed.ask_to_wake()
    note = seed.record(seed.holders[0]).holding.wakes[0].request.contact_notes[0]
    seed.submit(seed.wake_request(contact_notes=[note] * MAX_MEMBERS))
    with pytest.raises(Invalid, match="notes"):
        seed.submit(seed.wake_request(contact_notes=[note] * (MAX_MEMBERS + 1)))


def test_of_two_requests_a_token_is_judged_by_the_one_it_names(ready):
    ready.submit(ready.wake_request())
    second = ready.record(ready.holders[0]).holding.wakes[1].digest
    assert ready.shut(token=ready.token(request=second)) == ["quorum", "time_lock", "attestation"]
