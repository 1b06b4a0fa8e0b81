"""A revocation while a crowd keeps the nodes busy with stores, under the default limits."""

import multiprocessing
import os
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from conformance.bench.meter import Meter, markdown, peak_rss, shown, until
from conformance.sandbox import Sandbox
from seed import Vault
from seedwire.errors import Unavailable
from seedwire.limits import KIB, MIB

_CLIENTS = 32
_REVOCATIONS = 9


def _client(folder: Path, network: Path, size: int, number: int) -> list[str]:
    """The state of each seal that it made before it was told to stop."""
    states: list[str] = []
    with Vault.create(folder / str(number), network=network)[0] as vault:
        while not (folder / "stop").exists():
            states.append(vault.seal(os.urandom(size)).state)
            (folder / f"{number}.going").touch()
    return states


def _flood(folder: Path, network: Path, size: int) -> list[str]:
    warnings.filterwarnings("ignore", "the seed is degraded")  # the table counts them
    with ThreadPoolExecutor(_CLIENTS) as pool:
        clients = pool.map(partial(_client, folder, network, size), range(_CLIENTS))
        return [state for states in clients for state in states]


def _revoke(vault: Vault, seeds: list[str]) -> Meter:
    meter = Meter()
    for seed in seeds:
        with meter.run():
            if not vault.revoke(seed).effective:
                raise Unavailable("a revocation was starved")
    return meter


def _revoke_in_a_flood(
    vault: Vault, seeds: list[str], folder: Path, network: Path, size: int
) -> tuple[Meter, list[str]]:
    folder.mkdir()
    # A process of its own, or the revocations would wait for this one's interpreter lock.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        flood = pool.submit(_flood, folder, network, size)
        try:
            until(lambda: len([*folder.glob("*.going")]) == _CLIENTS, "every client", every=0.25)
            meter = _revoke(vault, seeds)
        finally:
            (folder / "stop").touch()
            states = flood.result()
    return meter, states


def crowd(folder: Path) -> str:
    with (
        Sandbox(heartbeat="10s") as net,
        Vault.create(folder / "owner", network=net.network)[0] as vault,
    ):

        def seeds() -> list[str]:
            return [vault.seal(b"revoke me").id for _ in range(_REVOCATIONS)]

        def row(name: str, meter: Meter, states: list[str]) -> list[object]:
            return [
                name,
                f"{states.count('placed')} of {len(states)}" if states else "",
                shown(meter.median),
                f"{meter.median / quiet.median:.1f}×",
                shown(max(meter.seconds)),
                f"{max(peak_rss(node.pid or 0) for node in net.nodes) / MIB:.0f} MiB",
            ]

        quiet = _revoke(vault, seeds())
        rows = [row("nobody", quiet, [])]
        for size, name in (4 * KIB, "4 KiB"), (MIB, "1 MiB"):
            result = _revoke_in_a_flood(vault, seeds(), folder / name, net.network, size)
            rows.append(row(f"{_CLIENTS} clients, {name} each", *result))
    head = ["Sealing", "On all five at once", "Revocation", "Against quiet", "Slowest"]
    return markdown([*head, "Largest node"], rows)
