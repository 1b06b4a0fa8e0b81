"""Races of a client's calls: against Tahoe-LAFS where it has the same work, or else a baseline."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from conformance.bench import work
from conformance.bench.speed import links
from conformance.bench.speed.arena import Arena, use
from conformance.bench.speed.builds import Build
from conformance.bench.speed.proxy import Link
from conformance.bench.speed.sides import GOSSIP_SECONDS, Side, Tally, Timed, tallying
from conformance.bench.speed.table import Row, size_name
from seedwire.coding.layout import padded_size
from seedwire.errors import Unavailable
from seedwire.limits import KIB, MIB

_REST_SECONDS = 0.3  # so that a run pays little for the gossip of the other side's

S = TypeVar("S", bound=Side)


def _in_turn(
    sides: Sequence[S], runs: int, step: Callable[[S, int], Timed], rest: float = _REST_SECONDS
) -> list[Tally]:
    with tallying(sides) as tallies:
        for run in range(runs):
            for side, tally in zip(sides, tallies, strict=True):
                os.sync()
                time.sleep(rest)
                tally.runs.append(step(side, run))
    return tallies


def _sources(arena: Arena, size: int, runs: int) -> list[Path]:
    """Fresh ones, or Tahoe would find that it has them already."""
    return [work.random_file(arena.folder / f"source{run}", size) for run in range(runs)]


def _not_placed(tallies: Sequence[Tally]) -> str:
    odd = Counter(
        f"{run.result['state']} on {tally.side.name}"
        for tally in tallies
        for run in tally.runs
        if run.result["state"] != "placed"
    )
    return ", ".join(f"{count} {what}" for what, count in odd.items())


def _seal_and_wake(
    arena: Arena,
    sides: Sequence[Side],
    link: Link | None,
    sources: Sequence[Path],
    rest: float = _REST_SECONDS,
) -> Iterator[Row]:
    size, out = size_name(sources[0].stat().st_size), arena.folder / "out"
    for side in sides:
        side.begin()
    seals = _in_turn(sides, len(sources), lambda side, run: side.seal(sources[run]))
    yield Row(f"Seal {size}", link, seals, _not_placed(seals))
    ids = {tally.side: [run.result["id"] for run in tally.runs] for tally in seals}
    for side in sides:
        side.open_gates(ids[side])
    time.sleep(GOSSIP_SECONDS)

    def wake(side: Side, run: int) -> Timed:
        timed = side.wake(ids[side][run], out)
        work.check_and_remove(sources[run], out)
        return timed

    yield Row(f"Wake {size}", link, _in_turn(sides, len(sources), wake, rest))


def small(arena: Arena, link: Link | None) -> Iterator[Row]:
    for size in 4 * KIB, MIB:
        sources = _sources(arena, size, arena.amount(5, 1))
        yield from _seal_and_wake(arena, arena.against_tahoe(link), link, sources)


def large(arena: Arena, link: Link | None, size: int) -> Iterator[Row]:
    sources = _sources(arena, arena.amount(size, 2 * MIB), arena.amount(2, 1))
    yield from _seal_and_wake(arena, arena.against_tahoe(link), link, sources)


def gossip(arena: Arena) -> Iterator[Row]:
    """With a side's calls so far apart that no two share their gossip."""
    sides, runs, rest = arena.against_baseline(None), arena.amount(7, 1), GOSSIP_SECONDS / 2
    yield from _seal_and_wake(arena, sides, None, _sources(arena, 4 * KIB, runs), rest)
    ids = {side: side.ask("fill", runs) for side in sides}
    time.sleep(rest)
    holds = _in_turn(sides, runs, lambda side, run: side.timed("hold", ids[side][run]), rest)
    if not all(run.result for tally in holds for run in tally.runs):
        raise Unavailable("a hold was not effective")
    yield Row("Hold", None, holds)


def _seal_by(method: str, sides: list[Build], source: Path, runs: int) -> list[Tally]:
    return _in_turn(sides, runs, lambda side, _: side.timed(method, source))


def cold(arena: Arena, link: Link) -> Iterator[Row]:
    sides = arena.against_baseline(link)
    for size in (4 * KIB, MIB, 8 * MIB)[: arena.amount(3, 2)]:
        for side in sides:
            side.ask("enrol")  # so that it has nothing left over to deliver
        seals = _seal_by("seal_cold", sides, _sources(arena, size, 1)[0], runs=1)
        state, times = seals[0].runs[0].result["state"], seals[0].sent / padded_size(size)
        notes = [f"{state}, with {times:.2f}× the padded size sent", _not_placed(seals[1:])]
        yield Row(f"Cold seal {size_name(size)}", link, seals, "; ".join(filter(None, notes)))


def command(arena: Arena) -> Iterator[Row]:
    sides, [source] = arena.against_baseline(None), _sources(arena, 4 * KIB, 1)
    for side in sides:
        side.begin()
        side.timed("seal_by_command", source)  # which compiles its modules
    seals = _seal_by("seal_by_command", sides, source, arena.amount(11, 1))
    seals[0].client_rss = 0  # that is not the command's
    yield Row("`deepseed seal`, whole process", None, seals, _not_placed(seals))


def many(arena: Arena) -> Iterator[Row]:
    """One run each, since the baseline may need a round trip or two for every seed."""
    link, count = links.REGIONS, arena.amount(100, 3)
    sides = arena.against_baseline(link)
    for side in sides:
        use(side, links.NO_DELAY)
        side.ask("enrol")
        side.ask("fill", count)
        use(side, link)
    time.sleep(GOSSIP_SECONDS)
    lists = _in_turn(sides, 1, lambda side, _: side.timed("states"))
    if any(tally.runs[0].result != ["placed"] * count for tally in lists):
        raise Unavailable("a list did not show every seed as placed")
    yield Row(f"List {count} seeds", link, lists)
    yield Row(f"Restore {count} seeds", link, _in_turn(sides, 1, lambda s, _: s.timed("restore")))
    spikes = []
    for side in sides:  # apart, since a spike's gossip is much work
        spikes += _in_turn([side], 1, lambda side, _: side.timed("spike"))
        require_held(side)
    yield Row(f"Spike, {count} seeds", link, spikes)


def require_held(side: Build) -> None:
    use(side, links.NO_DELAY)
    if unheld := side.ask("unheld"):
        raise Unavailable(f"the spike of {side.name} left {unheld} seeds without a hold")


def clients(arena: Arena) -> Iterator[Row]:
    count, tallies, rates = arena.amount(32, 2), [], []
    for side in arena.against_baseline(None):
        side.ask("enrol_crowd", count)
        with tallying([side]) as [tally]:
            whole = side.timed("seal_in_crowd", arena.amount(8, 0.3))
        side.ask("enrol")  # which closes the crowd's vaults
        states = [state for state in whole.result if state != "failed"]
        tally.runs = [Timed(whole.seconds / len(states), 0, {"state": each}) for each in states]
        tallies.append(tally)
        failed = len(whole.result) - len(states)
        rates.append(f"{1 / tally.median:.1f}" + f" ({failed} failed)" * bool(failed))
    notes = [f"{' against '.join(rates)} a second", _not_placed(tallies)]
    yield Row(f"A seal among {count} clients", None, tallies, "; ".join(filter(None, notes)))
