"""The order in which calls are served and dropped. The test holds the clock and every worker."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seedwire.limits import MIB
from seedwire.net import rpc
from seedwire.v1.node_pb2 import StatusManyRequest
from shardnode.rpc.fair_queue import Busy, FairQueue, Limits, address_of
from tests.support.harness import PATIENCE, until


class Line:
    def __init__(self, name):
        self.name, self.cancelled, self.on_end = name, threading.Event(), []

    def peer(self):
        return f"ipv4:{self.name}"

    def cancel(self):
        self.cancelled.set()

    def is_active(self):
        return not self.cancelled.is_set()

    def add_callback(self, callback):
        self.on_end.append(callback)
        return True


class Desk:
    def __init__(self, pool, **limits):
        self.now, self.served, self.lines = 0.0, [], []
        self.pool, self.permits = pool, threading.Semaphore(0)
        self.admission = FairQueue(Limits(**limits), lambda: self.now)
        self.lane = self.admission._lanes["statements"]

    def call(self, name, data=b"", *, silent=False, method=rpc.SUBMIT):
        """Returns once the call has found its place, or has been dropped."""
        line, reading = Line(name), threading.Event()
        self.lines.append(line)

        def receive():
            reading.set()
            if silent and line.cancelled.wait(PATIENCE):
                raise EOFError
            return data

        def work(data):
            self.served.append(line)
            self.permits.acquire(timeout=PATIENCE)
            return data

        def is_placed():
            with self.lane._lock:
                queued = any(call.line is line and call.turn for call in self.lane._waiting)
            return queued or line in self.served or result.done() or (silent and reading.is_set())

        result = self.pool.submit(self.admission.serve, method, line, receive, work)
        while not is_placed():
            reading.wait(PATIENCE)
            line.cancelled.wait(0.001)
        return result

    def occupy(self):
        return [self.call("worker:1") for _ in range(2)]

    def answer(self, name, method=rpc.FIND, size=0):
        self.admission.serve(method, line := Line(name), bytes, lambda _: bytes(size))
        return line


@pytest.fixture
def desk():
    made = []
    with ThreadPoolExecutor(32) as pool:
        yield lambda **limits: made.append(Desk(pool, **limits)) or made[-1]
        for each in made:
            each.permits.release(100)
            for line in each.lines:
                line.cancel()


def is_busy(call):
    return isinstance(call.exception(PATIENCE), Busy)


def test_addresses_take_turns_and_so_do_the_connections_of_one(desk):
    at = desk()
    at.occupy()
    for name in ["a:1", "a:1", "a:1", "a:2", "b:1", "b:1"]:
        at.call(name)
    for count in range(3, 9):
        at.permits.release()
        until(lambda count=count: len(at.served) == count)
    assert [line.name for line in at.served[2:]] == ["a:1", "b:1", "a:2", "b:1", "a:1", "a:1"]


@pytest.mark.parametrize("flood", [["a:1", "a:2", "a:3"], ["me:2"] * 3], ids=["address", "line"])
def test_a_full_lane_drops_a_call_of_whoever_has_most(desk, flood):
    at = desk(calls=3)
    at.occupy()
    mine, *others = [at.call(name) for name in ["me:1", *flood]]
    assert is_busy(others[0])
    assert [call.done() for call in (mine, *others[1:])] == [False] * 3


def test_a_stalled_call_goes_before_a_whole_one(desk):
    at = desk(calls=3)
    at.occupy()
    whole = [at.call("a:1"), at.call("a:1")]
    stalled = at.call("a:2", silent=True)
    at.now += 2
    whole.append(at.call("a:1"))
    assert is_busy(stalled)
    assert not any(call.done() for call in whole)


def test_waiting_requests_are_bounded_in_bytes(desk):
    at = desk(buffer_mib=1)
    at.occupy()
    small = [at.call("a:1", b"small") for _ in range(3)]
    assert is_busy(at.call("a:2", bytes(MIB)))
    assert not any(call.done() for call in small)


def test_unread_answers_are_bounded_in_bytes_and_in_time(desk):
    at = desk(buffer_mib=1)
    read = at.answer("a:1", size=MIB)
    read.on_end[0]()
    first, second = at.answer("a:1", size=MIB), at.answer("b:1", size=1)
    assert (first.is_active(), second.is_active()) == (False, True)
    at.now += rpc.FIND.timeout + 1
    at.admission.drop_late()
    assert (read.is_active(), second.is_active()) == (True, False)


def test_only_a_slow_client_times_out_and_not_a_queued_call(desk):
    at = desk(client_timeout_ms=1000)
    at.occupy()
    queued, silent = at.call("a:1"), at.call("a:1", silent=True)
    at.now += 1.5
    at.admission.drop_late()
    assert is_busy(silent)
    assert not queued.done()


def test_a_call_whose_client_has_gone_is_not_worked_on_and_frees_its_worker(desk):
    at = desk()
    at.occupy()
    gone, last = at.call("a:1"), at.call("a:1", b"last")
    at.lines[2].cancel()
    at.permits.release(3)
    assert (is_busy(gone), last.result(PATIENCE)) == (True, b"last")
    assert (at.lines[2] in at.served, until(lambda: at.lane._idle == 2)) == (False, True)


def test_each_address_has_a_rate_which_no_statement_counts_against(desk):
    at = desk(rate=2)
    for port in range(10):
        at.answer(f"a:{port}")
    with pytest.raises(Busy, match="too many calls"):
        at.answer("a:99", rpc.DEPOSIT)
    for method in rpc.SUBMIT, rpc.SUBMIT_MANY, rpc.CAST, rpc.TABLE:
        at.answer("a:1", method)
    at.answer("b:1")
    at.now += 0.5
    at.answer("a:1")
    with pytest.raises(Busy):
        at.answer("a:1")


def test_each_question_of_a_batch_counts_towards_the_rate(desk):
    at, batch = desk(rate=2), StatusManyRequest(items=[{"seed_id": bytes(32)}] * 9)
    at.admission.serve(rpc.STATUS_MANY, Line("a:1"), batch.SerializeToString, bytes)
    with pytest.raises(Busy, match="too many calls"):
        at.answer("a:1")


def test_batches_take_no_worker_of_single_statements(desk):
    at = desk()
    at.lane = at.admission._lanes["batches"]
    at.call("a:1", method=rpc.SUBMIT_MANY)
    at.call("b:1", method=rpc.SUBMIT_MANY)
    at.answer("c:1", rpc.SUBMIT)
    assert len(at.served) == 1


def test_one_ipv6_subscriber_is_one_address():
    first, second, other = (
        address_of(f"ipv6:%5B2001:db8:0:{host}%5D:443") for host in ("1::1", "1:ff::2", "2::1")
    )
    assert first == second != other
    assert address_of("ipv6:%5Bfe80::1%25eth0%5D:1") == "fe80::/64"
    assert address_of("ipv4:192.0.2.1:443") == "192.0.2.1"
