"""Delivering a seed from the outbox to its holders."""

from contextlib import suppress
from dataclasses import dataclass

from governance.rules import deed
from seed import sealing
from seed.host import Host
from seed.outbox import Entry
from seed.results import Progress
from seed.upload import Upload, Wait
from seedwire.errors import Corrupt
from seedwire.layout import CHUNK
from seedwire.stripe import Stripe
from seedwire.v1.files_pb2 import ParcelFile


@dataclass(frozen=True)
class Delivered:
    state: str
    problem: str = ""
    """Why the rest of the holders have not acknowledged."""


def state(holding: int, threshold: int, holders: int) -> str:
    return "placed" if holding >= holders else "degraded" if holding >= threshold else "dark"


def deliver(
    host: Host, seed_id: bytes, *, patient: bool = False, progress: Progress | None = None
) -> Delivered | None:
    """None if the seed is not in the outbox. If `patient`, slow holders are waited for."""
    with host.outbox.claimed(seed_id, wait=True) as entry:
        if entry is None:
            return None
        parcel = sealing.finish(entry, host.network)
        if seed_id not in host.catalogue.seeds(seed_id.hex()):
            host.catalogue.add(seed_id, None, parcel.deed)
        waiting = len(parcel.envelopes)
        run = _attempt(host, entry, parcel, patient, progress)
        if host.nodes.catch_up(run.editions) and parcel.envelopes:
            run = _attempt(host, entry, parcel, patient, progress)  # a holder may have a new card
        if not parcel.envelopes:
            entry.remove()
        elif len(parcel.envelopes) < waiting:
            with suppress(OSError):  # then it is offered again, and acknowledged again
                entry.write(parcel)
    terms = run.deed.body
    held = len(terms.holders) - len(parcel.envelopes)
    return Delivered(state(held, terms.threshold, len(terms.holders)), run.failures.why())


def _attempt(
    host: Host, entry: Entry, parcel: ParcelFile, patient: bool, progress: Progress | None
) -> Upload:
    upload = Upload(host, parcel, Wait.FOR_ALL if patient else Wait.FOR_ENOUGH)
    terms = upload.deed.body
    layout = deed.verify_descriptor(parcel.descriptor, terms, host.network).layout
    stripe = Stripe(layout.threshold, len(terms.holders))
    with entry.payload.open("rb") as file:
        for batch in layout.batches():
            chunks = [file.read(layout.chunk_size(index)) for index in batch]
            if [len(chunk) for chunk in chunks] != [layout.chunk_size(i) for i in batch]:
                raise Corrupt(f"{entry.payload} is cut short: seal its source again")
            pieces = [stripe.encode(chunk) for chunk in chunks]
            if batch.stop < layout.chunks:
                upload.send(batch.start, pieces)
            else:
                waiting = [fact for _, fact in host.catalogue.queued(entry.seed_id)]
                upload.finish(batch.start, pieces, waiting)
            if progress:
                total = layout.padded_size
                progress("delivering", min(batch.stop * CHUNK, total), total)
            if not upload.active:
                break
    return upload
