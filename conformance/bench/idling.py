"""A service's round over participants who have live memory and nothing to do.

They are copies of one home, since enrolling them all would take far longer than any round.
"""

import shutil
from pathlib import Path

from conformance.bench import work
from conformance.bench.meter import Meter, markdown, shown
from seed import Vaults

_PARTICIPANTS, _RUNS = 2_000, 5


def rounds(folder: Path) -> str:
    with work.network() as net:
        with Vaults(folder) as vaults:
            vault, _ = vaults.create("0", network=net.network)
            vault.memory.remember("Prefers mornings")
            vault.memory.close()
            vaults.sync()
        for number in range(1, _PARTICIPANTS):
            shutil.copytree(vaults.home("0"), vaults.home(str(number)))

        def measure(meter: Meter) -> None:
            work.rest()
            with meter.run(), Vaults(folder) as fresh:  # which has nothing in RAM
                fresh.sync()

        opening, idle = Meter(net), Meter(net)
        for mark in folder.glob("*/*/idle"):
            mark.unlink()
        measure(opening)
        for _ in range(_RUNS):
            measure(idle)
    meters = {"An idle round": idle, "One that opens every home": opening}
    rows = [[name, shown(meter.median), shown(meter.cpu)] for name, meter in meters.items()]
    return markdown([f"{_PARTICIPANTS:,} participants", "Time", "CPU"], rows)
