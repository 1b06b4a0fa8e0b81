"""Many calls of one method in one message. Each item is answered as its own call would be."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import MAX_BATCH, MAX_BATCH_ANSWER
from seedwire.net import channels, rpc
from seedwire.net.rpc import Method, Q, R

MANY: dict[Method[Any, Any], Method[Any, Any]] = {
    rpc.SUBMIT: rpc.SUBMIT_MANY,
    rpc.STATUS: rpc.STATUS_MANY,
    rpc.DEAL: rpc.DEAL_MANY,
    rpc.INSTALL: rpc.INSTALL_MANY,
    rpc.HANDOVER: rpc.HANDOVER_MANY,
    rpc.PIECES: rpc.PIECES_MANY,
}
"""For each method that has one, the method that takes a batch."""

_FRAME = 4  # bytes before each item: its field's number and its length


def split(method: Method[Q, R], requests: Sequence[Q]) -> Iterator[slice]:
    """The runs of these requests that each fit in one batch."""
    start = size = 0
    for index, request in enumerate(requests):
        more = request.ByteSize() + _FRAME
        if index - start == MAX_BATCH or (size and size + more > MANY[method].limit):
            yield slice(start, index)
            start, size = index, 0
        size += more
    if requests:
        yield slice(start, len(requests))


def check_count(items: Sequence[Q]) -> None:
    if len(items) > MAX_BATCH:
        raise Invalid(f"a batch has at most {MAX_BATCH} items")


def answer(method: Method[Q, R], items: Sequence[Q], serve: Callable[[Q], R]) -> Any:
    """The response to a batch. It ends early if it grows large, and the rest is not served."""
    check_count(items)
    response, size = MANY[method].response(), 0
    for item in items:
        try:
            result = response.results.add(response=serve(item))
        except DeepSeedError as error:
            result = response.results.add(failure=channels.as_failure(error))
        if (size := size + result.ByteSize()) > MAX_BATCH_ANSWER:
            break
    return response


def results(response: Any) -> Iterable[Any]:
    """For each item that a batch's response answers, its own response or its error."""
    for each in response.results:
        yield each.response if each.HasField("response") else channels.from_failure(each.failure)
