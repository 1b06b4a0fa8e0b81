"""The collector's and the issuers' own checks, met around the client's."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from governance.rules.collective import trails
from seed import Corrupt, Invalid, Refused
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.v1 import collective_pb2 as pb
from seedwire.v1.relay_pb2 import AnchorClaim
from tests.support.crowd import RELAY, REST


def test_a_member_gets_one_anchor_a_topic_and_epoch_in_whatever_cohort(three_topics):
    crowd, member = three_topics, SigningKey(Secret.random())
    crowd.anchor("cohort1", member=member)
    for cohort in "cohort1", "cohort2":
        with pytest.raises(Refused, match="already has"):
            crowd.anchor(cohort, member=member)
    crowd.anchor(topic="rest", member=member)
    crowd.world.advance("24h")
    crowd.close()
    assert crowd.anchor(member=member)[1].epoch == 2


def test_no_choice_of_issuers_gives_a_second_anchor(crowd):
    member = SigningKey(Secret.random())
    crowd.anchor(member=member, places=range(3))
    with pytest.raises(Refused, match="already has"):
        crowd.anchor(member=member, places=range(1, 4))
    for places in range(1), range(2), range(2, 4):
        key, trail = crowd.anchor(places=places)
        for issuers in [*places], [*places] * 3, [*places, 9, 10]:
            with pytest.raises(Invalid, match="anchor was not issued"):
                crowd.send((key, trail), category=1, issuers=issuers)
    assert crowd.send(crowd.anchor(places=range(1, 4)), category=1).stands


def test_a_withdrawal_needs_an_anchor_too(crowd):
    with pytest.raises(Invalid, match="anchor was not issued"):
        crowd.send(crowd.anchor(), withdrawn=True, anchor_tag=bytes(32))


def test_an_anchor_counts_once_and_keeps_its_first_arrival(crowd):
    anchor = crowd.anchor()
    crowd.send(anchor, category=1)
    [first] = crowd.kept()
    crowd.world.advance("5h")
    crowd.send(anchor, category=2, sequence=2)
    [kept] = crowd.kept()
    assert (kept.slot, list(kept.steps).index(trails.STEPS)) == (first.slot, 2)
    assert 2 <= first.slot <= 6


def test_a_replay_does_not_undo_a_withdrawal(crowd):
    anchor = crowd.anchor()
    crowd.send(anchor, category=1)
    crowd.send(anchor, withdrawn=True, sequence=2)
    assert not crowd.send(anchor, category=1).stands
    assert crowd.kept() == []


def test_an_anchor_is_good_only_for_its_cohort_topic_and_epoch(three_topics):
    crowd = three_topics
    anchor, vector = crowd.anchor(), pb.Vector(values=[1, 1])
    for fields in (
        {"category": 1, "cohort": "cohort2"},
        {"category": 1, "cohort": "no such cohort"},
        {"vector": vector, "topic": "rest"},
        {"category": 1, "anchor_tag": bytes(64)},
    ):
        with pytest.raises(Invalid, match="anchor was not issued"):
            crowd.send(anchor, **fields)
    crowd.world.advance("24h")
    crowd.close()
    with pytest.raises(Refused, match="has closed"):
        crowd.send(anchor, category=1)
    with pytest.raises(Invalid, match="anchor was not issued"):
        crowd.send(anchor, category=1, epoch=2)


def test_an_overheard_anchor_is_useless_without_its_key(crowd):
    _, trail = crowd.anchor()
    with pytest.raises(Corrupt):
        crowd.send((SigningKey(Secret.random()), trail), category=1)


def test_a_claim_needs_the_cohorts_own_sponsor_and_the_members_own_key(crowd):
    member, thief = SigningKey(Secret.random()), SigningKey(Secret.random())
    real = crowd.sponsorship("cohort1", member.public)
    forged = crowd.sign(crowd.sponsors["cohort2"], pb.Pass.FromString(real.body))
    point = member.public[1:]
    for signer, sponsorship, blinded, cause in [
        (member, forged, point, "pass is not signed"),
        (thief, real, point, "claim is not signed"),
        (member, real, point + b"tail", "malformed"),
        (member, real, b"\xff" * 32, "malformed"),
    ]:
        wire = crowd.contributor()
        claim = AnchorClaim(sponsorship=sponsorship, opening=wire.opening.digest, blinded=[blinded])
        with pytest.raises(Corrupt, match=cause):
            wire.claim(RELAY, "node2", crowd.sign(signer, claim))


@pytest.mark.parametrize("left", [0, -1000, 32 * 60_000])
def test_a_relay_wants_a_consent_that_is_in_time(crowd, left):
    with pytest.raises(Refused) as refusal:
        crowd.contributor().post(
            RELAY, crowd.sign(*crowd.anchor()), crowd.world.clock.wall() + left
        )
    assert refusal.value.gates == ["consent"]


@pytest.mark.parametrize(
    ("topic", "fields", "cause"),
    [
        ("mood", {"category": 6}, "one of its categories"),
        ("mood", {}, "one of its categories"),
        ("mood", {"vector": {"values": [1] * 6}}, "one of its categories"),
        ("rest", {"category": 1}, "exactly 2 numbers"),
        ("rest", {"vector": {"values": [1] * 300}}, "exactly 2 numbers"),
        ("rest", {"vector": {"values": [math.nan, 1]}}, "NaN"),
        ("rest", {"vector": {"values": [-math.inf, 1]}}, "infinity"),
        ("graph", {"vector": {"values": [-1, 0, 0, 0, 0, 0]}}, "whole numbers"),
        ("graph", {"vector": {"values": [0.5, 0, 0, 0, 0, 0]}}, "whole numbers"),
    ],
)
def test_the_collector_refuses_a_value_that_does_not_fit(three_topics, topic, fields, cause):
    with pytest.raises(Invalid, match=cause):
        three_topics.send(three_topics.anchor(topic=topic), **fields)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, max_size=2))
def test_no_vector_gets_past_the_bound(values):
    steps = trails.steps(pb.Trail(vector=pb.Vector(values=values)), REST)
    assert sum(map(abs, steps)) <= trails.STEPS
