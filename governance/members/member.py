"""A member at work: seeing which wakes wait, and voting on them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from governance.client.nodes import Nodes
from governance.members import contact, seats
from governance.members.contact import Contact
from governance.members.keys import MemberKey
from governance.rules.council.sentinel import REPEATED_COERCION
from governance.rules.network.approvals import Class
from governance.rules.seeds import gates, notes, votes, wake
from seedwire import ids
from seedwire.clock import Clock
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Answers
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, Member, Role
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import VERDICT_ATTEST, VERDICT_DECLINE, VERDICT_LIFT, Inquiry, Verdict
from seedwire.words import as_words

_MAX_PAGES = 200


@dataclass(frozen=True)
class Finding:
    """An Ombud's finding of coercion. It keeps a seed shut, whichever request is made."""

    digest: bytes
    found_by: str
    lift_votes: list[str]
    found_ms: int


@dataclass(frozen=True)
class Waiting:
    """A request as t nodes report it, so that no dishonest few can invent or reword it."""

    request: bytes
    path: str
    shut: list[str]
    lock_left_ms: int
    window_left_ms: int
    approved_by: list[str]
    attested_by: list[str]
    attested_left_ms: int
    """Until the last attestation expires. Zero if there is none, or if older nodes do not say."""
    declined_by: list[str]
    unsure: list[str]
    """Who has answered "I cannot tell"."""
    findings: list[Finding]
    contact: Contact
    """Only an Ombud can read any of it."""
    ended: bool
    """Revoked or lapsed. An Ombud can still decline it, and so bind its seed."""
    covers: tuple[bytes, ...] = ()
    """The other requests that this one lists, as being for the same person's memory."""
    parts: tuple["Waiting", ...] = ()
    """If it is shown as one with those: each of them alone, itself first. A vote is on them all."""

    @property
    def contact_note(self) -> str | None:
        """The note in force. None if this member cannot open it."""
        return self.contact.present.text

    @property
    def can_attest(self) -> bool:
        return not (self.is_appointment or self.ended) and self.contact.is_enough(self.path)

    @property
    def is_attested(self) -> bool:
        """By an attestation that will still stand when the time-lock ends."""
        return bool(self.attested_by) and not 0 < self.attested_left_ms <= self.lock_left_ms

    @property
    def is_note_change(self) -> bool:
        return self.path == notes.PATH

    @property
    def is_appointment(self) -> bool:
        """Of kin, heirs or a contact note, for a seed that is already sealed. It is not a wake."""
        return self.path.startswith("appointment")

    @property
    def words(self) -> str:
        return as_words(self.request)


def _as_one(listed: list[Waiting]) -> list[Waiting]:
    """Show a request together with those that it covers.

    Anyone can list another's request in their own. So an Ombud's one call must do for each: a
    request whose contact note or code word differs stays apart. So does one with other objections,
    or a finding on one seed would seem to keep them all shut.
    """
    left = {(each.request, each.ended): each for each in listed if each.path == "council"}
    shown = [each for each in listed if each.path != "council"]
    for lead in sorted(left.values(), key=lambda each: -len(each.covers)):
        if left.pop((lead.request, lead.ended), None):
            named = (left.get((digest, lead.ended)) for digest in lead.covers)
            alike = [each for each in named if each and _case(each) == _case(lead)]
            others = [left.pop((each.request, each.ended)) for each in alike]
            shown.append(_joined([lead, *others]) if others else lead)
    return sorted(shown, key=lambda each: (each.request, each.ended))


def _case(waiting: Waiting) -> object:
    """Whom an Ombud would call, and who has objected."""
    return waiting.contact, set(waiting.declined_by), {each.found_by for each in waiting.findings}


def _joined(parts: list[Waiting]) -> Waiting:
    """It is as far on as its slowest part."""
    # Of one Ombud's findings, the one with fewest votes to lift it comes last, and is shown.
    findings = sorted(
        (f for each in parts for f in each.findings), key=lambda f: -len(f.lift_votes)
    )
    return replace(
        parts[0],
        shut=[gate for gate in gates.GATES if any(gate in each.shut for each in parts)],
        lock_left_ms=max(each.lock_left_ms for each in parts),
        window_left_ms=min(each.window_left_ms for each in parts),
        approved_by=sorted(set.intersection(*(set(each.approved_by) for each in parts))),
        attested_by=sorted(set.intersection(*(set(each.attested_by) for each in parts))),
        attested_left_ms=min(each.attested_left_ms for each in parts),
        unsure=sorted({name for each in parts for name in each.unsure}),
        findings=list({f.found_by: f for f in findings}.values()),
        parts=tuple(parts),
    )


def with_parts(listed: Iterable[Waiting]) -> list[Waiting]:
    """Also each covered request, which its own id or words name alone."""
    return [each for whole in listed for each in (whole, *whole.parts[1:])]


def is_coercion_repeated(listed: Iterable[Waiting]) -> bool:
    """Whether Ombuds have found coercion on several seeds in a short time."""
    count, within = REPEATED_COERCION
    # A seed's findings are the same beside each of its requests, and no other seed has them.
    seeds = {
        tuple((f.digest, f.found_ms) for f in each.findings) for each in listed if each.findings
    }
    times = [[at for _, at in found] for found in seeds]
    return any(
        sum(any(0 <= at - start < within for at in each) for each in times) >= count
        for start in chain.from_iterable(times)
    )


class MemberSession:
    def __init__(self, key: MemberKey, nodes: Nodes, clock: Clock) -> None:
        self.key, self.nodes, self.clock = key, nodes, clock
        self.saw_all = True
        """Whether so many nodes gave the last list that t holders of every seed were among them."""

    @property
    def _threshold(self) -> int:
        """The lowest that any charter has had: a seed keeps the shape that it was sealed with."""
        return min(each.body.threshold for each in self.nodes.network.charters)

    @property
    def _entry(self) -> Member:
        """In the active charter, which may differ from the key file. Blank once they have left."""
        return self.nodes.network.charter.members.get(self.key.signing.public, Member())

    @property
    def name(self) -> str:
        return self._entry.name

    @property
    def roles(self) -> list[Role]:
        return list(self._entry.roles)

    @property
    def is_ombud(self) -> bool:
        return ROLE_CO in self.roles

    def require_membership(self) -> None:
        if self.key.signing.public not in self.nodes.network.charter.members:
            self.nodes.refresh()  # the network file may be older than the seat
        if self.key.signing.public not in self.nodes.network.charter.members:
            raise Invalid("this key is not on the network's council: check --key and --network")

    def pending(self) -> list[Waiting]:
        return [each for each in self.listed() if not each.ended]

    def listed(self) -> list[Waiting]:
        """All that is open, and the requests that ended lately."""
        reports: defaultdict[tuple[bytes, ...], dict[str, pb.PendingWake]] = defaultdict(dict)
        for name, entries in self._listings().items():
            for entry in entries:
                fixed = entry.status.path.encode(), entry.contact_commitment, entry.contact_note.box
                reports[entry.status.request, bytes([entry.ended]), *fixed][name] = entry
        agreed = (list(each.values()) for _, each in sorted(reports.items()))
        return _as_one([self._merged(each) for each in agreed if len(each) >= self._threshold])

    def _listings(self) -> dict[str, list[pb.PendingWake]]:
        answers = self._page(dict.fromkeys(self.nodes.network.cards, b""))
        editions = {name: page.edition for name, page in answers.good.items()}
        if self.nodes.catch_up(editions) if editions else self.nodes.probe():
            answers = self._page(dict.fromkeys(self.nodes.network.cards, b""))
        if len(answers.good) < self._threshold:
            raise Unavailable(f"too few nodes answered ({answers.why()}). Try again")
        listings: defaultdict[str, list[pb.PendingWake]] = defaultdict(list)
        finished = 0
        for _ in range(_MAX_PAGES):
            for name, page in answers.good.items():
                listings[name].extend(page.wakes)
                finished += not page.more
            more = {
                n: p.wakes[-1].status.request for n, p in answers.good.items() if p.more and p.wakes
            }
            if not more:
                break
            answers = self._page(more)
        network = self.nodes.network
        spare = min(each.body.holders - each.body.threshold for each in network.charters)
        self.saw_all = finished >= len(network.cards) - spare
        return listings

    def _page(self, after: dict[str, bytes]) -> Answers[pb.PendingResponse]:
        calls = {
            name: self.nodes.call(
                name, rpc.PENDING, pb.PendingRequest(inquiry=self.inquiry(name), after=last)
            )
            for name, last in after.items()
        }
        return self.nodes.gatherer.gather(calls, lambda so_far: len(so_far.good) >= self.nodes.most)

    def inquiry(self, node: str) -> Signed:
        body = Inquiry(node=node, asker_key=self.key.signing.public, issued_ms=self.clock.wall())
        return self.key.signing.sign(body, self.nodes.network.id)

    def _merged(self, entries: list[pb.PendingWake]) -> Waiting:
        statuses, threshold = [entry.status for entry in entries], self._threshold

        def agreed(reports: Iterable[Iterable[str]]) -> list[str]:
            names = Counter(name for report in reports for name in set(report))
            return sorted(name for name, count in names.items() if count >= threshold)

        found: defaultdict[tuple[bytes, str, int], list[Iterable[str]]] = defaultdict(list)
        for entry in entries:
            for key, each in {
                (f.finding, f.found_by, f.found_ms): f for f in entry.findings
            }.items():
                found[key].append(each.lift_votes)

        covers = Counter(d for entry in entries for d in set(entry.covers[: wake.MAX_COVERED]))
        return Waiting(
            request=statuses[0].request,
            path=statuses[0].path,
            shut=gates.failing([set(status.shut) for status in statuses], threshold),
            lock_left_ms=sorted(status.lock_left_ms for status in statuses)[threshold - 1],
            window_left_ms=sorted(status.window_left_ms for status in statuses)[-threshold],
            approved_by=agreed(status.approved_by for status in statuses),
            attested_by=agreed(status.attested_by for status in statuses),
            attested_left_ms=sorted(entry.attested_left_ms for entry in entries)[-threshold],
            declined_by=agreed(status.declined_by for status in statuses),
            unsure=agreed(entry.unsure for entry in entries),
            findings=[
                Finding(digest, found_by, agreed(reports), found_ms)
                for (digest, found_by, found_ms), reports in sorted(found.items())
                if len(reports) >= threshold
            ],
            contact=contact.read(entries, self.key.box, threshold),
            ended=entries[0].ended,
            covers=tuple(sorted(digest for digest, count in covers.items() if count >= threshold)),
        )

    def find(self, typed: str) -> Waiting:
        """By its id, the start of its id, or its words."""
        pending, words = (
            with_parts(self.listed()),
            " ".join(typed.lower().replace(",", " ").replace("-", " ").split()),
        )
        if " " in words:
            digest = next((each.request for each in pending if each.words == words), None)
        else:
            digest = ids.match(ids.clean(typed, "request"), (w.request for w in pending), "request")
        for each in pending:
            if each.request == digest:
                return each
        raise Invalid("no such request is open: see `deepseed council pending`")

    def lacks(self, waiting: Waiting) -> str:
        """Whose approval a request still needs, in words."""
        if waiting.ended or "quorum" not in waiting.shut:
            return ""
        return seats.missing(self.nodes.network.charter, waiting.approved_by, Class.H)

    def to_lift(self, waiting: Waiting) -> Finding | None:
        """The finding that this member's next vote to lift is about. Their own comes first."""
        left = [each for each in waiting.findings if self.name not in each.lift_votes]
        return min(left, key=lambda each: each.found_by != self.name, default=None)

    def sign(self, waiting: Waiting, verdict: Verdict) -> list[Signed]:
        """One decision, as a vote on each request that it is about."""
        parts = list(waiting.parts)
        if verdict == VERDICT_LIFT:  # one Ombud's findings, and so only what the member was shown
            shown = self.to_lift(waiting)
            lifts = ((each, self.to_lift(each)) for each in parts)
            parts = [each for each, f in lifts if f and shown and f.found_by == shown.found_by]
        wait = waiting.lock_left_ms
        return [
            self._sign(replace(each, lock_left_ms=wait), verdict) for each in parts or [waiting]
        ]

    def _sign(self, waiting: Waiting, verdict: Verdict) -> Signed:
        network, now = self.nodes.network, self.clock.wall()
        is_finding = verdict == VERDICT_DECLINE and self.is_ombud
        if waiting.ended and not (is_finding or verdict == VERDICT_LIFT):
            raise Invalid("the request has ended: it takes only an Ombud's decline")
        if verdict == VERDICT_ATTEST:
            if not self.is_ombud:
                raise Invalid("only an Ombud can attest")
            if waiting.is_appointment:
                raise Invalid("an appointment needs approvals only, and no attestation")
            if not waiting.can_attest:
                raise Invalid(
                    "you cannot open the contact note or its code word, so you cannot tell: answer "
                    "`deepseed council unsure`. If you joined later, the participant can give you the "
                    "note with `deepseed wake request`, or a code word with `deepseed note change`"
                )
        subject = waiting.request
        if verdict == VERDICT_LIFT:
            finding = self.to_lift(waiting)
            if finding is None:
                raise Invalid("no finding of coercion on that request's seed waits for your vote")
            subject = finding.digest
        voter, wait = self.key.signing.public, waiting.lock_left_ms
        body = votes.new(voter, subject, verdict, wait, now, network.parameters)
        return self.key.signing.sign(body, network.id)


def cast(nodes: Nodes, signed: Signed | Sequence[Signed]) -> list[str]:
    """Returns the nodes that took a vote. They pass it on to the other holders.

    Each is sent even if another fails, so that a decline binds as many seeds as it can.
    """
    took: set[str] = set()
    failures: list[DeepSeedError] = []
    for vote in [signed] if isinstance(signed, Signed) else signed:
        try:
            took.update(_cast(nodes, vote))
        except DeepSeedError as error:
            failures.append(error)
    if failures:
        raise failures[0]
    return sorted(took)


def _cast(nodes: Nodes, vote: Signed) -> list[str]:
    threshold = min(each.body.threshold for each in nodes.network.charters)
    answers = nodes.ask(rpc.CAST, pb.CastRequest(vote=vote), lambda a: len(a.good) >= threshold)
    if len(answers.good) >= threshold:
        return sorted(answers.good)
    if len(answers.refusals) >= threshold and not answers.good:
        raise Invalid(f"the nodes did not take the vote ({answers.why()})")
    raise Unavailable(f"too few nodes took the vote ({answers.why()}). Try again")
