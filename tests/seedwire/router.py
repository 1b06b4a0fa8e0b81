"""A loopback relay that can forget its connections, as a router does while a laptop sleeps."""

import socket
import struct
import threading
from contextlib import suppress


class Router:
    def __init__(self, target):
        host, _, port = target.rpartition(":")
        self._target = host, int(port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.connections = 0
        self.refuses = False
        """If so, new connections are closed at once."""
        self._sockets, self._fates = [self._listener], {}
        threading.Thread(target=self._accept, daemon=True).start()

    def forget(self, how):
        """Each open connection is `reset` at the client's next packet, or `dropped` in silence."""
        self._fates = dict.fromkeys(self._sockets, how) | self._fates

    def cut(self):
        """End each open connection now."""
        for each in self._sockets[1:]:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.connections += 1
                if self.refuses:
                    client.close()
                    continue
                server = socket.create_connection(self._target)
                self._sockets += client, server
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, sink, from_client):
        with suppress(OSError):
            while data := source.recv(65536):
                if source not in self._fates:
                    sink.sendall(data)
                elif from_client and self._fates[source] == "reset":
                    source.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    source.close()
