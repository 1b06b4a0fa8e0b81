"""Asking the nodes about many seeds in few round trips.

Questions go out in waves. In a wave each node gets its questions in batches, all at once, and each
question then gathers its own answers, as if it had been asked alone. Whatever a node does not answer
in a batch, as one of release 0.1.0 cannot, it is asked singly.
"""

import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from governance.client.nodes import Nodes
from seedwire.errors import DeepSeedError
from seedwire.limits import MAX_BATCH
from seedwire.net import batching
from seedwire.net.channels import Outdated, Unreachable, unsent
from seedwire.net.fanout import GRACE, Answers
from seedwire.net.rpc import Method, Q, R

WAVE = 8 * MAX_BATCH
"""Questions under way at once. A node must answer them all within one call's time-out."""

_SINGLES = 64  # under way at once at one node, well under what it lets one connection have
_PER_QUESTION = 0.002  # seconds that a node may need for each, on top of the round trip


class _Unbatched(Unreachable):
    """The node is there, but its batch had no answer to this question."""


class Question(ABC, Generic[Q, R]):
    """One request, and what its asker makes of the answers."""

    def __init__(self, request: Q, first: Collection[str] = ()) -> None:
        """If `first` names nodes, the others are asked only after them, and only if need be."""
        self.request, self.first = request, first
        self.answers: Answers[R] = Answers()
        self.calls: dict[str, Future[R]] = {}

    @abstractmethod
    def take(self, answers: Answers[R]) -> bool:
        """Take in the answers so far, and say whether they are enough."""

    def needs_no_others(self) -> bool:
        """Whether the answers of the `first` nodes have settled it."""
        return False


A = TypeVar("A", bound=Question[Any, Any])


def ask_each(
    nodes: Nodes, method: Method[Any, Any], questions: Iterable[A], *, skip_late: bool = False
) -> Iterator[A]:
    """Yields each question, with its answers, once its wave is over. Each must be safe to repeat.

    Once a wave has reached no node the rest fail unsent, since each would wait as long.
    """
    rest, silence = iter(questions), None
    while wave := list(islice(rest, WAVE)):
        if silence:
            for each in wave:
                each.answers = Answers(failed=dict(silence))
        elif not _Wave(nodes, method, wave, skip_late).run():
            silence = wave[0].answers.failed
        for each in wave:
            each.take(each.answers)
            yield each


class _Wave(Generic[Q, R]):
    def __init__(
        self,
        nodes: Nodes,
        method: Method[Q, R],
        questions: Sequence[Question[Q, R]],
        skip_late: bool,
    ) -> None:
        self._nodes, self._method, self._questions = nodes, method, questions
        self._skip_late = skip_late

    def run(self) -> bool:
        """Returns whether any node answered. If the directory changes meanwhile, it asks again."""
        started = time.monotonic()
        self._ask()
        if self._is_heard():
            editions = {
                name: getattr(answer, "edition", b"")
                for each in self._questions
                for name, answer in each.answers.good.items()
            }
            has_changed = self._nodes.catch_up(editions)
        else:
            has_changed = self._nodes.probe_after_failure(started)
        if has_changed:
            self._ask()
        return self._is_heard()

    def _is_heard(self) -> bool:
        return any(each.answers.good or each.answers.refusals for each in self._questions)

    def _ask(self) -> None:
        everyone = list(self._nodes.network.cards)
        names = {q: [n for n in everyone if n in q.first] or everyone for q in self._questions}
        for each in self._questions:
            each.calls = {}
        self._send(names)
        if narrow := [each for each in self._questions if len(names[each]) < len(everyone)]:
            # Not for long: these nodes may hang, while the seed has moved to others.
            self._gather(narrow, time.monotonic() + GRACE + _PER_QUESTION * len(names))
            for each in narrow:
                each.take(each.answers)
            wider = (each for each in narrow if not each.needs_no_others())
            self._send({q: [name for name in everyone if name not in q.calls] for q in wider})
        self._gather(self._questions)

    def _send(self, names: Mapping[Question[Q, R], list[str]]) -> None:
        by_node: defaultdict[str, list[Question[Q, R]]] = defaultdict(list)
        for question, asked in names.items():
            for name in asked:
                by_node[name].append(question)
        batches = [
            (run.start, name, questions[run])
            for name, questions in by_node.items()
            for run in batching.split(self._method, [each.request for each in questions])
        ]
        many, sent = batching.MANY[self._method], []
        # Every node gets its first batch before any gets its second.
        for _, name, batch in sorted(batches, key=lambda each: each[0]):
            if len(batch) == 1:
                batch[0].calls[name] = self._nodes.call(name, self._method, batch[0].request)
            else:
                request = many.request(items=[each.request for each in batch])
                sent.append((name, batch, self._nodes.call(name, many, request)))
        for name, batch, call in sent:
            parts = [each.calls.setdefault(name, Future()) for each in batch]
            call.add_done_callback(partial(_share_out, parts))

    def _gather(self, questions: Sequence[Question[Q, R]], deadline: float | None = None) -> None:
        self._wait(questions, deadline)
        rest, failing = (each for each in questions if _unbatched(each.answers)), set[str]()
        while group := list(islice(rest, _SINGLES)):
            # A far node may turn its batch down only while the near ones are being asked singly.
            while owed := [(each, name) for each in group for name in _unbatched(each.answers)]:
                for each, name in owed:
                    each.calls[name] = (
                        unsent("no answer")  # the others are waited for as usual
                        if name in failing
                        else self._nodes.call(name, self._method, each.request)
                    )
                self._wait(group, deadline and time.monotonic() + GRACE)
            last = group[-1].answers
            failing |= last.failed.keys() - last.refusals.keys() - set(last.left_behind)

    def _wait(self, questions: Sequence[Question[Q, R]], deadline: float | None) -> None:
        for index, each in enumerate(questions):
            each.answers = self._nodes.gatherer.gather(
                each.calls,
                partial(_can_go_on, each),
                skip_late=self._skip_late or index > 0,  # a hung node costs one grace in all
                within=deadline and max(deadline - time.monotonic(), 0),
            )


def _can_go_on(question: Question[Q, R], answers: Answers[R]) -> bool:
    """A node that must be asked singly does not wait for one that hangs."""
    return question.take(answers) or bool(_unbatched(answers))


def _unbatched(answers: Answers[R]) -> list[str]:
    return [name for name, error in answers.failed.items() if isinstance(error, _Unbatched)]


def _share_out(parts: list[Future[Any]], call: Future[Any]) -> None:
    """Give each question its part of a batch's answer."""
    results: Iterator[Any] = iter(())
    missing: DeepSeedError = _Unbatched("no answer")
    try:
        results = iter(batching.results(call.result()))
    except DeepSeedError as error:
        if isinstance(error, Unreachable) and not isinstance(error, Outdated):
            missing = error
    for part in parts:
        if isinstance(result := next(results, missing), DeepSeedError):
            part.set_exception(result)
        else:
            part.set_result(result)
