"""Who is served next, and who is turned away, when clients ask more than a node can do.

Calls travel in lanes that share no worker and no room, so stores cannot crowd out statements.
Within a lane, addresses take turns, and so do the connections of one address. A full lane drops a
call of whoever has the most in it: refusing the newcomer would hand the lane to the flood.
"""

import ipaddress
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Protocol
from urllib.parse import unquote

from seedwire.durations import MINUTE, SECOND
from seedwire.errors import Unavailable
from seedwire.limits import MAX_BATCH, MIB
from seedwire.net import rpc
from seedwire.net.rpc import Method

_STALLED_AFTER = 1.0  # seconds; a client that has kept the node waiting for longer goes first
_BURST = 5  # seconds of its rate that an address may save up
_MAX_ADDRESSES = 10_000  # whose rates are remembered
# More workers would only lengthen the queue for the node's one lock, which statements share.
_WORKERS = {"statements": 2, "batches": 1, "transfers": 8, "queries": 4, "signals": 4}
_LANES: dict[Method[Any, Any], str] = {
    **dict.fromkeys([rpc.SUBMIT, rpc.CAST, rpc.TABLE], "statements"),
    rpc.SUBMIT_MANY: "batches",  # so a single statement waits for the lock behind one batch at most
    **dict.fromkeys([rpc.DEPOSIT, rpc.RELEASE, rpc.FETCH], "transfers"),
    # Some of these wait for a peer, which must not keep a seed's status waiting.
    **dict.fromkeys([rpc.EPOCH, rpc.FORWARD, rpc.POST, rpc.REDEEM, rpc.RESIDUE], "signals"),
}
_STATUS_ITEM = 36  # the bytes of one question in a batch. Each counts as a call
_SPARE_THREADS = 32  # for calls that are on their way in, or have just been dropped
_PEER_WORKERS = 16
PEER_CALLS = 256
PEER_THREADS = PEER_CALLS + _PEER_WORKERS + _SPARE_THREADS


@dataclass(frozen=True)
class Limits:
    rate: int = 1000
    """Calls a second from one address. Statements are not counted."""
    calls: int = 256
    """That wait in one lane: for their request, for a worker, or for the client to read."""
    buffer_mib: int = 128
    """Of requests and answers that wait in one lane."""
    streams: int = 128
    """Open calls on one connection."""
    connections: int = 4096
    client_timeout_ms: int = 2 * MINUTE
    """To send a request, and again to read its answer."""

    @property
    def threads(self) -> int:
        """So many that a new call always finds one, and so can take a place in its lane."""
        return len(_WORKERS) * self.calls + sum(_WORKERS.values()) + _SPARE_THREADS


class Busy(Unavailable):
    """The call was turned away before it could have any effect."""

    def __init__(self, why: str = "the node is busy") -> None:
        super().__init__(f"{why}: try again")


class Line(Protocol):
    """What admission needs of a gRPC context."""

    def peer(self) -> str: ...

    def cancel(self) -> object: ...

    def is_active(self) -> bool: ...

    def add_callback(self, callback: Callable[[], None]) -> bool: ...


@lru_cache(maxsize=1024)
def address_of(connection: str) -> str:
    """From gRPC's name for the other end. One IPv6 subscriber has a whole /64."""
    family, _, host = connection.rpartition(":")[0].partition(":")
    if family != "ipv6":
        return host
    return str(ipaddress.ip_network((unquote(host).strip("[]").partition("%")[0], 64), False))


@dataclass(eq=False)
class _Call:
    line: Line
    connection: str
    address: str
    patience: float
    since: float = 0.0
    size: int = 0
    dropped: bool = False
    turn: "threading.Lock | None" = None
    """Held while the call is queued. Without it, the call waits for its client."""


class _Lane:
    def __init__(self, workers: int, limits: Limits, now: Callable[[], float]) -> None:
        self._limits, self._idle, self._now = limits, workers, now
        self._lock = threading.Lock()
        self._waiting: dict[_Call, None] = {}
        self._size = 0
        self._queues: dict[str, dict[str, list[_Call]]] = {}
        """By address and connection. The first of each is next."""

    def serve(
        self, call: _Call, receive: Callable[[], bytes], work: Callable[[bytes], bytes]
    ) -> bytes:
        with self._lock:
            self._add(call, 0)
        try:
            data = receive()
        except BaseException:
            self._leave(call)
            if call.dropped:
                raise Busy from None
            raise
        self._await_turn(call, len(data))
        try:
            if not call.line.is_active():
                raise Busy  # its client gave up while it was queued
            answer = work(data)
        finally:
            self._pass_on()
        with self._lock:
            self._add(call, len(answer))
        if not call.line.add_callback(partial(self._leave, call)):
            self._leave(call)
        return answer

    def _await_turn(self, call: _Call, size: int) -> None:
        with self._lock:
            self._remove(call)
            if call.dropped:
                raise Busy
            if self._idle:
                self._idle -= 1
                return
            turn = call.turn = threading.Lock()
            turn.acquire()
            self._queues.setdefault(call.address, {}).setdefault(call.connection, []).append(call)
            self._add(call, size)
        turn.acquire()
        if call.dropped:
            raise Busy

    def _pass_on(self) -> None:
        with self._lock:
            if not self._queues:
                self._idle += 1
                return
            address = next(iter(self._queues))
            connections = self._queues[address] = self._queues.pop(address)
            connection = next(iter(connections))
            calls = connections[connection] = connections.pop(connection)
            self._remove(calls[0])

    def _leave(self, call: _Call) -> None:
        with self._lock:
            self._remove(call)

    def _add(self, call: _Call, size: int) -> None:
        call.since, call.size = self._now(), size
        self._waiting[call] = None
        self._size += size
        while len(self._waiting) > self._limits.calls:
            calls = _heaviest(self._waiting, lambda c: c.address, lambda _: 1)
            stalled = [c for c in calls if not c.turn and call.since - c.since > _STALLED_AFTER]
            self._drop((stalled or _heaviest(calls, lambda c: c.connection, lambda _: 1))[0])
        while self._size > self._limits.buffer_mib * MIB:
            calls = _heaviest(self._waiting, lambda c: c.address, lambda c: c.size)
            calls = _heaviest(calls, lambda c: c.connection, lambda c: c.size)
            self._drop(max(calls, key=lambda c: c.size))

    def _remove(self, call: _Call) -> None:
        """If it was queued, its thread goes on."""
        if call not in self._waiting:
            return
        del self._waiting[call]
        self._size -= call.size
        if turn := call.turn:
            connections = self._queues[call.address]
            connections[call.connection].remove(call)
            if not connections[call.connection]:
                del connections[call.connection]
            if not connections:
                del self._queues[call.address]
            call.turn = None
            turn.release()

    def _drop(self, call: _Call) -> None:
        call.dropped = True
        if not call.turn:
            call.line.cancel()
        self._remove(call)

    def drop_late(self) -> None:
        with self._lock:
            now = self._now()
            for call in [c for c in self._waiting if not c.turn and now - c.since > c.patience]:
                self._drop(call)


def _heaviest(
    calls: Collection[_Call], owner: Callable[[_Call], str], weight: Callable[[_Call], int]
) -> list[_Call]:
    """The calls of the owner with the most. Of equals, that is the one that has waited longest."""
    totals: Counter[str] = Counter()
    for call in calls:
        totals[owner(call)] += weight(call)
    most = max(totals, key=totals.__getitem__)
    return [call for call in calls if owner(call) == most]


class FairQueue:
    def __init__(self, limits: Limits, now: Callable[[], float] = time.monotonic) -> None:
        self._limits, self._now = limits, now
        self._lanes = {name: _Lane(workers, limits, now) for name, workers in _WORKERS.items()}
        self._lanes["peers"] = _Lane(_PEER_WORKERS, Limits(calls=PEER_CALLS), now)
        self._lock = threading.Lock()
        self._paid_until: OrderedDict[str, float] = OrderedDict()

    def serve(
        self,
        method: Method[Any, Any],
        line: Line,
        receive: Callable[[], bytes],
        work: Callable[[bytes], bytes],
    ) -> bytes:
        """Receive a request, wait for its turn and work on it, all on the calling thread."""
        lane, connection = _LANES.get(method, "queries"), line.peer()
        patience = min(method.timeout, self._limits.client_timeout_ms / SECOND)
        call = _Call(line, connection, address_of(connection), patience)
        # Behind a proxy everyone has one address, and a flood would use up a revocation's ration.
        if lane not in ("statements", "batches"):
            self._ration(call.address)

        def work_by_size(data: bytes) -> bytes:
            self._ration(call.address, min(len(data) // _STATUS_ITEM, MAX_BATCH))
            return work(data)

        return self._lanes[lane].serve(
            call, receive, work_by_size if method is rpc.STATUS_MANY else work
        )

    def serve_peer(
        self,
        method: Method[Any, Any],
        peer: str,
        line: Line,
        receive: Callable[[], bytes],
        work: Callable[[bytes], bytes],
    ) -> bytes:
        """The same, with turns by name, so that one node that stalls cannot cut off the others."""
        call = _Call(line, line.peer(), peer, min(method.timeout, rpc.DEPOSIT.timeout))
        return self._lanes["peers"].serve(call, receive, work)

    def _ration(self, address: str, calls: int = 1) -> None:
        with self._lock:
            now = self._now()
            paid_until = max(self._paid_until.get(address, now), now) + calls / self._limits.rate
            if paid_until - now > _BURST:
                raise Busy("too many calls come from this address")
            self._paid_until[address] = paid_until
            self._paid_until.move_to_end(address)
            if len(self._paid_until) > _MAX_ADDRESSES:
                self._paid_until.popitem(last=False)

    def drop_late(self) -> None:
        """Hang up on clients that are too slow. Call it about once a second."""
        for lane in self._lanes.values():
            lane.drop_late()
