"""Evidence recall on conversations in LoCoMo's format, with each model added in turn.

    python -m conformance.bench.recall DATA.json [--embedding-model FOLDER] [--rerank-model FOLDER]

Each turn is one `remember(text, speaker=…, at=…)`, in order, with its session's date. The score is the
mean share of a question's evidence turns among the ten hits, over the question categories 1 to 4.
"""

import argparse
import itertools
import json
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from conformance.bench.memory import offline_vaults
from seed.memory import Memory
from seedwire.cli.output import table

HITS = 10
Search = Callable[[str], set[str]]  # from a question to the names of the turns found


class Turn(NamedTuple):
    speaker: str
    text: str
    at: datetime


def turns_of(sample: dict[str, Any]) -> dict[str, Turn]:
    conversation, turns = sample["conversation"], {}
    for number in itertools.takewhile(lambda n: f"session_{n}" in conversation, itertools.count(1)):
        at = datetime.strptime(conversation[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        for turn in conversation[f"session_{number}"]:
            turns[turn["dia_id"]] = Turn(turn["speaker"], turn["text"], at)
    return turns


def by_memory(memory: Memory, turns: dict[str, Turn]) -> Search:
    names = defaultdict(list)
    with memory.batch():
        for name, turn in turns.items():
            names[memory.remember(turn.text, speaker=turn.speaker, at=turn.at).id].append(name)
    return lambda question: {
        name for hit in memory.recall(question, HITS) for name in names[hit.id]
    }


def shares(sample: dict[str, Any], search: Search) -> list[float]:
    return [
        len(search(asked["question"]) & set(asked["evidence"])) / len(set(asked["evidence"]))
        for asked in sample["qa"]
        if 1 <= asked["category"] <= 4 and asked["evidence"]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--embedding-model", default="")
    parser.add_argument("--rerank-model", default="")
    options = parser.parse_args()
    setups = {"no model": ("", "")}
    if options.embedding_model:
        setups["with the embedder"] = options.embedding_model, ""
    if options.rerank_model:
        setups["and the reranker"] = options.embedding_model, options.rerank_model
    rows = []
    with offline_vaults() as new_vault:
        for name, (embedder, reranker) in setups.items():
            found: list[float] = []
            spent = 0.0
            for sample in json.loads(options.data.read_bytes()):
                memory = new_vault().memory
                memory.configure(embedding_model=embedder, rerank_model=reranker)
                search = by_memory(memory, turns_of(sample))
                start = time.process_time()
                found += shares(sample, search)
                spent += time.process_time() - start
            each = f"{1000 * spent / len(found):.0f} ms of CPU each"
            rows.append((name, f"{statistics.mean(found):.3f}", f"{len(found)} questions", each))
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
