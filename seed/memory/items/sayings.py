"""Each saying has its own retention, and an item lasts as long as its newest.

A repeat is an item of its own, merged into the one that stands for it, and expires like any other.
The item that stands for it must then outlast its own episode, which ends `episodes.sooner`
milliseconds before the item does. Being relative, that needs no care when Rest or a wake postpones
the item. It is NULL once the sweep has emptied the episode.
"""

from collections.abc import Iterable
from typing import get_args

from seed.memory.model import Enveloped
from seed.memory.store.database import Transaction, many


def _move(tx: Transaction, n: int, shift: int) -> None:
    """Move an item's expiry, and leave its episode's where it is."""
    tx.run("UPDATE items SET expires = expires + ? WHERE n = ?", shift, n)
    # The episode of a CM-2 object is the envelope itself, so it has to last as long as the item.
    tx.run(
        "UPDATE episodes SET sooner = sooner + ?1 WHERE item = ?2 "
        "AND (SELECT kind FROM items WHERE n = ?2) NOT IN (SELECT value FROM json_each(?3))",
        *(shift, n, many(get_args(Enveloped))),
    )


def outlast(tx: Transaction, n: int, repeat: int) -> None:
    """Keep an item for at least as long as a repeat that is merged into it."""
    (shift,) = tx.column(
        "SELECT b.expires - a.expires FROM items a, items b WHERE a.n = ? AND b.n = ?", n, repeat
    )
    if shift > 0:
        _move(tx, n, shift)


def standing_for(tx: Transaction, numbers: Iterable[int]) -> list[int]:
    """The items that any of these were merged into."""
    return tx.column(
        "SELECT DISTINCT tail FROM items JOIN edges ON head = n AND edges.kind = 'supersedes' "
        "WHERE status = 'merged' AND n IN (SELECT value FROM json_each(?))",
        many(numbers),
    )


def recount(tx: Transaction, numbers: Iterable[int]) -> None:
    """Give these items, and any they were merged into, the expiry of their newest saying."""
    due = set(numbers)
    while due:
        n = due.pop()
        (shift,) = tx.column(
            "SELECT max(coalesce(expires - sooner, 0), (SELECT coalesce(max(b.expires), 0) "
            "FROM edges JOIN items b ON b.n = head WHERE tail = ?1 AND edges.kind = 'supersedes' "
            "AND b.status = 'merged')) - expires FROM items JOIN episodes ON item = n WHERE n = ?1",
            n,
        )
        if shift:
            _move(tx, n, shift)
            due.update(standing_for(tx, [n]))


def renew(tx: Transaction, numbers: list[int], expires: int) -> list[str]:
    """Give items a new expiry, and return their ids. An episode that has expired stays so."""
    listed = many(numbers)
    tx.run(
        "UPDATE episodes SET sooner = iif(expires - sooner > ?1, 0, ?2 - (expires - sooner)) "
        "FROM items WHERE n = item AND sooner > 0 AND n IN (SELECT value FROM json_each(?3))",
        *(tx.horizon, expires, listed),
    )
    ids = tx.column(
        "UPDATE items SET expires = ? WHERE n IN (SELECT value FROM json_each(?)) RETURNING id",
        *(expires, listed),
    )
    recount(tx, standing_for(tx, numbers))
    return ids


def sweep(tx: Transaction) -> int:
    """Empty the episodes that expired before their items, and return how many.

    The entry's id and time stay, so that an import still knows what it has brought.
    """
    emptied = tx.run(
        "UPDATE episodes SET source = '', agent = '', text = NULL, sooner = NULL "
        "WHERE sooner > 0 AND (SELECT expires FROM items WHERE n = item) - sooner <= ?",
        tx.horizon,
    )
    return int(emptied.rowcount)
