"""Sealing straight to the holders. The outbox gets the seed only if one of them falls behind."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import BinaryIO

from governance.rules import deed
from seed import owning, sealing, spike
from seed.host import Host
from seed.outbox import Entry
from seed.payload import Decryption
from seed.upload import Upload, Wait
from seedwire import files
from seedwire.errors import Erased
from seedwire.layout import Manifest
from seedwire.secret import Secret


class _Spool:
    """The ciphertext, in case it is needed. It is synced only then, and a small one is not written."""

    def __init__(self, host: Host, seed_id: bytes, stack: ExitStack) -> None:
        self._host, self._seed_id, self._stack = host, seed_id, stack
        self._open: tuple[Entry, BinaryIO] | None = None

    def write(self, chunks: Iterable[bytes]) -> tuple[Entry, BinaryIO]:
        if self._open is None:
            entry = self._stack.enter_context(self._host.outbox.adding(self._seed_id))
            self._open = entry, self._stack.enter_context(entry.new_payload())
        files.stream(self._open[1], chunks)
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
        parcel.descriptor.CopyFrom(sealing.signed_descriptor(batch, draft.keys, host.network))
        if host.keyring.document != keyring:
            # Its guard was retired, or its kin dismissed, while we read. The holders have seen the
            # deed, and a liar could show it in place of a second one, so it must be another seed.
            entry, spooled = spool.write(batch.chunks)
            spooled.flush()
            manifest = deed.verify_descriptor(parcel.descriptor, upload.deed.body, host.network)
            seed_id = sealing.seal(host, _read_back(entry, draft, manifest), terms)
            spike.cover(host, seed_id, before.get(spike.LATEST))
            return seed_id, False
        upload.finish(batch.first, batch.pieces)
        if parcel.envelopes:
            entry, spooled = spool.write(batch.chunks)
            files.sync(spooled)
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


def _read_back(entry: Entry, draft: sealing.Draft, manifest: Manifest) -> Iterator[bytes]:
    layout, key = manifest.layout, Secret(draft.keys.payload_key)
    with entry.payload.open("rb") as file:
        chunks = (file.read(layout.chunk_size(index)) for index in range(layout.chunks))
        yield from Decryption(key, draft.seed_id, manifest).blocks(chunks)
