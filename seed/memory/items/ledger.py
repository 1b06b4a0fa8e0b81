"""Consolidation records: each attempt to merge, summarise, retire, promote or replace."""

import json
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from seed.memory.items import rows
from seed.memory.model import Kind
from seed.memory.store.database import Row, Transaction
from seedwire.errors import Invalid

Operation = Literal["merge", "summary", "retirement", "promotion", "replacement", "undo"]
Stage = Literal["proposed", "approved", "rejected", "applied", "stale", "undone"]

IN_SIGHT = (
    "NOT EXISTS (SELECT 1 FROM involved WHERE consolidation = consolidations.id "
    "AND NOT EXISTS (SELECT 1 FROM living WHERE living.id = item))"
)
"""As SQL: a record goes out of sight when any of its items expires."""


@dataclass(frozen=True)
class Consolidation:
    id: str
    operation: Operation
    stage: Stage
    inputs: dict[str, int]
    """Each input's id, and the revision that it must still have. A merge keeps the first."""
    proposer: str
    proposed: int
    criterion: str = field(default="", repr=False)
    loss: str = field(default="", repr=False)
    kind: Kind = "summary"
    text: str = field(default="", repr=False)
    spine: str = field(default="", repr=False)
    why: str = field(default="", repr=False)
    trigger: str = field(default="", repr=False)
    rhymes_with: str = ""
    changes: str = ""
    approver: str = ""
    reviewed: int | None = None
    consent: str = ""
    applied: int | None = None
    output: str = ""
    undoes: str = ""

    @property
    def involved(self) -> list[str]:
        return [id for id in (*self.inputs, self.rhymes_with, self.changes, self.output) if id]


def save(tx: Transaction, record: Consolidation) -> Consolidation:
    tx.run(
        "INSERT INTO consolidations VALUES (?1, 1, ?2) "
        "ON CONFLICT DO UPDATE SET changed = changed + 1, record = ?2",
        *(record.id, json.dumps(asdict(record), ensure_ascii=False)),
    )
    for id in record.involved:
        tx.run("INSERT OR IGNORE INTO involved VALUES (?, ?)", id, record.id)
    return record


def matching(tx: Transaction, low: str = "", high: str = "g") -> list[Consolidation]:
    """Records by range of id, oldest first."""
    query = f"SELECT record FROM consolidations WHERE id >= ? AND id < ? AND {IN_SIGHT}"  # noqa: S608
    documents = tx.column(query + " ORDER BY rowid", low, high)
    return [Consolidation(**json.loads(document)) for document in documents]


def find(tx: Transaction, id: str) -> Consolidation:
    records = matching(tx, *rows.prefix(id, "proposal"))
    if len(records) != 1:
        raise Invalid("that id names no proposal, or several: see `deepseed memory proposals`")
    return records[0]


def note_undone(
    tx: Transaction, record: Consolidation, touched: list[Row], by: str
) -> Consolidation:
    """Returns the new record, which says that this one was reversed."""
    save(tx, replace(record, stage="undone"))
    inputs = {row["id"]: row["revision"] for row in touched}
    undo = Consolidation(rows.new_id(), "undo", "applied", inputs, by, tx.now)
    return save(tx, replace(undo, approver=by, reviewed=tx.now, applied=tx.now, undoes=record.id))
