"""A hundred times the seeds: two networks side by side, measured turn by turn."""

import os
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from conformance.bench import copies, meter, work
from conformance.bench.meter import Meter, in_mib, markdown, shown, verdict
from conformance.cluster import Cluster
from seed import Vault
from seedwire.limits import KIB

_COUNTS = 1_000, 100_000
_RUNS, _STARTS, _IDLE_SECONDS, _TARGET = 21, 5, 40, 1.5


def _idle(clusters: list[Cluster]) -> list[float]:
    """The CPU seconds of one node in a minute."""

    def used() -> list[float]:
        return [sum(map(meter.cpu_seconds, each.pids())) / len(each.names) for each in clusters]

    before = used()
    time.sleep(_IDLE_SECONDS)
    return [(now - then) * 60 / _IDLE_SECONDS for then, now in zip(before, used(), strict=True)]


def _filled(stack: ExitStack, folder: Path, count: int) -> tuple[Cluster, Vault]:
    cluster = stack.enter_context(work.cluster(folder / "net"))
    vault = stack.enter_context(Vault.create(folder / "home", network=cluster.network_file)[0])
    seed_id = work.placed(vault.seal(os.urandom(4 * KIB)))
    cluster.stop(*cluster.names)
    copies.fill(cluster, bytes.fromhex(seed_id), count - 1)
    cluster.start(*cluster.names)
    return cluster, vault


def flat(folder: Path) -> str:
    meters: dict[str, list[Meter]] = defaultdict(lambda: [Meter() for _ in _COUNTS])
    with ExitStack() as stack:
        sides = [_filled(stack, folder / str(count), count) for count in _COUNTS]
        clusters = [cluster for cluster, _ in sides]
        for side, (_, vault) in list(enumerate(sides)) * _RUNS:
            work.rest()
            with meters["Seal 4 KiB"][side].run():
                seed_id = work.placed(vault.seal(os.urandom(4 * KIB)))
            for name, call in ("Status", vault.status), ("Revoke", vault.revoke):
                work.rest()
                with meters[name][side].run():
                    call(seed_id)
        for side, cluster in list(enumerate(clusters)) * _STARTS:
            cluster.stop("node1")
            work.rest()
            with meters["Node start"][side].run():
                cluster.start("node1")
        figures = {name: [each.median for each in pair] for name, pair in meters.items()}
        work.rest()
        figures["Idle CPU a minute"] = _idle(clusters)
        for cluster in clusters:
            cluster.stop(*cluster.names)
            copies.make_scrub_due(cluster)
            cluster.start(*cluster.names)
        figures["The same, while scrubbing"] = _idle(clusters)
        memory = [in_mib(max(map(meter.peak_rss, each.pids()))) for each in clusters]
        disk = [in_mib(_disk_usage(each.data_dir("node1"))) for each in clusters]
    rows = [
        [name, shown(few), shown(many), f"{many / few:.2f}×", verdict(many / few <= _TARGET)]
        for name, (few, many) in figures.items()
    ]
    rows += [["A node's peak RSS", *memory, "", ""], ["A node's disk", *disk, "", ""]]
    return markdown(["", *(f"{n:,} seeds" for n in _COUNTS), "Ratio", f"Within {_TARGET}×"], rows)


def _disk_usage(folder: Path) -> int:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*"))
