"""The knowledge graph of the MCP memory server. Each observation and relation becomes a claim.

Its forks add times, and leave out or rename `type`. So the other fields say what a record is.
"""

from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, moment
from seed.memory.files.jsonstream import Record, first, string

LISTS = ("entities", "relations")
_LONGEST_NAME = 1000  # it is repeated in every observation


def _kind(record: Record) -> str:
    if (kind := string(first(record, "type", "_type")).lower()) in ("entity", "relation"):
        return kind
    if "name" in record and record.keys() & {"entityType", "entity_type", "observations"}:
        return "entity"
    return "relation" if "from" in record and first(record, "relationType", "relation_type") else ""


def fits(record: Record) -> bool:
    return bool(_kind(record) and first(record, "name", "from"))


def _when(value: Any) -> int | None:
    return moment(first(value, "timestamp", "createdAt", "created_at"))


def _entity(intake: Intake, where: str, record: Record, at: int | None) -> None:
    name, kind = string(record, "name"), string(first(record, "entityType", "entity_type"))
    subject = f"{name} ({kind})" if kind else name
    observations = record.get("observations") or []
    if not name or len(subject) > _LONGEST_NAME:
        intake.skip(where, "an entity needs a short name")
        return
    if not observations:
        intake.take(where, ("mcp", name), subject, at=at)
    for each in observations if isinstance(observations, list) else [observations]:
        if text := string(each) or string(first(each, "text", "content", "observation")):
            intake.take(where, ("mcp", name, text), f"{subject}: {text}", at=_when(each) or at)
        else:
            intake.skip(where, "an observation that is empty or not text")


def read(file: Input, intake: Intake) -> None:
    for where, record in jsonstream.records(file, intake.skip, lists=LISTS):
        kind, at = _kind(record), _when(record) or moment(file.modified)
        verb = string(first(record, "relationType", "relation_type"))
        relation = (string(record, "from"), verb, string(record, "to"))
        if kind == "entity":
            _entity(intake, where, record, at)
        elif kind != "relation":
            intake.skip(where, "neither an entity nor a relation")
        elif all(relation):
            intake.take(where, ("mcp", *relation), " ".join(relation), at=at)
        else:
            intake.skip(where, "a relation needs from, to and relationType")
