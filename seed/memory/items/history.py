"""Which item took the place of which, and when.

An item holds from when it was said until the first item that supersedes it was said. A repeat can
supersede too, and the item that it was merged into then stands in its place.
"""

from collections.abc import Iterable

from seed.memory.items import rows, sayings
from seed.memory.model import Revision
from seed.memory.store.database import Row, Transaction, many


def standing(tx: Transaction, n: int) -> int:
    """The item itself or, for a repeat, the one that it was merged into."""
    seen = {n}
    while (kept := sayings.standing_for(tx, [n])) and kept[0] not in seen:
        n = kept[0]
        seen.add(n)
    return n


def successors(tx: Transaction, n: int) -> list[Row]:
    """What directly superseded an item: each one's `n` and `at`, the first said first."""
    return tx.rows(
        "SELECT n, at FROM edges JOIN living ON n = tail JOIN episodes ON item = n "
        "WHERE head = ? AND edges.kind = 'supersedes' ORDER BY at, n",
        n,
    )


def line_after(tx: Transaction, n: int) -> list[int]:
    """All that superseded an item, however indirectly."""
    return tx.column(
        "WITH RECURSIVE later (n) AS (SELECT ?1 UNION SELECT tail FROM later "
        "JOIN edges ON head = n AND kind = 'supersedes') SELECT n FROM later WHERE n != ?1",
        n,
    )


def revisions(tx: Transaction, n: int) -> list[Revision]:
    """All that an item superseded or was superseded by, however indirectly. The current is last."""
    found = tx.rows(
        """
        WITH RECURSIVE family (n) AS (
            SELECT ? UNION SELECT tail FROM family JOIN edges ON head = n AND kind = 'supersedes'
            UNION SELECT head FROM family JOIN edges ON tail = n AND kind = 'supersedes'
        ) SELECT n, status, at, iif(expires - sooner > ?, agent, '') AS agent
        FROM family JOIN living USING (n) JOIN episodes ON item = n
        WHERE status != 'merged' ORDER BY status = 'active', at, n
        """,
        *(n, tx.horizon),
    )
    history = []
    for row in found:
        ended = successors(tx, row["n"]) if row["status"] == "superseded" else []
        until = max(ended[0]["at"], row["at"]) if ended else None
        history.append(Revision(rows.load(tx, row["n"]), row["at"], until, row["agent"]))
    return history


def is_vouched_for(tx: Transaction, n: int) -> bool:
    """Whether a person confirmed the item, a repeat of it, or its twin in another scope."""
    return bool(
        tx.row(
            "SELECT 1 FROM living WHERE confirmed AND (n IN (SELECT value FROM json_each(?))) "
            "UNION ALL SELECT 1 FROM contents a JOIN contents b ON b.digest = a.digest "
            "JOIN living ON n = b.item WHERE a.item = ? AND confirmed AND status = 'active'",
            *(many(rows.with_repeats(tx, n)), n),
        )
    )


def held_at(tx: Transaction, n: int, when: int) -> bool:
    """Whether a superseded item had yet to be superseded."""
    ended = successors(tx, n)
    return bool(ended) and ended[0]["at"] > when


def replacements(tx: Transaction, numbers: Iterable[int]) -> dict[int, int]:
    """For those of these items that an agent replaced, the item that did it."""
    replaced = tx.rows(
        """
        SELECT old.n, new.n FROM json_each(?) j CROSS JOIN living old ON old.n = j.value
        CROSS JOIN involved ON item = old.id CROSS JOIN consolidations c ON c.id = consolidation
        CROSS JOIN living new ON new.id = record ->> 'output'
        WHERE old.status = 'superseded' AND new.n != old.n
            AND record ->> 'operation' = 'replacement' AND record ->> 'stage' = 'applied'
        """,
        many(numbers),
    )
    return {old: standing(tx, new) for old, new in replaced}
