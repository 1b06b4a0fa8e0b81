"""The drift alarm: the caller's context has moved on, yet recall keeps giving the same items."""

import json
import zlib
from collections.abc import Collection

from seed.memory.items import evaluations, index
from seed.memory.store.database import Transaction, many

_SAME_HITS = 0.8
_SAME_CONTEXT = 0.3
_REPEATS = 2  # once may be chance


def _overlap(one: Collection[int], other: Collection[int]) -> float:
    return len(set(one) & set(other)) / max(len({*one, *other}), 1)


def watch(tx: Transaction, agent: str, context: str, hits: list[int]) -> bool:
    """Compare a recall with the first that gave these hits. Returns whether the flag is up."""
    frame = tx.row("SELECT * FROM frames WHERE agent = ?", agent)
    if frame and frame["repeats"] >= _REPEATS:
        return True
    if not context or not hits:
        return False
    # Twelve bits a word are enough to compare contexts, and too few to say what they were.
    sketch = {zlib.crc32(word.folded.encode()) & 0xFFF for word in index.asked(context)}
    if not frame or _overlap(hits, json.loads(frame["hits"])) < _SAME_HITS:
        tx.run(
            "INSERT OR REPLACE INTO frames VALUES (?, ?, ?, (SELECT max(n) FROM items), 0)",
            *(agent, many(sorted(sketch)), many(hits)),
        )
    elif _overlap(sketch, json.loads(frame["context"])) < _SAME_CONTEXT:
        tx.run("UPDATE frames SET repeats = repeats + 1 WHERE agent = ?", agent)
        return bool(frame["repeats"] + 1 >= _REPEATS)
    return False


def raised(tx: Transaction) -> list[str]:
    """The agents whose flag is up."""
    return tx.column("SELECT agent FROM frames WHERE repeats >= ?", _REPEATS)


def reset(tx: Transaction, agent: str) -> tuple[list[int], int | None]:
    """Lower the flag and cool the stale items. Returns them, and the newest item of their day."""
    frame = tx.row("DELETE FROM frames WHERE agent = ? RETURNING hits, newest", agent)
    if not frame:
        return [], None
    stale = json.loads(frame["hits"])
    evaluations.cool(tx, stale, agent)
    return stale, frame["newest"]
