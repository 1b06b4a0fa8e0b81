"""A Tahoe-LAFS grid to compare with: an introducer, five storage nodes and a client, 3-of-5."""

import configparser
import http.client
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from conformance.bench import meter, work
from conformance.bench.speed import links
from conformance.bench.speed.proxy import BACK, FRONT, Port
from conformance.bench.speed.sides import Side, Timed
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import KIB, MIB

_NODES = 5
_FIRST_PORT = 11_000  # below those of a sandbox and of outgoing calls, in a namespace of its own
_WEB_PORT = _FIRST_PORT + _NODES + 1


def program() -> str:
    if found := shutil.which(os.environ.get("TAHOE", "tahoe")):
        return found
    raise Invalid("Tahoe-LAFS is not installed: run `make bench`, or name its program in TAHOE")


class Grid(Side):
    def __init__(self, client_pid: int, storage_pids: list[int], folder: Path) -> None:
        super().__init__("Tahoe", client_pid)
        self._storage_pids, self._folder = storage_pids, folder
        self._web = http.client.HTTPConnection(FRONT, _WEB_PORT, timeout=300, blocksize=MIB)

    def node_pids(self) -> list[int]:
        return self._storage_pids

    def begin(self) -> None:
        self.close()  # it hangs up on a connection that was idle
        self.seal(work.random_file(self._folder / "first", KIB))

    def seal(self, source: Path) -> Timed:
        started = time.perf_counter()
        with source.open("rb") as file:
            self._web.request("PUT", "/uri", file, {"Content-Length": str(source.stat().st_size)})
        capability = self._answer().read().decode()
        # With shares.happy at 5, it succeeds only if each node has a share.
        return Timed(time.perf_counter() - started, 0, {"id": capability, "state": "placed"})

    def open_gates(self, seed_ids: list[str]) -> None:
        """It has none."""

    def wake(self, seed_id: str, target: Path) -> Timed:
        started = time.perf_counter()
        self._web.request("GET", f"/uri/{seed_id}")
        with target.open("wb") as file:
            shutil.copyfileobj(self._answer(), file, MIB)
        return Timed(time.perf_counter() - started)

    def close(self) -> None:
        self._web.close()

    def is_connected(self) -> bool:
        with suppress(OSError), closing(self._web):
            self._web.request("GET", "/?t=json")
            statuses = [each["connection_status"] for each in json.load(self._answer())["servers"]]
            return sum(status.startswith("Connected") for status in statuses) == _NODES
        return False

    def _answer(self) -> http.client.HTTPResponse:
        response = self._web.getresponse()
        if response.status != http.client.OK:
            raise Unavailable(f"Tahoe-LAFS answered with status {response.status}")
        return response


def _listening(port: int, at: str = FRONT) -> list[str]:
    return [f"--port=tcp:{port}:interface={at}", f"--location=tcp:{FRONT}:{port}"]


def _use_foolscap(node: Path) -> None:
    """The faster of its two transports."""
    config = configparser.ConfigParser(interpolation=None)
    config.read(node / "tahoe.cfg")
    config["client"]["force_foolscap"] = config["storage"]["force_foolscap"] = "true"
    with (node / "tahoe.cfg").open("w") as file:
        config.write(file)


@contextmanager
def running(folder: Path, *, at_a_distance: bool) -> Iterator[Grid]:
    if not meter.is_isolated():
        # Its log port binds every address, and has no setting.
        raise Invalid("Tahoe-LAFS must run in a network namespace of its own: use `make bench`")
    with ExitStack() as stack:

        def start(name: str, verb: str, *options: str) -> int:
            node = folder / name
            subprocess.run([program(), verb, *options, node], check=True, capture_output=True)
            if name != "introducer":
                _use_foolscap(node)
            process = subprocess.Popen(
                [program(), "run", node],
                stdin=subprocess.PIPE,  # it stops when this closes, so it cannot outlive us
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process.pid

        folder.mkdir()
        ports = [Port(_FIRST_PORT + 1 + node, node) for node in range(_NODES)]
        wire = stack.enter_context(links.running(ports)) if at_a_distance else None
        start("introducer", "create-introducer", *_listening(_FIRST_PORT))
        furl = folder / "introducer" / "private" / "introducer.furl"
        meter.until(lambda: furl.exists() and furl.read_text(), "Tahoe's introducer")
        introducer = f"--introducer={furl.read_text().strip()}"
        options, at = (introducer, "--webport=none"), BACK if wire else FRONT
        storage = [
            start(f"node{port.node}", "create-node", *options, *_listening(port.number, at))
            for port in ports
        ]
        client = start(
            "client",
            "create-client",
            introducer,
            f"--webport=tcp:{_WEB_PORT}:interface=127.0.0.1",
            *("--shares-needed=3", "--shares-happy=5", "--shares-total=5"),
        )
        grid = stack.enter_context(closing(Grid(client, storage, folder)))
        grid.wire = wire
        meter.until(grid.is_connected, "Tahoe's storage nodes", every=0.2, seconds=120)
        yield grid
