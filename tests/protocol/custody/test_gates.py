"""Each gate alone keeps a node from releasing. The calls go straight to the nodes."""

from functools import partial

import pytest

from conformance import founding
from conformance.simulation.world import World
from governance.members.keys import MemberKey
from governance.rules.council import modes
from governance.rules.council.modes import Mode
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.signed_pb2 import KIND_VOTE, Fact
from seedwire.v1.statement_pb2 import Hold, Revocation
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Consent, Vote
from shardnode.custody.record import OpenRecord
from tests.support.kit import DATA, Seed, altered, ask, cut, heal, lie, stranger


def unlocked(seed, *approvers, attest=True):
    seed.ask_to_wake()
    seed.world.advance("72h")
    for member in approvers:
        seed.cast(seed.ballot(member, VERDICT_APPROVE))
    if attest:
        seed.cast(seed.ballot("co", VERDICT_ATTEST))


def gossip_vote(seed, vote):
    """As a lying peer would bring it, past the checks of Cast."""
    fact = Fact(kind=KIND_VOTE, signed=vote)
    lie(
        seed.world,
        seed.holders[-1:],
        rpc.HEARTBEAT,
        lambda response: response.news.add(seed_id=seed.raw, facts=[fact]),
    )
    seed.world.gossip()
    heal(seed.world)


def test_with_every_gate_open_each_holder_releases_and_the_seed_wakes(ready):
    assert all(ready.release(node).envelope for node in ready.holders)
    assert ready.vault.wake(ready.id, ready.phrase) == DATA


def test_without_a_request_nothing_is_released_or_recorded(seed):
    assert seed.shut() == ["quorum", "time_lock", "attestation", "consent"]
    assert not seed.view().released


@pytest.mark.parametrize("approvers", ["", "cc sc co", "cc pc co", "sc pc", "sc sc pc pc"])
def test_quorum_needs_class_h(seed, approvers):
    unlocked(seed, *approvers.split())
    assert seed.shut() == ["quorum"]


def test_an_approval_lapses(seed):
    unlocked(seed, "cc", "sc")
    seed.cast(seed.ballot("pc", VERDICT_APPROVE, life=HOUR))
    assert seed.release().envelope
    seed.world.advance("1h")
    assert seed.shut() == ["quorum"]


@pytest.mark.parametrize(
    ("member", "verdict", "gate"),
    [("pc", VERDICT_APPROVE, "quorum"), ("co", VERDICT_ATTEST, "attestation")],
)
def test_a_vote_that_is_expired_early_foreign_or_forged_opens_nothing(seed, member, verdict, gate):
    unlocked(seed, *{"cc", "sc", "pc"} - {member}, attest=member != "co")
    good, outsider, network = seed.ballot(member, verdict), stranger(), seed.world.network.id
    body, key = Vote.FromString(good.body), seed.world.council[member].signing
    for vote in [
        seed.ballot(member, verdict, issued=-2 * HOUR, life=HOUR),
        seed.ballot(member, verdict, network=bytes(32)),
        key.sign(altered(body, subject=bytes(32)), network),
        outsider.sign(body, network),
        outsider.sign(altered(body, voter_key=outsider.public), network),
        seed.world.council["sc"].signing.sign(body, network),
        seed.ballot(member, verdict, issued=2 * MINUTE),
    ]:
        with pytest.raises((Corrupt, Invalid)):
            seed.cast(vote)
        gossip_vote(seed, vote)
        assert seed.shut() == [gate]


def test_votes_on_one_request_do_not_count_for_the_next(ready):
    ready.vault.revoke(ready.id)
    unlocked(ready, attest=False)
    assert ready.shut() == ["quorum", "attestation"]


def test_the_time_lock_ends_to_the_millisecond_and_says_when(seed):
    seed.ask_to_wake()
    seed.world.advance("71h 59m 59s 999ms")
    seed.world.approve(seed.request.hex())
    assert seed.shut() == ["time_lock"]
    with pytest.raises(Refused, match="time-lock ends at 2027-01-18T08:00:00Z"):
        seed.vault.wake(seed.id, seed.phrase)
    seed.world.advance("1ms")
    assert seed.release().envelope


def test_a_deed_may_ask_for_a_longer_lock(world):
    seed = Seed(world, time_lock="10d")
    seed.open_gates()
    assert seed.shut() == ["time_lock"]


def test_each_node_counts_the_lock_from_when_it_saw_the_request(seed):
    late = seed.holders[0]
    seed.world.crash(late)
    seed.ask_to_wake()
    seed.world.advance("72h")
    seed.world.start(late)
    seed.world.approve(seed.request.hex())
    assert seed.shut(late) == ["time_lock"]
    assert seed.release(seed.holders[1]).envelope


def test_the_window_closes_before_upkeep_notices(ready):
    ready.world.advance("6d 23h 59m 59s")
    ready.world.approve(ready.request.hex())
    assert ready.release().envelope
    ready.world.time += 1000
    assert ready.shut() == ["time_lock"]


def test_a_request_that_is_over_cannot_be_replayed(seed):
    request = seed.wake_request()
    seed.submit(request)
    seed.world.advance("10d")
    seed.submit(request)
    assert not seed.view().wakes


def test_the_window_stands_still_in_an_outage(seed):
    seed.ask_to_wake()
    seed.world.advance("73h")
    cut(seed.world, lambda call: True)
    seed.world.settle()
    seed.world.advance("30d")
    heal(seed.world)
    seed.world.settle()
    assert seed.view().wakes[0].window_left_ms == 7 * DAY - HOUR


def test_only_an_ombud_attests(seed):
    unlocked(seed, "cc", "sc", "pc", attest=False)
    for member in ("cc", "sc", "pc"):
        seed.cast(seed.ballot(member, VERDICT_ATTEST))
    seed.cast(seed.ballot("co", VERDICT_APPROVE))
    assert seed.shut() == ["attestation"]


def test_an_attestation_cannot_outlive_the_charters_limit(seed):
    unlocked(seed, "cc", "sc", "pc")
    seed.world.advance("24h")
    assert seed.shut() == ["attestation"]


def test_a_decline_stands_until_the_same_person_votes_again(ready):
    earlier = ready.ballot("sc", VERDICT_APPROVE)
    ready.world.advance("1s")
    ready.cast(ready.ballot("sc", VERDICT_DECLINE))
    ready.cast(earlier)
    assert ready.shut() == ["quorum"]
    ready.world.advance("1s")
    ready.cast(ready.ballot("sc", VERDICT_APPROVE))
    assert ready.release().envelope


def test_one_ombuds_decline_outweighs_anothers_attestation(tmp_path, monkeypatch):
    council = founding.new_council() | {"co2": MemberKey.generate("co2", [ROLE_CO])}
    monkeypatch.setattr(founding, "new_council", lambda *_, **__: council)
    seed = Seed(World(tmp_path))
    seed.open_gates()
    seed.cast(seed.ballot("co2", VERDICT_DECLINE))
    assert seed.shut() == ["attestation"]


def test_a_vote_dated_ahead_does_not_lift_a_decline(ready):
    ready.cast(ready.ballot("co", VERDICT_DECLINE))
    gossip_vote(ready, ready.ballot("co", VERDICT_APPROVE, issued=DAY))
    assert ready.world.seat("cc").pending()[0].declined_by == ["co"]


def test_a_token_must_be_the_owners_timely_and_for_this_request(ready):
    now, other = ready.world.clock.wall(), Seed(ready.world, beside=ready)
    other.ask_to_wake()
    for token in [
        ready.token(key=ready.guard),
        ready.token(key=other.owner),
        ready.token(network=bytes(32)),
        ready.token(request=other.request),
        ready.token(expires_ms=now),
        ready.token(issued_ms=now + 2 * MINUTE, expires_ms=now + HOUR),
        ready.token(issued_ms=now - 30 * MINUTE, expires_ms=2**64 - 1),
        ready.token(recipient_key=b"\x02" + bytes(1216)),
        altered(ready.token(), signatures=[]),
    ]:
        assert ready.shut(token=token) == ["consent"]
    assert not ready.view().released


def test_a_recipient_key_serves_one_token(ready):
    first = ready.token()
    assert ready.release(token=first).envelope
    assert ready.release(token=first).envelope
    again = ready.token(
        recipient_key=Consent.FromString(first.body).recipient_key,
        issued_ms=ready.world.clock.wall() - 1,
    )
    assert ready.shut(token=again) == ["consent"]


def test_a_revocation_kills_an_approved_request(ready):
    ready.submit(ready.guarded(Revocation), ready.holders[1])
    ready.world.settle()
    assert all("consent" in ready.shut(node) for node in ready.holders)


def test_a_revocation_kills_a_later_request_that_does_not_list_it(seed):
    seed.submit(seed.guarded(Revocation))
    seed.submit(seed.wake_request())
    assert not seed.view().wakes
    assert seed.wake() == DATA


def test_a_hold_shuts_the_harm_gate_for_its_time_and_a_replay_adds_none(ready):
    hold = ready.guarded(Hold)
    ready.submit(hold)
    ready.world.advance("23h")
    ready.submit(hold)
    assert ready.shut() == ["harm"]
    ready.world.advance("1h")
    ready.world.approve(ready.request.hex())
    assert ready.release().envelope


def test_a_mode_that_allows_no_release_shuts_the_pause_gate(ready, monkeypatch):
    core = ready.world.nodes[ready.holders[0]].core
    monkeypatch.setattr(core, "allows", partial(modes.allows, Mode.SAFE_LIMITED))
    assert ready.shut() == ["pause"]


def test_the_entropy_gate_counts_the_seeds_own_live_holders(tmp_path):
    seed = Seed(World(tmp_path, nodes=7, settings=["entropy_floor=0.8"]))
    seed.open_gates()
    seed.world.crash(seed.holders[4])
    seed.world.settle()
    assert seed.release().envelope
    seed.world.crash(seed.holders[3])
    seed.world.settle()
    assert seed.shut() == ["entropy"]


def test_the_clock_gate_needs_a_trusted_clock(ready):
    ready.world.clocks[ready.holders[0]].error = 2 * MINUTE
    assert ready.shut(token=ready.token(expires_ms=2**63)) == ["clock"]


def test_the_clock_gate_needs_a_try_at_every_peer_since_the_start(ready):
    node, *peers = ready.holders
    ready.world.advance("10s")
    ready.world.crash(node)
    ready.world.boot(node)
    for peer in peers[:-1]:
        ready.world.nodes[node].gossip.beat(peer)
    assert ready.shut() == ["clock"]
    ready.world.nodes[node].gossip.beat(peers[-1])
    assert ready.release().envelope


def test_the_clock_gate_needs_the_end_of_the_other_holders_news(ready):
    def never_ending(response):
        response.more = True

    lie(ready.world, ready.holders[2:], rpc.HEARTBEAT, never_ending)
    ready.world.advance("121s")
    assert ready.shut() == ["clock"]


@pytest.mark.parametrize("kind", [Hold, Revocation])
def test_a_statement_ends_a_download_under_way(ready, kind):
    node = ready.holders[0]
    fetch = pb.FetchRequest(grant=ready.grant(node))
    assert ask(ready.world, node, rpc.FETCH, fetch).pieces
    ready.submit(ready.guarded(kind))
    with pytest.raises(Refused):
        ask(ready.world, node, rpc.FETCH, fetch)


def test_only_the_owner_requests_and_only_for_this_deed(seed):
    for request in [
        seed.wake_request(seed.guard),
        seed.wake_request(seed_id=bytes(32)),
        seed.wake_request(deed=bytes(32)),
    ]:
        with pytest.raises(Corrupt):
            seed.submit(request)
    assert not seed.view().wakes


def test_the_consent_gate_does_not_rely_on_a_revoked_request_being_cleared(ready, monkeypatch):
    monkeypatch.setattr(OpenRecord, "settle", lambda _: None)
    ready.submit(ready.guarded(Revocation))
    assert ready.shut() == ["consent"]
