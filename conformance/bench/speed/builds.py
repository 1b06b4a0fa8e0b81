"""Deep Seed as one side of a race: this checkout or another commit, with its own client and nodes."""

import json
import os
import select
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conformance.bench.speed import driver, links
from conformance.bench.speed.sides import Side, Timed
from conformance.cluster import NodeInfo
from seedwire.errors import Invalid, Unavailable

CHECKOUT = Path(__file__).parents[3]
_PATIENCE = 300  # seconds, for one step


def install(revision: str, folder: Path) -> Path:
    """A folder for PYTHONPATH. The commit runs on this checkout's dependencies."""
    git = ["git", "-C", str(CHECKOUT), "archive", "--end-of-options", revision]
    archive = subprocess.run(git, capture_output=True)
    if archive.returncode:
        raise Invalid(f"this checkout has no revision {revision}: name another with --against")
    source, site = folder / "source", folder / "site"
    source.mkdir(parents=True, exist_ok=True)
    unpack = ["tar", "-x", "-C", str(source)]
    subprocess.run(unpack, input=archive.stdout, check=True)
    offline = "--no-deps", "--no-index", "--no-build-isolation"
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", str(site), str(source)]
    subprocess.run(pip, check=True, capture_output=True)
    return site


class Build(Side):
    """`ask` calls a method of `driver.Driver`."""

    def __init__(self, name: str, process: subprocess.Popen[str]) -> None:
        super().__init__(name, process.pid)
        self._process = process

    def ask(self, method: str, *arguments: object) -> Any:
        print(json.dumps([method, *arguments], default=str), file=self._process.stdin, flush=True)
        answers = self._process.stdout
        is_ready = answers and select.select([answers], [], [], _PATIENCE)[0]
        if not (line := answers and is_ready and answers.readline()):
            raise Unavailable(f"{self.name} did not finish `{method}`")
        if "error" in (answer := json.loads(line)):
            raise Unavailable(f"{self.name}: {answer['error']}")
        return answer["result"]

    def timed(self, method: str, *arguments: object) -> Timed:
        return Timed(*self.ask(method, *arguments))

    @property
    def network(self) -> Path:
        return Path(self.ask("describe")["network"])

    @property
    def nodes(self) -> list[NodeInfo]:
        nodes = self.ask("describe")["nodes"]
        return [NodeInfo(**each | {"data_dir": Path(each["data_dir"])}) for each in nodes]

    def stop(self, *names: str) -> None:
        self.ask("stop", *names)

    def start(self, *names: str) -> None:
        self.ask("start", *names)

    def node_pids(self) -> list[int]:
        return [node.pid for node in self.nodes if node.pid]

    def begin(self) -> None:
        self.ask("enrol")
        self.ask("fill", 1)

    def seal(self, source: Path) -> Timed:
        return self.timed("seal", source)

    def open_gates(self, seed_ids: list[str]) -> None:
        self.ask("request", seed_ids, True)

    def wake(self, seed_id: str, target: Path) -> Timed:
        return self.timed("wake", seed_id, target)

    @contextmanager
    def at_a_distance(self) -> Iterator[None]:
        with links.before(self) as self.wire:
            yield


@contextmanager
def running(
    name: str, site: Path | None, folder: Path, settings: Mapping[str, object]
) -> Iterator[Build]:
    """`site` is from `install`, or None for this checkout. `settings` are a `Sandbox`'s."""
    folder.mkdir()
    with subprocess.Popen(
        [sys.executable, "-P", driver.__file__, folder, json.dumps(settings)],
        env=os.environ | ({"PYTHONPATH": str(site)} if site else {}),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            build = Build(name, process)
            if not Path(build.ask("describe")["code"]).is_relative_to(site or CHECKOUT):
                raise Invalid(f"{name} would run other code than its own: unset PYTHONPATH")
            yield build
        finally:
            process.terminate()
