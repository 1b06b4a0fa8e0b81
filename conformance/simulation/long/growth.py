"""A node's state may grow with what people do, and never with time alone.

The audit log is left out, since it is append-only by design. So are the stubs that open its leaves,
of which a node keeps more for each seed than a history has refreshes.
"""

from collections import Counter

from conformance.simulation.disk import MemoryDisk
from conformance.simulation.ledger import Broken
from conformance.simulation.long.decade import Decade
from conformance.simulation.long.survival import Survival
from seedwire.durations import DAY
from seedwire.limits import KIB
from seedwire.v1.signed_pb2 import KIND_STUB

_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'audit_log'"
_FOR_EACH = 2 * KIB  # of the things that people have signed
_FOR_A_SEED = 16 * KIB
_SLACK = 64  # bytes by which larger numbers may lengthen a table


def _footprint(disk: MemoryDisk) -> Counter[str]:
    """The bytes in each table, and in the files of fragments."""
    sizes: Counter[str] = Counter()
    for (table,) in disk.query(_TABLES):
        only = f"WHERE kind != {KIND_STUB}" if table == "facts" else ""
        for row in disk.query(f"SELECT * FROM {table} {only}"):  # noqa: S608
            sizes[table] += sum(len(v) if isinstance(v, bytes | str) else 8 for v in row)
    sizes["files of fragments"] = sum(map(disk.size, disk.fragment_files()))
    return sizes


def _footprints(decade: Decade, survival: Survival) -> dict[str, Counter[str]]:
    """After one more refresh of every seed."""
    storm = decade.storm
    decade.leap(decade.parameters.refresh_every_ms + DAY)
    survival.work()
    for name in storm.nodes:
        storm.work(name, "scrub", lambda node: node.scrub.step())
    return {name: _footprint(storm.disks[name]) for name in storm.nodes}


def check(decade: Decade, survival: Survival) -> None:
    """For the end of a history, when no one does anything any more."""
    ledger, storm = decade.ledger, decade.storm
    before, after = _footprints(decade, survival), _footprints(decade, survival)
    seeds = ledger.seeds.values()
    acts = sum(len(seed.statements) + len(seed.requests) for seed in seeds)
    acts += sum(map(len, ledger.votes.values())) + 16 * (
        len(storm.network.charters) + ledger.motions
    )
    allowed = _FOR_EACH * acts + _FOR_A_SEED * len(seeds)
    for name in after.keys() - ledger.liars:
        storm.counts["disks checked for growth"] += 1
        if after[name].total() > allowed:
            raise Broken("growth", f"{name} keeps {after[name].total():,} bytes, of {allowed:,}")
        # A liar can keep a refresh from ending, and the nodes then keep a ration of its orders.
        for part, more in (after[name] - before[name]).items():
            if more > _SLACK and not ledger.liars:
                raise Broken("growth", f"{name}'s {part} grew by {more} bytes in a quiet month")
