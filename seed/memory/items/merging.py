"""Repeats merge at once, likenesses become proposals, and contradictions become disputes."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from seed.memory.items import evaluations, ledger, rows, sayings, subjects
from seed.memory.items.ledger import Consolidation
from seed.memory.store.database import NEVER, Row, Transaction, many
from seed.memory.text import differences

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder

POLICY = "deepseed"  # the proposer and approver of what happens by rule
_ALIKE = 0.9  # cosine
_COMPARED = "compared"  # in `meta`: every item up to this number has been compared with the rest
_STEP = 200  # items compared in one transaction, so that going dark never waits for long
_MOST_AWAITED = 5000  # items that a reader waits for: a few seconds' work


def obstacle(tx: Transaction, one: Row, other: Row) -> str | None:
    """What forbids two items to merge, whoever approves."""
    if one["kind"] in rows.ENVELOPED:
        return "identity"
    if not _same_scope(one, other):
        return "scope"
    if other["n"] in rows.rivals(tx, one["n"]):
        return "dispute"
    return differences.between(*_texts(tx, one, other))


def _texts(tx: Transaction, one: Row, other: Row) -> tuple[str, str]:
    return rows.content_of(tx, one["n"]).text, rows.content_of(tx, other["n"]).text


def _same_scope(one: Row, other: Row) -> bool:
    scope = ("kind", "audience", "sensitive", "abstract", "deadline", "speaker")
    return all(one[column] == other[column] for column in scope)


def merge(tx: Transaction, kept: Row, repeats: Sequence[Row]) -> None:
    for row in repeats:
        rows.set_status(tx, row["n"], "merged")
        rows.link(tx, kept["n"], "supersedes", row["n"])
        sayings.outlast(tx, kept["n"], row["n"])
        if row["confirmed"]:
            tx.run("UPDATE items SET confirmed = 1 WHERE n = ?", kept["n"])


def unmerge(tx: Transaction, kept: Row, repeats: Sequence[Row]) -> None:
    """Each repeat takes its retention with it, which may leave the kept item with none."""
    for row in repeats:
        rows.set_status(tx, row["n"], "active")
        tx.run(
            "DELETE FROM edges WHERE tail = ? AND kind = 'supersedes' AND head = ?",
            *(kept["n"], row["n"]),
        )
    sayings.recount(tx, [kept["n"]])


def dispute(tx: Transaction, one: int, other: int) -> None:
    rows.link(tx, one, "contradicts", other)
    rows.link(tx, other, "contradicts", one)
    rows.revise(tx, one, other)


def _proposal(tx: Transaction, kept: Row, repeat: Row, criterion: str) -> Consolidation:
    inputs = {row["id"]: row["revision"] for row in (kept, repeat)}
    return Consolidation(rows.new_id(), "merge", "proposed", inputs, POLICY, tx.now, criterion)


def _active(tx: Transaction, numbers: list[int]) -> list[Row]:
    return tx.rows(
        "SELECT * FROM living WHERE status = 'active' AND n IN (SELECT value FROM json_each(?))",
        many(numbers),
    )


def absorb(tx: Transaction, n: int, agent: str = "", embedder: "Embedder | None" = None) -> int:
    """Compare a new item with the rest. Returns the item that now stands for it."""
    alike = tx.rows(
        "SELECT living.*, (b.digest, b.spine, b.why, b.cue) = (a.digest, a.spine, a.why, a.cue) "
        "AS equal FROM contents a CROSS JOIN contents b ON b.gist = a.gist AND b.item != a.item "
        "CROSS JOIN living ON n = b.item WHERE a.item = ? AND status = 'active' "
        "ORDER BY equal DESC, n LIMIT 20",
        n,
    )
    if not alike and not embedder:
        return n
    (new,) = tx.rows("SELECT * FROM items WHERE n = ?", n)
    if new["kind"] in rows.ENVELOPED:  # two CM-2 objects are two, whatever they say
        return n
    for row in alike:
        if row["equal"] and _same_scope(row, new) and differences.is_repeat(*_texts(tx, row, new)):
            merge(tx, row, [new])
            evaluations.reinforce(tx, [row["n"]], agent)
            record = _proposal(tx, row, new, "equal after normalising")
            done = replace(
                record, stage="applied", approver=POLICY, reviewed=tx.now, applied=tx.now
            )
            ledger.save(tx, done)
            return int(row["n"])
    if new["speaker"]:  # a turn records what was said: it neither disputes nor restates another
        return n

    for row in alike:  # this finds the negation of a text of any length, and `compare` the rest
        if obstacle(tx, row, new) == "negation":
            dispute(tx, row["n"], n)
    similar = [(row["n"], "the same telling words") for row in alike]
    if embedder:
        similar += [(m, f"cosine of {_ALIKE} or more") for m in embedder.alike(tx, n, _ALIKE)]
    for m, criterion in similar:
        pair = _active(tx, [m]) + _active(tx, [n])
        if len(pair) == 2 and not obstacle(tx, *pair):
            ledger.save(tx, _proposal(tx, pair[0], pair[1], criterion))
            break
    return n


def compare(tx: Transaction, n: int) -> None:
    """Note what a new item changes, and dispute what it negates. An import leaves this for later."""
    _compare(tx, n)
    if not _waiting(tx, 1, before=n):
        tx.set_meta(_COMPARED, n)


def catch_up(tx: Transaction, *, patient: bool = False) -> bool:
    """Compare the next few items that wait. Returns whether to call again.

    What a large import leaves takes minutes, so only a `patient` caller works on that.
    """
    waiting = _waiting(tx, _STEP)
    if not waiting:
        return False
    if tx.meta(_COMPARED) is None:
        _drop_unsound_proposals(tx)
        tx.set_meta(_COMPARED, 0)
    (newest,) = tx.column("SELECT max(n) FROM main.items")
    if newest - waiting[0] >= _MOST_AWAITED and not patient:
        return False
    for n in waiting:
        _compare(tx, n)
    tx.set_meta(_COMPARED, waiting[-1])
    return len(waiting) == _STEP


def compare_early(tx: Transaction, numbers: list[int]) -> None:
    """Compare those of these items that still wait, ahead of their turn."""
    for n in tx.column(
        "SELECT value FROM json_each(?) j WHERE value > ? "
        "AND NOT EXISTS (SELECT 1 FROM subjects WHERE item = j.value) ORDER BY value",
        *(many(numbers), tx.meta(_COMPARED) or 0),
    ):
        _compare(tx, n)


def _waiting(tx: Transaction, most: int, before: int = NEVER) -> list[int]:
    return tx.column(
        "SELECT n FROM main.items WHERE n > coalesce((SELECT value FROM main.meta WHERE name = ?), 0) "
        "AND n < ? ORDER BY n LIMIT ?",
        *(_COMPARED, before, most),
    )


def _compare(tx: Transaction, n: int) -> None:
    for row in subjects.note(tx, n):
        pair = _active(tx, [row["n"], n])
        if len(pair) == 2 and _same_scope(*pair) and row["n"] not in rows.rivals(tx, n):
            dispute(tx, row["n"], n)


def _drop_unsound_proposals(tx: Transaction) -> None:
    """Earlier versions did not look at signs and units, and proposed "A+" with "A-"."""
    for document in tx.column(
        "SELECT record FROM consolidations WHERE record ->> 'operation' = 'merge' "
        "AND record ->> 'stage' IN ('proposed', 'approved')"
    ):
        record = Consolidation(**json.loads(document))
        found = [
            row for id in record.inputs for row in tx.rows("SELECT * FROM items WHERE id = ?", id)
        ]
        if any(differences.between(*_texts(tx, found[0], row)) for row in found[1:]):
            ledger.save(tx, replace(record, stage="stale"))
