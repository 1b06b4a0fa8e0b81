"""How well each item answers a query: by its words, its meaning, its date and the turns around it."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from seed.memory.cm2.session import Session
from seed.memory.items import consent, history, index, times
from seed.memory.items import rows as item_rows
from seed.memory.recall import dates
from seed.memory.store.database import Row, Transaction, many
from seed.memory.text import languages, words
from seedwire.durations import DAY

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder

_POOL = 4  # candidates a hit: room for weights and context to change the order
# An answer often shares no word with the question that its neighbour asked. A turn lends this much
# of its score to the turn before it, the one after, and the two beyond those.
_CONTEXT = (0.35, 0.55, 0.25, 0.25)
_CONTEXT_OF_QUESTION = (0.35, 0.8, 0.25, 0.25)  # the next turn is its answer
_SPEAKER = 2.0  # BM25 gives no weight to a name that starts half the turns
_LONGEST_LINE = 50  # replacements through which an old wording still finds the current item
# An item said in a period that the query names counts this much more, and gets a share of the best
# match's score whatever its words. People tell of a day afterwards, so the next ten count for half.
_DATE, _DATE_ALONE, _TOLD_WITHIN = 1.0, 0.3, 10 * DAY
_DATE_WORDS = 0.1  # "yesterday" in an item meant another day than it does in the query
_MEANING = 0.5  # the nearest item by meaning, against the best by words
_RERANKED = 40  # each costs a pass through the model
_RERANK_WEIGHT, _RANK_DAMPING = 0.75, 10  # of reciprocal rank fusion

Rerank = Callable[[str, str], float]  # how well a text, the second, answers a query


@dataclass
class Candidate:
    row: Row
    score: float = 0.0
    reasons: list[str] = field(default_factory=list)
    changed_by: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()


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
        window: times.Window = times.ALWAYS,
    ) -> None:
        self.tx, self.agent, self.window = tx, agent, window
        self.consented = consent.fresh(tx, "sensitive", agent)
        self._without, self._abstract = {*without, "attribute"}, abstract
        self._bubble = bubble

    @cached_property
    def _out_of_sight(self) -> set[int]:
        return Session(self.tx).out_of_sight(self._bubble)

    def load(self, numbers: Iterable[int]) -> dict[int, Row]:
        """Each item's standing, with this agent's evaluation of it."""
        if self.window.period:
            numbers = times.sayings(self.tx, numbers, self.window)
        as_of = self.window.as_of
        return {
            n: row
            for n, row in self._admitted(numbers, superseded=as_of is not None).items()
            if row["status"] == "active" or self._shows_history(n, as_of or 0)
        }

    def _shows_history(self, n: int, as_of: int) -> bool:
        """Only if all that came after it shows too: the first release restricted no history."""
        return history.held_at(self.tx, n, as_of) and all(
            self.may_see(history.line_after(self.tx, n))
        )

    def may_see(self, numbers: Iterable[int]) -> list[bool]:
        """For each item, whether its audience and sensitivity admit this agent."""
        return [
            item_rows.admits(row, self.agent) and (self.consented or not row["sensitive"])
            for row in self.tx.run(
                "SELECT audience, sensitive FROM json_each(?) j CROSS JOIN items ON n = j.value",
                many(numbers),
            )
        ]

    def heirs(self, numbers: Collection[int]) -> dict[int, Row]:
        """For each of these that an agent replaced, the item that now holds in its place."""
        if not (numbers and (later := history.replacements(self.tx, numbers))):
            return {}
        later = {n: later[n] for n in self._admitted(later, superseded=True)}
        found: dict[int, Row] = {}
        for _ in range(_LONGEST_LINE):
            rows = self.load(set(later.values()))
            found |= {n: rows[m] for n, m in later.items() if m in rows}
            onward = history.replacements(self.tx, set(later.values()) - rows.keys())
            if not (later := {n: onward[m] for n, m in later.items() if m in onward}):
                break
        return found

    def _admitted(self, numbers: Iterable[int], *, superseded: bool) -> dict[int, Row]:
        rows = self.tx.run(
            """
            SELECT n, kind, status, audience, confirmed, abstract, speaker, follows,
                confidence, importance, half_life, used, uses
            FROM json_each(?1) j CROSS JOIN living ON n = j.value
            CROSS JOIN evaluations ON item = n AND agent IN ('', ?2)
            WHERE (status = 'active' OR (?5 AND status = 'superseded' AND kind != 'object'))
                AND sensitive <= ?3 AND abstract >= ?4
            """,
            *(many(numbers), self.agent, self.consented, self._abstract, superseded),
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
    view: View, query: str, limit: int, embedder: "Embedder | None", rerank: Rerank | None = None
) -> dict[int, Candidate]:
    size = _POOL * max(limit, 10)
    found: dict[int, Candidate] = {}
    mention = dates.mentioned(query, view.window.as_of or view.tx.calendar)
    scores: dict[int, float] = {}
    by_words = _by_words(view, query, size, mention, scores)
    _add(found, by_words, "words")
    if embedder:
        near = _visible(view, embedder.nearest(view.tx, query, 2 * size), 2 * size)
        # Cosines bunch together, so only the lead over the last of a full pool tells anything.
        floor = 0.99 * near[-1][1] if len(near) == 2 * size else 0.0
        _add(found, [(row, score - floor) for row, score in near], "meaning", _MEANING)
    _add_context(found, view, size // _POOL)
    for n in scores.keys() & found.keys():
        if by_words and "words" not in found[n].reasons:
            found[n].score += min(scores[n], by_words[-1][1]) / by_words[0][1]
            found[n].reasons.insert(0, "words")

    asked = f" {_spelled(query)} "
    speakers = {candidate.row["speaker"] for candidate in found.values()} - {None}
    named = {name for name in speakers if f" {_spelled(name)} " in asked}
    for candidate in found.values():
        if candidate.row["speaker"] in named:
            candidate.score *= _SPEAKER
            candidate.reasons.append("speaker")
    if mention:
        _favour_dates(found, view, query, size, mention)
    if rerank:
        _rerank(found, view, query, rerank)
    return found


def _by_words(
    view: View, query: str, size: int, mention: dates.Mention | None, scores: dict[int, float]
) -> list[tuple[Row, float]]:
    """The best matches. `scores` also gets the next best, which count if they come up otherwise."""
    window = [view.window.period] if view.window.period else []
    spent = mention.spent if mention else ()

    def pages() -> Iterator[index.Page]:
        for page in index.matches(view.tx, query, 2 * size, window, spent):
            scores.update(page)
            yield from (page[:size], page[size:])

    best = _visible(view, pages(), size)
    if not mention:
        return best
    # The best matches of the period may be far from the best of all.
    periods = [times.Period(first, last + _TOLD_WITHIN) for first, last in mention.periods]
    then = _visible(view, index.matches(view.tx, query, size, periods, spent), size)
    both = {row["n"]: (row, score) for row, score in then + best}
    return sorted(both.values(), key=lambda match: -match[1])


def _favour_dates(
    found: dict[int, Candidate], view: View, query: str, size: int, mention: dates.Mention
) -> None:
    """A date lifts what was said then, and hides nothing that the query finds without it."""
    if mention.spent and len(found) < size:
        window = [view.window.period] if view.window.period else []
        for row, _ in _visible(view, index.matches(view.tx, query, size, window), size):
            found.setdefault(row["n"], Candidate(row, _DATE_WORDS, ["words"]))
    for period in mention.periods:
        if len(found) >= 2 * size:
            break
        pages = ([(n, 0.0) for n in page] for page in times.latest(view.tx, period, size))
        for row, _ in _visible(view, pages, size):
            found.setdefault(row["n"], Candidate(row))
    for n, said in times.sayings(view.tx, found, view.window).items():
        share = max(
            1 if first <= at <= last else 0.5 if last < at <= last + _TOLD_WITHIN else 0
            for at in said
            for first, last in mention.periods
        )
        if share:
            found[n].score += share * (found[n].score * _DATE + _DATE_ALONE)
            found[n].reasons.append("date")
    for n in [n for n, candidate in found.items() if not candidate.reasons]:
        del found[n]  # it is in the window by one saying, and in the period by another


def _rerank(found: dict[int, Candidate], view: View, query: str, rerank: Rerank) -> None:
    """Blend the model's order with ours, which knows of dates, speakers and neighbours.

    The best items trade scores among themselves, so that the weights that come later mean the same.
    """
    ours = sorted(found, key=lambda n: -found[n].score)[:_RERANKED]
    theirs = sorted(ours, key=lambda n: -rerank(query, index.searchable(view.tx, n)))
    blend = {
        n: 1 / (_RANK_DAMPING + ours.index(n)) + _RERANK_WEIGHT / (_RANK_DAMPING + theirs.index(n))
        for n in ours
    }
    scores = [found[n].score for n in ours]
    for n, score in zip(sorted(ours, key=lambda n: -blend[n]), scores, strict=True):
        if score > found[n].score:
            found[n].reasons.append("reranked")
        found[n].score = score


def _spelled(text: str) -> str:
    return " ".join(words.spaced(languages.fold(word)) for word in languages.split(text))


def _visible(
    view: View, pages: Iterable[list[tuple[int, float]]], size: int
) -> list[tuple[Row, float]]:
    visible: dict[int, tuple[Row, float]] = {}
    for page in pages:
        rows = view.load(n for n, _ in page)
        rows |= view.heirs([n for n, _ in page if n not in rows])
        for n, score in page:
            if n in rows and score > visible.get(rows[n]["n"], (None, -math.inf))[1]:
                visible[rows[n]["n"]] = rows[n], score
        if len(visible) >= size // 2:
            break
    return sorted(visible.values(), key=lambda match: -match[1])[:size]


def _add(
    found: dict[int, Candidate], matches: list[tuple[Row, float]], reason: str, best: float = 1
) -> None:
    """Add matches, scaled so that the first of them counts `best`."""
    for row, score in matches:
        candidate = found.setdefault(row["n"], Candidate(row))
        candidate.score += best * score / matches[0][1]
        candidate.reasons.append(reason)


def _add_context(found: dict[int, Candidate], view: View, lenders: int) -> None:
    turns = sorted(
        (n for n, candidate in found.items() if candidate.row["speaker"]),
        key=lambda n: -found[n].score,
    )[: 2 * lenders]
    if not turns:
        return
    lent: dict[int, float] = defaultdict(float)
    for n, asks, *around in view.tx.run(
        """
        SELECT it.n, substr(text, -1000) GLOB '*[?？؟]*', it.follows, next.n, before.follows,
            (SELECT n FROM items WHERE follows = next.n)
        FROM json_each(?) j CROSS JOIN items it ON it.n = j.value
        CROSS JOIN contents ON item = it.n
        LEFT JOIN items before ON before.n = it.follows
        LEFT JOIN items next ON next.n = (SELECT max(n) FROM items WHERE follows = it.n)
        """,
        many(turns),
    ):
        for share, neighbour in zip(
            _CONTEXT_OF_QUESTION if asks else _CONTEXT, around, strict=True
        ):
            if neighbour is not None:
                lent[neighbour] += found[n].score * share
    for n, row in view.load(lent.keys() - found.keys()).items():
        found[n] = Candidate(row)
    for n in lent.keys() & found.keys():
        found[n].score += lent[n]
        found[n].reasons.append("context")
