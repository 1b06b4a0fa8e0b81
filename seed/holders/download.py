"""Fetching a payload from its holders, around any that are dead, slow or lying."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from governance.client.nodes import Nodes
from seed.holders.window import Window
from seedwire.coding.layout import Manifest
from seedwire.coding.stripe import Stripe
from seedwire.errors import Corrupt, DeepSeedError, Erased, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import GRACE, Answers
from seedwire.v1.node_pb2 import FetchRequest, FetchResponse

_MOST_PATIENCE = 30.0  # seconds; a batch also seems slow if its reader has paused
_MAX_CHECKS = 16  # unanswered, at each spare holder

_Calls = dict[str, Future[FetchResponse]]


@dataclass(frozen=True, repr=False)
class Source:
    slot: int
    grant: bytes
    first_batch: Sequence[bytes]


class Download:
    """t holders send each batch. The others check theirs, so that any damaged fragment is named."""

    def __init__(
        self,
        nodes: Nodes,
        manifest: Manifest,
        sources: Mapping[str, Source],
        faulty: set[str],
        hear_more: Callable[[bool], bool],
        first_took: float,
    ) -> None:
        """`hear_more` lets slow holders join `sources`, and with True waits for one.

        It is False once none is left. The first batch has come in `first_took` seconds.
        """
        self._hear_more = hear_more
        self._nodes, self._manifest, self._sources, self._faulty = nodes, manifest, sources, faulty
        self._threshold = manifest.layout.threshold
        # The first t slots hold the data itself, and need no decoding.
        self._order = sorted(sources, key=lambda name: (name in faulty, sources[name].slot))
        self._demoted: set[str] = set()
        self._checks: list[tuple[str, Future[FetchResponse]]] = []
        self._unchecked: dict[str, int] = {}
        """For each spare holder, the first chunk that it has not been asked to check."""
        self._window = Window(self._threshold)
        self._note(first_took)
        self._heard_at = time.monotonic()

    def _note(self, took: float) -> None:
        self._window.note(took)
        self._patience = min(max(GRACE, 2 * took), _MOST_PATIENCE)

    def chunks(self) -> Iterator[bytes]:
        layout = self._manifest.layout
        stripe = Stripe(self._threshold, self._manifest.holders)
        first, *later = layout.batches()
        waiting, started = deque(later), deque([(first, self._first_batch(), time.monotonic())])
        while started:
            while waiting and len(started) < self._window.size:
                batch = waiting.popleft()
                started.append((batch, self._start(batch), time.monotonic()))
            batch, calls, at = started.popleft()
            found = self._finish(batch, calls)
            if batch.start:
                self._note(time.monotonic() - at)
            for offset, chunk in enumerate(batch):
                pieces = {slot: pieces[offset] for slot, pieces in found.items()}
                yield stripe.decode(pieces, layout.chunk_size(chunk))
        if later:
            self._check_spares(layout.chunks)
            wait([call for name, call in self._checks if name not in self._demoted], GRACE)
            self._read_checks()

    def _first_batch(self) -> _Calls:
        calls: _Calls = {name: Future() for name in self._order}
        for name, call in calls.items():
            call.set_result(FetchResponse(pieces=self._sources[name].first_batch))
        return calls

    def _fetch(self, name: str, batch: range, *, check_only: bool = False) -> Future[FetchResponse]:
        grant = self._sources[name].grant
        request = FetchRequest(grant=grant, first_chunk=batch.start, check_only=check_only)
        call = self._nodes.call(name, rpc.FETCH, request)
        if not check_only:
            call.add_done_callback(self._hear)
        return call

    def _hear(self, _: object) -> None:
        self._heard_at = time.monotonic()

    def _start(self, batch: range) -> _Calls:
        calls = {name: self._fetch(name, batch) for name in self._order[: self._threshold]}
        self._unchecked |= dict.fromkeys(calls, batch.stop)
        self._check_spares(batch.stop)
        return calls

    def _admit_late(self, *, wait: bool) -> bool:
        """Holders that have answered since become spares. False if there was none left to answer."""
        were_owing = self._hear_more(wait)
        self._order += [name for name in self._sources if name not in self._order]
        self._order.sort(key=self._demoted.__contains__)
        return were_owing

    def _check_spares(self, end: int) -> None:
        """Up to this chunk. A holder that has joined late, or has fallen behind, catches up."""
        self._read_checks()
        self._admit_late(wait=False)
        for name in self._order[self._threshold :]:
            start = self._unchecked.get(name, self._threshold)
            room = _MAX_CHECKS - sum(each == name for each, _ in self._checks)
            for first in range(start, end, self._threshold)[: 0 if name in self._demoted else room]:
                batch = self._manifest.layout.batch(first)
                self._checks.append((name, self._fetch(name, batch, check_only=True)))
                self._unchecked[name] = batch.stop

    def _read_checks(self) -> None:
        for name, call in [(name, call) for name, call in self._checks if call.done()]:
            self._checks.remove((name, call))
            if error := call.exception():
                self._demote(name, error)

    def _demote(self, name: str, error: BaseException | None = None) -> None:
        """It stays as a last resort: its other batches may be sound."""
        if isinstance(error, Corrupt):
            self._faulty.add(name)
        self._demoted.add(name)
        self._order.remove(name)
        self._order.append(name)

    def _finish(self, batch: range, calls: _Calls) -> dict[int, list[bytes]]:
        """t holders' checked pieces, by slot."""
        found: dict[int, list[bytes]] = {}
        failures: Answers[None] = Answers()
        asked = set(calls)
        while True:
            may_grow = self._admit_late(wait=False)
            for name in [name for name, call in calls.items() if call.done()]:
                slot = self._sources[name].slot
                try:
                    found[slot] = self._manifest.check(batch, slot, calls.pop(name).result().pieces)
                except DeepSeedError as error:
                    failures.failed[name] = error
                    self._demote(name, error)
            if len(found) >= self._threshold:
                return dict(sorted(found.items())[: self._threshold])
            hopeful = len(found) + len(calls.keys() - self._demoted)
            spare = [name for name in self._order if name not in asked]
            for name in spare[: max(self._threshold - hopeful, 0)]:
                asked.add(name)
                calls[name] = self._fetch(name, batch)
            if len(found) + len(calls) < self._threshold:
                if not self._admit_late(wait=True):
                    raise shortfall(failures, self._threshold, len(self._sources), "pieces")
                continue
            timeout = self._patience if may_grow or asked != set(self._order) else None
            heard_at = self._heard_at
            # While later batches keep coming, this one may only be behind them on a narrow link.
            if (
                not wait(calls.values(), timeout, FIRST_COMPLETED).done
                and heard_at == self._heard_at
            ):
                for name in calls:
                    self._demote(name)


def shortfall(failures: Answers[None], threshold: int, asked: int, what: str) -> DeepSeedError:
    """The error for having fewer than t good answers: the one that says what to do next."""

    def count(kind: type[DeepSeedError]) -> int:
        return sum(isinstance(error, kind) for error in failures.failed.values())

    why, spare = failures.why(), asked - threshold
    if count(Erased) >= threshold:
        return Erased("the seed is gone for good")
    if count(Corrupt) > spare:
        return Corrupt(f"too few holders have sound {what} ({why})")
    if count(Refused) > spare:
        return Refused(f"the holders stopped the wake ({why})", ["consent"])
    return Unavailable(f"too few holders gave their {what} ({why}). Try again")
