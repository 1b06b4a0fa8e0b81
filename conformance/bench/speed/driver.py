"""One build's client and sandbox, worked through lines of JSON. `builds.py` runs it as a process.

It also runs on older commits' code, so it uses only names that every release has.
"""

import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import seed
from conformance.sandbox import Sandbox
from seed import DeepSeedError, Vault

_SMALL = 4096


class RoundTrips:
    """The longest chain of answered calls in which each began after the one before had ended."""

    def __init__(self, channels: Any) -> None:
        self._lock = threading.Lock()
        self.restart()
        start = channels.call

        def call(*arguments: Any, **options: Any) -> Any:
            depth, future = self.count() + 1, start(*arguments, **options)
            with self._lock:
                self._waiting[future] = depth
            return future

        channels.call = call

    def restart(self) -> None:
        with self._lock:
            self._waiting: dict[Future[Any], int] = {}
            self._longest = 0

    def count(self) -> int:
        with self._lock:
            for future in [each for each in self._waiting if each.done()]:
                self._longest = max(self._longest, self._waiting.pop(future))
            return self._longest


def seal_until(deadline: float, vault: Vault) -> list[tuple[str, float]]:
    """The state and the time of each seal."""
    seals = []
    while (started := time.perf_counter()) < deadline:
        try:
            state: str = vault.seal(os.urandom(_SMALL)).state
        except DeepSeedError:
            state = "failed"
        seals.append((state, time.perf_counter() - started))
    return seals


class Driver:
    """A method that is timed returns its seconds, its round trips and its result."""

    def __init__(self, folder: Path, net: Sandbox) -> None:
        self._net = net
        self._vaults = ExitStack()
        self._homes = (folder / f"home{number}" for number in range(sys.maxsize))
        self._trips = RoundTrips(importlib.import_module(Sandbox.__module__).Channels)

    def _timed(self, act: Callable[[], object]) -> tuple[float, int, object]:
        self._trips.restart()
        started = time.perf_counter()
        result = act()
        return time.perf_counter() - started, self._trips.count(), result

    def describe(self) -> dict[str, object]:
        nodes = [asdict(each) for each in self._net.nodes]
        return {"code": seed.__file__, "network": self._net.network, "nodes": nodes}

    def stop(self, *names: str) -> None:
        self._net.stop(*names)

    def start(self, *names: str) -> None:
        self._net.start(*names)

    def _enrolled(self, home: Path) -> tuple[Vault, str]:
        vault, phrase = Vault.create(home, network=self._net.network)
        return self._vaults.enter_context(vault), phrase

    def enrol(self) -> Path:
        """The calls that follow are a new participant's."""
        self._vaults.close()
        self._home = next(self._homes)
        self._vault, self._phrase = self._enrolled(self._home)
        return self._home

    def fill(self, count: int) -> list[str]:
        ids = [self._vault.seal(os.urandom(_SMALL)).id for _ in range(count)]
        if self._vault.sync():
            raise RuntimeError("not every seed was delivered")
        return ids

    def remember(self) -> None:
        self._vault.memory.remember("Prefers mornings")

    def request(self, seed_ids: list[str], approve: bool) -> None:
        def one(seed_id: str) -> None:
            request = self._vault.request_wake(seed_id, self._phrase)
            if approve:
                self._net.approve(request.id)

        with ThreadPoolExecutor(len(seed_ids)) as pool:
            list(pool.map(one, seed_ids))

    def seal(self, source: str) -> object:
        return self._timed(lambda: asdict(self._vault.seal(Path(source))))

    def seal_cold(self, source: str) -> object:
        """With no connection open, as a command does it."""
        with Vault(self._home) as vault:
            return self._timed(lambda: asdict(vault.seal(Path(source))))

    def seal_by_command(self, source: str) -> object:
        words = "seal", source, "--json", "--home", str(self._home)
        command = [sys.executable, "-P", "-m", "seedwire.cli", *words]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        return self._timed(lambda: json.loads(run().stdout))

    def wake(self, seed_id: str, target: str) -> object:
        return self._timed(lambda: bool(self._vault.wake(seed_id, self._phrase, into=Path(target))))

    def hold(self, seed_id: str) -> object:
        return self._timed(lambda: self._vault.hold(seed_id).effective)

    def states(self) -> object:
        return self._timed(lambda: [each.state for each in self._vault.list()])

    def unheld(self) -> int:
        return sum(each.gates.get("harm", True) for each in self._vault.list())

    def restore(self) -> object:
        def restored() -> None:
            vault = Vault.restore(next(self._homes), self._phrase, network=self._net.network)
            self._vaults.enter_context(vault)

        return self._timed(restored)

    def spike(self) -> object:
        """The signal that makes a Harm Spike. Its result is its start, by the monotonic clock."""
        for _ in range(100):
            started = time.monotonic()
            seconds, trips, is_spike = self._timed(lambda: self._vault.signal("coercion").spike)
            if is_spike:
                return seconds, trips, started
        raise RuntimeError("no signal made a spike")

    def enrol_crowd(self, count: int) -> None:
        self._crowd = [self._enrolled(next(self._homes))[0] for _ in range(count)]
        for vault in self._crowd:
            vault.seal(b"opens the connections")

    def seal_in_crowd(self, seconds: float) -> object:
        def states() -> list[str]:
            with ThreadPoolExecutor(len(self._crowd)) as pool:
                seals = pool.map(partial(seal_until, time.perf_counter() + seconds), self._crowd)
                return [state for own in seals for state, _ in own]

        return self._timed(states)

    def close(self) -> None:
        self._vaults.close()


def _obey(folder: Path, settings: dict[str, Any]) -> None:
    warnings.simplefilter("ignore")  # the table names every seed that was not placed
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the nodes are stopped
    with Sandbox(**settings) as net:
        driver = Driver(folder, net)
        for line in sys.stdin:
            name, *arguments = json.loads(line)
            try:
                answer = {"result": getattr(driver, name)(*arguments)}
            except Exception:
                answer = {"error": traceback.format_exc()}
            print(json.dumps(answer, default=str), flush=True)
        driver.close()


if __name__ == "__main__":
    _obey(Path(sys.argv[1]), json.loads(sys.argv[2]))
