import math
import shutil

import pytest

from governance.rules.collective import anchors
from seed import Invalid, Refused, Unavailable
from seed.collective import membership
from seedwire import documents
from seedwire.durations import DAY
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1 import collective_pb2 as pb
from tests.support.crowd import MOOD, REST, give
from tests.support.harness import contents
from tests.support.kit import altered


def test_each_shape_arrives(three_topics):
    vault = three_topics.participant()
    assert not give(vault, " Mood", "TIRED ").clipped
    give(vault, "rest", (5, -2.5))
    give(vault, "graph", {"supports": 10})
    assert [list(three_topics.kept(topic)[0].steps) for topic in ("mood", "rest", "graph")] == [
        [0, 1024, 0, 0, 0, 0],
        [512, -256],
        [0, 0, 0, 512, 0, 0],
    ]


def test_the_topology_of_live_memory_can_be_contributed(three_topics):
    vault = three_topics.participant()
    first, second = (vault.memory.remember(text) for text in ("Walks help", "Slept well"))
    vault.memory.link(second.id, "supports", first.id)
    give(vault, "graph", vault.memory.topology())
    assert list(three_topics.kept("graph")[0].steps) == [0, 0, 0, 51, 0, 0]


def test_a_long_vector_is_clipped_and_says_so(three_topics):
    with pytest.warns(UserWarning, match="scaled down"):
        assert give(three_topics.participant(), "rest", [3e300, -1e300]).clipped
    assert sum(map(abs, three_topics.kept("rest")[0].steps)) in (1023, 1024)


@pytest.mark.parametrize(
    ("topic", "value", "cause"),
    [
        ("mood", "my secret address", "no free text, only one of: calm"),
        ("mood", [1], "only one of"),
        ("rest", "my secret address", "no free text"),
        ("rest", ["my secret address", 1], "only numbers"),
        ("rest", {"my secret address": 1}, "cells of rest are"),
        ("rest", [1, 2, 3], "2 numbers"),
        ("rest", [10**400, 1], "only numbers"),
        ("rest", [math.nan, 1], "NaN"),
        ("rest", 7, "2 numbers"),
        ("my secret address", "calm", "no such topic"),
    ],
)
def test_a_bad_value_never_leaves_the_host_and_is_not_quoted(three_topics, topic, value, cause):
    vault, world, sent = three_topics.participant(), three_topics.world, []
    world.route = lambda call: sent.append(call) or world.deliver(call)
    with pytest.raises(Invalid, match=cause) as refusal:
        give(vault, topic, value)
    assert "secret" not in str(refusal.value)
    assert {call.method for call in sent} <= {rpc.EPOCH}
    assert not any(b"secret" in call.request.SerializeToString() for call in sent)


def test_consent_must_be_logged_fresh_and_for_the_topic(three_topics):
    vault = three_topics.participant()
    stale = vault.consent_to_contribute("mood")
    three_topics.world.advance("30m")
    other = vault.consent_to_contribute("rest")
    for token in stale, other, "made up":
        with pytest.raises(Refused) as refusal:
            vault.contribute("mood", "calm", consent=token)
        assert refusal.value.gates == ["consent"]
    assert three_topics.kept() == []
    assert [row[:2] for row in membership.consent_log(vault._host)] == [
        (stale, "mood"),
        (other, "rest"),
    ]


def test_anchors_fetched_early_are_used_later(three_topics):
    vault, world, methods = three_topics.participant(), three_topics.world, []
    assert vault.fetch_anchors() == 1
    world.route = lambda call: methods.append(call.method) or world.deliver(call)
    give(vault, "mood", "calm")
    assert rpc.POST in methods
    assert rpc.ISSUE not in methods


def test_a_lost_answer_does_not_lose_the_anchor(crowd):
    vault, losses = crowd.participant(), [rpc.ISSUE, rpc.FORWARD, rpc.POST]

    def lossy(call):
        response = crowd.world.deliver(call)
        if call.method in losses:
            losses.remove(call.method)
            raise Unreachable("no answer")
        return response

    crowd.world.route = lossy
    give(vault, "mood", "calm")
    assert (losses, len(crowd.kept())) == ([], 1)


def test_an_anchor_under_a_key_of_its_own_is_not_used(crowd, monkeypatch):
    vault, real = crowd.participant(), anchors.evaluator
    monkeypatch.setattr(
        anchors, "evaluator", lambda secret, topic, _: real(secret, topic, "marked")
    )
    with pytest.raises(Unavailable, match="key that is shown to all"):
        give(vault, "mood", "calm")


def test_a_claim_goes_on_where_it_stopped(crowd):
    vault, world = crowd.participant(), crowd.world
    world.crash("node2", "node3")
    with pytest.raises(Unavailable, match="needs 3 issuers, and 2 gave theirs"):
        give(vault, "mood", "calm")
    assert vault.privacy_budget().spent == 0
    world.start("node2")
    give(world.open(vault._host.home), "mood", "calm")
    assert len(crowd.kept()) == 1


def test_a_second_host_is_told_that_the_first_has_the_anchors(crowd, tmp_path):
    vault = crowd.participant()
    twin = crowd.world.open(shutil.copytree(vault._host.home, tmp_path / "twin"))
    give(vault, "mood", "calm")
    with pytest.raises(Refused, match="on another host"):
        give(twin, "mood", "glad")


def test_a_wrong_clock_stops_no_contribution(crowd):
    vault = crowd.participant()
    crowd.world.clock.error = -400 * DAY
    give(vault, "mood", "calm")
    assert len(crowd.kept()) == 1


def test_the_host_keeps_no_answer_and_an_erasure_leaves_nothing_of_it(crowd):
    vault, phrase = crowd.participant(with_phrase=True)
    give(vault, "mood", "afraid")
    folder = vault._host.home / "collective"
    assert b"mood" in contents(folder) and b"afraid" not in contents(folder)
    vault.erase_all(phrase)
    assert contents(folder) == b""


def test_what_is_missing_is_named(crowd, world, tmp_path):
    with pytest.raises(Invalid, match="gathers no collective signals"):
        world.enrol()[0].consent_to_contribute("mood")
    outsider, member = crowd.world.enrol()[0], crowd.participant()
    with pytest.raises(Invalid, match="in no cohort"):
        give(outsider, "mood", "calm")
    signed = crowd.sponsorship("cohort1", bytes.fromhex(member.cohort_id()))
    documents.write(tmp_path / "pass", pb.PassFile(sponsorship=signed))
    with pytest.raises(Invalid, match="made for someone else"):
        outsider.join_cohort(tmp_path / "pass")
    with pytest.raises(Invalid, match="contributed nothing"):
        member.withdraw_contribution("mood")


def test_a_new_collectors_first_epoch_takes_a_new_anchor(crowd):
    vault, world = crowd.participant(), crowd.world
    give(vault, "mood", "calm")
    world.motions.amend(programme=altered(world.network.charter.body.programme, collector="node2"))
    crowd.step()
    assert give(vault, "mood", "glad").epoch == 1
    crowd.pass_on()
    ledger = world.nodes["node2"].collector.ledger
    assert len(list(ledger.trails(ledger.unclosed(), "mood"))) == 1


def test_a_topic_that_starts_next_epoch_does_not_stop_the_others_anchors(crowd):
    vault, world = crowd.participant(), crowd.world
    longer = altered(world.network.charter.body.programme, topics=[REST, MOOD])
    world.advance("12h")
    world.motions.propose(programme=longer)
    world.advance("12h")
    crowd.collector.step()
    world.advance("12h")
    world.settle()
    assert len(world.network.charter.body.programme.topics) == 2
    assert vault.fetch_anchors() == 2
