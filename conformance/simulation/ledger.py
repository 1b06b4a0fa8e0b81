"""What really happened in a history: all that anyone signed, and all that crossed the network.

The checks judge the nodes by this record. Neither it nor they import the rules under test.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import Message

from conformance.simulation.storm import Storm
from conformance.simulation.world import Call
from seedwire.crypto import signing
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import Charter, Parameters
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, Circle, Presence
from seedwire.v1.council_pb2 import Motion
from seedwire.v1.peer_pb2 import Time
from seedwire.v1.seed_pb2 import Acknowledgement, Deed, Drop, Generation, Roster
from seedwire.v1.signed_pb2 import KIND_REQUEST, Fact, Signed
from seedwire.v1.statement_pb2 import Erasure, Hold, Receipt, Renewal, Retirement, Revocation
from seedwire.v1.wake_pb2 import VERDICT_DECLINE, Consent, Request, Vote

Rank = tuple[int, bytes]

SPIKE = b"harm-spike"  # how the nonce of a Harm Spike's hold begins

_LOOSER: dict[str, Callable[[tuple[float, float]], float]] = {
    "attestation_ttl_ms": max,
    "token_ttl_ms": max,
    "entropy_floor": min,
    "harm_hold_ms": min,
    "retention_ms": min,
}


class Broken(BaseException):
    """A promise does not hold. It is no Exception, so that no code under test can swallow it."""

    def __init__(self, promise: str, what: str) -> None:
        super().__init__(f"{promise}: {what}")


def rank(roster: Roster) -> Rank:
    return roster.number, roster.order


@dataclass
class Statement:
    body: Message
    digest: bytes
    signed_at: int
    signer: bytes
    binding_at: int | None = None
    """When it was first known to be effective, with a margin for every dishonest node."""


@dataclass
class Seed:
    id: bytes
    deed: Deed
    signed_deed: Signed
    digest: bytes
    sealed_at: int
    payload: bytes = b""
    holders: dict[Rank, list[str]] = field(default_factory=dict)
    ready: defaultdict[tuple[Rank, bytes], set[str]] = field(
        default_factory=lambda: defaultdict(set)
    )
    certified: Rank = (0, b"")
    """The highest generation for which every holder has signed the same transcript."""
    statements: list[Statement] = field(default_factory=list)
    requests: dict[bytes, Request] = field(default_factory=dict)
    released_by: set[str] = field(default_factory=set)
    lapsed: bool = False
    """Whether there has been a moment at which some holder was free to compost it."""

    def said(self, kind: type[Message]) -> list[Statement]:
        return [each for each in self.statements if isinstance(each.body, kind)]

    @property
    def spikes(self) -> list[Statement]:
        return [
            each
            for each in self.statements
            if isinstance(each.body, Hold) and each.body.nonce.startswith(SPIKE)
        ]

    def partly_signed(self) -> set[str]:
        """The signers of a generation above the certified one, if over t have signed any."""
        above = (names for (each, _), names in self.ready.items() if each > self.certified)
        return next((names for names in above if len(names) > self.deed.threshold), set())


@dataclass(frozen=True)
class Named:
    """Kin or heirs, as an owner chose them."""

    circle: Circle
    keys: set[bytes]
    threshold: int
    inactivity: int
    at: int


@dataclass
class Word:
    """What one node has told others, and so must stand by until its disk is rolled back."""

    shares: set[tuple[bytes, Rank]] = field(default_factory=set)
    receipts: set[bytes] = field(default_factory=set)
    dropped_below: dict[bytes, Rank] = field(default_factory=dict)
    votes: set[bytes] = field(default_factory=set)
    pauses: list[tuple[int, int]] = field(default_factory=list)
    """When each was moved: by the true time, and by its own date."""
    recipients: dict[tuple[bytes, bytes], bytes] = field(default_factory=dict)
    unsent: dict[bytes, Receipt | Drop] = field(default_factory=dict)
    """Signed inside a transaction, which may yet be undone."""


@dataclass
class Heard:
    at: int
    clock_error: int
    answering: bool = True


def facts_in(call: Call, response: Any) -> Iterable[Fact]:
    if call.method is rpc.HEARTBEAT:
        return [fact for news in response.news for fact in news.facts]
    return getattr(response, "facts", ())


class Ledger:
    def __init__(self, storm: Storm, dishonest: set[str], liars: set[str]) -> None:
        self.storm, self.liars = storm, liars
        self.dishonest = dishonest
        """The liars, and the nodes whose disks may be rolled back, rot or be lost."""
        self.parameters = Parameters.FromString(storm.network.parameters.SerializeToString())
        """For each, the loosest value in the first charter or in any amendment that was moved."""
        self._first_retention = self.parameters.retention_ms
        self.longest_lock = self._shortest_lock = self.parameters.time_lock_ms
        self.roles = {m.signing_key: set(m.roles) for m in storm.network.charter.body.members}
        self.removed: set[str] = set()
        self.motions = 0
        self.circles: list[Named] = []
        self._moved_at: dict[bytes, int] = {}
        self._listed_at: dict[str, int] = {}
        self._listed_in: dict[str, int] = {}
        """The first charter version that was moved with each node in it."""
        self.seeds: dict[bytes, Seed] = {}
        self.votes: defaultdict[bytes, dict[bytes, Vote]] = defaultdict(dict)
        self.token_signers: dict[tuple[bytes, bytes], bytes] = {}
        self.words: defaultdict[str, Word] = defaultdict(Word)
        self.heard: defaultdict[str, dict[str, Heard]] = defaultdict(dict)
        self._offered: dict[tuple[str, bytes], int] = {}
        self._signers: dict[bytes, str] = {}
        self._names = {node.signing_key: name for name, node in storm.network.nodes_ever.items()}

    def name_circle(
        self, circle: Circle, keys: Iterable[bytes], threshold: int, inactivity: int = 0
    ) -> None:
        self.circles.append(Named(circle, set(keys), threshold, inactivity, self.storm.time))

    def digest(self, kind: type[Message], body: bytes) -> bytes:
        return signing.digest(kind, self.storm.network.id, body)

    def signed(self, message: Message, signed: Signed) -> None:
        if isinstance(message, Time):
            return
        key, now = signed.signatures[0].key, self.storm.time
        digest = self.digest(type(message), signed.body)
        if node := self._names.get(key):
            self._signed_by_node(node, message, signed.body)
        elif isinstance(message, Deed):
            seed = Seed(signing.sha256(key), message, signed, digest, now, certified=(0, digest))
            seed.holders[0, digest] = list(message.holders)
            self.seeds[seed.id] = seed
        elif isinstance(message, Vote) and message.voter_key == key:
            self.votes[message.subject][digest] = message
        elif isinstance(message, Motion):
            self._moved_at[message.nonce] = now
            self.motions += 1
            if message.HasField("amendment"):
                self._amendment_moved(Charter.FromString(message.amendment.charter))
        elif isinstance(message, Consent):
            self.token_signers[signed.body, signed.signatures[0].value] = key
        elif isinstance(message, Hold | Revocation | Presence):
            self.seeds[message.seed_id].statements.append(Statement(message, digest, now, key))
        elif isinstance(message, Request) and message.circle == CIRCLE_HEIRS:
            self.seeds[message.seed_id].requests[digest] = message
        elif owned := self.seeds.get(signing.sha256(key)):
            if isinstance(message, Request):
                owned.requests[digest] = message
            elif isinstance(message, Erasure | Renewal | Retirement):
                owned.statements.append(Statement(message, digest, now, key))

    def _amendment_moved(self, charter: Charter) -> None:
        for name, looser in _LOOSER.items():
            values = getattr(self.parameters, name), getattr(charter.parameters, name)
            setattr(self.parameters, name, looser(values))
        self.longest_lock = max(self.longest_lock, charter.parameters.time_lock_ms)
        self._shortest_lock = min(self._shortest_lock, charter.parameters.time_lock_ms)
        self.roles.update((member.signing_key, set(member.roles)) for member in charter.members)
        self.removed |= self.storm.network.cards.keys() - {node.name for node in charter.nodes}
        for node in charter.nodes:
            self._listed_in.setdefault(node.name, charter.version)
            if node.signing_key not in self._names:
                self._names[node.signing_key], self._listed_at[node.name] = (
                    node.name,
                    self.storm.time,
                )

    def _signed_by_node(self, node: str, message: Message, body: bytes) -> None:
        word = self.words[node]
        if isinstance(message, Receipt | Drop):
            word.unsent[body], self._signers[body] = message, node
        elif isinstance(message, Acknowledgement):
            [seed] = [each for each in self.seeds.values() if each.digest == message.deed]
            word.shares.add((seed.id, (0, seed.digest)))
        elif isinstance(message, Generation):
            seed, generation = self.seeds[message.seed_id], rank(message.roster)
            if node in self._listed_at and node not in seed.deed.holders:
                self.storm.counts["shares taken by a node that the council added"] += 1
                self._check_tenure(node, seed)
            word.shares.add((seed.id, generation))
            seed.holders[generation] = list(message.roster.holders)
            seed.ready[generation, body].add(node)
            if seed.ready[generation, body] >= set(message.roster.holders):
                seed.certified = max(seed.certified, generation)
                moved = seed.holders[generation] != list(seed.deed.holders)
                self.storm.counts["generations certified"] += 1
                self.storm.counts["generations certified on other holders"] += moved
                rivals = {each for each, _ in seed.ready if each[0] == generation[0]}
                self.storm.counts["generations certified beside a rival order"] += len(rivals) > 1

    def _check_tenure(self, node: str, seed: Seed) -> None:
        """A node that was added after the sealing waits out the seed's lock, others the charter's."""
        at_sealing = self._listed_in[node] <= seed.deed.charter_version
        lock = max(self._shortest_lock, 0 if at_sealing else seed.deed.time_lock_ms)
        if self.storm.time - self._listed_at[node] < lock:
            raise Broken("P2", f"{node} got a share less than a time-lock after it was added")

    def booted(self, name: str) -> None:
        self.heard[name] = {}

    def arriving(self, call: Call) -> None:
        if call.method is rpc.SUBMIT:
            self._offer(call.callee, [call.request.fact])

    def findings(self, seed: Seed) -> set[bytes]:
        """The digests of the Ombud's declines of this seed's requests."""
        ombud = self.storm.council["co"].signing.public
        return {
            digest
            for request in seed.requests
            for digest, vote in self.votes[request].items()
            if (vote.voter_key, vote.verdict) == (ombud, VERDICT_DECLINE)
        }

    def answered(self, call: Call, answer: Any) -> None:
        if isinstance(answer, DeepSeedError):
            return
        if call.method is rpc.CAST:
            self.words[call.callee].votes.add(self.digest(Vote, call.request.vote.body))
        if call.method is rpc.TABLE:
            motion = Motion.FromString(call.request.papers[0].motion.body)
            if motion.HasField("pause"):
                self.words[call.callee].pauses.append(
                    (self._moved_at[motion.nonce], motion.issued_ms)
                )
        for fact in facts_in(call, answer):
            if node := self._signers.pop(fact.signed.body, None):
                word = self.words[node]
                sent = word.unsent.pop(fact.signed.body, None)
                if isinstance(sent, Receipt):
                    word.receipts.add(sent.statement)
                elif isinstance(sent, Drop):
                    before = word.dropped_below.get(sent.seed_id, (0, b""))
                    word.dropped_below[sent.seed_id] = max(before, rank(sent.successor))

    def returned(self, call: Call, response: Any | None) -> None:
        if call.caller is None:
            return
        if response is not None:
            self._offer(call.caller, facts_in(call, response))
        if call.method is rpc.HEARTBEAT:
            heard = self.heard[call.caller]
            if response is not None:
                error = Time.FromString(response.time.body).wall_ms - self.storm.true_wall()
                heard[call.callee] = Heard(self.storm.time, error)
            elif call.callee in heard:
                heard[call.callee].answering = False

    def _offer(self, node: str, facts: Iterable[Fact]) -> None:
        for fact in facts:
            if fact.kind == KIND_REQUEST:
                request = self.digest(Request, fact.signed.body)
                self._offered.setdefault((node, request), self.storm.uptime[node])

    def held_for(self, node: str, request: bytes) -> int:
        """How long the node has run since the request first reached it."""
        uptime = self.storm.uptime[node]
        return uptime - self._offered.get((node, request), uptime)

    def binds(self, statement: Statement, node: str | None) -> bool:
        """A node must know a statement that it answered, or that has bound the network for an SLA."""
        if node and statement.digest in self.words[node].receipts:
            return True
        since = statement.binding_at
        return since is not None and self.storm.time - since > self.parameters.revocation_sla_ms

    def may_compost(self, seed: Seed, node: str | None) -> bool:
        """Whether a retention has run out that the node, or any node, could take for the latest."""
        spikes = {each.digest for each in seed.spikes if self.binds(each, node)}
        deed = seed.deed
        rests = deed.resting or (deed.rests_on_spike and bool(spikes))
        terms = [(0, seed.sealed_at, deed.retention_ms, rests)]
        known = 0
        for each in seed.statements:
            if isinstance(body := each.body, Renewal):
                rests = body.rest or (body.rests_on_spike and not spikes <= set(body.supersedes))
                terms.append((body.sequence, each.signed_at, body.retention_ms, rests))
                if self.binds(each, node):
                    known = max(known, body.sequence)
        # No amendment may shorten the retention of a seed that was sealed before it.
        is_first = deed.charter_version == 1
        longest = self._first_retention if is_first else self.parameters.retention_ms
        return any(
            sequence >= known and not rest and self.storm.time >= start + min(length, longest)
            for sequence, start, length, rest in terms
        )
