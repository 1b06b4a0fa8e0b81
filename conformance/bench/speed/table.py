"""The races' results as the two tables of docs/benchmarks.md."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from conformance.bench.meter import in_mib, shown
from conformance.bench.speed import links
from conformance.bench.speed.proxy import Link
from conformance.bench.speed.sides import Tally
from seedwire.limits import KIB, MIB

_LINKS = [
    (None, "loopback"),
    (links.REGIONS, "100 ms"),
    (links.ONE_FAR, "one at 300 ms"),
    (links.SLOW_UPLINK, "20 Mbit/s"),
]
_KEY = ["Work", "Link", "Against"]
TIMES = [*_KEY, "Our time", "Its time", "As fast", "Round trips", "Note"]
COSTS = [*_KEY, "Our CPU", "Its CPU", "We sent", "It sent", "Client's RSS", "Node's RSS"]


def size_name(size: float) -> str:
    return f"{size / KIB:.4g} KiB" if size < MIB else f"{size / MIB:.3g} MiB"


@dataclass(frozen=True)
class Row:
    work: str
    link: Link | None
    tallies: Sequence[Tally]
    """Ours, and that of any rival."""
    note: str = ""

    def _key(self) -> list[str]:
        rival = self.tallies[1].side.name if self.tallies[1:] else ""
        return [self.work, next(name for link, name in _LINKS if link == self.link), rival]

    def times(self) -> list[str]:
        ours, *rivals = self.tallies
        medians = _both([shown(each.median) for each in self.tallies])
        ratio = "".join(f"{each.median / ours.median:.2f}×" for each in rivals)
        # On loopback an answer can come before the next node is called, which looks like a chain.
        trips = statistics.median_high(run.round_trips for run in ours.runs) if self.link else 0
        return [*self._key(), *medians, ratio, str(trips or ""), self.note]

    def costs(self) -> list[str] | None:
        ours = self.tallies[0]
        if not ours.node_rss:
            return None
        cpu = [shown(max(each.cpu, 0) / len(each.runs)) for each in self.tallies]
        sent = [size_name(each.sent / len(each.runs)) for each in self.tallies if each.sent]
        memory = [in_mib(each) if each else "" for each in (ours.client_rss, ours.node_rss)]
        return [*self._key(), *_both(cpu), *_both(sent), *memory]


def _both(cells: list[str]) -> list[str]:
    return [*cells, "", ""][:2]


def line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def _cells(text: str) -> list[str]:
    return [cell.strip() for cell in text.split("|")[1:-1]]


def put(page: Path, head: list[str], cells: list[str]) -> list[list[str]]:
    """Add a row to a page's table, in place of an earlier one of its kind. Returns all its rows."""
    lines = page.read_text().split("\n")
    first = lines.index(line(head)) + 2
    end = lines.index("", first)
    rows = {tuple(each[: len(_KEY)]): each for each in (*map(_cells, lines[first:end]), cells)}
    ordered = sorted(rows.values(), key=lambda each: each[1] == "loopback")
    lines[first:end] = map(line, ordered)
    page.write_text("\n".join(lines))
    return ordered
