"""The dealer's part in a move: check the order, record it, and deal sub-shares of one's share."""

from dataclasses import dataclass

from governance.rules.seeds import generations, retention
from seedwire.crypto import sharing
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import Verified
from seedwire.durations import MINUTE
from seedwire.errors import Invalid, Refused, Unavailable
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.peer_pb2 import DealRequest, DealResponse, HandoverRequest, HandoverResponse
from seedwire.v1.seed_pb2 import Dealing, Generation, Order
from shardnode.custody import takeover
from shardnode.custody.record import OpenRecord, kept, read_share
from shardnode.repair.errands import Errand, write
from shardnode.repair.policy import MovePolicy
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_KEPT_FOR = 2 * MINUTE
_FREE_ORDERS = 6  # enough to find t honest dealers; after these each wait doubles


@dataclass(frozen=True, repr=False)
class _Dealt:
    """Sub-shares stay in memory only, and not for long."""

    seed_id: bytes
    subshares: dict[str, Share]
    dealt_at: int


def state_of(core: Core, holding: Holding) -> Dealing:
    """What a node that gets a share must be told, and no signed fact says."""
    return Dealing(
        node=core.name,
        retention_left_ms=retention.left(holding.retention, core.now()),
        renewal=holding.retention.renewal,
        opened=holding.released or holding.opened_before,
    )


def hand_over(core: Core, record: Record, part: Share) -> HandoverResponse:
    """A part of another node's share never leaves without the seed's facts. Call under the lock."""
    response = takeover.offer(core, record)
    response.subshare = part.to_bytes()
    return response


class Dealer:
    def __init__(self, core: Core, policy: MovePolicy) -> None:
        self._core, self._policy = core, policy
        self._dealt: dict[bytes, _Dealt] = {}

    def deal(self, peer: str, request: DealRequest) -> Errand[DealResponse]:
        core = self._core
        order = generations.verify_order(request.order, core.network)
        if order.body.coordinator != peer:
            raise Invalid("an order comes from its coordinator")

        def accept(record: OpenRecord) -> tuple[Holding, Generation, Share]:
            holding = record.holding
            parent = generations.named(holding, order.body.parent.order)
            if (order.body.deed, order.body.parent) != (parent.deed, parent.roster):
                raise Unavailable("the order does not follow this node's newest generation")
            if not core.is_current(parent.roster):
                raise Unavailable("this node has not caught up with its peers")
            share = read_share(core, record.stored, parent)
            self._policy.check(record.stored, order.body)
            self._count(holding, order)
            # On disk before any sub-share exists, so that an erasure receipt will name this order.
            record.involve(generations.ordered(order))
            return holding, parent, share

        holding, parent, share = yield from write(order.body.seed_id, accept)
        commitments, subshares = sharing.deal(
            share.value, parent.roster.threshold, len(order.body.holders), blind=share.blind
        )
        by_holder = dict(zip(order.body.holders, subshares, strict=True))
        self._dealt[order.digest] = _Dealt(parent.seed_id, by_holder, core.now().odometer)
        dealing = state_of(core, holding)
        dealing.order, dealing.commitments[:] = order.digest, commitments
        return DealResponse(dealing=core.sign(dealing))

    def _count(self, holding: Holding, order: Verified[Order]) -> None:
        """Each unfinished order leaves shares that no time-out may remove, so orders are rationed."""
        coordinator, parameters = order.body.coordinator, self._core.parameters
        now = self._core.now().odometer
        tally = next((each for each in holding.orders if each.coordinator == coordinator), None)
        tally = tally or holding.orders.add(coordinator=coordinator)
        if tally.last_order == order.digest:
            raise Invalid("this node has already dealt for this order")
        if tally.count >= _FREE_ORDERS:
            wait = parameters.heartbeat_ms << min(tally.count - _FREE_ORDERS, 32)
            if now < tally.last_at + min(wait, parameters.repair_after_ms):
                raise Refused("this coordinator has sent too many orders: wait", ["rate"])
        tally.count, tally.last_at, tally.last_order = tally.count + 1, now, order.digest

    def handover(self, peer: str, request: HandoverRequest) -> HandoverResponse:
        core = self._core
        dealt = self._dealt.get(request.order)
        if dealt is None or peer not in dealt.subshares:
            raise Invalid("this node has no sub-share for the caller under that order")
        with core.db.locked():
            return hand_over(core, kept(core.store.load(dealt.seed_id)), dealt.subshares[peer])

    def drop_stale(self) -> None:
        now = self._core.now().odometer
        for order, dealt in self._dealt.copy().items():
            if now - dealt.dealt_at > _KEPT_FOR:
                self._dealt.pop(order, None)
