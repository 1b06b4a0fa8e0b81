"""The threat matrix and the failure-mode library. The TOML files beside this one are the source."""

import functools
import json
import tomllib
from dataclasses import dataclass
from importlib import resources
from typing import Any

from seedwire.crypto import signing


@dataclass(frozen=True)
class Control:
    says: str
    test: str
    """The test that shows it, as pytest names it."""


@dataclass(frozen=True)
class Attacker:
    name: str
    capability: str
    surface: str
    controls: tuple[Control, ...]
    detection: tuple[Control, ...]
    residual_risk: tuple[str, ...]
    recovery: tuple[Control, ...]

    def rows(self) -> list[tuple[str, str, str]]:
        """Column, text and test."""
        return [
            ("Capability", self.capability, ""),
            ("Surface", self.surface, ""),
            *_rows("Controls", self.controls),
            *_rows("Detection", self.detection),
            *(("Residual risk", each, "") for each in self.residual_risk),
            *_rows("Recovery", self.recovery),
        ]


@dataclass(frozen=True)
class FailureMode:
    name: str
    alerts: tuple[str, ...]
    """The kinds of alert that point to it."""
    detection: tuple[Control, ...]
    containment: tuple[Control, ...]
    recovery: tuple[Control, ...]
    learning: str

    def rows(self) -> list[tuple[str, str, str]]:
        return [
            *_rows("Detection", self.detection),
            *_rows("Containment", self.containment),
            *_rows("Recovery", self.recovery),
            ("Learning", self.learning, ""),
        ]


def _rows(column: str, controls: tuple[Control, ...]) -> list[tuple[str, str, str]]:
    return [(column, each.says, each.test) for each in controls]


def _entries(file: str, table: str) -> list[dict[str, Any]]:
    def frozen(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(frozen, value))
        return Control(**value) if isinstance(value, dict) else value

    text = resources.files(__name__).joinpath(file).read_text(encoding="utf-8")
    return [{k: frozen(v) for k, v in entry.items()} for entry in tomllib.loads(text)[table]]


@functools.cache
def matrix() -> tuple[Attacker, ...]:
    return tuple(Attacker(**entry) for entry in _entries("matrix.toml", "attacker"))


@functools.cache
def failure_modes() -> tuple[FailureMode, ...]:
    return tuple(FailureMode(**entry) for entry in _entries("failures.toml", "mode"))


def digest(attackers: tuple[Attacker, ...]) -> bytes:
    """The digest of what a matrix says, which is what the council signs.

    It leaves out the tests that the matrix names, so that moving one voids no sign-off.
    """
    claims = [
        [each.name, [(column, text) for column, text, _ in each.rows()]] for each in attackers
    ]
    said = json.dumps(claims, separators=(",", ":"))
    return signing.sha256(signing.frame(b"deepseed/threat-matrix.v2", said.encode()))
