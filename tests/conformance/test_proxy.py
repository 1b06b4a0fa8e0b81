"""The benchmarks' link, on real sockets and a clock that jumps whenever nothing is left to do."""

import asyncio
import selectors
import socket
from contextlib import ExitStack

import pytest

from conformance.bench.speed.proxy import BACK, FRONT, WINDOW, Link, Port, Proxy

pytestmark = pytest.mark.quick


class Jumping(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        if timeout is None:
            return super().select()
        ready = super().select(min(timeout, 0.001))
        self.now += 0 if ready else timeout
        return ready


def exchange(link, size, ports):
    """Sends `size` bytes to each node at once. Returns when each one's answer came, and the counts."""
    proxy, selector = Proxy(), Jumping()
    proxy.use(link)
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    payload = bytes(range(250)) * (size // 250)

    async def answer(reader, writer):
        writer.write(b"same" if await reader.read() == payload else b"other")
        writer.close()

    async def ask(node, is_for_peers):
        with ExitStack() as stack:
            front = stack.enter_context(socket.create_server((FRONT, 0)))
            port = Port(front.getsockname()[1], node, is_for_peers)
            stack.callback((await asyncio.start_server(answer, BACK, port.number)).close)
            stack.callback(asyncio.create_task(proxy.serve(front, port)).cancel)
            reader, writer = await asyncio.open_connection(FRONT, port.number)
            stack.callback(writer.close)
            writer.write(payload)
            writer.write_eof()
            assert await reader.read() == b"same"
            return loop.time()

    async def ask_all():
        return await asyncio.gather(*(ask(*each) for each in ports))

    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(ask_all()), proxy.carried()


def test_each_node_has_its_own_delay_and_a_connection_costs_a_round_trip():
    times, carried = exchange(Link([300, 100]), 250, [(0, False), (1, False), (4, True)])
    assert times == pytest.approx([0.6, 0.2, 0.2])
    assert carried == (500, 8, 254)


def test_a_client_s_connections_share_its_uplink_and_peers_do_not():
    ports = [(0, False), (1, False), (2, True)]
    times, carried = exchange(Link(uplink_mbit=1), 125_000, ports)
    assert 1.8 < min(times[:2]) <= max(times[:2]) == pytest.approx(2)
    assert times[2] < 1
    assert carried == (250_000, 8, 125_004)


def test_what_exceeds_the_window_waits_for_a_round_trip():
    times, _ = exchange(Link([100]), WINDOW * 3 // 2, [(0, False)])
    assert times == pytest.approx([0.3])
