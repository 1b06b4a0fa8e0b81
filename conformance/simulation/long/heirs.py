"""A participant who names heirs, gives signs of life for some years, and dies."""

import warnings
from contextlib import ExitStack
from pathlib import Path

from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.decade import YEAR, Story
from conformance.simulation.long.people import Participant
from conformance.simulation.world import Wire
from governance.members.keys import MemberKey
from seed.circles.inherit import Heir
from seedwire import documents
from seedwire.durations import DAY, MINUTE, SECOND
from seedwire.errors import DeepSeedError, Erased
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.heirs_pb2 import HeirCardFile

_ATTEMPTS = 4


class Testator(Participant):
    def life(self) -> Story:
        decade, random = self.decade, self._random
        retention = decade.parameters.retention_ms
        yield random.randrange(8 * YEAR)
        keys, card = self._name_heirs(random.randrange(20 * DAY, retention // 2))
        seed = self.seal_one(rest=random.random() < 0.25) if card.exists() else None
        if seed is None:
            return
        self.survival.changed(in_touch=False)
        if random.random() < 0.4 and self.survival.is_owed(seed):
            decade.start(self._disinheriting(self.lose_keyring()), finish=True)
            self.retire_keyring()
        for _ in range(0 if seed.deed.resting else random.randrange(3)):
            yield retention - 20 * DAY
            self.renew_one(seed)
        yield random.randrange(DAY, retention - 10 * DAY)
        decade.note("signs of life")
        with self.acting():
            self.vault.present()
        decade.note("deaths of participants")
        boots = self.survival.boots(seed)
        yield random.randrange(DAY, 9 * DAY)
        if self.survival.is_owed(seed):
            yield from self._inheriting(seed, card, random.sample(keys, 2), boots)

    def _name_heirs(self, inactivity: int) -> tuple[list[MemberKey], Path]:
        (keys, paths), card = self.gather(3), self.home.with_suffix(".card")
        with self.acting():
            self.vault.update_network(self._storm.network_file)
            self.vault.appoint_heirs(
                paths, self.phrase, threshold=2, inactivity=inactivity // SECOND, card=card
            )
        public = [key.signing.public for key in keys]
        self._ledger.name_circle(CIRCLE_HEIRS, public, 2, inactivity - SECOND)
        return keys, card

    def _disinheriting(self, stolen: Path) -> Story:
        """A retired keyring tries to dismiss the heirs, also at holders that are new or restored."""
        for _ in range(3):
            yield self._random.randrange(30 * DAY, 150 * DAY)
            self.decade.note("dismissals by a retired keyring")
            with self.acting():
                self._storm.open(stolen).revoke_heirs()

    def _heirs(self, stack: ExitStack, card: Path, keys: list[MemberKey]) -> list[Heir]:
        storm, document = self._storm, documents.read(card, HeirCardFile)
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        return [
            stack.enter_context(Heir.at_work(document, k, storm.clock, Wire(storm))) for k in keys
        ]

    def _inheriting(
        self, seed: Seed, card: Path, keys: list[MemberKey], boots: dict[str, object]
    ) -> Story:
        """They ask while the seed is kept, so it must wait for them, past its retention too.

        A holder that is new or was down counts the owner's silence later, and they may ask again.
        """
        decade, survival, threshold = self.decade, self.survival, seed.deed.threshold
        for _ in range(_ATTEMPTS):
            try:
                yield from self._opening(seed, card, keys)
            except DeepSeedError as error:
                what = f"heirs who asked in time cannot open a seed: {error}"
                if len(survival.steady(boots)) >= threshold or isinstance(error, Erased):
                    raise Broken("P4", what) from error
                decade.note("inheritances put off by a change of holders", error)
                if len(survival.holders(seed)) < threshold:
                    return
                yield DAY
            else:
                decade.note("seeds inherited past retention" if seed.lapsed else "seeds inherited")
                return
        decade.note("inheritances given up")

    def _opening(self, seed: Seed, card: Path, keys: list[MemberKey]) -> Story:
        name, into = seed.id.hex(), self.home.with_suffix(".inherited")
        with ExitStack() as stack:
            for heir in self._heirs(stack, card, keys):
                request = heir.request(heir.find(name))
                self.decade.settle()
        self.decade.note("requests of heirs", request.unlocks_at)
        yield self.claims.wait_until(request.unlocks_at) + MINUTE
        self.council.review_alarms()
        self.council.approve(seed, bytes.fromhex(request.id))
        with ExitStack() as stack:
            first, second = self._heirs(stack, card, keys)
            bequest = first.find(name)
            first.open(bequest, [second.consent(second.find(name), first.invite(bequest))], into)
        if into.read_bytes() != seed.payload:
            raise Broken("P4", "heirs opened other bytes than were sealed")
