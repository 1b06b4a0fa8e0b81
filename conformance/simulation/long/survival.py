"""Who can still serve each seed, and what the nodes owe it. All of this is read from the disks.

A seed is excused from waking only while fewer than t honest holders are up. So that the nodes cannot
earn that excuse by neglect, every repair that they have the time and the machines for is demanded.
"""

from collections import defaultdict
from collections.abc import Iterator

from conformance.simulation.holdings import Found
from conformance.simulation.ledger import Broken, Rank, Seed
from conformance.simulation.long.decade import YEAR, Decade, Story
from seedwire.durations import HOUR, MINUTE
from seedwire.v1.statement_pb2 import Erasure, Renewal


class Survival:
    def __init__(self, decade: Decade) -> None:
        self._decade, self._storm, self._ledger = decade, decade.storm, decade.ledger
        self.leaving: set[str] = set()
        self.changed_at = 0
        """When a machine last came, went or was restored."""
        self._mender: Story | None = None
        self._lapsed_at: dict[bytes, int] = {}
        decade.checks.insert(0, self._note_receipts)
        decade.checks.append(self._check_compost)

    def _found(self, name: str, seed: Seed) -> Found:
        return self._decade.oracle.holdings.found[name].get(seed.id, Found())

    def _able(self) -> set[str]:
        """The honest nodes of the charter that are up."""
        return (self._storm.nodes.keys() & self._storm.network.cards) - self._ledger.liars

    def _by_generation(self, seed: Seed, names: set[str]) -> dict[Rank, set[str]]:
        held = defaultdict(set)
        for name in sorted(names):
            found = self._found(name, seed)
            for generation in found.with_fragment & found.usable:
                held[generation].add(name)
        return held

    def holders(self, seed: Seed) -> set[str]:
        """The most honest nodes that are up, with a share and a fragment of one generation."""
        return max(self._by_generation(seed, self._able()).values(), key=len, default=set())

    def is_owed(self, seed: Seed) -> bool:
        """Whether its owner has a right to it, and t honest holders are up."""
        is_kept = not (seed.said(Erasure) or seed.lapsed)
        return is_kept and len(self.holders(seed)) >= seed.deed.threshold

    def awaited(self) -> set[str]:
        """The holders of seeds that are short of t. Nodes refuse to remove one: it may come back."""
        names: set[str] = set()
        for seed in self._ledger.seeds.values():
            is_known = any(self._found(name, seed).key for name in self._storm.nodes)
            if is_known and len(self.holders(seed)) < seed.deed.threshold:
                names.update(*seed.holders.values())
        return names

    def boots(self, seed: Seed) -> dict[str, object]:
        """Its holders now. `steady` says later which of them nothing has happened to."""
        return {name: self._storm.power[name] for name in self.holders(seed)}

    def steady(self, boots: dict[str, object]) -> set[str]:
        staying = self._able() - self.leaving
        return {name for name in staying if self._storm.power[name] is boots.get(name)}

    def _note_receipts(self) -> None:
        """Terms that t honest nodes have signed for bind, whatever the client could show of that."""
        words = [
            word for name, word in self._ledger.words.items() if name not in self._ledger.liars
        ]
        for seed in self._ledger.seeds.values():
            for each in seed.said(Renewal):
                told = each.binding_at is None and sum(each.digest in w.receipts for w in words)
                if told >= seed.deed.threshold:
                    each.binding_at = self._storm.time

    def _check_compost(self) -> None:
        """Downtime and open requests put it off, but not by years."""
        now = self._storm.time
        for seed in self._ledger.seeds.values():
            if not seed.lapsed or seed.spikes or not self._ledger.may_compost(seed, None):
                self._lapsed_at.pop(seed.id, None)
                continue
            is_overdue = now > self._lapsed_at.setdefault(seed.id, now) + 3 * YEAR
            if is_overdue and len(self.holders(seed)) >= seed.deed.threshold:
                raise Broken("P6", "a seed could still be woken three years after it expired")

    def _unrecovered(self) -> Iterator[str]:
        """Holders that lack a share which t honest fellows could give back."""
        able = self._able()
        for seed in filter(self.is_owed, self._ledger.seeds.values()):
            held = self._by_generation(seed, able)
            generation = max(held, key=lambda each: (len(held[each]), each))
            for name in sorted(able.intersection(seed.holders[generation]) - held[generation]):
                if name not in self.leaving:
                    yield f"{name} has not got its share of {seed.id.hex()[:6]} back"

    def _unreplaced(self) -> Iterator[str]:
        """Seeds with fewer holders than there are nodes for. A liar may keep or take a slot."""
        staying = self._able() - self.leaving
        liars = len(self._ledger.liars & self._storm.nodes.keys())
        for seed in filter(self.is_owed, self._ledger.seeds.values()):
            have = max(map(len, self._by_generation(seed, staying).values()), default=0)
            due = min(len(seed.deed.holders) - liars, len(staying))
            if have < due > seed.deed.threshold:
                yield f"{seed.id.hex()[:6]} has {have} holders, and there are nodes for {due}"

    def work(self) -> None:
        """Some minutes of every node's recoveries, refreshes and moves."""
        decade, storm = self._decade, self._storm
        for turn in range(2):
            if turn:
                decade.pulse.leap(3 * len(storm.nodes) * decade.parameters.heartbeat_ms)
            for name in list(storm.nodes):
                storm.work(name, "moves", lambda node: node.scheduler.step())
                decade.pulse.settle()
        decade.settle()

    def changed(self, *, in_touch: bool = True) -> None:
        """The nodes' time to repair starts again. A node that is not `in_touch` must first be found."""
        self.changed_at, self._mender = self._storm.time, self._mending(in_touch=in_touch)
        self._decade.start(self._mender, finish=True)

    def _mending(self, *, in_touch: bool) -> Story:
        """The nodes work only while something is owed, which skips most routine refreshes."""
        decade, parameters, mine = self._decade, self._decade.parameters, self._mender
        tries = 12 if self._ledger.liars else 3
        lock = max([s.deed.time_lock_ms for s in self._ledger.seeds.values()], default=0)
        day = parameters.repair_after_ms + HOUR
        for wait in [2 * MINUTE, *[10 * MINUTE] * tries]:
            if not any(self._unrecovered()):
                break
            yield wait
            if self._mender is not mine:
                return
            self.work()
        if in_touch and not self._ledger.liars:
            for debt in self._unrecovered():
                raise Broken("P4", f"{debt} in half an hour")
        for wait in [day, lock, *[day] * tries]:
            if not any(self._unrecovered()) and not any(self._unreplaced()):
                return
            yield wait
            if self._mender is not mine:
                return
            self.work()
            decade.note("repairs given time")
        for debt in (*self._unrecovered(), *self._unreplaced()):
            raise Broken("P4", f"{debt}, days after the last change")

    def routine(self) -> Story:
        """Whatever has come due: mostly a refresh of every seed."""
        self._decade.note("rounds of upkeep")
        self.work()
        yield from ()
