"""Processes that `kill -9` themselves at a chosen step.

    crashing.py client              reads `[step, argument, …]` lines, and answers with exit codes
    crashing.py STEP node run …     runs a node

The client forks for each line, so that Python starts only once.
"""

import json
import os
import signal
import sqlite3
import sys
from itertools import count

from seed.commands import protect, seal, wake  # noqa: F401 (loaded before the forks)
from seedwire.cli import main
from seedwire.net.channels import Channels
from shardnode.storage.disk import FolderDisk


def die_at(step, calls, counts=lambda *arguments: True):
    """Each call is two steps: just before it, and just after."""
    steps = count(1)

    def take_step(arguments):
        if counts(*arguments) and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    def counted(real):
        def call(*arguments, **options):
            take_step(arguments)
            result = real(*arguments, **options)
            take_step(arguments)
            return result

        return call

    for owner, name in calls:
        setattr(owner, name, counted(getattr(owner, name)))


def serve_clients():
    calls = [(os, name) for name in ("fsync", "link", "replace", "unlink", "rmdir")]
    for line in sys.stdin:
        step, *arguments = json.loads(line)
        if (pid := os.fork()) == 0:
            os.dup2(2, 1)
            die_at(step, [*calls, (Channels, "call"), (sqlite3, "connect")])
            os._exit(main.run(arguments))
        print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)


def run_node(step, arguments):
    started = []

    def counts(_, name, *rest):
        if name.startswith("fragments/") and rest:  # the first write of a delivery
            started.append(True)
        return started and (name == "slots" or name.startswith("fragments/"))

    die_at(step, [(FolderDisk, name) for name in ("write", "sync", "remove")], counts)
    main.run(arguments)


if __name__ == "__main__":
    if sys.argv[1] == "client":
        serve_clients()
    else:
        run_node(int(sys.argv[1]), sys.argv[2:])
