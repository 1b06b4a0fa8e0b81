"""A node's stored state, opened for an operator's command on either kind of storage."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from seedwire.errors import Invalid, Unavailable
from shardnode.database import Database
from shardnode.disk import Disk, FolderDisk
from shardnode.scale.settings import Shared
from shardnode.store import Store


@dataclass(frozen=True)
class State:
    db: Database
    store: Store
    disk: Disk


@contextmanager
def inspected(folder: Path, shared: Shared | None) -> Iterator[State]:
    """Read-only, so the node may be running. A seed that it erases meanwhile loads as Corrupt."""
    if shared:
        raise Unavailable("shared storage cannot be inspected yet")
    if not (folder / "state.db").is_file():
        raise Invalid(f"the node in {folder} has never run, so it holds nothing but its keys")
    disk = FolderDisk(folder)
    with closing(Database(disk, None)) as db:
        yield State(db, Store(db, disk), disk)
