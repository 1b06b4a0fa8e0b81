"""A flood of stores, or of clients that stall, against real node processes."""

import signal
import sys
import threading
from contextlib import ExitStack, contextmanager

import grpc
import pytest

from conformance.cluster import Cluster
from seed.holders import sending
from seedwire.net import rpc
from seedwire.net.channels import SERVER_NAME
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.statement_pb2 import Revocation
from shardnode.rpc.fair_queue import Limits
from tests.support.harness import PATIENCE, until
from tests.support.wire import connected

MORE_THAN_THREADS = Limits(calls=16).threads + 10
# Fewer than a connection may carry, or the call that comes behind them would wait for a place.
ON_ONE_CONNECTION = Limits().streams - 1
STORES_HANG = (
    "import threading, shardnode.custody.deposit as i; "
    "i.Deposits.deposit = lambda *_: threading.Event().wait()"
)
NO_LIMITS = (
    "import shardnode.rpc.fair_queue as a; "
    "a.FairQueue.serve = lambda self, method, line, receive, work: work(receive())"
)
ONE_LANE = "import shardnode.rpc.fair_queue as a; a._LANES.clear()"


def channel(card):
    options = [
        ("grpc.ssl_target_name_override", SERVER_NAME),
        ("grpc.enable_http_proxy", 0),
        ("grpc.use_local_subchannel_pool", 1),  # a connection of its own
    ]
    pinned = grpc.ssl_channel_credentials(card.certificate.encode())
    return grpc.secure_channel(card.address, pinned, options)


def path(method):
    return f"/{method.service}/{method.name}"


def late(release, *requests):
    release.wait()
    yield from requests


@contextmanager
def flood(card, method, *, silent):
    """More calls than the node has threads, which either send nothing or send a store."""
    release, calls = threading.Event(), []
    store = pb.DepositRequest(pieces=[bytes(10_000)]).SerializeToString()
    with ExitStack() as stack:
        while left := MORE_THAN_THREADS - len(calls):
            line = stack.enter_context(channel(card))
            grpc.channel_ready_future(line).result(PATIENCE)
            calls += [
                line.stream_unary(path(method)).future(late(release) if silent else iter([store]))
                for _ in range(min(left, ON_ONE_CONNECTION))
            ]
            # It comes behind them on that connection, and is refused without a thread.
            assert line.unary_unary("/none/none").future(b"", PATIENCE).exception()
        try:
            yield calls
        finally:
            release.set()


@contextmanager
def altered(net, *changes):
    script = "; ".join([*changes, "from seedwire.cli.main import main; main()"])
    with net.without("node1"):
        Cluster(net.folder, [sys.executable, "-P", "-c", script, "node", "run"]).start("node1")
        try:
            yield net.network.cards["node1"]
        finally:
            net.stop("node1", kill=True)


def revoke_at_node1(person, seed, seconds):
    """The error, if any. No other node is asked, so none can answer in its place."""
    with connected(person) as host:
        fact = sending.from_guard(host, Revocation, bytes.fromhex(seed))
        request = pb.SubmitRequest(seed_id=bytes.fromhex(seed), fact=fact)
        call = host.nodes.call("node1", rpc.SUBMIT, request, seconds)
        assert call.exception() or call.result().facts, "it gave no receipt"
        return call.exception()


def test_silent_clients_at_every_node_starve_no_revocation(net, person):
    seed = person.place()
    with ExitStack() as stack:
        for card in net.network.cards.values():
            calls = stack.enter_context(flood(card, rpc.SUBMIT, silent=True))
        until(lambda: sum(not call.done() for call in calls) <= 16)
        assert person.ok("revoke", seed)["effective"]
        assert person.erase(seed)["final"]


def test_a_flood_of_stores_that_never_end_starves_no_revocation(net, person):
    seed = person.place()
    with (
        altered(net, STORES_HANG) as card,
        flood(card, rpc.DEPOSIT, silent=False) as stores,
        flood(card, rpc.DEPOSIT, silent=True),
        flood(card, rpc.STATUS, silent=True),
    ):
        assert revoke_at_node1(person, seed, PATIENCE) is None
        assert not all(call.done() for call in stores)


@pytest.mark.parametrize(
    ("changes", "method", "silent"),
    [([NO_LIMITS], rpc.SUBMIT, True), ([STORES_HANG, ONE_LANE], rpc.DEPOSIT, False)],
    ids=["silent clients", "stores"],
)
def test_without_the_limits_the_same_floods_do_starve_it(net, person, changes, method, silent):
    seed = person.place()
    with altered(net, *changes) as card, flood(card, method, silent=silent) as calls:
        if not silent:
            until(lambda: any(call.done() for call in calls))
        assert revoke_at_node1(person, seed, 3) is not None


def test_a_client_that_sends_nothing_is_hung_up_on(net):
    release = threading.Event()
    with channel(net.network.cards["node2"]) as line:
        call = line.stream_unary(path(rpc.DESCRIBE)).future(late(release), PATIENCE)
        assert call.exception().code() == grpc.StatusCode.CANCELLED
        release.set()


def test_a_stopping_node_finishes_the_call_under_way_and_takes_no_other(net, person):
    seed, release, card = (
        bytes.fromhex(person.place()),
        threading.Event(),
        net.network.cards["node3"],
    )
    with connected(person) as host, channel(card) as line:
        fact = sending.from_guard(host, Revocation, seed)
        request = pb.SubmitRequest(seed_id=seed, fact=fact).SerializeToString()
        grpc.channel_ready_future(line).result(PATIENCE)
        call = line.stream_unary(path(rpc.SUBMIT)).future(late(release, request), PATIENCE)
        line.unary_unary(path(rpc.REPORT))(b"", PATIENCE)
        try:
            net.send("node3", signal.SIGTERM)
            until(lambda: host.nodes.call("node3", rpc.REPORT, pb.ReportRequest()).exception())
            release.set()
            assert pb.SubmitResponse.FromString(call.result()).facts
            until(lambda: net.pid("node3") is None)
            assert '"event": "stopped"' in net.log_file("node3").read_text()
        finally:
            release.set()
            net.heal()
