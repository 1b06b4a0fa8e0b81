"""What the nodes say about one seed, checked and put together. Any of them may be lying."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy

from governance.client.batches import Question, ask_each
from governance.rules.network.directory import Network
from governance.rules.seeds import circles, deed, gates, generations, statements, wake
from governance.rules.seeds.generations import rank
from seed.home.host import Host
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Erased, Invalid, Unavailable
from seedwire.limits import MAX_SUPERSEDED
from seedwire.net import rpc
from seedwire.net.fanout import GRACE, SHORT_GRACE, Answers
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.circle_pb2 import (
    CIRCLE_HEIRS,
    CIRCLE_KIN,
    CIRCLE_UNSPECIFIED,
    Appointment,
    Circle,
    Dismissal,
)
from seedwire.v1.seed_pb2 import Generation, Roster
from seedwire.v1.signed_pb2 import Fact, Signed
from seedwire.v1.statement_pb2 import Erasure, Renewal, Retirement, Revocation


def survey_each(
    host: Host, seed_ids: Iterable[bytes], *, with_revocations: bool = False
) -> Iterator["Survey"]:
    """A survey of each seed, in order. The nodes are asked about hundreds at a time."""
    questions = (_Surveying(Survey(host, each, ask=False), with_revocations) for each in seed_ids)
    modes = None
    for question in ask_each(host.nodes, rpc.STATUS, questions):
        if modes != (modes := [view.mode for view in question.answers.good.values()]):
            host.hear_modes(modes)
        yield question.survey


class _Surveying(Question[pb.StatusRequest, pb.StatusResponse]):
    def __init__(self, survey: "Survey", with_revocations: bool) -> None:
        super().__init__(
            pb.StatusRequest(seed_id=survey.seed_id, with_revocations=with_revocations)
        )
        self.survey = survey

    def take(self, answers: Answers[pb.StatusResponse]) -> bool:
        return self.survey._absorb(answers)


class Survey:
    def __init__(
        self,
        host: Host,
        seed_id: bytes,
        *,
        with_revocations: bool = False,
        hasty: bool = False,
        ask: bool = True,
    ) -> None:
        """A `hasty` one leaves slow nodes behind sooner, so a refusal must not rest on it."""
        self._host, self.seed_id = host, seed_id
        self.deed = host.known_deed(seed_id)
        self.certificate: Verified[Generation] | None = None
        self._partials: list[generations.Partial] = []
        self._certified: dict[bytes, Generation] = {}
        self._chosen: Generation | None = None
        self.erasure: Verified[Erasure] | None = None
        self.retirements: list[Retirement] = []
        self.revocations: set[bytes] = set()
        self._epochs: dict[bytes, int] = {}
        self.requests: dict[bytes, Circle] = {}
        self.appointments: dict[Circle, Verified[Appointment]] = {}
        self.dismissals: defaultdict[Circle, set[bytes]] = defaultdict(set)
        self.as_heir = False
        """Whose requests count as open: the heirs', or the owner's."""
        self._renewals: list[Verified[Renewal]] = []
        self._taken: set[bytes] = set()
        self._read: dict[str, pb.StatusResponse] = {}
        request = pb.StatusRequest(seed_id=seed_id, with_revocations=with_revocations)
        self.answers: Answers[pb.StatusResponse] = Answers()
        if not ask:  # `survey_each` brings the answers
            return
        grace = SHORT_GRACE if hasty else GRACE
        self._absorb(
            host.nodes.ask(rpc.STATUS, request, self._absorb, grace=grace, skip_late=hasty)
        )
        host.hear_modes(view.mode for view in self.answers.good.values())

    @property
    def _network(self) -> Network:
        return self._host.network

    def _absorb(self, answers: Answers[pb.StatusResponse]) -> bool:
        """Take in the answers so far, and say whether they are enough."""
        self.answers = answers
        # A holder that says its own copy is damaged is as faulty as one caught serving it.
        self.faulty = {n for n, error in answers.failed.items() if isinstance(error, Corrupt)}
        for name, view in answers.good.items():
            if self._read.get(name) is not view:
                self._read[name] = view
                for fact in view.facts:
                    if (whole := fact.SerializeToString()) not in self._taken:
                        with suppress(Corrupt, Invalid, Unavailable):
                            self._take(fact)
                            self._taken.add(whole)
        if self.deed and len(self.holding) >= self.roster.threshold:
            return True
        return len(answers.good) >= self._host.nodes.most

    def _take(self, fact: Fact) -> None:
        network, signed = self._network, fact.signed
        if fact.kind == kinds.KIND_ERASURE:
            self.erasure = statements.verify_erasure(signed, self.seed_id, network)
        elif fact.kind == kinds.KIND_DEED and self.deed is None:
            offered = deed.verify(signed, network)
            self.deed = offered if offered.seed_id == self.seed_id else None
        elif self.deed is None:
            raise Corrupt("a fact came before its deed")
        else:
            self._take_about(self.deed, fact.kind, signed)

    def _take_about(self, terms: deed.SignedDeed, kind: kinds.Kind, signed: Signed) -> None:
        network, owner = self._network, terms.body.owner_key
        if kind == kinds.KIND_GENERATION:
            certificate = generations.verify_whole_or_partial(signed, terms.generation, network)
            if isinstance(certificate, generations.Partial):
                if all(each.body != certificate.body for each in self._partials):
                    self._partials.append(certificate)
            else:
                self._certified[certificate.body.roster.order] = certificate.body
                if rank(certificate.body.roster) > rank(self.usable[0].roster):
                    self.certificate = certificate
        elif kind == kinds.KIND_RETIREMENT:
            self.retirements.append(statements.verify_retirement(signed, owner, network).body)
        elif kind == kinds.KIND_RENEWAL:
            self._renewals.append(statements.verify_renewal(signed, owner, network))
        elif kind == kinds.KIND_REQUEST:
            request = wake.verify_request(signed, owner, terms.digest, network)
            self.requests[request.digest] = request.body.circle
        elif kind == kinds.KIND_APPOINTMENT:
            new = circles.verify_appointment(signed, owner, network)
            held = self.appointments.get(new.body.circle, new)
            self.appointments[new.body.circle] = max(
                held, new, key=lambda a: (a.body.sequence, a.digest)
            )
        elif kind == kinds.KIND_DISMISSAL:
            dismissal = statements.verify_about(
                signed, Dismissal, self.seed_id, self.guards, network
            )
            self.dismissals[dismissal.body.circle].add(dismissal.digest)
        elif kind == kinds.KIND_REVOCATION:
            keys = self.guards.keys()
            revocation = statements.verify_about(signed, Revocation, self.seed_id, keys, network)
            self.revocations.add(revocation.digest)
            self._epochs[revocation.digest] = self.guards[revocation.signer]

    @property
    def guards(self) -> dict[bytes, int]:
        """Every guard key that the seed has had, with its epoch."""
        first = {self.deed.body.guard_key: self.deed.body.guard_epoch} if self.deed else {}
        return first | {each.guard_key: each.guard_epoch for each in self.retirements}

    @property
    def terms(self) -> deed.SignedDeed:
        if self.deed is None:
            raise self.unknown()
        return self.deed

    @property
    def retention(self) -> Renewal:
        """The terms in force: the highest renewal's, or else the deed's, with sequence 0."""
        if self._renewals:
            return max(self._renewals, key=lambda each: (each.body.sequence, each.digest)).body
        body = self.terms.body
        return Renewal(
            retention_ms=body.retention_ms, rest=body.resting, rests_on_spike=body.rests_on_spike
        )

    @property
    def spikes(self) -> list[bytes]:
        """The digests of Harm Spikes, those that most holders list first: a liar can invent any."""
        listed = Counter(each for view in self.views.values() for each in set(view.spikes))
        return [digest for digest, _ in listed.most_common() if len(digest) == 32]

    @property
    def usable(self) -> list[Generation]:
        """The certified generation, and then those above it that have a partial certificate."""
        certified = self.certificate.body if self.certificate else self.terms.generation
        partial = sorted((each.body for each in self._partials), key=lambda g: rank(g.roster))
        return [
            certified,
            *(g for g in reversed(partial) if rank(g.roster) > rank(certified.roster)),
        ]

    @property
    def generation(self) -> Generation:
        """The one that this survey is about: of the usable ones, that which most nodes hold."""
        return self._chosen or max(self.usable, key=lambda each: len(self._holding(each.roster)))

    def certificate_of(self, generation: Generation) -> Signed | None:
        """Whole or partial. Generation 0 has none."""
        known = (self.certificate, *self._partials)
        return next((each.signed for each in known if each and each.body == generation), None)

    def ways_to_wake(self) -> list["Survey"]:
        """This survey, about each generation that t nodes hold. The certified one comes first.

        A liar can show a certificate that it has kept from the other holders. They still have an
        earlier generation, which serves if no usable one does.
        """
        if self._chosen or not self.deed:
            return [self]
        earlier = [self.deed.generation, *self._certified.values()]
        return self._held_by_t(self.usable) or self._held_by_t(earlier) or [self]

    def _held_by_t(self, candidates: list[Generation]) -> list["Survey"]:
        ways = []
        for generation in candidates:
            if len(self._holding(generation.roster)) >= generation.roster.threshold:
                ways.append(copy(self))
                ways[-1]._chosen = generation
        return ways

    def as_held(self) -> "Survey":
        """This survey, about the generation that most nodes hold among those that can be woken."""
        if self.deed is None:  # as for a seed that is gone
            return self
        return max(self.ways_to_wake(), key=lambda way: len(way.holding))

    @property
    def roster(self) -> Roster:
        return self.generation.roster

    @property
    def views(self) -> dict[str, pb.StatusResponse]:
        """From those holders of the generation that keep the seed, in slot order."""
        good = self.answers.good
        answered = (name for name in self.roster.holders if name in good)
        return {name: good[name] for name in answered if good[name].standing == pb.STANDING_KEPT}

    @property
    def holding(self) -> list[str]:
        return self._holding(self.roster)

    def _holding(self, roster: Roster) -> list[str]:
        views = ((name, self.answers.good.get(name)) for name in roster.holders)
        return [
            name
            for name, view in views
            if view
            and view.standing == pb.STANDING_KEPT
            and roster.order in (view.holds_order, *view.holds_partial)
        ]

    @property
    def gone(self) -> str | None:
        """An erasure proves itself. Compost does not, so it takes t present holders' word."""
        if self.erasure:
            return "erased"
        threshold = self._network.charter.body.threshold
        good = self.answers.good
        present = self.roster.holders if self.certificate else good
        composted = sum(
            v.standing == pb.STANDING_COMPOSTED and n in present for n, v in good.items()
        )
        still_held = self.deed is not None and len(self.holding) >= self.roster.threshold
        return "composted" if composted >= threshold and not still_held else None

    @property
    def is_nowhere(self) -> bool:
        """Whether every node has answered, and none has heard of the seed."""
        good = self.answers.good
        return good.keys() >= self._network.cards.keys() and not any(
            view.standing for view in good.values()
        )

    def unknown(self) -> Exception:
        if self.deed or len(self.answers.good) < self._host.nodes.most:
            return self.too_few()
        return Invalid("no node knows this seed: check the id with `deepseed list`")

    def too_few(self) -> Unavailable:
        advice = "Try again"
        if not self.answers.good:  # after years away, every node may have been replaced
            advice += ". If this lasts, give `deepseed network` a new network file from the council"
        return Unavailable(f"too few nodes answered ({self.answers.why()}). {advice}")

    def require_kept(self) -> None:
        if self.gone == "erased":
            raise Erased("the seed was erased, for good")
        if self.gone:
            raise Erased("the seed was composted when its retention ended")

    def require_threshold(self) -> None:
        self.require_kept()
        if len(self.views) >= self.roster.threshold:
            return
        if self._host.outbox.entry(self.seed_id).exists():
            raise Unavailable(
                "too few nodes hold the seed yet: run `deepseed sync` when they are up"
            )
        if self.answers.failed:
            raise self.too_few()
        raise Unavailable("too few nodes hold the seed: run `deepseed sync` where it was sealed")

    def wakes(self, request: bytes) -> dict[str, pb.WakeStatus]:
        return {n: w for n, view in self.views.items() for w in view.wakes if w.request == request}

    def shut_at(self, request: bytes | None) -> dict[str, set[str]]:
        """For each holder that answered, the gates that it says are shut."""
        wakes = self.wakes(request) if request else {}
        return {name: set(wakes.get(name, view).shut) for name, view in self.views.items()}

    def shut(self, request: bytes | None) -> list[str]:
        return gates.failing(list(self.shut_at(request).values()), self.roster.threshold)

    def box_of(self, circle: Circle, in_deed: bytes) -> bytes:
        """The box of the circle's latest appointment, or else the deed's. Empty if dismissed."""
        latest = self.appointments.get(circle)
        body = latest.body if latest else Appointment(box=in_deed)
        unlisted = self.dismissals[circle].difference(body.supersedes)
        # Nodes enforce a dismissal. One that only a liar shows may be from a retired guard.
        showing = sum(bool(unlisted & self._shown_by(view)) for view in self.views.values())
        return body.box if showing < self.roster.threshold else b""

    def _shown_by(self, view: pb.StatusResponse) -> set[bytes]:
        ending = (f for f in view.facts if f.kind in (kinds.KIND_REVOCATION, kinds.KIND_DISMISSAL))
        return {statements.digest_of(fact, self._network) for fact in ending}

    def to_supersede(self, digests: set[bytes]) -> list[bytes]:
        """As many as fit. A liar with a stolen keyring can sign any number, so theirs go last.

        So do those of older guards, which may have stopped and then kill nothing.
        """
        shown = Counter(each for view in self.views.values() for each in self._shown_by(view))
        most = self.roster.threshold

        def weight(digest: bytes) -> tuple[bool, int, int]:
            return shown[digest] >= most, self._epochs.get(digest, 0), shown[digest]

        return sorted(sorted(digests, key=weight, reverse=True)[:MAX_SUPERSEDED])

    @property
    def open_request(self) -> bytes | None:
        return self.open_on(*([CIRCLE_HEIRS] if self.as_heir else [CIRCLE_UNSPECIFIED, CIRCLE_KIN]))

    def open_on(self, *paths: Circle) -> bytes | None:
        """The request that is nearest to opening, among those that t holders have."""
        known = sorted(digest for digest, circle in self.requests.items() if circle in paths)
        held = [digest for digest in known if len(self.wakes(digest)) >= self.roster.threshold]
        return min(held, key=lambda r: (len(self.shut(r)), self.lock_left(r)), default=None)

    def lock_left(self, request: bytes) -> int:
        return self.at_threshold([each.lock_left_ms for each in self.wakes(request).values()])

    def at_threshold(self, waits: list[int]) -> int:
        """When the t-th of these waits ends. Fewer than t liars cannot make that sooner."""
        return max(sorted(waits)[: self.roster.threshold], default=0)
