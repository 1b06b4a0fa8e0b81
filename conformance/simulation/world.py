"""A whole network in one thread. Nothing happens in it until a caller makes it happen."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from conformance import founding
from conformance.simulation.disk import MemoryDisk
from conformance.simulation.motions import Motions
from governance.client import network_file
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.member import MemberSession, cast
from seed import Vault
from seedwire import documents, durations
from seedwire.durations import Duration
from seedwire.errors import DeepSeedError
from seedwire.limits import MIB
from seedwire.net import batching, rpc
from seedwire.net.channels import Unreachable
from seedwire.net.rpc import Method, Q, R
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.files_pb2 import NetworkFile
from seedwire.v1.node_pb2 import DescribeRequest
from seedwire.v1.programme_pb2 import Programme
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, Verdict
from shardnode.node import Node
from shardnode.storage.identity import Identity
from shardnode.storage.space import Quota

_EPOCH = 1_800_000_000_000


@dataclass(frozen=True)
class Call:
    caller: str | None
    """A node's name, or None for a client."""
    callee: str
    method: Method[Any, Any]
    request: Any

    @property
    def parts(self) -> list["Call"]:
        """The calls that a batch stands for, or else this call."""
        for single, many in batching.MANY.items():
            if self.method is many:
                return [Call(self.caller, self.callee, single, each) for each in self.request.items]
        return [self]

    def with_answers(self, answer: Any) -> list[tuple["Call", Any]]:
        """Each of `parts` that has an answer, with it. An error or None is the answer to all."""
        if self.method not in batching.MANY.values() or not isinstance(answer, Message):
            return [(part, answer) for part in self.parts]
        return list(zip(self.parts, batching.results(answer), strict=False))


class WorldClock:
    def __init__(self, world: "World") -> None:
        self._world = world
        self.error = 0
        """How far this wall clock is ahead of the true time."""

    def wall(self) -> int:
        return _EPOCH + self._world.time + self.error

    def monotonic(self) -> int:
        return self._world.time


class Wire:
    """One party's Transport. A call is over by the time that it returns."""

    def __init__(self, world: "World", caller: str | None = None) -> None:
        self._world, self._caller = world, caller

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        result: Future[R] = Future()
        try:
            node = self._world.nodes.get(card.node)
            if node and node.core.identity.card.certificate != card.certificate:
                raise Unreachable("no answer")
            result.set_result(self._world.route(Call(self._caller, card.node, method, request)))
        except DeepSeedError as error:
            result.set_exception(error)
        return result

    def probe(self, address: str) -> Directory:
        call = Call(self._caller, address.partition(".")[0], rpc.DESCRIBE, DescribeRequest())
        directory: Directory = self._world.route(call).directory
        return directory

    def close(self) -> None:
        """There is no connection to close."""


def _until_call(node: Node, peer: str) -> int | None:
    contact = node.core.contacts[peer]
    if contact.call_now:
        return 0
    return contact.call_at and max(contact.call_at - node.core.now().odometer, 0)


class World:
    """The charter has the real delays, unless `settings` changes them. Clients live in `folder`."""

    def __init__(
        self,
        folder: Path,
        nodes: int = 5,
        mode: str = "pragmatic",
        settings: Iterable[str] = (),
        programme: Programme | None = None,
    ) -> None:
        self.folder, self.time, self._programme = folder, 0, programme
        self.clock = WorldClock(self)
        """Of the clients and the council."""
        self.route: Callable[[Call], Any] = self.deliver
        """Every call passes here. Replace it to drop, repeat, watch or alter calls."""
        self.quota = Quota(reserve_bytes=MIB // 2)
        self.nodes: dict[str, Node] = {}
        """Those that are running."""
        self.disks: dict[str, MemoryDisk] = {}
        self.clocks: dict[str, WorldClock] = {}
        self.council, document = self._found(nodes, mode, tuple(settings))
        self.network, self.admission = network_file.unpack(document), document.admission
        self.network_file = folder / "network.json"
        documents.write(self.network_file, document)
        self.motions = Motions(self)
        """Amendments, pauses, break-glass and the council's other acts."""
        self._homes = 0
        self.start(*self.disks)

    def _found(
        self, nodes: int, mode: str, settings: tuple[str, ...]
    ) -> tuple[dict[str, MemberKey], NetworkFile]:
        council = founding.new_council()
        identities = [self.new_machine() for _ in range(nodes)]
        return council, founding.new_network(
            council.values(), identities, mode, settings, self._programme
        )

    def new_machine(self) -> Identity:
        number = len(self.disks) + 1
        identity = founding.new_node(number, f"node{number}.invalid:1", f"node{number}.invalid:2")
        self.disks[identity.name], self.clocks[identity.name] = MemoryDisk(), WorldClock(self)
        identity.save(self.disks[identity.name])
        return identity

    def deliver(self, call: Call) -> Any:
        """As the real server would. Messages are copied, as if they had crossed a wire."""
        node, method = self.nodes.get(call.callee), call.method
        if node is None:
            raise Unreachable("no answer")
        peer = None
        if caller := self.nodes.get(call.caller or ""):
            pinned = node.core.network.cards.get(caller.core.name, Card()).certificate
            peer = call.caller if pinned == caller.core.identity.card.certificate else None
        request = method.request.FromString(node.screen(method, call.request.SerializeToString()))
        return method.response.FromString(node.handle(method, request, peer).SerializeToString())

    def boot(self, name: str) -> None:
        """Start a node, which has as yet heard from no one."""
        disk, wire = self.disks[name], Wire(self, name)
        self.nodes[name] = Node(disk, self.clocks[name], wire, self.network, self.quota)

    def start(self, *names: str) -> None:
        for name in names:
            self.boot(name)
        self.settle()

    def crash(self, *names: str) -> None:
        for name in names:
            del self.nodes[name]
            self.disks[name].crash()

    def gossip(self) -> None:
        """Every node calls every peer once."""
        for node in list(self.nodes.values()):
            for peer in node.core.peers:
                with suppress(DeepSeedError):
                    node.gossip.beat(peer)

    def spread(self) -> None:
        """Only the calls that nodes make ahead of their next heartbeat, until none has any left.

        They come in the order in which they are due, though no time passes.
        """
        for _ in range(20):
            waits = [
                (wait, node, peer)
                for node in self.nodes.values()
                for peer in node.core.peers
                if (wait := _until_call(node, peer)) is not None
            ]
            if not waits:
                return
            soonest = min(wait for wait, _, _ in waits)
            for wait, node, peer in waits:
                if wait == soonest:
                    with suppress(DeepSeedError):
                        node.gossip.beat(peer)

    def settle(self) -> None:
        """Let news spread until no node has any left to tell, then run each node's timers."""
        for _ in range(20):
            before = [node.gossip.feed.head() for node in self.nodes.values()]
            self.gossip()
            self.spread()
            if before == [node.gossip.feed.head() for node in self.nodes.values()]:
                break
        for node in self.nodes.values():
            with suppress(DeepSeedError):
                node.tick()
            if len(node.core.network.charters) > len(self.network.charters):
                self.network = self.network.updated(node.core.network.directory)

    def advance(self, duration: Duration) -> None:
        """Leap ahead, with every running node's odometer. No seed moves: see `run`."""
        self.time += durations.parse(duration)
        self.settle()

    def run(self, beats: int) -> None:
        """Live through some heartbeats, with the checkpoints, the scrub and the moves."""
        for _ in range(beats):
            self.advance(self.network.parameters.heartbeat_ms / durations.SECOND)
            for node in list(self.nodes.values()):
                with suppress(DeepSeedError):
                    node.publisher.step()
                    node.scrub.step()
                    if node.scheduler.step():
                        self.settle()

    def new_home(self) -> Path:
        self._homes += 1
        return self.folder / f"home{self._homes}"

    def enrol(self, home: Path | None = None, **options: Any) -> tuple[Vault, str]:
        home = home or self.new_home()
        return Vault.create(
            home, network=self.network_file, clock=self.clock, transport=Wire(self), **options
        )

    def attach(self, home: Path, keyring: Path) -> Vault:
        return Vault.attach(home, keyring, clock=self.clock, transport=Wire(self))

    def open(self, home: Path) -> Vault:
        return Vault(home, clock=self.clock, transport=Wire(self))

    def seat(self, member: str) -> MemberSession:
        return MemberSession(self.council[member], Nodes(self.network, Wire(self)), self.clock)

    def vote(self, request_id: str, verdict: Verdict, *members: str) -> None:
        for member in map(self.seat, members):
            cast(member.nodes, member.sign(member.find(request_id), verdict))

    def approve(self, request_id: str) -> None:
        """Class H approvals, and an attestation, which lasts only for `attestation_ttl`."""
        self.vote(request_id, VERDICT_APPROVE, "cc", "sc", "pc")
        self.vote(request_id, VERDICT_ATTEST, "co")

    def open_gates(self, vault: Vault, seed_id: str, phrase: str) -> str:
        """Ask for this one seed, wait out the time-lock, and approve. Returns the request's id."""
        request = vault.request_wake(seed_id, phrase, alone=True)
        self.advance(self.network.parameters.time_lock_ms / durations.SECOND)
        self.approve(request.id)
        return request.id
