"""The headline: Deep Seed beside Tahoe-LAFS and an earlier commit, over delayed and limited links."""

import argparse
import json
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from conformance.bench.meter import markdown
from conformance.bench.speed import builds, chart, races, spreading, table
from conformance.bench.speed.arena import Arena
from conformance.bench.speed.links import ONE_FAR, REGIONS, SLOW_UPLINK
from conformance.bench.speed.table import COSTS, TIMES, Row
from seedwire.limits import MIB

FIRST_RELEASE = "047dccf"
PAGE = builds.CHECKOUT / "docs/benchmarks.md"
CHART = builds.CHECKOUT / "docs/images/speed.svg"

# Those on loopback come first, since a network that is behind the proxy stays there.
RACES: dict[str, Callable[[Arena], Iterator[Row]]] = {
    "gossip": races.gossip,
    "command": races.command,
    "small-near": partial(races.small, link=None),
    "large-near": partial(races.large, link=None, size=256 * MIB),
    "clients": races.clients,
    "small": partial(races.small, link=REGIONS),
    "large": partial(races.large, link=REGIONS, size=64 * MIB),
    "small-far": partial(races.small, link=ONE_FAR),
    "cold-far": partial(races.cold, link=ONE_FAR),
    "cold-slow": partial(races.cold, link=SLOW_UPLINK),
    "spread": partial(spreading.revocation, link=REGIONS),
    "many": races.many,
    "spike": spreading.spike,
    "repair": spreading.repair,
}


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("options of speed")
    group.add_argument("--races", nargs="+", choices=list(RACES), default=list(RACES))
    group.add_argument("--against", default=FIRST_RELEASE, help="The baseline: a git revision.")
    either = group.add_mutually_exclusive_group()
    either.add_argument("--write", action="store_true", help="Update the docs' tables and chart.")
    either.add_argument("--tiny", action="store_true", help="Only see that each race runs.")


def _publish(row: Row) -> list[list[str]]:
    if costs := row.costs():
        table.put(PAGE, COSTS, costs)
    return table.put(PAGE, TIMES, row.times())


def _race(folder: Path, options: argparse.Namespace) -> list[str]:
    """Prints each row as it comes, and returns the races that failed."""
    costs, failed, rows = [], [], []
    print(markdown(TIMES, []), flush=True)
    with closing(Arena(folder, options.against, is_tiny=options.tiny)) as arena:
        for name in (each for each in RACES if each in options.races):
            started = time.monotonic()
            try:
                for row in RACES[name](arena):
                    print(table.line(row.times()), flush=True)
                    costs.append(row.costs())
                    if options.write:
                        rows = _publish(row)
            except Exception:
                traceback.print_exc()
                failed.append(name)
                arena.close()
            print(f"{name} took {time.monotonic() - started:.0f} s", file=sys.stderr)
    print(f"\n{markdown(COSTS, [each for each in costs if each])}", flush=True)
    if rows:
        chart.draw(rows, CHART)
    return failed


def speed(folder: Path, options: argparse.Namespace) -> bool:
    """In a network namespace that has only loopback. Returns whether every race finished."""
    loopback_only = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [sys.executable, "-m", __name__, str(folder), json.dumps(vars(options))]
    return not subprocess.run([*loopback_only, *command]).returncode


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the nodes are stopped
    if failures := _race(Path(sys.argv[1]), argparse.Namespace(**json.loads(sys.argv[2]))):
        sys.exit(f"these races failed, for the causes above: {' '.join(failures)}")
