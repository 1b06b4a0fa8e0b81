"""Repeats merge at once, likenesses become proposals, and contradictions become disputes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from seed.memory.items import evaluations, ledger, rows, sayings, words
from seed.memory.items.ledger import Consolidation
from seed.memory.store.database import Row, Transaction, many

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder

POLICY = "deepseed"  # the proposer and approver of what happens by rule
_ALIKE = 0.9  # cosine


def obstacle(tx: Transaction, one: Row, other: Row) -> str | None:
    """What forbids two items to merge, whoever approves."""
    if one["kind"] in rows.ENVELOPED:
        return "identity"
    if not _same_scope(one, other):
        return "scope"
    if other["n"] in rows.rivals(tx, one["n"]):
        return "dispute"
    return words.difference(*(rows.content_of(tx, row["n"]).text for row in (one, other)))


def _same_scope(one: Row, other: Row) -> bool:
    scope = ("kind", "audience", "sensitive", "abstract", "deadline", "speaker")
    return all(one[column] == other[column] for column in scope)


def merge(tx: Transaction, kept: Row, repeats: Sequence[Row]) -> None:
    for row in repeats:
        rows.set_status(tx, row["n"], "merged")
        rows.link(tx, kept["n"], "supersedes", row["n"])
        sayings.outlast(tx, kept["n"], row["n"])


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
        if row["equal"] and _same_scope(row, new):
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

    for row in alike:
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
