"""Fuzz with atheris, guided by coverage: `python -m tests.fuzz.at_length SECONDS [PATTERN]`.

Each target whose name matches gets that much CPU time, in a process of its own. A finding is printed
once, with its input, and the run goes on. The exit status is 1 if there was any.
"""

import itertools
import logging
import os
import re
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import ExitStack
from pathlib import Path

import atheris

OURS = ["conformance", "governance", "seed", "seedwire", "shardnode"]
SESSION = 150  # inputs; then the network is put back, since what it has taken shuts doors

with atheris.instrument_imports(include=OURS, exclude=["seedwire.v1"]):
    from tests.fuzz.scene import staged
    from tests.fuzz.targets import TARGETS


def fuzz(name, scene, seconds, folder):
    """It ends the process, as libFuzzer never returns."""
    session, counter, places, accepted, run = ExitStack(), itertools.count(1), set(), 0, None

    def finding(error, data):
        place = type(error), *traceback.extract_tb(error.__traceback__)[-1][:2]
        if place not in places:
            places.add(place)
            print(f"FINDING {name} {data.hex()}", flush=True)
            traceback.print_exception(error, limit=-8, file=sys.stdout)

    def one(data):
        nonlocal accepted, run
        count, is_last = next(counter), time.process_time() >= seconds
        try:
            if run is None:
                run = session.enter_context(TARGETS[name](scene))
            accepted += run(data)
            if count % SESSION == 0 or is_last:
                run = None
                session.close()
        except Exception as error:
            finding(error, data)
        if is_last:
            print(
                f"{name}: {count} inputs, {accepted} accepted, {len(places)} findings", flush=True
            )
            os._exit(bool(places))

    options = ["-max_len=96", "-len_control=0", "-verbosity=0", "-timeout=120"]
    atheris.Setup([name, *options, f"-artifact_prefix={folder}/"], one)
    atheris.Fuzz()


def main(seconds, pattern=""):
    warnings.simplefilter("ignore")
    logging.disable()
    failed = []
    with tempfile.TemporaryDirectory() as folder, staged(Path(folder)) as scene:
        tempfile.tempdir = folder
        for name in filter(re.compile(pattern).search, TARGETS):
            if (child := os.fork()) == 0:
                try:
                    scene.world.folder = Path(tempfile.mkdtemp())  # for this target's new homes
                    fuzz(name, scene, float(seconds), folder)
                finally:
                    os._exit(1)
            if os.waitpid(child, 0)[1]:
                failed.append(name)
    return f"these targets failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
