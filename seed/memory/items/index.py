"""The word index: which items share words with a text, and how well they match it.

A row holds an item's folded words, the stems that differ from them, and the languages that the item
shows. So one word may be several tokens, which FTS5 would count as several words. Its BM25 therefore
only picks a page of items, and `_score` ranks the page, counting each word once.
"""

import itertools
import json
import math
import statistics
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from seed.memory.items import languages, times, words
from seed.memory.items.languages import Word
from seed.memory.store import database
from seed.memory.store.database import Connection, Transaction, many

STATUSES = ("active", "superseded")  # history too, for a recall of what held earlier
_WAITING = "unindexed"  # in `meta`: items up to this number may be missing from the index
_STEP = 500  # items indexed in one transaction, so that going dark never waits for long
_STEP_CHARACTERS = 500_000
_MOST_TERMS = 64  # each is one pass over a list of postings
_K1, _B = 0.9, 0.4  # BM25's usual constants for short passages
_OTHER_FORM = 0.8  # what "painted" counts for when the query says "paintings"

Page = list[tuple[int, float]]


@dataclass(frozen=True)
class _Term:
    word: Word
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

    They were said `during` those periods, if any are given. `without` are folded words to pass over.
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
        math.log(1 + (max(population - count, 0) + 0.5) / (count + 0.5)),
        frozenset(each.code for each in script if not alone and word.folded in each.function),
        frozenset(each.code for each in script),
    )


def _pages(
    db: Connection, wanted: list[Word], population: int, size: int, during: Sequence[times.Period]
) -> Iterator[Page]:
    alone = len(wanted) == 1 or all(word.is_stop for word in wanted)
    terms = [term for word in wanted if (term := _term(db, word, population, alone=alone))]
    match, offset = expression(stem for term in terms for stem in term.word.stems), 0
    # The plus keeps SQLite from running the whole match again for each item of the period.
    within = f"AND +rowid IN ({times.SAID_DURING})" if during else ""
    while terms:
        page = db.execute(
            "SELECT rowid, words, stems, languages FROM main.terms WHERE rowid IN ("  # noqa: S608
            f"SELECT rowid FROM main.terms WHERE terms MATCH :match {within} "
            "ORDER BY bm25(terms), rowid DESC LIMIT :size OFFSET :offset)",
            {"match": match, "size": size, "offset": offset, "periods": json.dumps(during)},
        ).fetchall()
        usual = statistics.median([row[1].count(" ") + 1 for row in page] or [1])
        scored = [(n, _score(terms, usual, *row)) for n, *row in page]
        yield sorted(((n, score) for n, score in scored if score), key=lambda s: (-s[1], -s[0]))
        if len(page) < size:
            return
        offset, size = offset + size, size * 16


def _score(terms: list[_Term], usual: float, plain: str, stems: str, codes: str) -> float:
    """BM25. An item that shows its language matches only by that language's stems.

    So "care" does not find "Has a car", though Italian would make one word of them.
    """
    shown = set(codes.split())
    damping = _K1 * (1 - _B + _B * (plain.count(" ") + 1) / usual)
    plain, both = f" {plain} ", f" {plain} {stems} "
    score, is_telling = 0.0, False
    for term in terms:
        is_shown = not shown.isdisjoint(term.script)
        forms = {s for code, s in term.word.by_language.items() if code in shown or not is_shown}
        if count := max(both.count(f" {form} ") for form in {*forms, term.word.folded}):
            weight = term.weight * (1 if f" {term.word.folded} " in plain else _OTHER_FORM)
            score += weight * count * (_K1 + 1) / (count + damping)
            is_telling = is_telling or "en" in shown or shown.isdisjoint(term.function_in)
    return score if is_telling else 0.0
