"""A shard node, with no threads and no sockets. A server or the simulator drives it."""

import sqlite3
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any

from governance.rules.network.directory import Network
from seedwire.clock import Clock
from seedwire.errors import DeepSeedError, Refused, Unavailable
from seedwire.limits import MAX_REQUEST
from seedwire.net import batching, rpc
from seedwire.net.rpc import Method, Q, R, Transport
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import DescribeRequest, DescribeResponse, ReportRequest, ReportResponse
from shardnode.audit.publisher import Publisher
from shardnode.audit.queries import AuditQueries
from shardnode.audit.witness import Witness
from shardnode.collector.role import Collector
from shardnode.council import amendments, emergencies, sentinel
from shardnode.council.attendance import Attendance
from shardnode.council.motions import MotionCalls
from shardnode.custody import upkeep
from shardnode.custody.admission import Tokens
from shardnode.custody.deposit import Deposits
from shardnode.custody.queries import SeedQueries
from shardnode.custody.release import Release
from shardnode.custody.submit import Submissions
from shardnode.custody.votes import WakeVotes
from shardnode.peers.bulletin import Bulletin
from shardnode.peers.gossip import Gossip
from shardnode.peers.monitor import Monitor
from shardnode.profiles.keeper import Profiles
from shardnode.relay.role import Relay
from shardnode.repair import errands, rebuild, receiver
from shardnode.repair.dealer import Dealer
from shardnode.repair.masks import Masks
from shardnode.repair.policy import MovePolicy
from shardnode.repair.recovery import Recovery
from shardnode.repair.scheduler import MoveScheduler
from shardnode.repair.scrub import Scrub
from shardnode.state.core import Core
from shardnode.state.inquiries import verify_inquiry
from shardnode.storage.database import Database, is_damage
from shardnode.storage.disk import Disk
from shardnode.storage.space import Quota, Reserve
from shardnode.tethers.keeper import Tethers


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
        self._policy = policy = MovePolicy(core)
        self._tokens = Tokens(core)
        self._deposits, self._release = Deposits(core, self._tokens), Release(core)
        self.profiles = Profiles(core, self._tokens)
        self._masks = Masks(core)
        self.recovery = recovery = Recovery(core, self._masks)
        self._attendance = attendance = Attendance(core)
        seeds, votes = SeedQueries(core), WakeVotes(core, attendance.hear_vote)
        motions = MotionCalls(core, attendance)
        self.gossip, self.scheduler, self.scrub = (
            Gossip(core, self.profiles),
            MoveScheduler(core, policy, recovery, self._deposits.is_under_way),
            Scrub(core),
        )
        self._dealer, self._monitor = Dealer(core, policy), Monitor(core)
        witness = Witness(core)
        self.publisher, audits = Publisher(core, witness), AuditQueries(core, witness)
        self.collector, self.relay = Collector(core), Relay(core)
        submissions = Submissions(core, self._tokens)
        self.public: dict[Method[Any, Any], Callable[[Any], Any]] = {
            **self.collector.for_analysts,
            **self.relay.public,
            rpc.DESCRIBE: self._describe,
            rpc.REPORT: self._report,
            rpc.DEPOSIT: self._deposits.deposit,
            rpc.FIND: seeds.find,
            rpc.STATUS: seeds.status,
            rpc.SUBMIT: submissions.submit,
            rpc.STATUS_MANY: lambda batch: batching.answer(rpc.STATUS, batch.items, seeds.status),
            rpc.SUBMIT_MANY: submissions.submit_many,
            rpc.PROVE: seeds.prove,
            rpc.PROFILE: self.profiles.profile,
            rpc.BULLETIN: Bulletin(core, self.gossip.feed).read,
            rpc.TETHER: Tethers(core, self._tokens, self.profiles).tether,
            rpc.PENDING: votes.pending,
            rpc.CAST: votes.cast,
            rpc.TABLE: motions.table,
            rpc.AGENDA: motions.agenda,
            rpc.RELEASE: self._release.release,
            rpc.FETCH: self._release.fetch,
            rpc.AUDIT: audits.audit,
            rpc.STUBS: audits.stubs,
            rpc.INCLUSION: audits.inclusion,
            rpc.CONFIDENCES: audits.confidences,
        }
        self.for_peers: dict[Method[Any, Any], Callable[[str, Any], Any]] = {
            **self.relay.for_peers,
            rpc.HEARTBEAT: self.gossip.heartbeat,
            **errands.served(core, rpc.DEAL, self._dealer.deal),
            **errands.served(core, rpc.INSTALL, partial(receiver.install, core)),
            **_served_in_turn(rpc.HANDOVER, self._dealer.handover),
            **_served_in_turn(rpc.PIECES, lambda _, request: rebuild.serve_pieces(core, request)),
            rpc.RECOVER: recovery.help,
            rpc.MASK: self._masks.serve,
            rpc.COSIGN: witness.cosign,
            rpc.CONSISTENCY: audits.consistency,
        }

    def screen(self, method: Method[Q, R], data: bytes) -> bytes:
        """Return a request's bytes, or raise if they are not worth queueing and decoding."""
        method.check_size(data)
        if method is rpc.DEPOSIT and len(data) > MAX_REQUEST:
            # The token is the first field: a byte for its number, one for its length, and itself.
            self._tokens.admit(data[2 : 2 + data[1]])
        return data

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
        except (OSError, sqlite3.DatabaseError) as error:
            if is_damage(error):
                raise Unavailable("the node's database is damaged: tell its operator") from None
            if not isinstance(error, OSError | sqlite3.OperationalError):
                raise
            raise Unavailable("the node's disk is full or failing: try again") from None
        return response

    def tick(self) -> None:
        """The quick work that is due every heartbeat. It calls no peer."""
        self._deposits.drop_abandoned()
        self._release.drop_idle_grants()
        self._dealer.drop_stale()
        self._masks.drop_stale()
        with suppress(Unavailable):
            self._policy.count_absence()
        self._monitor.step()
        self._tokens.watch()
        for step in (sentinel.step, emergencies.step, amendments.step):
            with suppress(Unavailable):  # a full disk must not stop the rest
                step(self.core)
        with suppress(Unavailable):
            self._attendance.step()
        upkeep.step(self.core)

    def _describe(self, request: DescribeRequest) -> DescribeResponse:
        self.core.learn(request.directory)
        former = self.core.audit.former_side(request.former_parameters)
        return DescribeResponse(directory=former or self.core.network.directory)

    def _report(self, request: ReportRequest) -> ReportResponse:
        core = self.core
        response = ReportResponse(
            edition=core.network.edition,
            ready=core.is_ready() and not core.db.is_damaged,
            clock_trusted=core.trusts_clock(),
            wall_ms=core.now().wall,
            live_peers=sorted(core.live() - {core.name}),
            mode=core.mode(),
            live_entropy=core.live_entropy(),
            alerts=sentinel.present_alerts(core),
        )
        if request.HasField("inquiry"):
            verify_inquiry(core, request.inquiry, [core.identity.key.public])
            response.counts.update(core.store.counts())
        return response

    def close(self) -> None:
        self.core.db.close()


def _served_in_turn(method: Method[Q, R], serve: Callable[[str, Q], R]) -> errands.Handlers:
    """For a peer's method that only reads, and for its batches."""

    def many(peer: str, batch: Any) -> Any:
        return batching.answer(method, batch.items, partial(serve, peer))

    return {method: serve, batching.MANY[method]: many}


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
