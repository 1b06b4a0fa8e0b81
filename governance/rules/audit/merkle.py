"""Merkle trees as RFC 6962 defines them: roots, inclusion paths and consistency paths."""

from collections.abc import Callable

from seedwire.crypto.signing import sha256

HASH = 32
EMPTY = sha256(b"")

Subtree = Callable[[int, int], bytes]
"""Given a level and an index: the hash of leaves index·2^level up to (index + 1)·2^level."""


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf)


def _parent(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right)


def _middle(start: int, end: int) -> int:
    """The left part is the largest power of two that leaves something on the right."""
    return start + (1 << (end - start - 1).bit_length() - 1)


def completed_by(leaf: bytes, index: int, subtree: Subtree) -> list[bytes]:
    """The hashes of the full subtrees that end with this leaf, from level 0 up."""
    hashes = [leaf_hash(leaf)]
    while index & 1:
        hashes.append(_parent(subtree(len(hashes) - 1, index - 1), hashes[-1]))
        index >>= 1
    return hashes


def root(size: int, subtree: Subtree) -> bytes:
    return _span(0, size, subtree) if size else EMPTY


def _span(start: int, end: int, subtree: Subtree) -> bytes:
    width = end - start
    if width.bit_count() == 1:
        return subtree(width.bit_length() - 1, start // width)
    middle = _middle(start, end)
    return _parent(_span(start, middle, subtree), _span(middle, end, subtree))


def _descend(
    index: int, size: int, stop: Callable[[int, int], bool]
) -> tuple[tuple[int, int], list[tuple[int, int]]]:
    """Go from the root towards a leaf: the span reached, and those passed by, lowest first."""
    start, end, beside = 0, size, []
    while not stop(start, end):
        middle = _middle(start, end)
        if index < middle:
            beside.append((middle, end))
            end = middle
        else:
            beside.append((start, middle))
            start = middle
    return (start, end), beside[::-1]


def _inclusion_spans(index: int, size: int) -> list[tuple[int, int]]:
    return _descend(index, size, lambda start, end: end - start == 1)[1]


def _consistency_spans(old: int, new: int) -> list[tuple[int, int]]:
    """The first is the old tree's last full subtree. A path omits it if it is the whole old tree."""
    last, beside = _descend(old - 1, new, lambda _, end: end == old)
    return [last, *beside]


def inclusion(index: int, size: int, subtree: Subtree) -> bytes:
    return b"".join(_span(*span, subtree) for span in _inclusion_spans(index, size))


def consistency(old: int, new: int, subtree: Subtree) -> bytes:
    if not 0 < old < new:
        return b""
    spans = _consistency_spans(old, new)
    return b"".join(_span(*span, subtree) for span in (spans if spans[0][0] else spans[1:]))


def _hashes(path: bytes) -> list[bytes]:
    return [path[at : at + HASH] for at in range(0, len(path), HASH)]


def includes(tree_root: bytes, size: int, index: int, hashed_leaf: bytes, path: bytes) -> bool:
    if not 0 <= index < size:
        return False
    spans, reached = _inclusion_spans(index, size), hashed_leaf
    if len(path) != HASH * len(spans):
        return False
    for (start, _), other in zip(spans, _hashes(path), strict=True):
        reached = _parent(other, reached) if start < index else _parent(reached, other)
    return reached == tree_root


def extends(old_root: bytes, old: int, new_root: bytes, new: int, path: bytes) -> bool:
    """Whether the tree of `new` leaves starts with the tree of `old` leaves."""
    if not 0 < old < new:
        return not path and ((old, old_root) in ((new, new_root), (0, EMPTY)))
    spans = _consistency_spans(old, new)
    path = path if spans[0][0] else old_root + path
    if len(path) != HASH * len(spans):
        return False
    before = after = path[:HASH]
    for (start, _), other in zip(spans[1:], _hashes(path[HASH:]), strict=True):
        if start < old:
            before, after = _parent(other, before), _parent(other, after)
        else:
            after = _parent(after, other)
    return (before, after) == (old_root, new_root)
