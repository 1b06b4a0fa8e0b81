"""Races that are judged at the nodes: a revocation's spread, a large spike's order, and repair."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from conformance.bench.meter import shown, until
from conformance.bench.speed import links, races
from conformance.bench.speed.arena import OURS, Arena, use
from conformance.bench.speed.builds import Build
from conformance.bench.speed.proxy import BACK, FRONT, Link
from conformance.bench.speed.sides import GOSSIP_SECONDS, Tally, Timed, learn_idle_cpu, tallying
from conformance.bench.speed.table import Row
from governance.client import network_file
from seed.holders import sending
from seed.home.host import Host
from seedwire.clock import SystemClock
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Channels
from seedwire.net.rpc import Method, Q, R
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.node_pb2 import ReportRequest, StatusRequest, SubmitRequest
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import Inquiry
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity

_REPAIR_AFTER = 12  # seconds; it also spaces the scrub, which would otherwise never rest


class _Observer:
    """Asks the running nodes directly, behind any proxy."""

    def __init__(self, side: Build) -> None:
        self._channels, self._network = Channels(), network_file.read(side.network)
        self._at = BACK if side.wire else FRONT
        self._keys = {n.name: Identity.load(FolderDisk(n.data_dir)).key for n in side.nodes if n.up}
        self.names = list(self._keys)

    def call(self, name: str, method: Method[Q, R], request: Q) -> R:
        card = self._network.cards[name]
        direct = Card(address=card.address.replace(FRONT, self._at), certificate=card.certificate)
        return self._channels.call(direct, method, request, 60).result()

    def _statuses(self, seed_id: bytes) -> Iterator[Any]:
        request = StatusRequest(seed_id=seed_id, with_revocations=True)
        return (self.call(name, rpc.STATUS, request) for name in self.names)

    def all_have(self, seed_id: bytes, fact: Fact) -> bool:
        return all(fact in each.facts for each in self._statuses(seed_id))

    def has_request(self, seed_id: str) -> bool:
        return any(each.wakes for each in self._statuses(bytes.fromhex(seed_id)))

    def count(self, what: str = "held") -> int:
        """On all nodes together: by default, shares."""
        total = 0
        for name, key in self._keys.items():
            inquiry = Inquiry(node=name, asker_key=key.public, issued_ms=SystemClock().wall())
            request = ReportRequest(inquiry=key.sign(inquiry, self._network.id))
            total += self.call(name, rpc.REPORT, request).counts[what]
        return total

    def close(self) -> None:
        self._channels.close()


def _when(done: Callable[[], object], what: str, every: float) -> float:
    until(done, what, every, seconds=120)
    return time.monotonic()


def revocation(arena: Arena, link: Link) -> Iterator[Row]:
    side = arena.alone(link)
    home, tally = Path(side.ask("enrol")), Tally(side)
    with closing(_Observer(side)) as observer, closing(Channels()) as channels:
        host, names = Host(home, SystemClock(), channels), observer.names[: arena.amount(5, 1)]
        for name, text in zip(names, side.ask("fill", len(names)), strict=True):
            seed_id = bytes.fromhex(text)
            fact = sending.from_guard(host, Revocation, seed_id)
            time.sleep(1)  # so that it cannot ride on calls that the one before set off
            started = time.monotonic()
            observer.call(name, rpc.SUBMIT, SubmitRequest(seed_id=seed_id, fact=fact))
            spread = _when(partial(observer.all_have, seed_id, fact), "the revocation", 0.02)
            tally.runs.append(Timed(spread - started))
    slowest = shown(max(run.seconds for run in tally.runs))
    yield Row("A revocation, from one node to all", link, [tally], f"the slowest took {slowest}")


def spike(arena: Arena) -> Iterator[Row]:
    """With live memory, and open requests on the first, a middle and the last seed."""
    link, count = links.REGIONS, arena.amount(1000, 4)
    side = arena.alone(link)
    use(side, links.NO_DELAY)
    side.ask("enrol")
    ids = side.ask("fill", count)
    wanted = [ids[0], ids[count // 2], ids[-1]]
    side.ask("request", wanted, False)
    side.ask("remember")
    use(side, link)
    time.sleep(GOSSIP_SECONDS)
    with closing(_Observer(side)) as observer, ThreadPoolExecutor() as pool:
        with_memory = observer.count() + len(observer.names)
        if not all(map(observer.has_request, wanted)):
            raise Unavailable("the nodes show no open request for the spike to end")
        with tallying([side]) as [tally]:
            moments = [
                pool.submit(_when, done, what, 0.1)
                for what, done in (
                    ("the requests' end", lambda: not any(map(observer.has_request, wanted))),
                    ("the memory", lambda: observer.count() >= with_memory),
                )
            ]
            tally.runs.append(timed := side.timed("spike"))
        dead, placed = (shown(each.result() - timed.result) for each in moments)
    races.require_held(side)
    note = f"requests dead after {dead}, memory placed after {placed}"
    yield Row(f"Spike, {count:,} seeds", link, [tally], note)


def _moves(side: Build, count: int) -> Tally:
    side.ask("enrol")
    side.ask("fill", count)
    side.stop(side.nodes[0].name)
    with closing(_Observer(side)) as observer:
        moves, known = 5 * count - observer.count(), observer.count("records")
        learn_idle_cpu([side], 3)
        # A move's end would be too late: by then a whole group may be nearly done.
        until(lambda: observer.count("records") > known, "a new holder to hear of a seed", 0.1, 60)
        with tallying([side], then=1) as [tally]:
            started = time.monotonic()
            ended = _when(lambda: observer.count() >= 5 * count, "the moves", 0.25)
    tally.runs, tally.client_rss = [Timed((ended - started) / moves)] * moves, 0
    return tally


def repair(arena: Arena) -> Iterator[Row]:
    """One node of six stops for good."""
    arena.close()
    tallies, settings = [], {"nodes": 6, "repair_after": arena.amount(_REPAIR_AFTER, 6)}
    for name in OURS, arena.revision:
        with arena.own_build(name, settings) as side:
            tallies.append(_moves(side, arena.amount(240, 12)))
    rates = " against ".join(f"{1 / each.median:.1f}" for each in tallies)
    yield Row("A move in a repair", None, tallies, f"{rates} a second")
