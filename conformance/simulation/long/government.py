"""A council that means well and is slow: it replaces nodes late, and its members come and go."""

from collections.abc import Iterable

from conformance.simulation.council import Council
from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.decade import YEAR, Decade, Story
from conformance.simulation.long.survival import Survival
from conformance.simulation.politics import Politics
from governance.client import network_file
from governance.members import drafting
from governance.members.keys import MemberKey
from seedwire import documents
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.v1.wake_pb2 import VERDICT_LIFT


class Government(Council):
    def __init__(self, decade: Decade, survival: Survival) -> None:
        super().__init__(decade.ledger)
        self._decade, self._survival, self._politics = decade, survival, Politics(decade.ledger)
        self._random = decade.random
        self._size = len(self._storm.disks) + (self._random.random() < 0.2)
        self._lost: set[str] = set()
        self._is_amending = False
        self._seats: dict[str, MemberKey] = {}
        """Who takes which seat, once the amendment under way is active."""
        decade.checks.insert(0, self._follow_charter)
        decade.now_and_then(2, self.succession)
        self.recruit()

    def addressees(self, seed: Seed) -> Iterable[str]:
        return list(self._storm.nodes)

    def review_alarms(self) -> None:
        if any(any(n.core.restrictions.book.open_alarms()) for n in self._storm.nodes.values()):
            self._decade.note("alarms reviewed")
            self._politics.review_alarms()
            self._decade.settle()

    def lift_finding(self, seed: Seed, finding: bytes) -> None:
        """By Class H, since the Ombud who made it may have left."""
        for member in ("cc", "sc", "pc"):
            self.cast(seed, finding, member, VERDICT_LIFT)

    def lose(self, name: str) -> None:
        self._lost.add(name)
        self.recruit()

    def recruit(self) -> None:
        self._decade.start(self._recruiting(), after=self._decade.between(10 * DAY, 2 * YEAR))

    def _recruiting(self) -> Story:
        """One new node, if one is wanted. The dead leave the charter with it, or later."""
        while self._is_amending:
            yield 10 * DAY
        listed = self._storm.network.cards.keys()
        wanted = self._size - len(listed - self._lost - self._survival.leaving)
        dead = sorted(self._lost & listed - self._survival.awaited())
        if wanted > 0 and len(listed) < 7 and self._random.random() < 0.2:
            dead = []
            self.recruit()
        added = [self._storm.new_machine().public] if wanted > 0 else []
        body = self._storm.network.charter.body
        dead = dead[: len(listed) + len(added) - body.holders]
        if len(dead) > body.holders - body.threshold:  # more than one amendment may remove
            dead = dead[: body.holders - body.threshold]
            self.recruit()
        if added or dead:
            yield from self._amending(drafting.Edits(add_nodes=added, remove_nodes=dead))

    def succession(self) -> Story:
        while self._is_amending:
            yield 10 * DAY
        seat = self._random.choice(["cc", "sc", "pc", "co", "co"])
        old = self._storm.council[seat].member
        new = MemberKey.generate(f"{seat}{len(self._storm.network.charters)}", old.roles)
        self._seats[seat] = new
        yield from self._amending(
            drafting.Edits(add_members=[new.member], remove_members=[old.name])
        )

    def _amending(self, edits: drafting.Edits) -> Story:
        """It must pass in three days for which a majority is up, and nothing happens to a machine."""
        decade, storm = self._decade, self._storm
        self._is_amending, before = True, storm.network.charter
        decade.note(
            "amendments moved", [len(edits.add_nodes), edits.remove_nodes, edits.remove_members]
        )
        motion = self._politics.propose(edits)
        since, wait = storm.time, decade.parameters.change_delay_ms + MINUTE
        while storm.network.charter.digest == before.digest:
            up = len((storm.nodes.keys() & before.nodes) - decade.ledger.liars)
            if up < max(len(before.nodes) // 2 + 1, before.body.threshold):
                since, wait = storm.time + 5 * DAY, 5 * DAY
            elif self._survival.awaited().intersection(edits.remove_nodes):
                decade.note("removals withdrawn, since a seed waits for the node")
                self._politics.withdraw(motion)
                self.recruit()
                break
            elif storm.time > max(since, self._survival.changed_at) + 3 * DAY:
                raise Broken("P4", "an approved amendment does not pass, with a majority up")
            yield wait
            wait = 12 * HOUR
            if storm.network.charter.digest == before.digest:
                self.review_alarms()
                decade.settle(everyone=True)  # an objection is taken back with no news in the feed
        self._is_amending = False

    def _follow_charter(self) -> None:
        """Do what follows an amendment: hand out the network file, and start the new nodes."""
        storm, before = self._storm, self._storm.network.charter
        for node in storm.nodes.values():
            if node.core.network.edition != storm.network.edition:
                storm.network = storm.network.updated(node.core.network.directory)
        if storm.network.charter.digest == before.digest:
            return
        self._decade.note("amendments enacted")
        documents.write(
            storm.network_file, network_file.pack(storm.network, storm.admission), replace=True
        )
        for seat, key in self._seats.items():
            self._decade.note("members replaced", seat)
            del self._ledger.roles[storm.council[seat].signing.public]
            storm.council[seat] = key
        self._seats.clear()
        for name in storm.network.cards:
            if name not in storm.power:
                self._decade.note("nodes joined", name)
                storm.boot(name)
                self._decade.pulse.settle()
                self._survival.changed()
