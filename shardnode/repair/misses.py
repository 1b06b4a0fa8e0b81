"""What a coordinator remembers of the holders that failed its orders, until the seed next moves."""

from collections.abc import Container, Sequence

from seedwire.v1.holding_pb2 import Holding, Miss


def note_signed(holding: Holding, node: str) -> None:
    for miss in holding.misses:
        if miss.node == node:
            miss.signed_since = True


def note_failed(holding: Holding, node: str, dealer: str | None, now: int) -> None:
    """`dealer` is the one whose sub-share the node says was missing or wrong."""
    miss = Miss(node=node, first_at=now, last_at=now)
    for earlier in [each for each in holding.misses if each.node == node]:
        miss.first_at, miss.blames[:] = earlier.first_at, earlier.blames
        holding.misses.remove(earlier)
    if dealer and dealer not in miss.blames:
        miss.blames.append(dealer)
    holding.misses.insert(0, miss)


def withholders(holding: Holding, at_least: int = 0) -> set[str]:
    """The nodes that failed the last order, and one `at_least` this long before it.

    A signature in between excuses nothing, or a liar could sign whenever another is sure to fail.
    """
    failing = (each for each in holding.misses if not each.signed_since)
    return {each.node for each in failing if each.last_at - each.first_at >= at_least}


def blamed(holding: Holding, holders: Container[str]) -> Sequence[str]:
    """The dealers that the last of these holders to fail has blamed.

    It may be the liar. But then it must go on failing to be heard, and is replaced for that.
    """
    return next((each.blames for each in holding.misses if each.node in holders), ())
