"""Reading the bulletin: one call to each node, for any number of homes, which names none of them.

It only marks the homes that have news. Each then fetches its profile, and acts on what is signed.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from governance.rules.profile.bulletin import tag
from seed.home import next_check
from seed.home.events import Events
from seed.home.host import Host
from seed.home.timekeeping import HostTime
from seedwire import documents
from seedwire.clock import Clock
from seedwire.durations import DAY
from seedwire.errors import DeepSeedError
from seedwire.limits import MAX_BULLETIN_TAGS
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.net.fanout import SHORT_GRACE, Answers
from seedwire.v1.profile_pb2 import BulletinFile, BulletinRequest, BulletinResponse

_LONGEST_CURSOR = 256


class Bulletin:
    """The cursors are a file in `folder`, which every process that reads for these homes shares."""

    def __init__(self, folder: Path, clock: Clock, homes: Callable[[], Iterable[Path]]) -> None:
        self._folder, self._clock, self._homes = folder, clock, homes
        self._last: dict[bytes, tuple[int, BulletinFile]] = {}
        """For each network: the monotonic time of the last reading, and its result."""
        self._unsaved: set[bytes] = set()
        self.unmarked: set[Path] = set()
        """Homes that have news, and whose disk would not take the mark."""
        self.with_seed_news: set[Path] = set()
        """Homes that should look at a seed. Whoever has them do so takes them out."""
        self.is_thorough = False
        """Whether the last reading came from so many nodes that it missed no seed's news."""

    def read(self, host: Host, *, every: int = 0, within: float | None = None) -> bool:
        """Read it through `host`'s line, unless that was done in the last `every` milliseconds.

        Returns whether t nodes answered the last reading.
        """
        network, wall, now = host.network.id, self._clock.wall(), self._clock.monotonic()
        at, state = self._last.get(network, (None, BulletinFile()))
        if at is not None and now - at < every:
            return state.is_heard
        if network not in self._unsaved:
            known, state = state, self._load(network)
            # Another process's reading, since a clock that stands still must not make ours new.
            if state.read_at != known.read_at and 0 <= wall - state.read_at < every:
                self._last[network] = now - (wall - state.read_at), state
                return state.is_heard
        self._last[network] = now, state  # first, so that other threads do not all ask at once
        answers = self._ask(host, state, within)
        outdated = sum(isinstance(error, Outdated) for error in answers.failed.values())
        threshold = host.network.charter.body.threshold
        after = BulletinFile(
            read_at=max(wall, 0), is_heard=len(answers.good) + outdated >= threshold
        )
        self.is_thorough = len(answers.good) >= host.nodes.most
        for name in host.network.cards:
            answer = answers.good.get(name)
            cursor = answer.cursor[:_LONGEST_CURSOR] if answer else state.cursors.get(name, b"")
            after.cursors[name], after.gaps_at[name] = cursor, state.gaps_at.get(name, 0)
        self._mark(network, answers.good.values(), self._has_gap(answers, after, threshold))
        self._last[network] = now, after
        self._save(network, after)
        return after.is_heard

    def _ask(
        self, host: Host, state: BulletinFile, within: float | None
    ) -> Answers[BulletinResponse]:
        nodes, token = host.nodes, host.admission
        calls = {
            name: nodes.call(
                name, rpc.BULLETIN, BulletinRequest(admission=token, cursor=state.cursors.get(name))
            )
            for name in nodes.network.cards
        }
        answers = nodes.gatherer.gather(
            calls, lambda so_far: len(so_far.good) >= nodes.most, grace=SHORT_GRACE, within=within
        )
        if within is None:
            nodes.catch_up({name: answer.edition for name, answer in answers.good.items()})
        return answers

    def _has_gap(
        self, answers: Answers[BulletinResponse], state: BulletinFile, threshold: int
    ) -> bool:
        """While t nodes have none, each other's counts once a day, or a liar could claim it for ever."""
        gaps = [name for name, answer in answers.good.items() if answer.gap]
        if len(answers.good) - len(gaps) >= threshold:
            gaps = [name for name in gaps if abs(state.read_at - state.gaps_at[name]) >= DAY]
            state.gaps_at.update(dict.fromkeys(gaps, state.read_at))
        return bool(gaps)

    def _mark(self, network: bytes, answers: Iterable[BulletinResponse], has_gap: bool) -> None:
        lists = [
            (each.salt[:64], set(each.tags[:MAX_BULLETIN_TAGS])) for each in answers if each.tags
        ]

        def is_listed(subject: bytes) -> bool:
            return any(tag(salt, subject) in tags for salt, tags in lists)

        for home in self._homes() if lists or has_gap else ():
            its_network, profile = next_check.subject(home)
            if its_network not in (network, b""):
                continue
            has_news = not its_network or is_listed(profile)
            at = next_check.NEWS if has_news else next_check.GAP
            if (has_news or has_gap) and not next_check.mark(home, at):
                self.unmarked.add(home)
            events = Events(home, HostTime(home / "time", self._clock))
            for seed_id in [None] if has_gap else filter(is_listed, events.followed()):
                events.ask_again(seed_id)
                self.with_seed_news.add(home)

    def _path(self, network: bytes) -> Path:
        return self._folder / f"bulletin-{network[:4].hex()}.json"

    def _load(self, network: bytes) -> BulletinFile:
        with suppress(DeepSeedError, OSError):
            return documents.read(self._path(network), BulletinFile)
        return BulletinFile()

    def _save(self, network: bytes, state: BulletinFile) -> None:
        """Not past news that only this process knows of."""
        self._unsaved.add(network)
        if not self.unmarked:
            with suppress(DeepSeedError, OSError):
                documents.write(self._path(network), state, replace=True)
                self._unsaved.discard(network)
