"""What `node check` tests. It changes no state, and needs no running node."""

import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from governance.client import network_file
from governance.rules import timekeeping
from governance.rules.network import weaknesses
from governance.rules.network.directory import Network
from seedwire import durations, files
from seedwire.clock import Clock
from seedwire.crypto import signing
from seedwire.errors import DeepSeedError
from seedwire.limits import GIB, MIB
from seedwire.net import rpc
from seedwire.net.rpc import R, Transport
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import DescribeRequest, ReportRequest, ReportResponse
from seedwire.v1.peer_pb2 import HeartbeatRequest, Time
from shardnode.commands.stored import NeverRan, inspected
from shardnode.process.config import Config
from shardnode.storage.database import DAMAGED
from shardnode.storage.identity import FILE, Identity

_LOW_DISK = GIB
_NEARLY = 0.9  # of a quota
_MOUNTS = Path("/proc/self/mounts")
_UNFIT = {
    **dict.fromkeys(["tmpfs", "ramfs"], "is lost at a reboot"),
    **dict.fromkeys(["btrfs", "zfs", "bcachefs", "f2fs"], "keeps old copies of an erased key"),
    **dict.fromkeys(["nfs", "nfs4", "cifs"], "does not give SQLite the locks that it needs"),
    "overlay": "is lost with its container",
}


@dataclass(frozen=True)
class Finding:
    check: Literal["charter", "disk", "peers", "clock"]
    status: Literal["ok", "warning", "failed"]
    message: str


def _answer(call: Future[R]) -> R | None:
    return None if call.exception() else call.result()


def _file_system(folder: Path) -> str:
    found, longest = "", -1
    with suppress(OSError):
        for line in _MOUNTS.read_text(errors="replace").splitlines():
            _, point, kind, *_ = line.split(" ")
            if (
                folder.resolve().is_relative_to(point.replace("\\040", " "))
                and len(point) >= longest
            ):
                found, longest = kind, len(point)
    return found


class Checkup:
    def __init__(
        self, folder: Path, identity: Identity, settings: Config, transport: Transport, clock: Clock
    ) -> None:
        self._folder, self._identity, self._settings = folder, identity, settings
        self._transport, self._clock = transport, clock
        self._stored: Network | None = None
        self._trusted_time = 0
        self._offsets: list[int] = []
        """Each peer's wall clock, less ours."""
        self._own: ReportResponse | None = None

    def run(self) -> list[Finding]:
        found = [*self._disk(), *self._storage()]
        try:
            network = self._network()
        except DeepSeedError as error:
            return [*found, Finding("charter", "failed", str(error))]
        if network is None:
            message = "this node has joined no network: set `network` to the council's file"
            return [*found, Finding("charter", "failed", message)]
        newest = self._newest(network)
        if why := self._why_unlisted(network, newest):  # no peer would take its calls
            return [*found, Finding("charter", "failed", why)]
        found += self._charter(network, newest)
        return [*found, *self._peers(newest), *self._time(newest)]

    def _disk(self) -> Iterator[Finding]:
        folder, free = self._folder, shutil.disk_usage(self._folder).free
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as probe:
                probe.write(bytes(4096))
                files.fsync(probe.fileno())
        except OSError as error:
            yield Finding("disk", "failed", f"cannot write in {folder}: {error.strerror}")
        else:
            room = f"{free // MIB:,} MiB free"
            if free < self._settings.quota.reserve_bytes:
                yield Finding("disk", "failed", f"only {room}: make room for new seeds")
            elif free < _LOW_DISK:
                yield Finding("disk", "warning", f"only {room}: make room soon")
            else:
                yield Finding("disk", "ok", f"writes and syncs, with {room}")
        if (folder / FILE).stat().st_mode & 0o007:
            yield Finding("disk", "failed", f"other users can read {FILE}: chmod it to 600")
        if flaw := _UNFIT.get(kind := _file_system(folder)):
            yield Finding("disk", "warning", f"{kind} {flaw}: use ext4 or XFS on a local disk")

    def _storage(self) -> Iterator[Finding]:
        shared, quota = self._settings.shared, self._settings.quota
        if not (shared or (self._folder / "state.db").exists()):
            return
        try:
            with inspected(self._folder, shared) as stored:
                if not shared and (damage := stored.db.damage()):
                    yield Finding("disk", "failed", f"{DAMAGED} ({damage})")
                    return
                seeds, size = stored.store.usage()
                self._trusted_time = stored.db.setting("trusted_time") or 0
                if directory := stored.db.setting("directory"):
                    self._stored = Network.verify(Directory.FromString(directory))
        except NeverRan:
            return
        except (DeepSeedError, sqlite3.Error) as error:
            yield Finding("disk", "failed", f"the node's state does not open: {error}")
            return
        for key, used, most in (
            ("max_seeds", seeds, quota.seeds),
            ("max_gib", size, quota.fragment_bytes),
        ):
            if used >= most:
                yield Finding("disk", "failed", f"{key} is reached: raise it, to take new seeds")
            elif used >= _NEARLY * most:
                yield Finding("disk", "warning", f"{used / most:.0%} of {key} is used: raise it")

    def _network(self) -> Network | None:
        path = self._settings.network
        return self._stored or (network_file.read(path) if path else None)

    def _newest(self, network: Network) -> Network:
        cards = [card for name, card in network.cards.items() if name != self._identity.name]
        for call in [self._transport.call(c, rpc.DESCRIBE, DescribeRequest()) for c in cards]:
            if described := _answer(call):
                network = network.updated(described.directory)
        return network

    def _why_unlisted(self, known: Network, newest: Network) -> str | None:
        name = self._identity.name
        entry = newest.charter.nodes.get(name)
        if entry is None or entry.signing_key != self._identity.key.public:
            return "the charter does not list this node: ask the council, or check the folder"
        if name not in known.nodes_ever:
            return "the network file is from before this node was added: get a fresh one"
        return None

    def _charter(self, known: Network, newest: Network) -> Iterator[Finding]:
        name, path, version = self._identity.name, self._settings.network, len(newest.charters)
        if version > len(known.charters):
            message = f"peers have version {version}, and this node learns it once it reaches them"
            yield Finding("charter", "warning", message)
        else:
            yield Finding("charter", "ok", f"version {version} verifies, and lists {name}")
        if path and self._stored:
            try:
                if network_file.read(path).id != known.id:
                    yield Finding("charter", "failed", f"{path} is another network's: replace it")
            except DeepSeedError as error:
                yield Finding("charter", "failed", str(error))
        for why in weaknesses.of(newest.charter).values():
            yield Finding("charter", "warning", f"tell the council: {why}")
        if newest.charter.body.sandbox:
            yield Finding("charter", "warning", "a sandbox: do not trust it with real memory")

    def _peers(self, network: Network) -> Iterator[Finding]:
        own, call = self._identity.card, self._transport.call
        peers = {name: card for name, card in network.cards.items() if name != own.node}
        address = self._settings.reach or own.address
        here = Card(node=own.node, address=address, certificate=own.certificate)
        own_report = call(here, rpc.REPORT, ReportRequest())
        reports = {name: call(card, rpc.REPORT, ReportRequest()) for name, card in peers.items()}
        beats = {name: self._beat(network, card) for name, card in peers.items()}
        self._own = _answer(own_report)
        if self._own is None:
            message = f"this node does not answer at {here.address}: start it, or set `reach`"
            yield Finding("peers", "warning", message)
        for alert in self._own.alerts if self._own else ():
            if alert.kind == "council_thinning":
                yield Finding("charter", "warning", alert.message)
        sound = []
        for name, card in peers.items():
            report, offset = _answer(reports[name]), beats[name].result()
            self._offsets += [] if offset is None else [offset]
            if report is None:
                problem = f"does not answer at {card.address}: tell its operator"
            elif offset is None:
                problem = f"does not take this node's call at {card.peer_address}: check firewalls"
            elif self._own and own.node not in report.live_peers:
                problem = f"does not reach this node at {own.peer_address}: check firewalls"
            else:
                sound.append(name)
                continue
            yield Finding("peers", "warning", f"{name} {problem}")
        tally, needed = f"{len(sound)} of {len(peers)} answer", network.charter.body.threshold - 1
        if len(sound) < needed:
            advice = "check this machine's link and firewall first"
            yield Finding("peers", "failed", f"{tally}, and a wake needs {needed}: {advice}")
        else:
            yield Finding("peers", "ok", tally)

    def _beat(self, network: Network, card: Card) -> Future[int | None]:
        """The peer's signed time less ours, or None if it does not give it."""
        request = HeartbeatRequest(nonce=secrets.token_bytes(16), edition=network.edition)
        keys, sent = [network.nodes_ever[card.node].signing_key], self._clock.wall()
        call = self._transport.call(card, rpc.HEARTBEAT, request)
        offset: Future[int | None] = Future()

        def finish(_: object) -> None:
            found, midway = None, (sent + self._clock.wall()) // 2
            with suppress(DeepSeedError):
                time = signing.verify(call.result().time, Time, network.id, lambda _: keys).body
                found = time.wall_ms - midway if time.nonce == request.nonce else None
            offset.set_result(found)

        call.add_done_callback(finish)
        return offset

    def _time(self, network: Network) -> Iterator[Finding]:
        wall, tolerance = self._clock.wall(), network.parameters.clock_tolerance_ms
        fault = timekeeping.clock_fault(
            wall=wall,
            jump=0,
            floor=self._trusted_time,
            peers=[wall + offset for offset in self._offsets],
            tolerance=tolerance,
        )
        if fault:
            yield Finding("clock", "failed", f"{fault}: set it right, and run NTP")
        elif not self._offsets:
            yield Finding("clock", "warning", "no peer gave its time, so nothing vouches for ours")
        elif self._own and not self._own.clock_trusted:
            yield Finding("clock", "warning", "it is right, but the node does not trust it yet")
        else:
            apart = abs(round(median(self._offsets)))
            message = (
                f"{durations.show(apart)} from its peers'; {durations.show(tolerance)} is allowed"
            )
            yield Finding("clock", "warning" if 2 * apart > tolerance else "ok", message)
