"""One caller must not keep what statements need: the node's lock, or its workers for peers."""

import sys
import threading
from contextlib import closing

import grpc
import pytest

from conformance.cluster import _free_addresses
from conformance.simulation.world import World
from seed.holders import sending
from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import MAX_DEPOSIT_STATEMENTS
from seedwire.net import rpc
from seedwire.net.channels import SERVER_NAME, Channels
from seedwire.v1.charter_pb2 import CertifiedAmendment, Directory
from seedwire.v1.council_pb2 import Amendment, Motion, Paper, TableRequest
from seedwire.v1.node_pb2 import DescribeRequest
from seedwire.v1.peer_pb2 import HeartbeatRequest
from seedwire.v1.signed_pb2 import KIND_HOLD, Fact, Signature, Signed
from seedwire.v1.statement_pb2 import Hold
from shardnode.rpc.fair_queue import PEER_THREADS, Limits
from shardnode.rpc.server import Servers
from tests.shardnode.process.test_floods import late, path
from tests.support.harness import PATIENCE
from tests.support.kit import Seed, altered, ask

PARTS = 5000


@pytest.fixture
def world(tmp_path):
    return World(tmp_path)


def lines_run(world, method, request):
    """A measure of work that no load on the machine changes."""
    count, earlier = 0, sys.gettrace()

    def trace(*_):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        world.nodes["node1"].handle(method, request)
    except DeepSeedError:
        pass
    finally:
        sys.settrace(earlier)
    return count


def test_the_parts_of_an_unsigned_amendment_are_not_walked(world):
    motion = Motion(amendment=Amendment(cards=[Signed()] * PARTS))
    offered = CertifiedAmendment(motion=Signed(body=motion.SerializeToString()))
    directory = Directory(founding=world.network.founding, amendments=[offered])
    assert 0 < lines_run(world, rpc.DESCRIBE, DescribeRequest(directory=directory)) < PARTS


def test_the_signatures_of_a_strangers_paper_are_not_walked(world):
    paper = Paper(motion=Signed(signatures=[Signature()] * PARTS))
    assert 0 < lines_run(world, rpc.TABLE, TableRequest(papers=[paper, Paper()])) < PARTS


def test_a_store_with_too_many_statements_is_refused(world):
    request = Seed(world, deliver=False).deposit("node1")
    junk = [Fact(kind=KIND_HOLD)] * (MAX_DEPOSIT_STATEMENTS + 1)
    with pytest.raises(Invalid, match="at most 64 statements"):
        ask(world, "node1", rpc.DEPOSIT, altered(request, statements=junk))
    response = ask(world, "node1", rpc.DEPOSIT, altered(request, statements=junk[1:]))
    assert response.HasField("acknowledgement")


def test_a_seed_with_more_statements_waiting_is_delivered_and_they_follow(world):
    seed, count = Seed(world, deliver=False), MAX_DEPOSIT_STATEMENTS + 1
    holds = [sending.from_guard(seed.host, Hold, seed.raw) for _ in range(count)]
    sending.queue(seed.host, [(seed.raw, hold) for hold in holds])
    seed.vault.sync()
    assert seed.share("node1")
    assert seed.record("node1").holding.guards[0].statements == count


def test_a_peer_that_stalls_does_not_cut_off_the_others(world, monkeypatch):
    monkeypatch.setattr(Servers, "_drop_late", lambda _: None)  # no time-out comes to the rescue
    listen, peer_listen = _free_addresses(2)
    card = altered(world.network.cards["node1"], address=listen, peer_address=peer_listen)
    stalling, sound = (world.nodes[name].core.identity.tls for name in ("node2", "node3"))
    pinned = grpc.ssl_channel_credentials(*(p.encode() for p in (card.certificate, *stalling)))
    options = [
        ("grpc.ssl_target_name_override", SERVER_NAME),
        ("grpc.enable_http_proxy", 0),
        ("grpc.use_local_subchannel_pool", 1),
    ]
    servers = Servers(world.nodes["node1"], listen, peer_listen, None, Limits())
    release, calls = threading.Event(), []
    lines = [grpc.secure_channel(peer_listen, pinned, options) for _ in range(2)]
    try:
        for line in lines:
            grpc.channel_ready_future(line).result(PATIENCE)
            silent = line.stream_unary(path(rpc.HEARTBEAT))
            calls += [silent.future(late(release)) for _ in range(PEER_THREADS // 2 + 10)]
            assert line.unary_unary("/none/none").future(b"", PATIENCE).exception()
        with closing(Channels(lambda: sound)) as channels:
            beat = channels.call(card, rpc.HEARTBEAT, HeartbeatRequest(nonce=bytes(16)), PATIENCE)
            assert beat.result().HasField("time")
        assert not all(call.done() for call in calls)
    finally:
        release.set()
        for line in lines:
            line.close()
        servers.stop(0)
