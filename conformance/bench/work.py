"""The steps that several benchmarks share."""

import filecmp
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from conformance.bench import meter
from conformance.cluster import NODE_COMMAND, Cluster
from conformance.sandbox import Sandbox
from seed import Sealed, Vault
from seedwire.errors import Corrupt, Unavailable
from seedwire.limits import MIB

# A real network's heartbeat and checkpoints. The time-lock alone is cut, so that seeds can wake.
SETTINGS = {"time_lock": "0s", "heartbeat": "10s", "checkpoint_every": "1h"}


def network() -> Sandbox:
    return Sandbox(nodes=5, mode="pragmatic", **SETTINGS)


@contextmanager
def cluster(folder: Path, command: Sequence[str] = NODE_COMMAND) -> Iterator[Cluster]:
    """The same network, for a benchmark that needs its folders or another node command."""
    Cluster.create(folder, 5, "pragmatic", [f"{name}={to}" for name, to in SETTINGS.items()])
    running = Cluster(folder, command)
    try:
        running.start(*running.names)
        yield running
    finally:
        running.stop(*running.names, kill=True)


def random_file(path: Path, size: int) -> Path:
    with path.open("wb") as file:
        file.writelines(os.urandom(min(left, MIB)) for left in range(size, 0, -MIB))
    return path


def check_and_remove(source: Path, copy: Path) -> None:
    if not filecmp.cmp(source, copy, shallow=False):
        raise Corrupt("the benchmark got other bytes back than it put in")
    copy.unlink()


def placed(sealed: Sealed) -> str:
    if sealed.state != "placed":
        raise Unavailable(f"the benchmark's seed is only {sealed.state}")
    return sealed.id


def open_gates(net: Sandbox, vault: Vault, seed_id: str, phrase: str) -> None:
    net.approve(vault.request_wake(seed_id, phrase).id)
    meter.until(lambda: all(vault.status(seed_id).gates.values()), "the gates")


def rest() -> None:
    """So that a run pays neither for an earlier one's unsynced writes nor for its gossip."""
    os.sync()
    time.sleep(0.5)
