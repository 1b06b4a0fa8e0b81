"""Delivering a seed from the outbox to its holders."""

import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass

from governance.rules.seeds import deed
from seed.custody import status
from seed.custody.draft import signed_descriptor
from seed.files import frozen
from seed.holders import check_in
from seed.holders.survey import Survey
from seed.holders.upload import Upload
from seed.home.host import Host
from seed.home.outbox import Entry
from seed.keys import payload
from seed.keys.payload import Batch
from seed.results import Progress
from seed.warning import warn
from seedwire import documents
from seedwire.coding.layout import CHUNK, TAG, padded_size
from seedwire.coding.stripe import Stripe
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Erased, Unavailable
from seedwire.v1.files_pb2 import FrozenKeysFile, ParcelFile
from seedwire.v1.seed_pb2 import Descriptor


@dataclass(frozen=True)
class Delivered:
    state: str
    problem: str = ""
    """Why the rest of the holders have not acknowledged."""


def first_try(host: Host, seed_id: bytes, progress: Progress | None = None) -> str:
    """A new seed's state after one try. It is safe in the outbox, so a failure is only a warning."""
    started = time.monotonic()
    try:
        delivered = deliver(host, seed_id, progress=progress)
        # A break-glass rotation replaces every pinned certificate at once.
        if delivered and delivered.state == "dark" and host.nodes.probe_after_failure(started):
            delivered = deliver(host, seed_id, progress=progress)
    except (OSError, Unavailable) as error:
        delivered = Delivered("dark", str(error))
    if delivered is None:  # another process has delivered it, or erased it
        survey = Survey(host, seed_id)
        if survey.gone or host.is_gone(seed_id):
            raise Erased("the seed has been erased meanwhile")
        return status.state(host, survey)
    if delivered.state != "placed":
        warn_not_placed(host, delivered)
    return delivered.state


def warn_not_placed(host: Host, delivered: Delivered) -> None:
    step = check_in.obstacle(host) or "`deepseed sync` delivers the rest"
    warn(f"the seed is {delivered.state} ({delivered.problem}): {step}")


def deliver(
    host: Host,
    seed_id: bytes,
    *,
    patient: bool = False,
    wait: bool = True,
    progress: Progress | None = None,
) -> Delivered | None:
    """None if the seed is not in the outbox, or if another process has it and we do not `wait`.

    If `patient`, slow holders are waited for.
    """
    with host.outbox.claimed(seed_id, wait=wait) as entry:
        parcel = entry.read() if entry else None
        if entry is None or parcel is None:
            return None
        list_seed(host, entry, parcel)
        run = Upload(host, parcel, patient=patient)
        send_rest(host, entry, parcel, run, progress)
        if host.nodes.catch_up(run.editions) and parcel.envelopes:  # a holder may have a new card
            run = Upload(host, parcel, patient=patient)
            send_rest(host, entry, parcel, run, progress)
    return Delivered(status.of_parcel(parcel), run.failures.why())


def list_seed(host: Host, entry: Entry, parcel: ParcelFile, *, ask_in: int = 0) -> None:
    """Put the seed in the catalogue. If the disk refuses, a search finds it by its tag later.

    Unless there is news of it, the nodes are first asked about it after `ask_in`.
    """
    with suppress(Corrupt, Unavailable):
        if entry.seed_id not in host.catalogue.seeds(entry.seed_id.hex()):
            index = parcel.tag_index if parcel.HasField("tag_index") else None
            host.catalogue.add(entry.seed_id, index, parcel.deed)
            # From now on the bulletin is read for it.
            if ask_in:
                host.events.ask_in(entry.seed_id, ask_in)
            else:
                host.events.ask_again(entry.seed_id)


def conclude(host: Host, entry: Entry, parcel: ParcelFile, upload: Upload, last: Batch) -> None:
    """Send the last batch, with the statements that wait, and record who has acknowledged."""
    statements, waiting = [], set(parcel.envelopes)
    with suppress(Corrupt, Unavailable):
        statements = [fact for _, fact in host.catalogue.queued(entry.seed_id)]
    upload.finish(last.first, last.pieces, statements)
    with suppress(OSError):  # then it is offered again, and acknowledged again
        if not parcel.envelopes:
            entry.remove()
            list_seed(host, entry, parcel)  # on a full disk there is room only now
        elif len(parcel.envelopes) < len(waiting) and entry.exists():
            entry.update(parcel)
    host.note_silent(upload.failures.failed, answered=waiting - set(parcel.envelopes))


def send_rest(
    host: Host, entry: Entry, parcel: ParcelFile, upload: Upload, progress: Progress | None
) -> None:
    """Read from the outbox whatever the upload has not sent, and conclude it."""
    is_spooled = parcel.HasField("descriptor") and entry.payload.exists()
    read = _spooled if is_spooled else _frozen
    total = padded_size((entry.payload if is_spooled else entry.frozen).stat().st_size)
    with closing(read(host, entry, parcel, upload)) as batches:
        for batch in batches:
            if batch.descriptor is None:
                upload.send(batch.first, batch.pieces)
            else:
                conclude(host, entry, parcel, upload, batch)
            if progress:
                done = (batch.first + len(batch.chunks)) * CHUNK
                progress("delivering", total if batch.descriptor else min(done, total), total)
            if upload.is_hopeless:
                break


def _spooled(
    host: Host, entry: Entry, parcel: ParcelFile, upload: Upload
) -> Generator[Batch, None, None]:
    terms = upload.deed.body
    layout = deed.verify_descriptor(parcel.descriptor, terms, host.network).layout
    stripe = Stripe(layout.threshold, len(terms.holders))
    with entry.payload.open("rb") as file:
        file.seek(upload.next_chunk * (CHUNK + TAG))
        for batch in layout.batches()[upload.next_chunk // layout.threshold :]:
            chunks = [file.read(layout.chunk_size(index)) for index in batch]
            if [len(chunk) for chunk in chunks] != [layout.chunk_size(i) for i in batch]:
                raise Corrupt(f"{entry.payload} is cut short: seal its source again")
            is_last = batch.stop >= layout.chunks
            descriptor = Descriptor.FromString(parcel.descriptor.body) if is_last else None
            yield Batch(batch.start, chunks, list(map(stripe.encode, chunks)), descriptor)


def _frozen(
    host: Host, entry: Entry, parcel: ParcelFile, upload: Upload
) -> Generator[Batch, None, None]:
    """A store is encrypted anew for each attempt, so that it needs no second copy on the disk."""
    keys, terms = documents.read(entry.frozen_keys, FrozenKeysFile), upload.deed.body
    stripe = Stripe(terms.threshold, len(terms.holders))
    with closing(frozen.blocks(entry.frozen, entry.frozen_log)) as blocks:
        for batch in payload.encrypt(blocks, Secret(keys.payload_key), entry.seed_id, stripe):
            if batch.descriptor is not None:
                descriptor = signed_descriptor(batch, keys, host.network)
                if parcel.HasField("descriptor") and parcel.descriptor != descriptor:
                    raise Corrupt(f"{entry.frozen} has changed since some holders took it")
                parcel.descriptor.CopyFrom(descriptor)
            yield batch
