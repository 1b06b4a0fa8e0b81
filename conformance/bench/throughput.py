"""Many participants sealing at once, on each kind of storage."""

import os
import statistics
import time
import warnings
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from conformance.bench import work
from conformance.bench.meter import Meter, markdown, shown
from conformance.bench.speed.driver import seal_until
from conformance.cluster import NODE_COMMAND
from seed import Vault

_CLIENTS, _SECONDS = 32, 30


def _row(folder: Path, command: Sequence[str]) -> list[object]:
    with work.cluster(folder / "net", command) as cluster, ExitStack() as stack:
        vaults = [
            stack.enter_context(Vault.create(folder / str(n), network=cluster.network_file)[0])
            for n in range(_CLIENTS)
        ]
        for vault in vaults:
            vault.seal(b"opens the connections")
        work.rest()
        whole = Meter(cluster.pids())
        with whole.run(), ThreadPoolExecutor(_CLIENTS) as pool:
            seal = partial(seal_until, time.perf_counter() + _SECONDS)
            seals = [each for own in pool.map(seal, vaults) for each in own]
        waiting = sum(vault.sync() for vault in vaults)
    states = Counter(state for state, _ in seals)
    times = [seconds for state, seconds in seals if state in ("placed", "degraded")]
    percentiles = statistics.quantiles(times, n=100, method="inclusive")
    return [
        f"{len(times) / whole.median:.1f}",
        *map(shown, (percentiles[49], percentiles[98], whole.cpu / len(times))),
        f"{len(seals) - len(times)} of {len(seals):,}",
        f"{states['degraded']}, then {waiting}",
    ]


def storage(folder: Path) -> str:
    with warnings.catch_warnings(action="ignore"):
        rows = [["SQLite and files", *_row(folder / "local", NODE_COMMAND)]]
        if "SCALE_POSTGRES" in os.environ:
            from conformance import scaled

            rows.append(["PostgreSQL and S3", *_row(folder / "shared", scaled.COMMAND)])
    head = ["Storage", "Seals a second", "Median", "99th percentile", "CPU a seal", "Errors"]
    missing = (
        "" if len(rows) > 1 else "\n\nFor PostgreSQL, run `.ci/services make bench ARGS=storage`."
    )
    return markdown([*head, "Degraded, then after `sync`"], rows) + missing
