"""The gRPC servers of a node: one for clients over TLS, and one for peers over mutual TLS."""

import logging
import ssl
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from seedwire import channels
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.rpc import Method
from shardnode.admission import Limits
from shardnode.node import Node

_log = logging.getLogger("shardnode")

_WORKERS = 16
_OPTIONS = [
    *channels.SIZE_OPTIONS,
    ("grpc.so_reuseport", 0),  # so that a port in use is an error, and is not shared
]
_der = lru_cache(maxsize=256)(ssl.PEM_cert_to_DER_cert)


def log_defect(where: str, error: BaseException) -> None:
    """With the place and the type alone: an exception's text could hold an id or a key."""
    frames = " < ".join(
        f"{f.name}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)[::-1]
    )
    _log.error("%s failed with %s at %s", where, type(error).__name__, frames)


class Servers:
    def __init__(
        self, node: Node, listen: str, peer_listen: str, analyst_listen: str | None, limits: Limits
    ) -> None:
        self._node, self._limits = node, limits
        self._health = health.HealthServicer()
        self._health.set("", health_pb2.HealthCheckResponse.NOT_SERVING)
        # Peers have threads of their own, so busy clients cannot hold up a statement's spread.
        public = self._server(node.public, listen, mutual=False)
        health_pb2_grpc.add_HealthServicer_to_server(self._health, public)
        peers = self._server(node.for_peers, peer_listen, mutual=True)
        self._servers = [public, peers]
        if analyst_listen:
            self._servers.append(
                self._server(node.collector.for_analysts, analyst_listen, mutual=False)
            )
        for server in self._servers:
            server.start()

    def report_ready(self) -> None:
        self._health.set("", health_pb2.HealthCheckResponse.SERVING)

    def stop(self, grace: float) -> None:
        self._health.enter_graceful_shutdown()
        for stopped in [server.stop(grace) for server in self._servers]:
            stopped.wait()

    def _server(
        self, methods: Iterable[Method[Any, Any]], address: str, *, mutual: bool
    ) -> grpc.Server:
        services: dict[str, dict[str, Any]] = {}
        for method in methods:
            handler: Any = grpc.unary_unary_rpc_method_handler(partial(self._serve, method))
            services.setdefault(method.service, {})[method.name] = handler
        server = grpc.server(
            ThreadPoolExecutor(_WORKERS),
            handlers=[grpc.method_handlers_generic_handler(*each) for each in services.items()],
            options=_OPTIONS,
            maximum_concurrent_rpcs=self._limits.calls,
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

    def _serve(self, method: Method[Any, Any], data: bytes, context: grpc.ServicerContext) -> bytes:
        failure: DeepSeedError
        try:
            request = method.request.FromString(data)
            peer = self._peer(context) if method.between_peers else None
            return bytes(self._node.handle(method, request, peer).SerializeToString())
        except DecodeError:
            failure = Invalid("the request is malformed")
        except DeepSeedError as error:
            failure = error
        except Exception as error:
            log_defect(method.name, error)
            failure = Unavailable("the node met an internal error, which it has logged")
        return channels.abort(context, failure)
