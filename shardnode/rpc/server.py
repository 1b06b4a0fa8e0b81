"""The gRPC servers of a node: one for clients over TLS, and one for peers over mutual TLS."""

import logging
import ssl
import threading
import time
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from seedwire.durations import MINUTE, SECOND
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.net import channels
from seedwire.net.rpc import Method
from shardnode.node import Node
from shardnode.rpc.fair_queue import PEER_CALLS, PEER_THREADS, Busy, FairQueue, Limits

_log = logging.getLogger("shardnode")

observers: list[Callable[[str, str, float], None]] = []
"""Told of each call that this process serves: its method, its outcome and its seconds."""

_OPTIONS = [
    *channels.SIZE_OPTIONS,
    ("grpc.so_reuseport", 0),  # so that a port in use is an error, and is not shared
    ("grpc.server_handshake_timeout_ms", 20 * SECOND),
    ("grpc.max_connection_idle_ms", 5 * MINUTE),
    ("grpc.keepalive_time_ms", 5 * MINUTE),  # finds connections whose other end has vanished
]
_HEALTH = Method("grpc.health.v1.Health", HealthCheckRequest, HealthCheckResponse)
_der = lru_cache(maxsize=256)(ssl.PEM_cert_to_DER_cert)


def log_defect(where: str, error: BaseException) -> None:
    """With the place and the type alone: an exception's text could hold an id or a key."""
    frames = " < ".join(
        f"{f.name}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)[::-1]
    )
    kind = type(error).__name__
    fields = {"event": "defect", "where": where, "error": kind}
    _log.error("%s failed with %s at %s", where, kind, frames, extra=fields)


class Servers:
    def __init__(
        self, node: Node, listen: str, peer_listen: str, analyst_listen: str | None, limits: Limits
    ) -> None:
        self._node, self._limits = node, limits
        self._health = HealthCheckResponse.NOT_SERVING
        self._queue, self._stopped = FairQueue(limits), threading.Event()
        # Peers have threads of their own, so busy clients cannot hold up a statement's spread.
        ports: list[tuple[Iterable[Method[Any, Any]], str | None, bool]] = [
            ([*node.public, _HEALTH], listen, False),
            (node.for_peers, peer_listen, True),
            (node.collector.for_analysts, analyst_listen, False),
        ]
        self._servers = [
            self._server(methods, address, mutual=mutual)
            for methods, address, mutual in ports
            if address
        ]
        for server in self._servers:
            server.start()
        threading.Thread(target=self._drop_late, name="slow clients", daemon=True).start()

    def report_ready(self) -> None:
        self._health = HealthCheckResponse.SERVING
        _log.info("ready", extra={"event": "ready"})

    def stop(self, grace: float) -> None:
        """Take no new call, and give those under way `grace` seconds."""
        self._health = HealthCheckResponse.NOT_SERVING
        for stopped in [server.stop(grace) for server in self._servers]:
            stopped.wait()
        self._stopped.set()

    def _drop_late(self) -> None:
        while not self._stopped.wait(1):
            self._queue.drop_late()

    def _server(
        self, methods: Iterable[Method[Any, Any]], address: str, *, mutual: bool
    ) -> grpc.Server:
        services: dict[str, dict[str, Any]] = {}
        for method in methods:
            # As a stream, because only then does the handler run before the request has arrived.
            # Otherwise a client that sends nothing would keep a thread, unseen, for ever.
            handler: Any = grpc.stream_unary_rpc_method_handler(partial(self._serve, method))
            name = "Check" if method is _HEALTH else method.name
            services.setdefault(method.service, {})[name] = handler
        server = grpc.server(
            ThreadPoolExecutor(PEER_THREADS if mutual else self._limits.threads),
            handlers=[grpc.method_handlers_generic_handler(*each) for each in services.items()],
            options=[
                *_OPTIONS,
                ("grpc.max_allowed_incoming_connections", self._limits.connections),
                ("grpc.max_concurrent_streams", PEER_CALLS if mutual else self._limits.streams),
            ],
        )
        try:
            server.add_secure_port(address, self._credentials(mutual=mutual))
        except RuntimeError:
            raise Unavailable(
                f"cannot listen on {address}: free the port, or pass --listen and --peer-listen"
            ) from None
        return server

    def _credentials(self, *, mutual: bool) -> grpc.ServerCredentials:
        """They follow the directory, so a newer card takes effect without a restart."""
        core, served = self._node.core, b""

        def configuration() -> grpc.ServerCertificateConfiguration | None:
            nonlocal served
            network = core.network
            if served == network.edition:
                return None
            served = network.edition
            key, certificate = core.identity.tls
            peers = "\n".join(card.certificate for card in network.cards.values())
            return grpc.ssl_server_certificate_configuration(
                [(key.encode(), certificate.encode())], peers.encode() if mutual else None
            )

        fetch: Callable[[], Any] = configuration
        return grpc.dynamic_ssl_server_credentials(fetch(), fetch, mutual)

    def _peer(self, context: grpc.ServicerContext) -> str | None:
        """By the newest cards, on every call: a connection may be older than a revocation."""
        pems: Iterable[Any] = context.auth_context().get("x509_pem_cert", ())
        shown = [_der(pem.decode()) for pem in pems]
        cards = self._node.core.network.cards
        names = [name for name, card in cards.items() if [_der(card.certificate)] == shown]
        return names[0] if len(names) == 1 else None

    def _serve(
        self, method: Method[Any, Any], requests: Iterator[bytes], context: grpc.ServicerContext
    ) -> bytes:
        def receive() -> bytes:
            try:
                return self._node.screen(method, next(requests))
            except (StopIteration, grpc.RpcError):
                raise Invalid("the call ended without a request") from None

        started, outcome = time.monotonic(), "ok"
        work = partial(self._answer, method, context)
        try:
            if method.between_peers:
                peer = self._peer(context) or ""
                return self._queue.serve_peer(method, peer, context, receive, work)
            return self._queue.serve(method, context, receive, work)
        except DeepSeedError as error:
            outcome = "busy" if isinstance(error, Busy) else error.code
            # gRPC's own exception lives on in a cycle, and must not keep the request with it.
            failure = error.with_traceback(None)
            failure.__context__ = None
        finally:
            for observer in observers:
                observer(method.name, outcome, time.monotonic() - started)
        return channels.abort(context, failure)

    def _answer(
        self, method: Method[Any, Any], context: grpc.ServicerContext, data: bytes
    ) -> bytes:
        if method is _HEALTH:
            is_damaged = self._node.core.db.is_damaged
            status = HealthCheckResponse.NOT_SERVING if is_damaged else self._health
            return bytes(HealthCheckResponse(status=status).SerializeToString())
        try:
            request = method.request.FromString(data)
            peer = self._peer(context) if method.between_peers else None
            return bytes(self._node.handle(method, request, peer).SerializeToString())
        except DecodeError:
            raise Invalid("the request is malformed") from None
        except DeepSeedError:
            raise
        except Exception as error:
            log_defect(method.name, error)
            raise Unavailable("the node met an internal error, which it has logged") from None
