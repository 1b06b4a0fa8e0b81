"""One attempt to hand a seed to its holders, batch by batch.

No fixed time can tell a hung holder from a narrow link. So it waits while fewer than t have a batch,
and for the rest as long as any answer at all keeps coming.
"""

import math
import secrets
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from governance.rules.seeds import deed, generations
from seed.holders.window import Window
from seed.home.host import Host
from seedwire.crypto import signing
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import KIB, MAX_DEPOSIT_STATEMENTS, MIB
from seedwire.net import rpc
from seedwire.net.fanout import GRACE, LONGEST_WAIT, Answers
from seedwire.v1.files_pb2 import ParcelFile
from seedwire.v1.node_pb2 import DepositRequest, DepositResponse
from seedwire.v1.seed_pb2 import Acknowledgement, Descriptor
from seedwire.v1.signed_pb2 import Fact

# Seconds of silence, once t holders have a batch, after which the rest are left behind.
_FIRST_GRACE = 2.0  # a new connection to the far side of the world takes four round trips
_GRACE_A_MIB = 1.0  # and several more to gather speed
_WORKING_GRACE = 5.0  # a holder that has taken a batch is more likely busy than hung
_SLOWEST_LINK = 10 * KIB  # bytes a second
_KEPT_FOR = 4 * 60  # seconds; a node drops a delivery that has been quiet for five minutes

Pieces = Sequence[Sequence[bytes]]
"""For each chunk of a batch, its pieces in the order of slots."""


@dataclass(frozen=True, repr=False)
class _Sent:
    calls: dict[str, Future[DepositResponse]]
    size: int
    """For each holder."""
    at: float


class Upload:
    """It takes each holder that acknowledges out of the parcel's envelopes."""

    def __init__(self, host: Host, parcel: ParcelFile, *, patient: bool = False) -> None:
        """If `patient`, no holder is left behind before its call times out."""
        self._host, self._parcel, self._patient = host, parcel, patient
        self.deed = deed.authenticate(parcel.deed, host.network)
        self.active = set(parcel.envelopes)
        """The holders that have neither failed nor acknowledged."""
        self.failures: Answers[None] = Answers()
        self.editions: dict[str, bytes] = {}
        self._working: set[str] = set()
        self._acknowledged: dict[str, DepositResponse] = {}
        self._ids = {name: secrets.token_bytes(16) for name in sorted(self.active)}
        self.next_chunk = 0
        """The first that has not been sent."""
        self.silent: set[str] = set()
        """The holders that failed by keeping us waiting. To try again now would only do that again."""
        self._in_flight: deque[_Sent] = deque()
        self._window = Window(len(self.deed.body.holders))
        self._heard_at = time.monotonic()

    @property
    def has_lapsed(self) -> bool:
        """Whether the holders may have dropped what they have taken so far."""
        return bool(self.next_chunk) and time.monotonic() - self._heard_at > _KEPT_FOR

    @property
    def is_hopeless(self) -> bool:
        """Whether every holder has failed, so that further batches would serve no one."""
        return not (self.active or self._acknowledged)

    def offer(self, first: int, pieces: Pieces) -> None:
        """`send`, if the link keeps up. Once it has not, the caller goes on later at `next_chunk`."""
        if first != self.next_chunk:
            return
        if len(self._in_flight) >= self._window.size:
            calls = self._awaited(self._in_flight[0])
            if wait(calls.values(), GRACE).not_done and not self._are_enough(calls):
                return
        self.send(first, pieces)

    def send(self, first: int, pieces: Pieces) -> None:
        """Any batch but the last. A holder keeps nothing of a delivery that ends without that."""
        self._drain(self._window.size - 1)
        self._start(first, pieces, DepositRequest())

    def finish(self, first: int, pieces: Pieces, statements: Sequence[Fact] = ()) -> None:
        """The last batch, with the parcel's descriptor."""
        self._drain(0)
        carried = statements[:MAX_DEPOSIT_STATEMENTS]  # all stay queued until they have receipts
        closing = DepositRequest(descriptor=self._parcel.descriptor, statements=carried)
        self._start(first, pieces, closing)
        self._drain(0)
        # A holder that has the seed already says so at the first batch, before we know our descriptor.
        for name, response in self._acknowledged.items():
            try:
                self._check(name, response)
            except (Corrupt, Invalid) as error:
                self.failures.failed[name] = error
            else:
                del self._parcel.envelopes[name]

    def _drain(self, most: int) -> None:
        while len(self._in_flight) > most:
            self._await_oldest()
            self._collect(self._in_flight.popleft())

    def _start(self, first: int, pieces: Pieces, extras: DepositRequest) -> None:
        size = sum(len(piece) for coded in pieces for piece in coded)
        timeout = min(rpc.STATUS.timeout + size / _SLOWEST_LINK, rpc.DEPOSIT.timeout)
        roster = self.deed.generation.roster
        sent = _Sent({}, size // len(roster.holders), time.monotonic())
        for name in sorted(self.active):
            slot = generations.slot_of(roster, name)
            request = DepositRequest(
                admission=self._host.admission,
                upload=self._ids[name],
                first_chunk=first,
                pieces=[coded[slot - 1] for coded in pieces],
                deed=self._parcel.deed,
                envelope=self._parcel.envelopes[name],
            )
            request.MergeFrom(extras)
            # The last of many batches may be small, and still wait for a long sync.
            limit = rpc.DEPOSIT.timeout if first else timeout
            sent.calls[name] = self._host.nodes.call(name, rpc.DEPOSIT, request, limit)
            sent.calls[name].add_done_callback(self._hear)
        self._in_flight.append(sent)
        self.next_chunk = first + len(pieces)

    def _hear(self, _: object) -> None:
        self._heard_at = time.monotonic()

    def _awaited(self, sent: _Sent) -> dict[str, Future[DepositResponse]]:
        return {name: call for name, call in sent.calls.items() if name in self.active}

    def _are_enough(self, calls: dict[str, Future[DepositResponse]]) -> bool:
        terms = self.deed.body
        holding = len(terms.holders) - len(self._parcel.envelopes) + len(self._acknowledged)
        taken = sum(call.done() and not call.exception() for call in calls.values())
        return holding + taken >= terms.threshold

    def _await_oldest(self) -> None:
        """Until every holder has answered it, or those that have not are taken for hung."""
        oldest = self._in_flight[0]
        calls, before = self._awaited(oldest), 0
        while owing := {name: call for name, call in calls.items() if not call.done()}:
            if len(owing) != before:  # a call is done a moment before it runs its callback
                before, self._heard_at = len(owing), time.monotonic()
            left, answered = math.inf, {n: c for n, c in calls.items() if n not in owing}
            if not self._patient and self._are_enough(answered):
                left = max(self._grace_left(name, oldest) for name in owing)
            if left <= 0:
                return
            wait(owing.values(), min(left, LONGEST_WAIT), FIRST_COMPLETED)

    def _grace_left(self, name: str, sent: _Sent) -> float:
        heard_at = self._heard_at
        first = _FIRST_GRACE + _GRACE_A_MIB * sent.size / MIB
        # On a narrow link or a busy machine everything is slow, so the grace grows too.
        full = max(_WORKING_GRACE if name in self._working else first, heard_at - sent.at)
        quiet = time.monotonic() - heard_at
        # One that still owes an earlier answer has used up that much of it.
        used = max(quiet, self._host.nodes.gatherer.owing_for(name))
        return max(full - used, max(GRACE, heard_at - sent.at) / 10 - quiet)

    def _collect(self, sent: _Sent) -> None:
        answers = self._host.nodes.gatherer.collect(self._awaited(sent), since=sent.at)
        took = time.monotonic() - sent.at
        self._window.note(took)
        self.silent.update(answers.left_behind)
        if took >= rpc.STATUS.timeout:
            self.silent.update(answers.failed.keys() - answers.refusals.keys())
        for name, response in answers.good.items():
            self._working.add(name)
            self.editions[name] = response.edition
            if response.HasField("acknowledgement"):
                self.active.remove(name)
                self._acknowledged[name] = response
        self.active -= answers.failed.keys()
        self.failures.failed.update(answers.failed)

    def _check(self, name: str, response: DepositResponse) -> None:
        network = self._host.network
        descriptor = signing.digest(Descriptor, network.id, self._parcel.descriptor.body)
        expected = Acknowledgement(node=name, deed=self.deed.digest, descriptor=descriptor)
        if network.from_node(response.acknowledgement, Acknowledgement).body != expected:
            raise Corrupt("the acknowledgement is for other content")
