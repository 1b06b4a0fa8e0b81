"""gRPC channels with pinned TLS, and how our errors cross them.

A connection can die unnoticed: a laptop sleeps, the Wi-Fi changes, a router forgets it. So a
client's call that fails on a connection that had worked before is sent once more, on a fresh one.
The first may have arrived as well, so every method for clients must be safe to repeat.

A connection that was dropped in silence would fail only at the call's time-out. So after a pause a
ping goes ahead of the call. If that is lost and a fresh connection answers, the call moves there.

A fork closes every connection first. The parent sends the calls that this cut again, within their
time-outs, and the child connects for itself.
"""

import ssl
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError, Message

from seedwire import forking
from seedwire.errors import BY_CODE, DeepSeedError, Refused, Unavailable
from seedwire.limits import MAX_MESSAGE
from seedwire.net import rpc
from seedwire.net.rpc import Method, Q, R
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import DescribeRequest, Failure

SERVER_NAME = "node.deepseed.invalid"  # the pin names the node, so every certificate has this name
SIZE_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE),
    ("grpc.max_send_message_length", MAX_MESSAGE),
]

_CONNECT_SECONDS = 5
_SILENT_SECONDS = 3  # calls that follow one another more closely need no ping
_PING_SECONDS = 2
# No node has this method. gRPC itself says so, without a place in the node's queues or rates.
_PING = f"/{rpc.NODE_SERVICE}/Ping"
_OPTIONS = [
    *SIZE_OPTIONS,
    ("grpc.ssl_target_name_override", SERVER_NAME),
    ("grpc.enable_http_proxy", 0),  # a proxy would see every node that one person talks to
    ("grpc.service_config_disable_resolution", 1),
    ("grpc.enable_retries", 0),
    ("grpc.use_local_subchannel_pool", 1),  # so that a new channel does not inherit a back-off
    ("grpc.min_reconnect_backoff_ms", _CONNECT_SECONDS * 1000),  # in fact the connect time-out
]
_FAILURE = "deepseed-failure-bin"
_STATUS = {
    "invalid": grpc.StatusCode.INVALID_ARGUMENT,
    "refused": grpc.StatusCode.PERMISSION_DENIED,
    "unavailable": grpc.StatusCode.UNAVAILABLE,
    "corrupt": grpc.StatusCode.DATA_LOSS,
    "erased": grpc.StatusCode.NOT_FOUND,
}


class Unreachable(Unavailable):
    """No node's answer came back, so the call may or may not have taken effect."""


class Outdated(Unreachable):
    """The node runs a release that does not have the method."""


def unsent(why: str) -> Future[Any]:
    """In place of a call that is not made. It has already failed as Unreachable."""
    call: Future[Any] = Future()
    call.set_exception(Unreachable(why))
    return call


def as_failure(error: DeepSeedError) -> Failure:
    gates = error.gates if isinstance(error, Refused) else []
    return Failure(code=error.code, message=str(error), gates=gates)


def abort(context: grpc.ServicerContext, error: DeepSeedError) -> NoReturn:
    context.set_trailing_metadata(((_FAILURE, as_failure(error).SerializeToString()),))
    context.abort(_STATUS[error.code], str(error))


def _has_code(call: Any, code: grpc.StatusCode) -> bool:
    return call is not None and call.code() == code


def _answer(method: Method[Any, Any], call: Any) -> Message | DeepSeedError:
    # A server can report success and send no message.
    if _has_code(call, grpc.StatusCode.OK) and call.result() is not None:
        with suppress(DecodeError):
            response: Message = method.response.FromString(call.result())
            return response
    return Unreachable("no answer") if call is None else _as_error(call)


def _as_error(call: Any) -> DeepSeedError:
    try:
        failure = Failure.FromString(dict(call.trailing_metadata() or ()).get(_FAILURE, b""))
    except DecodeError:
        failure = Failure()
    if _has_code(call, grpc.StatusCode.UNIMPLEMENTED):
        return Outdated("it runs an older release")
    return from_failure(failure)


def from_failure(failure: Failure) -> DeepSeedError:
    if failure.code not in _STATUS:
        return Unreachable("no answer")
    message = failure.message[:300]
    if failure.code == Refused.code:
        return Refused(message, failure.gates)
    return BY_CODE[failure.code](message)


@cache
def _keep_grpc_running() -> grpc.Channel:
    """A channel that is never used, so never connects, and never closed.

    When its last channel closes, gRPC shuts down in the background. A fork at that moment can leave
    a thread behind for which the next fork waits for ever.
    """
    return grpc.secure_channel(f"dns:///{SERVER_NAME}", grpc.local_channel_credentials())


@dataclass(eq=False, repr=False)
class _Line:
    """A channel to one address, and what we know of its connection."""

    channel: grpc.Channel
    pins: tuple[str, ...]
    closings: int  # of its Channels so far; nothing on this line is repeated after one more
    calls: int = 0
    heard_at: float | None = None  # by the wall clock, which also counts while a laptop sleeps
    may_be_stale: bool = True  # until a fresh connection has done no better
    cut_by_fork: bool = False

    @property
    def is_silent(self) -> bool:
        return self.heard_at is None or abs(time.time() - self.heard_at) > _SILENT_SECONDS


@dataclass(frozen=True, repr=False)
class _Call:
    address: str
    pins: tuple[str, ...]
    method: Method[Any, Any]
    request: bytes
    timeout: float
    result: Future[Any]


class Channels:
    """A Transport over gRPC. A node passes `credentials`, which gives its TLS key and certificate."""

    def __init__(self, credentials: Callable[[], tuple[str, str]] | None = None) -> None:
        self._credentials = credentials
        self._lock = threading.Condition()
        self._open: dict[str, _Line] = {}
        self._busy: set[_Line] = set()  # with calls under way, even if no longer in `_open`
        self._closings = 0
        forking.close_before_fork(self, Channels._close_for_fork)

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        address = card.peer_address if method.between_peers else card.address
        own = self._credentials() if method.between_peers and self._credentials else ()
        pins, seconds = (card.certificate, *own), timeout or method.timeout
        call = _Call(address, pins, method, request.SerializeToString(), seconds, Future())
        with forking.guarded():
            # Peers call each other with every heartbeat, and repeat what failed themselves.
            self._start(call, time.monotonic() + seconds, may_repeat=not method.between_peers)
        return call.result

    def _start(self, call: _Call, deadline: float, *, may_repeat: bool) -> None:
        line, method = self._channel(call.address, call.pins), call.method
        may_repeat = may_repeat and line.heard_at is not None
        if may_repeat and line.is_silent and not line.calls:
            # Ahead of the call, or on a slow link its answer would wait behind a large batch.
            self._send(line, _PING, b"", _PING_SECONDS, partial(self._pinged, call, line))
        path, seconds = f"/{method.service}/{method.name}", deadline - time.monotonic()
        ended = partial(self._ended, call, line, deadline, may_repeat)
        self._send(line, path, call.request, seconds, ended)

    def _ended(
        self, call: _Call, line: _Line, deadline: float, may_repeat: bool, outcome: Any
    ) -> None:
        answer = _answer(call.method, outcome)
        if isinstance(answer, Outdated) or not isinstance(answer, Unreachable):
            line.heard_at = time.time()
            if isinstance(answer, DeepSeedError):
                call.result.set_exception(answer)
            else:
                call.result.set_result(answer)
            return
        self._forget(call.address, line)
        give_up = partial(call.result.set_exception, answer)
        if line.cut_by_fork:
            self._soon(line, partial(self._start, call, deadline, may_repeat=False), give_up)
        elif may_repeat and line.may_be_stale:
            deadline = time.monotonic() + call.timeout
            self._soon(line, partial(self._start, call, deadline, may_repeat=False), give_up)
        else:
            give_up()

    def _pinged(self, call: _Call, line: _Line, outcome: Any) -> None:
        """If the ping met silence, see whether a fresh connection does better."""
        if _has_code(outcome, grpc.StatusCode.DEADLINE_EXCEEDED):
            self._forget(call.address, line)
            self._soon(line, partial(self._ping_afresh, call, line))

    def _ping_afresh(self, call: _Call, silent: _Line) -> None:
        def compare(outcome: Any) -> None:
            if not _has_code(outcome, grpc.StatusCode.UNIMPLEMENTED):
                # The node hangs or the link is slow, so the calls keep their place and their time.
                silent.may_be_stale = False
                self._forget(call.address, fresh)
            elif silent.is_silent:
                self._soon(silent, silent.channel.close)  # its calls end, and are repeated

        fresh = self._channel(call.address, call.pins)
        self._send(fresh, _PING, b"", _CONNECT_SECONDS, compare)

    def _send(
        self, line: _Line, path: str, request: bytes, seconds: float, then: Callable[[Any], None]
    ) -> None:
        """`then` gets gRPC's finished call, or None if it never began."""

        def finish(outcome: Any) -> None:
            try:
                then(outcome)
            finally:
                with self._lock:
                    line.calls -= 1
                    if not line.calls:
                        self._busy.remove(line)
                        self._lock.notify_all()

        with self._lock:
            line.calls += 1
            self._busy.add(line)
        try:
            stub: Any = line.channel.unary_unary(path)
            sent = stub.future(request, max(seconds, 0))
        except ValueError:  # another thread has closed the channel
            finish(None)
        else:
            sent.add_done_callback(finish)

    def _soon(
        self, line: _Line, step: Callable[[], None], give_up: Callable[[], None] = lambda: None
    ) -> None:
        """In a thread of its own: a fork waits for gRPC's threads, so they must not wait for it."""

        def run() -> None:
            with forking.guarded():
                if line.closings == self._closings:
                    step()
                else:
                    give_up()

        try:
            threading.Thread(target=run, name="deepseed reconnect", daemon=True).start()
        except RuntimeError:  # no thread is to be had
            give_up()

    def _channel(self, address: str, pins: tuple[str, ...]) -> _Line:
        with self._lock:
            if address not in self._open or self._open[address].pins != pins:
                self._unused = _keep_grpc_running()  # here, a spoiled child keeps it too
                credentials = grpc.ssl_channel_credentials(*(pem.encode() for pem in pins))
                # With the scheme given, a card cannot name a local socket.
                channel = grpc.secure_channel(f"dns:///{address}", credentials, _OPTIONS)
                self._open[address] = _Line(channel, pins, self._closings)
            return self._open[address]

    def _forget(self, address: str, line: _Line) -> None:
        """The next call connects anew, so a node that is back is seen at once."""
        with self._lock:
            if self._open.get(address) is line:
                del self._open[address]

    def probe(self, address: str) -> Directory:
        host, _, port = address.rpartition(":")
        try:
            offered = ssl.get_server_certificate(
                (host.strip("[]"), int(port)), timeout=_CONNECT_SECONDS
            )
        except (OSError, ValueError):
            raise Unreachable("no answer") from None
        # Nothing vouches for this certificate, so nothing but this empty request is sent under it.
        card = Card(address=address, certificate=offered)
        return self.call(card, rpc.DESCRIBE, DescribeRequest()).result().directory

    def close(self) -> None:
        """Calls under way fail. A later call connects anew."""
        if forking.is_spoiled():
            return
        with forking.guarded():
            with self._lock:
                self._closings += 1
                lines = self._take_lines()
            for line in lines:
                line.channel.close()

    def _close_for_fork(self) -> None:
        """gRPC aborts a child that was forked during a call. The parent sends those calls again."""
        for line in self._take_lines():
            line.cut_by_fork = True
            line.channel.close()
        with self._lock:
            if not self._lock.wait_for(lambda: not self._busy, _CONNECT_SECONDS):
                raise Unavailable("calls to the nodes did not end in time for a fork")

    def _take_lines(self) -> set[_Line]:
        with self._lock:
            lines = {*self._open.values(), *self._busy}
            self._open.clear()
            return lines
