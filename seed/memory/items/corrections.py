"""A person's say over an item: correct it, settle a dispute, confirm it, or change who sees it."""

from dataclasses import replace

from seed.memory.items import merging, rows
from seed.memory.items.rows import Origin, Scope
from seed.memory.store.database import Row, Transaction, many
from seed.memory.text import words
from seedwire.errors import Invalid, Refused


def correct(tx: Transaction, old: Row, text: str) -> int:
    """The new revision keeps the old one's scope, evaluations and links. It is a new saying."""
    if old["abstract"]:
        raise Invalid("a promoted item cannot be edited: retire it, and promote the new wording")
    if old["kind"] in rows.ENVELOPED:
        raise Invalid(
            "a CM-2 object changes only by a new version: use `deepseed memory cm2 revise`"
        )
    content = rows.content_of(tx, old["n"])
    # The old spine would still be served once the item is cold, so it cannot be kept.
    lines = text.strip().splitlines() if isinstance(text, str) else []
    spine = lines[0][:200] if content.spine and lines else ""
    kind = "claim" if content.kind == "hearsay" else content.kind  # it is now the person's own word
    speaker = old["speaker"] if old["speaker"] != words.speaker(content.text) else None
    origin = Origin("correction", speaker=speaker or "")
    n = rows.add(tx, replace(content, text=text, spine=spine, kind=kind), origin, Scope(), [old])
    tx.run("UPDATE items SET expires = ? WHERE n = ?", tx.horizon + tx.parameters.retention_ms, n)
    tx.run(
        "INSERT OR REPLACE INTO evaluations SELECT ?, agent, confidence, importance, half_life, "
        "?, uses FROM evaluations WHERE item = ?",
        *(n, tx.now, old["n"]),
    )
    tx.run(
        "INSERT OR IGNORE INTO edges SELECT iif(tail = ?2, ?1, tail), kind, "
        "iif(head = ?2, ?1, head) FROM edges WHERE (tail = ?2 OR head = ?2) "
        "AND kind IN ('supports', 'rhymes_with', 'changes')",
        *(n, old["n"]),
    )
    rows.link(tx, n, "supersedes", old["n"])
    rows.set_status(tx, old["n"], "superseded")
    confirm(tx, n)
    kept = merging.absorb(tx, n)
    merging.compare(tx, n)
    return kept


def confirm(tx: Transaction, n: int) -> None:
    tx.run("UPDATE items SET confirmed = 1 WHERE n = ?", n)


def finish(tx: Transaction, n: int) -> None:
    if rows.load(tx, n).kind != "goal":
        raise Invalid("only a goal can be finished: retire or forget other items")
    rows.set_status(tx, n, "retired")


def resolve(tx: Transaction, kept: int) -> None:
    rivals = rows.rivals(tx, kept)
    if not rivals:
        raise Invalid("that item is not in dispute: `deepseed memory list --disputed` shows those")
    for rival in rivals:
        rows.link(tx, kept, "supersedes", rival)
        rows.set_status(tx, rival, "superseded")
    confirm(tx, kept)
    rows.revise(tx, kept)


def keep_both(tx: Transaction, one: int, other: int) -> None:
    """End a dispute between two items that are both true."""
    if other not in rows.rivals(tx, one):
        raise Invalid("those two items are not in dispute: look at them again")
    for tail, head in ((one, other), (other, one)):
        tx.run("DELETE FROM edges WHERE tail = ? AND kind = 'contradicts' AND head = ?", tail, head)
        confirm(tx, tail)
    rows.revise(tx, one, other)


def rescope(tx: Transaction, n: int, audience: str | None, sensitive: bool | None) -> None:
    """Narrowing reaches all that came from the item, and its history, which `as_of` can recall.

    Widening reaches only the item itself.
    """
    family = many(rows.with_repeats(tx, n))
    changed = tx.rows(
        "UPDATE items SET audience = coalesce(?, audience), sensitive = coalesce(?, sensitive), "
        "revision = revision + 1 WHERE n IN (SELECT value FROM json_each(?)) RETURNING *",
        *(audience, sensitive, family),
    )
    derived = tx.rows(
        "WITH RECURSIVE derived (n) AS (SELECT value FROM json_each(?) UNION SELECT tail "
        "FROM derived JOIN edges ON head = n AND kind = 'came_from' UNION SELECT head "
        "FROM derived JOIN edges ON tail = n AND kind = 'supersedes' WHERE NOT EXISTS ("
        "SELECT 1 FROM edges e WHERE e.tail = n AND e.kind = 'contradicts' AND e.head = edges.head)) "
        "SELECT items.* FROM derived JOIN items USING (n)",
        family,
    )
    for child in derived:
        before = Scope(child["audience"], bool(child["sensitive"]))
        try:
            after = before.narrowed(changed[:1])
        except Refused:
            if child["status"] == "active":
                raise
            # Its old readers must lose it, and the new ones never had it.
            after = Scope(changed[0]["audience"], sensitive=True)
        if (after.audience, after.sensitive) != (before.audience, before.sensitive):
            tx.run(
                "UPDATE items SET audience = ?, sensitive = ?, revision = revision + 1 WHERE n = ?",
                *(after.audience, after.sensitive, child["n"]),
            )
