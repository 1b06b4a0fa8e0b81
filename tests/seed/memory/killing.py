"""`kill -9` at every step that touches the disk."""

import itertools
import os
import shutil
import signal
from pathlib import Path


def killed_at(step, act):
    """Run `act` in a child that dies before its step-th change to the disk. Says if it died."""
    if child := os.fork():
        status = os.waitpid(child, 0)[1]
        assert os.waitstatus_to_exitcode(status) in (0, -signal.SIGKILL)
        return status != 0
    try:
        steps = itertools.count()

        def fatal(function):
            def call(*arguments, **options):
                if next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return function(*arguments, **options)

            return call

        for name in ("fsync", "link", "unlink", "rename", "replace", "rmdir"):
            setattr(os, name, fatal(getattr(os, name)))
        act()
        os._exit(0)
    finally:
        os._exit(1)


def crashes(template, act, open_folder):
    """A copy of the folder `template` for each step at which `act` can be killed."""
    for step in itertools.count():
        root = Path(shutil.copytree(template, f"{template}-{step}"))
        if not killed_at(step, lambda root=root: act(open_folder(root))):
            assert step > 5
            return
        yield root, open_folder(root)
