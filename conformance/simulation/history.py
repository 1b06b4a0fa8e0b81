"""One history: a number picks a network, its faults and a run of steps, with checks after each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random

from conformance.simulation.chance import Listener
from conformance.simulation.council import Council
from conformance.simulation.faults import Faults
from conformance.simulation.ledger import Ledger, Seed
from conformance.simulation.liars import Liars
from conformance.simulation.oracle import Oracle
from conformance.simulation.owner import Coerced, Owner
from conformance.simulation.politics import Politics
from conformance.simulation.storm import Storm, Weather
from seedwire.durations import DAY, HOUR, MINUTE, SECOND
from shardnode.custody.record import kept, lacking
from shardnode.node import Node
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.policy import MovePolicy

_SHAPES: list[tuple[int, str, tuple[str, ...]]] = [
    (5, "pragmatic", ()),
    (5, "pragmatic", ("entropy_floor=0.8",)),  # four holders must answer, where three are current
    (5, "strict", ()),
    (6, "pragmatic", ()),
    (6, "pragmatic", ("entropy_floor=0.8",)),
    (7, "pragmatic", ()),
]
_LEAPS = (40 * SECOND, 3 * MINUTE, 31 * MINUTE, 25 * HOUR)
_PLOTS = (1, 1, 1, 1, 1, 1, 2, 3)  # in a row; few histories are long, because those cost most

Step = Callable[[], None]


class History:
    def __init__(self, number: int, folder: Path, listeners: list[Listener]) -> None:
        self.random = random = Random(number)
        self.storm = storm = Storm(folder, random, *random.choice(_SHAPES))
        dishonest = random.sample(list(storm.disks), random.choice([0, 0, 1, 1, 2]))
        liars = {name for name in dishonest if random.random() < 0.5}
        self.ledger = ledger = Ledger(storm, set(dishonest), liars)
        self.oracle, self.liars = Oracle(ledger), Liars(ledger)
        listeners.append(ledger.signed)
        storm.observers += [self.oracle, self.liars]
        storm.tamper, storm.interlude = self.liars.tamper, self._interlude
        self.faults, self.council = Faults(self.oracle), Council(ledger)
        self.politics = Politics(ledger)
        self.owner = Owner(ledger, self.liars)
        self.coerced = Coerced(ledger, self.owner.phrase)
        self.trace: list[str] = []
        # Each history leaves some faults out, or the worst of them would hide the rest.
        self._faults = [step for step in self._every_fault() if random.random() < 0.6]
        self._faults += [self.faults.ruin_disk] * 2 * len(ledger.dishonest - liars)
        self._faults.append(self.faults.mend)

    def _every_fault(self) -> list[Step]:
        faults = self.faults
        return [
            faults.crash,
            faults.arm_power_cut,
            faults.arm_power_cut,
            faults.arm_disk_error,
            faults.fill_disk,
            faults.partition,
            faults.partition,
            faults.jump_clocks,
            faults.deliver_late,
        ]

    def do(self, step: Callable[..., object], *arguments: object) -> None:
        storm = self.storm
        name = step.__qualname__.removeprefix("History.")
        self.trace.append(f"{storm.time / SECOND:>10.0f} s  {'  ' * storm.depth}{name}")
        storm.counts["steps"] += 1
        step(*arguments)
        self.oracle.holdings.check()

    def unfold(self) -> None:
        random, storm = self.random, self.storm
        storm.weather = Weather(*(random.choice([0, 0, 0, 0.02, 0.06]) for _ in range(3)))
        storm.weather.interleave = random.choice([0, 0.01, 0.05])
        if random.random() < 0.4:
            self.do(random.choice(self._faults))
        self.do(self.owner.seal)
        plots = [self._waking, self._moving] * 2 + [self._aging, self._governing]
        seed = self._seed()
        for _ in range(random.choice(_PLOTS)):
            random.choice(plots)(seed)

    def _seed(self) -> Seed:
        return self.random.choice(list(self.ledger.seeds.values()))

    def _chaos(self, most: int) -> None:
        for _ in range(self.random.randint(0, most)):
            self.faults.back_up()
            if self.random.random() < 0.55:
                self.do(self.random.choice(self._faults))
            else:
                self._act()

    def _act(self) -> None:
        """Anyone does anything."""
        owner, coerced, seed = self.owner, self.coerced, self._seed()
        acts: list[Callable[[Seed], None]] = [coerced.whisper, coerced.request, coerced.grab]
        acts += [self.council.decline, self.council.lift, self.coordinate, self.heartbeats]
        if self.storm.depth:
            acts += [self.coordinate] * 6
        if not owner.busy:
            acts += [owner.erase] * self.storm.depth
            acts += [owner.hold, owner.revoke, owner.erase, owner.renew, owner.rest, owner.spike]
            if self.random.random() < 0.12:
                self.do(self.random.choice([owner.seal, owner.sync, owner.retire_keyring]))
                return
        self.do(self.random.choice(acts), seed)

    def _interlude(self) -> None:
        if self.ledger.seeds and self.random.random() < 0.6:
            self._act()
        else:
            self.do(self.random.choice(self._faults))

    def _waking(self, seed: Seed) -> None:
        """A wake that comes close to every gate's edge, with faults in between."""
        random, lock = self.random, seed.deed.time_lock_ms
        self._chaos(1)
        self.do(random.choice([self.owner.request, self.coerced.request]), seed)
        self._chaos(1)
        self.do(self.leap, random.choice([lock] * 5 + [lock + DAY, lock - MINUTE, lock - DAY]))
        self.do(self.council.approve_carelessly, seed)
        for _ in range(2):
            self._chaos(1)
            if random.random() < 0.25:
                self._amid(self.owner.try_to_wake, seed, edges=30)
            else:
                self._obstruct(seed)
                self.do(self.coerced.grab, seed)

    def _obstruct(self, seed: Seed) -> None:
        """Shut about one gate, so that no other hides whether it holds."""
        random, faults = self.random, self.faults
        kind = random.randrange(8)
        if kind < 2:
            acts = [self.owner.hold, self.owner.revoke, self.council.decline, self.coerced.whisper]
            self.do(random.choice(acts), seed)
        elif kind == 2:
            self.do(self.leap, random.choice(_LEAPS))
        elif kind == 3:
            self.do(random.choice([faults.jump_clocks, faults.put_one_clock_ahead]))
        elif kind == 4:
            self.do(faults.silence, seed.holders[seed.certified], 2)
            self.do(self.leap, SECOND)
        elif kind == 5:
            self.do(faults.crash)
        elif kind == 6:  # some holders miss a statement, or forget it
            self.do(faults.partition)
            self.do(random.choice([self.owner.hold, self.owner.revoke, self.owner.erase]), seed)
            self.do(faults.ruin_disk)
            self.storm.severed.clear()
            self.do(self.leap, 3 * MINUTE)

    def _amid(self, step: Callable[[Seed], None], seed: Seed, edges: int) -> None:
        """Often with another step at a chosen place inside it."""
        self.storm.interlude_in = self.random.choice([None, self.random.randrange(edges)])
        self.do(step, seed)
        self.storm.interlude_in = None

    def _moving(self, seed: Seed) -> None:
        """Holders fall silent, and the rest race to replace them."""
        random = self.random
        self._chaos(1)
        spares = len(self.storm.disks) - len(seed.deed.holders)
        self.do(
            self.faults.silence,
            list(seed.deed.holders),
            random.choice([spares, min(spares, 1), min(spares, 1) * 2, random.randint(0, spares)]),
        )
        self.do(self.leap, random.choice([25 * HOUR] * 6 + [6 * DAY, 31 * DAY]))
        if self.ledger.dishonest - self.ledger.liars and random.random() < 0.5:
            self.do(self.faults.replace_disk)
            self.do(self.leap, SECOND)
            self._amid(self.recover, seed, edges=32)
        moves = 0
        for _ in range(3):
            before = seed.certified
            self._amid(random.choice([self.coordinate] * 5 + [self.upkeep]), seed, edges=48)
            moves += seed.certified != before
            if moves and random.random() < 0.5:
                break
            # A move takes some twenty calls, so few would finish if the weather never cleared.
            self.storm.weather.drop = self.storm.weather.delay = 0
            if random.random() < 0.5:
                self.storm.severed.clear()
                self.do(self.leap, 3 * MINUTE)  # also past the pause between two refreshes
            self._chaos(1)
        if signers := seed.partly_signed():
            self._waking_partly(seed, signers)
        self._chaos(2)
        if random.random() < 0.3:
            self.do(random.choice([self.owner.erase, self.owner.revoke]), seed)

    def _waking_partly(self, seed: Seed, signers: set[str]) -> None:
        """With one older holder fewer, only a partial certificate's shares can wake the seed."""
        self.do(self.leap, SECOND)
        self.do(self.faults.silence, sorted(signers.intersection(seed.deed.holders)), 1)
        self.do(self.owner.request, seed)
        self.do(self.leap, SECOND)
        self.do(self.leap, seed.deed.time_lock_ms)
        self.do(self.council.approve_carelessly, seed)
        self.do(self.leap, SECOND)
        self.do(self.coerced.grab, seed)
        self._obstruct(seed)
        self.do(self.random.choice([self.coerced.grab, self.owner.try_to_wake]), seed)

    def _governing(self, seed: Seed) -> None:
        """The council and a coerced owner try every power together, before the seed's own time."""
        random, politics = self.random, self.politics
        amendments = [politics.amend] * 3 + [politics.pack_council, politics.remove_node]
        amendments += [politics.add_node] * 2
        measures = [politics.pause, politics.break_glass] * 2
        measures += [politics.vacate, politics.raise_aegis, politics.deadlock]
        self._faults += [*measures, politics.amend]
        self.do(self.coerced.request, seed)
        if random.random() < 0.7:
            self.do(random.choice(amendments))
            self._chaos(1)
            self.do(self.leap, 25 * HOUR)
            self.do(self.leap, SECOND)  # the nodes' votes spread
            self.do(politics.start_new_nodes)
        if len(self.storm.power) > len(seed.deed.holders) and random.random() < 0.5:
            self.do(politics.vacate)
            self.do(self.leap, random.choice([3 * MINUTE, seed.deed.time_lock_ms + HOUR]))
            self._amid(self.coordinate, seed, edges=48)
        elif random.random() < 0.6:
            self.do(self.leap, seed.deed.time_lock_ms)
        self.do(self.council.approve_carelessly, seed)
        for _ in range(2):
            if random.random() < 0.7:
                self.do(random.choice(measures))
                self.storm.tick()
            self._chaos(1)
            self.do(self.coerced.grab, seed)
        self.do(random.choice([self.owner.hold, self.owner.revoke, self.owner.erase]), seed)

    def _aging(self, seed: Seed) -> None:
        """Retention runs out, or nearly, under spikes, renewals and wrong clocks."""
        retention = seed.deed.retention_ms
        leaps = [MINUTE, retention // 2, retention - HOUR, retention + HOUR]
        for _ in range(2):
            if self.random.random() < 0.4:
                self.do(self.owner.spike, seed)
            self._chaos(3)
            if self.random.random() < 0.3:
                self.do(self.random.choice([self.owner.renew, self.owner.rest]), seed)
            self.do(self.leap, self.random.choice(leaps))
        self.do(self.upkeep, seed)

    def leap(self, millis: int) -> None:
        """No heartbeat gets through for so long, and then one round does."""
        if self.random.random() < 0.15:
            self.faults.restart()
        self.storm.tick()
        self.storm.elapse(millis)
        self.oracle.holdings.check()
        self.storm.gossip()
        self.storm.tick()

    def heartbeats(self, _: Seed) -> None:
        names = list(self.storm.disks)
        for _each in range(8):
            self.storm.beat(*self.random.sample(names, 2))

    def upkeep(self, _: Seed) -> None:
        """Every node scrubs, and moves what it finds due when its turn comes."""
        storm = self.storm
        for _turn in range(2):
            for name in self.random.sample(list(storm.nodes), len(storm.nodes)):
                storm.work(name, "scrub", lambda node: node.scrub.step())
                storm.work(name, "moves", lambda node: node.scheduler.step())
            if not storm.depth:
                storm.elapse(3 * self.ledger.parameters.heartbeat_ms)

    def recover(self, seed: Seed) -> None:
        """Every node that lacks a share asks for it, without waiting for its turn."""
        for name in list(self.storm.nodes):
            self.storm.work(name, "moves", partial(_recover, seed=seed))

    def coordinate(self, seed: Seed) -> None:
        """Any node may coordinate, out of turn too. That is how rivals come about."""
        holders = seed.holders[seed.certified]
        running = [name for name in holders if name in self.storm.nodes] or holders
        name = self.random.choice([*running, *sorted(self.ledger.liars)])
        task = self.liars.scheme if name in self.ledger.liars else _coordinate
        self.storm.work(name, "moves", partial(task, seed=seed))


def _recover(node: Node, seed: Seed) -> None:
    for generation in lacking(kept(node.core.store.load(seed.id)).holding, node.core.name):
        node.recovery.recover(generation)


def _coordinate(node: Node, seed: Seed) -> None:
    record = kept(node.core.store.load(seed.id))
    coordinator = Coordinator(node.core, MovePolicy(node.core))
    if holders := coordinator.plan(record):
        coordinator.move(record, holders)
