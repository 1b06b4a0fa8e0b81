"""A participant who names heirs, gives signs of life for some years, and dies."""

import warnings
from contextlib import ExitStack
from pathlib import Path

from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.decade import Story
from conformance.simulation.long.people import Participant
from conformance.simulation.world import Wire
from governance.members.keys import MemberKey
from seed.circles.inherit import Heir
from seedwire import documents
from seedwire.durations import DAY, MINUTE, SECOND
from seedwire.errors import DeepSeedError
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.heirs_pb2 import HeirCardFile


class Testator(Participant):
    def life(self) -> Story:
        decade, random = self.decade, self._random
        retention = decade.parameters.retention_ms
        keys, paths = self.gather(3)
        inactivity, card = (
            random.randrange(20 * DAY, retention // 2),
            self.home.with_suffix(".card"),
        )
        named = False
        with self.acting():
            self.vault.update_network(self._storm.network_file)
            self.vault.appoint_heirs(
                paths, self.phrase, threshold=2, inactivity=inactivity // SECOND, card=card
            )
            named = True
        if not named:
            return
        public = [key.signing.public for key in keys]
        self._ledger.name_circle(CIRCLE_HEIRS, public, 2, inactivity - SECOND)
        seed = self.seal_one(rest=random.random() < 0.25)
        if seed is None:
            return
        self.survival.changed(in_touch=False)
        for _ in range(0 if seed.deed.resting else random.randrange(3)):
            yield retention - 20 * DAY
            self.renew_one(seed)
        yield random.randrange(DAY, retention - 10 * DAY)
        decade.note("signs of life")
        with self.acting():
            self.vault.present()
        decade.note("deaths of participants")
        yield decade.between(DAY, 9 * DAY)
        yield from self._inheriting(seed, card, random.sample(keys, 2))

    def _heirs(self, stack: ExitStack, card: Path, keys: list[MemberKey]) -> list[Heir]:
        storm, document = self._storm, documents.read(card, HeirCardFile)
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        return [
            stack.enter_context(Heir.at_work(document, k, storm.clock, Wire(storm))) for k in keys
        ]

    def _inheriting(self, seed: Seed, card: Path, keys: list[MemberKey]) -> Story:
        """They ask while the seed is kept, so it must wait for them, past its retention too."""
        decade, survival, name = self.decade, self.survival, seed.id.hex()
        if not survival.is_owed(seed):
            return
        boots = survival.boots(seed)
        try:
            with ExitStack() as stack:
                for heir in self._heirs(stack, card, keys):
                    request = heir.request(heir.find(name))
                    decade.settle()
            decade.note("requests of heirs", request.unlocks_at)
            yield self.claims.wait_until(request.unlocks_at) + MINUTE
            self.council.review_alarms()
            self.council.approve(seed, bytes.fromhex(request.id))
            into = self.home.with_suffix(".inherited")
            with ExitStack() as stack:
                first, second = self._heirs(stack, card, keys)
                bequest = first.find(name)
                first.open(
                    bequest, [second.consent(second.find(name), first.invite(bequest))], into
                )
        except DeepSeedError as error:
            if survival.steady(boots) == {*boots}:
                raise Broken(
                    "P4", f"heirs who asked in time cannot open a seed: {error}"
                ) from error
            decade.note("inheritances put off by a change of holders", error)
            return
        if into.read_bytes() != seed.payload:
            raise Broken("P4", "heirs opened other bytes than were sealed")
        decade.note("seeds inherited past their retention" if seed.lapsed else "seeds inherited")
