"""Reading the nodes' agenda. Every signature is checked here; states are what most nodes say."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from statistics import median_high, median_low

from governance.client.nodes import Nodes
from governance.rules.council import motions, sentinel
from governance.rules.council.effects import State
from governance.rules.council.motion_book import MAX_OPEN_SIBLINGS
from governance.rules.council.sentinel import Trigger
from governance.rules.network import amendments, approvals
from governance.rules.network.amendments import Proposal
from governance.rules.network.approvals import Class
from governance.rules.network.directory import Network
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Answers
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC, Member, Role
from seedwire.v1.signed_pb2 import Signed
from seedwire.words import as_words

_MAX_PAGES = 200
_SPARE_PAGES = 2  # once most nodes have finished: their pages break at different motions


@dataclass(frozen=True, repr=False)
class Tabled:
    motion: Verified[pb.Motion]
    proposal: Proposal | None
    needs: Class | None
    state: State
    left_ms: int
    assents: list[pb.Assent]
    moved_by: str
    approved_by: list[str]
    declined_by: list[str]
    activated_by: list[str]
    done_by: list[str]
    """The nodes that have voted for the amendment, or carried out the action."""
    left_if_lifted_ms: int
    """Of a pause: the time that the council has added, which its mover cannot take back."""

    @property
    def id(self) -> str:
        return self.motion.digest.hex()

    @property
    def words(self) -> str:
        return as_words(self.motion.digest)

    @property
    def kind(self) -> str:
        return self.motion.body.WhichOneof("business") or ""


@dataclass(frozen=True, repr=False)
class Agenda:
    motions: list[Tabled]
    """Oldest first."""
    alarms: dict[Trigger, set[bytes]]
    """The digests of those that wait for a review."""
    pause_waits: dict[Role, int]
    """How long until each role can pause again."""
    discarded: list[bytes]
    """The digests of the reader's own amendments that lost to another."""
    silences: dict[bytes, int]
    """How long each member has signed nothing, by key."""
    upgraded: set[str]
    """The nodes that reported those, which 0.1.0 does not."""


def read(nodes: Nodes, inquiry: Callable[[str], Signed] | None = None) -> Agenda:
    """It needs only one node, since the council must be able to see in a collapse."""
    answers = _page(nodes, inquiry, dict.fromkeys(nodes.network.cards, b""))
    editions = {name: page.edition for name, page in answers.good.items()}
    if nodes.catch_up(editions) or (not answers.good and nodes.probe()):
        answers = _page(nodes, inquiry, dict.fromkeys(nodes.network.cards, b""))
    if not answers.good:
        raise Unavailable(f"no node answered ({answers.why()}). Try again")
    answered = len(answers.good)
    first = list(answers.good.values())
    upgraded = {name: page.silences_ms for name, page in answers.good.items() if page.silences_ms}
    reports: defaultdict[bytes, dict[str, pb.AgendaItem]] = defaultdict(dict)
    spare = _SPARE_PAGES
    for _ in range(_MAX_PAGES):
        for name, page in answers.good.items():
            for item in page.items:
                reports[item.digest][name] = item
        more = {n: p.items[-1].digest for n, p in answers.good.items() if p.more and p.items}
        spare -= 2 * len(more) <= answered
        if not more or spare < 0:
            break
        answers = _page(nodes, inquiry, more)
    agreed = (each for each in reports.values() if 2 * len(each) > answered)
    tabled = [found for each in agreed if (found := _merged(each, nodes.network))]
    lost = Counter(digest for page in first for digest in set(page.discarded))
    return Agenda(
        sorted(tabled, key=lambda each: (each.motion.body.issued_ms, each.id)),
        _alarms(first, nodes.network),
        # The lower middle, so that it takes most nodes to keep a member from trying to pause.
        {
            ROLE_CO: median_low(page.co_pause_wait_ms for page in first),
            ROLE_SC: median_low(page.sc_pause_wait_ms for page in first),
        },
        sorted(digest for digest, count in lost.items() if 2 * count > answered),
        {
            key: median_low([each.get(key.hex(), 0) for each in upgraded.values()] or [0])
            for key in nodes.network.charter.members
        },
        set(upgraded),
    )


def _page(
    nodes: Nodes, inquiry: Callable[[str], Signed] | None, after: dict[str, bytes]
) -> Answers[pb.AgendaResponse]:
    calls = {
        name: nodes.call(
            name,
            rpc.AGENDA,
            pb.AgendaRequest(inquiry=inquiry(name) if inquiry else None, after=last),
        )
        for name, last in after.items()
    }
    return nodes.gatherer.gather(calls, lambda so_far: len(so_far.good) >= nodes.most)


def _alarms(pages: Iterable[pb.AgendaResponse], network: Network) -> dict[Trigger, set[bytes]]:
    """No more than a node could hold: a review names only so many, and a liar could fill it."""
    found: defaultdict[Trigger, set[bytes]] = defaultdict(set)
    newest: dict[tuple[str, Trigger], tuple[int, bytes]] = {}
    ours = {each.motion.digest for each in network.amendments}
    for page in pages:
        siblings = [paper.sibling for paper in page.alarms if paper.HasField("sibling")]
        # A review drops the sides that it names, so the caller's own side is left out.
        for each in siblings[:MAX_OPEN_SIBLINGS]:
            if (digest := signing.digest(pb.Motion, network.id, each.motion.body)) not in ours:
                found[Trigger.CHARTER_FORK].add(digest)
        for paper in page.alarms[: len(network.nodes_ever) * len(Trigger)]:
            with suppress(Corrupt, Invalid):
                alarm = network.from_node(paper.alarm, pb.Alarm)
                key = alarm.body.node, sentinel.named(alarm.body.trigger)
                newest[key] = max(newest.get(key, (0, b"")), (alarm.body.serial, alarm.digest))
    for (_, trigger), (_, digest) in newest.items():
        found[trigger].add(digest)
    return dict(found)


def _merged(reports: dict[str, pb.AgendaItem], network: Network) -> Tabled | None:
    items = list(reports.values())
    motion = next(filter(None, (_genuine(each, network) for each in items)), None)
    [(said, _)] = Counter(each.state for each in items).most_common(1)
    if motion is None or said not in list(State):
        return None
    try:
        proposal = motions.propose(motion, network) if motion.body.HasField("amendment") else None
        needs = proposal.needs if proposal else motions.needs(motion.body)
        if motion.body.HasField("concern"):
            sentinel.named(motion.body.concern.trigger)
    except (Corrupt, Invalid):
        return None
    state, ever = State(said), network.members_ever
    offered = {each.SerializeToString(): each for item in items for each in item.assents}
    assents = [
        assent
        for each in offered.values()
        if (assent := _assent(each, network)) and assent.motion == motion.digest
    ]
    approving, declining = motions.standing(assents)
    # While it is open, a member who has left no longer counts. Afterwards they are in the trace.
    is_open = state in (State.OPEN, State.DEADLOCKED)
    council: Iterable[Member] = (network.charter.members if is_open else ever).values()

    def names(keys: set[bytes]) -> list[str]:
        return [member.name for member in approvals.signers(council, keys)]

    return Tabled(
        motion=motion,
        proposal=proposal,
        needs=needs,
        state=state,
        left_ms=median_high(each.left_ms for each in items if each.state == said),
        assents=assents,
        moved_by=ever[motion.signer].name,
        approved_by=names(approving),
        declined_by=names(declining),
        activated_by=names({a.member_key for a in assents if a.stance == pb.STANCE_ACTIVATE}),
        done_by=sorted(name for name, each in reports.items() if each.done),
        left_if_lifted_ms=median_low(each.left_if_lifted_ms for each in items),
    )


def _genuine(item: pb.AgendaItem, network: Network) -> Verified[pb.Motion] | None:
    for council in reversed(network.charters):
        with suppress(Corrupt, Invalid):
            motion = amendments.verify_motion(item.motion, council, network.id)
            return motion if motion.digest == item.digest else None
    return None


def _assent(signed: Signed, network: Network) -> pb.Assent | None:
    for council in reversed(network.charters):
        with suppress(Corrupt, Invalid):
            return amendments.verify_assent(signed, council, network.id).body
    return None
