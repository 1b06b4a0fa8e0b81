"""Live memory's speed, as ratios within one run.

python -m conformance.bench.memory [--items 100000] [--megabytes 1024]
"""

import argparse
import itertools
import random
import sqlite3
import statistics
import string
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from conformance.simulation.world import World
from seed import Vault
from seed.memory import Memory
from seed.memory.items import index
from seed.memory.text import words
from seedwire.cli.output import table

_VOCABULARY = 30_000
_QUERIES = 300


@contextmanager
def offline_vaults() -> Iterator[Callable[[], Vault]]:
    """Makes throw-away vaults on disk. Nothing that is measured here calls a node."""
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder))
        yield lambda: world.enrol()[0]


def _milliseconds(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return (time.perf_counter() - start) * 1000


def time_to_dark(memory: Memory, megabytes: int) -> float:
    """From the call until the deed is in the outbox and the store's key is destroyed."""
    block = random.Random(0).randbytes(1 << 20)
    for start in range(0, megabytes, 32):
        with memory.records("ballast") as records:
            for number in range(start, min(start + 32, megabytes)):
                records.put("ballast", str(number), block)
    for number in range(20):  # so that, as in use, the latest writes are still in the log
        memory.remember(f"note {number}")
    return _milliseconds(memory.go_dark)


def dark_rows(new_vault: Callable[[], Vault], megabytes: int, rounds: int) -> list[list[str]]:
    time_to_dark(new_vault().memory, 1)  # the first call imports what it needs
    pairs = [
        [time_to_dark(new_vault().memory, size) for size in (1, megabytes)] for _ in range(rounds)
    ]
    small, large = map(statistics.median, zip(*pairs, strict=True))
    return [_row(f"time to dark, {megabytes} MiB", large, "1 MiB", small)]


class Prose:
    """Made-up sentences whose words follow Zipf's law, with the stop words commonest."""

    def __init__(self) -> None:
        self.draw = random.Random(0)
        letters = partial(self.draw.choices, string.ascii_lowercase, k=7)
        self.words = sorted(words.STOP) + ["".join(letters()) for _ in range(_VOCABULARY)]
        self._weights = list(itertools.accumulate(1 / n for n in range(1, len(self.words) + 1)))

    def sentence(self, length: int) -> str:
        return " ".join(self.draw.choices(self.words, cum_weights=self._weights, k=length))


def recall_rows(memory: Memory, count: int) -> list[list[str]]:
    """The baseline is unencrypted SQLite with the same words, given the query ready made."""
    prose = Prose()
    speakers = [word.title() for word in prose.words[-2:]]
    texts = [f"{speakers[number % 2]}: {prose.sentence(24)}" for number in range(count)]
    with memory.batch():
        ids = [memory.remember(text).id for text in texts]
    kinds: dict[str, Callable[[], str]] = {
        "question naming a speaker": lambda: f"{prose.draw.choice(speakers)} {prose.sentence(9)}",
        "question": lambda: prose.sentence(10),
        "one rare word": lambda: prose.draw.choice(prose.words[-10_000:-2]),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/bare")) as db:
        db.execute("CREATE VIRTUAL TABLE bare USING fts5(text, tokenize = 'porter unicode61')")
        db.executemany("INSERT INTO bare VALUES (?)", ([text] for text in texts))
        db.commit()

        def bare(expression: str) -> object:
            sql = "SELECT text FROM bare WHERE bare MATCH ? ORDER BY rank LIMIT 10"
            return db.execute(sql, [expression]).fetchall()

        for name, ask in kinds.items():
            pairs = [
                (
                    _milliseconds(partial(memory.recall, query)),
                    _milliseconds(
                        partial(bare, index.expression(w.folded for w in index.asked(query)))
                    ),
                )
                for query in (ask() for _ in range(_QUERIES))
            ]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            rows.append(_row(f"recall, {name}", ours, "bare FTS5", theirs))
    writes = [_milliseconds(partial(memory.remember, prose.sentence(24))) for _ in range(_QUERIES)]
    rows.append(["remember", f"{statistics.median(writes):.2f} ms", "", ""])
    rows.append(["forget", f"{_milliseconds(partial(memory.forget, ids[0])):.0f} ms", "", ""])
    return rows


def _row(name: str, ours: float, baseline: str, theirs: float) -> list[str]:
    return [name, f"{ours:.2f} ms", f"{baseline}: {theirs:.2f} ms", f"{ours / theirs:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000, help="0 skips recall")
    parser.add_argument("--megabytes", type=int, default=1024, help="0 skips going dark")
    parser.add_argument("--rounds", type=int, default=3, help="stores of each size to seal")
    options = parser.parse_args()
    rows = []
    with offline_vaults() as new_vault:
        if options.megabytes:
            rows += dark_rows(new_vault, options.megabytes, options.rounds)
        if options.items:
            rows += recall_rows(new_vault().memory, options.items)
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
