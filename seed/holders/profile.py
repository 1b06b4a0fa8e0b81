"""Reading the participant's profile from the nodes, and adding to it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, replace

from governance.client.nodes import Nodes
from governance.rules.profile import statements
from governance.rules.profile.fold import Entry, Profile, fold, vouched
from governance.rules.profile.statements import ATTACHMENT, GO_DARK, OF_WAKES, Statement
from seed.holders import following, offers
from seed.home import next_check
from seed.home.host import Host
from seedwire.durations import SECOND
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_PROFILE_OFFER, MAX_PROFILE_SHOWN
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.net.fanout import Answers
from seedwire.v1.profile_pb2 import AgedStatement, ProfileFile, ProfileRequest, ProfileResponse
from seedwire.v1.signed_pb2 import Signed

RETRY_AFTER = 20 * SECOND


@dataclass(frozen=True)
class Reading:
    """What the nodes showed of a profile. One node is enough to show a statement, as it is signed."""

    profile: Profile
    shown: dict[str, Profile]
    """By each node that answered."""
    answered: int
    """How many did, but for those that have only just started. A release with no profiles has none."""
    threshold: int
    wall_ms: int
    """A time that t nodes have reached, or 0."""
    why: str
    earliest_ms: int = 0
    """The earliest time that any node reported."""
    now_ms: int = 0
    """`wall_ms`, or else the host's own time."""

    @property
    def conclusive(self) -> bool:
        """Whether enough nodes answered to go by what they did not show."""
        return self.answered >= self.threshold

    def require(self) -> Profile:
        if not self.conclusive:
            raise Unavailable(f"too few nodes showed your profile ({self.why}). Try again")
        return self.profile

    def is_placed(self, statement: Statement) -> bool:
        """Whether t nodes hold it, or something that supersedes it."""
        return sum(each.covers(statement) for each in self.shown.values()) >= self.threshold


def queue(host: Host, *signed: Signed) -> list[Statement]:
    """Each takes the place of any that it supersedes."""
    new = [statements.verify(each, host.network.id) for each in signed]
    host.make_room()
    with host.profile.editing() as stored:
        waiting = [*_waiting(host, stored), *new]
        _keep_waiting(stored, (each.statement for each in _fold(host, map(Entry, waiting)).entries))
    return new


def fetch(host: Host, *, within: float | None = None, also: Sequence[Signed] = ()) -> Reading:
    """Send what waits, and merge the answers with what the home knew, so that it never goes back.

    `also` is sent this once. The home keeps no offer or ticket.
    """
    keyring = host.keyring
    if not keyring.profile:
        return Reading(Profile(), {}, 0, 1, 0, "this keyring has none yet: use the phrase once")
    answers = host.nodes.ask(rpc.PROFILE, _request(host, also), within=within)
    now = host.time.read().calendar
    reading = _reading(host.nodes, keyring.profile, answers, now)
    with host.profile.editing() as stored:
        before = Profile(tuple(host.profile.entries(stored.known)))
        after = _fold(host, [*before.entries, *reading.profile.entries])
        waiting = _waiting(host, stored)
        lasting = Profile(tuple(e for e in after.entries if e.statement.kind not in OF_WAKES))
        if _says(host, lasting) != _says(host, before):
            del stored.known[:]
            for entry in lasting.entries:
                stored.known.append(
                    AgedStatement(signed=entry.statement.signed, age_ms=entry.age_ms)
                )
        unplaced = (each for each in waiting if not reading.is_placed(each))
        _keep_waiting(stored, (each for each in unplaced if not _is_void(host, each, after)))
    following.adopt(host, after)
    if reading.conclusive:
        offers.note(host, after, reading.now_ms)
    if stored.waiting and not reading.conclusive:
        next_check.mark(host.home, host.clock.wall() + RETRY_AFTER)
    return replace(reading, profile=after)


def asking_ahead(host: Host) -> AbstractContextManager[None]:
    """Send now what a `fetch` within the block would."""
    if not host.keyring.profile:
        return nullcontext()
    return host.nodes.asking_ahead(rpc.PROFILE, _request(host))


def _request(host: Host, also: Sequence[Signed] = ()) -> ProfileRequest:
    keyring = host.keyring
    offered = [each.signed for each in _waiting(host, host.profile.read())]
    if offered or also:
        offered = [*[keyring.office, *offered][: MAX_PROFILE_OFFER - len(also)], *also]
    return ProfileRequest(
        profile=keyring.profile, statements=offered, admission=host.admission if offered else b""
    )


def _reading(nodes: Nodes, key: bytes, answers: Answers[ProfileResponse], now: int) -> Reading:
    network, good = nodes.network, answers.good
    threshold, parameters = network.charter.body.threshold, network.parameters
    wall = vouched([answer.wall_ms for answer in good.values()], threshold)
    verified: dict[bytes, Statement] = {}
    ages: defaultdict[bytes, dict[str, int]] = defaultdict(dict)
    shown: dict[str, Profile] = {}
    for name, answer in good.items():
        entries = []
        with suppress(Corrupt, Invalid):  # what follows a forgery is not worth checking
            for each in answer.statements[:MAX_PROFILE_SHOWN]:
                data = each.signed.SerializeToString()
                if data not in verified:
                    verified[data] = statements.verify(each.signed, network.id)
                if (statement := verified[data]).profile == key:
                    entries.append(Entry(statement))
                    ages[statement.digest][name] = each.age_ms
        shown[name] = Profile(tuple(entries))
    # No honest node takes an order from the future, which would outrank every later one.
    horizon = max(wall, now) + 2 * parameters.clock_tolerance_ms
    credible = [
        Entry(each, vouched(list(ages[each.digest].values()), threshold))
        for each in verified.values()
        if each.profile == key and (each.number <= horizon or len(ages[each.digest]) >= threshold)
    ]
    credible.sort(key=lambda entry: -len(ages[entry.statement.digest]))
    outdated = sum(isinstance(error, Outdated) for error in answers.failed.values())
    refusals = sorted({answer.refusal[:200] for answer in good.values() if answer.refusal})
    return Reading(
        fold(credible, parameters.delegation_cooldown_ms),
        shown,
        sum(answer.ready for answer in good.values()) + outdated,
        threshold,
        wall,
        "; ".join(filter(None, [answers.why(), *filter(str.isprintable, refusals)]))
        or "the nodes are starting",
        min((answer.wall_ms for answer in good.values()), default=0),
        wall or now,
    )


def _fold(host: Host, entries: Iterable[Entry]) -> Profile:
    return fold(entries, host.network.parameters.delegation_cooldown_ms)


def _says(host: Host, profile: Profile) -> set[tuple[bytes, bool, bool]]:
    """All that a home acts on. Ages that change none of it are not worth a write to the disk."""
    terms = host.network.parameters
    return {
        (each.statement.digest, age >= terms.time_lock_ms, age >= terms.delegation_cooldown_ms)
        for each in profile.entries
        for age in [each.age_ms]
    }


def _waiting(host: Host, stored: ProfileFile) -> list[Statement]:
    entries = host.profile.entries(AgedStatement(signed=each) for each in stored.waiting)
    return [entry.statement for entry in entries]


def _keep_waiting(stored: ProfileFile, waiting: Iterable[Statement]) -> None:
    kept = [each.signed for each in waiting]
    del stored.waiting[:]
    stored.waiting.extend(kept)


def _is_void(host: Host, statement: Statement, profile: Profile) -> bool:
    """Whether nodes will never take it, because its keyring has lost its say."""
    needs_office = statement.kind == GO_DARK or (
        statement.kind == ATTACHMENT and statement.host not in profile.hosts
    )
    time_lock = host.network.parameters.time_lock_ms
    return needs_office and not profile.in_office(statement.epoch, time_lock)
