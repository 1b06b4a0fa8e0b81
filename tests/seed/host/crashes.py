"""A seeded crash test of the host: `python -m tests.seed.host.crashes --histories 200`.

Real processes share one home on a small disk, and reach simulated nodes through this one. Each
history forks from one of three prepared openings, so its number alone decides what happens.

Most histories begin by killing one verb at one of its points. The numbers go through all such pairs
in turn, so that a long run kills at every sync. Random steps follow.
"""

import argparse
import gc
import logging
import resource
import sys
import tempfile
import traceback
import warnings
from collections import Counter, deque
from contextlib import ExitStack
from pathlib import Path
from random import Random

from conformance.simulation import chance
from tests.seed.host import disk, plants
from tests.seed.host.history import History
from tests.seed.host.machine import Broken, apart, collect, fork_off

NO_MOUNTS = "Full and read-only disks are left out, since mounting a small tmpfs needs root"
_LIVE = ("remember", "remember", "seal_file", "checkpoint", "remember")
_OPENINGS = {"new": (), "live": _LIVE, "dormant": (*_LIVE, "seal_memory")}
_KILLED = {
    "new": ("remember",),
    "live": (
        *("remember", "forget", "checkpoint", "seal_file", "seal_memory", "spike"),
        *("wake_memory", "wake_file", "erase_all", "sync"),
    ),
    "dormant": ("start", "wake_memory", "erase_all"),
}


def _open(folder, verbs, mounts, tether):
    history = History(folder, mounts=mounts, tether=tether)
    with history.loaded(folder.name):
        for verb in verbs:
            history.step(history.call(verb))
        history.save()
    return history


def _count_points(history, verb):
    with history.loaded(verb):
        call = history.call(verb)
        call.process = history.machine.spawn()
        history.machine.begin(call)
        history.machine.finish([call])
    return call.points


class Batch:
    def __init__(self, folder, mounts, tether):
        self._openings = {
            name: _open(folder / name, verbs, mounts, tether) for name, verbs in _OPENINGS.items()
        }
        self.kills, points = [], Counter()
        for name, verbs in _KILLED.items():
            for verb in verbs:
                count = apart(_count_points, self._openings[name], verb)
                self.kills += [(name, verb, point + 1) for point in range(count)]
                points[verb] = max(points[verb], count, 1)
        Random(0).shuffle(self.kills)  # so that a short run tries every verb
        for history in self._openings.values():
            history.points = points

    def run(self, number):
        """Call it `apart`. Returns what failed, if anything did, the counts and the steps."""
        turn, plain = divmod(number, 4)
        name, verb, point = self.kills[(3 * turn + plain) % len(self.kills)]
        if plain == 3:
            name, verb = "new" if turn % 2 else "live", None
        history, failure = self._openings[name], None
        try:
            with history.loaded(f"history {number}"):
                if verb:
                    history.step(history.call(verb, point), history.kill)
                    history.counts["opening kills"] += 1
                history.unfold()
                history.come_back()
        except Broken as broken:
            failure = str(broken)
        except Exception:
            failure = traceback.format_exc()
        return failure, history.counts, history.trace

    def results(self, numbers, jobs):
        running = deque()
        try:
            for number in numbers:
                running.append((number, fork_off(self.run, number)))
                if len(running) == jobs:
                    number, job = running.popleft()
                    yield number, *collect(*job)
            while running:
                number, job = running.popleft()
                yield number, *collect(*job)
        finally:
            for _, job in running:
                collect(*job)


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.seed.host.crashes", description=__doc__)
    parser.add_argument("--histories", type=int, default=100, help="how many to run")
    parser.add_argument("--first", type=int, default=0, help="the number of the first")
    parser.add_argument("--jobs", type=int, default=1, help="how many to run at once")
    parser.add_argument("--tether", action="store_true", help="enrol the home with a tether")
    parser.add_argument(
        "--plant", choices=plants.FAULTS, help="break the product so, and stop at the first failure"
    )
    return parser.parse_args()


def _report(batch, arguments):
    counts, failed = Counter(), []
    numbers = range(arguments.first, arguments.first + arguments.histories)
    for number, failure, exercised, trace in batch.results(numbers, arguments.jobs):
        counts += exercised + Counter(histories=1)
        if failure or arguments.histories == 1:
            print(f"history {number}:", *trace, sep="\n    ")
        if counts["histories"] % 50 == 0:
            print(f"{counts['histories']:,} run so far", flush=True)
        if failure:
            failed.append(number)
            print(f"FAILED {number}: {failure}", flush=True)
            if arguments.plant:
                break
    for what, count in sorted(counts.items()):
        print(f"{count:>9,}  {what}")
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = (usage.ru_utime + usage.ru_stime) / counts["histories"]
    print(f"The openings have {len(batch.kills)} points, which are killed at in turn.")
    print(f"{counts['histories']:,} run from {arguments.first}, {len(failed)} failed; ", end="")
    print(f"{seconds:.2f} s of CPU each")
    if failed:
        plant = f" --plant {arguments.plant}" if arguments.plant else ""
        plant += " --tether" if arguments.tether else ""
        print(f"replay: python -m tests.seed.host.crashes --histories 1 --first {failed[0]}{plant}")
    return bool(failed)


def main():
    arguments = _arguments()
    warnings.simplefilter("ignore")
    logging.getLogger("shardnode").disabled = True
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="deepseed-")))
        try:
            stack.enter_context(disk.mounted(folder))
            mounts = True
        except OSError as error:
            print(f"{NO_MOUNTS}: {error}")
            mounts = False
        stack.enter_context(chance.seeded("openings", []))
        batch = Batch(folder, mounts, arguments.tether)
        if arguments.plant:
            plants.FAULTS[arguments.plant]()
        gc.freeze()  # or each fork's first collection would copy every page
        return _report(batch, arguments)


if __name__ == "__main__":
    sys.exit(main())
