"""Fetching a payload from its holders, around any that are dead, slow or lying."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from governance.client.nodes import Nodes
from seedwire.coding.layout import Manifest
from seedwire.coding.stripe import Stripe
from seedwire.errors import Corrupt, DeepSeedError, Erased, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import GRACE, Answers
from seedwire.v1.node_pb2 import FetchRequest, FetchResponse

_AHEAD = 2  # batches on their way while one is decoded
_MAX_CHECKS = 16  # unanswered, for all holders together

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
        hear_more: Callable[[], bool],
    ) -> None:
        """`hear_more` waits for slow holders to join `sources`. It is False once none is left."""
        self._hear_more = hear_more
        self._nodes, self._manifest, self._sources, self._faulty = nodes, manifest, sources, faulty
        self._threshold = manifest.layout.threshold
        # The first t slots hold the data itself, and need no decoding.
        self._order = sorted(sources, key=lambda name: (name in faulty, sources[name].slot))
        self._demoted: set[str] = set()
        self._checks: list[tuple[str, Future[FetchResponse]]] = []
        self._patience = GRACE

    def chunks(self) -> Iterator[bytes]:
        layout = self._manifest.layout
        stripe = Stripe(self._threshold, self._manifest.holders)
        first, *later = layout.batches()
        waiting, started = deque(later), deque([(first, self._first_batch())])
        while started:
            while waiting and len(started) <= _AHEAD:
                batch = waiting.popleft()
                started.append((batch, self._start(batch)))
            batch, calls = started.popleft()
            found = self._finish(batch, calls)
            for offset, chunk in enumerate(batch):
                pieces = {slot: pieces[offset] for slot, pieces in found.items()}
                yield stripe.decode(pieces, layout.chunk_size(chunk))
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
        return self._nodes.call(name, rpc.FETCH, request)

    def _start(self, batch: range) -> _Calls:
        self._read_checks()
        for name in self._order[self._threshold :]:
            if name not in self._demoted and len(self._checks) < _MAX_CHECKS:
                self._checks.append((name, self._fetch(name, batch, check_only=True)))
        return {name: self._fetch(name, batch) for name in self._order[: self._threshold]}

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
        asked, began = set(calls), time.monotonic()
        while True:
            for name in [name for name, call in calls.items() if call.done()]:
                slot = self._sources[name].slot
                try:
                    found[slot] = self._manifest.check(batch, slot, calls.pop(name).result().pieces)
                except DeepSeedError as error:
                    failures.failed[name] = error
                    self._demote(name, error)
            if len(found) >= self._threshold:
                self._patience = max(GRACE, 2 * (time.monotonic() - began))
                return dict(sorted(found.items())[: self._threshold])
            hopeful = len(found) + len(calls.keys() - self._demoted)
            spare = [name for name in self._order if name not in asked]
            for name in spare[: max(self._threshold - hopeful, 0)]:
                asked.add(name)
                calls[name] = self._fetch(name, batch)
            if len(found) + len(calls) < self._threshold:
                if not self._hear_more():
                    raise shortfall(failures, self._threshold, len(self._sources), "pieces")
                self._order[:0] = [name for name in self._sources if name not in self._order]
                continue
            timeout = self._patience if asked != set(self._order) else None
            if not wait(calls.values(), timeout, FIRST_COMPLETED).done:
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
