"""What a coordinator remembers of the holders that failed its orders, until the seed next moves."""

from collections import Counter
from collections.abc import Container

from seedwire.v1.holding_pb2 import Holding, Miss


def note_signed(holding: Holding, node: str) -> None:
    for miss in holding.misses:
        if miss.node == node:
            miss.ClearField("first_at")


def note_failed(holding: Holding, node: str, blamed: str | None, now: int) -> None:
    """`blamed` is the dealer whose sub-share the node says was missing or wrong."""
    miss = Miss(node=node, first_at=now)
    for earlier in [each for each in holding.misses if each.node == node]:
        miss.MergeFrom(earlier)
        holding.misses.remove(earlier)
    miss.last_at = now
    if blamed and blamed not in miss.blames:
        miss.blames.append(blamed)
    holding.misses.insert(0, miss)


def withholders(holding: Holding, at_least: int = 0) -> set[str]:
    """The nodes that failed the last order, and every order over a span of `at_least`."""
    failing = (each for each in holding.misses if each.HasField("first_at"))
    return {each.node for each in failing if each.last_at - each.first_at >= at_least}


def blame(holding: Holding, holders: Container[str]) -> Counter[str]:
    """How many of these holders blame each dealer. Either side may be the liar."""
    return Counter(name for each in holding.misses if each.node in holders for name in each.blames)
