"""A running node: its servers, and the threads that call its peers and do its upkeep."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from governance.rules.network.directory import Network
from seedwire.clock import Clock, SystemClock
from seedwire.errors import Corrupt, DeepSeedError
from seedwire.net.channels import Channels
from seedwire.net.rpc import Transport
from seedwire.v1.node_pb2 import Alert
from shardnode.node import Node
from shardnode.rpc.fair_queue import Limits
from shardnode.rpc.server import Servers, log_defect
from shardnode.scale import marker
from shardnode.scale.settings import Shared, require_extra
from shardnode.state.contacts import Contact
from shardnode.storage.database import DAMAGED, Database, is_damage
from shardnode.storage.disk import Disk, FolderDisk
from shardnode.storage.identity import FILE, Identity
from shardnode.storage.space import Quota, Reserve

if TYPE_CHECKING:
    from shardnode.scale.replica import Replica

_log = logging.getLogger("shardnode")

_LEAST_GAP = 0.05  # seconds between calls to one peer: a burst of news then travels together
_MOST_GAP = 0.4  # it doubles up to this while the news keeps coming, as in a mass repair
_LINGER = 0.03  # the client that brought the news is still telling the peers itself
_WIND_DOWN = 2.0  # for all the threads together to end their steps, when the node stops


class Runtime:
    """With `shared` it is one replica, and `node` raises Unavailable while another one leads."""

    def __init__(
        self,
        folder: Path,
        network: Network | None = None,
        *,
        listen: str | None = None,
        peer_listen: str | None = None,
        analyst_listen: str | None = None,
        quota: Quota | None = None,
        limits: Limits | None = None,
        shared: Shared | None = None,
        clock: Clock | None = None,
        on_alert: Callable[[Alert], None] | None = None,
    ) -> None:
        local, ticking = FolderDisk(folder), clock or SystemClock()
        card = Identity.load(local).card
        ports = listen or card.address, peer_listen or card.peer_address, analyst_listen

        def serve(disk: Disk, database: Callable[[Disk, Reserve], Database]) -> _Service:
            return _Service(
                lambda transport: Node(disk, ticking, transport, network, quota, database),
                lambda node: Servers(node, *ports, limits or Limits()),
                folder / FILE,
                on_alert,
            )

        self._running: _Service | Replica
        if shared is None:
            marker.refuse_local(folder)
            self._running = serve(local, Database)
        else:
            require_extra()
            from shardnode.scale import replica

            addresses = [each for each in ports if each]
            self._running = replica.Replica(folder, shared, ticking, addresses, serve)
        _log.info("%s listens on %s", card.node, ports[0])

    @property
    def node(self) -> Node:
        return self._running.node

    def stop(self, grace: float = 2.0) -> None:
        """Finish the calls under way, and save the odometer."""
        self._running.stop(grace)


class _Service:
    def __init__(
        self,
        make_node: Callable[[Transport], Node],
        listen: Callable[[Node], Servers],
        identity_file: Path,
        on_alert: Callable[[Alert], None] | None,
    ) -> None:
        self._channels = Channels(lambda: self.node.core.identity.tls)
        try:
            self.node: Node = make_node(self._channels)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            raise Corrupt(DAMAGED) from None
        if on_alert:
            self.node.core.alerts.listeners.append(on_alert)
            for alert in self.node.core.alerts.active():
                on_alert(alert)
        self._identity_file = identity_file
        self._identity_seen = 0
        self._stopping = threading.Event()
        self._threads: dict[str, threading.Thread] = {}
        self._gaps: dict[str, float] = {}
        self._ready = False
        self._servers = listen(self.node)
        self.repeat("moves", self._move)
        self.repeat("scrub", self._scrub)
        self.repeat("checkpoints", self._publish)
        self.repeat("collector", self._collect)
        self.repeat("upkeep", self._keep_up)

    @property
    def _heartbeat(self) -> float:
        return self.node.core.parameters.heartbeat_ms / 1000

    def repeat(self, name: str, step: Callable[[], float]) -> None:
        """Run `step` again and again. It returns how many seconds to wait."""

        def loop() -> None:
            while not self._stopping.is_set():
                pause = self._heartbeat
                try:
                    # A full disk has its own alert, and a replica reports its lost database.
                    with suppress(DeepSeedError, ConnectionError):
                        pause = step()
                except Exception as error:
                    if not (self._stopping.is_set() or is_damage(error)):  # that has its alert
                        log_defect(name, error)
                self._stopping.wait(pause)

        self._threads[name] = threading.Thread(target=loop, name=name, daemon=True)
        self._threads[name].start()

    def _keep_up(self) -> float:
        core = self.node.core
        for peer in core.peers:
            if f"heartbeat to {peer}" not in self._threads:
                self.repeat(f"heartbeat to {peer}", partial(self._call, peer))
        self._follow_identity_file()
        if not self._ready:
            if not core.is_ready():
                return _LEAST_GAP
            self._ready = True
            self._servers.report_ready()
        self.node.tick()
        return min(self._heartbeat, 1)

    def _follow_identity_file(self) -> None:
        """`node rotate` and `node leave` write a newer card there."""
        core, changed_at = self.node.core, self._identity_file.stat().st_mtime_ns
        if changed_at != self._identity_seen:
            self._identity_seen = changed_at
            stored = Identity.load(core.disk)
            if stored.card.serial > core.identity.card.serial:
                core.become(stored)

    def _call(self, peer: str) -> float:
        core = self.node.core
        if peer not in core.peers:
            return self._heartbeat
        if self.node.gossip.beat(peer):
            return _LEAST_GAP / 5
        gap = self._gaps.get(peer, _LEAST_GAP)
        self._stopping.wait(gap)
        busy = core.contacts[peer].call_now
        self._gaps[peer] = min(2 * gap, _MOST_GAP) if busy else _LEAST_GAP
        self._await_turn(core.contacts[peer])
        return _LINGER if core.contacts[peer].call_now else 0

    def _await_turn(self, contact: Contact) -> None:
        """Until there is news, a receipt of the peer's is late, or the next heartbeat is due."""
        core, due = self.node.core, time.monotonic() + self._heartbeat
        with core.stirring:
            while not (contact.call_now or self._stopping.is_set()):
                left = due - time.monotonic()
                if (call_at := contact.call_at) is not None:
                    left = min(left, (call_at - core.now().odometer) / 1000)
                if left <= 0:
                    return
                core.stirring.wait(left)

    def _move(self) -> float:
        return 0 if self.node.scheduler.step() else self._heartbeat

    def _publish(self) -> float:
        self.node.publisher.step()
        return self._heartbeat if self._ready else _LEAST_GAP

    def _collect(self) -> float:
        self.node.relay.step()
        self.node.collector.step()
        return min(self._heartbeat, 1)

    def _scrub(self) -> float:
        self.node.scrub.step()
        return self._heartbeat

    def stop(self, grace: float) -> None:
        core = self.node.core
        self._stopping.set()
        core.hurry()
        self._servers.stop(grace)
        self._channels.close()
        deadline = time.monotonic() + min(grace, _WIND_DOWN)
        for thread in list(self._threads.values()):
            thread.join(deadline - time.monotonic())
        with (
            suppress(DeepSeedError, OSError, sqlite3.DatabaseError),
            core.db.writing(essential=True),
        ):
            core.time.save()
        self.node.close()
