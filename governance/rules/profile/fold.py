"""Folding a set of statements into a profile."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from governance.rules.profile.statements import (
    ATTACHMENT,
    ERASE_ALL,
    GO_DARK,
    OF_WAKES,
    OFFER,
    SETTINGS,
    TICKET,
    Statement,
)
from seedwire.limits import MAX_HOSTS, MAX_SETTINGS


@dataclass(frozen=True)
class Entry:
    """A statement, and for how long nodes have had it."""

    statement: Statement
    age_ms: int = 0


@dataclass(frozen=True)
class Profile:
    """The statements that count. `fold` makes one."""

    entries: tuple[Entry, ...] = ()

    def of_kind(self, kind: str) -> list[Statement]:
        """Lowest rank first."""
        found = (entry.statement for entry in self.entries if entry.statement.kind == kind)
        return sorted(found, key=lambda statement: statement.rank)

    @property
    def exists(self) -> bool:
        """Whether it has any statement."""
        return bool(self.entries)

    @property
    def epoch(self) -> int:
        """The highest that the phrase has signed for."""
        return max((entry.statement.epoch for entry in self.entries), default=0)

    def is_retired(self, epoch: int) -> bool:
        """Whether a later keyring has been given office."""
        return epoch < self.epoch

    def in_office(self, epoch: int, time_lock_ms: int) -> bool:
        """Whether a keyring may still speak. Like a guard, it may for a time-lock after it retires.

        So someone who has forced the phrase out of its owner cannot silence the hosts at once.
        """
        return not any(
            entry.statement.epoch > epoch and entry.age_ms >= time_lock_ms for entry in self.entries
        )

    @property
    def settings(self) -> list[Entry]:
        """Oldest first."""
        found = (entry for entry in self.entries if entry.statement.kind == SETTINGS)
        return sorted(found, key=lambda entry: entry.statement.rank)

    @property
    def hosts(self) -> dict[bytes, Statement]:
        """Each attached host's newest word, by its id."""
        return {statement.host: statement for statement in self.of_kind(ATTACHMENT)}

    @property
    def is_crowded(self) -> bool:
        """Whether the present epoch has no room for a host, so that one may be missing."""
        return sum(each.epoch == self.epoch for each in self.hosts.values()) >= MAX_HOSTS

    def order(self, epoch: int) -> Statement | None:
        """The newest order to go dark that binds a host of this epoch. Earlier keyrings' do not."""
        return next((each for each in self.of_kind(GO_DARK)[::-1] if each.epoch >= epoch), None)

    @property
    def erasure(self) -> Statement | None:
        """The newest order to erase everything."""
        return next(reversed(self.of_kind(ERASE_ALL)), None)

    def ticket(self, offer: Statement) -> Statement | None:
        """The phrase's answer to an offer."""
        found = (each.statement for each in self.entries)
        return next((each for each in found if each.place == (TICKET, offer.digest)), None)

    def holds(self, statement: Statement) -> bool:
        """Whether it has this very statement."""
        return any(entry.statement.digest == statement.digest for entry in self.entries)

    def covers(self, statement: Statement) -> bool:
        """Whether it has this statement, or one that supersedes it."""
        return any(
            entry.statement.place == statement.place and entry.statement.rank >= statement.rank
            for entry in self.entries
        )


def fold(entries: Iterable[Entry], cooldown_ms: int) -> Profile:
    """Keep what nothing supersedes. Where an epoch has too many hosts, the first ones stay."""
    places: dict[tuple[str, int | bytes], Entry] = {}
    settings: dict[bytes, Entry] = {}
    hosts: Counter[int] = Counter()
    for entry in entries:
        new = entry.statement
        held = settings.get(new.digest) if new.kind == SETTINGS else places.get(new.place)
        if held and (held.statement.rank, held.age_ms) >= (new.rank, entry.age_ms):
            continue
        if new.kind == ATTACHMENT and not (held and held.statement.epoch == new.epoch):
            if hosts[new.epoch] >= MAX_HOSTS:
                continue
            hosts.subtract([held.statement.epoch] if held else [])
            hosts[new.epoch] += 1
        if new.kind == SETTINGS:
            settings[new.digest] = entry
        else:
            places[new.place] = entry
    lasting = (entry for entry in places.values() if entry.statement.kind not in OF_WAKES)
    profile = Profile((*_recent(settings.values(), cooldown_ms), *lasting))
    return Profile((*profile.entries, *_of_wakes(places, profile)))


def _of_wakes(places: dict[tuple[str, int | bytes], Entry], profile: Profile) -> list[Entry]:
    """An offer stays while its host is attached in the present epoch, and a ticket beside it."""
    kept, epoch = list[Entry](), profile.epoch
    for name, word in profile.hosts.items():
        offer = places.get((OFFER, name))
        if offer and offer.statement.epoch == word.epoch == epoch and not word.body.attachment.left:
            kept += filter(None, [offer, places.get((TICKET, offer.statement.digest))])
    return kept


def _recent(settings: Iterable[Entry], cooldown_ms: int) -> list[Entry]:
    """The newest that stood for a whole cooldown, and those after it. No flood displaces the first."""
    ordered = sorted(settings, key=lambda entry: entry.statement.rank)
    ages = [*(entry.age_ms for entry in ordered), 0]
    settled = [
        place
        for place, (age, next_age) in enumerate(pairwise(ages))
        if age - next_age >= cooldown_ms
    ]
    kept = ordered[max(settled, default=0) :]
    return kept[:1] + kept[1:][1 - MAX_SETTINGS :]


def vouched(values: Sequence[int], threshold: int) -> int:
    """The most that t of the nodes' values reach, so that liars alone cannot raise it."""
    return sorted(values)[-threshold] if len(values) >= threshold else 0
