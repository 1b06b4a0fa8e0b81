"""Rebuilding a fragment from t others. They are ciphertext, so no key is involved."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from governance.rules.seeds import deed, generations
from seedwire.coding.layout import Manifest
from seedwire.coding.stripe import Stripe
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.holding_pb2 import HeldFragment
from seedwire.v1.peer_pb2 import PiecesRequest, PiecesResponse
from seedwire.v1.signed_pb2 import Signed
from shardnode.custody.record import fragment_in, kept, read_descriptor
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
    roster, live = record.holding.generation.roster, core.live()
    places = (
        (name, place)
        for generation in generations.usable(record.holding)
        for place, name in enumerate(generation.roster.holders, 1)
    )
    sources = [source for source in dict.fromkeys(places) if source[0] in live]
    descriptor, manifest = _descriptor(core, record, [name for name, _ in sources])
    layout = manifest.layout
    stripe = Stripe(roster.threshold, len(roster.holders))
    size = layout.padded_size // roster.threshold
    if fragment_in(record.holding, slot):  # the quota already counts the one that this replaces
        core.check_disk(size)
    else:
        core.check_quota(size=size)
    fragment = core.fragments.begin(slot)
    fragment.padded_size = layout.padded_size
    try:
        for batch in layout.batches():
            found = _collect(core, record, manifest, batch, sources)
            chunks = (
                stripe.decode(
                    {s: pieces[i] for s, pieces in found.items()}, layout.chunk_size(chunk)
                )
                for i, chunk in enumerate(batch)
            )
            own = manifest.check(batch, slot, [stripe.encode(chunk)[slot - 1] for chunk in chunks])
            core.fragments.write(fragment, roster.threshold, batch.start, own)
        core.fragments.sync(fragment)
        yield fragment, descriptor
    finally:
        core.fragments.end(fragment, kept=core.store.has_fragment(fragment.file))


def _descriptor(core: Core, record: Record, sources: Sequence[str]) -> tuple[Signed, Manifest]:
    terms = record.holding.terms
    if own := read_descriptor(core, record):
        return own, deed.verify_descriptor(own, terms, core.network)
    request = PiecesRequest(seed_id=record.seed_id, descriptor=True)
    for name in sources:
        with suppress(DeepSeedError):
            signed = core.call(name, rpc.PIECES, request).result().descriptor
            return signed, deed.verify_descriptor(signed, terms, core.network)
    raise Unavailable("no holder gave the seed's descriptor")


def _collect(
    core: Core, record: Record, manifest: Manifest, batch: range, sources: list[tuple[str, int]]
) -> dict[int, list[bytes]]:
    """t holders' checked pieces of one batch, by slot. A source that fails moves to the back."""
    roster = record.holding.generation.roster
    found: dict[int, list[bytes]] = {}
    damaged: set[int] = set()
    for name, slot in list(sources):
        request = PiecesRequest(seed_id=record.seed_id, slot=slot, first_chunk=batch.start)
        try:
            found[slot] = manifest.check(
                batch, slot, core.call(name, rpc.PIECES, request).result().pieces
            )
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
