"""Benchmarks of custody on real node processes. Each prints its table of docs/benchmarks.md."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from conformance.bench import (
    crowding,
    growth,
    idling,
    importing,
    meter,
    spreading,
    throughput,
    transfer,
    versus,
)

BENCHMARKS = {
    "speed": versus.speed,
    "outage": transfer.outage,
    "large": transfer.large,
    "flat": growth.flat,
    "clients": throughput.clients,
    "revocation": spreading.revocation,
    "moves": spreading.moves,
    "crowd": crowding.crowd,
    "rounds": idling.rounds,
    "import": importing.chatgpt,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m conformance.bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Default: all of {', '.join(BENCHMARKS)}.")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"{', '.join(sorted(unknown))}: choose from {', '.join(BENCHMARKS)}")
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"load average {meter.load()} at the start."
    )
    for name in names:
        with tempfile.TemporaryDirectory(prefix="deepseed-") as scratch:
            print(f"\n{name}:\n\n{BENCHMARKS[name](Path(scratch))}", flush=True)


if __name__ == "__main__":
    main()
