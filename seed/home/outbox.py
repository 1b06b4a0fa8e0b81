"""The outbox: a folder for each seed, from the start of its seal until every holder has it.

It holds ciphertext, and shares that only the nodes can open. An entry's stage is the name of one
file, so each step is a rename, which needs no free space and which only one process can win:

    draft.json     The seal is under way. Removing this file stops it.
    fallback.json  It is ready for a live memory store, which has not gone dark yet.
    parcel.json    The seed is whole, and waits for delivery.

No holder can keep a seed before its entry is a parcel. So whatever is done to every seed finds
those under way here, and a killed seal leaves either nothing or a seed that `sync` delivers.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from seed.home import next_check
from seedwire import documents, files
from seedwire.errors import Erased
from seedwire.v1.files_pb2 import ParcelFile


class Entry:
    """One seed's folder. Its content is `payload`, or else the `frozen` files of a memory store."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seed_id = bytes.fromhex(folder.name)
        self.payload = folder / "payload"
        self.frozen = folder / "frozen"
        self.frozen_log = folder / "frozen-log"
        self.frozen_keys = folder / "frozen-keys.json"
        self.tethered_key = folder / "tethered-key"
        self.draft = folder / "draft.json"
        self.fallback = folder / "fallback.json"
        self._parcel = folder / "parcel.json"

    def exists(self) -> bool:
        """Whether the seed is whole, and waits for delivery."""
        return self._parcel.exists()

    def read(self) -> ParcelFile | None:
        """None unless the seed waits for delivery. It needs no lock."""
        return _read(self._parcel)

    def read_fallback(self) -> ParcelFile | None:
        return _read(self.fallback)

    def update(self, parcel: ParcelFile) -> None:
        documents.write(self._parcel, parcel, replace=True)

    def new_payload(self) -> BinaryIO:
        return open(self.payload, "wb", opener=partial(os.open, mode=0o600))

    def check_wanted(self) -> None:
        """Raises Erased if the seal has been stopped."""
        if not self.draft.exists():
            raise _stopped()

    def commit(self, parcel: ParcelFile, *, as_fallback: bool = False) -> None:
        """End the draft, durably. Raises Erased if the seal has been stopped."""
        try:
            with self.draft.open("r+b") as file:
                file.write(documents.dumps(parcel, indent=None).encode())
                files.sync(file)
            self.draft.rename(self.fallback if as_fallback else self._parcel)
            files.sync_folder(self.folder)
        except FileNotFoundError:
            raise _stopped() from None

    def take_frozen(self, store: Path, log: Path) -> None:
        """Move a closed store into this fallback, which makes it a parcel. It may be repeated."""
        if not self.fallback.exists():
            return
        # The file goes first: once it has moved, no process that closes it folds the log into it.
        for source, target in ((store, self.frozen), (log, self.frozen_log)):
            with suppress(FileNotFoundError):
                source.rename(target)
        self.make_parcel()

    def make_parcel(self) -> None:
        self.fallback.rename(self._parcel)
        files.sync_folder(self.folder)

    def remove(self) -> None:
        """The parcel goes first, so a crash leaves litter and never half a seed."""
        with suppress(FileNotFoundError):
            self._parcel.unlink()
            files.sync_folder(self.folder)
        with suppress(FileNotFoundError):
            self.fallback.unlink(missing_ok=True)
            files.shred(self.tethered_key)
            for path in self.folder.iterdir():
                path.unlink(missing_ok=True)
            self.folder.rmdir()


def _read(path: Path) -> ParcelFile | None:
    try:
        text = path.read_text(errors="replace")
    except FileNotFoundError:
        return None
    return documents.loads(text, ParcelFile, str(path))


def _stopped() -> Erased:
    return Erased("every seed was erased meanwhile, so nothing was sealed: seal it again")


class Outbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._emptied = folder.with_name("emptied")

    def entry(self, seed_id: bytes) -> Entry:
        return Entry(self._folder / seed_id.hex())

    def _all(self) -> list[Entry]:
        return [Entry(path) for path in sorted(self._folder.glob("[0-9a-f]" * 64))]

    @property
    def is_empty(self) -> bool:
        """If so the home has no live memory either, since that always has a fallback."""
        return not self._all()

    def note_emptied(self) -> None:
        """For an erasure. The note lasts until anything is added."""
        self._emptied.touch(0o600)

    @property
    def is_emptied(self) -> bool:
        return self._emptied.exists() and not (self.drafts() or self.fallbacks() or self.entries())

    def entries(self) -> list[Entry]:
        """The seeds that wait for delivery."""
        return [entry for entry in self._all() if entry.exists()]

    def drafts(self) -> list[Entry]:
        """The seals that are under way, or were killed. Read these before `entries`."""
        return [entry for entry in self._all() if entry.draft.exists()]

    def fallbacks(self) -> list[Entry]:
        return [entry for entry in self._all() if entry.fallback.exists()]

    @contextmanager
    def adding(self, seed_id: bytes) -> Iterator[Entry]:
        """A new, locked draft. It goes again unless the block commits it."""
        entry = self.entry(seed_id)
        with ExitStack() as stack:
            try:
                while True:
                    stack.close()
                    files.make_folder(entry.folder)
                    with suppress(FileNotFoundError):  # a sweep took it before we had locked it
                        stack.enter_context(files.locked(entry.folder))
                        entry.draft.touch(0o600)
                        break
                if (
                    self._emptied.exists()
                ):  # the nodes must hear that this home holds something again
                    self._emptied.unlink(missing_ok=True)
                    next_check.mark(self._folder.parent)
                yield entry
            finally:
                if not (entry.exists() or entry.fallback.exists()):
                    entry.remove()

    @contextmanager
    def claimed(self, seed_id: bytes, *, wait: bool) -> Iterator[Entry | None]:
        """The entry, locked. None if it is gone, or if another process has it and we do not wait."""
        entry = self.entry(seed_id)
        with ExitStack() as stack:
            try:
                ours = stack.enter_context(files.locked(entry.folder, wait=wait))
            except FileNotFoundError:
                ours = False
            yield entry if ours and entry.exists() else None

    def stop_drafts(self) -> None:
        """Make every seal that is under way fail, unless it has committed already."""
        for _ in range(2):  # one that starts anew under a changed keyring has a second draft
            for entry in self.drafts():
                entry.draft.unlink(missing_ok=True)
        self.sweep()

    def remove_all(self) -> None:
        """Fallbacks too. It waits for deliveries under way, so that none ends after it."""
        self.stop_drafts()
        for entry in self._all():
            if not (entry.exists() or entry.fallback.exists()):
                continue  # a seal that has been stopped may wait for its source for ever
            with suppress(FileNotFoundError), files.locked(entry.folder):
                entry.remove()

    def sweep(self) -> None:
        """Remove what a killed seal left behind. It never reported success."""
        for entry in self._all():
            with suppress(FileNotFoundError), files.locked(entry.folder, wait=False) as ours:
                # In this order, because a fallback can become a parcel at any moment.
                if ours and not (entry.fallback.exists() or entry.exists()):
                    entry.remove()
