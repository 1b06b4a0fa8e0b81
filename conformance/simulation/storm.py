"""A World whose messages and machines fail."""

import functools
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, Protocol

from conformance.simulation import chance, power
from conformance.simulation.disk import Image, MemoryDisk
from conformance.simulation.power import PowerCut, Powered
from conformance.simulation.world import Call, Wire, World, WorldClock
from governance.client import network_file
from governance.members.keys import MemberKey
from seedwire import documents
from seedwire.errors import DeepSeedError
from seedwire.net import batching
from seedwire.net.channels import Unreachable
from seedwire.v1.files_pb2 import NetworkFile
from shardnode.node import Node

_MAX_DEPTH = 2  # steps inside steps


@dataclass
class Weather:
    """The chance of each fault, for every call."""

    drop: float = 0
    delay: float = 0
    repeat: float = 0
    interleave: float = 0


class Observer(Protocol):
    """It sees a batch as the calls that it stands for."""

    def booted(self, name: str) -> None: ...

    def arriving(self, call: Call) -> None: ...

    def answered(self, call: Call, answer: Any) -> None:
        """What the callee said: a response or an error. The caller may never get it."""

    def returned(self, call: Call, response: Any | None) -> None:
        """What the caller got."""


@functools.cache
def _founded(
    shape: tuple[int, str, tuple[str, ...]],
) -> tuple[dict[str, MemberKey], NetworkFile, dict[str, Image]]:
    """Histories of one shape start from the same young network, which saves founding it each time."""
    with chance.seeded(repr(shape), []), scratch() as folder:
        world = World(folder, *shape)
        world.run(1)
        document = documents.read(world.network_file, NetworkFile)
        return world.council, document, {name: disk.image() for name, disk in world.disks.items()}


@contextmanager
def scratch() -> Iterator[Path]:
    """For the clients' homes: in memory where the system offers that, since they sync often."""
    memory = Path("/dev/shm")  # noqa: S108
    usable = os.access(memory, os.W_OK)
    with tempfile.TemporaryDirectory(dir=memory if usable else None) as name:
        yield Path(name)


class Storm(World):
    def __init__(
        self, folder: Path, random: Random, nodes: int, mode: str, settings: tuple[str, ...]
    ) -> None:
        self.random, self.weather = random, Weather()
        self.counts: Counter[str] = Counter()
        self.observers: list[Observer] = []
        self.power: dict[str, Powered] = {}
        self.uptime: Counter[str] = Counter()
        self.severed: set[tuple[str | None, str]] = set()
        """Callers that cannot reach callees."""
        self.delayed: list[Call] = []
        self.tamper: Callable[[Call, Any], object] = lambda *_: None
        """Alters a response in place, or raises."""
        self.interlude: Callable[[], None] = lambda: None
        """Runs some other step, while a call is on its way."""
        self.interlude_in: int | None = None
        """One comes for certain after this many more requests and responses."""
        self.depth = 0
        self._running: list[tuple[Powered, str]] = []
        super().__init__(folder, nodes, mode, settings)
        self.route = self._carry

    def _found(
        self, nodes: int, mode: str, settings: tuple[str, ...]
    ) -> tuple[dict[str, MemberKey], NetworkFile]:
        council, document, images = _founded((nodes, mode, settings))
        for name, image in images.items():
            self.disks[name], self.clocks[name] = MemoryDisk(), WorldClock(self)
            self.disks[name].restore(image)
        self.time = network_file.unpack(document).parameters.heartbeat_ms
        return dict(council), document

    def start(self, *names: str) -> None:
        for name in names:
            self.boot(name)

    def boot(self, name: str) -> None:
        disk = self.power[name] = Powered(self.disks[name], lambda: self._cut_in_write(name))
        # A node that has run before must learn of amendments from its peers.
        network = None if self.disks[name].has_database else self.network
        self.nodes[name] = Node(disk, self.clocks[name], Wire(self, name), network, self.quota)
        for observer in self.observers:
            observer.booted(name)

    def crash(self, *names: str) -> None:
        for name in names:
            del self.nodes[name]
            self.power[name].dead = True
            power.wreck(self.disks[name], self.random)

    def _cut_in_write(self, name: str) -> None:
        self.counts["crashes inside a disk operation"] += 1
        self.crash(name)

    def true_wall(self) -> int:
        return self.clock.wall() - self.clock.error

    def elapse(self, millis: int) -> None:
        self.time += millis
        for name in self.nodes:
            self.uptime[name] += millis

    @contextmanager
    def _inside(self, name: str, thread: str) -> Iterator[None]:
        """Run a node's code. If the node dies meanwhile, nothing that it does after that counts."""
        disk = self.power[name]
        self._running.append((disk, thread))
        try:
            yield
        except (PowerCut, Exception):
            if not disk.dead:
                raise
        finally:
            self._running.pop()
        if disk.dead:
            raise Unreachable("no answer")

    def work(self, name: str, thread: str, task: Callable[[Node], object]) -> None:
        """One turn of one of a node's threads, unless that thread is in the middle of a turn."""
        if name not in self.nodes or (self.power[name], thread) in self._running:
            return
        errors = self.power[name].errors
        try:
            with suppress(DeepSeedError), self._inside(name, thread):
                task(self.nodes[name])
        except OSError:  # the runtime logs it, and takes the next turn
            if self.power[name].errors == errors and self.disks[name].free():
                raise

    def beat(self, name: str, peer: str) -> None:
        self.work(name, f"heartbeat to {peer}", lambda node: node.gossip.beat(peer))

    def gossip(self) -> None:
        pairs = [(name, peer) for name, node in self.nodes.items() for peer in node.core.peers]
        self.random.shuffle(pairs)
        for pair in pairs:
            self.beat(*pair)

    def tick(self) -> None:
        for name in list(self.nodes):
            self.work(name, "upkeep", Node.tick)

    def _happens(self, chance: float, what: str) -> bool:
        happens = chance > 0 and self.random.random() < chance
        self.counts[what] += happens
        return happens

    def _carry(self, call: Call) -> Any:
        response = None
        sender = self._running[-1][0] if call.caller else None
        try:
            if sender and sender.dead:
                raise PowerCut
            response = self._there_and_back(call)
        finally:
            if sender and sender.dead:
                raise PowerCut
            for observer in self.observers:
                for part, answer in call.with_answers(response):
                    observer.returned(part, None if isinstance(answer, DeepSeedError) else answer)
        return response

    def _there_and_back(self, call: Call) -> Any:
        weather = self.weather
        self._meanwhile()
        if (call.caller, call.callee) in self.severed:
            self.counts["calls stopped by a partition"] += 1
            raise Unreachable("no answer")
        if self._happens(weather.drop, "requests dropped"):
            raise Unreachable("no answer")
        if self._happens(weather.delay, "requests delayed past their time-out"):
            self.delayed.append(call)
            raise Unreachable("no answer")
        if self._happens(weather.repeat, "requests repeated"):
            self.delayed.append(call)
            with suppress(DeepSeedError):
                self.deliver(call)
        response = self.deliver(call)
        self._meanwhile()
        if self._happens(weather.drop, "responses dropped"):
            raise Unreachable("no answer")
        return response

    def _meanwhile(self) -> None:
        # A heartbeat is most of the traffic, and the least changed by what happens during it.
        is_routine = bool(self._running) and self._running[-1][1].startswith("heartbeat")
        chance = self.weather.interleave / (20 if is_routine else 1)
        if self.interlude_in is not None:
            self.interlude_in -= 1
            if self.interlude_in < 0:
                self.interlude_in, chance = None, 1
        if self.depth < _MAX_DEPTH and self._happens(chance, "steps run in the middle of a call"):
            self.depth += 1
            try:
                self.interlude()
            finally:
                self.depth -= 1

    def deliver(self, call: Call) -> Any:
        if call.callee not in self.nodes:
            raise Unreachable("no answer")
        self.counts["calls delivered"] += 1
        if call.method in batching.MANY.values():
            self.counts[f"batches delivered: {call.method.name}"] += 1
        for observer in self.observers:
            for part in call.parts:
                observer.arriving(part)
        try:
            with self._inside(call.callee, "server"):
                answer = super().deliver(call)
                for part, said in call.with_answers(answer):
                    if not isinstance(said, DeepSeedError):
                        self.tamper(part, said)
        except Unreachable:
            raise
        except DeepSeedError as error:
            answer = error
        for observer in self.observers:
            for part, said in call.with_answers(answer):
                observer.answered(part, said)
        if isinstance(answer, DeepSeedError):
            raise answer
        return answer
