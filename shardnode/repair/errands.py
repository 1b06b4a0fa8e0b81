"""Running many moves in step, so that they share their calls and their commits.

An *errand* is one seed's work, written as a generator: it has `yield from ask(...)` where it calls
peers, and `yield from write(...)` where it changes the database. `together` sends what its errands
ask of one peer as one batch, and makes their writes one transaction. An errand goes on only when
its own answer has come, or its write is durable, so it behaves as it would `alone`.
"""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from seedwire.errors import DeepSeedError, Unavailable
from seedwire.net import batching
from seedwire.net.channels import Outdated, Unreachable
from seedwire.net.rpc import Method, Q, R
from shardnode.custody.record import OpenRecord, open_record
from shardnode.state.core import Core

T = TypeVar("T")
Handlers = dict[Method[Any, Any], Callable[[str, Any], Any]]


@dataclass(frozen=True, repr=False)
class _Call:
    peer: str
    method: Method[Any, Any]
    request: Any
    timeout: float
    outcome: Future[Any] = field(default_factory=Future)


@dataclass(frozen=True, repr=False)
class _Write:
    seed_id: bytes
    change: Callable[[OpenRecord], Any]
    essential: bool
    outcome: Future[Any] = field(default_factory=Future)


Errand = Generator[list[_Call] | _Write, None, T]


def ask(
    peers: Iterable[str], method: Method[Q, R], request: Q, timeout: float | None = None
) -> Errand[dict[str, Future[R]]]:
    """Call these peers at once. Every call that it returns has ended."""
    calls = [_Call(peer, method, request, timeout or method.timeout) for peer in peers]
    yield calls
    return {call.peer: call.outcome for call in calls}


def write(
    seed_id: bytes, change: Callable[[OpenRecord], T], *, essential: bool = False
) -> Errand[T]:
    """Change a seed's record durably. `change` may run a second time, after a rollback."""
    step = _Write(seed_id, change, essential)
    yield step
    result: T = step.outcome.result()
    return result


def alone(core: Core, errand: Errand[T]) -> T:
    return together(core, [errand])[0].result()


def together(core: Core, errands: Sequence[Errand[T]]) -> list[Future[T]]:
    """The outcome of each. A DeepSeedError ends only its own errand."""
    outcomes: dict[Errand[T], Future[T]] = {errand: Future() for errand in errands}
    waiting: dict[Errand[T], list[_Call] | _Write] = {}
    with ExitStack() as stack:
        for errand in errands:
            stack.callback(errand.close)  # so that each cleans up after another's fault
        ready = errands
        while ready:
            for errand in ready:
                waiting.pop(errand, None)
                try:
                    waiting[errand] = next(errand)
                except StopIteration as end:
                    outcomes[errand].set_result(end.value)
                except DeepSeedError as error:
                    outcomes[errand].set_exception(error)
            # Calls go first, so that more errands catch up with a commit.
            calling = {errand: step for errand, step in waiting.items() if isinstance(step, list)}
            if calling:
                _exchange(core, [call for calls in calling.values() for call in calls])
            elif waiting:
                _commit(core, [step for step in waiting.values() if isinstance(step, _Write)])
            ready = list(calling or waiting)
    return list(outcomes.values())


def served(core: Core, method: Method[Q, R], serve: Callable[[str, Q], Errand[R]]) -> Handlers:
    """For a peer's method, and for its batches, whose items are served together."""

    def many(peer: str, batch: Any) -> Any:
        batching.check_count(batch.items)
        outcomes = iter(together(core, [serve(peer, item) for item in batch.items]))
        return batching.answer(method, batch.items, lambda _: next(outcomes).result())

    return {method: lambda peer, one: alone(core, serve(peer, one)), batching.MANY[method]: many}


def _commit(core: Core, writes: Sequence[_Write]) -> None:
    """One refusal rolls all back, since it may have written. Then each gets its own transaction."""
    results = []
    try:
        with core.db.writing(essential=all(step.essential for step in writes)):
            for step in writes:
                with open_record(core, step.seed_id) as record:
                    result = step.change(record)
                results.append(result)
    except DeepSeedError as error:
        # A commit that reports a fault may have happened all the same, so it is never repeated.
        may_repeat = len(writes) > 1 and len(results) < len(writes)
        for step in writes:
            if may_repeat:
                _commit(core, [step])
            else:
                step.outcome.set_exception(error)
    else:
        for step, result in zip(writes, results, strict=True):
            step.outcome.set_result(result)


def _exchange(core: Core, calls: Iterable[_Call]) -> None:
    """A peer gets one message of a method at a time, or moves could take up all of its workers."""
    queues: dict[tuple[str, str], list[_Call]] = defaultdict(list)
    # This node's own come last: it serves them in this thread, while the peers work on theirs.
    for call in sorted(calls, key=lambda each: each.peer == core.name):
        queues[call.peer, call.method.name].append(call)
    outdated: set[str] = set()
    while busy := [queue for queue in queues.values() if queue]:
        parts = [queue[: 1 if queue[0].peer in outdated else _fitting(queue)] for queue in busy]
        for queue, part, sent in [(q, p, _send(core, p)) for q, p in zip(busy, parts, strict=True)]:
            try:
                answers = batching.results(sent.result()) if len(part) > 1 else [sent.result()]
            except DeepSeedError as error:
                if len(part) > 1 and isinstance(error, Outdated):
                    outdated.add(part[0].peer)
                    continue
                if isinstance(error, Unreachable):
                    part = list(queue)  # or a peer that hangs would be waited for again and again
                answers = [error] * len(part)
            _settle(part, answers)
            del queue[: len(part)]


def _fitting(queue: Sequence[_Call]) -> int:
    return len(queue[next(batching.split(queue[0].method, [call.request for call in queue]))])


def _send(core: Core, part: Sequence[_Call]) -> Future[Any]:
    first = part[0]
    if len(part) == 1:
        return core.call(first.peer, first.method, first.request, first.timeout)
    many = batching.MANY[first.method]
    request = many.request(items=[call.request for call in part])
    return core.call(first.peer, many, request, 2 * max(call.timeout for call in part))


def _settle(part: Sequence[_Call], answers: Iterable[Any]) -> None:
    """What a large answer had no room for fails, which bounds our memory. It is retried alone."""
    given = iter(answers)
    for call in part:
        said = next(given, None)
        if said is None or isinstance(said, DeepSeedError):
            call.outcome.set_exception(said or Unavailable("the peer's answer ended early"))
        else:
            call.outcome.set_result(said)
