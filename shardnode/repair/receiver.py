"""Each next holder's part in a move, new or not: combine sub-shares, store the share, sign ready."""

from collections.abc import Sequence
from contextlib import ExitStack, suppress

from governance.rules.seeds import deed, generations, retention
from governance.rules.seeds.generations import rank
from seedwire.crypto import sharing
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.node_pb2 import STANDING_COMPOSTED
from seedwire.v1.peer_pb2 import HandoverRequest, HandoverResponse, InstallRequest, InstallResponse
from seedwire.v1.seed_pb2 import Dealing, Generation, Order
from seedwire.v1.signed_pb2 import KIND_DEED
from shardnode.custody import takeover
from shardnode.custody.record import OpenRecord, fragment_in, lacking
from shardnode.repair import rebuild
from shardnode.repair.errands import Errand, ask, write
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

MAX_UNCERTIFIED = 16


class _DealerFailed(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def install(core: Core, peer: str, request: InstallRequest) -> Errand[InstallResponse]:
    order = generations.verify_order(request.order, core.network)
    if order.body.coordinator != peer or core.name not in order.body.holders:
        raise Invalid("an order goes from its coordinator to its holders")
    if len(request.dealings) != order.body.parent.threshold:
        raise Invalid("a move takes exactly t dealings")
    slot = generations.slot_of(generations.ordered(order), core.name)
    dealers = [core.network.from_node(signed, Dealing).body.node for signed in request.dealings]
    try:
        handovers = yield from _fetch_handovers(order, dealers)
        stored = yield from _take_over_facts(order.body, handovers)
        parent = generations.named(stored.holding, order.body.parent.order)
        dealings = [
            generations.verify_dealing(signed, order, parent, core.network)
            for signed in request.dealings
        ]
        generation = generations.successor(order, parent, dealings)
        share = _combine(parent, slot, dealings, handovers)
    except _DealerFailed as failure:
        return InstallResponse(failed_dealer=failure.name)

    with ExitStack() as stack:
        is_lost = fragment_in(stored.holding, slot) is None
        fresh = (yield from rebuild.rebuilding(stack, core, stored, slot)) if is_lost else None

        def keep(record: OpenRecord) -> None:
            if fresh:
                record.add_fragment(*fresh)
            _store(record, order.body, generation, share, dealings)

        yield from write(stored.seed_id, keep)
    return InstallResponse(ready=core.sign(generation))


def _fetch_handovers(
    order: Verified[Order], dealers: Sequence[str]
) -> Errand[dict[str, HandoverResponse]]:
    """Fetch the sub-shares straight from each dealer, so the coordinator never sees one."""
    request = HandoverRequest(order=order.digest)
    calls = yield from ask(dealers, rpc.HANDOVER, request)
    handovers = {}
    for name, call in calls.items():
        try:
            handovers[name] = call.result()
        except DeepSeedError:
            raise _DealerFailed(name) from None
    return handovers


def _take_over_facts(order: Order, handovers: dict[str, HandoverResponse]) -> Errand[Record]:
    def take(record: OpenRecord) -> OpenRecord:
        if record.found and record.found.standing == STANDING_COMPOSTED:
            _revive(record, order, handovers)
        takeover.take(record, handovers)
        return record

    record = yield from write(order.seed_id, take)
    parent = generations.named(record.holding, order.parent.order)
    if (order.deed, order.parent) != (parent.deed, parent.roster):
        raise Unavailable("the order does not follow this node's newest generation")
    return record.stored


def _revive(record: OpenRecord, order: Order, handovers: dict[str, HandoverResponse]) -> None:
    """Compost is local. If t holders still keep the seed, this node may hold it again."""
    offered = [[f for f in each.facts if f.kind == KIND_DEED] for each in handovers.values()]
    if len(offered) == order.parent.threshold and all(offered):
        for fact, *_ in offered:
            with suppress(Corrupt, Invalid):
                terms = deed.verify(fact.signed, record.core.network)
                if (terms.seed_id, terms.digest) == (order.seed_id, order.deed):
                    record.begin(terms)
                    return


def _combine(
    parent: Generation,
    slot: int,
    dealings: Sequence[Dealing],
    handovers: dict[str, HandoverResponse],
) -> Share:
    subshares = {}
    for dealing in dealings:
        try:
            subshare = Share.from_bytes(slot, handovers[dealing.node].subshare)
            sharing.verify_share(subshare, tuple(dealing.commitments))
        except Corrupt:
            raise _DealerFailed(dealing.node) from None
        subshares[generations.slot_of(parent.roster, dealing.node)] = subshare
    return sharing.combine_subshares(subshares)


def _store(
    record: OpenRecord,
    order: Order,
    generation: Generation,
    share: Share,
    dealings: Sequence[Dealing],
) -> None:
    holding, roster = record.holding, generation.roster
    if rank(roster) <= rank(holding.generation.roster):
        raise Unavailable("a higher generation was certified meanwhile")
    for held in holding.shares:
        if held.generation.roster == roster:
            if held.generation != generation:
                raise Invalid("this node is already ready for other dealings of this order")
            held.on_hearsay = False
            return
    # A share that was signed for may yet be certified, so none is dropped to make room. Refreshes
    # count apart, so that they leave room to replace a holder, and no node uses up another's room.
    origin = order.coordinator, order.holders == order.parent.holders
    waiting = (each for each in holding.shares if each.generation != holding.generation)
    if sum((each.coordinator, each.is_refresh) == origin for each in waiting) >= MAX_UNCERTIFIED:
        raise Refused("this coordinator has left too many shares without a certificate", ["rate"])
    take_share(record, generation, share, dealings)
    holding.shares[-1].coordinator, holding.shares[-1].is_refresh = origin


def take_share(
    record: OpenRecord, generation: Generation, share: Share, dealings: Sequence[Dealing]
) -> None:
    """Store a verified share, with what those who gave it say of the seed."""
    holding = record.holding
    if fragment_in(holding, share.slot) is None:
        raise Unavailable("the fragment was dropped meanwhile")
    if not holding.shares:
        _take_retention(record.core, holding, dealings)
        if lacking(holding, record.core.name):
            holding.unsure_at = record.core.now().odometer  # it may have lost other shares too
    holding.opened_before |= any(dealing.opened for dealing in dealings)
    record.involve(generation.roster)
    record.add_share(generation, share)


def _take_retention(core: Core, holding: Holding, dealings: Sequence[Dealing]) -> None:
    """Take the longest retention of any dealer that saw our renewal, so none can shorten it."""
    terms, now = holding.retention, core.now()
    counts = [each.retention_left_ms for each in dealings if each.renewal == terms.renewal]
    if len(counts) < len(dealings):
        counts.append(retention.left(terms, now))  # those that remain may all be liars
    longest = core.network.longest_retention(holding.terms.charter_version)
    retention.restart(terms, min(max(counts), longest), now)
