"""The knowledge graph of the MCP memory server. Each observation and relation becomes a claim."""

from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import string

_LONGEST_NAME = 1000  # it is repeated in every observation


def _entity(intake: Intake, where: str, line: dict[str, Any]) -> None:
    name, kind = string(line, "name"), string(line, "entityType")
    subject = f"{name} ({kind})" if kind else name
    observations = line.get("observations") or []
    if not name or len(subject) > _LONGEST_NAME or not isinstance(observations, list):
        intake.skip(where, "an entity needs a short name, and its observations in a list")
        return
    if not observations:
        intake.take(where, ("mcp", name), subject)
    for observation in observations:
        if text := string(observation):
            intake.take(where, ("mcp", name, text), f"{subject}: {text}")
        else:
            intake.skip(where, "an observation that is empty or not text")


def read(file: Input, intake: Intake) -> None:
    for where, line in jsonstream.lines(file, intake.skip):
        kind = string(line, "type").lower()
        relation = [string(line, part) for part in ("from", "relationType", "to")]
        if kind == "entity":
            _entity(intake, where, line)
        elif kind != "relation":
            intake.skip(where, "neither an entity nor a relation")
        elif all(relation):
            intake.take(where, ("mcp", *relation), " ".join(relation))
        else:
            intake.skip(where, "a relation needs from, to and relationType")
