"""Erasure, which follows everything that was derived, and the sweep of what has expired."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence

from seed.memory import limits
from seed.memory.items import index, rows, sayings
from seed.memory.model import Forgotten
from seed.memory.store.database import NEVER, RESTORED, Transaction, many
from seed.memory.text import words
from seedwire.errors import Erased, Invalid

# A tombstone that waits for a dormant store is a hash of a text or a source, so it could confirm a
# guess. It is kept only until that store has been woken or erased.
WAITING = "waiting:"
_SHORTEST_QUOTE = 8  # characters; anything shorter turns up by chance


def waiting(digest: bytes) -> str:
    return WAITING + digest.hex()


def cascade(tx: Transaction, numbers: Iterable[int]) -> list[int]:
    """The items, what came from them, their other revisions, and their repeats in any scope.

    The two sides of a settled dispute are not revisions of each other.
    """
    return tx.column(
        """
        WITH RECURSIVE doomed (n) AS (
            SELECT value FROM json_each(?)
            UNION SELECT tail FROM doomed JOIN edges ON head = n AND kind = 'came_from'
            UNION SELECT iif(tail = n, head, tail) FROM doomed
                JOIN edges e ON (tail = n OR head = n) AND kind = 'supersedes'
                WHERE NOT EXISTS (
                    SELECT 1 FROM edges WHERE tail = e.tail AND kind = 'contradicts'
                    AND head = e.head)
            UNION SELECT (SELECT min(item) FROM contents WHERE digest = a.digest AND item > n)
                FROM doomed JOIN contents a ON a.item = n
            UNION SELECT (SELECT min(item) FROM contents WHERE digest = a.digest)
                FROM doomed JOIN contents a ON a.item = n
        ) SELECT n FROM doomed WHERE n IS NOT NULL ORDER BY n
        """,
        many(numbers),
    )


def forget(tx: Transaction, ids: Sequence[str], source: str | None, *, dry_run: bool) -> Forgotten:
    if not ids and source is None:
        raise Invalid("name the items to forget, or their source")
    numbers, graves, is_any_gone = [], [], False
    for id in ids:
        try:
            # An item that has expired but is not swept yet can still be forgotten by its whole id.
            whole = tx.row("SELECT n FROM items WHERE id = ?", rows.prefix(id, "item")[0])
            numbers.append((whole or rows.find(tx, id))["n"])
        except Erased:
            is_any_gone = True
        except Invalid:
            if not (tx.state.dormant and rows.ID.fullmatch(id)):
                raise
            graves.append(id)
    if source is not None:
        limits.text(source, "source", limits.LINE, required=True)
        numbers += tx.column("SELECT item FROM episodes WHERE source = ?", source)
        numbers += [n for n, file in restored(tx) if file == source]
        if tx.state.dormant:
            graves.append(waiting(words.fingerprint("source", source)))

    doomed = cascade(tx, numbers)
    gone = tuple(rows.load(tx, n) for n in doomed)
    # What has expired or was forgotten before is no longer here, and may be in any copy.
    oldest = 0 if is_any_gone or not gone else min(item.created for item in gone)
    report = Forgotten(
        tuple(item for item in gone if item.expires > tx.now),
        tuple(_consolidations(tx, many(doomed))),
        # Whatever its expiry: Rest or a renewal may have kept a seed without this host knowing.
        tuple(copy for copy in tx.state.copies if copy.dormant or copy.taken >= oldest),
        _quotes(tx, many(doomed)),
    )
    if not dry_run:
        if tx.state.dormant:
            graves += [waiting(words.digest(item.text)) for item in gone]
        bury(tx, graves)
        erase(tx, doomed)
        tx.rewrite = bool(tx.meta("traces"))
    return report


def _consolidations(tx: Transaction, numbers: str) -> list[str]:
    return tx.column(
        "SELECT DISTINCT consolidation FROM involved JOIN items ON id = item "
        "WHERE n IN (SELECT value FROM json_each(?))",
        numbers,
    )


def _quotes(tx: Transaction, numbers: str) -> tuple[tuple[str, str], ...]:
    """The frameworks' records that quote items or their evidence. A cut would break the thread."""
    texts = tx.column(
        "SELECT text FROM contents WHERE item IN (SELECT value FROM json_each(?1)) "
        "UNION SELECT text FROM episodes WHERE item IN (SELECT value FROM json_each(?1))",
        numbers,
    )
    quotes = {
        form.encode()
        for text in texts
        if text and len(text) >= _SHORTEST_QUOTE
        for form in (text, json.dumps(text, ensure_ascii=False)[1:-1])
    }
    found = {
        (space, scope)
        for space, scope, value in tx.run("SELECT space, scope, value FROM living_records")
        if any(quote in value for quote in quotes)
    }
    return tuple(sorted(found))


def note_restored(tx: Transaction, source: str, id: str) -> None:
    tx.run(
        "INSERT OR IGNORE INTO records VALUES (?, ?, ?, ?4, ?4, ?5, ?5, x'')",
        *(RESTORED, id, source, tx.now, NEVER),
    )


def restored(tx: Transaction) -> list[tuple[int, str]]:
    """Each item that came in an export, with the source that names that export."""
    return tx.rows(
        "SELECT n, key FROM main.records JOIN main.items ON id = scope WHERE space = ?", RESTORED
    )


def buried(tx: Transaction, id: str) -> bool:
    return bool(tx.row("SELECT 1 FROM tombstones WHERE id = ?", id))


def bury(tx: Transaction, ids: Iterable[str]) -> None:
    tx.run("INSERT OR REPLACE INTO tombstones SELECT value, ? FROM json_each(?)", tx.now, many(ids))


def erase(tx: Transaction, numbers: list[int]) -> None:
    """Delete items, leaving tombstones for them and for the imported entries behind them."""
    rows = tx.rows(
        "SELECT items.id, episodes.id FROM items JOIN episodes ON item = n "
        "WHERE n IN (SELECT value FROM json_each(?))",
        many(numbers),
    )
    bury(tx, (id for row in rows for id in row if id))
    _drop_shared_evidence(tx, many(numbers))
    delete(tx, numbers)


def _drop_shared_evidence(tx: Transaction, numbers: str) -> None:
    """One sentence can be the evidence of two claims, and the one that stays must not quote it."""
    doomed = tx.rows(
        "SELECT source, at, text FROM episodes WHERE text != '' "
        "AND item IN (SELECT value FROM json_each(?))",
        numbers,
    )
    quotes = defaultdict(list)
    for source, at, text in doomed:
        quotes[source, at].append(text)
    for n, source, at, text in tx.rows(
        "SELECT item, source, at, text FROM episodes CROSS JOIN items ON n = item "
        "WHERE at IN (SELECT value FROM json_each(?)) AND text != '' "
        "AND kind IN ('claim', 'goal', 'hearsay') AND item NOT IN (SELECT value FROM json_each(?))",
        *(many({at for _, at in quotes}), numbers),
    ):
        if any(quote in text or text in quote for quote in quotes.get((source, at), ())):
            tx.run("UPDATE episodes SET text = NULL WHERE item = ?", n)


def delete(tx: Transaction, numbers: list[int]) -> None:
    """Delete items with no tombstone, so that they can be taken in again."""
    if not numbers:
        return
    listed = many(numbers)
    tx.run(
        "DELETE FROM consolidations WHERE id IN (SELECT value FROM json_each(?))",
        many(_consolidations(tx, listed)),
    )
    tx.run(
        "DELETE FROM records WHERE space = ? AND scope IN "
        "(SELECT id FROM items WHERE n IN (SELECT value FROM json_each(?)))",
        *(RESTORED, listed),
    )
    index.remove(tx, numbers)
    tx.run("DELETE FROM items WHERE n IN (SELECT value FROM json_each(?))", listed)
    note_traces(tx)


def note_traces(tx: Transaction) -> None:
    """Deleted bytes can stay in SQLite's pages, so the file is due to be rewritten."""
    tx.set_meta("traces", 1)


def drop_waiting(tx: Transaction) -> None:
    if tx.run("DELETE FROM tombstones WHERE id GLOB ?", WAITING + "*").rowcount:
        note_traces(tx)


def sweep(tx: Transaction) -> int:
    """Delete what has expired. Returns how many items, episodes and records that was."""
    expired = tx.column(
        "SELECT n FROM items WHERE expires <= ? OR deadline <= ?", tx.horizon, tx.now
    )
    delete(tx, expired)
    records = tx.run(
        "DELETE FROM records WHERE (expires <= ? OR deadline <= ?) AND space != ?",
        *(tx.horizon, tx.now, RESTORED),
    )
    count: int = len(expired) + sayings.sweep(tx) + records.rowcount
    if count:
        note_traces(tx)
    if not tx.state.dormant:
        drop_waiting(tx)
    tx.rewrite = bool(tx.meta("traces"))
    return count
