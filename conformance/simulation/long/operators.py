"""The operators, who go by the runbook, and what happens to their machines."""

from conformance.simulation.disk import Image
from conformance.simulation.ledger import Word
from conformance.simulation.long.decade import YEAR, Decade, Story
from conformance.simulation.long.government import Government
from conformance.simulation.long.survival import Survival
from seedwire.durations import DAY, HOUR, MINUTE
from shardnode.storage import identity


class Operators:
    def __init__(self, decade: Decade, survival: Survival, government: Government) -> None:
        self._decade, self._storm, self._random = decade, decade.storm, decade.random
        self._survival, self._government = survival, government
        self._backups: dict[str, bytes] = {}
        decade.checks.append(self._back_up_newcomers)
        decade.now_and_then(3.5, self.death)
        decade.now_and_then(2.5, self.restores)
        decade.now_and_then(2.5, self.outage)
        decade.now_and_then(2.5, self.rotation)
        decade.now_and_then(0.7, self.departure)

    def _back_up(self, name: str) -> None:
        self._backups[name] = self._storm.disks[name].files[identity.FILE]

    def _back_up_newcomers(self) -> None:
        for name in self._storm.nodes.keys() - self._backups.keys():
            self._back_up(name)

    def _victims(self, wanted: int) -> list[str]:
        """No more than leave t honest nodes, and a majority. How the seeds stand plays no part."""
        storm, charter = self._storm, self._storm.network.charter
        up = [name for name in charter.nodes if name in storm.nodes]
        up = [name for name in up if name not in self._survival.leaving]
        least = max(charter.body.threshold, len(charter.nodes) // 2 + 1)
        spare = len(set(up) - self._decade.ledger.liars) - least
        return self._random.sample(up, max(min(wanted, spare), 0))

    def death(self) -> Story:
        for name in self._victims(self._random.choice([1, 1, 2])):
            self._decade.note("nodes dead for good", name)
            self._storm.crash(name)
            self._government.lose(name)
            self._survival.changed()
        yield from ()

    def outage(self) -> Story:
        """Now and then of so many nodes that no seed can wake until they are back."""
        decade, storm = self._decade, self._storm
        names, length = self._victims(self._random.choice([1, 2])), decade.between(HOUR, YEAR // 3)
        if self._random.random() < 0.15:
            names = self._random.sample(list(storm.nodes), min(3, len(storm.nodes)))
            length = decade.between(HOUR, 10 * DAY)
        if not names:
            return
        decade.note("outages", names)
        storm.crash(*names)
        self._survival.changed()
        yield length
        decade.note("outages ended", names)
        storm.start(*names)
        self._survival.changed(in_touch=False)  # its peers may have new keys

    def restores(self) -> Story:
        """Disks are lost, and each node starts again from its backup, one at a time."""
        decade, storm = self._decade, self._storm
        for _ in range(self._random.choice([1, 1, 2, 3])):
            for name in self._victims(1):
                saved = self._backups[name]
                is_fresh = saved == storm.disks[name].files[identity.FILE]
                decade.note("disks restored" if is_fresh else "disks restored with old keys", name)
                storm.crash(name)
                storm.disks[name].restore(Image({identity.FILE: saved}, b""))
                decade.ledger.words[name] = Word()
                storm.boot(name)
                self._survival.changed(in_touch=is_fresh)
            yield decade.between(HOUR, 20 * DAY)

    def rotation(self) -> Story:
        """Of one node's keys, or of every node's in turn. Some operators forget the backup."""
        storm, random = self._storm, self._random
        names = list(storm.nodes)
        for name in random.sample(names, min(len(names), random.choice([1, 1, 2, len(names)]))):
            if node := storm.nodes.get(name):
                self._decade.note("keys rotated", name)
                node.core.become(node.core.identity.reissued(new_keys=True))
                if random.random() < 0.8:
                    self._back_up(name)
                yield self._decade.between(MINUTE, DAY)

    def departure(self) -> Story:
        """A node says that it leaves, and stops once it holds no seed, or after a year."""
        decade, storm = self._decade, self._storm
        for name in self._victims(1):
            decade.note("nodes leaving", name)
            core = storm.nodes[name].core
            core.become(core.identity.reissued(leaving=True))
            self._survival.leaving.add(name)
            self._government.recruit()
            self._survival.changed()
            for wait in (7 * DAY, 60 * DAY, 120 * DAY, 180 * DAY):
                yield wait
                if name in storm.nodes and not storm.nodes[name].core.store.counts()["held"]:
                    break
            while name not in storm.nodes:
                yield 10 * DAY
            decade.note("nodes left", name)
            storm.crash(name)
            self._government.lose(name)
            self._survival.changed()
