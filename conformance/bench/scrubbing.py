"""How much identity scrubbing removes, by type, and how much else it takes with it.

    python -m conformance.bench.scrubbing DATA.json [--names-model FOLDER]

DATA is in the format of presidio-research's synthetic set: rows of `full_text` and `spans`.
"""

import argparse
import json
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seed.memory import extras
from seed.memory.scrub import rules
from seedwire.cli.output import table

NAMES_AND_PLACES = ("PERSON", "GPE", "STREET_ADDRESS")


@dataclass
class Tally:
    """A span counts as removed only if none of its letters and digits is left."""

    spans: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    other_words: int = 0
    other_words_lost: int = 0

    def share(self, *types: str) -> float:
        return sum(self.removed[t] for t in types) / sum(self.spans[t] for t in types)


def evaluate(rows: list[dict[str, Any]], names_model: str = "") -> Tally:
    tally, model = Tally(), extras.tagger(names_model)
    for row in rows:
        text = row["full_text"]
        removed = rules.scrub(text, model=model).removed
        gone = {place for start, end, _ in removed for place in range(start, end)}
        labelled: set[int] = set()
        for span in row["spans"]:
            places = range(span["start_position"], span["end_position"])
            labelled.update(places)
            tally.spans[span["entity_type"]] += 1
            tally.removed[span["entity_type"]] += all(
                place in gone for place in places if text[place].isalnum()
            )
        for word in re.finditer(r"\w+", text):
            if word.start() not in labelled:
                tally.other_words += 1
                tally.other_words_lost += word.start() in gone
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--names-model", default="")
    options = parser.parse_args()
    tally = evaluate(json.loads(options.data.read_bytes()), options.names_model)
    rows = [
        (kind, f"{tally.removed[kind]}/{count}", f"{tally.share(kind):.3f}")
        for kind, count in tally.spans.most_common()
    ]
    lost = tally.other_words_lost, tally.other_words
    rows += [
        ("names and places", "", f"{tally.share(*NAMES_AND_PLACES):.3f}"),
        ("other words lost", f"{lost[0]}/{lost[1]}", f"{lost[0] / lost[1]:.3f}"),
    ]
    print(*table(rows), sep="\n")


if __name__ == "__main__":
    main()
