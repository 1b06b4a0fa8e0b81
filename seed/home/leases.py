"""What a home keeps of its tether. None of it opens anything without t nodes.

    wanted     While it exists, every new store is tethered.
    ID.json    A lease, from before its first part is placed until its last is destroyed.
    ID.box     The tether's secret, wrapped under that lease's.

A lease with no box is owed a cut. So to end one is to destroy a file, which needs no free space.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from governance.rules.profile import tethers
from seedwire import documents, files
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.tether_pb2 import LeaseFile


class Leases:
    def __init__(self, home: Path) -> None:
        self._folder = home / "tether"
        self._wanted = self._folder / "wanted"

    @property
    def is_wanted(self) -> bool:
        return self._wanted.exists()

    def want(self, is_wanted: bool) -> None:
        if is_wanted == self.is_wanted:
            return
        if is_wanted:
            files.make_folder(self._folder)
            self._wanted.touch(0o600)
        else:
            self._wanted.unlink(missing_ok=True)
        files.sync_folder(self._folder)

    def _path(self, document: LeaseFile) -> Path:
        return self._folder / f"{tethers.lease_id(document.lease).hex()}.json"

    @contextmanager
    def adding(self, document: LeaseFile) -> Iterator[None]:
        """Record a lease. No cut is sent before the block ends, by when it should have its box."""
        with files.locked(files.make_folder(self._folder)):
            documents.write(self._path(document), document)
            yield

    def put_box(self, document: LeaseFile, box: bytes) -> None:
        """It ends the tether's earlier leases."""
        path = self._path(document).with_suffix(".box")
        files.write(path, box)
        for other, _ in self.of_tether(document.seed_id.hex()):
            if other.lease != document.lease:
                files.shred(self._path(other).with_suffix(".box"))

    def of_tether(self, seed: str) -> list[tuple[LeaseFile, bytes]]:
        """Its leases, each with its box. There are two only after a crash."""
        found = []
        for path in self._folder.glob("*.box"):
            with suppress(FileNotFoundError):
                if (document := _read(path)) and document.seed_id.hex() == seed:
                    found.append((document, path.read_bytes()))
        return found

    def keep_only(self, seeds: Collection[str]) -> None:
        """End the leases of every other tether. Call it under the store's lock, or with no seeds."""
        if not seeds and any(self._folder.glob("*.partial")):
            with files.locked(self._folder, wait=False) as is_quiet:  # or one is being written
                for path in self._folder.glob("*.partial") if is_quiet else ():
                    files.shred(path)
        for path in self._folder.glob("*.box"):
            document = _read(path) if seeds else None
            if not seeds or (document and document.seed_id.hex() not in seeds):
                files.shred(path)

    def _ended(self) -> list[Path]:
        records = self._folder.glob("[0-9a-f]" * 64 + ".json")
        return [path for path in records if not path.with_suffix(".box").exists()]

    def count_ended(self) -> int:
        return len(self._ended())

    def ended(self) -> dict[bytes, LeaseFile | None]:
        """Those that are owed a cut, by id, with None if damaged. Empty while one is being placed."""
        if not self._ended():
            return {}
        with files.locked(self._folder, wait=False) as is_quiet:
            return {bytes.fromhex(p.stem): _read(p) for p in self._ended()} if is_quiet else {}

    def remove(self, lease_id: bytes) -> None:
        (self._folder / f"{lease_id.hex()}.json").unlink(missing_ok=True)


def _read(path: Path) -> LeaseFile | None:
    """None if the lease is damaged, which its name shows."""
    with suppress(Corrupt, Invalid):
        document = documents.read(path.with_suffix(".json"), LeaseFile)
        if tethers.lease_id(document.lease).hex() == path.stem:
            return document
    return None
