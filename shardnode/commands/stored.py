"""A node's stored state, opened for an operator's command on either kind of storage."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from seedwire.clock import SystemClock
from seedwire.errors import Invalid, Unavailable
from shardnode.scale import marker
from shardnode.scale.settings import Shared, require_extra
from shardnode.storage.database import Database
from shardnode.storage.disk import DATABASE, Disk, FolderDisk
from shardnode.storage.seeds import Store


class NeverRan(Invalid):
    """The storage can be reached, and is empty."""


@dataclass(frozen=True)
class State:
    db: Database
    store: Store
    disk: Disk


@contextmanager
def inspected(folder: Path, shared: Shared | None) -> Iterator[State]:
    """Read-only, so the node may be running. A seed that it erases meanwhile loads as Corrupt."""
    if shared:
        yield from _shared(folder, shared)
        return
    marker.refuse_local(folder)
    if not (folder / DATABASE).is_file():
        raise NeverRan(f"the node in {folder} has never run, so it holds nothing but its keys")
    disk = FolderDisk(folder)
    with closing(Database(disk, None)) as db:
        yield State(db, Store(db, disk), disk)


def _shared(folder: Path, shared: Shared) -> Iterator[State]:
    require_extra()
    from shardnode.scale.session import DatabaseFailure
    from shardnode.scale.storage import Storage

    if (folder / DATABASE).exists():
        raise Invalid(f"{folder} still holds the node's data: run `deepseed node migrate`")
    try:
        with closing(Storage(shared, FolderDisk(folder), SystemClock(), expires=False)) as storage:
            storage.session.execute("SET default_transaction_read_only = on")
            heading = storage.heading()
            if heading is None:
                storage.require_empty_bucket()
                raise NeverRan("the node has never run on this database, which holds nothing yet")
            heading.require_migrated()
            db = storage.database(storage.disk, None)
            yield State(db, Store(db, storage.disk), storage.disk)
    except DatabaseFailure as error:
        raise Unavailable(f"{error}: check the server, and the user's rights") from None
