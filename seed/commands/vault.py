"""What the commands need of a vault beyond the SDK, whose public surface stays small."""

from contextlib import AbstractContextManager
from pathlib import Path

from governance.rules.network.directory import Network
from seed.collective import membership
from seed.collective.line import Line
from seed.custody import attention
from seed.custody.wake import Opened, authority, opening
from seed.holders import check_in, offers
from seed.home.events import Record
from seed.vault import Vault
from seedwire import ids
from seedwire.durations import DAY
from seedwire.v1.programme_pb2 import Programme, Topic
from seedwire.v1.seed_pb2 import CONTENT_BYTES


class CommandVault(Vault):
    @property
    def network(self) -> Network:
        """The network as this host last heard of it."""
        return self._host.network

    def count_seeds(self) -> int:
        """How many seeds this host has listed. It asks no node."""
        return len(self._host.catalogue.seeds())

    @property
    def events_folder(self) -> Path:
        return self._host.events.folder

    def look(self) -> None:
        """Ask the nodes about themselves and about every seed, whether or not that is due."""
        if check_in.check_in(self._host):
            attention.look(self._host, ahead=DAY)
        else:
            attention.note_heard(self._host, is_heard=False)

    def recorded_events(self) -> list[Record]:
        """As `events`, with the key by which each is known again."""
        return self._host.events.current()

    def week(self) -> int:
        """The number of the present week, by this home's clock."""
        return self._host.clock.wall() // (7 * DAY)

    def has_offered(self, seed_id: str) -> bool:
        """Whether this home has an offer out for the seed. It asks no node."""
        ours = offers.own(self._host)
        return ours is not None and ours.seed_id.hex().startswith(ids.clean(seed_id, "seed"))

    def opening(
        self, seed_id: str, phrase: str | None, ticket: str | None
    ) -> AbstractContextManager[Opened]:
        """Wake a seed of bytes as `wake` does, for a caller that streams them."""
        given = authority(self._host, phrase, ticket)
        return opening(self._host, self._resolve(seed_id), given, (CONTENT_BYTES,))

    def unlistening(self) -> "CommandVault":
        """Stop listening for orders, or the collector's node would see when this command runs."""
        self._link.listener.stop()
        return self

    def programme(self) -> Programme:
        """What the network gathers, by the nodes' newest charter."""
        return Line(self._host).programme()

    def open_topic(self, name: str) -> tuple[Topic, float]:
        """A topic that takes contributions now, and the ε that one costs."""
        return membership.open_topic(self._host, name)

    def consent_log(self) -> list[tuple[str, str, int, int]]:
        """Each consent to contribute: its token, its topic, and when it was given and ran out."""
        return membership.consent_log(self._host)
