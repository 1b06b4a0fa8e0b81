"""A Tahoe-LAFS grid to compare with: an introducer, five storage nodes and a client, 3-of-5."""

import configparser
import http.client
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from conformance.bench import meter
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import MIB

_NODES = 5
_FIRST_PORT = 40_000  # every port is free in a new network namespace
_WEB_PORT = _FIRST_PORT + _NODES + 1


def program() -> str:
    if found := shutil.which(os.environ.get("TAHOE", "tahoe")):
        return found
    raise Invalid("Tahoe-LAFS is not installed: run `make bench`, or name its program in TAHOE")


@dataclass(frozen=True)
class Grid:
    client: Path
    storage_pids: list[int]
    pids: list[int]
    _web: http.client.HTTPConnection

    def put(self, source: Path) -> str:
        with source.open("rb") as file:
            self._web.request("PUT", "/uri", file, {"Content-Length": str(source.stat().st_size)})
        return self._answer().read().decode()

    def get(self, cap: str, target: Path) -> None:
        self._web.request("GET", f"/uri/{cap}")
        with target.open("wb") as file:
            shutil.copyfileobj(self._answer(), file, MIB)

    def put_command(self, source: Path) -> list[str | Path]:
        return [program(), "-d", self.client, "put", source]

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


def _listening(port: int) -> list[str]:
    return [f"--port=tcp:{port}:interface=127.0.0.1", f"--location=tcp:127.0.0.1:{port}"]


def _use_foolscap(node: Path) -> None:
    """The faster of its two transports."""
    config = configparser.ConfigParser(interpolation=None)
    config.read(node / "tahoe.cfg")
    config["client"]["force_foolscap"] = config["storage"]["force_foolscap"] = "true"
    with (node / "tahoe.cfg").open("w") as file:
        config.write(file)


@contextmanager
def running(folder: Path) -> Iterator[Grid]:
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
        start("introducer", "create-introducer", *_listening(_FIRST_PORT))
        furl = folder / "introducer" / "private" / "introducer.furl"
        meter.until(lambda: furl.exists() and furl.read_text(), "Tahoe's introducer")
        introducer = f"--introducer={furl.read_text().strip()}"
        storage = [
            start(f"node{n}", "create-node", introducer, "--webport=none", *_listening(port))
            for n, port in enumerate(range(_FIRST_PORT + 1, _WEB_PORT), 1)
        ]
        client = start(
            "client",
            "create-client",
            introducer,
            f"--webport=tcp:{_WEB_PORT}:interface=127.0.0.1",
            *("--shares-needed=3", "--shares-happy=5", "--shares-total=5"),
        )
        web = http.client.HTTPConnection("127.0.0.1", _WEB_PORT, blocksize=MIB)
        grid = Grid(
            folder / "client", storage, [*storage, client], stack.enter_context(closing(web))
        )
        meter.until(grid.is_connected, "Tahoe's storage nodes", every=0.2)
        yield grid
