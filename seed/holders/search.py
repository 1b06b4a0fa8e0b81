"""Finding a participant's seeds by their tags, with nothing but the keyring."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice

from governance.rules.profile.fold import Profile
from seed.holders import profile
from seed.holders.survey import Survey, survey_each
from seed.home.catalogue import REBUILT
from seed.home.host import Host
from seed.keys import keyring as keyrings
from seed.keys.keyring import Root
from seed.keys.profile import tags_used
from seedwire import ids
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_SEEDS_PER_TAG, MAX_TAGS
from seedwire.net import rpc
from seedwire.net.fanout import Answers
from seedwire.v1.node_pb2 import FindRequest, FindResponse

GAP = 100
WIDE_GAP = (
    2000  # for whoever has no profile to say how many tags are used: five years of daily seeds
)
_MAX_GAP = 1_000_000
_MOST_MARKED = 2**18  # thirty years of hourly seeds. The thief of a keyring can claim any number
_FALSE_LEADS = 16  # after so many from one node, its word alone is not followed up


_Lead = tuple[int, bytes, bytes]
"""A tag's number, the tag, and a seed that some node shows under it."""


def _window(asked: Mapping[bytes, int], end: int) -> list[tuple[bytes, int]]:
    """The next tags to ask for, as finder keys and numbers."""
    places = ((key, index) for key, start in asked.items() for index in range(start, end))
    return list(islice(places, MAX_TAGS))


def _tags(window: list[tuple[bytes, int]]) -> dict[bytes, int]:
    return {keyrings.tag(key, index): index for key, index in window}


@contextmanager
def asking_ahead(host: Host, gap: int = GAP) -> Iterator[None]:
    """Send now the first questions of a `Scan` within the block."""
    window = _window(dict.fromkeys(host.keyring.finder_keys, 0), host.catalogue.next_index + gap)
    with (
        host.nodes.asking_ahead(rpc.FIND, FindRequest(tags=_tags(window))),
        profile.asking_ahead(host),
    ):
        yield


class Scan:
    """Ask for each tag that the profile says is used, and on until `gap` in a row are unused.

    Tags are numbered through all epochs, and each number is tried with each finder key. A scan
    without the phrase, or a `brief` one, follows the profile only `WIDE_GAP` past the known seeds.
    """

    def __init__(
        self,
        host: Host,
        gap: int = GAP,
        root: Root | None = None,
        *,
        any_guard: bool = False,
        brief: bool = False,
    ) -> None:
        if not 0 < gap <= _MAX_GAP:
            raise Invalid(f"the gap limit lies between 1 and {_MAX_GAP:,}")
        self._host, self._gap, self._any_guard = host, gap, any_guard
        self._keyring_of = cache(root.keyring) if root else lambda _: host.keyring
        self._known = host.catalogue.seeds()
        self._false_leads: Counter[str] = Counter()
        self._used = host.catalogue.next_index
        self._asked = dict.fromkeys(host.keyring.finder_keys, 0)
        """For each finder key, how many of its tags have been asked for."""
        self._is_answered = True
        self.new: dict[bytes, Survey] = {}
        """The seeds that the catalogue lacked, and now has."""
        self.strays: list[Survey] = []
        """Seeds that say they were sealed under a retired keyring. Only the phrase can check that."""
        self.thorough = True
        """Whether enough nodes answered for no seed to have been missed."""
        with profile.asking_ahead(host):
            self._sweep(0)
            reading = profile.fetch(host) if self._is_answered and host.keyring.profile else None
        if reading:
            self.thorough &= reading.conclusive
            for finder_key in self._keyring_of(reading.profile.epoch).finder_keys:
                self._asked.setdefault(finder_key, 0)
            marked = self._marked(reading.profile)
            self._sweep(marked if root and not brief else min(marked, self._used + WIDE_GAP))

    def surveys(self, seed_ids: Iterable[bytes]) -> Iterator[Survey]:
        """A survey of each seed, in order. The nodes are not asked again about the `new` ones."""
        wanted = list(seed_ids)
        rest = survey_each(self._host, (each for each in wanted if each not in self.new))
        return (self.new.get(each) or next(rest) for each in wanted)

    def _marked(self, known: Profile) -> int:
        """A host gives its number only now and then, so it may have gone on a little."""
        marks = (tags_used(self._keyring_of(each.epoch), each) for each in known.hosts.values())
        most = min(max(marks, default=0), _MOST_MARKED)
        return most and most + self._gap

    def _sweep(self, least: int) -> None:
        with ExitStack() as ahead:
            while self._is_answered:
                window = _window(self._asked, max(self._used + self._gap, least))
                if not window:
                    return
                self._asked |= {key: index + 1 for key, index in window}
                leads = self._leads(_tags(window))
                # What t nodes show is most likely ours, and then these tags are next.
                likely = (lead[0] + 1 for lead, names in leads.items() if self._is_vouched(names))
                end = max(max([self._used, *likely]) + self._gap, least)
                if leads and self._is_answered and (window := _window(self._asked, end)):
                    request = FindRequest(tags=_tags(window))
                    ahead.enter_context(self._host.nodes.asking_ahead(rpc.FIND, request))
                self._follow(leads)
                self.thorough &= self._is_answered

    def _leads(self, tags: dict[bytes, int]) -> dict[_Lead, set[str]]:
        """The seeds that nodes show under these tags and the catalogue lacks, and who shows each."""
        host = self._host
        answers = host.nodes.ask(rpc.FIND, FindRequest(tags=tags))
        if not answers.good and host.nodes.refresh():
            answers = host.nodes.ask(rpc.FIND, FindRequest(tags=tags))
        self._is_answered = self._are_enough(len(answers.good))
        leads: defaultdict[_Lead, set[str]] = defaultdict(set)
        asked, skip = list(tags), 0
        while asked:
            for name, answer in answers.good.items():
                for found in answer.found[: len(asked) * MAX_SEEDS_PER_TAG]:
                    if found.tag in tags and len(found.seed_id) == 32:
                        leads[tags[found.tag], found.tag, found.seed_id].add(name)
            asked, skip = self._crowded(asked, answers), skip + MAX_SEEDS_PER_TAG
            if asked:
                answers = host.nodes.ask(rpc.FIND, FindRequest(tags=asked, skip=skip))
                self._is_answered &= self._are_enough(len(answers.good))
        return {lead: leads[lead] for lead in sorted(leads) if lead[2] not in self._known}

    def _is_vouched(self, names: set[str]) -> bool:
        return len(names) >= self._host.network.charter.body.threshold

    def _are_enough(self, answered: int) -> bool:
        """So many that one of any t is among them, and never fewer than t."""
        network = self._host.network
        threshold = network.charter.body.threshold
        return answered > max(len(network.cards) - threshold, threshold - 1)

    def _crowded(self, asked: list[bytes], answers: Answers[FindResponse]) -> list[bytes]:
        """Tags with more to read. Every node sees our next tags, and could fill them beforehand.

        To hide a seed that can wake, it must do so at t nodes. Fewer cannot keep us asking.
        """
        counts = [Counter(found.tag for found in each.found) for each in answers.good.values()]
        threshold = self._host.network.charter.body.threshold
        return [
            tag
            for tag in asked
            if sum(count[tag] >= MAX_SEEDS_PER_TAG for count in counts) >= threshold
        ]

    def _follow(self, leads: dict[_Lead, set[str]]) -> None:
        """Ask about the leads, and list the seeds that are ours."""
        rest, ours = dict(leads), dict[_Lead, Survey]()
        while chosen := self._worth_following(rest):
            surveys = survey_each(self._host, (seed_id for _, _, seed_id in chosen))
            for lead, survey in zip(chosen, surveys, strict=True):
                if self._is_ours(survey, lead[1], rest.pop(lead)):
                    ours[lead] = survey
        rows = []
        for index, tag, seed_id in sorted(ours):
            survey = self.new[seed_id] = ours[index, tag, seed_id]
            rows.append((seed_id, index, survey.deed.signed if survey.deed else None))
            self._used = max(self._used, index + 1)
        with suppress(Corrupt, Unavailable):
            self._host.catalogue.add_each(rows)

    def _worth_following(self, leads: dict[_Lead, set[str]]) -> list[_Lead]:
        """Of those that few nodes show, no more than could all be false within their allowance."""
        risked, chosen = self._false_leads.copy(), []
        for lead, names in leads.items():
            if self._is_vouched(names):
                chosen.append(lead)
            elif any(risked[name] < _FALSE_LEADS for name in names):
                risked.update(names)
                chosen.append(lead)
        return chosen

    def _is_ours(self, survey: Survey, tag: bytes, names: set[str]) -> bool:
        host, vouched = self._host, self._is_vouched(names)
        if survey.deed:
            is_ours = survey.deed.body.tag == tag and (self._any_guard or self._guards(survey))
        elif survey.erasure:
            # Anyone can sign an erasure with our tag. On one node's word it could lead us on for
            # ever, and leave our next seed beyond a gap that no later scan would cross.
            is_ours = vouched and survey.erasure.body.tag == tag
        else:
            is_ours = vouched and survey.gone is not None
            self.thorough &= self._are_enough(
                len(survey.answers.good)
            )  # they may have failed since
        if not is_ours:
            epoch = host.keyring.document.guard_epoch
            if vouched and survey.deed and not survey.gone and survey.deed.body.guard_epoch < epoch:
                self.strays.append(survey)
            self._false_leads.update(() if vouched else names)
        return is_ours

    def _guards(self, survey: Survey) -> bool:
        """Any node can copy a tag. Only our keyring could have made the guard key."""
        return any(
            self._keyring_of(epoch).guard(survey.seed_id).public == key
            for key, epoch in survey.guards.items()
        )


def refill_catalogue(host: Host) -> None:
    """List again the seeds that a damaged catalogue has lost."""
    if host.catalogue.setting(REBUILT) and Scan(host).thorough:
        host.note(REBUILT, None)


def local_seeds(host: Host, prefix: str = "") -> dict[bytes, str | None]:
    waiting = (entry.seed_id for entry in host.outbox.entries())
    unlisted = {seed_id: None for seed_id in waiting if seed_id.hex().startswith(prefix)}
    listed = host.catalogue.seeds(prefix)
    return listed | {seed_id: None for seed_id in unlisted if seed_id not in listed}


def resolve(host: Host, typed: str, root: Root | None = None) -> bytes:
    """The seed whose id starts so. The nodes are asked only if this host does not know it."""
    prefix = ids.clean(typed, "seed")
    if len(prefix) == 64:
        return bytes.fromhex(prefix)
    if seed_id := ids.match(prefix, local_seeds(host, prefix), "seed"):
        return seed_id
    scan = Scan(host, root=root)
    if seed_id := ids.match(prefix, scan.new, "seed"):
        return seed_id
    if not scan.thorough:
        raise Unavailable("this host does not know the seed, and too few nodes answered. Try again")
    raise Invalid(f"no seed's id starts with {prefix}: see `deepseed list`")
