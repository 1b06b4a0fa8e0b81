"""Heartbeats: signed time, liveness, the directory, and news of seeds."""

import secrets
from contextlib import suppress
from itertools import dropwhile

from seedwire.crypto import signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.limits import MAX_AWAITED
from seedwire.net import rpc
from seedwire.v1 import (
    charter_pb2,
    circle_pb2,
    council_pb2,
    profile_pb2,
    seed_pb2,
    signed_pb2,
    statement_pb2,
    wake_pb2,
)
from seedwire.v1.node_pb2 import DescribeRequest
from seedwire.v1.peer_pb2 import Cursor, HeartbeatRequest, HeartbeatResponse, News, Time
from shardnode.council import sentinel
from shardnode.custody import apply
from shardnode.custody.record import OpenRecord
from shardnode.peers.feed import PAGE_FACTS, Feed
from shardnode.profiles.keeper import Profiles
from shardnode.state.core import Core

_FACT_FORMATS = (
    charter_pb2,
    circle_pb2,
    council_pb2,
    profile_pb2,
    seed_pb2,
    signed_pb2,
    statement_pb2,
    wake_pb2,
)
_UNDERSTANDS = signing.sha256(b"".join(each.DESCRIPTOR.serialized_pb for each in _FACT_FORMATS))


def reread_peers(core: Core) -> None:
    """Start every peer's feed again, to get back what this node has lost. Call in a transaction."""
    for peer in core.peers:
        core.db.set(f"cursor:{peer}", None)
        core.contacts[peer].caught_up_at = None


class Gossip:
    def __init__(self, core: Core, profiles: Profiles) -> None:
        self._core, self._profiles = core, profiles
        self.feed = Feed(core)
        self._read_on: dict[str, tuple[Cursor, Cursor]] = {}
        """By peer: a saved cursor, and how far beyond it the feed has had nothing new."""
        # An earlier release passed over facts with fields that it did not know. Had one been a
        # renewal, this node would compost the seed on its old terms.
        if core.db.setting("understands") != _UNDERSTANDS:
            with core.db.writing(essential=True):
                reread_peers(core)
                core.db.set("understands", _UNDERSTANDS)

    def _cursor(self, peer: str) -> Cursor:
        saved = self._saved_cursor(peer)
        start, reached = self._read_on.get(peer, (saved, saved))
        return reached if start == saved else saved  # it may have been rewound

    def _saved_cursor(self, peer: str) -> Cursor:
        # On the same disk as the facts: a restore that loses those also reads them again.
        return Cursor.FromString(self._core.db.setting(f"cursor:{peer}") or b"")

    def heartbeat(self, peer: str, request: HeartbeatRequest) -> HeartbeatResponse:
        core = self._core
        if len(request.nonce) != 16:
            raise Invalid("a heartbeat's nonce has 16 bytes")
        response = self.feed.read(peer, request.after)
        response.time.CopyFrom(core.sign(Time(nonce=request.nonce, wall_ms=core.now().wall)))
        sentinel.tell_peer(core, response)
        if request.edition != core.network.edition:
            response.directory.CopyFrom(core.network.directory)
        if self._must_fetch(peer, request) or not core.contacts[peer].answering:
            core.hurry(peer, has_news=False)
        return response

    def _must_fetch(self, peer: str, request: HeartbeatRequest) -> bool:
        """Whether the caller has news that cannot wait for this node's next heartbeat."""
        kind_of = self._core.store.kind_of
        return request.head != self._cursor(peer) and (
            not request.can_wait
            or any(kind_of(a.seed_id, a.statement) is None for a in request.awaited[:MAX_AWAITED])
        )

    def beat(self, peer: str) -> bool:
        """Call one peer once. Returns whether it has more to tell."""
        core = self._core
        contact, asked_at = core.contacts[peer], core.now().odometer
        with core.stirring:
            awaited, contact.awaited = list(contact.awaited), {}
            can_wait = not contact.has_news and len(awaited) <= MAX_AWAITED
            contact.call_now = contact.has_news = False
        request = HeartbeatRequest(
            nonce=secrets.token_bytes(16),
            edition=core.network.edition,
            after=self._cursor(peer),
            head=self.feed.head(),
            can_wait=can_wait,
        )
        for seed_id, statement in awaited if can_wait else ():
            request.awaited.add(seed_id=seed_id, statement=statement)
        try:
            response = core.call(peer, rpc.HEARTBEAT, request).result()
            wall = self._signed_time(peer, request, response)
        except Exception as error:
            # After a defect too, or the peer would hold up this node's start and its votes for good.
            contact.answering, contact.tried, contact.has_news = False, True, True
            if not isinstance(error, DeepSeedError):
                raise
            self._introduce(peer)
            return False
        now = core.now().odometer
        contact.wall_offset = wall - (asked_at + now) // 2
        contact.answering, contact.heard_at = True, now
        if response.HasField("directory"):
            charter = core.network.charter.digest
            core.learn(response.directory)
            # Not for a new card: a node that kept reissuing its own would stop all news.
            if core.network.charter.digest != charter:
                return True  # the news may name nodes and members that we had not heard of
        with core.db.locked():
            if self._cursor(peer) != request.after:
                return True  # the scrub has rewound it meanwhile
            sentinel.hear_peer(core, peer, response)
            self._take(peer, request.after, response)
            if not response.more:
                contact.caught_up_at, contact.tried = asked_at, True
        return response.more

    def _signed_time(
        self, peer: str, request: HeartbeatRequest, response: HeartbeatResponse
    ) -> int:
        network = self._core.network
        keys = [network.nodes_ever[peer].signing_key]
        time = signing.verify(response.time, Time, network.id, lambda _: keys).body
        if time.nonce != request.nonce or len(response.next.boot) != 16:
            raise Corrupt("the heartbeat answers another call")
        # News is taken under the node's one lock, which a peer must not be able to keep.
        count = sum(max(len(news.facts), 1) for news in response.news) + len(response.papers)
        if count + len(response.profile_statements) > PAGE_FACTS:
            raise Corrupt("the heartbeat has more than a page of news")
        return time.wall_ms

    def _take(self, peer: str, after: Cursor, response: HeartbeatResponse) -> None:
        core = self._core
        if response.next == after and not response.news:
            return
        fresh, saved = list(dropwhile(self._is_old, response.news)), self._saved_cursor(peer)
        # Every peer repeats each fact. To pass over repeats needs no commit: after a restart they
        # are only read again, and at most a page of them.
        if (
            not (fresh or response.papers or response.profile_statements)
            and response.next.boot == saved.boot
            and response.next.position - saved.position < PAGE_FACTS
        ):
            # A copy, since a part of a message keeps all of it in memory.
            self._read_on[peer] = saved, Cursor(boot=saved.boot, position=response.next.position)
            return
        self._read_on.pop(peer, None)
        with core.db.writing(essential=True):
            for news in fresh:
                self._merge(peer, news)
            self._profiles.hear(peer, response.profile_statements)
            core.db.set(f"cursor:{peer}", response.next.SerializeToString())

    def _is_old(self, news: News) -> bool:
        return all(apply.is_old(self._core, news.seed_id, fact) for fact in news.facts)

    def _merge(self, peer: str, news: News) -> None:
        if self._is_old(news):
            return  # opening the record is most of the cost
        try:
            record = OpenRecord(self._core, news.seed_id)
        except Corrupt:
            self._core.damaged.add(news.seed_id)  # the scrub will have this read again
            return
        apply.merge(record, news.facts, peer)
        record.save()

    def _introduce(self, peer: str) -> None:
        """The peer may not know our newest card, or we its own. Its public port needs neither."""
        core = self._core
        card, silence = (
            core.network.cards.get(peer),
            core.contacts.silence(peer, core.now().odometer),
        )
        if card and (
            silence > core.parameters.repair_after_ms or core.restrictions.keys_are_changing()
        ):
            with suppress(DeepSeedError):
                core.learn(core.transport.probe(card.address))
        with suppress(DeepSeedError):
            request = DescribeRequest(directory=core.network.offer)
            core.learn(core.call(peer, rpc.DESCRIBE, request).result().directory)
