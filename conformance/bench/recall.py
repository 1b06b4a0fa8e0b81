"""Evidence recall on conversations in LoCoMo's format, beside plain BM25.

    python -m conformance.bench.recall DATA.json [--embedding-model FOLDER]

Each turn is one `remember("speaker: text")`, in order. The score is the mean share of a question's
evidence turns among the ten hits, over the question categories 1 to 4.
"""

import argparse
import itertools
import json
import statistics
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conformance.bench.memory import offline_vaults
from seed.memory import Memory
from seed.memory.items import index
from seedwire.cli.output import table

HITS = 10
Search = Callable[[str], set[str]]  # from a question to the names of the turns found


def turns_of(sample: dict[str, Any]) -> dict[str, str]:
    sessions = (sample["conversation"].get(f"session_{number}") for number in itertools.count(1))
    return {
        turn["dia_id"]: f"{turn['speaker']}: {turn['text']}"
        for session in itertools.takewhile(bool, sessions)
        for turn in session
    }


def by_memory(memory: Memory, turns: dict[str, str]) -> Search:
    names = defaultdict(list)
    with memory.batch():
        for name, text in turns.items():
            names[memory.remember(text).id].append(name)
    return lambda question: {
        name for hit in memory.recall(question, HITS) for name in names[hit.id]
    }


def by_bm25(turns: dict[str, str]) -> Search:
    names = list(turns)

    def search(question: str) -> set[str]:
        scores = index.score_texts(question, turns.values())
        return {names[place] for place in sorted(scores, key=lambda p: -scores[p])[:HITS]}

    return search


def shares(sample: dict[str, Any], search: Search) -> list[float]:
    return [
        len(search(asked["question"]) & set(asked["evidence"])) / len(set(asked["evidence"]))
        for asked in sample["qa"]
        if 1 <= asked["category"] <= 4 and asked["evidence"]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedding-model")
    options = parser.parse_args()
    models = {"recall, no model": ""}
    if options.embedding_model:
        models["recall, with the model"] = options.embedding_model
    results: dict[str, list[float]] = defaultdict(list)
    with offline_vaults() as new_vault:
        for sample in json.loads(options.data.read_bytes()):
            turns = turns_of(sample)
            results["BM25 without stop words"] += shares(sample, by_bm25(turns))
            for name, folder in models.items():
                memory = new_vault().memory
                memory.configure(embedding_model=folder)
                results[name] += shares(sample, by_memory(memory, turns))
    rows = [
        (name, f"{statistics.mean(s):.3f}", f"{len(s)} questions") for name, s in results.items()
    ]
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
