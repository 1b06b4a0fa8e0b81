"""The memory as its owner reads it, a page at a time.

Unlike recall, it shows every audience and all that is sensitive, needs no consent, and warms no
item. So none of it may be offered to a model.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

from governance.rules.seeds.retention import WARN_AHEAD
from seed.memory import limits
from seed.memory.items import corrections, evaluations, history, index, ledger, merging, rows, times
from seed.memory.items.ledger import Consolidation
from seed.memory.model import Episode, Evaluation, Item, Revision
from seed.memory.store.database import NEVER, RESTORED, Transaction, many
from seed.memory.store.life_cycle import Store
from seed.memory.text.comparing import Verdict

PAGE = 20
MOST_FOUND = 200  # nobody reads further, and ranking more would cost each search
_STEPS = 3  # of catching up before a page, so that none waits for the whole of a large import

T = TypeVar("T")
Place = tuple[int | str, ...]
"""Where a page ended. The empty one is the start."""

Shelf = Literal["current", "hearsay", "restricted", "past", "expiring", "said"]
Relation = Literal[
    "replaces",
    "replaced_by",
    "disputes",
    "came_from",
    "led_to",
    "changes",
    "changed_by",
    "supports",
    "supported_by",
    "resembles",
    "seems_to_change",
    "seems_changed_by",
    "follows",
    "followed_by",
]

_RESTS = "EXISTS (SELECT 1 FROM meta WHERE name = 'resting' AND value IS NOT NULL)"
# What its writer gave a deadline is meant to go, and nothing can keep it.
_DUE = f"NOT {_RESTS} AND expires < deadline AND expires <= (SELECT now FROM moment) + {WARN_AHEAD}"  # noqa: S608
_SHELVES: dict[Shelf, str] = {
    "current": "status = 'active'",
    "hearsay": "status = 'active' AND kind = 'hearsay'",
    "restricted": "status = 'active' AND (sensitive OR audience != '[]')",
    "past": "status IN ('superseded', 'retired')",
    "expiring": f"status != 'merged' AND {_DUE}",
    "said": "1",
}
_WAITS = "record ->> 'stage' IN ('proposed', 'approved')"
_UNDOABLE = (
    "record ->> 'stage' = 'applied' AND record ->> 'operation' != 'undo' "
    f"AND record ->> 'approver' != '{merging.POLICY}'"
)
# Each neighbour once, by the tie that matters most.
_LINKS = f"""
    WITH names (kind, rank, outward, inward) AS (VALUES
        ('supersedes', 0, 'replaces', 'replaced_by'), ('contradicts', 1, 'disputes', 'disputes'),
        ('came_from', 2, 'came_from', 'led_to'), ('changes', 3, 'changes', 'changed_by'),
        ('supports', 4, 'supports', 'supported_by'), ('rhymes_with', 7, 'resembles', 'resembles')
    ), ties (other, rank, relation) AS (
        SELECT head, rank, outward FROM edges CROSS JOIN names USING (kind) WHERE tail = ?1
        UNION ALL SELECT tail, rank, inward FROM edges CROSS JOIN names USING (kind) WHERE head = ?1
        UNION ALL SELECT earlier, 5, 'seems_to_change' FROM related
            WHERE later = ?1 AND verdict = {Verdict.CHANGES}
        UNION ALL SELECT later, 5, 'seems_changed_by' FROM related
            WHERE earlier = ?1 AND verdict = {Verdict.CHANGES}
        UNION ALL SELECT follows, 6, 'follows' FROM items WHERE n = ?1
        UNION ALL SELECT n, 6, 'followed_by' FROM items WHERE follows = ?1
    ) SELECT n, relation, min(rank) AS first FROM ties CROSS JOIN living ON n = other
    WHERE status != 'merged' GROUP BY n ORDER BY first, n DESC LIMIT ?2 OFFSET ?3
"""  # noqa: S608 - only constants are put in


@dataclass(frozen=True)
class Entry:
    """An item, and one occasion on which it was said."""

    item: Item
    at: int
    source: str = field(repr=False)
    speaker: str = field(repr=False)
    relation: Relation | None = None
    """Among the links of another item, how that one stands to this."""


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: list[T]
    next: Place | None
    is_behind: bool = False
    """Some items have yet to be indexed or compared, so a match or a dispute may be missing."""


@dataclass(frozen=True)
class Change:
    """A consolidation, with its inputs (in a list, the first two) and what it made."""

    record: Consolidation
    inputs: list[Entry]
    output: Entry | None


@dataclass(frozen=True)
class Detail:
    entry: Entry
    sayings: list[Episode]
    """The newest, of `times_said`."""
    times_said: int
    evaluations: tuple[Evaluation, ...]
    history: list[Revision]
    links: Page[Entry]
    rivals: list[Entry]
    undoable: list[Consolidation]
    lasts: Literal["retention", "deadline", "rest"]
    """What its expiry depends on."""
    is_stranded: bool
    """It is history, and what replaced it has expired."""


@dataclass(frozen=True)
class Waiting:
    disputes: bool
    proposals: bool
    expiring: bool


class Browser:
    def __init__(self, store: Store) -> None:
        self._store = store

    def catch_up(self, steps: int = NEVER) -> bool:
        """Returns whether more may be waiting. A Harm Spike gets its turn between two steps."""
        for _ in range(steps):
            with self._reading() as tx:
                if not (index.catch_up(tx) or merging.catch_up(tx)):
                    return False
        return True

    @contextmanager
    def _reading(self) -> Iterator[Transaction]:
        with self._store.transaction(durable=False) as tx:
            yield tx

    def shelf(
        self, shelf: Shelf, after: Place = (), period: times.Period | None = None
    ) -> Page[Entry]:
        """What was said last comes first."""
        is_behind, (first, last) = self.catch_up(_STEPS), period or times.Period()
        with self._reading() as tx:
            found = tx.rows(
                "SELECT at, n FROM episodes CROSS JOIN living ON n = item "  # noqa: S608
                f"WHERE at BETWEEN ? AND ?2 AND (at < ?2 OR item < ?) AND {_SHELVES[shelf]} "
                "ORDER BY at DESC, item DESC LIMIT ?",
                *(first, *(after or (last, NEVER)), PAGE + 1),
            )
            return Page(_entries(tx, [n for _, n in found[:PAGE]]), _end(found), is_behind)

    def search(
        self, text: str, after: Place = (), period: times.Period | None = None
    ) -> Page[Entry]:
        """The best matches first, history included. What was retired is in no index."""
        limits.text(text, "search", limits.QUERY)
        is_behind, start = self.catch_up(_STEPS), int(after[0]) if after else 0
        window = times.Window(*period) if period else times.Window()
        with self._reading() as tx:
            found: dict[int, int] = {}  # the last saying of each item
            for page in index.matches(tx, text, MOST_FOUND, [period] if period else ()):
                numbers = [n for n, _ in page]
                alive = "SELECT n FROM json_each(?) CROSS JOIN living ON n = value"
                said = times.last_said(tx, tx.column(alive, many(numbers)), window)
                found |= {n: said[n][1] for n in numbers if n in said}
                if len(found) >= MOST_FOUND:
                    break
            rest = list(found.values())[start:MOST_FOUND]
            following = (start + PAGE,) if len(rest) > PAGE else None
            return Page(_entries(tx, rest[:PAGE]), following, is_behind)

    def from_source(self, source: str, after: Place = ()) -> Page[Entry]:
        with self._reading() as tx:
            found = tx.rows(
                "SELECT * FROM (SELECT n FROM episodes CROSS JOIN living ON n = item "
                "WHERE source = ?1 AND item < ?2 AND expires - sooner > ?3 ORDER BY item DESC "
                "LIMIT ?5) UNION SELECT n FROM records CROSS JOIN living ON id = scope "
                "WHERE space = ?4 AND key = ?1 AND n < ?2 ORDER BY n DESC LIMIT ?5",
                *(source, *(after or (NEVER,)), tx.horizon, RESTORED, PAGE + 1),
            )
            return Page(_entries(tx, [n for (n,) in found[:PAGE]]), _end(found))

    def ids_from(self, source: str) -> set[str]:
        with self._reading() as tx:
            query = (
                "SELECT items.id FROM episodes JOIN items ON n = item WHERE source = ?1 "
                "UNION SELECT scope FROM records WHERE space = ?2 AND key = ?1"
            )
            return set(tx.column(query, source, RESTORED))

    def sources(self, after: Place = ()) -> Page[tuple[str, int]]:
        """Each with the number of things that it brought."""
        with self._reading() as tx:
            found = tx.rows(
                "SELECT source, max(count) FROM (SELECT * FROM ("
                "SELECT source, count(*) AS count FROM episodes CROSS JOIN living ON n = item "
                "WHERE source > ?1 AND expires - sooner > ?2 GROUP BY 1 ORDER BY 1 LIMIT ?4) "
                "UNION ALL SELECT key, count(*) FROM records CROSS JOIN living ON id = scope "
                "WHERE space = ?3 AND key > ?1 GROUP BY 1) GROUP BY 1 ORDER BY 1 LIMIT ?4",
                *(*(after or ("",)), tx.horizon, RESTORED, PAGE + 1),
            )
            return Page([tuple(row) for row in found[:PAGE]], _end([row[:1] for row in found]))

    def links(self, id: str, after: Place = ()) -> Page[Entry]:
        with self._reading() as tx:
            return _links(tx, rows.find(tx, id)["n"], int(after[0]) if after else 0)

    def detail(self, id: str) -> Detail:
        """For a repeat, that of the item which stands for it."""
        with self._reading() as tx:
            n = history.standing(tx, rows.find(tx, id)["n"])
            (row,) = tx.rows("SELECT * FROM items WHERE n = ?", n)
            family = many(rows.with_repeats(tx, n))
            said = tx.rows(
                "SELECT item, count(*) OVER () FROM json_each(?) CROSS JOIN episodes ON item = value "
                "CROSS JOIN items ON n = item WHERE expires - sooner > ? "
                "ORDER BY at DESC, item DESC LIMIT ?",
                *(family, tx.horizon, PAGE),
            )
            involving = (
                "id IN (SELECT consolidation FROM json_each(?) CROSS JOIN items ON n = value "
                "CROSS JOIN involved ON item = items.id)"
            )
            records = _records(tx, f"{_UNDOABLE} AND {involving}", NEVER, family)
            rests = tx.meta("resting") is not None
            has_deadline = row["deadline"] < (NEVER if rests else row["expires"] + 1)
            is_history = row["status"] == "superseded"
            return Detail(
                _entry(tx, n),
                [_saying(tx, each) for each, _ in said],
                said[0][1] if said else 0,
                evaluations.of(tx, n),
                history.revisions(tx, n),
                _links(tx, n, 0),
                _entries(tx, rows.rivals(tx, n)) if row["status"] == "active" else [],
                [record for _, record in records],
                "deadline" if has_deadline else "rest" if rests else "retention",
                is_history and not history.successors(tx, n),
            )

    def disputes(self, after: Place = ()) -> Page[list[Entry]]:
        """Pairs, the earlier item first."""
        is_behind = self.catch_up(_STEPS)
        with self._reading() as tx:
            found = _disputes(tx, after or (NEVER, NEVER), PAGE + 1)
            pairs = [_entries(tx, [head, tail]) for tail, head in found[:PAGE]]
            return Page(pairs, _end(found), is_behind)

    def keep_both(self, one: str, other: str) -> None:
        with self._store.transaction() as tx:
            corrections.keep_both(tx, *(rows.find_active(tx, id)["n"] for id in (one, other)))

    def changes(self, which: Literal["proposed", "made"], after: Place = ()) -> Page[Change]:
        """Newest first. Those that were made leave out the merging of plain repeats."""
        with self._reading() as tx:
            test = _WAITS if which == "proposed" else _UNDOABLE
            found = _records(tx, test, int(after[0]) if after else NEVER)
            changes = [_change(tx, record, 2) for _, record in found[:PAGE]]
            return Page(changes, _end([(place,) for place, _ in found]))

    def change(self, id: str) -> Change:
        with self._reading() as tx:
            return _change(tx, ledger.find(tx, id), limits.GROUP)

    def waiting(self) -> Waiting:
        with self._reading() as tx:
            due = tx.row(
                f"SELECT 1 FROM living WHERE {_SHELVES['expiring']} UNION ALL "  # noqa: S608
                f"SELECT 1 FROM living_records WHERE {_DUE} AND space != ? LIMIT 1",
                RESTORED,
            )
            disputes = _disputes(tx, (NEVER, NEVER), 1)
            return Waiting(bool(disputes), bool(_records(tx, _WAITS, NEVER)), bool(due))

    def agents(self) -> list[str]:
        """The names under which the memory has been written or used."""
        with self._reading() as tx:
            return tx.column(
                "SELECT agent FROM episodes WHERE agent != '' "
                "UNION SELECT agent FROM evaluations WHERE agent != '' ORDER BY 1 LIMIT ?",
                5 * PAGE,
            )

    def consented(self) -> list[tuple[str, int]]:
        """Each agent that may recall sensitive items now, and until when."""
        with self._reading() as tx:
            found = tx.rows(
                "SELECT subject, max(expires) FROM consents WHERE scope = 'sensitive' "
                "AND given <= ?1 AND ?1 < expires GROUP BY 1",
                tx.calendar,
            )
            return [tuple(row) for row in found]


def _end(found: Sequence[Place]) -> Place | None:
    """Each query asks for one row more than a page, to learn whether another follows."""
    return tuple(found[PAGE - 1]) if len(found) > PAGE else None


def _entry(tx: Transaction, n: int, relation: Relation | None = None) -> Entry:
    ((at, source, speaker),) = tx.rows(
        "SELECT at, iif(expires - sooner > ?, source, ''), coalesce(speaker, '') "
        "FROM items JOIN episodes ON item = n WHERE n = ?",
        *(tx.horizon, n),
    )
    return Entry(rows.load(tx, history.standing(tx, n)), at, source, speaker, relation)


def _entries(tx: Transaction, numbers: list[int]) -> list[Entry]:
    return [_entry(tx, n) for n in numbers]


def _saying(tx: Transaction, n: int) -> Episode:
    query = (
        "SELECT coalesce(episodes.text, contents.text), source, agent, at "
        "FROM episodes JOIN contents USING (item) WHERE item = ?"
    )
    return Episode(*tx.rows(query, n)[0])


def _links(tx: Transaction, n: int, start: int) -> Page[Entry]:
    found = tx.rows(_LINKS, n, PAGE + 1, start)
    entries = [_entry(tx, other, relation) for other, relation, _ in found[:PAGE]]
    return Page(entries, (start + PAGE,) if len(found) > PAGE else None)


def _disputes(tx: Transaction, after: Place, most: int) -> list[tuple[int, int]]:
    return tx.rows(
        "SELECT tail, head FROM edges CROSS JOIN living a ON a.n = tail "
        "CROSS JOIN living b ON b.n = head WHERE (tail, head) < (?, ?) AND head < tail "
        "AND edges.kind = 'contradicts' AND a.status = 'active' AND b.status = 'active' "
        "ORDER BY tail DESC, head DESC LIMIT ?",
        *(*after, most),
    )


def _records(
    tx: Transaction, test: str, before: int, *values: object
) -> list[tuple[int, Consolidation]]:
    found = tx.rows(
        f"SELECT rowid, record FROM consolidations WHERE rowid < ? AND {test} "  # noqa: S608
        f"AND {ledger.IN_SIGHT} ORDER BY rowid DESC LIMIT ?",
        *(before, *values, PAGE + 1),
    )
    return [(place, Consolidation(**json.loads(document))) for place, document in found]


def _change(tx: Transaction, record: Consolidation, most: int) -> Change:
    inputs = _entries(tx, [rows.find(tx, id)["n"] for id in list(record.inputs)[:most]])
    output = _entry(tx, rows.find(tx, record.output)["n"]) if record.output else None
    return Change(record, inputs, output)
