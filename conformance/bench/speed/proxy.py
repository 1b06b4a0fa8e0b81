"""A TCP proxy that makes loopback behave like a distant link. `links.py` runs it as a process.

It models each node's delay, the TCP handshake, a window, and the client's own line, which all its
connections share. It models neither slow start nor loss, so a real link is slower.
"""

import asyncio
import json
import socket
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

FRONT, BACK = "127.0.0.1", "127.0.0.2"  # the proxy's address, and its servers'
WINDOW = 4 << 20  # Linux's largest send buffer, by default
_READ = 256 << 10
_TURN = 16 << 10  # what one connection puts on a limited line before the next has its turn
_QUEUE_SECONDS = 0.02  # so much waits before a limited line, so that it does not run dry


class Link(NamedTuple):
    round_trips_ms: Sequence[float] = (0,)
    """To each node in turn. The last also holds for all further nodes."""
    uplink_mbit: float = 0
    """The client's. 0 is no limit."""


class Port(NamedTuple):
    number: int
    node: int
    is_for_peers: bool = False


@dataclass
class _Line:
    """One direction, shared by many connections."""

    bytes_a_second: float = 0
    carried: int = 0
    _free_at: float = 0

    def carry(self, size: int, now: float) -> float:
        """Returns when the last of these bytes is on its way."""
        self.carried += size
        if not self.bytes_a_second:
            return now
        self._free_at = max(self._free_at, now) + size / self.bytes_a_second
        return self._free_at


async def _sleep_until(due: float) -> None:
    if (left := due - asyncio.get_running_loop().time()) > 0:
        await asyncio.sleep(left)


class Proxy:
    def __init__(self) -> None:
        self._link = Link()
        self._up, self._down, self._among_nodes = _Line(), _Line(), _Line()

    def use(self, link: Link) -> None:
        """Open connections change too."""
        self._link = link
        self._up.bytes_a_second = link.uplink_mbit * 1e6 / 8

    def carried(self) -> tuple[int, int, int]:
        """Bytes from clients, to clients, and among nodes."""
        return self._up.carried, self._down.carried, self._among_nodes.carried

    def _one_way(self, port: Port) -> float:
        round_trips = self._link.round_trips_ms
        return round_trips[min(port.node, len(round_trips) - 1)] / 2000

    async def serve(self, listener: socket.socket, port: Port) -> None:
        listener.setblocking(False)
        async with asyncio.TaskGroup() as connections:
            while True:
                caller, _ = await asyncio.get_running_loop().sock_accept(listener)
                connections.create_task(self._connect(caller, port))

    async def _connect(self, caller: socket.socket, port: Port) -> None:
        loop = asyncio.get_running_loop()
        opens = loop.time() + 2 * self._one_way(port)  # SYN, and SYN-ACK
        there, back = (self._among_nodes,) * 2 if port.is_for_peers else (self._up, self._down)
        with caller, socket.socket() as server:
            for end in caller, server:
                end.setblocking(False)
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            try:
                await loop.sock_connect(server, (BACK, port.number))
                async with asyncio.TaskGroup() as both:
                    both.create_task(self._pass_on(caller, server, there, port, opens))
                    both.create_task(self._pass_on(server, caller, back, port, opens))
            except* OSError:
                pass  # one end has gone, and closing the other tells it so

    async def _pass_on(
        self, source: socket.socket, sink: socket.socket, line: _Line, port: Port, opens: float
    ) -> None:
        loop = asyncio.get_running_loop()
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()
        acknowledged: asyncio.Queue[tuple[float, int]] = asyncio.Queue()

        async def receive() -> None:
            in_window = 0
            await _sleep_until(opens)
            while data := await loop.sock_recv(source, _TURN if line.bytes_a_second else _READ):
                leaves = line.carry(len(data), loop.time())
                under_way.put_nowait((leaves + self._one_way(port), data))
                await asyncio.sleep(leaves - _QUEUE_SECONDS - loop.time())
                in_window += len(data)
                while in_window >= WINDOW:
                    due, size = await acknowledged.get()
                    await _sleep_until(due)
                    in_window -= size
            under_way.put_nowait((loop.time() + self._one_way(port), b""))

        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(receive())
            while True:
                due, data = await under_way.get()
                await _sleep_until(due)
                if not data:
                    return sink.shutdown(socket.SHUT_WR)
                await loop.sock_sendall(sink, data)
                acknowledged.put_nowait((loop.time() + self._one_way(port), len(data)))


async def _obey(ports: Sequence[Port]) -> None:
    """Each line of input is a link or null, and is answered with the counts. Its end is ours."""
    proxy = Proxy()
    listeners = {port: socket.create_server((FRONT, port.number)) for port in ports}
    serving = asyncio.gather(*(proxy.serve(each, port) for port, each in listeners.items()))
    while line := await asyncio.to_thread(sys.stdin.readline):
        if link := json.loads(line):
            proxy.use(Link(*link))
        print(json.dumps(proxy.carried()), flush=True)
    serving.cancel()
    with suppress(asyncio.CancelledError):
        await serving


if __name__ == "__main__":
    asyncio.run(_obey([Port(*each) for each in json.loads(sys.argv[1])]))
