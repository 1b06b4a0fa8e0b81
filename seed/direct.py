"""Sealing straight to the holders. The outbox gets the seed only if one of them falls behind."""

import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from typing import BinaryIO

from seed import owning, sealing, spike
from seed.host import Host
from seed.outbox import Entry
from seed.upload import Upload, Wait
from seedwire import files
from seedwire.errors import Erased


class _Spool:
    """The ciphertext, in case it is needed. It is synced only then, and a small one is not written."""

    def __init__(self, host: Host, seed_id: bytes, stack: ExitStack) -> None:
        self._host, self._seed_id, self._stack = host, seed_id, stack
        self._open: tuple[Entry, BinaryIO] | None = None

    def write(self, chunks: Iterable[bytes]) -> tuple[Entry, BinaryIO]:
        if self._open is None:
            entry = self._stack.enter_context(self._host.outbox.adding(self._seed_id))
            self._open = entry, self._stack.enter_context(entry.new_payload())
        self._open[1].writelines(chunks)
        return self._open


def seal(host: Host, blocks: Iterable[bytes], terms: sealing.Terms) -> tuple[bytes, bool]:
    """The seed's id, and whether every holder has acknowledged. If not, it is synced in the outbox."""
    draft, keyring = sealing.Draft(host, terms), host.keyring.document
    # Until the seed is listed, nothing that is done to every seed can find it.
    before = host.catalogue.settings()
    batches = draft.batches(blocks)
    batch = next(batches)
    index = host.catalogue.take_index()
    parcel = draft.parcel(index)
    upload = Upload(host, parcel, Wait.FOR_NONE)
    with ExitStack() as stack:
        spool = _Spool(host, draft.seed_id, stack)
        while batch.descriptor is None:
            upload.send(batch.first, batch.pieces)
            spool.write(batch.chunks)
            batch = next(batches)
        if host.catalogue.setting(owning.ERASE_ALL) != before.get(owning.ERASE_ALL):
            raise Erased("every seed was erased meanwhile, so nothing was sealed: seal it again")
        if host.keyring.document != keyring:
            # Its guard was retired, or its kin dismissed, while we read. No node has kept that deed.
            keyring = host.keyring.document
            parcel = draft.parcel(index)
            upload.active.clear()
        parcel.descriptor.CopyFrom(sealing.signed_descriptor(batch, draft.keys, host.network))
        upload.finish(batch.first, batch.pieces)
        if parcel.envelopes:
            entry, payload = spool.write(batch.chunks)
            files.sync(payload)
            entry.write(parcel)
    sealing.catalogue(host, draft.seed_id, index, parcel)
    spike.cover(host, draft.seed_id, before.get(spike.LATEST))
    if host.keyring.document != keyring:
        warnings.warn(
            "the keyring changed as this seal ended, and the seed may have the old guard, kin or "
            "heirs: repeat the command that changed it",
            stacklevel=4,
        )
    host.nodes.catch_up(upload.editions)
    return draft.seed_id, not parcel.envelopes
