"""Sending statements and counting their receipts. One that is not complete waits in the outbox."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

from governance.rules.seeds import statements
from governance.rules.seeds.receipts import Tally
from seed.home.host import Host
from seed.results import Certificate, Outcome, Receipt
from seed.warning import warn
from seedwire import documents, durations
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Erased, Invalid, Unavailable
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


def from_guard(
    host: Host, kind: type[Hold] | type[Revocation], seed_id: bytes, prefix: bytes = b""
) -> Fact:
    """A hold or a revocation, whose nonce begins with `prefix`."""
    body = kind(seed_id=seed_id, nonce=prefix + secrets.token_bytes(16))
    return statements.sign(host.keyring.guard(seed_id), body, host.network)


def queue(host: Host, waiting: Iterable[tuple[bytes, Fact]]) -> bool:
    """False if the disk would not take them. That must not keep them from being sent."""
    host.make_room()
    try:
        host.catalogue.queue(waiting)
    except (Corrupt, Unavailable):
        return False
    return True


def send(host: Host, seed_id: bytes, fact: Fact, kind: type[T]) -> T:
    queued = queue(host, [(seed_id, fact)])
    dispatch = _in_order(host, seed_id, fact)
    dispatch.raise_if_pointless()
    dispatch.warn_if_ineffective(queued=queued)
    return dispatch.outcome(kind)


def close_request(host: Host, seed_id: bytes, fact: Fact) -> None:
    """Send the revocation that ends a wake. It is queued only if a holder lacks it."""
    try:
        dispatch = _in_order(host, seed_id, fact, skip_late=True)
    except BaseException:  # such as Ctrl-C, while the nodes are slow to answer
        queue(host, [(seed_id, fact)])
        raise
    dispatch.raise_if_pointless()
    if not dispatch.is_settled:
        dispatch.warn_if_ineffective(queued=queue(host, [(seed_id, fact)]))


def _in_order(host: Host, seed_id: bytes, fact: Fact, *, skip_late: bool = False) -> "Dispatch":
    for _, waiting in _queued(host, seed_id):
        # Nodes reject a new guard's word, and we would then drop it, until they know that guard.
        if waiting.kind == KIND_RETIREMENT and fact.kind not in (KIND_RETIREMENT, KIND_ERASURE):
            Dispatch(host, seed_id, waiting)
    return Dispatch(host, seed_id, fact, skip_late=skip_late)


def _queued(host: Host, seed_id: bytes | None) -> list[tuple[bytes, Fact]]:
    with suppress(Corrupt, Unavailable):
        return host.catalogue.queued(seed_id)
    return []


def flush(host: Host, seed_id: bytes | None = None) -> bool:
    """Send what waits, erasures first. Returns whether all of it is effective, or pointless."""
    is_done = True
    waiting = _queued(host, seed_id)
    for each_seed, fact in sorted(waiting, key=lambda pair: pair[1].kind != KIND_ERASURE):
        dispatch = Dispatch(host, each_seed, fact)
        if not dispatch.answers.good and not dispatch.answers.refusals:
            is_done = False
            break  # no node is within reach, and each further try would wait as long
        is_done &= dispatch.is_settled or dispatch.is_effective
    host.catalogue.keep_spare(is_needed=not is_done)
    return is_done


class Dispatch:
    """One statement, offered to every node: this host may not know where the seed has moved.

    Making a `Dispatch` sends the statement, and takes it off the queue if it is settled.
    """

    def __init__(self, host: Host, seed_id: bytes, fact: Fact, *, skip_late: bool = False) -> None:
        self._host, self._seed_id, self._fact = host, seed_id, fact
        # A spike holds every draft. One that has become a fallback since is no seed to wait for.
        entry = host.outbox.entry(seed_id)
        self._was_here = entry.draft.exists() or entry.exists()
        is_erasure = fact.kind == KIND_ERASURE
        if is_erasure:
            rosters = [signing.parse(Erasure, fact.signed.body).roster]
        else:
            rosters = [terms.generation.roster] if (terms := host.known_deed(seed_id)) else []
        self._digest, self._rosters = statements.digest_of(fact, host.network), rosters
        self._tally = Tally(host.network, seed_id, self._digest, rosters)
        self._tallied_under = host.network
        request = pb.SubmitRequest(
            seed_id=seed_id, fact=fact, admission=host.admission if is_erasure else b""
        )
        self.answers = host.nodes.ask(rpc.SUBMIT, request, self._absorb, skip_late=skip_late)
        self._absorb(self.answers)
        if self.answers.good:
            host.events.note_statement(seed_id, is_renewal=fact.kind == KIND_RENEWAL)
            if fact.kind == KIND_RENEWAL:
                host.events.note_renewal(seed_id, signing.parse(Renewal, fact.signed.body).sequence)
        is_pointless = self._is_gone or self._is_rejected or self._is_unknown or self._is_moot
        self.is_settled = self._tally.count().complete or is_pointless
        if self.is_settled:
            with suppress(Corrupt, Unavailable):
                host.catalogue.dequeue(fact)

    def _absorb(self, answers: Answers[pb.SubmitResponse]) -> bool:
        if self._host.network is not self._tallied_under:  # it may list nodes that we did not know
            self._tallied_under = self._host.network
            self._tally = Tally(self._tallied_under, self._seed_id, self._digest, self._rosters)
        for answer in answers.good.values():
            self._tally.offer(answer.facts)
        return self._tally.count().effective or len(answers.good) >= self._host.nodes.most

    @property
    def is_effective(self) -> bool:
        return self._tally.count().effective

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
        return self._fact.kind != KIND_ERASURE and gone >= self._threshold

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
            self._fact.kind in (KIND_HOLD, KIND_REVOCATION)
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
        self._host.catalogue.keep_spare(is_needed=not self.is_effective)
        if self.is_effective:
            return
        why = self.answers.why() or "the holders do not have the seed yet"
        if not queued:
            raise Unavailable(f"it is not effective ({why}), and this disk cannot queue it")
        step = "`deepseed sync` delivers it"
        if self._tally.receipts:
            step += (
                f". Pending: {', '.join(self._tally.count().pending)}. If they are gone for good, ask "
                "their operators to destroy the old disks and restore the nodes, which then confirm"
            )
        warn(f"not yet effective ({why}): {step}")

    def outcome(self, kind: type[T]) -> T:
        tally, count = self._tally, self._tally.count()
        evidence = EvidenceFile(
            network=self._host.network.id,
            seed_id=self._seed_id,
            subject=self._fact,
            facts=tally.facts,
        )
        bodies = [receipt.body for _, receipt in sorted(tally.receipts.items())]
        spread = tally.spread_ms()
        due = durations.instant(count.final_ms) if count.final_ms else None
        finality = {"final": count.final, "final_due": due} if issubclass(kind, Certificate) else {}
        return kind(
            id=self._seed_id.hex(),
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
