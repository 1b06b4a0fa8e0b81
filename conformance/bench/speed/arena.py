"""The networks that races run on. Each starts when it is first needed, and serves later races too."""

import itertools
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from conformance.bench import work
from conformance.bench.speed import builds, links, sides, tahoe
from conformance.bench.speed.builds import Build
from conformance.bench.speed.proxy import Link
from conformance.bench.speed.sides import Side

OURS = "Deep Seed"
_HEARTBEAT_SECONDS = 10
_SETTINGS = {**work.SETTINGS, "harm_hold": "1h"}

T = TypeVar("T", int, float)


class Arena:
    def __init__(self, folder: Path, revision: str, *, is_tiny: bool) -> None:
        self.folder, self.revision, self._is_tiny = folder, revision, is_tiny
        self._places = (folder / str(number) for number in itertools.count())
        self._builds: dict[str, Build] = {}
        self._grid: tahoe.Grid | None = None
        self._idle_cpu: dict[str, float] = {}
        self._stack, self._grid_stack = ExitStack(), ExitStack()

    def amount(self, whole: T, tiny: T) -> T:
        return tiny if self._is_tiny else whole

    @cached_property
    def _site(self) -> Path:
        return builds.install(self.revision, next(self._places))

    def own_build(self, name: str, settings: Mapping[str, object]) -> AbstractContextManager[Build]:
        """One that no other race shares. `name` is OURS or the revision."""
        site = None if name == OURS else self._site
        return builds.running(name, site, next(self._places), settings)

    def _build(self, name: str, link: Link | None) -> Build:
        if link is None and any(each.wire for each in self._builds.values()):
            self.close()
        if name not in self._builds:
            self._builds[name] = self._stack.enter_context(self.own_build(name, _SETTINGS))
        build = self._builds[name]
        if link and not build.wire:
            self._stack.enter_context(build.at_a_distance())
        return build

    def _tahoe(self, link: Link | None) -> tahoe.Grid:
        if self._grid is None or bool(self._grid.wire) != bool(link):
            self._grid_stack.close()
            grid = tahoe.running(next(self._places), at_a_distance=bool(link))
            self._grid = self._grid_stack.enter_context(grid)
        return self._grid

    def alone(self, link: Link) -> Build:
        ours = self._build(OURS, link)
        self._ready([ours], link)
        return ours

    def against_baseline(self, link: Link | None) -> list[Build]:
        """With no `link`, there is no proxy either."""
        both = [self._build(name, link) for name in (OURS, self.revision)]
        self._ready(both, link)
        return both

    def against_tahoe(self, link: Link | None) -> list[Side]:
        both = [self._build(OURS, link), self._tahoe(link)]
        self._ready(both, link)
        return both

    def _ready(self, chosen: Sequence[Side], link: Link | None) -> None:
        if new := [side for side in chosen if side.name not in self._idle_cpu]:
            time.sleep(1)  # for their start to end
            sides.learn_idle_cpu(new, self.amount(_HEARTBEAT_SECONDS, 1))
            self._idle_cpu |= {side.name: side.idle_cpu for side in new}
        for side in chosen:
            side.idle_cpu = self._idle_cpu[side.name]
            use(side, link or links.NO_DELAY)

    def close(self) -> None:
        """A later race starts its networks anew."""
        self._builds, self._grid = {}, None
        with self._stack:
            self._grid_stack.close()


def use(side: Side, link: Link) -> None:
    if side.wire:
        side.wire.use(link)
