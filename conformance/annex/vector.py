"""The vectors, which are data: what to do to a network, and what each mode must show for it."""

import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

from governance.rules.assurance.suite_report import Subject

Seen = dict[str, Any]


@dataclass(frozen=True)
class Vector:
    name: str
    probe: str
    """The method of the test's Trial that takes `given`, and returns what it saw."""
    given: dict[str, Any]
    expected: Seen
    judges: Subject


def load(test: str, mode: str) -> list[Vector]:
    """In the order in which they run. A mode's own table adds to `expect`."""
    text = (resources.files(__package__) / "vectors" / f"{test}.toml").read_text("utf-8")
    return [
        Vector(
            name,
            entry["probe"],
            entry.get("given", {}),
            entry.get("expect", {}) | entry.get(mode, {}),
            entry.get("judges", "node"),
        )
        for name, entry in tomllib.loads(text).items()
    ]
