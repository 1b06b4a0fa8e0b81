"""What a standby does with a connection: pass its bytes to the leader, where its TLS ends."""

import asyncio
import ipaddress
import threading
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from seedwire.errors import Unavailable
from seedwire.limits import KIB

_MAX_CONNECTIONS = 200  # for each port, so that clients cannot crowd out peers
_CONNECT_SECONDS = 5


def split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    return host.strip("[]"), int(port)


def is_wildcard(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_unspecified
    except ValueError:
        return False


class Relay:
    def __init__(self, addresses: Sequence[str]) -> None:
        self._targets: list[str] = []
        self._servers: list[asyncio.Server] = []
        self._passing: list[set[asyncio.Task[None]]] = [set() for _ in addresses]
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="relay", daemon=True)
        self._thread.start()
        for index, address in enumerate(addresses):
            try:
                host, port = split(address)
                # The leader's gRPC takes either family's wildcard for both, as None does here.
                bound = None if is_wildcard(host) else host
                listening = asyncio.start_server(partial(self._accept, index), bound, port)
                self._servers.append(
                    asyncio.run_coroutine_threadsafe(listening, self._loop).result()
                )
            except (OSError, OverflowError, ValueError):
                self.close()
                raise Unavailable(
                    f"cannot listen on {address}: free the port, or pass --listen and --peer-listen"
                ) from None

    def point_at(self, targets: list[str]) -> None:
        """One for each address. Connections to an earlier leader end, since it may be hanging."""
        if targets != self._targets:
            self._targets = targets
            asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()

    def _accept(
        self, index: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        passing = self._passing[index]
        if index >= len(self._targets) or len(passing) >= _MAX_CONNECTIONS:
            writer.close()
            return
        task = self._loop.create_task(_pass_on(reader, writer, self._targets[index]))
        passing.add(task)
        task.add_done_callback(passing.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _hang_up(self) -> None:
        tasks = [task for passing in self._passing for task in passing]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def close(self) -> None:
        for server in self._servers:
            self._loop.call_soon_threadsafe(server.close)
        self._targets = []
        asyncio.run_coroutine_threadsafe(self._hang_up(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _pass_on(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, target: str) -> None:
    with suppress(OSError, TimeoutError):
        connecting = asyncio.open_connection(*split(target))
        answers, onward = await asyncio.wait_for(connecting, _CONNECT_SECONDS)
        with closing(onward):
            await asyncio.gather(_copy(reader, onward), _copy(answers, writer))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Closing the writer ends the copy in the other direction too."""
    with closing(writer), suppress(OSError):
        while data := await reader.read(256 * KIB):
            writer.write(data)
            await writer.drain()
