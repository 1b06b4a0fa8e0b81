"""The word index: which items share words with a text, and how well they match it.

A row holds an item's folded words, the stems that differ from them, and the languages that the item
shows. So one word may be several tokens, which FTS5 would count as several words. Its BM25 therefore
only picks a page of items, and `_score` ranks the page, counting each word once.
"""

import functools
import itertools
import math
import statistics
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from seed.memory.items import times
from seed.memory.store import database
from seed.memory.store.database import Connection, Transaction, many
from seed.memory.text import languages, words
from seed.memory.text.languages import Word

STATUSES = ("active", "superseded")  # history too, for a recall of what held earlier
_WAITING = "unindexed"  # in `meta`: items up to this number may be missing from the index
_STEP = 500  # items indexed in one transaction, so that going dark never waits for long
_STEP_CHARACTERS = 500_000
_MOST_TERMS = 64  # each is one pass over a list of postings
_K1, _B = 0.9, 0.4  # BM25's usual constants for short passages
_COMMON = 1000  # items: ranking all that have such a word takes milliseconds
_OTHER_FORM = 0.8  # what "painted" counts for when the query says "paintings"

Page = list[tuple[int, float]]


@dataclass(frozen=True)
class _Term:
    word: Word
    count: int  # of the items that have it
    weight: float
    function_in: frozenset[str]  # the languages in which it says nothing
    script: frozenset[str]  # all that are written as it is


def add(db: Connection, n: int, text: str) -> None:
    plain, stems, shown = languages.tokens(text)
    spaced = plain if text.isascii() else map(words.spaced, plain)
    db.execute(
        "INSERT INTO main.terms (rowid, words, stems, languages) VALUES (?, ?, ?, ?)",
        (n, " ".join(spaced), " ".join(stems), " ".join(shown)),
    )


def add_item(tx: Transaction, n: int) -> int:
    """Index an item under its speaker's name and its words. Returns how many characters that was."""
    text = searchable(tx, n)
    add(tx.db, n, text)
    return len(text)


def searchable(tx: Transaction, n: int) -> str:
    """All that an item is found by."""
    ((speaker, text, *rest),) = tx.rows(
        "SELECT speaker, text, spine, why, cue FROM main.items JOIN main.contents ON item = n "
        "WHERE n = ?",
        n,
    )
    if words.speaker_apart(speaker, text):
        text = f"{speaker}: {text}"
    return " ".join(filter(None, (text, *rest)))


def remove(tx: Transaction, numbers: Iterable[int]) -> None:
    database.drop_earlier_index(tx.db)
    tx.run("DELETE FROM main.terms WHERE rowid IN (SELECT value FROM json_each(?))", many(numbers))


def note_unindexed(tx: Transaction) -> None:
    """Leave it to `catch_up` to index the items that came from another store."""
    tx.set_meta(_WAITING, tx.column("SELECT coalesce(max(n), 0) FROM main.items")[0])


def catch_up(tx: Transaction) -> bool:
    """Index the next few items that wait, newest first. Returns whether more may be waiting.

    The place is kept in the same transaction, so a process that is killed loses one step at most.
    """
    last = tx.meta(_WAITING)
    if last is None:
        return False
    database.drop_earlier_index(tx.db)
    tx.run(database.TIME_INDEX)
    waiting = tx.rows(
        "SELECT n, length(text) FROM main.items JOIN main.contents ON item = n "
        "WHERE n <= ? AND status IN (SELECT value FROM json_each(?)) "
        "AND NOT EXISTS (SELECT 1 FROM main.terms WHERE rowid = n) ORDER BY n DESC LIMIT ?",
        *(last, many(STATUSES), _STEP),
    )
    before = itertools.accumulate((length for _, length in waiting), initial=0)
    step = [n for (n, _), size in zip(waiting, before, strict=False) if size < _STEP_CHARACTERS]
    for n in reversed(step):  # FTS5 is slow to take rows in falling order
        add_item(tx, n)
    if len(step) == len(waiting) < _STEP:
        tx.run("DELETE FROM main.meta WHERE name = ?", _WAITING)
        return False
    tx.set_meta(_WAITING, step[-1] - 1)
    return True


def asked(query: str) -> list[Word]:
    """The words that a query asks for. Stop words count only if it has nothing else."""
    found: list[Word] = []
    for word in languages.analyse(query):
        pairs = [" ".join(pair) for pair in itertools.pairwise(words.spaced(word.folded).split())]
        found += [Word(pair, {}, is_stop=False) for pair in pairs] or [word]
    telling = [word for word in found if not word.is_stop]
    return list({word.folded: word for word in telling or found}.values())[:_MOST_TERMS]


def expression(tokens: Iterable[str]) -> str:
    """An FTS5 query. Tokens hold only letters, digits and marks, so none can act as syntax."""
    return " OR ".join(f'"{token}"' for token in sorted(set(tokens)))


def matches(
    tx: Transaction,
    text: str,
    size: int,
    during: Sequence[times.Period] = (),
    without: Collection[str] = (),
) -> Iterator[Page]:
    """Pages of items, best first. Later pages are needed only if the first was filtered away.

    `during` leaves out most of what was said at other times. `without` are folded words to pass over.
    """
    wanted = [word for word in asked(text) if word.folded not in without]
    return _pages(tx.db, wanted, _population(tx), size, during)


def score_texts(query: str, texts: Iterable[str]) -> dict[int, float]:
    """Scores for texts that are not items, by their place. Those that do not match are left out."""
    with database.scratch_index() as db:
        count = 0
        for count, text in enumerate(texts, 1):
            add(db, count - 1, text)
        return dict(next(_pages(db, asked(query), count, count + 1, ()), []))


def _population(tx: Transaction) -> int:
    """About how many items are indexed. Counting reads them all, so it is seldom repeated."""
    (newest,) = tx.column("SELECT coalesce(max(n), 0) FROM main.items")
    then, count = tx.cache.get("indexed", (0, 0))
    if count < 1000 or abs(newest - then) > count // 100:
        (count,) = tx.column("SELECT count(*) FROM main.terms_docsize")
        tx.cache["indexed"] = newest, count
    return int(count)


def _term(db: Connection, word: Word, population: int, *, alone: bool) -> _Term | None:
    sql = "SELECT count(*) FROM main.terms WHERE terms MATCH ?"
    ((count,),) = db.execute(sql, [expression(word.stems)])
    if not count:
        return None
    script = languages.of_script(word.folded)
    return _Term(
        word,
        count,
        math.log(1 + (max(population - count, 0) + 0.5) / (count + 0.5)),
        frozenset(each.code for each in script if not alone and word.folded in each.function),
        frozenset(each.code for each in script),
    )


def _pages(
    db: Connection, wanted: list[Word], population: int, size: int, during: Sequence[times.Period]
) -> Iterator[Page]:
    alone = len(wanted) == 1 or all(word.is_stop for word in wanted)
    terms = [term for word in wanted if (term := _term(db, word, population, alone=alone))]
    anything = expression(stem for term in terms for stem in term.word.stems)
    match, offset = anything, 0
    if rare := _rare_enough(terms, size):
        match = (
            f"({expression(stem for term in rare for stem in term.word.stems)}) AND ({anything})"
        )
    needles = functools.cache(lambda codes: _needles(terms, set(codes.split())))
    within = f"AND ({_perhaps_during(during)})" if during else ""
    while terms:
        page = db.execute(
            "SELECT rowid, words, stems, languages FROM main.terms WHERE rowid IN ("  # noqa: S608
            f"SELECT rowid FROM main.terms WHERE terms MATCH :match {within} "
            "ORDER BY bm25(terms), rowid DESC LIMIT :size OFFSET :offset)",
            {"match": match, "size": size, "offset": offset},
        ).fetchall()
        usual = statistics.median([row[1].count(" ") + 1 for row in page] or [1])
        scored = [
            (n, _score(needles(codes), usual, plain, stems)) for n, plain, stems, codes in page
        ]
        yield sorted(((n, score) for n, score in scored if score), key=lambda s: (-s[1], -s[0]))
        if match != anything:
            match, size = anything, size * 16  # from the top again, so some items come twice
        elif len(page) < size:
            return
        else:
            offset, size = offset + size, size * 16


def _perhaps_during(periods: Sequence[times.Period]) -> str:
    """A test of a row of the index. An item that was said again passes, for `times` to judge."""
    inside = " OR ".join(f"at BETWEEN {first:d} AND {last:d}" for first, last in periods)
    return (
        f"(SELECT {inside} FROM main.episodes WHERE item = terms.rowid) OR EXISTS "  # noqa: S608
        "(SELECT 1 FROM main.edges WHERE tail = terms.rowid AND kind = 'supersedes')"
    )


def _rare_enough(terms: list[_Term], size: int) -> list[_Term]:
    """Terms of which the best items must have one, if the others are common and weigh too little."""
    rarest = sorted(terms, key=lambda term: term.count)
    bar = next((term.weight for term in rarest if term.count >= size), 0.0)
    while rarest and rarest[-1].count > _COMMON and rarest[-1].weight < bar:
        bar -= rarest.pop().weight
    return rarest if len(rarest) < len(terms) else []


class _Needle(NamedTuple):
    """How to look for a term in the items that show certain languages."""

    exact: str
    forms: set[str]
    weight: float
    is_telling: bool


def _needles(terms: list[_Term], shown: set[str]) -> list[_Needle]:
    """An item that shows its language matches only by that language's stems.

    So "care" does not find "She has been driving that car", though French makes one word of them.
    """
    needles = []
    for term in terms:
        stems = term.word.by_language
        codes = stems.keys() if shown.isdisjoint(term.script) else stems.keys() & shown
        exact = f" {term.word.folded} "
        forms = {exact, *(f" {stems[code]} " for code in codes)}
        is_telling = "en" in shown or shown.isdisjoint(term.function_in)
        needles.append(_Needle(exact, forms, term.weight, is_telling))
    return needles


def _score(needles: list[_Needle], usual: float, plain: str, stems: str) -> float:
    """BM25, or 0 for an item that shares only function words with the query."""
    damping = _K1 * (1 - _B + _B * (plain.count(" ") + 1) / usual)
    plain, both = f" {plain} ", f" {plain} {stems} "
    score, is_found = 0.0, False
    for exact, forms, weight, is_telling in needles:
        if count := max(map(both.count, forms)):
            share = 1 if exact in plain else _OTHER_FORM
            score += share * weight * count * (_K1 + 1) / (count + damping)
            is_found = is_found or is_telling
    return score if is_found else 0.0
