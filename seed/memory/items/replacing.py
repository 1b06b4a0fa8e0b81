"""An agent says that one item replaces another, and a person may undo that.

Whatever reaches a model can make it say so. A replacement therefore never takes a confirmed item
out of recall, and hearsay never takes out anything but hearsay: each opens a dispute instead.
"""

import json
from dataclasses import replace

from seed.memory.items import history, ledger, merging, rows
from seed.memory.items.ledger import Consolidation
from seed.memory.items.rows import Scope
from seed.memory.store.database import Row, Transaction, many
from seed.memory.text import differences
from seedwire.errors import Invalid, Refused

_OWN_CALL = {"field": "a Knowtext update"} | dict.fromkeys(rows.ENVELOPED, "a new CM-2 version")


def target(tx: Transaction, id: str, text: str, agent: str | None) -> Row:
    """The item that `text` is to replace. If a retry finds that done, the item that says it now."""
    old = _row(tx, history.standing(tx, rows.find(tx, id, agent)["n"]))
    if old["kind"] in _OWN_CALL:
        raise Invalid(f"that item changes only by {_OWN_CALL[old['kind']]}: leave out `replaces`")
    if old["abstract"]:
        raise Invalid("a promoted item cannot be replaced: propose to retire it")
    if old["status"] == "active":
        return old
    for later in history.successors(tx, old["n"]):
        current = _row(tx, history.standing(tx, later["n"]))
        if current["status"] == "active" and _says(tx, current["n"], text):
            return rows.find(tx, current["id"], agent)
    raise Invalid(f"item {old['id']} is {old['status']}: recall what holds now, and replace that")


def within(scope: Scope, old: Row) -> Scope:
    """The new item is no more open than the old, and has a retention of its own."""
    return replace(scope.narrowed([old]), expires=scope.expires, deadline=scope.deadline)


def supersede(tx: Transaction, n: int, old: Row, agent: str) -> list[int]:
    """Let a new item take the place of `old`. Returns the items that it must dispute instead."""
    new = _row(tx, n)
    if _says(tx, old["n"], rows.content_of(tx, n).text):
        return []
    if history.is_vouched_for(tx, old["n"]) or (new["kind"] == "hearsay" != old["kind"]):
        return [old["n"]]
    # Replacing one's own side of a dispute must not end it behind the person's back.
    rivals = [m for m in rows.rivals(tx, old["n"]) if history.is_vouched_for(tx, m)]
    tx.run(
        "UPDATE evaluations SET (importance, half_life) = (SELECT importance, half_life "
        "FROM evaluations WHERE item = ? AND agent = '') WHERE item = ?",
        *(old["n"], n),
    )
    rows.supersede(tx, n, [old])
    inputs, proposer = {old["id"]: old["revision"]}, agent or "participant"
    record = Consolidation(rows.new_id(), "replacement", "applied", inputs, proposer, tx.now)
    ledger.save(tx, replace(record, applied=tx.now, output=new["id"]))
    return rivals


def _record_of(tx: Transaction, n: int) -> Consolidation:
    """The replacement that took an item out of recall or, for a current item, that put it there."""
    row = _row(tx, history.standing(tx, n))
    ids = {_row(tx, m)["id"] for m in rows.with_repeats(tx, row["n"])}
    named = tx.column(
        "SELECT DISTINCT c.id FROM involved JOIN consolidations c ON c.id = consolidation "
        "WHERE item IN (SELECT value FROM json_each(?)) AND record ->> 'operation' = 'replacement' "
        "AND record ->> 'stage' = 'applied' ORDER BY c.rowid DESC",
        many(ids),
    )
    for record in (each for id in named for each in ledger.matching(tx, id, id + "g")):
        if record.output in ids if row["status"] == "active" else row["id"] in record.inputs:
            return record
    raise Invalid(
        "that item has no replacement to undo: `history` shows its revisions, "
        "and `correct` changes the current one"
    )


def reverse(tx: Transaction, record: Consolidation, *, keep: bool = False) -> list[Row]:
    """Bring the old item back, confirmed. Returns the items whose standing changed.

    All that replaced it becomes the losing side of a settled dispute, so that forgetting it spares
    the old item. With `keep` it stays in recall. So does a text that was known before it replaced.
    """
    old, new = (rows.find(tx, id) for id in (*record.inputs, record.output))
    _bring_back(tx, old["n"])
    changed = [old]
    for row in [] if keep else _descendants(tx, new["n"]):
        if row["status"] == "active" and history.is_vouched_for(tx, row["n"]):
            raise Refused(
                "what replaced it has been confirmed since: correct that item, or keep both",
                ["confirmed"],
            )
        if row["status"] in ("active", "superseded"):
            merging.dispute(tx, old["n"], row["n"])
            rows.link(tx, old["n"], "supersedes", row["n"])
            rows.set_status(tx, row["n"], "superseded")
            changed.append(row)
    return changed


def undo(tx: Transaction, id: str, *, keep: bool) -> int:
    """Undo the replacement that an item took part in. Returns the item that is back."""
    row = rows.find(tx, id)
    is_history = row["status"] == "superseded" and row["kind"] not in _OWN_CALL
    if is_history and not history.successors(tx, row["n"]):
        _bring_back(tx, row["n"])  # what replaced it has expired, and the record with it
        return int(row["n"])
    record = _record_of(tx, row["n"])
    touched = reverse(tx, record, keep=keep)
    ledger.note_undone(tx, record, touched, "participant")
    return int(touched[0]["n"])


def _bring_back(tx: Transaction, n: int) -> None:
    tx.run("DELETE FROM edges WHERE head = ? AND kind = 'supersedes'", n)
    rows.set_status(tx, n, "active")
    tx.run("UPDATE items SET confirmed = 1 WHERE n = ?", n)


def reconcile(tx: Transaction) -> None:
    """After two stores have been joined: what a person did in either outweighs an agent's word."""
    for document in tx.column(
        "SELECT record FROM consolidations WHERE record ->> 'operation' = 'replacement'"
    ):
        record = Consolidation(**json.loads(document))
        found = [tx.row("SELECT * FROM living WHERE id = ?", id) for id in record.involved]
        if len(found) != 2 or not (old := found[0]) or not (new := found[1]):
            continue
        if record.stage == "undone" and old["status"] == "active":
            _part(tx, new["n"], old["n"])
        elif record.stage == "applied" and old["confirmed"]:
            _part(tx, new["n"], old["n"])
            if old["status"] == "superseded" and not history.successors(tx, old["n"]):
                rows.set_status(tx, old["n"], "active")
            for row in _descendants(tx, history.standing(tx, new["n"])):
                merging.dispute(tx, old["n"], row["n"])
            ledger.save(tx, replace(record, stage="undone"))


def _row(tx: Transaction, n: int) -> Row:
    return tx.rows("SELECT * FROM items WHERE n = ?", n)[0]


def _says(tx: Transaction, n: int, text: str) -> bool:
    return differences.is_repeat(rows.content_of(tx, n).text, text)


def _part(tx: Transaction, new: int, old: int) -> None:
    tx.run("DELETE FROM edges WHERE tail = ? AND kind = 'supersedes' AND head = ?", new, old)


def _descendants(tx: Transaction, n: int) -> list[Row]:
    """An item, and all that superseded it in turn."""
    return tx.rows(
        "WITH RECURSIVE later (n) AS (SELECT ? UNION SELECT tail FROM later JOIN items USING (n) "
        "JOIN edges ON head = n AND edges.kind = 'supersedes' WHERE status = 'superseded') "
        "SELECT living.* FROM later JOIN living USING (n)",
        n,
    )
