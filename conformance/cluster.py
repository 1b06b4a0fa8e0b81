"""A sandbox on disk: its network, its council's keys, and its node processes on 127.0.0.1."""

import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from conformance import founding
from governance.client import network_file
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from seedwire import documents, files
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import MAX_NODES
from seedwire.net import rpc
from seedwire.net.channels import Channels
from seedwire.v1.charter_pb2 import Directory
from seedwire.v1.node_pb2 import ReportRequest, ReportResponse
from seedwire.v1.programme_pb2 import Programme
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity

NODE_COMMAND = (sys.executable, "-P", "-m", "seedwire.cli", "node", "run")

# Below the ports that the system hands to outgoing calls, so a stopped node finds its own free.
_PORTS = range(12_000, 32_000)
_handed_out: set[int] = set()  # another sandbox of this process may not have bound them yet
_SHORT_DELAYS = (
    "time_lock=5s",
    "harm_hold=5s",
    "change_delay=5s",
    "delegation_cooldown=5s",
    "heartbeat=1s",
    "checkpoint_every=10s",
)
_START_SECONDS = 90
_MEET_SECONDS = 8  # for the nodes to hear one another; a hung one never will
_STOP_SECONDS = 5


@dataclass(frozen=True)
class NodeInfo:
    name: str
    address: str
    regime: str
    pid: int | None
    data_dir: Path
    up: bool


def _free_addresses(count: int) -> list[str]:
    found: list[str] = []
    for port in random.SystemRandom().sample(_PORTS, len(_PORTS)):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            if port not in _handed_out:
                _handed_out.add(port)
                found.append(f"127.0.0.1:{port}")
        if len(found) == count:
            return found
    raise Unavailable("there are too few free ports on 127.0.0.1")


def _has_started(report: ReportResponse) -> bool:
    """A damaged node runs, and never gets ready."""
    return report.ready or any(each.kind == "database_damaged" for each in report.alerts)


def _wait(done: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    return True


class Cluster:
    def __init__(self, folder: Path, command: Sequence[str] = NODE_COMMAND) -> None:
        self.folder, self._command = folder.resolve(), command
        self.network_file = self.folder / "network.json"
        if not (self.folder / "run").is_dir() or not self.network_file.exists():
            raise Invalid(f"{folder} holds no sandbox: run `deepseed sandbox up {folder}`")
        self.network = network_file.read(self.network_file)

    @classmethod
    def create(
        cls,
        folder: Path,
        count: int,
        mode: str,
        settings: Iterable[str],
        programme: Programme | None = None,
    ) -> "Cluster":
        """With short delays, one person in each role, and each node in a regime of its own."""
        if not 5 <= count <= MAX_NODES:
            raise Invalid(f"a sandbox has 5 to {MAX_NODES} nodes")
        regimes = [f"regime{number + 1}" for number in range(count)]
        settings = [*_SHORT_DELAYS, *settings]
        return cls.found(folder, regimes, founding.new_council(), mode, settings, programme)

    @classmethod
    def found(
        cls,
        folder: Path,
        regimes: Sequence[str],
        council: Mapping[str, MemberKey],
        mode: str,
        settings: Iterable[str],
        programme: Programme | None = None,
        command: Sequence[str] = NODE_COMMAND,
    ) -> "Cluster":
        """`regimes` has an entry for each node."""
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Invalid(f"{folder} is not an empty folder: choose another")
        addresses = _free_addresses(2 * len(regimes))
        nodes = [
            founding.new_node(i + 1, addresses[2 * i], addresses[2 * i + 1], regime)
            for i, regime in enumerate(regimes)
        ]
        network = founding.new_network(council.values(), nodes, mode, settings, programme)
        for name, key in council.items():
            documents.write(
                files.make_folder(folder / "council") / f"{name}.key", key.unprotected()
            )
        for identity in nodes:
            identity.save(FolderDisk(folder / "nodes" / identity.name))
        files.make_folder(folder / "run")
        documents.write(folder / "network.json", network)
        return cls(folder, command)

    @property
    def names(self) -> list[str]:
        return list(self.network.charter.nodes)

    def key_file(self, role: str) -> Path:
        return self.folder / "council" / f"{role}.key"

    def data_dir(self, name: str) -> Path:
        return self.folder / "nodes" / name

    def log_file(self, name: str) -> Path:
        return self.folder / "run" / f"{name}.log"

    def _pid_file(self, name: str) -> Path:
        if name not in self.names:
            raise Invalid(f"the sandbox's nodes are {', '.join(self.names)}")
        return self.folder / "run" / f"{name}.pid"

    def pids(self) -> list[int]:
        """Of the nodes that run."""
        return [pid for name in self.names if (pid := self.pid(name))]

    def pid(self, name: str) -> int | None:
        """The process holds a lock on its pid file, so a stale number is never signalled."""
        with suppress(FileNotFoundError, ValueError), self._pid_file(name).open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read())
        return None

    def info(self, name: str) -> NodeInfo:
        pid, regime = self.pid(name), self.network.charter.nodes[name].regime
        address = self.network.cards[name].address
        return NodeInfo(name, address, regime, pid, self.data_dir(name), pid is not None)

    def start(self, *names: str) -> None:
        """Returns when these nodes are ready, and the running ones have heard one another."""
        started = {name: self._spawn(name) for name in names if self.pid(name) is None}
        view = self.network
        for name in started:  # a card may have been rotated since the founding
            card = Identity.load(FolderDisk(self.data_dir(name))).document.card
            view = view.updated(Directory(founding=view.founding, cards=[card]))
        with closing(Channels()) as channels:
            nodes = Nodes(view, channels)
            if not _wait(lambda: self._are_ready(nodes, started), _START_SECONDS):
                raise Unavailable(
                    f"the nodes did not get ready: see the logs in {self.folder / 'run'}"
                )
            _wait(lambda: self._have_met(nodes), _MEET_SECONDS)

    def _spawn(self, name: str) -> subprocess.Popen[bytes]:
        arguments = [*self._command, str(self.data_dir(name)), "--network", str(self.network_file)]
        with self._pid_file(name).open("w") as pid_file, self.log_file(name).open("ab") as log:
            fcntl.flock(pid_file, fcntl.LOCK_EX)
            process = subprocess.Popen(
                arguments,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                pass_fds=[pid_file.fileno()],
            )
            pid_file.write(str(process.pid))
        threading.Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie
        return process

    def _are_ready(self, nodes: Nodes, started: dict[str, subprocess.Popen[bytes]]) -> bool:
        for name, process in started.items():
            if process.returncode is not None:
                said = self.log_file(name).read_text(errors="replace").strip().rpartition("\n")[2]
                raise Unavailable(f"{name} did not start: {said}")
        calls = [nodes.call(name, rpc.REPORT, ReportRequest()) for name in started]
        return all(not call.exception() and _has_started(call.result()) for call in calls)

    def _have_met(self, nodes: Nodes) -> bool:
        running = [name for name in self.names if self.pid(name)]
        reports = nodes.ask(
            rpc.REPORT, ReportRequest(), lambda so_far: bool(so_far.good), running
        ).good
        return all(reports.keys() <= {name, *report.live_peers} for name, report in reports.items())

    def send(self, name: str, number: signal.Signals) -> None:
        if pid := self.pid(name):
            with suppress(ProcessLookupError):
                os.killpg(pid, number)  # the command may be a script around the node

    def stop(self, *names: str, kill: bool = False) -> None:
        for numbers in ([signal.SIGTERM, signal.SIGCONT], [signal.SIGKILL])[kill:]:
            for name in names:
                for number in numbers:
                    self.send(name, number)
            if _wait(lambda: not any(map(self.pid, names)), _STOP_SECONDS):
                return
        raise Unavailable("a node did not stop: try again")
