"""How well each item answers a query: by its words, its meaning, and the turns around it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from seed.memory.cm2.session import Session
from seed.memory.items import consent, words
from seed.memory.items import rows as item_rows
from seed.memory.store import database
from seed.memory.store.database import Row, Transaction, many

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder

_POOL = 4  # candidates a hit: room for weights and context to change the order
# An answer often shares no word with the question that its neighbour asked. A turn lends this much
# of its score to the turns one and two steps away.
_CONTEXT = (0.5, 0.25)
_TIME = 0.25  # of the weakest match: the right kind of answer only fills a spare place
_SPEAKER = 1.5  # BM25 gives no weight to a name that starts half the turns


@dataclass
class Candidate:
    row: Row
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)


class View:
    """The active items that one agent may see now. No other item may move a score."""

    def __init__(
        self,
        tx: Transaction,
        agent: str,
        without: Iterable[str] = (),
        *,
        abstract: bool = False,
        bubble: str | None = None,
    ) -> None:
        self.tx, self.agent = tx, agent
        self.consented = consent.fresh(tx, "sensitive", agent)
        self._without, self._abstract = {*without, "attribute"}, abstract
        self._bubble = bubble

    @cached_property
    def _out_of_sight(self) -> set[int]:
        return Session(self.tx).out_of_sight(self._bubble)

    def load(self, numbers: Iterable[int]) -> dict[int, Row]:
        """Each item's standing, with this agent's evaluation of it."""
        rows = self.tx.run(
            """
            SELECT n, kind, audience, confirmed, abstract, speaker, follows,
                confidence, importance, half_life, used, uses
            FROM json_each(?1) j CROSS JOIN living ON n = j.value
            CROSS JOIN evaluations ON item = n AND agent IN ('', ?2)
            WHERE status = 'active' AND sensitive <= ?3 AND abstract >= ?4
            """,
            *(many(numbers), self.agent, self.consented, self._abstract),
        )
        # The key's order puts the agent's own evaluation after the default, which it replaces.
        return {
            row["n"]: row
            for row in rows
            if row["kind"] not in self._without
            and item_rows.admits(row, self.agent)
            and not (row["kind"] == "object" and row["n"] in self._out_of_sight)
        }

    def withheld(self) -> bool:
        return not self.consented and any(
            item_rows.admits(row, self.agent)
            for row in self.tx.run(
                "SELECT DISTINCT audience FROM living WHERE sensitive AND status = 'active'"
            )
        )


def candidates(
    view: View, query: str, limit: int, embedder: "Embedder | None"
) -> dict[int, Candidate]:
    size = _POOL * max(limit, 10)
    found: dict[int, Candidate] = {}
    _add(found, _visible(view, _by_words(view.tx, words.phrases(query), size), size), "words")
    if embedder:
        near = _visible(view, embedder.nearest(view.tx, query, size), size)
        # Cosines bunch together, so only the lead over the last of a full pool tells anything.
        floor = 0.99 * near[-1][1] if len(near) == size else 0.0
        _add(found, [(row, score - floor) for row, score in near], "meaning")
    _add_context(found, view, size // _POOL)

    asked = f" {words.terms(query)} ".replace("  ", " ")
    speakers = {candidate.row["speaker"] for candidate in found.values()} - {None}
    named = {name for name in speakers if f" {' '.join(words.terms(name).split())} " in asked}
    for candidate in found.values():
        if candidate.row["speaker"] in named:
            candidate.score *= _SPEAKER
            candidate.reasons.append("speaker")
    if len(found) < limit and words.asks_when(query):
        _add_times(found, view, size)
    return found


def _add_times(found: dict[int, Candidate], view: View, size: int) -> None:
    """The answer to "when?" names a time, and need share no word with the question."""
    score = _TIME * min((candidate.score for candidate in found.values()), default=1)
    for row, _ in _visible(view, _by_words(view.tx, sorted(words.TIMES), size), size):
        # The index's stems make "even" of "evening", so the words themselves are checked.
        if words.names_a_time(item_rows.content_of(view.tx, row["n"]).searchable):
            found.setdefault(row["n"], Candidate(row, score, ["time"]))


def score_texts(query: str, texts: Iterable[str]) -> dict[int, float]:
    """BM25 over texts that are not items, by their place. Those that do not match are left out."""
    expression = words.expression(words.phrases(query))
    if not expression:
        return {}
    with database.scratch_index() as db:
        db.executemany(
            "INSERT INTO search (rowid, terms) VALUES (?, ?)", enumerate(map(words.terms, texts))
        )
        return dict(
            db.execute("SELECT rowid, -bm25(search) FROM search WHERE search MATCH ?", [expression])
        )


def _by_words(tx: Transaction, wanted: list[str], size: int) -> Iterable[list[tuple[int, float]]]:
    """Pages of matches, best first. Later pages are needed only if the first was filtered away."""
    expression, offset = words.expression(wanted), 0
    while expression:
        page = tx.rows(
            "SELECT rowid, -bm25(search) AS score FROM search WHERE search MATCH ? "
            "ORDER BY score DESC, rowid DESC LIMIT ? OFFSET ?",
            *(expression, size, offset),
        )
        yield page
        if len(page) < size:
            return
        offset, size = offset + size, size * 16


def _visible(
    view: View, pages: Iterable[list[tuple[int, float]]], size: int
) -> list[tuple[Row, float]]:
    visible: list[tuple[Row, float]] = []
    for page in pages:
        rows = view.load(n for n, _ in page)
        visible += [(rows[n], score) for n, score in page if n in rows]
        if len(visible) >= size // 2:
            break
    return visible[:size]


def _add(found: dict[int, Candidate], matches: list[tuple[Row, float]], reason: str) -> None:
    """Add matches, scaled so that the best of them counts 1."""
    for row, score in matches:
        candidate = found.setdefault(row["n"], Candidate(row))
        candidate.score += score / matches[0][1]
        candidate.reasons.append(reason)


def _add_context(found: dict[int, Candidate], view: View, lenders: int) -> None:
    turns = sorted(
        (n for n, candidate in found.items() if candidate.row["speaker"]),
        key=lambda n: -found[n].score,
    )[: 2 * lenders]
    if not turns:
        return
    lent: dict[int, float] = defaultdict(float)
    for n, *around in view.tx.run(
        """
        SELECT it.n, it.follows, next.n, before.follows,
            (SELECT n FROM items WHERE follows = next.n)
        FROM json_each(?) j CROSS JOIN items it ON it.n = j.value
        LEFT JOIN items before ON before.n = it.follows
        LEFT JOIN items next ON next.n = (SELECT max(n) FROM items WHERE follows = it.n)
        """,
        many(turns),
    ):
        for index, neighbour in enumerate(around):
            if neighbour is not None:
                lent[neighbour] += found[n].score * _CONTEXT[index // 2]
    for n, row in view.load(lent.keys() - found.keys()).items():
        found[n] = Candidate(row)
    for n in lent.keys() & found.keys():
        found[n].score += lent[n]
        found[n].reasons.append("context")
