"""Heartbeats, cards, and the entropy auditor."""

import pytest
from cryptography import x509

from governance.rules.network import cards
from seedwire.crypto import signing
from seedwire.durations import DAY
from seedwire.errors import Corrupt
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Hold
from shardnode.peers.feed import PAGE_FACTS
from tests.support.kit import DATA, Seed, alerts, altered, ask, lie


def cost_of_a_round(seed):
    """Bytes sent and SQLite steps taken, for one hold to spread and the timers to run."""
    world, sent, steps = seed.world, [], []

    def route(call):
        response = world.deliver(call)
        sent.append(response.ByteSize())
        return response

    world.advance("1h")
    world.route = route
    world.disks["node2"]._connection.set_progress_handler(lambda: steps.append(1), 1)
    seed.submit(seed.guarded(Hold), "node1")
    world.advance("10s")
    world.route = world.deliver
    return sum(sent), len(steps)


def test_a_heartbeats_cost_does_not_follow_the_number_of_seeds(seed):
    few = cost_of_a_round(seed)
    for _ in range(15):
        seed.vault.seal(DATA)
    many = cost_of_a_round(seed)
    assert many == pytest.approx(few, rel=0.02)


def test_entropy_decays_then_collapses_into_safe_limited_mode(seed):
    world = seed.world
    assert not alerts(world, "node1")
    world.crash("node4", "node5")
    world.settle()
    assert "0.683" in alerts(world, "node1")["entropy_decay"]
    world.crash("node3")
    world.settle()
    assert {"entropy_floor", "orphaned_shards"} <= alerts(world, "node1").keys()
    assert ask(world, "node1", rpc.REPORT, ReportRequest()).mode == "safe-limited"
    assert "pause" in seed.shut("node1")
    assert len(seed.vault.hold(seed.id).receipts) == 2
    assert len(seed.vault.erase(seed.id, seed.phrase).receipts) == 2


def test_a_heartbeat_must_answer_its_own_nonce(world):
    recorded = {}

    def replay(response):
        response.time.CopyFrom(recorded.setdefault("time", response.time))

    lie(world, ["node2"], rpc.HEARTBEAT, replay)
    node = world.nodes["node1"]
    for is_live in (True, False):
        node.gossip.beat("node2")
        assert ("node2" in node.core.live()) == is_live


def test_rubbish_in_a_heartbeat_is_passed_over_and_a_flood_is_refused(seed):
    def rubbish(response):
        facts = [Fact(kind=kind, signed=seed.deed.signed) for kind in range(2, 40)]
        response.news.add(seed_id=b"", facts=facts)
        response.news.add(seed_id=seed.raw, facts=[*facts, seed.guarded(Hold)])
        response.next.position = 2**64 - 1

    def flood(response):
        response.news.add(seed_id=seed.raw, facts=[Fact()] * (PAGE_FACTS + 1))

    node = seed.world.nodes["node1"]
    lie(seed.world, ["node2"], rpc.HEARTBEAT, rubbish)
    node.gossip.beat("node2")
    assert seed.view("node1").hold_left_ms == DAY
    lie(seed.world, ["node2"], rpc.HEARTBEAT, flood)
    node.gossip.beat("node2")
    assert "node2" not in node.core.live()


def test_a_node_that_keeps_reissuing_its_card_does_not_stop_others_news(seed):
    seed.submit(seed.guarded(Hold), "node2")
    liar = seed.world.nodes["node5"].core
    liar.become(liar.identity.reissued())
    seed.world.nodes["node2"].core.learn(liar.network.directory)
    seed.world.nodes["node1"].gossip.beat("node2")
    assert seed.view("node1").hold_left_ms == DAY


def test_a_rotten_tombstone_does_not_stop_the_feed(seed):
    other = Seed(seed.world, beside=seed)
    other.submit(other.erasure(), "node1")
    seed.submit(seed.guarded(Hold), "node1")
    database = seed.world.nodes["node1"].core.db
    database.rows("UPDATE seeds SET record = x'ffff' WHERE id = ?", other.raw)
    seed.world.settle()
    assert seed.view("node2").hold_left_ms == DAY


def test_after_rotation_a_seed_sealed_to_the_old_card_is_still_delivered(world):
    seed = Seed(world, deliver=False)
    core = world.nodes["node1"].core
    old = core.identity.card
    core.become(core.identity.reissued(new_keys=True))
    world.settle()
    assert world.nodes["node2"].core.network.cards["node1"].certificate != old.certificate
    world.advance("700d")
    assert seed.vault.sync() == 0
    assert "node1" in seed.status().holders
    world.advance("31d")
    assert len(core.identity.document.inbox_seeds) == 1


def test_an_older_card_does_not_come_back(world):
    core = world.nodes["node1"].core
    core.become(core.identity.reissued(new_keys=True))
    assert core.network.updated(world.network.directory).cards["node1"] == core.identity.card


def test_a_certificate_is_valid_at_any_time(world):
    certificate = x509.load_pem_x509_certificate(world.network.cards["node1"].certificate.encode())
    assert (certificate.not_valid_before_utc.year, certificate.not_valid_after_utc.year) == (
        1970,
        9999,
    )


def test_a_card_cannot_break_the_trust_store_or_pass_for_another_node(world):
    identity, nodes = world.nodes["node1"].core.identity, world.network.charter.nodes
    own, other = identity.card.certificate, world.network.cards["node2"].certificate
    assert cards.verify(identity.document.card, nodes)
    for certificate in (other, "text\n" + own, own + "text", own + other, ""):
        signed = identity.key.sign(
            altered(identity.card, certificate=certificate), signing.NO_NETWORK
        )
        with pytest.raises(Corrupt, match="certificate"):
            cards.verify(signed, nodes)
