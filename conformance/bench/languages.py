"""Recall in each language of XQuAD, beside BM25 that is told the language.

    python -m conformance.bench.languages DATA.json [--mixed] [--embedding-model FOLDER]

DATA has, under each language's code, `sentences` and `questions`, each with its sentence's place. The
score is the share of questions whose sentence is among the three hits.
"""

import argparse
import json
import sqlite3
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import Stemmer

from conformance.bench.memory import offline_vaults
from seed.memory import Memory
from seed.memory.items import index
from seed.memory.text import words
from seedwire.cli.output import table

HITS = 3
Search = Callable[[str], list[str]]  # from a question to the sentences found


def by_memory(memory: Memory, sentences: list[str]) -> Search:
    with memory.batch():
        for sentence in filter(str.strip, sentences):
            memory.remember(sentence)
    return lambda question: [hit.text for hit in memory.recall(question, HITS)]


def by_bm25(code: str, sentences: list[str]) -> Search:
    stemmer, db = Stemmer.Stemmer(code), sqlite3.connect(":memory:")

    def stems(text: str) -> list[str]:
        return list(stemmer.stemWords(words.split(text)))

    db.execute("CREATE VIRTUAL TABLE bare USING fts5(stems, text UNINDEXED, tokenize = ascii)")
    db.executemany("INSERT INTO bare VALUES (?, ?)", ((" ".join(stems(s)), s) for s in sentences))
    sql = "SELECT text FROM bare WHERE bare MATCH ? ORDER BY rank LIMIT ?"
    return lambda asked: [
        text for (text,) in db.execute(sql, [index.expression(stems(asked)), HITS])
    ]


def share(part: dict[str, Any], search: Search) -> float:
    return statistics.mean(
        float(part["sentences"][place] in search(question)) for question, place in part["questions"]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mixed", action="store_true", help="keep all languages in one store")
    parser.add_argument("--embedding-model", default="")
    options = parser.parse_args()
    parts = json.loads(options.data.read_bytes())
    rows = [("language", "BM25", "Deep Seed")]
    with offline_vaults() as new_vault:

        def filled(sentences: list[str]) -> Search:
            memory = new_vault().memory
            memory.configure(embedding_model=options.embedding_model)
            return by_memory(memory, sentences)

        everything = [sentence for part in parts.values() for sentence in part["sentences"]]
        mixed = filled(everything) if options.mixed else None
        for code, part in parts.items():
            searches = by_bm25(code, part["sentences"]), mixed or filled(part["sentences"])
            theirs, ours = (f"{share(part, search):.3f}" for search in searches)
            rows.append((code, theirs, ours))
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
