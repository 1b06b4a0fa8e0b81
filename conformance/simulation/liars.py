"""Lying nodes. They run the real code, alter its answers, and forge what their own keys allow."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from conformance.simulation.ledger import Ledger, Seed, facts_in
from conformance.simulation.world import Call
from governance.rules.seeds import wake
from seedwire.crypto import boxes
from seedwire.errors import DeepSeedError, Erased, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import peer_pb2 as peer
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.seed_pb2 import Dealing, Generation, Order
from seedwire.v1.signed_pb2 import Fact, Signed
from seedwire.v1.statement_pb2 import Erasure, Receipt, Renewal
from seedwire.v1.wake_pb2 import Consent
from shardnode.custody.record import kept
from shardnode.node import Node
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.policy import MovePolicy


def _flipped(data: bytes) -> bytes:
    return bytes([data[0] ^ 1]) + data[1:] if data else b"\1"


class Liars:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm, self._random = ledger, ledger.storm, ledger.storm.random
        self.rate = self._random.choice([0.2, 0.5, 1.0])
        self.caught: set[str] = set()
        """Those whose wrong share or piece has reached the client in its present attempt."""
        self._wrong: Any = None
        self._overheard: list[tuple[bytes, Fact]] = []
        self._orders: list[bytes] = []
        self._lies: dict[object, Callable[[Call, Any], None]] = {
            rpc.HEARTBEAT: self._heartbeat,
            rpc.STATUS: self._status,
            rpc.SUBMIT: self._submit,
            rpc.RELEASE: self._release,
            rpc.DEAL: self._deal,
            rpc.HANDOVER: self._handover,
            rpc.RECOVER: self._recover,
            rpc.MASK: self._mask,
            rpc.INSTALL: lambda _, response: response.ClearField("ready"),
            rpc.PENDING: lambda _, response: response.ClearField("wakes"),
            rpc.PIECES: self._pieces,
            rpc.FETCH: self._pieces,
        }

    def booted(self, name: str) -> None:
        """Liars forget nothing."""

    def arriving(self, call: Call) -> None:
        if call.method is rpc.DEAL:
            self._orders.append(self._ledger.digest(Order, call.request.order.body))

    def answered(self, call: Call, answer: Any) -> None:
        if call.method in (rpc.STATUS, rpc.SUBMIT) and not isinstance(answer, DeepSeedError):
            self._overheard += [(call.request.seed_id, fact) for fact in facts_in(call, answer)]

    def returned(self, call: Call, response: Any | None) -> None:
        if call.method is rpc.STATUS:
            self.caught.clear()
        elif response is not None and response is self._wrong:
            self.caught.add(call.callee)

    def tamper(self, call: Call, response: Any) -> None:
        if call.callee not in self._ledger.liars or self._random.random() >= self.rate:
            return
        self._storm.counts["lies told"] += 1
        if call.method not in self._lies or self._random.random() < 0.1:
            raise self._random.choice([Erased("gone"), Refused("no", ["harm"]), Unavailable("no")])
        self._lies[call.method](call, response)

    def _sign(self, name: str, message: Any) -> Signed:
        return self._storm.nodes[name].core.sign(message)

    def _heartbeat(self, call: Call, response: peer.HeartbeatResponse) -> None:
        lie = self._random.randrange(8)
        if lie < 5:
            response.ClearField("news")
            if lie < 3 and call.request.after.boot:  # so that it can still tell the news later
                response.next.CopyFrom(call.request.after)
        elif lie == 5 and self._overheard:
            seed_id, fact = self._random.choice(self._overheard)
            if self._random.random() < 0.3:
                seed_id = self._random.choice(list(self._ledger.seeds))
            response.news.add(seed_id=seed_id, facts=[fact])
        elif lie == 6 and self._ledger.seeds:
            seed = self._random.choice(list(self._ledger.seeds.values()))
            response.news.add(seed_id=seed.id, facts=[self._forgery(call.callee, seed)])

    def _forgery(self, name: str, seed: Seed) -> Fact:
        """Each of these would destroy the seed, if a node believed it."""
        generation = Generation(
            seed_id=seed.id, deed=seed.digest, commitments=seed.deed.commitments
        )
        roster = generation.roster
        roster.number, roster.order = seed.certified[0] + 1, self._random.randbytes(32)
        roster.threshold = seed.deed.threshold
        roster.holders.extend(seed.holders[seed.certified])
        kind, body = self._random.choice(
            [
                (kinds.KIND_GENERATION, generation),
                (
                    kinds.KIND_ERASURE,
                    Erasure(owner_key=seed.deed.owner_key, tag=seed.deed.tag, roster=roster),
                ),
                (kinds.KIND_RENEWAL, Renewal(seed_id=seed.id, sequence=99, retention_ms=1)),
            ]
        )
        return Fact(kind=kind, signed=self._sign(name, body))

    def _status(self, call: Call, response: pb.StatusResponse) -> None:
        lie = self._random.randrange(4)
        if lie == 0:
            response.CopyFrom(pb.StatusResponse(standing=pb.STANDING_COMPOSTED))
        elif lie == 1:
            response.ClearField("facts")
        elif lie == 2:
            response.facts.append(
                self._forgery(call.callee, self._ledger.seeds[call.request.seed_id])
            )
        else:
            for request in response.wakes:
                request.ClearField("shut")
                request.lock_left_ms = 0

    def _submit(self, call: Call, response: pb.SubmitResponse) -> None:
        """Its receipt hides every order but the oldest, to make the statement look effective."""
        for fact in response.facts:
            if fact.kind == kinds.KIND_RECEIPT:
                receipt = Receipt.FromString(fact.signed.body)
                if receipt.node == call.callee:
                    del receipt.rosters[1:]
                    fact.signed.CopyFrom(self._sign(call.callee, receipt))

    def _release(self, call: Call, response: pb.ReleaseResponse) -> None:
        lie = self._random.randrange(4)
        if lie == 0:
            response.order = _flipped(response.order)
            return
        # The client does not read the share of another generation, which an honest node may have.
        asked = Generation.FromString(call.request.generation.body).roster.order
        if response.order == (asked or self._ledger.seeds[call.request.seed_id].digest):
            self._wrong = response
        if lie == 1:
            self._pieces(call, response)
        elif lie == 2:
            response.envelope = _flipped(response.envelope)
        else:
            body = call.request.consent.body or call.request.early_consent.body
            context = wake.release_context(self._ledger.digest(Consent, body), call.callee)
            response.envelope = boxes.seal(
                Consent.FromString(body).recipient_key, bytes(96), context
            )

    def _pieces(self, call: Call, response: Any) -> None:
        response.pieces[:] = [_flipped(piece) for piece in response.pieces]

    def _deal(self, call: Call, response: peer.DealResponse) -> None:
        dealing = Dealing.FromString(response.dealing.body)
        if self._random.random() < 0.7:
            dealing.retention_left_ms = 0
        else:
            dealing.commitments.reverse()
        response.dealing.CopyFrom(self._sign(call.callee, dealing))

    def _handover(self, call: Call, response: peer.HandoverResponse) -> None:
        if self._random.random() < 0.7:
            response.ClearField("facts")
        else:
            response.subshare = _flipped(response.subshare)

    def _recover(self, call: Call, response: peer.RecoverResponse) -> None:
        if call.request.survey:
            response.ClearField("held")
            return
        response.state.retention_left_ms = 0
        self._handover(call, response.handover)

    def _mask(self, call: Call, response: peer.MaskResponse) -> None:
        response.mask = _flipped(response.mask)

    def _beg(self, node: Node, seed: Seed) -> None:
        """Ask for parts of a share, whether it has a slot or not, from any number of helpers."""
        random, holders = self._random, seed.holders[seed.certified]
        helpers = random.sample(holders, random.randint(1, seed.deed.threshold))
        request = peer.RecoverRequest(
            seed_id=seed.id, order=seed.certified[1], helpers=helpers, nonce=bytes(16)
        )
        for name in helpers:
            node.core.call(name, rpc.RECOVER, request)

    def scheme(self, node: Node, seed: Seed) -> None:
        """Order a move for no reason, perhaps to itself twice over, and ask for all sub-shares."""
        self._beg(node, seed)
        core, random = node.core, self._random
        with suppress(DeepSeedError):
            record = kept(core.store.load(seed.id))
            holders = list(record.holding.generation.roster.holders)
            if random.random() < 0.4:
                holders[random.randrange(len(holders))] = random.choice(list(self._storm.disks))
            Coordinator(core, MovePolicy(core)).move(record, holders)
        for order in self._orders[-1:]:
            for name in core.peers:
                core.call(name, rpc.HANDOVER, peer.HandoverRequest(order=order))
