"""A service's round over participants who have live memory and nothing to do."""

from pathlib import Path

from conformance.bench import work
from conformance.bench.meter import Meter, markdown, shown
from seed import Vaults

_PARTICIPANTS, _RUNS = 2_000, 5


def rounds(folder: Path) -> str:
    with work.network() as net:
        with Vaults(folder) as vaults:
            for number in range(_PARTICIPANTS):
                vault, _ = vaults.create(str(number), network=net.network)
                vault.memory.remember("Prefers mornings")
            vaults.sync()
        meter = Meter(net)
        for _ in range(_RUNS):
            work.rest()
            with meter.run(), Vaults(folder) as vaults:  # a new one, which has nothing in RAM
                vaults.sync()
    row = [f"{_PARTICIPANTS:,}", shown(meter.median), shown(meter.cpu)]
    return markdown(["Idle participants", "A round", "Its CPU"], [row])
