"""gRPC channels with pinned TLS, and how our errors cross them."""

import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NoReturn

import grpc
from google.protobuf.message import DecodeError

from seedwire import rpc
from seedwire.errors import BY_CODE, DeepSeedError, Refused, Unavailable
from seedwire.limits import MAX_MESSAGE
from seedwire.rpc import Method, Q, R
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import DescribeRequest, Failure

SERVER_NAME = "node.deepseed.invalid"  # the pin names the node, so every certificate has this name
SIZE_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE),
    ("grpc.max_send_message_length", MAX_MESSAGE),
]

_CONNECT_SECONDS = 5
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


def abort(context: grpc.ServicerContext, error: DeepSeedError) -> NoReturn:
    gates = error.gates if isinstance(error, Refused) else []
    failure = Failure(code=error.code, message=str(error), gates=gates)
    context.set_trailing_metadata(((_FAILURE, failure.SerializeToString()),))
    context.abort(_STATUS[error.code], str(error))


def _as_error(call: Any) -> DeepSeedError:
    try:
        failure = Failure.FromString(dict(call.trailing_metadata() or ()).get(_FAILURE, b""))
    except DecodeError:
        failure = Failure()
    if failure.code not in _STATUS:
        return Unreachable("no answer")
    message = failure.message[:300]
    if failure.code == Refused.code:
        return Refused(message, failure.gates)
    return BY_CODE[failure.code](message)


class Channels:
    """A Transport over gRPC. A node passes `credentials`, which gives its TLS key and certificate."""

    def __init__(self, credentials: Callable[[], tuple[str, str]] | None = None) -> None:
        self._credentials = credentials
        self._lock = threading.Lock()
        self._open: dict[str, tuple[tuple[str, ...], grpc.Channel]] = {}

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        address = card.peer_address if method.between_peers else card.address
        own = self._credentials() if method.between_peers and self._credentials else ()
        channel = self._channel(address, (card.certificate, *own))
        result: Future[R] = Future()

        def finish(call: Any) -> None:
            # A server can report success and send no message.
            if call.code() == grpc.StatusCode.OK and call.result() is not None:
                result.set_result(call.result())
                return
            error = _as_error(call)
            if isinstance(error, Unreachable):
                self._forget(address, channel)
            result.set_exception(error)

        try:
            stub = channel.unary_unary(
                f"/{method.service}/{method.name}",
                request_serializer=method.request.SerializeToString,
                response_deserializer=method.response.FromString,
            )
            stub.future(request, timeout or method.timeout).add_done_callback(finish)
        except ValueError:  # another thread has closed the channel
            result.set_exception(Unreachable("no answer"))
        return result

    def _channel(self, address: str, pins: tuple[str, ...]) -> grpc.Channel:
        with self._lock:
            if address not in self._open or self._open[address][0] != pins:
                credentials = grpc.ssl_channel_credentials(*(pem.encode() for pem in pins))
                # With the scheme given, a card cannot name a local socket.
                channel = grpc.secure_channel(f"dns:///{address}", credentials, _OPTIONS)
                self._open[address] = pins, channel
            return self._open[address][1]

    def _forget(self, address: str, channel: grpc.Channel) -> None:
        """The next call connects anew, so a node that is back is seen at once."""
        with self._lock:
            if address in self._open and self._open[address][1] is channel:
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
        with self._lock:
            channels = [channel for _, channel in self._open.values()]
            self._open.clear()
        for channel in channels:
            channel.close()
