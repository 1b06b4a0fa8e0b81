"""Rebuilding a fragment from t others. They are ciphertext, so no key is involved."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

from governance.rules.seeds import deed, generations
from seedwire.coding.layout import Manifest
from seedwire.coding.stripe import Stripe
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.holding_pb2 import HeldFragment
from seedwire.v1.peer_pb2 import PiecesRequest, PiecesResponse
from seedwire.v1.signed_pb2 import Signed
from shardnode.custody.record import fragment_in, kept, read_descriptor
from shardnode.repair.errands import Errand, alone, ask
from shardnode.state.core import Core
from shardnode.storage.seeds import Record


def serve_pieces(core: Core, request: PiecesRequest) -> PiecesResponse:
    record = kept(core.store.load(request.seed_id))
    if request.descriptor:
        return PiecesResponse(descriptor=read_descriptor(core, record))
    fragment = fragment_in(record.holding, request.slot)
    if fragment is None:
        raise Invalid("this node does not hold that fragment")
    threshold = record.holding.terms.threshold
    return PiecesResponse(pieces=core.fragments.read(fragment, threshold, request.first_chunk))


@contextmanager
def rebuilt(core: Core, record: Record, slot: int) -> Iterator[tuple[HeldFragment, Signed]]:
    """A synced fragment and its descriptor. The file goes again unless the block records it."""
    with ExitStack() as stack:
        yield alone(core, rebuilding(stack, core, record, slot))


def rebuilding(
    stack: ExitStack, core: Core, record: Record, slot: int
) -> Errand[tuple[HeldFragment, Signed]]:
    """As `rebuilt`. The file goes again unless it is recorded when `stack` closes."""
    roster, live = record.holding.generation.roster, core.live()
    places = (
        (name, place)
        for generation in generations.usable(record.holding)
        for place, name in enumerate(generation.roster.holders, 1)
    )
    sources = [source for source in dict.fromkeys(places) if source[0] in live]
    descriptor, manifest = yield from _descriptor(core, record, [name for name, _ in sources])
    layout = manifest.layout
    stripe = Stripe(roster.threshold, len(roster.holders))
    size = layout.padded_size // roster.threshold
    if fragment_in(record.holding, slot):  # the quota already counts the one that this replaces
        core.check_disk(size)
    else:
        core.check_quota(size=size)
    fragment = core.fragments.begin(slot)
    fragment.padded_size = layout.padded_size
    stack.callback(
        lambda: core.fragments.end(fragment, kept=core.store.has_fragment(fragment.file))
    )
    for batch in layout.batches():
        found = yield from _collect(record, manifest, batch, sources)
        chunks = (
            stripe.decode({s: pieces[i] for s, pieces in found.items()}, layout.chunk_size(chunk))
            for i, chunk in enumerate(batch)
        )
        own = manifest.check(batch, slot, [stripe.encode(chunk)[slot - 1] for chunk in chunks])
        core.fragments.write(fragment, roster.threshold, batch.start, own)
    core.fragments.sync(fragment)
    return fragment, descriptor


def _descriptor(
    core: Core, record: Record, sources: Sequence[str]
) -> Errand[tuple[Signed, Manifest]]:
    terms = record.holding.terms
    if own := read_descriptor(core, record):
        return own, deed.verify_descriptor(own, terms, core.network)
    request = PiecesRequest(seed_id=record.seed_id, descriptor=True)
    for name in sources:
        calls = yield from ask([name], rpc.PIECES, request)
        with suppress(DeepSeedError):
            signed = calls[name].result().descriptor
            return signed, deed.verify_descriptor(signed, terms, core.network)
    raise Unavailable("no holder gave the seed's descriptor")


def _collect(
    record: Record, manifest: Manifest, batch: range, sources: list[tuple[str, int]]
) -> Errand[dict[int, list[bytes]]]:
    """t holders' checked pieces of one batch, by slot. A source that fails moves to the back."""
    roster = record.holding.generation.roster
    found: dict[int, list[bytes]] = {}
    damaged: set[int] = set()
    for name, slot in list(sources):
        request = PiecesRequest(seed_id=record.seed_id, slot=slot, first_chunk=batch.start)
        calls = yield from ask([name], rpc.PIECES, request)
        try:
            found[slot] = manifest.check(batch, slot, calls[name].result().pieces)
        except DeepSeedError as error:
            if isinstance(error, Corrupt):
                damaged.add(slot)
            sources.remove((name, slot))
            sources.append((name, slot))
        if len(found) == roster.threshold:
            return found
    if len(roster.holders) - len(damaged - found.keys()) < roster.threshold:
        raise Corrupt("fewer than t holders have sound pieces")
    raise Unavailable("too few holders gave their pieces: try again when more of them answer")
