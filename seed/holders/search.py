"""Finding a participant's seeds by their tags, with nothing but the keyring."""

from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from itertools import islice

from governance.rules.profile.fold import Profile
from seed.holders import profile
from seed.holders.survey import Survey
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
        self._sweep(0)
        if self._is_answered and host.keyring.profile:
            reading = profile.fetch(host)
            self.thorough &= reading.conclusive
            for finder_key in self._keyring_of(reading.profile.epoch).finder_keys:
                self._asked.setdefault(finder_key, 0)
            marked = self._marked(reading.profile)
            self._sweep(marked if root and not brief else min(marked, self._used + WIDE_GAP))

    def _marked(self, known: Profile) -> int:
        """A host gives its number only now and then, so it may have gone on a little."""
        marks = (tags_used(self._keyring_of(each.epoch), each) for each in known.hosts.values())
        most = min(max(marks, default=0), _MOST_MARKED)
        return most and most + self._gap

    def _sweep(self, least: int) -> None:
        while self._is_answered:
            end = max(self._used + self._gap, least)
            places = ((key, i) for key, start in self._asked.items() for i in range(start, end))
            window = list(islice(places, MAX_TAGS))
            if not window:
                return
            self._asked |= {key: index + 1 for key, index in window}
            hits = self._hits({keyrings.tag(key, index): index for key, index in window})
            self._used = max([self._used, *(index + 1 for index in hits)])
            self.thorough &= self._is_answered

    def _hits(self, tags: dict[bytes, int]) -> list[int]:
        host = self._host
        answers = host.nodes.ask(rpc.FIND, FindRequest(tags=tags))
        if not answers.good and host.nodes.refresh():
            answers = host.nodes.ask(rpc.FIND, FindRequest(tags=tags))
        self._is_answered = self._are_enough(len(answers.good))
        leads: defaultdict[tuple[int, bytes, bytes], set[str]] = defaultdict(set)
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
        return [
            index
            for (index, tag, seed_id), names in sorted(leads.items())
            if seed_id not in self._known and self._follow(index, tag, seed_id, names)
        ]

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

    def _follow(self, index: int, tag: bytes, seed_id: bytes, names: set[str]) -> bool:
        host = self._host
        vouched = len(names) >= host.network.charter.body.threshold
        if not vouched and all(self._false_leads[name] >= _FALSE_LEADS for name in names):
            return False
        survey = Survey(host, seed_id)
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
            return False
        with suppress(Corrupt, Unavailable):
            host.catalogue.add(seed_id, index, survey.deed.signed if survey.deed else None)
        self.new[seed_id] = survey
        return True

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
