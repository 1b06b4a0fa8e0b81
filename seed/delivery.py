"""Delivering a seed from the outbox to its holders."""

import secrets
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from governance.rules import deed, generations
from seed import sealing
from seed.host import Host
from seed.outbox import Entry
from seed.results import Progress
from seedwire import rpc, signing
from seedwire.errors import Corrupt, Invalid
from seedwire.fanout import GRACE, Answers
from seedwire.layout import CHUNK
from seedwire.limits import KIB
from seedwire.stripe import Stripe
from seedwire.v1.files_pb2 import ParcelFile
from seedwire.v1.node_pb2 import DepositRequest, DepositResponse
from seedwire.v1.seed_pb2 import Acknowledgement, Descriptor

_IN_FLIGHT = 2  # batches, so that coding one overlaps with sending another
_WORKING_GRACE = 5.0  # seconds; a holder that has taken a batch is more likely busy than hung
_SLOWEST_LINK = 10 * KIB  # bytes a second

_Calls = dict[str, Future[DepositResponse]]


@dataclass(frozen=True)
class Delivered:
    state: str
    problem: str = ""
    """Why the rest of the holders have not acknowledged."""


def state(holding: int, threshold: int, holders: int) -> str:
    return "placed" if holding >= holders else "degraded" if holding >= threshold else "dark"


def deliver(
    host: Host, seed_id: bytes, *, patient: bool = False, progress: Progress | None = None
) -> Delivered | None:
    """None if the seed is not in the outbox. If `patient`, slow holders are waited for."""
    with host.outbox.claimed(seed_id, wait=True) as entry:
        if entry is None:
            return None
        parcel = sealing.finish(entry, host.network)
        if seed_id not in host.catalogue.seeds(seed_id.hex()):
            host.catalogue.add(seed_id, None, parcel.deed)
        waiting = len(parcel.envelopes)
        run = _Run(host, entry, parcel, patient, progress)
        if host.nodes.catch_up(run.editions) and parcel.envelopes:
            run = _Run(host, entry, parcel, patient, progress)  # a holder may have a new card
        if not parcel.envelopes:
            entry.remove()
        elif len(parcel.envelopes) < waiting:
            with suppress(OSError):  # then it is offered again, and acknowledged again
                entry.write(parcel)
    terms = run.deed.body
    held = len(terms.holders) - len(parcel.envelopes)
    return Delivered(state(held, terms.threshold, len(terms.holders)), run.failures.why())


class _Run:
    """One attempt. It takes each holder that acknowledges out of the parcel's envelopes."""

    def __init__(
        self, host: Host, entry: Entry, parcel: ParcelFile, patient: bool, progress: Progress | None
    ) -> None:
        self._host, self._parcel, self._patient = host, parcel, patient
        self.deed = deed.authenticate(parcel.deed, host.network)
        self._layout = deed.verify_descriptor(
            parcel.descriptor, self.deed.body, host.network
        ).layout
        self._active = set(parcel.envelopes)
        self._working: set[str] = set()
        self._uploads = {name: secrets.token_bytes(16) for name in sorted(self._active)}
        self.failures: Answers[None] = Answers()
        self.editions: dict[str, bytes] = {}

        in_flight: deque[_Calls] = deque()
        for batch, pieces in self._batches(entry):
            is_last = batch.stop == self._layout.chunks
            while len(in_flight) >= (1 if is_last else _IN_FLIGHT):
                self._collect(in_flight.popleft())
            if not self._active:
                break
            in_flight.append(
                {n: self._send(n, batch, pieces, is_last) for n in sorted(self._active)}
            )
            if progress:
                total = self._layout.padded_size
                progress("delivering", min(batch.stop * CHUNK, total), total)
        for calls in in_flight:
            self._collect(calls)

    def _batches(self, entry: Entry) -> Iterator[tuple[range, list[list[bytes]]]]:
        layout = self._layout
        stripe = Stripe(layout.threshold, len(self.deed.body.holders))
        with entry.payload.open("rb") as file:
            for batch in layout.batches():
                chunks = [file.read(layout.chunk_size(index)) for index in batch]
                if [len(chunk) for chunk in chunks] != [layout.chunk_size(i) for i in batch]:
                    raise Corrupt(f"{entry.payload} is cut short: seal its source again")
                yield batch, [stripe.encode(chunk) for chunk in chunks]

    def _send(
        self, name: str, batch: range, pieces: list[list[bytes]], is_last: bool
    ) -> Future[DepositResponse]:
        slot = generations.slot_of(self.deed.generation.roster, name)
        request = DepositRequest(
            admission=self._host.admission,
            upload=self._uploads[name],
            first_chunk=batch.start,
            pieces=[coded[slot - 1] for coded in pieces],
            deed=self._parcel.deed,
            envelope=self._parcel.envelopes[name],
        )
        if is_last:
            request.descriptor.CopyFrom(self._parcel.descriptor)
            request.statements.extend(f for _, f in self._host.catalogue.queued(self.deed.seed_id))
        timeout = min(
            rpc.STATUS.timeout + self._layout.padded_size / _SLOWEST_LINK, rpc.DEPOSIT.timeout
        )
        return self._host.nodes.call(name, rpc.DEPOSIT, request, timeout)

    def _collect(self, calls: _Calls) -> None:
        calls = {name: call for name, call in calls.items() if name in self._active}
        terms = self.deed.body
        needed = terms.threshold - (len(terms.holders) - len(self._parcel.envelopes))
        answers = self._host.nodes.gatherer.gather(
            calls,
            lambda so_far: not self._patient and len(so_far.good) >= needed,
            grace=_WORKING_GRACE if self._working.issuperset(calls) else GRACE,
        )
        for name, response in answers.good.items():
            self._working.add(name)
            self.editions[name] = response.edition
            if response.HasField("acknowledgement"):
                try:
                    self._check(name, response)
                except (Corrupt, Invalid) as error:
                    answers.failed[name] = error
                else:
                    self._active.remove(name)
                    del self._parcel.envelopes[name]
        self._active -= answers.failed.keys()
        self.failures.failed.update(answers.failed)

    def _check(self, name: str, response: DepositResponse) -> None:
        network = self._host.network
        descriptor = signing.digest(Descriptor, network.id, self._parcel.descriptor.body)
        expected = Acknowledgement(node=name, deed=self.deed.digest, descriptor=descriptor)
        if network.from_node(response.acknowledgement, Acknowledgement).body != expected:
            raise Corrupt("the acknowledgement is for something else")
