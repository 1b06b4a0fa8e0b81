"""What goes wrong with machines, links and clocks."""

from contextlib import suppress

from conformance.simulation.ledger import Word
from conformance.simulation.oracle import Oracle
from seedwire.durations import DAY, HOUR, MINUTE, SECOND
from seedwire.errors import DeepSeedError
from seedwire.limits import GIB
from shardnode.storage import slots

_CLOCK_ERRORS = (10 * SECOND, 10 * MINUTE, 25 * HOUR, 8 * DAY, 365 * DAY)


class Faults:
    def __init__(self, oracle: Oracle) -> None:
        self._oracle, self._ledger = oracle, oracle.ledger
        self._storm, self._random = oracle.ledger.storm, oracle.ledger.storm.random
        self._unreliable = sorted(self._ledger.dishonest - self._ledger.liars)
        self._backups = {name: [self._storm.disks[name].image()] for name in self._unreliable}
        self.lost: set[str] = set()

    @property
    def _names(self) -> list[str]:
        """Of the nodes that have ever run."""
        return list(self._storm.power)

    def _count(self, what: str) -> None:
        self._storm.counts[what] += 1

    def _some_running(self) -> list[str]:
        running = list(self._storm.nodes)
        count = self._random.choice([1, 1, 1, 2, len(running)])
        return self._random.sample(running, min(count, len(running)))

    def crash(self) -> None:
        names = self._some_running()
        self.silence(names, len(names))
        for name in names:
            if self._random.random() < 0.6:
                self._reboot(name)

    def _reboot(self, name: str) -> None:
        if name in self._storm.nodes:  # a step inside an earlier reboot has started it
            return
        self._storm.boot(name)
        if self._random.random() < 0.6:  # otherwise it is asked things before it has caught up
            for peer in self._storm.nodes[name].core.peers:
                self._storm.beat(name, peer)

    def silence(self, names: list[str], most: int) -> None:
        running = [name for name in names if name in self._storm.nodes]
        for name in self._random.sample(running, min(most, len(running))):
            self._count("crashes")
            self._storm.crash(name)

    def restart(self) -> None:
        self._storm.start(*(n for n in self._names if n not in {*self._storm.nodes, *self.lost}))

    def arm_power_cut(self) -> None:
        for name in self._some_running()[:2]:
            self._storm.power[name].cut_in = self._random.randrange(self._random.choice([4, 12]))

    def arm_disk_error(self) -> None:
        for name in self._some_running():
            self._count("disk errors armed")
            self._storm.power[name].error_in = self._random.randrange(10)

    def fill_disk(self) -> None:
        for name in self._some_running():
            self._count("disks filled")
            disk = self._storm.disks[name]
            disk.capacity -= disk.free()

    def partition(self) -> None:
        random, parties = self._random, [None, *self._names]
        apart = set(random.sample(parties, random.randint(1, 3)))
        one_way = random.random() < 0.3
        self._count("partitions")
        self._storm.severed = {
            (caller, callee)
            for caller in parties
            for callee in self._names
            if (caller in apart) != (callee in apart) and not (one_way and caller in apart)
        }

    def mend(self) -> None:
        self._storm.severed = set()
        self.restart()
        for disk in self._storm.disks.values():
            disk.capacity = GIB

    def deliver_late(self) -> None:
        storm = self._storm
        late, storm.delayed = storm.delayed, []
        for call in self._random.sample(late, min(len(late), 8)):
            self._count("requests delivered late")
            with suppress(DeepSeedError):
                storm.deliver(call)

    def jump_clocks(self) -> None:
        storm, random = self._storm, self._random
        error = random.choice(_CLOCK_ERRORS) * random.choice([1, 1, -1])
        everyone = [storm.clock, *storm.clocks.values()]
        for clock in random.choice([everyone, *(random.sample(everyone, k) for k in (1, 1, 2))]):
            self._count("clock jumps")
            clock.error = error

    def put_one_clock_ahead(self) -> None:
        """Past the tolerance, and short of any vote's expiry."""
        self._count("clock jumps")
        self._storm.clocks[self._random.choice(self._names)].error += 10 * MINUTE

    def back_up(self) -> None:
        for name in self._unreliable:
            if self._random.random() < 0.3:
                self._backups[name].append(self._storm.disks[name].image())

    def ruin_disk(self) -> None:
        """Only on the nodes that count as dishonest."""
        storm, random = self._storm, self._random
        names = [name for name in self._unreliable if name in storm.nodes]
        if not names:
            return
        name, fate = random.choice(names), random.random()
        if fate < 0.2:
            self._rot(name)
            return
        storm.crash(name)
        if fate < 0.4:
            self._count("nodes lost for good")
            self.lost.add(name)
        else:
            self._count("disks rolled back")
            self._roll_back(name, random.randrange(len(self._backups[name])))

    def replace_disk(self) -> None:
        """A node starts again from before any seed, as if restored from its identity alone."""
        for name in [name for name in self._unreliable if name in self._storm.nodes][:1]:
            self._count("disks replaced")
            self._storm.crash(name)
            self._roll_back(name, 0)

    def _roll_back(self, name: str, backup: int) -> None:
        self._storm.disks[name].restore(self._backups[name][backup])
        self._ledger.words[name] = Word()
        self._reboot(name)

    def _rot(self, name: str) -> None:
        disk = self._storm.disks[name]
        file = self._random.choice([slots.FILE, *disk.fragment_files()])
        if content := bytearray(disk.files[file]):
            self._count("bits rotted")
            content[self._random.randrange(len(content))] ^= 1
            disk.files[file] = disk.durable[file] = bytes(content)
            self._oracle.holdings.rotten.add(name)
            self._ledger.words[name] = Word()
