"""The outbox: a folder for each seed that not every holder has acknowledged.

It holds ciphertext, and shares that only the nodes can open. A seed is in it once its parcel is.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from seedwire import documents, files
from seedwire.v1.files_pb2 import ParcelFile


class Entry:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.seed_id = bytes.fromhex(folder.name)
        self.payload = folder / "payload"
        self.frozen = folder / "frozen"
        """A memory store that has gone dark and is not yet coded. Its keys lie in `frozen_keys`."""
        self.frozen_keys = folder / "frozen-keys.json"
        self._parcel = folder / "parcel.json"

    def exists(self) -> bool:
        return self._parcel.exists()

    def read(self) -> ParcelFile:
        return documents.read(self._parcel, ParcelFile)

    def write(self, parcel: ParcelFile) -> None:
        documents.write(self._parcel, parcel, replace=True)

    def new_payload(self) -> BinaryIO:
        return open(self.payload, "wb", opener=partial(os.open, mode=0o600))

    def remove(self) -> None:
        """The parcel goes first, so a crash leaves litter and never half a seed."""
        self._parcel.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            if self.payload.exists() or self.frozen.exists():
                files.sync_folder(self.folder)
            files.shred(self.frozen_keys)
            shutil.rmtree(self.folder)


class Outbox:
    def __init__(self, folder: Path) -> None:
        self._folder = files.make_folder(folder)

    def entry(self, seed_id: bytes) -> Entry:
        return Entry(self._folder / seed_id.hex())

    def _all(self) -> list[Entry]:
        return [Entry(path) for path in sorted(self._folder.glob("[0-9a-f]" * 64))]

    def entries(self) -> list[Entry]:
        return [entry for entry in self._all() if entry.exists()]

    @contextmanager
    def adding(self, seed_id: bytes) -> Iterator[Entry]:
        """A new, locked entry. It goes again unless the block writes its parcel."""
        entry = self.entry(seed_id)
        with ExitStack() as stack:
            with files.locked(self._folder):  # or a sweep could take it before we lock it
                stack.enter_context(files.locked(files.make_folder(entry.folder)))
            try:
                yield entry
            finally:
                if not entry.exists():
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

    def sweep(self) -> None:
        """Remove what a killed `seal` left behind. It never reported success."""
        with files.locked(self._folder):
            for entry in self._all():
                with suppress(FileNotFoundError), files.locked(entry.folder, wait=False) as ours:
                    if ours and not entry.exists():
                        entry.remove()
