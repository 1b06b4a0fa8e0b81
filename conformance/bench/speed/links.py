"""Puts a sandbox's nodes at a distance. For example:

    with Sandbox() as net, links.before(net) as wire:
        wire.use(links.ONE_FAR)
        ...
        print(wire.carried().up)

A new connection pays for its TCP and TLS handshakes.
"""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

from conformance.bench.speed import proxy
from conformance.bench.speed.proxy import BACK, Link, Port
from conformance.cluster import NodeInfo
from governance.client import network_file
from seedwire.errors import Unavailable

NO_DELAY = Link()
REGIONS = Link([100])
ONE_FAR = Link([300, 100])
SLOW_UPLINK = Link([100], uplink_mbit=20)


class Carried(NamedTuple):
    """Bytes, with those of TLS, and without those of TCP."""

    up: int
    down: int
    among_nodes: int


class Network(Protocol):
    """A `Sandbox`, in this process or in another."""

    @property
    def network(self) -> Path: ...
    @property
    def nodes(self) -> list[NodeInfo]: ...
    def stop(self, *names: str) -> None: ...
    def start(self, *names: str) -> None: ...


class Wire:
    """A running proxy. It starts without delay."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process

    def use(self, link: Link) -> None:
        self._ask(link)

    def carried(self) -> Carried:
        """Since its start."""
        return self._ask(None)

    def _ask(self, link: Link | None) -> Carried:
        print(json.dumps(link), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout and self._process.stdout.readline()):
            raise Unavailable("the link's proxy has stopped: see its error above")
        return Carried(*json.loads(answer))


@contextmanager
def running(ports: Sequence[Port]) -> Iterator[Wire]:
    """In a process of its own, so that its work is in nobody's CPU time or interpreter lock."""
    command = [sys.executable, "-I", proxy.__file__, json.dumps(ports)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        wire = Wire(it)
        wire.use(NO_DELAY)
        yield wire


@contextmanager
def before(net: Network) -> Iterator[Wire]:
    """Restarts the nodes behind a proxy, which takes over the addresses on their cards."""
    cards, nodes = network_file.read(net.network).cards, net.nodes
    net.stop(*cards)
    ports = []
    for index, node in enumerate(nodes):
        card = cards[node.name]
        public, peer = (int(each.rpartition(":")[2]) for each in (card.address, card.peer_address))
        ports += [Port(public, index), Port(peer, index, is_for_peers=True)]
        (node.data_dir / "node.toml").write_text(
            f'listen = "{BACK}:{public}"\npeer_listen = "{BACK}:{peer}"\n'
        )
    with running(ports) as wire:
        net.start(*cards)
        yield wire
