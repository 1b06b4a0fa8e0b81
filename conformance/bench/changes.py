"""How well recall notices a change with no hint and no model, on model-labelled cases.

python -m conformance.bench.changes [--half tuning|held] [--misses]
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from conformance.bench.memory import offline_vaults
from seed.memory import Memory

CASES = Path(__file__).parents[2] / "tests" / "seed" / "memory" / "samples" / "changes.jsonl"


class Case(NamedTuple):
    half: str
    language: str
    label: str  # changed; unchanged, though on the same subject; or unrelated
    earlier: str
    later: str
    query: str


def cases(half: str) -> list[Case]:
    every = (Case(**json.loads(line)) for line in CASES.read_text("utf-8").splitlines())
    return [case for case in every if case.half == half]


class _Done(Exception):
    """Ends a batch, so that the next case finds the memory empty."""


def outcomes(memory: Memory, half: str) -> Iterator[tuple[Case, bool, bool]]:
    """Each case, whether the later item came first, and whether either was marked."""
    for case in cases(half):
        try:
            with memory.batch():
                memory.remember(case.earlier, at="2025-03-01")
                later = memory.remember(case.later, at="2025-11-01")
                hits = memory.recall(case.query)
                # A query may miss the earlier item, and its own words cannot.
                marks = [*hits, *memory.recall(case.earlier)]
                raise _Done
        except _Done:
            is_marked = any(
                hit.changed_by
                or hit.disputed
                or (case.label == "unrelated" and "same subject" in hit.reasons)
                for hit in marks
            )
            yield case, bool(hits) and hits[0].id == later.id, is_marked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=("tuning", "held"), default="held")
    parser.add_argument("--misses", action="store_true", help="print each case that goes wrong")
    options = parser.parse_args()
    total: Counter[str] = Counter()
    marked: Counter[str] = Counter()
    first = 0
    with offline_vaults() as new_vault:
        for case, is_first, is_marked in outcomes(new_vault().memory, options.half):
            is_change = case.label == "changed"
            total[case.label] += 1
            marked[case.label] += is_marked
            first += is_change and is_first
            if options.misses and (is_marked != is_change or (is_change and not is_first)):
                print(case.label, f"first={is_first} marked={is_marked}", *case[3:], sep=" | ")
    print(f"the current fact comes first: {first} of {total['changed']}")
    for label, count in total.items():
        print(f"{label} pairs marked: {marked[label]} of {count}")


if __name__ == "__main__":
    main()
