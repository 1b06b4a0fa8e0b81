"""A network under test. The suite holds its council's keys, and reaches its nodes only by gRPC."""

import secrets
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from conformance.annex.vector import Vector
from conformance.cluster import Cluster
from governance.members.keys import MemberKey
from governance.rules.network.approvals import ROLES
from seedwire.clock import SystemClock
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import DeepSeedError, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Channels, Unreachable
from seedwire.net.rpc import Method, Q, R
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import ReportRequest, ReportResponse
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Inquiry
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity

T = TypeVar("T")

PATIENCE = 30.0  # seconds, for whatever the specification gives no deadline

_SEATS = {
    **{role: [role] for role in ROLES},
    "cc2": ["cc"],
    "cc3": ["cc"],
    "sc_and_pc": ["sc", "pc"],
}


class Abandoned(BaseException):
    """The run was interrupted. No handler of errors may take this for a result."""


def new_council() -> dict[str, MemberKey]:
    return {
        name: MemberKey.generate(name, [ROLES[role] for role in roles])
        for name, roles in _SEATS.items()
    }


def wall() -> int:
    return SystemClock().wall()


def nonce() -> bytes:
    return secrets.token_bytes(16)


def accepted(answers: Mapping[str, T | DeepSeedError]) -> dict[str, T]:
    return {name: each for name, each in answers.items() if not isinstance(each, DeepSeedError)}


class Rig:
    def __init__(
        self, cluster: Cluster, council: Mapping[str, MemberKey], abandon: threading.Event
    ) -> None:
        self.cluster, self.network = cluster, cluster.network
        self.channels = Channels()
        self.running: list[str] = []
        self._council, self._abandon = council, abandon

    def key(self, who: str) -> SigningKey:
        """A member's, or for `stranger` one that no charter lists."""
        return SigningKey(Secret.random()) if who == "stranger" else self._council[who].signing

    def box_key(self, member: str) -> BoxKey:
        return self._council[member].box

    def identity(self, node: str) -> Identity:
        """The keys on a node's disk."""
        return Identity.load(FolderDisk(self.cluster.data_dir(node)))

    def inquiry(self, who: str, node: str) -> Signed:
        """`who` may also be `operator`, who has that node's own key."""
        key = self.identity(node).key if who == "operator" else self.key(who)
        return key.sign(Inquiry(node=node, asker_key=key.public, issued_ms=wall()), self.network.id)

    def sleep(self, seconds: float) -> None:
        if self._abandon.wait(max(seconds, 0)):
            raise Abandoned

    def until(self, is_done: Callable[[], object], seconds: float = PATIENCE) -> bool:
        deadline, pause = time.monotonic() + seconds, 0.1
        while not is_done():
            if time.monotonic() > deadline:
                return False
            self.sleep(pause)
            pause = min(1.5 * pause, 1)
        return True

    def require(self, is_done: Callable[[], object], what: str, seconds: float = PATIENCE) -> None:
        if not self.until(is_done, seconds):
            raise Unavailable(f"waited {seconds:g} s in vain for {what}")

    def each(
        self,
        method: Method[Q, R],
        request: Q | Callable[[str], Q],
        names: Iterable[str] | None = None,
        seconds: float = PATIENCE,
    ) -> dict[str, R | DeepSeedError]:
        """Every node's answer or refusal. Silence, a defect and "try again" are neither: they raise."""
        answers: dict[str, R | DeepSeedError] = {}
        excuses: dict[str, Unavailable] = {}
        asked = list(self.running if names is None else names)

        def have_answered() -> bool:
            self.sleep(0)
            calls = {
                name: self.channels.call(
                    self.network.cards[name],
                    method,
                    request(name) if callable(request) else request,
                    PATIENCE,
                )
                for name in asked
                if name not in answers
            }
            for name, call in calls.items():
                try:
                    answers[name] = call.result()
                except Unavailable as error:
                    excuses[name] = error
                    if self.cluster.pid(name) is None:
                        raise Unavailable(f"{name} has died") from None
                except DeepSeedError as error:
                    answers[name] = error
            return len(answers) == len(asked)

        if not self.until(have_answered, seconds):
            late = next(name for name in asked if name not in answers)
            raise Unavailable(
                f"waited {seconds:g} s in vain for {late} to answer {method.name}: {excuses[late]}"
            )
        return {name: answers[name] for name in asked}

    def all(
        self,
        method: Method[Q, R],
        request: Q | Callable[[str], Q],
        names: Iterable[str] | None = None,
    ) -> dict[str, R]:
        """For a call that no node may refuse."""
        answers = self.each(method, request, names)
        for name, answer in answers.items():
            if isinstance(answer, DeepSeedError):
                raise Unavailable(f"{name} refused {method.name}: {answer}")
        return accepted(answers)

    def reports(self) -> list[ReportResponse]:
        return list(self.all(rpc.REPORT, ReportRequest()).values())

    def start(self, *names: str) -> None:
        self.sleep(0)
        self.cluster.start(*names)
        self.running = sorted({*self.running, *names})

    def stop(self, *names: str) -> None:
        self.cluster.stop(*names)
        self.running = [name for name in self.running if name not in names]

    def settle(self) -> None:
        """Wait until each node knows which of its peers are up."""
        self.require(
            lambda: all(
                report.ready and {name, *report.live_peers} == set(self.running)
                for name, report in zip(self.running, self.reports(), strict=True)
            ),
            "the nodes to see which of them are up",
        )

    @contextmanager
    def without(self, *names: str) -> Iterator[None]:
        self.stop(*names)
        try:
            yield
        finally:
            self.start(*names)

    def close(self) -> None:
        self.channels.close()
        self.cluster.stop(*self.cluster.names, kill=True)


class Line:
    """A participant's Transport, which the suite can cut, and which keeps each node's deposit."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.is_cut = False
        self.withheld: list[Method[Any, Any]] = []
        """Calls that are lost even while the line is up."""
        self.deposits: dict[str, bytes] = {}

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        if method.name == rpc.DEPOSIT.name:
            self.deposits.setdefault(card.node, request.SerializeToString())
        if not (self.is_cut or method in self.withheld):
            return self._rig.channels.call(card, method, request, timeout)
        lost: Future[R] = Future()
        lost.set_exception(Unreachable("no answer"))
        return lost

    def probe(self, address: str) -> Directory:
        raise Unreachable("no answer")  # no test changes a node's card

    def close(self) -> None:
        """The channels are the rig's."""


@dataclass
class Trial:
    """One test on one rig. Its public methods are the probes that vectors name."""

    rig: Rig
    vectors: Sequence[Vector]

    def prepare(self) -> None:
        """Whatever several vectors must go through together."""
