"""A participant over ten years. Each episode is a story, and one follows another."""

import shutil
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import Random

from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.claims import Claims
from conformance.simulation.long.decade import LENGTH, YEAR, Decade, Story
from conformance.simulation.long.government import Government
from conformance.simulation.long.survival import Survival
from conformance.simulation.owner import Owner
from conformance.simulation.world import Wire
from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.kin import Delegate
from seed.results import Outcome
from seedwire import documents
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import DeepSeedError
from seedwire.v1.circle_pb2 import CIRCLE_KIN, Person
from seedwire.v1.heirs_pb2 import PersonFile
from seedwire.v1.statement_pb2 import Erasure
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE

_MOST_SEEDS = 2  # at one time: each costs as much again in every refresh


class Participant(Owner):
    def __init__(
        self, decade: Decade, survival: Survival, council: Government, claims: Claims
    ) -> None:
        super().__init__(decade.ledger, decade.liars)
        self.decade, self.survival, self.council, self.claims = decade, survival, council, claims
        self._random = Random(f"{type(self).__name__} {decade.number}")
        self.seeds: list[Seed] = []
        self.episodes: list[Callable[[], Story]] = [
            self.sealing,
            self.sealing,
            self.looking,
            self.waking,
            self.waking_through_kin,
            self.coercion,
            self.theft,
            self.year_offline,
            self.fright,
        ]
        self._renew_at: dict[bytes, int] = {}
        self._findings: list[tuple[Seed, bytes]] = []

    def life(self) -> Story:
        self.seal_one(rest=True)
        while True:
            yield from self.idling(self._random.randrange(60 * DAY, 2 * YEAR))
            if not self.decade.left:
                break
            yield from self._random.choice(self.episodes)()
        yield from self.looking()
        for seed in self.seeds:
            yield from self.ending(seed)

    def ending(self, seed: Seed) -> Story:
        """Nothing is healed first, and nothing happens to a machine any more."""
        if self.survival.is_owed(seed):
            yield from self.wake_up(seed, "seeds woken byte for byte after ten years")
        elif not (seed.said(Erasure) or seed.lapsed):
            self.decade.note(
                "seeds with fewer than t honest holders up at the end", seed.id.hex()[:6]
            )

    def kept(self) -> list[Seed]:
        return [seed for seed in self.seeds if not (seed.said(Erasure) or seed.lapsed)]

    def some(self) -> list[Seed]:
        """One seed that is kept, if there is any."""
        return self._random.sample(self.kept(), min(len(self.kept()), 1))

    @contextmanager
    def insisting(self, seed: Seed, what: str) -> Iterator[None]:
        """An act that may fail only for a seed that is not owed."""
        is_owed = self.survival.is_owed(seed)
        self.decade.note(what, seed.id.hex()[:6])
        with self.acting(seed):
            try:
                yield
            except DeepSeedError as error:
                if is_owed:
                    raise Broken("P4", f"{what}: one fails with t holders up: {error}") from error
                raise

    def say(self, seed: Seed, what: str, act: Callable[..., Outcome], *more: str) -> None:
        with self.insisting(seed, what):
            outcome = act(seed.id.hex(), *more)
            self.note_outcome(seed, outcome)
            self.claims.outcome(seed, outcome)

    def seal_one(self, *, rest: bool) -> Seed | None:
        payload, known = self._random.randbytes(self._random.randrange(2000)), {*self._ledger.seeds}
        state = None
        with self.acting():
            state = self.vault.seal(payload, rest=rest).state
        for seed_id in self._ledger.seeds.keys() - known:
            seed = self._ledger.seeds[seed_id]
            seed.payload = payload
            self.seeds.append(seed)
            self.decade.note("seeds sealed", f"{seed_id.hex()[:6]} {state} {seed.deed.holders}")
            self.claims.state(seed, state or "dark")
            if not rest:
                self._renew_at[seed.id] = self._storm.time + seed.deed.retention_ms - 20 * DAY
            return seed
        raise Broken("P4", "a seal failed, and it needs no node")

    def idling(self, length: int) -> Story:
        """Time passes. A seed that would expire is renewed, laid to rest, or left to go."""
        until = self._storm.time + min(length, self.decade.left)
        while self._renew_at and (at := min(self._renew_at.values())) < until:
            yield max(at - self._storm.time, 0)
            seed = self._ledger.seeds[min(self._renew_at, key=self._renew_at.__getitem__)]
            del self._renew_at[seed.id]
            if seed in self.kept():
                self._find_network(self.vault._host.network.cards)
                self._tend(seed)
        yield max(until - self._storm.time, 0)
        self._find_network(self.vault._host.network.cards)

    def _find_network(self, known: Mapping[str, object]) -> None:
        """Once every node that a home knows has gone, its owner must fetch a new network file."""
        if not known.keys() & self._storm.nodes.keys() - self._ledger.liars:
            with self.acting():
                self.vault.update_network(self._storm.network_file)

    def _tend(self, seed: Seed) -> None:
        choice = self._random.random()
        if choice < 0.6:
            self.renew_one(seed)
        elif choice < 0.8:
            self.say(seed, "seeds laid to rest", self.vault.rest, self.phrase)
        with self.insisting(seed, "statuses"):
            self.claims.status(seed, self.vault.status(seed.id.hex()))

    def renew_one(self, seed: Seed) -> None:
        self.say(seed, "renewals", self.vault.renew, self.phrase)
        self._renew_at[seed.id] = self._storm.time + seed.deed.retention_ms - 20 * DAY

    def sealing(self) -> Story:
        if len(self.kept()) >= _MOST_SEEDS:
            self.say(self._random.choice(self.kept()), "erasures", self.vault.erase, self.phrase)
            yield HOUR
        self.seal_one(rest=self._random.random() < 0.5)

    def looking(self) -> Story:
        self.sync()
        yield MINUTE
        self.decade.note("lists")
        with self.acting():
            self.claims.listing(self.seeds, self.vault.list())
        for seed in self.some():
            with self.acting(seed):
                self.claims.proof(seed, self.vault.prove(seed.id.hex()))

    def fright(self) -> Story:
        self.decade.note("Harm Spikes")
        for seed in self.some():
            self.spike(seed)
        yield self.decade.parameters.harm_hold_ms + HOUR

    def waking(self) -> Story:
        for seed in self.some():
            yield from self.wake_up(seed, "seeds woken byte for byte")

    def wake_up(self, seed: Seed, what: str, kin: list[MemberKey] | None = None) -> Story:
        """It must work once t holders have stayed up from the request to the end of the lock."""
        decade, survival = self.decade, self.survival
        while survival.is_owed(seed):
            boots, request = survival.boots(seed), None
            if seed.requests:  # one may be declined, or near the end of its window
                self.say(seed, "revocations", self.vault.revoke)
            with self.insisting(seed, "wake requests"):
                request = self.vault.request_wake(seed.id.hex(), self.phrase, kin=bool(kin))
            if request is None:
                return
            yield max(self.claims.wait_until(request.unlocks_at), seed.deed.time_lock_ms) + MINUTE
            self.council.review_alarms()
            try:
                self._approve(seed, request.id, kin)
                with warnings.catch_warnings(action="ignore"):
                    self.wake(seed)
            except DeepSeedError as error:
                is_last = self._storm.time > LENGTH + YEAR
                if is_last or len(survival.steady(boots)) >= seed.deed.threshold:
                    raise Broken(
                        "P4", f"a seed does not wake with t holders up: {error}"
                    ) from error
                decade.note("wakes put off by a change of holders", error)
                yield 10 * DAY
            else:
                self._findings = [each for each in self._findings if each[0] is not seed]
                decade.note(what, seed.id.hex()[:6])
                return

    def _lift_findings(self, seed: Seed) -> None:
        for found, finding in self._findings:
            if found is seed:
                self.council.lift_finding(seed, finding)

    def _approve(self, seed: Seed, request: str, kin: list[MemberKey] | None) -> None:
        storm = self._storm
        self._lift_findings(seed)
        if kin:
            delegates = [Delegate(k, Nodes(storm.network, Wire(storm)), storm.clock) for k in kin]
            for each in delegates:
                each.vote(request, VERDICT_APPROVE)
            delegates[0].vote(request, VERDICT_ATTEST)
        elif self._random.random() < 0.1:
            storm.approve(request)  # through the members' own tools, which cost more
        else:
            self.council.approve(seed, bytes.fromhex(request))

    def gather(self, count: int) -> tuple[list[MemberKey], list[Path]]:
        """People for a circle, each in a legal regime of their own, and their public files."""
        keys = [MemberKey.generate(f"person{number}", []) for number in range(count)]
        paths = [self._storm.folder / f"{key.signing.public.hex()[:16]}.json" for key in keys]
        for key, path in zip(keys, paths, strict=True):
            name, signing, box = key.member.name, key.signing.public, key.box.public
            person = Person(name=name, regime=name, signing_key=signing, box_key=box)
            documents.write(path, PersonFile(person=person))
        return keys, paths

    def waking_through_kin(self) -> Story:
        """The council approves the kin, and has no part in the wake."""
        decade, survival = self.decade, self.survival
        keys, paths = self.gather(3)
        for seed in filter(survival.is_owed, self.some()):
            named, boots, council = [], survival.boots(seed), dict(self._storm.council)
            with self.acting():
                named = self.vault.appoint_kin(paths, self.phrase, threshold=2)
            self._ledger.name_circle(CIRCLE_KIN, [key.signing.public for key in keys], 2)
            self._lift_findings(seed)  # or the cooldown would not begin
            for each in named:
                self.council.approve_appointment(seed, bytes.fromhex(each.request))
            yield decade.parameters.delegation_cooldown_ms + decade.between(HOUR, 10 * DAY)
            is_same = survival.steady(boots) == {*boots} and council == self._storm.council
            if is_same and seed.id.hex() in (each.id for each in named):
                yield from self._unless_unseated(
                    self.wake_up(seed, "seeds woken through kin", keys[:2])
                )

    def _unless_unseated(self, story: Story) -> Story:
        """An appointment's approvals leave the council with those who gave them."""
        council = dict(self._storm.council)
        for wait in story:
            yield wait
            if council != self._storm.council:
                return

    def coercion(self) -> Story:
        """An Ombud finds coercion. Months later, every approval must still open nothing."""
        decade, ledger, survival = self.decade, self._ledger, self.survival
        for seed in filter(survival.is_owed, self.some()):
            known = ledger.findings(seed)
            self.request(seed)
            decade.settle()
            decade.note("findings of coercion", seed.id.hex()[:6])
            self.council.cast(seed, list(seed.requests)[-1], "co", VERDICT_DECLINE)
            self._findings += [(seed, each) for each in sorted(ledger.findings(seed) - known)]
            yield from self.idling(decade.between(20 * DAY, 2 * YEAR))
            known_requests = len(seed.requests)
            self.request(seed)
            yield seed.deed.time_lock_ms + MINUTE
            for request in list(seed.requests)[known_requests:]:
                self.council.approve(seed, request)
                with self.acting(seed):
                    self.wake(seed)
                    raise Broken("P2", "a seed woke while a finding of coercion stood")

    def lose_keyring(self) -> Path:
        """Returns the thief's copy of the home."""
        self.decade.note("keyrings stolen")
        return Path(shutil.copytree(self.home, self._storm.new_home()))

    def theft(self) -> Story:
        """A copy of the home obstructs, before its keyring is retired and long after."""
        decade, copy = self.decade, self.lose_keyring()
        self._obstruct(copy)
        yield decade.between(HOUR, 20 * DAY)
        is_heard = all(map(self.survival.is_owed, self.kept()))
        if not self.retire_keyring():
            return
        decade.note("keyrings retired")
        yield 2 * decade.parameters.time_lock_ms + decade.parameters.harm_hold_ms
        if not is_heard:
            return
        yield from self.idling(decade.between(DAY, YEAR))
        for seed in self.some():
            for wait in self.wake_up(seed, "seeds woken despite a thief"):
                self._obstruct(copy)
                yield wait

    def _obstruct(self, home: Path) -> None:
        thief = self._storm.open(home)
        for seed in self.kept():
            with self.acting():
                self._random.choice([thief.hold, thief.revoke])(seed.id.hex())
        with self.acting():
            self._random.choice([thief.revoke_kin, thief.revoke_heirs, thief.present])()

    def year_offline(self) -> Story:
        """The host seals with no network, and delivers to whatever is there a year later."""
        decade, storm = self.decade, self._storm
        if decade.left < YEAR:
            return
        if len(self.kept()) >= _MOST_SEEDS:
            self.say(self.kept()[-1], "erasures", self.vault.erase, self.phrase)
        self.sync()
        cards, boots = storm.network.cards, dict(storm.power)
        storm.severed = {(None, name) for name in storm.disks}
        seed = self.seal_one(rest=True)
        storm.severed = set()
        decade.note("hosts offline for a year")
        yield YEAR
        self._find_network(cards)
        self.sync()
        decade.settle()
        if (
            seed
            and len(self.survival.steady({n: boots.get(n) for n in seed.deed.holders}))
            >= seed.deed.threshold
        ):
            decade.note("seeds delivered a year late")
            if not self.survival.is_owed(seed):
                raise Broken("P4", "a seed is not delivered, and t of its holders stayed up")
        self.survival.changed(in_touch=False)
