"""Faults that the host once had. Each function puts one back, for the crash test to catch."""

import os
from dataclasses import replace

from seed.home.catalogue import Catalogue
from seed.home.timekeeping import HostTime
from seed.memory_link.link import MemoryLink


def _open_beside_sqlite():
    """Closing any descriptor of a file drops every lock that the process has on it."""
    original = Catalogue.__init__

    def initialise(self, path, *arguments, **options):
        os.close(os.open(path, os.O_CREAT | os.O_RDONLY, 0o600))
        original(self, path, *arguments, **options)

    Catalogue.__init__ = initialise


def _trust_the_wall_clock():
    original = HostTime.read

    def read(self):
        time = original(self)
        return replace(time, now=time.wall, doubted=False, confirmed=True)

    HostTime.read = read


def _erase_only_seeds():
    MemoryLink._end_live_memory = lambda self: None


FAULTS = {
    "dropped-lock": _open_beside_sqlite,
    "trusted-clock": _trust_the_wall_clock,
    "memory-not-erased": _erase_only_seeds,
}
