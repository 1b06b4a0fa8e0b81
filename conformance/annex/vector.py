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
    """In the order in which they run. A mode's own table adds to `expect`, and may add to `given`."""
    text = (resources.files(__package__) / "vectors" / f"{test}.toml").read_text("utf-8")
    vectors = []
    for name, entry in tomllib.loads(text).items():
        own = entry.get(mode, {})
        given = entry.get("given", {}) | own.pop("given", {})
        expected = entry.get("expect", {}) | own
        vectors.append(Vector(name, entry["probe"], given, expected, entry.get("judges", "node")))
    return vectors
