"""Benchmarks of custody on real node processes. Each prints its table of docs/benchmarks.md."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from conformance.bench import crowding, growth, idling, importing, meter, throughput, transfer
from conformance.bench.speed import versus

BENCHMARKS = {
    "outage": transfer.outage,
    "large": transfer.large,
    "flat": growth.flat,
    "storage": throughput.storage,
    "crowd": crowding.crowd,
    "rounds": idling.rounds,
    "import": importing.chatgpt,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m conformance.bench", description=__doc__)
    known = ["speed", *BENCHMARKS]
    parser.add_argument("names", nargs="*", help=f"Any of {', '.join(known)}. Default: speed.")
    versus.add_options(parser)
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"{', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    print(
        f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, "
        f"load average {meter.load()} at the start."
    )
    has_failed = False
    for name in options.names or ["speed"]:
        with tempfile.TemporaryDirectory(prefix="deepseed-") as scratch:
            print(f"\n{name}:\n", flush=True)
            if name == "speed":
                has_failed |= not versus.speed(Path(scratch), options)
            else:
                print(BENCHMARKS[name](Path(scratch)), flush=True)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
