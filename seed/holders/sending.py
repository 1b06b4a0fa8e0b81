"""Sending statements and counting their receipts. One that is not complete waits in the outbox."""

import math
import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeVar

from governance.client.batches import WAVE, Question, ask_each
from governance.rules.seeds import statements
from governance.rules.seeds.deed import SignedDeed
from governance.rules.seeds.receipts import Tally
from seed.home.host import Host
from seed.results import Certificate, Outcome, Receipt
from seed.warning import warn
from seedwire import documents, durations
from seedwire.crypto import signing
from seedwire.errors import Corrupt, DeepSeedError, Erased, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Answers
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.signed_pb2 import (
    KIND_ERASURE,
    KIND_HOLD,
    KIND_RENEWAL,
    KIND_RETIREMENT,
    KIND_REVOCATION,
    Fact,
)
from seedwire.v1.statement_pb2 import Erasure, Hold, Renewal, Revocation

T = TypeVar("T", bound=Outcome)
Waiting = tuple[bytes, Fact]
"""A seed's id, and a statement about it."""

_NEED_NO_GUARD = (KIND_RETIREMENT, KIND_ERASURE)


def from_guard(
    host: Host, kind: type[Hold] | type[Revocation], seed_id: bytes, prefix: bytes = b""
) -> Fact:
    """A hold or a revocation, whose nonce begins with `prefix`."""
    body = kind(seed_id=seed_id, nonce=prefix + secrets.token_bytes(16))
    return statements.sign(host.keyring.guard(seed_id), body, host.network)


def queue(host: Host, waiting: Iterable[Waiting]) -> bool:
    """False if the disk would not take them. That must not keep them from being sent."""
    host.make_room()
    try:
        host.catalogue.queue(waiting)
    except (Corrupt, Unavailable):
        return False
    return True


def send(host: Host, seed_id: bytes, fact: Fact, kind: type[T]) -> T:
    return send_all(host, [(seed_id, fact)], kind)[0]


def send_all(host: Host, made: Sequence[Waiting], kind: type[T]) -> list[T]:
    """Like `send_each`, but once all are sent it raises the first error."""
    return or_raise(send_each(host, made, kind))


def or_raise(results: Iterable[T | DeepSeedError]) -> list[T]:
    outcomes = []
    for result in results:
        if isinstance(result, DeepSeedError):
            raise result
        outcomes.append(result)
    return outcomes


def send_each(host: Host, made: Sequence[Waiting], kind: type[T]) -> list[T | DeepSeedError]:
    """Queue and send statements. Returns the outcome of each, or why it has none."""
    if not made:
        return []
    queued = queue(host, made)
    dispatches = _dispatch(host, _after_retirements(host, made))
    _keep_spare(host, dispatches.values())
    results: list[T | DeepSeedError] = []
    for _, fact in made:
        dispatch = dispatches[fact.SerializeToString()]
        try:
            dispatch.raise_if_pointless()
            dispatch.warn_if_ineffective(queued=queued)
            results.append(dispatch.outcome(kind))
        except DeepSeedError as error:
            results.append(error)
    return results


def close_request(host: Host, seed_id: bytes, fact: Fact) -> None:
    """Send the revocation that ends a wake. It is queued only if a holder lacks it."""
    try:
        dispatches = _dispatch(host, _after_retirements(host, [(seed_id, fact)]), skip_late=True)
    except BaseException:  # such as Ctrl-C, while the nodes are slow to answer
        queue(host, [(seed_id, fact)])
        raise
    dispatch = dispatches[fact.SerializeToString()]
    dispatch.raise_if_pointless()
    if not dispatch.is_settled:
        queued = queue(host, [(seed_id, fact)])
        _keep_spare(host, [dispatch])
        dispatch.warn_if_ineffective(queued=queued)


def flush(host: Host, seed_id: bytes | None = None) -> bool:
    """Send what waits. Returns whether all of it is effective, or pointless."""
    return not send_waiting(host, _queued(host, seed_id))


def flush_urgent(host: Host) -> bool:
    """Send what waits, but for holds that do not fit in the last wave. True if it left any.

    A hold only delays a wake, which the revocation beside it has just ended.
    """
    waiting = sorted(_queued(host, None), key=_urgency)
    waves = max(math.ceil(sum(fact.kind != KIND_HOLD for _, fact in waiting) / WAVE), 1)
    send_waiting(host, waiting[: waves * WAVE])
    return len(waiting) > waves * WAVE


def send_waiting(host: Host, waiting: Iterable[Waiting]) -> list[bytes]:
    """Send queued statements. Returns the seed of each that is neither effective nor pointless."""
    dispatches = _dispatch(host, waiting).values()
    _keep_spare(host, dispatches)
    return [each.seed_id for each in dispatches if each.is_needed]


def _queued(host: Host, seed_id: bytes | None) -> list[Waiting]:
    with suppress(Corrupt, Unavailable):
        return host.catalogue.queued(seed_id)
    return []


def _keep_spare(host: Host, dispatches: Iterable["Dispatch"]) -> None:
    host.catalogue.keep_spare(is_needed=any(each.is_needed for each in dispatches))


def _urgency(waiting: Waiting) -> tuple[bool, bool]:
    """Erasures go first, and holds last."""
    return waiting[1].kind != KIND_ERASURE, waiting[1].kind == KIND_HOLD


def _after_retirements(host: Host, made: Sequence[Waiting]) -> list[Waiting]:
    """These statements, behind any queued retirement that they depend on."""
    seeds = dict.fromkeys(seed_id for seed_id, fact in made if fact.kind not in _NEED_NO_GUARD)
    queued = (each for seed_id in seeds for each in _queued(host, seed_id))
    return [*(each for each in queued if each[1].kind == KIND_RETIREMENT), *made]


def _dispatch(
    host: Host, waiting: Iterable[Waiting], *, skip_late: bool = False
) -> dict[bytes, "Dispatch"]:
    """Send statements, and take those that are settled off the queue. The keys are their bytes."""
    known_deed = cache(host.known_deed)
    ordered = sorted(waiting, key=_urgency)
    # Nodes reject a new guard's word, and we would then drop it, until they know that guard.
    retiring = {seed_id for seed_id, fact in ordered if fact.kind == KIND_RETIREMENT}
    stages: tuple[list[Waiting], list[Waiting]] = [], []
    for seed_id, fact in ordered:
        stages[seed_id in retiring and fact.kind not in _NEED_NO_GUARD].append((seed_id, fact))
    sent = {}
    for stage in stages:
        # Made as their wave comes, so that the first does not wait for the last one's deed.
        dispatches = (Dispatch(host, seed_id, fact, known_deed) for seed_id, fact in stage)
        for dispatch in ask_each(host.nodes, rpc.SUBMIT, dispatches, skip_late=skip_late):
            dispatch.conclude()
            sent[dispatch.fact.SerializeToString()] = dispatch
    with suppress(Corrupt, Unavailable):
        host.catalogue.dequeue(*(each.fact for each in sent.values() if each.is_settled))
    return sent


class Dispatch(Question[pb.SubmitRequest, pb.SubmitResponse]):
    """One statement on its way, and what the answers prove.

    It goes to the holders that the deed names. Unless their receipts make it complete, it goes to
    every other node too, since the seed may have moved. An erasure always does: a node signs for one
    even if it has lost all that it knew of the seed's moves, and any node may yet be sent a share.
    """

    def __init__(
        self,
        host: Host,
        seed_id: bytes,
        fact: Fact,
        known_deed: Callable[[bytes], SignedDeed | None],
    ) -> None:
        self._host, self.seed_id, self.fact = host, seed_id, fact
        # A spike holds every draft. One that has become a fallback since is no seed to wait for.
        entry = host.outbox.entry(seed_id)
        self._was_here = entry.draft.exists() or entry.exists()
        request, holders = pb.SubmitRequest(seed_id=seed_id, fact=fact), list[str]()
        if fact.kind == KIND_ERASURE:
            rosters = [signing.parse(Erasure, fact.signed.body).roster]
            request.admission = host.admission
        elif terms := known_deed(seed_id):
            rosters, holders = [terms.generation.roster], list(terms.body.holders)
        else:
            rosters = []
        super().__init__(request, holders)
        self._digest, self._rosters = statements.digest_of(fact, host.network), rosters
        self._tally = Tally(host.network, seed_id, self._digest, rosters)
        self._tallied_under = host.network
        self._count = self._tally.count()
        self._offered: dict[str, pb.SubmitResponse] = {}
        self.is_settled = False

    def conclude(self) -> None:
        """Once the answers are in."""
        events, is_renewal = self._host.events, self.fact.kind == KIND_RENEWAL
        if self.answers.good:
            events.note_statement(self.seed_id, is_renewal=is_renewal)
            if is_renewal:
                renewal = signing.parse(Renewal, self.fact.signed.body)
                events.note_renewal(self.seed_id, renewal.sequence)
        is_pointless = self._is_gone or self._is_rejected or self._is_unknown or self._is_moot
        self.is_settled = self._count.complete or is_pointless

    def take(self, answers: Answers[pb.SubmitResponse]) -> bool:
        if self._host.network is not self._tallied_under:  # it may list nodes that we did not know
            self._tallied_under, self._offered = self._host.network, {}
            self._tally = Tally(self._tallied_under, self.seed_id, self._digest, self._rosters)
            self._count = self._tally.count()
        if new := {n: a for n, a in answers.good.items() if self._offered.get(n) is not a}:
            self._offered |= new
            self._tally.offer(fact for answer in new.values() for fact in answer.facts)
            self._count = self._tally.count()
        return self._count.effective or len(answers.good) >= self._host.nodes.most

    def needs_no_others(self) -> bool:
        return self._count.complete and not self._count.pending

    @property
    def is_needed(self) -> bool:
        """Whether it has yet to take effect, and still could."""
        return not (self.is_settled or self._count.effective)

    @property
    def _threshold(self) -> int:
        return self._host.network.charter.body.threshold

    @property
    def _is_gone(self) -> bool:
        """Compost is local. So if receipts show who holds the seed, only those nodes count."""
        present = self._tally.holders if self._tally.receipts else self.answers.good
        gone = sum(
            answer.standing == pb.STANDING_ERASED
            or (answer.standing == pb.STANDING_COMPOSTED and name in present)
            for name, answer in self.answers.good.items()
        )
        return self.fact.kind != KIND_ERASURE and gone >= self._threshold

    @property
    def _is_rejected(self) -> bool:
        errors = self.answers.failed.values()
        rejections = sum(isinstance(error, Corrupt | Invalid) for error in errors)
        return rejections >= self._threshold and not self._tally.receipts

    @property
    def _is_unknown(self) -> bool:
        """Whether the seed exists nowhere, as after a seal that failed or was killed."""
        standings = (answer.standing for answer in self.answers.good.values())
        return not (self._was_here or self._rosters or self.answers.failed or any(standings))

    @property
    def _is_moot(self) -> bool:
        """Whether it is a hold or a revocation, and every node says that it does not keep the seed.

        Restored and new nodes know of no compost, so in time fewer than t can say that it is gone.
        """
        good = self.answers.good
        return (
            self.fact.kind in (KIND_HOLD, KIND_REVOCATION)
            and not (self._was_here or self._tally.receipts)
            and good.keys() >= self._host.network.cards.keys()
            and all(answer.standing != pb.STANDING_KEPT for answer in good.values())
        )

    def raise_if_pointless(self) -> None:
        if self._is_gone:
            raise Erased("the seed is gone for good")
        if self._is_rejected:
            raise Invalid(
                f"the nodes reject it ({self.answers.why()}). The seed is another participant's, "
                "or this keyring was retired: attach the newest one"
            )
        if self._is_unknown:
            raise Invalid("no node knows this seed: check the id with `deepseed list`")
        if self._is_moot:
            raise Invalid("no node keeps this seed: `deepseed list` shows those that are kept")

    def warn_if_ineffective(self, *, queued: bool) -> None:
        if self._count.effective:
            return
        why = self.answers.why() or "the holders do not have the seed yet"
        if not queued:
            raise Unavailable(f"it is not effective ({why}), and this disk cannot queue it")
        step = "`deepseed sync` delivers it"
        if self._tally.receipts:
            step += (
                f". Pending: {', '.join(self._count.pending)}. If they are gone for good, ask "
                "their operators to destroy the old disks and restore the nodes, which then confirm"
            )
        warn(f"not yet effective ({why}): {step}")

    def outcome(self, kind: type[T]) -> T:
        tally, count = self._tally, self._count
        evidence = EvidenceFile(
            network=self._host.network.id,
            seed_id=self.seed_id,
            subject=self.fact,
            facts=tally.facts,
        )
        bodies = [receipt.body for _, receipt in sorted(tally.receipts.items())]
        spread = tally.spread_ms()
        due = durations.instant(count.final_ms) if count.final_ms else None
        finality = {"final": count.final, "final_due": due} if issubclass(kind, Certificate) else {}
        return kind(
            id=self.seed_id.hex(),
            document=documents.dumps(evidence),
            effective=count.effective,
            complete=count.complete,
            tolerates=max(count.tolerates, 0),
            receipts=[
                Receipt(body.node, durations.instant(body.wall_ms), body.via or None, body.released)
                for body in bodies
            ],
            pending=count.pending,
            disputed=count.disputed,
            seconds=None if spread is None else spread / durations.SECOND,
            **finality,
        )
