"""The one way in which a seed is made, whether of a file, a checkpoint or a memory going dark.

Each begins as a draft in the outbox, where a Harm Spike or an erase-all finds it, and is committed
there before any holder can keep it. `seal` reads its content at once. `prepare` leaves the content
to come, for a memory store that is still live.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from governance.rules.seeds import deed
from seed.custody import deliver, spike, status
from seed.custody.deliver import Delivered
from seed.custody.draft import Draft, Terms, signed_descriptor
from seed.holders import attachment, check_in, search, sending
from seed.holders.upload import Upload
from seed.home.host import Host
from seed.home.outbox import Entry
from seed.keys.payload import Decryption
from seed.results import Progress
from seed.warning import warn
from seedwire import documents, files
from seedwire.crypto.secret import Secret
from seedwire.durations import HOUR
from seedwire.errors import Corrupt, Erased, Unavailable
from seedwire.v1.files_pb2 import ParcelFile

Began = Callable[[Draft], None]


def seal(
    host: Host,
    blocks: Iterable[bytes],
    terms: Terms,
    *,
    began: Began | None = None,
    progress: Progress | None = None,
) -> tuple[bytes, str]:
    """Seal content into the outbox, offer it to the holders, and return the seed's id and state.

    `began` is called when a draft is in the outbox, before anything is read.
    """
    host.reload()
    check_in_first(host)
    with suppress(Corrupt, Unavailable):
        search.refill_catalogue(host)  # or the seed could repeat a tag, which links it to another
    seed_id, settled = _seal(host, blocks, terms, began or (lambda _: None), progress)
    if settled and settled.state != "placed":
        deliver.warn_not_placed(host, settled)
    state = settled.state if settled else deliver.first_try(host, seed_id, progress)
    if state != "placed":
        host.events.ask_again(seed_id)
    sending.flush(host, seed_id)  # a Harm Spike during the seal has left its statements queued
    spike.resume(host)  # or, if the disk would not take them, has left them owed
    if state != "dark":
        attachment.report(host, in_background=True)
    if host.is_gone(seed_id):
        raise Erased("the seed was erased as it was being sealed: seal it again")
    return seed_id, state


def check_in_first(host: Host) -> None:
    """Before a seal that has time for it: get what news could change where the shares go."""
    check_in.check_in_if_stale(host)
    if host.has_spare_nodes:  # then it matters which of them answer
        check_in.check_in_if_due(host)


def _seal(
    host: Host, blocks: Iterable[bytes], terms: Terms, began: Began, progress: Progress | None
) -> tuple[bytes, Delivered | None]:
    """The steps of "Sealing" in docs/protocol.md. Returns the id, and how far the seed has got.

    That is None if a second try might get it further.
    """
    draft = Draft(host, terms)  # step 1
    with host.outbox.adding(draft.seed_id) as entry:
        began(draft)
        batches = draft.batches(blocks)  # step 3, which goes on as the batches are taken
        batch = next(batches)
        index, may_show_early = host.catalogue.take_index()
        parcel = draft.parcel(index)  # steps 2 and 4 to 6
        upload = Upload(host, parcel)
        with entry.new_payload() as spool:
            # All batches but the last go out as they are read, while the link keeps up. Alone, they
            # are of no use to a holder.
            while batch.descriptor is None:
                entry.check_wanted()
                if may_show_early:
                    upload.offer(batch.first, batch.pieces)
                files.stream(spool, batch.chunks)
                batch = next(batches)
            files.stream(spool, batch.chunks)
            files.sync(spool)
        parcel.descriptor.CopyFrom(signed_descriptor(batch, draft.keys, host.network))
        if host.keyring.document != draft.keyring.document:
            return _seal_anew(host, entry, draft, parcel, terms, began, progress)
        # Step 7 ends with the last batch, which leaves only once the seed is safe in the outbox.
        entry.commit(parcel)
        deliver.list_seed(host, entry, parcel, ask_in=HOUR)  # its holders are about to answer
        if upload.has_lapsed:
            upload = Upload(host, parcel)
        if upload.next_chunk == batch.first:
            deliver.conclude(host, entry, parcel, upload, batch)
        else:
            with suppress(OSError):  # the second try meets it again, and tells of it
                deliver.send_rest(host, entry, parcel, upload, progress)
    if host.keyring.document != draft.keyring.document:
        warn(
            "the keyring changed as this seal ended, and the seed may have the old guard, kin or "
            "heirs: repeat the command that changed it"
        )
    host.nodes.catch_up(upload.editions)
    if not upload.silent.issuperset(parcel.envelopes):
        return draft.seed_id, None
    return draft.seed_id, Delivered(status.of_parcel(parcel), upload.failures.why())


def _seal_anew(
    host: Host,
    entry: Entry,
    draft: Draft,
    parcel: ParcelFile,
    terms: Terms,
    began: Began,
    progress: Progress | None,
) -> tuple[bytes, Delivered | None]:
    """Start again, since the guard was retired or kin were dismissed while the source was read.

    The holders may have seen the deed, and a liar could show it in place of a second one. So the
    content is read back from the spool and sealed under another id.
    """

    def began_anew(successor: Draft) -> None:
        entry.check_wanted()
        began(successor)

    blocks = _read_back(host, entry, draft, parcel)
    seed_id, settled = _seal(host, blocks, terms, began_anew, progress)
    if host.catalogue.queued(draft.seed_id):  # a Harm Spike held the first draft
        spike.hold_and_revoke(host, [seed_id])
    return seed_id, settled


def _read_back(host: Host, entry: Entry, draft: Draft, parcel: ParcelFile) -> Iterator[bytes]:
    terms = deed.authenticate(parcel.deed, host.network).body
    manifest = deed.verify_descriptor(parcel.descriptor, terms, host.network)
    layout, key = manifest.layout, Secret(draft.keys.payload_key)
    with entry.payload.open("rb") as file:
        chunks = (file.read(layout.chunk_size(index)) for index in range(layout.chunks))
        yield from Decryption(key, draft.seed_id, manifest).blocks(chunks)


def prepare(host: Host, terms: Terms, *, index: int | None = None) -> Draft:
    """Make a fallback: a seed that lacks only its store. `index` is a tag to use again."""
    draft = Draft(host, terms)
    if index is None:
        index = 0  # a repeated tag links two seeds, which is better than memory that stays live
        with suppress(Corrupt, Unavailable):
            index, _ = host.catalogue.take_index()
    with host.outbox.adding(draft.seed_id) as entry:
        documents.write(entry.frozen_keys, draft.keys)
        entry.commit(draft.parcel(index), as_fallback=True)
    return draft


def deal_again(host: Host, draft: Draft) -> None:
    """For a store that has just gone dark with no recent news of the network.

    Its holders may have gone since, or have dropped the keys that its shares are sealed to. So
    check in, and make the parcel anew, unless a delivery has shown its deed to any node.
    """
    if not host.time.read().is_check_due:
        return
    with host.outbox.claimed(draft.seed_id, wait=False) as entry:
        parcel = entry.read() if entry else None
        is_shown = False
        with suppress(Corrupt, Unavailable):
            is_shown = draft.seed_id in host.catalogue.seeds(draft.seed_id.hex())
        if entry and parcel and not is_shown and check_in.check_in(host):
            entry.update(draft.brought_up_to_date().parcel(parcel.tag_index))
