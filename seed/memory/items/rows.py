"""Items and the edges between them."""

import json
import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from seed.memory import limits
from seed.memory.items import consent, evaluations, index
from seed.memory.model import (
    AnyKind,
    Edge,
    EdgeKind,
    Enveloped,
    Episode,
    Inspection,
    Item,
    Primitive,
    Status,
)
from seed.memory.store.database import NEVER, RESTORED, Row, Transaction, many
from seed.memory.text import words
from seedwire.durations import HOUR
from seedwire.errors import Erased, Invalid, Refused

EVERYONE = "[]"
ENVELOPED = get_args(Enveloped)
ID = re.compile("[0-9a-f]{24}")
_LONGEST_PAUSE = HOUR  # a turn that comes later than this starts a new conversation


@dataclass(frozen=True)
class Content:
    text: str
    kind: AnyKind = "claim"
    spine: str = ""
    why: str = ""
    trigger: str = ""

    def __post_init__(self) -> None:
        limits.text(self.text, "text", limits.TEXT, required=True)
        limits.choice(self.kind, "kind", AnyKind)
        primitive = self.kind in get_args(Primitive)
        for what in ("spine", "why", "trigger"):
            limits.text(getattr(self, what), what, limits.LINE, required=primitive)
        if len(self.spine.splitlines()) > 1:
            raise Invalid("the spine must be one line")


@dataclass(frozen=True)
class Origin:
    """The episode behind an item."""

    source: str = ""
    ref: str = ""
    agent: str = ""
    evidence: str | None = None
    at: int | None = None
    entry: str = ""  # an import's own id for the entry, which is the same in any source
    speaker: str = ""  # who said it, if it is a turn and its text does not begin `Name: `
    follows: int | None = None  # the turn before it, if that is not the last one of its source

    def __post_init__(self) -> None:
        limits.text(self.source, "source", limits.LINE, required=bool(self.ref))
        limits.text(self.ref, "ref", limits.LINE)
        limits.text(self.agent, "agent", limits.NAME)
        limits.text(self.speaker, "speaker", limits.NAME)
        limits.text(self.evidence or "", "evidence", limits.TEXT)

    @property
    def id(self) -> str:
        """The same for the same entry of the same source, so that its tombstone outlasts it."""
        return words.fingerprint(self.source, self.ref).hex() if self.ref else self.entry


@dataclass(frozen=True)
class Scope:
    """Who may see an item, and for how long."""

    audience: str = EVERYONE
    sensitive: bool = False
    expires: int = NEVER
    deadline: int = NEVER

    @classmethod
    def after(cls, revisions: Sequence[Row]) -> "Scope":
        """A new revision is no more open than the last, and has a retention of its own."""
        return (
            cls(revisions[-1]["audience"], bool(revisions[-1]["sensitive"])) if revisions else cls()
        )

    def narrowed(self, inputs: Iterable[Row]) -> "Scope":
        """What is derived from other items may be no more open, and last no longer, than they."""
        scope = self
        for row in inputs:
            mine, theirs = set(json.loads(scope.audience)), set(json.loads(row["audience"]))
            if mine and theirs and not mine & theirs:
                raise Refused("no agent may see all of these items together", ["audience"])
            scope = Scope(
                audience(mine & theirs or mine | theirs),
                scope.sensitive or bool(row["sensitive"]),
                min(scope.expires, row["expires"]),
                min(scope.deadline, row["deadline"]),
            )
        return scope


def new_id() -> str:
    return secrets.token_hex(12)


def audience(agents: Iterable[str] | str) -> str:
    return many(sorted(limits.names(agents, "audience name")))


def admits(row: Row, agent: str) -> bool:
    return row["audience"] == EVERYONE or agent in json.loads(row["audience"])


def add(
    tx: Transaction,
    content: Content,
    origin: Origin,
    scope: Scope,
    came_from: Sequence[Row] = (),
    *,
    abstract: bool = False,
) -> int:
    tx.refuse_if_overtaken()
    scope = scope.narrowed(came_from)
    at = tx.calendar if origin.at is None else origin.at
    speaker = words.speaker(content.text) if content.kind == "claim" and not came_from else None
    if origin.speaker.strip() and " ".join(words.split(origin.speaker)) != speaker:
        speaker = origin.speaker.strip()
    n: int = tx.run(
        "INSERT INTO items VALUES (NULL, ?, ?, 'active', 1, ?, ?, 0, ?, ?, ?, ?, ?, ?)",
        new_id(),
        content.kind,
        scope.audience,
        scope.sensitive,
        abstract,
        tx.now,
        min(scope.expires, tx.horizon + tx.parameters.retention_ms),
        scope.deadline,
        speaker,
        origin.follows or (_last_turn(tx, origin.source, at) if speaker else None),
    ).lastrowid
    tx.run(
        "INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?, ?)",
        n,
        words.digest(content.text),
        words.gist(content.text),
        content.spine,
        content.why,
        content.trigger,
        content.text,
    )
    episode = (origin.id, origin.source, origin.agent, at, origin.evidence)
    tx.run("INSERT INTO episodes VALUES (?, ?, ?, ?, ?, ?, 0)", n, *episode)
    index.add_item(tx, n)
    evaluations.begin(tx, n)
    for row in came_from:
        link(tx, n, "came_from", row["n"])
    return n


def _last_turn(tx: Transaction, source: str, at: int) -> int | None:
    last = tx.row(
        "SELECT n, speaker, at FROM "
        "(SELECT item, at FROM episodes WHERE source = ? ORDER BY item DESC LIMIT 8) "
        "JOIN items ON n = item WHERE status != 'merged' ORDER BY item DESC LIMIT 1",
        source,
    )
    if last and last["speaker"] and abs(at - last["at"]) <= _LONGEST_PAUSE:
        return int(last["n"])
    return None


def content_of(tx: Transaction, n: int) -> Content:
    (row,) = tx.rows(
        "SELECT text, kind, spine, why, cue FROM contents JOIN items ON n = item WHERE n = ?", n
    )
    return Content(*row)


def set_status(tx: Transaction, n: int, status: Status) -> None:
    """Only active items can be found by their gist."""
    tx.run("UPDATE items SET status = ?, revision = revision + 1 WHERE n = ?", status, n)
    index.remove(tx, [n])
    if status in index.STATUSES:
        index.add_item(tx, n)
    gist = words.gist(content_of(tx, n).text) if status == "active" else b""
    tx.run("UPDATE contents SET gist = ? WHERE item = ?", gist, n)


def revise(tx: Transaction, *numbers: int) -> None:
    """Note a change of standing, which makes earlier proposals about these items stale."""
    tx.run(
        "UPDATE items SET revision = revision + 1 WHERE n IN (SELECT value FROM json_each(?))",
        many(numbers),
    )


def link(tx: Transaction, tail: int, kind: EdgeKind, head: int) -> None:
    tx.run("INSERT OR IGNORE INTO edges VALUES (?, ?, ?)", tail, kind, head)


def supersede(tx: Transaction, n: int, earlier: Iterable[Row]) -> None:
    """Make history of those that are still active."""
    for row in earlier:
        if row["status"] == "active":
            link(tx, n, "supersedes", row["n"])
            set_status(tx, row["n"], "superseded")


def prefix(id: str, what: str) -> tuple[str, str]:
    """The range of ids that begin with `id`."""
    start = limits.text(id, f"{what} id", limits.NAME, required=True).strip().lower()
    return start, start + "g"


def find(tx: Transaction, id: str, agent: str | None = None) -> Row:
    """An item by a prefix of its id. To an `agent`, items that it could not recall do not exist."""
    span = prefix(id, "item")
    rows = tx.rows("SELECT * FROM living WHERE id >= ? AND id < ? LIMIT 50", *span)
    if agent is not None:
        consented = consent.fresh(tx, "sensitive", agent)
        rows = [row for row in rows if admits(row, agent) and (consented or not row["sensitive"])]
    if len(rows) > 1:
        raise Invalid("several items begin with that id: give more of it")
    if rows:
        return rows[0]
    if tx.row("SELECT 1 FROM tombstones WHERE id = ?", span[0]):
        raise Erased("that item has been forgotten")
    raise Invalid("no item has that id, or it has expired: recall or list the items to find it")


def find_active(tx: Transaction, id: str, agent: str | None = None) -> Row:
    row = find(tx, id, agent)
    if row["status"] != "active":
        raise Invalid(f"item {row['id']} is {row['status']}: inspect it to find what replaced it")
    return row


def rivals(tx: Transaction, n: int) -> list[int]:
    """The active items that contradict this one."""
    return tx.column(
        "SELECT n FROM living WHERE status = 'active' AND n IN ("
        "SELECT head FROM edges WHERE tail = ?1 AND kind = 'contradicts' UNION ALL "
        "SELECT tail FROM edges WHERE head = ?1 AND kind = 'contradicts')",
        n,
    )


def load(tx: Transaction, n: int) -> Item:
    row: Any = tx.row("SELECT * FROM items JOIN contents ON item = n WHERE n = ?", n)
    return Item(
        row["id"],
        row["kind"],
        row["text"],
        row["spine"],
        row["why"],
        row["cue"],
        row["status"],
        row["revision"],
        tuple(json.loads(row["audience"])),
        sensitive=bool(row["sensitive"]),
        confirmed=bool(row["confirmed"]),
        abstract=bool(row["abstract"]),
        disputed=row["status"] == "active" and bool(rivals(tx, n)),
        created=row["created"],
        expires=tx.expiry(row),
    )


def listing(
    tx: Transaction, kind: AnyKind | None, disputed: bool, limit: int, skip: int
) -> list[int]:
    return tx.column(
        "SELECT n FROM living a WHERE status = 'active' AND kind = coalesce(?, kind) AND (NOT ? OR "
        "EXISTS (SELECT 1 FROM edges JOIN living b ON b.n = head WHERE tail = a.n "
        "AND edges.kind = 'contradicts' AND b.status = 'active')) ORDER BY n DESC LIMIT ? OFFSET ?",
        *(kind, disputed, limit, skip),
    )


def sources(tx: Transaction) -> dict[str, int]:
    return dict(
        tx.rows(
            "SELECT source, count(*) FROM (SELECT source, n FROM episodes JOIN living ON n = item "
            "WHERE expires - sooner > ? "
            "UNION SELECT key, n FROM records JOIN living ON id = scope WHERE space = ?) "
            "WHERE source != '' GROUP BY source",
            *(tx.horizon, RESTORED),
        )
    )


def topology(tx: Transaction) -> dict[str, int]:
    """A dispute is stored in both directions, and counts once."""
    counts = tx.rows(
        "SELECT edges.kind, count(*) FROM edges JOIN living a ON a.n = tail "
        "JOIN living b ON b.n = head WHERE edges.kind != 'contradicts' OR tail < head GROUP BY 1"
    )
    return dict.fromkeys(get_args(EdgeKind), 0) | dict(counts)


def with_repeats(tx: Transaction, n: int) -> list[int]:
    """An item, and all that were merged into it."""
    return tx.column(
        "WITH RECURSIVE family (n) AS (SELECT ? UNION SELECT head FROM family "
        "JOIN edges ON tail = family.n AND edges.kind = 'supersedes' "
        "JOIN living ON living.n = head AND status = 'merged') SELECT n FROM family",
        n,
    )


def inspect(tx: Transaction, n: int) -> Inspection:
    episodes = tx.rows(
        "SELECT coalesce(episodes.text, contents.text), source, agent, at "
        "FROM episodes JOIN contents USING (item) JOIN items ON n = item "
        "WHERE item IN (SELECT value FROM json_each(?)) AND expires - sooner > ? ORDER BY at, item",
        *(many(with_repeats(tx, n)), tx.horizon),
    )
    edges = tx.rows(
        "SELECT a.id, edges.kind, b.id FROM edges JOIN living a ON a.n = tail "
        "JOIN living b ON b.n = head WHERE tail = ?1 OR head = ?1 ORDER BY tail, head",
        n,
    )
    return Inspection(
        load(tx, n),
        tuple(Episode(*row) for row in episodes),
        evaluations.of(tx, n),
        tuple(Edge(*row) for row in edges),
    )
