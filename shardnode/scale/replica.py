"""One of a node's replicas. It leads while it holds PostgreSQL's lock, and otherwise stands by.

Only the leader has a Node, which it builds from the database as after a restart, and throws away when
it loses the lock. So nothing that a node keeps in memory, the odometer above all, exists twice.
"""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Protocol

from seedwire.clock import Clock
from seedwire.durations import SECOND
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from shardnode.node import Node
from shardnode.rpc.server import log_defect
from shardnode.scale import marker
from shardnode.scale.identity import Lock
from shardnode.scale.relay import Relay, is_wildcard, split
from shardnode.scale.rotation import Rotation
from shardnode.scale.session import DatabaseFailure
from shardnode.scale.settings import Shared
from shardnode.scale.storage import FORMAT, Storage
from shardnode.storage.database import Database
from shardnode.storage.disk import DATABASE, Disk, FolderDisk
from shardnode.storage.space import Reserve

_log = logging.getLogger("shardnode")

_POLL = 0.5  # seconds


class Service(Protocol):
    node: Node

    def repeat(self, name: str, step: Callable[[], float]) -> None: ...

    def stop(self, grace: float) -> None: ...


class Replica:
    def __init__(
        self,
        folder: Path,
        shared: Shared,
        clock: Clock,
        addresses: Sequence[str],
        serve: Callable[[Disk, Callable[[Disk, Reserve], Database]], Service],
    ) -> None:
        """`addresses` are those that `serve` binds. It raises if it can neither lead nor stand by."""
        if (folder / DATABASE).exists():
            raise Invalid(f"{folder} still holds the node's data: run `deepseed node migrate`")
        self._folder, self._shared, self._clock, self._serve = folder, shared, clock, serve
        self._addresses = addresses
        self._advertised = [_advertised(each, shared.advertise) for each in addresses]
        self._storage: Storage | None = None
        self._relay: Relay | None = None
        self._service: Service | None = None
        self._trouble = self._identity_trouble = ""
        self._stopping = threading.Event()
        try:
            self._step()
        except BaseException as error:
            self._let_go(0)
            if isinstance(error, DatabaseFailure):
                raise Unavailable(f"{error}: check the server, and the user's rights") from None
            raise
        self._thread = threading.Thread(target=self._supervise, name="replica", daemon=True)
        self._thread.start()

    @property
    def node(self) -> Node:
        if service := self._service:
            return service.node
        raise Unavailable("this replica does not lead")

    def _supervise(self) -> None:
        pause = _POLL
        while not self._stopping.wait(pause):
            try:
                self._step()
                pause, self._trouble = _POLL, ""
            except Exception as error:
                self._report(error)
                if not (self._service and self._storage and not self._storage.session.is_lost):
                    self._let_go(0)
                    pause = min(2 * pause, 8 * _POLL)  # a replica that can lead gets its turn

    def _report(self, error: Exception) -> None:
        if not isinstance(error, DeepSeedError | DatabaseFailure):
            log_defect("replica", error)
        elif str(error) != self._trouble:
            self._trouble = str(error)
            _log.warning("this replica will try again: %s", error, extra={"event": "storage"})

    def _step(self) -> None:
        storage = self._storage or Storage(self._shared, FolderDisk(self._folder), self._clock)
        self._storage = storage
        if self._service:
            with self._service.node.core.db.locked():
                storage.session.execute("SELECT 1")  # this keeps the session, and so the lock
        else:
            if heading := storage.heading():
                heading.require_migrated()
            if storage.session.take_lock():
                self._lead(storage)
            else:
                self._stand_by(storage)

    def _lead(self, storage: Storage) -> None:
        def sweep() -> float:
            storage.disk.sweep(service.node.core.db)
            return 1

        heading = storage.prepare()
        heading.require_migrated()
        marker.write(self._folder, heading.id)
        if storage.session.has_unsafe_standby():
            _log.warning(
                "`postgres` names several servers, but none is a synchronous standby, so promoting "
                "one can lose what was acknowledged: set synchronous_standby_names",
                extra={"event": "storage"},
            )
        self._close_relay()
        storage.session.execute("UPDATE node SET addresses = ?::text[]", [self._advertised])
        self._service = service = self._serve(storage.disk, storage.database)
        rotation = Rotation(service.node.core, storage.slots, storage.keyring)
        idle = min(self._shared.rotate_every_ms / SECOND / 4, 5)
        service.repeat("rotation", lambda: 0.01 if rotation.step() else idle)
        service.repeat("sweep", sweep)
        service.repeat(
            "identity", lambda: self._share_identity(storage, service.node.core.db.locked)
        )
        _log.info("this replica leads", extra={"event": "leading"})

    def _stand_by(self, storage: Storage) -> None:
        if self._relay is None:
            self._relay = Relay(self._addresses)
            _log.info("this replica stands by", extra={"event": "standing_by"})
        if heading := storage.heading():
            marker.write(self._folder, heading.id)
            # They are its own if the server has not yet ended the session of its last life.
            is_own = heading.addresses[:1] == self._advertised[:1]
            self._relay.point_at([] if is_own else heading.addresses)
            if heading.format == FORMAT:
                self._share_identity(storage, nullcontext)

    def _share_identity(self, storage: Storage, locked: Lock) -> float:
        """If S3 fails, the replica goes on leading or passing calls on. Returns the next pause."""
        try:
            storage.identity.share(locked)
            storage.identity.destroy_replaced()
        except DeepSeedError as error:
            if str(error) != self._identity_trouble:
                message = "the node's keys are not yet shared, or its old ones not destroyed: %s"
                _log.warning(message, error, extra={"event": "storage"})
            self._identity_trouble = str(error)
        else:
            self._identity_trouble = ""
        return _POLL

    def _close_relay(self) -> None:
        if relay := self._relay:
            self._relay = None
            relay.close()

    def _let_go(self, grace: float) -> None:
        service, storage = self._service, self._storage
        self._service = self._storage = None
        self._close_relay()
        try:
            if service:
                service.stop(grace)
        finally:
            if storage:
                storage.close()

    def stop(self, grace: float) -> None:
        self._stopping.set()
        self._thread.join()
        self._let_go(grace)


def _advertised(address: str, host: str | None) -> str:
    bound, port = split(address)
    if host is None and is_wildcard(bound):
        raise Invalid(
            f"other replicas cannot reach {address}: set shared.advertise to this one's host"
        )
    return f"{host or bound}:{port}"
