"""Deep Seed beside Tahoe-LAFS: the same bytes, turn by turn, in one network namespace."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from conformance.bench import chart, meter, tahoe, work
from conformance.bench.meter import Meter, in_mib, markdown, shown, verdict
from conformance.sandbox import Sandbox
from seed import Vault
from seedwire.limits import KIB, MIB

CHART = Path("docs/images/speed.svg")

# The size, the runs, and how many times as fast as Tahoe it should be.
_SIZES = {"4 KiB": (4 * KIB, 21, 1.0), "1 MiB": (MIB, 21, 1.5), "256 MiB": (256 * MIB, 5, 3.0)}
_COMMAND_RUNS, _COMMAND_TARGET = 11, 2.0


@dataclass(frozen=True)
class _Race:
    work: str
    ours: Meter
    theirs: Meter
    target: float

    @property
    def ratio(self) -> float:
        return self.theirs.median / self.ours.median

    def row(self) -> list[str]:
        times = [shown(each.median) for each in (self.ours, self.theirs)]
        cpu = [shown(each.cpu) for each in (self.ours, self.theirs)]
        aim = f"{self.target:g}×: {verdict(self.ratio >= self.target)}"
        return [self.work, *times, f"{self.ratio:.2f}×", aim, *cpu]


def _transfers(folder: Path, net: Sandbox, grid: tahoe.Grid) -> Iterator[_Race]:
    vault, phrase = Vault.create(folder / "home", network=net.network)
    source, out = folder / "source", folder / "out"
    with vault:
        vault.seal(b"opens the connections")
        grid.put(work.random_file(source, KIB))
        for name, (size, runs, target) in _SIZES.items():
            seal = _Race(f"Seal {name}", Meter(net), Meter(grid.pids), target)
            wake = _Race(f"Wake {name}", Meter(net), Meter(grid.pids), target)
            for _ in range(runs):
                work.random_file(source, size)  # or Tahoe would find that it has them already
                work.rest()
                with seal.ours.run():
                    seed_id = work.placed(vault.seal(source))
                work.open_gates(net, vault, seed_id, phrase)
                work.rest()
                with wake.ours.run():
                    vault.wake(seed_id, phrase, into=out)
                work.check_and_remove(source, out)
                work.rest()
                with seal.theirs.run():
                    cap = grid.put(source)
                work.rest()
                with wake.theirs.run():
                    grid.get(cap, out)
                work.check_and_remove(source, out)
            yield from (seal, wake)


def _commands(folder: Path, net: Sandbox, grid: tahoe.Grid) -> _Race:
    race = _Race("Seal 4 KiB by command", Meter(net), Meter(grid.pids), _COMMAND_TARGET)
    source = folder / "source"
    ours: list[str | Path] = [*meter.COMMAND, "seal", source, "--home", folder / "home"]
    for _ in range(_COMMAND_RUNS):
        work.random_file(source, 4 * KIB)
        for timed, command in (race.ours, ours), (race.theirs, grid.put_command(source)):
            work.rest()
            with timed.run():
                subprocess.run(command, check=True, capture_output=True)
    return race


def _memory(when: str, net: Sandbox, grid: tahoe.Grid) -> list[str]:
    ours, theirs = (max(map(meter.peak_rss, p)) for p in (meter.pids_of(net), grid.storage_pids))
    return [when, in_mib(ours), in_mib(theirs), verdict(ours < theirs)]


def _compare(folder: Path) -> str:
    with work.network() as net, tahoe.running(folder / "tahoe") as grid:
        memory = [_memory("idle", net, grid)]
        races = [*_transfers(folder, net, grid), _commands(folder, net, grid)]
        memory.append(_memory("streaming", net, grid))
    if CHART.parent.is_dir() and find_spec("matplotlib"):
        chart.draw({race.work: race.ratio for race in races}, CHART)
    head = ["Work", "Deep Seed", "Tahoe", "As fast", "Target", "Our CPU", "Its CPU"]
    return "\n\n".join(
        [
            markdown(head, [race.row() for race in races]),
            markdown(["A node's peak RSS", "Deep Seed", "Tahoe", "Below it"], memory),
        ]
    )


def speed(folder: Path) -> str:
    tahoe.program()
    loopback_only = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    command = [*loopback_only, sys.executable, "-m", __name__, str(folder)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


if __name__ == "__main__":
    print(_compare(Path(sys.argv[1])))
