"""Where a seed's shards may lie, so that no one power can open or destroy it."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Node

_POWERS = ("regime", "jurisdiction", "operator")
_SEARCH_STEPS = 20_000  # a roster that hides its placements deeper than this counts as having none


def entropy(nodes: Iterable[Node], holders: int) -> float:
    """Shannon entropy of the nodes' legal regimes, over that of `holders` different regimes."""
    counts = Counter(node.regime for node in nodes).values()
    total = sum(counts)
    return sum(count / total * math.log(total / count) for count in counts) / math.log(holders)


def reaches(value: float, floor: float) -> bool:
    return value >= floor - 1e-9  # so that rounding cannot fail a floor of exactly 1


def concentration(nodes: Sequence[Node], threshold: int, holders: int) -> str | None:
    """What holds too many of these nodes, in words, if anything does."""
    limit = min(threshold, holders - threshold + 1)
    for power in _POWERS:
        for name, count in Counter(getattr(node, power) for node in nodes).items():
            if count >= limit:
                harm = "open" if count >= threshold else "destroy"
                return f"the {power} {name} would hold {count} shards, enough to {harm} a seed"
    return None


def check(nodes: Sequence[Node], threshold: int, floor: float) -> None:
    if problem := concentration(nodes, threshold, len(nodes)):
        raise Invalid(problem)
    spread = entropy(nodes, len(nodes))
    if not reaches(spread, floor):
        raise Invalid(f"the holders' entropy is {spread:.3f}, under the floor of {floor:g}")


def choose(
    candidates: Sequence[Node],
    threshold: int,
    holders: int,
    floor: float,
    keep: Sequence[Node] = (),
    count: int | None = None,
) -> list[Node] | None:
    """`keep`, filled up to a sound placement. Unused regimes go first, then the order given.

    With a `count`, only so many of the holders' places are filled.
    """
    count = count or holders
    steps = _extensions(list(keep), list(candidates), threshold, holders, count)
    found = islice(steps, _SEARCH_STEPS)
    return next(
        (each for each in found if len(each) == count and reaches(entropy(each, holders), floor)),
        None,
    )


def _extensions(
    chosen: list[Node], candidates: list[Node], threshold: int, holders: int, count: int
) -> Iterator[list[Node]]:
    yield chosen
    used = Counter(node.regime for node in chosen)
    candidates = sorted(candidates, key=lambda node: used[node.regime])
    while candidates and len(chosen) < count <= len(chosen) + len(candidates):
        extended = [*chosen, candidates.pop(0)]
        if concentration(extended, threshold, holders) is None:
            yield from _extensions(extended, candidates, threshold, holders, count)


def best_entropy(nodes: Iterable[Node], holders: int) -> float:
    """The highest live entropy that a seed could have if only these nodes answered."""
    seen: Counter[str] = Counter()
    ranked = []
    for node in nodes:
        seen[node.regime] += 1
        ranked.append((seen[node.regime], node))
    ranked.sort(key=lambda pair: pair[0])
    return entropy((node for _, node in ranked[:holders]), holders)


def outages_survived(nodes: Sequence[Node], threshold: int, holders: int, floor: float) -> int:
    """How many of these holders may fail, whichever they are, with the seed still able to wake."""
    survived, left = 0, list(nodes)
    while len(left) > threshold:
        # The worst loss is from the smallest regime: it leaves the rest most lopsided.
        sizes = Counter(node.regime for node in left)
        left.remove(min(left, key=lambda node: sizes[node.regime]))
        if not reaches(entropy(left, holders), floor):
            break
        survived += 1
    return survived
