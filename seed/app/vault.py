"""What the page needs of a vault beyond the SDK, whose public surface stays small."""

from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from governance.rules.network.directory import Network
from seed.custody import attention, settings, spike
from seed.custody.enrol import Newcomer
from seed.files import frozen
from seed.harm import signals
from seed.holders.survey import Survey
from seed.home.events import Record
from seed.keys.keyring import Keyring
from seed.memory.recall.browsing import Browser
from seed.memory.store import state
from seed.vault import Vault
from seedwire.clock import Clock
from seedwire.errors import DeepSeedError, disk_errors
from seedwire.net.rpc import Transport
from seedwire.v1.circle_pb2 import CIRCLE_KIN


@dataclass(frozen=True)
class Choices:
    """The participant's settings, with any change that still waits for its cooldown."""

    rests: bool
    has_note: bool
    has_kin: bool
    heirs: int


@dataclass(frozen=True)
class Timers:
    """What a seed's `Status` leaves out of a wake. Times are in milliseconds since 1970."""

    held_until: int | None
    lapses_at: int | None
    approved_by: list[str]
    through_kin: bool
    was_asked_before: bool
    is_foreign: bool
    """The open request was made on another device."""


class PageVault(Vault):
    @classmethod
    @disk_errors()
    def enrol(
        cls, home: Path, new: Newcomer, tether: bool, clock: Clock, transport: Transport
    ) -> Self:
        """As `create`, for someone who has already seen their phrase."""
        return cls._enrolled(home, new, tether, clock, transport)

    @property
    def network(self) -> Network:
        return self._host.network

    @property
    def browser(self) -> Browser:
        return Browser(self.memory._store)

    @property
    def is_admitted(self) -> bool:
        """A home that was restored from the card alone cannot hand the nodes a new seed."""
        return self.network.admits(self._host.admission)

    def shares_phrase_with(self, keyring: Keyring) -> bool:
        """Whether this home comes from the same phrase as that keyring."""
        return keyring.document.box_key == self._host.keyring.document.box_key

    def choices(self) -> Choices:
        wanted = settings.wanted(self._host)
        return Choices(
            self._host.keyring.rests,
            bool(wanted.note_digest) or self._host.keyring.has_note,
            bool(wanted.kin_digest),
            len(wanted.heirs.people),
        )

    def recorded_events(self) -> list[Record]:
        """As `events`, with their keys, and with no wait for the memory's lock."""
        return self._host.events.current()

    @disk_errors()
    def clear_event(self, kind: str, key: str) -> None:
        """`clear_events` would also clear one that came after the page was shown."""
        for each in self.recorded_events():
            if each.is_incident and (each.kind, each.key) == (kind, key):
                self._host.events.clear(each)

    def timers(self, seed_id: str) -> Timers:
        """Each is by the word of t holders."""
        survey, now = Survey(self._host, bytes.fromhex(seed_id)).as_held(), self._host.clock.wall()
        survey.require_threshold()
        request, threshold = survey.open_request, survey.roster.threshold
        wakes = survey.wakes(request).values() if request else ()
        hold = survey.at_threshold([view.hold_left_ms for view in survey.views.values()])
        windows = sorted(each.window_left_ms for each in wakes)
        names = Counter(name for each in wakes for name in set(each.approved_by))
        own = self._host.events.own()[survey.seed_id]
        return Timers(
            held_until=now + hold if hold else None,
            lapses_at=now + windows[-threshold] if windows else None,
            approved_by=sorted(name for name, count in names.items() if count >= threshold),
            through_kin=survey.requests.get(request or b"") == CIRCLE_KIN,
            was_asked_before=bool(own),
            is_foreign=request is not None and request not in own,
        )

    # These take no lock and call no node, so nothing that hangs can hold them up.

    def has_undelivered_seed(self) -> bool:
        attention.note_local(self._host)
        return any(each.kind == "undelivered" and each.seed for each in self.recorded_events())

    def is_memory_readable(self) -> bool:
        """Whether this disk still has a key to live memory."""
        return any((self._host.home / "memory").glob("*.key"))

    def signs_of_dark(self) -> set[Hashable]:
        """A sign is added at each Harm Spike or order, and when memory goes dark, in any process."""
        folder = self._host.home / "memory"
        signs: set[Hashable] = {each.key for each in self.recorded_events() if _is_order(each)}
        if at := signals.last_spike(self._host):
            signs.add(at)
        if spike.is_owed(self._host):
            signs.add("spike")
        if frozen.closing_mark(folder).exists():
            signs.add("closing")
        with suppress(DeepSeedError, OSError):  # the home screen says what is wrong with it
            current = state.read(folder)
            signs.update(current.dormant, ["dark"] * current.dark)
        return signs


def _is_order(event: Record) -> bool:
    return event.kind == "ordered_dark"
