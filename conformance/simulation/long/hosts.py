"""A participant with a device of their own, and live memory on a second host that may be tethered."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from random import Random

from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.claims import Claims
from conformance.simulation.long.decade import YEAR, Decade, Story
from conformance.simulation.long.government import Government
from conformance.simulation.long.people import Participant
from conformance.simulation.long.profiles import Witness
from conformance.simulation.long.survival import Survival
from conformance.simulation.world import Wire
from seed import Vault
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.keys.tethered_key import TetheredKey
from seed.memory_link.tether import Tether
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import DeepSeedError, Dormant, Erased

_EPISODES = 4


def _keys(home: Path) -> list[TetheredKey | None]:
    """Of the live store, if there is one. None is a key that is not tethered."""
    return [TetheredKey.from_bytes(path.read_bytes()) for path in home.glob("memory/*.key")]


class Hosted(Participant):
    """`vault` is the device. The service is a new process at each use, and hears nothing between."""

    def __init__(
        self, decade: Decade, survival: Survival, council: Government, claims: Claims
    ) -> None:
        super().__init__(decade, survival, council, claims)
        self._random = Random(f"hosted {decade.number}")
        profile = Root(self.phrase, self._storm.network.id).profile_key.public
        self._witness = Witness(self._ledger, profile)
        self._card = self.vault.recovery_card(self.phrase)
        self._service = self._storm.new_home()
        self._old_devices: list[Path] = []
        self._is_tethered = self._random.random() < 0.7
        self._epoch = 0
        self._tether = ""
        """The seed of the live store's tether, or of the last one's."""
        self._text = ""
        """What was last remembered."""
        self._is_awake = self._is_lost = False
        self._cut_copies: list[Path] = []

    def life(self) -> Story:
        self._attach()
        with self._at(self._service) as service:
            service.memory.configure(tether=self._is_tethered)
        episodes = [self.panic, self.panic, self.retirement, self.restore, self.erasure]
        for episode in self._random.choices(episodes, k=_EPISODES):
            yield from self._using()
            if self._is_lost:
                return
            yield from episode()
            yield self._random.randrange(30 * DAY, 5 * YEAR)
            self._try_cut_copies()
            if self.decade.left < YEAR:  # the check of growth needs a quiet end
                return
        yield from self._using()

    @contextmanager
    def acting(self, seed: Seed | None = None) -> Iterator[None]:
        with self._witness.watching(), super().acting(seed):
            yield

    @contextmanager
    def _at(self, home: Path) -> Iterator[Vault]:
        with self.acting(), self._storm.open(home) as vault:
            yield vault

    def _attach(self) -> None:
        exported = self._storm.new_home()
        with self.acting():
            self.vault.export_keyring(exported)
            self._storm.attach(self._service, exported).close()

    def _until_heard(self, home: Path, act: Callable[[Vault], object]) -> Story:
        """The act is repeated, with a fresh network file, until t honest nodes have answered it."""
        while True:
            with self._at(home) as vault:
                act(vault)
            if self._witness.has_heard:
                return
            self.decade.note("acts that too few nodes heard")
            yield 10 * DAY
            with self._at(home) as vault:
                vault.update_network(self._storm.network_file)

    # Live memory.

    def _using(self) -> Story:
        """Every order so far has been obeyed. So the memory opens, unless its parts are gone."""
        while not self._is_lost:
            yield from self._until_heard(self._service, Vault.sync)
            self._witness.check_growth(self._epoch, 2 + len(self._old_devices))
            error = self._remember()
            if error is None:
                return
            self.decade.note("memories that did not open", error)
            if isinstance(error, Dormant):
                yield from self._waking()
            else:
                yield 90 * DAY

    def _remember(self) -> DeepSeedError | None:
        witness, text = self._witness, f"Thought {self._storm.time}"
        leases = [path.stem for path in self._service.glob("tether/*.box")]
        holders = [witness.parts().get(lease, set()) for lease in leases]
        if self._is_awake and not _keys(self._service):
            raise Broken("P4", "an order bound a later store")
        failure = None
        with self._at(self._service) as service:
            try:
                if not self._is_awake:
                    service.memory.start()
                service.memory.remember(text)
            except DeepSeedError as error:
                failure = error
        keys = _keys(self._service)
        if keys and bool(keys[0]) != self._is_tethered:
            raise Broken("P4", "a store's key is not tethered as its owner chose")
        if failure is None:
            self.decade.note("tethered memories used" if keys[0] else "memories used")
            self._is_awake, self._text = True, text
            self._note_tether()
        elif (self._is_awake and not keys) or isinstance(failure, Erased):
            raise Broken("P4", "an order bound a later store")
        elif not self._is_tethered or (
            keys and any(len(each & witness.heard) >= witness.threshold for each in holders)
        ):
            raise Broken("P4", f"a memory does not open, and the nodes it needs are up: {failure}")
        return failure

    def _note_tether(self) -> None:
        [key] = _keys(self._service)
        if key and key.seed != self._tether:
            self._tether = key.seed
            self.survival.changed(in_touch=False)

    def _waking(self) -> Story:
        """By the dark store's own seed or, if the nodes lack that, by its tether's."""
        decade, ledger, dark = self.decade, self._ledger, []
        yield from self._until_heard(self._service, Vault.sync)
        heard = self._witness.heard
        with self._at(self._service) as service:
            dark = [each.seed for each in service.memory.status().copies if each.dormant][-1:]
        seeds = [ledger.seeds[bytes.fromhex(each)] for each in (*dark, self._tether) if each]
        decade.settle()
        self.survival.changed(in_touch=False)
        if self._tether and seeds[-1].lapsed:
            raise Broken("P6", "a tether's seed was let go while a store depended on it")
        first = seeds[0]
        is_due = len(heard.intersection(first.deed.holders)) >= first.deed.threshold
        if not self._tether and is_due and not (self.survival.is_owed(first) or first.lapsed):
            raise Broken("P4", "a dark memory is not delivered, and t of its holders answer")
        yield decade.parameters.harm_hold_ms + HOUR
        self._is_awake = False
        for _ in range(6):
            for seed in filter(self.survival.is_owed, seeds):
                how = "their tether's seed" if seed.id.hex() == self._tether else "their own seed"
                yield from self.wake_up(seed, f"memories woken by {how}")
                if self._is_awake:
                    return
            yield 30 * DAY
        self._is_lost = True
        decade.note("memories with fewer than t honest holders up")

    def wake(self, seed: Seed) -> None:
        was_dark = not _keys(self._service)
        with self._witness.watching(), self._storm.open(self._service) as service:
            service.memory.wake(seed.id.hex(), self.phrase)
            try:
                texts = [item.text for item in service.memory.items()]
            except Dormant:
                raise Broken("P4", "an order bound a later store") from None
        if was_dark and self._text not in texts:
            raise Broken("P4", "a memory woke without what was last remembered")
        self._is_awake = True
        self._note_tether()

    # Copies of a tethered disk.

    def _copy(self) -> list[Path]:
        if not self._is_tethered:
            return []
        copy = Path(shutil.copytree(self._service, self._storm.new_home()))
        self.decade.note("tethered disks copied" + (" and opened" if self._opens(copy) else ""))
        return [copy]

    def _opens(self, copy: Path) -> bool:
        """For a thief, who obeys no order, and knows the nodes' newest cards."""
        [key], storm = _keys(copy), self._storm
        host = Host(copy, storm.clock, Wire(storm))
        tether = Tether(host)
        with self.acting():
            host.nodes.learn(storm.network.directory, across_fork=True)
            host.save_network()
            tether.open(key.seed if key else "")
        return tether.is_held

    def _try_cut_copies(self) -> None:
        for copy in self._cut_copies[-2:]:
            self.decade.note("copies tried after an order or a retirement")
            if self._opens(copy):
                raise Broken("P5", "a copy of a tethered disk opens after it was cut off")

    # Episodes. Each begins just after a use, and leaves no order waiting.

    def panic(self) -> Story:
        decade, witness, copies = self.decade, self._witness, self._copy()
        yield decade.between(MINUTE, 10 * DAY)

        def order(device: Vault) -> None:
            before = max(witness.last_orders())
            is_effective = device.panic().effective
            decade.note("effective panics" if is_effective else "panics that were not effective")
            if not is_effective:
                return
            if sum(each > before for each in witness.last_orders()) < witness.threshold:
                raise Broken("P5", "a panic was called effective, and too few nodes have the order")
            if witness.has_whole_lease():
                raise Broken("P5", "a panic was called effective, and t nodes have their parts")

        yield from self._until_heard(self.home, order)
        self._cut_copies += copies
        yield decade.between(MINUTE, 10 * DAY)
        self._try_cut_copies()
        use = self._random.choice([Vault.sync, lambda service: service.memory.items()])
        yield from self._until_heard(self._service, use)
        if _keys(self._service):
            raise Broken("P5", "a host has heard t nodes since an order, and is not dark")
        decade.note("hosts ordered dark")
        yield from self._waking()

    def retirement(self) -> Story:
        copies = self._copy()
        while self._epoch_of(self.home) == self._epoch:
            yield from self._until_heard(self.home, lambda d: d.retire_keyring(self.phrase))
            yield HOUR if self._epoch_of(self.home) > self._epoch else 60 * DAY
        yield from self._until_heard(self.home, Vault.sync)
        self._epoch = self._epoch_of(self.home)
        self.decade.note("keyrings of two hosts retired", self._epoch)
        self._attach()
        yield self.decade.between(MINUTE, 10 * DAY)
        self._cut_copies += copies
        self._try_cut_copies()
        if self._random.random() < 0.5:
            yield from self.restore()

    def _epoch_of(self, home: Path) -> int:
        return Host(home, self._storm.clock, Wire(self._storm)).keyring.document.guard_epoch

    def restore(self) -> Story:
        """From the card of the first day. All but t honest nodes hide the later epochs."""
        storm, witness, home = self._storm, self._witness, self._storm.new_home()
        honest = sorted((storm.nodes.keys() & storm.network.cards) - self._ledger.liars)
        hiding, restored = set(honest[: -witness.threshold]) | self._ledger.liars, None
        with witness.rolled_back(hiding), self.acting():
            restored = Vault.restore(home, self.phrase, recovery_card=self._card)
        if restored is None:
            self.decade.note("restores that failed")
            return
        self.decade.note("restores from the card", self._epoch)
        is_older = self._epoch_of(home) < self._epoch
        if is_older and len(witness.heard - hiding) >= witness.threshold:
            raise Broken("P5", "a restore chose an older epoch, and t honest nodes answered")
        self._old_devices.append(home if is_older else self.home)
        if not is_older:
            self.home, self.vault = home, restored
            with self.acting():
                restored.update_network(storm.network_file)
        yield HOUR

    def erasure(self) -> Story:
        decade, copies = self.decade, self._copy()
        others = [self._service, *self._old_devices]

        def erase(device: Vault) -> None:
            result = device.erase_all(self.phrase)
            for certificate in result:
                if seed := self._ledger.seeds.get(bytes.fromhex(certificate.id)):
                    self.note_outcome(seed, certificate)
                    self.claims.outcome(seed, certificate)
            decade.note("final erasures of all" if result.final else "erasures of all, not final")
            if result.final:
                self._check_nothing_is_left()

        for _ in range(2):
            yield from self._until_heard(self.home, erase)
            yield decade.between(MINUTE, 5 * DAY)
            for home in others:
                yield from self._until_heard(home, Vault.sync)
            if _keys(self._service):
                raise Broken("P5", "a host has heard t nodes since an erasure, and has its memory")
        self._cut_copies += copies
        self._try_cut_copies()
        self._is_awake, self._tether = False, ""

    def _check_nothing_is_left(self) -> None:
        self.decade.oracle.holdings.check()
        if _keys(self._service) or any(self._service.glob("outbox/*/*")):
            raise Broken("P5", "an erasure of all was called final, and a host holds memory")
        if self._witness.has_whole_lease() or any(
            len(self.survival.holders(seed)) >= seed.deed.threshold for seed in self._witness.seeds
        ):
            raise Broken("P5", "an erasure of all was called final, and t nodes hold a secret")
