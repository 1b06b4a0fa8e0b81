"""A shard node, with no threads and no sockets. A server or the simulator drives it."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from governance.rules.network import Network
from seedwire import rpc
from seedwire.clock import Clock
from seedwire.errors import DeepSeedError, Refused, Unavailable
from seedwire.rpc import Method, Q, R, Transport
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import DescribeRequest, DescribeResponse, ReportRequest, ReportResponse
from shardnode import rebuild, successor, upkeep
from shardnode.audit.counter import Counter
from shardnode.audit.publisher import Publisher
from shardnode.audit.witness import Witness
from shardnode.chamber import Chamber, verify_inquiry
from shardnode.collector.role import Collector
from shardnode.core import Core
from shardnode.council import duties, ratifier, sentinel
from shardnode.council.clerk import Clerk
from shardnode.database import Database
from shardnode.dealer import Dealer
from shardnode.desk import Desk
from shardnode.disk import Disk
from shardnode.gossip import Gossip
from shardnode.intake import Intake
from shardnode.mover import Mover
from shardnode.reasons import Reasons
from shardnode.release import Release
from shardnode.scrub import Scrub
from shardnode.space import Quota, Reserve
from shardnode.watch import Watch


class Node:
    def __init__(
        self,
        disk: Disk,
        clock: Clock,
        transport: Transport,
        network: Network | None = None,
        quota: Quota | None = None,
        database: Callable[[Disk, Reserve], Database] = Database,
    ) -> None:
        self.core = core = Core(
            disk, clock, _ShortCut(self, transport), network, quota or Quota(), database
        )
        reasons = Reasons(core)
        desk, chamber, clerk = Desk(core), Chamber(core), Clerk(core)
        self.gossip, self.mover, self.scrub = Gossip(core), Mover(core, reasons), Scrub(core)
        self._intake, self._release = Intake(core), Release(core)
        self._dealer, self._watch = Dealer(core, reasons), Watch(core)
        witness = Witness(core)
        self.publisher, counter = Publisher(core, witness), Counter(core, witness)
        self.collector = Collector(core)
        self.public: dict[Method[Any, Any], Callable[[Any], Any]] = {
            **self.collector.methods,
            rpc.DESCRIBE: self._describe,
            rpc.REPORT: self._report,
            rpc.DEPOSIT: self._intake.deposit,
            rpc.FIND: desk.find,
            rpc.STATUS: desk.status,
            rpc.SUBMIT: desk.submit,
            rpc.PROVE: desk.prove,
            rpc.PENDING: chamber.pending,
            rpc.CAST: chamber.cast,
            rpc.TABLE: clerk.table,
            rpc.AGENDA: clerk.agenda,
            rpc.RELEASE: self._release.release,
            rpc.FETCH: self._release.fetch,
            rpc.AUDIT: counter.audit,
            rpc.STUBS: counter.stubs,
            rpc.INCLUSION: counter.inclusion,
            rpc.CONFIDENCES: counter.confidences,
        }
        self.for_peers: dict[Method[Any, Any], Callable[[str, Any], Any]] = {
            rpc.HEARTBEAT: self.gossip.heartbeat,
            rpc.DEAL: self._dealer.deal,
            rpc.HANDOVER: self._dealer.handover,
            rpc.INSTALL: partial(successor.install, core),
            rpc.PIECES: lambda _, request: rebuild.serve_pieces(core, request),
            rpc.COSIGN: witness.cosign,
            rpc.CONSISTENCY: counter.consistency,
        }

    def handle(self, method: Method[Q, R], request: Q, peer: str | None = None) -> R:
        """`peer` is the node that the transport has authenticated, if any."""
        response: R
        try:
            if not method.between_peers:
                response = self.public[method](request)
            elif peer is not None and peer in self.core.network.cards:
                response = self.for_peers[method](peer, request)
            else:
                raise Refused("only a node of the charter, under its newest card, may ask this")
        except (OSError, sqlite3.OperationalError):
            raise Unavailable("the node's disk is full or failing: try again") from None
        return response

    def tick(self) -> None:
        """The quick work that is due every heartbeat. It calls no peer."""
        self._intake.drop_abandoned()
        self._release.drop_idle_grants()
        self._dealer.drop_stale()
        self._watch.step()
        for step in (sentinel.step, duties.step, ratifier.step):
            with suppress(Unavailable):  # a full disk must not stop the rest
                step(self.core)
        upkeep.step(self.core)

    def _describe(self, request: DescribeRequest) -> DescribeResponse:
        self.core.learn(request.directory)
        return DescribeResponse(directory=self.core.network.directory)

    def _report(self, request: ReportRequest) -> ReportResponse:
        core = self.core
        response = ReportResponse(
            edition=core.network.edition,
            ready=core.is_ready(),
            clock_trusted=core.trusts_clock(),
            wall_ms=core.now().wall,
            live_peers=sorted(core.live() - {core.name}),
            mode=core.mode(),
            live_entropy=core.live_entropy(),
            alerts=core.alerts.active(),
        )
        if request.HasField("inquiry"):
            verify_inquiry(core, request.inquiry, [core.identity.key.public])
            response.counts.update(core.store.counts())
        return response

    def close(self) -> None:
        self.core.db.close()


class _ShortCut:
    """A node is often a party to its own orders. Those calls need no network."""

    def __init__(self, node: Node, transport: Transport) -> None:
        self._node, self._transport = node, transport

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        if card.node != self._node.core.name:
            return self._transport.call(card, method, request, timeout)
        result: Future[R] = Future()
        try:
            result.set_result(self._node.handle(method, request, card.node))
        except DeepSeedError as error:
            result.set_exception(error)
        return result

    def probe(self, address: str) -> Directory:
        return self._transport.probe(address)

    def close(self) -> None:
        self._transport.close()
