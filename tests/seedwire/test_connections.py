"""Connections that die unnoticed, and connections that a fork would share."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest

from seedwire.errors import Refused
from seedwire.net import channels as plumbing
from seedwire.net import rpc, tls
from seedwire.net.channels import Channels, Unreachable
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.node_pb2 import DescribeResponse
from tests.seedwire.router import Router
from tests.seedwire.test_forking import run

PATIENCE = 120
NEVER = 3600  # a time-out for which no test waits


class Server:
    """Status is refused. Find and Mask wait for a Prove, and Pending waits until a Find has arrived."""

    def __init__(self):
        key, self.certificate = tls.new_certificate("node1")
        self.calls, self.waiting, self.go_on = 0, threading.Event(), threading.Event()
        steps = {
            rpc.DESCRIBE: self._count,
            rpc.HEARTBEAT: self._count,
            rpc.STATUS: self._refuse,
            rpc.FIND: self._wait,
            rpc.MASK: self._wait,
            rpc.PENDING: lambda _: self.waiting.wait(PATIENCE),
            rpc.PROVE: lambda _: self.go_on.set(),
        }
        self._server = grpc.server(ThreadPoolExecutor(16))
        for method, step in steps.items():
            self._add(method, step)
        credentials = grpc.ssl_server_credentials([(key.encode(), self.certificate.encode())])
        self.address = f"127.0.0.1:{self._server.add_secure_port('127.0.0.1:0', credentials)}"
        self._server.start()

    def _add(self, method, step):
        def serve(_, context):
            step(context)
            return b""

        methods = {method.name: grpc.unary_unary_rpc_method_handler(serve)}
        handler = grpc.method_handlers_generic_handler(method.service, methods)
        self._server.add_generic_rpc_handlers([handler])

    def _count(self, _):
        self.calls += 1

    def _refuse(self, context):
        self.calls += 1
        plumbing.abort(context, Refused("no", ["harm"]))

    def _wait(self, _):
        self.calls += 1
        self.waiting.set()
        self.go_on.wait(PATIENCE)

    def close(self):
        self.go_on.set()
        self._server.stop(None).wait()


@pytest.fixture
def server():
    with closing(Server()) as server:
        yield server


@pytest.fixture
def router(server):
    with closing(Router(server.address)) as router:
        yield router


@pytest.fixture
def channels(monkeypatch):
    monkeypatch.setattr(plumbing, "_SILENT_SECONDS", 0.25)
    with closing(Channels()) as channels:
        yield channels


@pytest.fixture
def call(server, router, channels):
    card = Card(address=router.address, peer_address=router.address, certificate=server.certificate)
    return lambda method, timeout=NEVER: channels.call(card, method, method.request(), timeout)


def pause():
    time.sleep(2 * plumbing._SILENT_SECONDS)


@pytest.mark.parametrize("how", ["reset", "dropped"])
def test_calls_move_from_a_dead_connection_to_a_fresh_one(server, router, call, how):
    call(rpc.DESCRIBE).result(PATIENCE)
    pause()
    router.forget(how)
    calls = [call(rpc.DESCRIBE) for _ in range(3)]
    assert [each.result(PATIENCE) for each in calls] == [DescribeResponse()] * 3
    assert server.calls == 4 and router.connections > 1  # a busy machine may connect twice


def test_a_call_that_times_out_on_an_old_connection_gets_its_time_again(router, call, monkeypatch):
    monkeypatch.setattr(plumbing, "_SILENT_SECONDS", NEVER)  # so no ping warns of it
    call(rpc.DESCRIBE).result(PATIENCE)
    router.forget("dropped")
    assert call(rpc.DESCRIBE, timeout=3).result(PATIENCE) == DescribeResponse()


def test_a_call_is_repeated_only_once(router, call):
    call(rpc.DESCRIBE).result(PATIENCE)
    router.refuses = True
    router.forget("reset")
    assert isinstance(call(rpc.DESCRIBE).exception(PATIENCE), Unreachable)
    assert router.connections == 2


def test_a_failure_on_a_fresh_connection_is_not_repeated(router, call):
    router.refuses = True
    assert isinstance(call(rpc.DESCRIBE).exception(PATIENCE), Unreachable)
    assert router.connections == 1


def test_a_refusal_is_not_repeated(server, call):
    call(rpc.DESCRIBE).result(PATIENCE)
    assert call(rpc.STATUS).exception(PATIENCE).gates == ["harm"]
    assert server.calls == 2


@pytest.mark.parametrize("method", [rpc.FIND, rpc.MASK], ids=["from a client", "between peers"])
def test_a_call_that_is_cut_off_is_repeated_unless_it_is_between_peers(
    server, router, call, method
):
    call(rpc.HEARTBEAT if method.between_peers else rpc.DESCRIBE).result(PATIENCE)
    waiting = call(method)
    assert server.waiting.wait(PATIENCE)
    router.cut()
    server.go_on.set()
    assert isinstance(waiting.exception(PATIENCE), Unreachable) == method.between_peers
    assert server.calls == (2 if method.between_peers else 3)


def test_closing_ends_a_call_for_good(server, channels, call):
    call(rpc.DESCRIBE).result(PATIENCE)
    waiting = call(rpc.FIND)
    assert server.waiting.wait(PATIENCE)
    channels.close()
    assert isinstance(waiting.exception(PATIENCE), Unreachable)
    assert call(rpc.DESCRIBE).result(PATIENCE) == DescribeResponse()


def run_client(server, program):
    """In an interpreter of its own, so that the fork does not copy the server."""
    return run(f"""
        import signal
        from seedwire.net import rpc
        from seedwire.net.channels import Channels
        from seedwire.v1.charter_pb2 import Card
        channels = Channels()
        card = Card(address={server.address!r}, certificate={server.certificate!r})
        def call(method):
            return channels.call(card, method, method.request(), {NEVER})
        def ask():
            signal.alarm(60)  # a child that hangs must not outlive the test
            try:
                say(type(call(rpc.DESCRIBE).result()).__name__)
            except Invalid as error:
                say(error)
        {program}
    """)


def test_parent_child_and_grandchild_all_reach_the_node(server):
    said = run_client(server, "ask(), fork(lambda: (ask(), fork(ask), ask())), ask()")
    assert said == ["DescribeResponse"] * 5


def test_a_call_under_way_at_a_fork_is_answered_in_the_parent(server):
    program = """
        waiting = call(rpc.FIND)
        call(rpc.PENDING).result()
        fork(ask), fork(ask)
        call(rpc.PROVE).result()
        say(type(waiting.result()).__name__)
    """
    assert run_client(server, program) == ["DescribeResponse", "DescribeResponse", "FindResponse"]


def test_forks_beside_busy_threads_fail_no_call(server):
    program = """
        failures, stop = [], threading.Event()
        def work():
            while not stop.is_set():
                failures.extend(filter(None, [call(rpc.DESCRIBE).exception()]))
        threads = [start(work) for _ in range(3)]
        for _ in range(10):
            fork(ask)
        stop.set(), [each.join() for each in threads], say(failures)
    """
    assert run_client(server, program) == ["DescribeResponse"] * 10 + ["[]"]


def test_a_child_that_cannot_use_the_network_says_why(server):
    program = """
        ask()
        with forking.guarded():
            fork(lambda: (ask(), channels.close()))
        ask()
    """
    _, child, parent = run_client(server, program)
    assert "forked from inside" in child
    assert parent == "DescribeResponse"
