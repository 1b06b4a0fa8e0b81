"""Puts the in-process world's nodes at a distance from one client, on a clock that only waits move."""

import heapq
import itertools
import math
from collections import Counter
from concurrent.futures import ALL_COMPLETED, FIRST_COMPLETED, Future, wait
from types import SimpleNamespace

from conformance.simulation.world import Wire
from governance.client import batches
from seed import Vault
from seed.custody import wake
from seed.holders import download, upload
from seedwire.net import fanout
from seedwire.net.channels import Unreachable

_HANDSHAKES = 3  # round trips: TCP, TLS and HTTP/2


class Distant(Wire):
    """`trips` has some nodes' round trips in seconds, or infinity for one that hangs.

    All calls share one line each way, of `up` and `down` Mbit/s.
    """

    def __init__(self, world, monkeypatch, trips=(), *, up=math.inf, down=math.inf):
        super().__init__(world)
        self.trips = dict.fromkeys(world.nodes, 0.1) | dict(trips)
        self.now, self.sent, self.received = 0.0, 0, 0
        self.calls, self.most_open = Counter(), 0
        self._rates, self._free_at = (up * 125_000, down * 125_000), [0.0, 0.0]
        self._connected_at, self._due, self._order = {}, [], itertools.count()
        for module in (batches, fanout, upload, download, wake):
            monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: self.now))
        for module in (fanout, upload, download):
            monkeypatch.setattr(module, "wait", self._wait)

    def open(self, home):
        return Vault(home, clock=self._world.clock, transport=self)

    def call(self, card, method, request, timeout=None):
        result, trip = Future(), self.trips[card.node]
        ends, outcome = self.now + (timeout or method.timeout), Unreachable("no answer")
        self.calls[method.name] += 1
        if trip < math.inf:
            self.sent += request.ByteSize()
            ready = self._connected_at.setdefault(card.node, self.now + _HANDSHAKES * trip)
            answer = super().call(card, method, request)
            size = 0 if answer.exception() else answer.result().ByteSize()
            self.received += size
            at = max(self._carry(1, size, self._carry(0, request.ByteSize(), self.now)), ready)
            if at + trip < ends:
                ends, outcome = at + trip, answer.exception() or answer.result()
        heapq.heappush(self._due, (ends, next(self._order), result, outcome))
        self.most_open = max(self.most_open, len(self._due))
        return result

    def _carry(self, way, size, start):
        self._free_at[way] = max(self._free_at[way], start) + size / self._rates[way]
        return self._free_at[way]

    def _wait(self, calls, timeout=None, return_when=ALL_COMPLETED):
        calls, ends = list(calls), math.inf if timeout is None else self.now + max(timeout, 1e-6)
        is_over = any if return_when == FIRST_COMPLETED else all
        while not is_over(call.done() for call in calls):
            if not self._due or self._due[0][0] > ends:
                assert ends < math.inf, "it would wait for ever"
                self.now = ends
                break
            self._answer_next()
        return wait(calls, 0)

    def _answer_next(self):
        self.now, _, call, outcome = heapq.heappop(self._due)
        (call.set_exception if isinstance(outcome, Exception) else call.set_result)(outcome)

    def idle(self):
        """Until every call has ended."""
        while self._due:
            self._answer_next()
