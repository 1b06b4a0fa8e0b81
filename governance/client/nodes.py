"""A client's line to the nodes of one network. It keeps its copy of the directory fresh."""

import threading
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from governance.rules.network.directory import Network
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.net.channels import unsent
from seedwire.net.fanout import GRACE, Answers, Gatherer
from seedwire.net.rpc import Method, Q, R, Transport
from seedwire.v1.charter_pb2 import Directory
from seedwire.v1.node_pb2 import DescribeRequest

_QUICK_FAILURE = 4  # seconds; a stale pin fails at once, and a dead link only at a time-out


class Nodes:
    def __init__(
        self,
        network: Network,
        transport: Transport,
        on_update: Callable[[Network], None] | None = None,
    ) -> None:
        self.network = network
        self.transport = transport
        self.gatherer = Gatherer()
        self._on_update = on_update
        self._editions_read: set[bytes] = set()
        self._ahead: dict[object, dict[str, Future[Any]]] = {}

    @property
    def most(self) -> int:
        """So many nodes that, whichever they are, t holders of any seed are among them."""
        body = self.network.charter.body
        return len(self.network.cards) - (body.holders - body.threshold)

    def call(
        self, name: str, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        if card := self.network.cards.get(name):
            return self.transport.call(card, method, request, timeout)
        return unsent("no longer in the charter")

    @contextmanager
    def asking_ahead(self, method: Method[Q, R], request: Q) -> Iterator[None]:
        """Ask all nodes now, so that the round trip overlaps with other work.

        Within the block, this thread's `ask` of the very same request gets these answers.
        """
        if (key := self._key(method, request)) in self._ahead:
            yield
            return
        self._ahead[key] = {name: self.call(name, method, request) for name in self.network.cards}
        try:
            yield
        finally:
            del self._ahead[key]

    def _key(self, method: Method[Q, R], request: Q) -> object:
        return threading.get_ident(), self.network.edition, method, request.SerializeToString()

    def ask(
        self,
        method: Method[Q, R],
        request: Q,
        enough: Callable[[Answers[R]], bool] | None = None,
        names: Iterable[str] | None = None,
        *,
        grace: float = GRACE,
        skip_late: bool = False,
        within: float | None = None,
    ) -> Answers[R]:
        """Ask all nodes, or the named ones. The call must be safe to repeat.

        With `within` it waits at most so many seconds, and leaves the directory as it is.
        """
        chosen = None if names is None else list(names)

        def once() -> Answers[R]:
            ahead = self._ahead.get(self._key(method, request), {}) if self._ahead else {}
            calls = {
                name: ahead.get(name) or self.call(name, method, request)
                for name in chosen or self.network.cards
            }
            is_enough = enough or (lambda so_far: len(so_far.good) >= self.most)
            return self.gatherer.gather(
                calls, is_enough, grace=grace, skip_late=skip_late, within=within
            )

        started = time.monotonic()
        answers = once()
        if within is not None:
            return answers
        if answers.good or answers.refusals:
            editions = {n: getattr(each, "edition", b"") for n, each in answers.good.items()}
            changed = self.catch_up(editions)
        else:
            changed = self.probe_after_failure(started)
        if changed:
            answers = once()
        return answers

    def catch_up(self, editions: Mapping[str, bytes]) -> bool:
        """Trade directories with nodes whose edition differs. Returns whether ours changed."""
        before = self.network
        for name, edition in editions.items():
            if edition and edition != self.network.edition and edition not in self._editions_read:
                call = self.call(name, rpc.DESCRIBE, DescribeRequest(directory=self.network.offer))
                # With no more than the grace, or a node could hang us by claiming news each time.
                for answer in self.gatherer.gather({name: call}, lambda _: True).good.values():
                    self._editions_read.add(edition)
                    self.learn(answer.directory)
        return self.network is not before

    def refresh(self) -> bool:
        """Fetch the directory, even if no pinned certificate holds any more. False if none answers."""
        answers = self.ask(rpc.DESCRIBE, DescribeRequest())
        for answer in answers.good.values():
            self.learn(answer.directory)
        return bool(answers.good) or self.probe()

    def probe_after_failure(self, started: float) -> bool:
        """For calls that began at this reading of `time.monotonic`, and that no node answered."""
        return time.monotonic() - started < _QUICK_FAILURE and self.probe()

    def probe(self, names: Container[str] | None = None) -> bool:
        """Every node may have rotated its card since we last called. True if one had.

        Nodes that rotated together may not know each other's new cards yet.
        """
        before = self.network
        for name, card in before.cards.items():
            if self.network.cards.get(name) == card and (names is None or name in names):
                with suppress(DeepSeedError):
                    self.learn(self.transport.probe(card.address))
        return self.network is not before

    def learn(self, directory: Directory, *, across_fork: bool = False) -> bool:
        """Take what is newer. `across_fork` is only for a directory that the user has chosen."""
        other_side = self.network.other_side(directory) if across_fork else None
        updated = other_side or self.network.updated(directory)
        if updated is self.network:
            return False
        self.network = updated
        if self._on_update:
            self._on_update(updated)
        return True
