"""The text form of an object or an attribute. It is parsed to be checked, and is never rewritten."""

import hashlib
import re
import tomllib
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

import tomli_w

from seed.memory import limits
from seedwire.errors import Invalid

SENTINEL = "# EO_BODY_START"
FOOTER = "# EO_SHA256"
VERSION = "1.0.0"
BUBBLE = "thought_bubble"
UNITS = {"seconds": 1000, "milliseconds": 1}
LABEL = re.compile(r"[^\W_][\w-]{0,39}")

_LONGEST_HEADER = 128 * 1024
_MOST_DOTS = 200  # on a line: tomllib's memory grows with the square of a dotted key's depth
_BOUNDARY = re.compile(rf"^{SENTINEL}(\r?\n|\Z)", re.M)
_START = re.compile(r"\[(eo|ea)\][ \t]*(?:#|\r?\n)")
_UUID = re.compile(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_SEMVER = re.compile(r"(?:0|[1-9][0-9]*)(?:\.(?:0|[1-9][0-9]*)){2}")
_ISO = re.compile(r"[0-9]{4}[0-9W-]{3,6}T[0-9:.,]+(?:Z|[+-][0-9]{2}(?::?[0-9]{2})?)")
_BARE_TIME = re.compile(r"^[ \t]*created_at[ \t]*=[ \t]*([^\s#]+)", re.M)


class NonCompliant(Invalid):
    """Its message is the reason for a quarantine, and quotes nothing of the file."""


@dataclass(frozen=True)
class Envelope:
    text: str = field(repr=False)
    table: str
    header: dict[str, Any] = field(repr=False)
    body: str = field(repr=False)

    @property
    def fields(self) -> dict[str, Any]:
        found: dict[str, Any] = self.header[self.table]
        return found

    @property
    def uuid(self) -> str:
        return str(self.fields["uuid"]).lower()

    @property
    def version(self) -> int:
        """`updated_at` in its own unit, or 0 for a body that has never changed."""
        return int(self.fields.get("updated_at", 0))

    @property
    def unit(self) -> int:
        return UNITS[self.fields.get("updated_at_unit", "milliseconds")]

    @property
    def moved(self) -> int:
        """When the body was made or last changed, in milliseconds. Only for comparing."""
        return self.version * self.unit or _millis(self.fields["created_at"])

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(map(str.lower, self.fields["targets"])) if self.table == "ea" else ()

    @property
    def bubble(self) -> str:
        return str(self.fields.get("bubble", "")).lower() if self.table == "ea" else ""

    @property
    def digest(self) -> str:
        return _digest(self.body)


def _digest(body: str) -> str:
    """Line ends do not count: A.7 asks for the same meaning, not the same bytes."""
    return hashlib.sha256(body.replace("\r\n", "\n").encode()).hexdigest()


def _millis(iso: str) -> int:
    return round(datetime.fromisoformat(iso).timestamp() * 1000)


def iso(millis: int) -> str:
    moment = datetime.fromtimestamp(millis / 1000, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _matches(pattern: re.Pattern[str], value: Any) -> bool:
    return isinstance(value, str) and bool(pattern.fullmatch(value))


def _header(text: str) -> dict[str, Any]:
    if len(text) > _LONGEST_HEADER or any(x.count(".") > _MOST_DOTS for x in text.split("\n")):
        raise NonCompliant("A.4.2: the header is too long, or nested too deeply")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        line = re.search(r"\(at (line \d+), column \d+\)$", str(error))
        place = f", at {line[1]}" if line else ""
        raise NonCompliant(f"A.4.2: the header is not TOML{place}") from None


def _body(rest: str, newline: str) -> str:
    """What follows the sentinel, less a footer, which must verify."""
    before, _, last = (newline + rest.rstrip()).rpartition("\n")
    if not last.startswith(FOOTER):
        return rest
    body = (before + "\n").removeprefix(newline).removesuffix(newline)
    if last.removeprefix(FOOTER).strip().lower() != _digest(body):
        raise NonCompliant("A.7: the footer does not match the body")
    return body


def _check_times(fields: dict[str, Any]) -> None:
    created = None
    if _matches(_ISO, fields["created_at"]):
        with suppress(ValueError):
            created = _millis(fields["created_at"])
    if created is None:
        raise NonCompliant("A.9.2: created_at is not an ISO 8601 date and time with a zone")
    unit = fields.get("updated_at_unit", None if "updated_at" in fields else "seconds")
    if "updated_at" in fields and type(fields["updated_at"]) is not int:
        raise NonCompliant("A.9.3: updated_at is not a whole number, counted from the epoch")
    if not isinstance(unit, str) or unit not in UNITS:
        raise NonCompliant('A.9.3: updated_at_unit is not "seconds" or "milliseconds"')
    if "updated_at" in fields and fields["updated_at"] < max(created // UNITS[unit], 1):
        raise NonCompliant("A.9.1: updated_at is before created_at, so it is not a real time")


def _check_attribute(fields: dict[str, Any]) -> None:
    targets = fields.get("targets")
    if not (isinstance(targets, list) and targets and all(_matches(_UUID, t) for t in targets)):
        raise NonCompliant("A.3.1: an attribute must list one or more UUIDs under `targets`")
    if "bubble" in fields and not _matches(_UUID, fields["bubble"]):
        raise NonCompliant("A.17.4: `bubble` is not a UUID")
    if "state" in fields and not _matches(LABEL, fields["state"]):
        raise NonCompliant("A.17.8: `state` is not a one-word label")
    versions = fields.get("versions", [0] * len(targets))
    if not isinstance(versions, list) or [type(v) for v in versions] != [int] * len(targets):
        raise NonCompliant("A.11: `versions` is not one whole number for each target")


def parse(text: str) -> Envelope:
    start, boundary = _START.match(text), _BOUNDARY.search(text)
    if not start:
        raise NonCompliant("A.4.2: it does not begin with [eo] or [ea]")
    if not boundary:
        raise NonCompliant(f"A.5: no line is exactly `{SENTINEL}`")
    table, header = start[1], _header(text[: boundary.start()])
    if {"eo", "ea"} <= header.keys():
        raise NonCompliant("A.4.2: it has both [eo] and [ea]")
    fields = header[table]
    for name in ("uuid", "semantic_version", "created_at"):
        if name not in fields:
            raise NonCompliant(f"A.4.3: {name} is missing")
    if not _matches(_UUID, fields["uuid"]):
        raise NonCompliant("A.4.3: uuid is not in the canonical 8-4-4-4-12 form")
    if not _matches(_SEMVER, fields["semantic_version"]):
        raise NonCompliant("A.4.3: semantic_version is not MAJOR.MINOR.PATCH")
    if isinstance(fields["created_at"], datetime) and (bare := _BARE_TIME.search(text)):
        fields["created_at"] = bare[1]  # as written: tomllib drops digits, and respells the zone
    _check_times(fields)
    if table == "ea":
        _check_attribute(fields)
    return Envelope(text, table, header, _body(text[boundary.end() :], boundary[1] or "\n"))


def _sealed(header: str, body: str) -> Envelope:
    """Always with a footer, so that a body whose last line looks like one comes back whole."""
    text = f"{header}{SENTINEL}\n{body}\n{FOOTER} {_digest(body)}\n"
    return parse(limits.text(text, "body with its header", limits.TEXT))


def compose(table: str, now: int, body: str = "", **more: Any) -> Envelope:
    identity = {"uuid": str(uuid4()), "semantic_version": VERSION, "created_at": iso(now)}
    return _sealed(tomli_w.dumps({table: identity | more}), body)


def revised(earlier: Envelope, now: int, body: str) -> Envelope:
    """The next version. Every other line of the header is carried over as it was written."""
    changes = {
        "updated_at": now // earlier.unit,
        "updated_at_unit": earlier.fields.get("updated_at_unit", "milliseconds"),
        "previous_sha256": earlier.digest,
    }
    first, *lines = _BOUNDARY.split(earlier.text, 1)[0].replace("\r\n", "\n").split("\n")
    own = next((n for n, line in enumerate(lines) if line.lstrip().startswith("[")), len(lines))
    kept = [line for line in lines[:own] if line.partition("=")[0].strip(" \t\"'") not in changes]
    new = _sealed(f"{first}\n{tomli_w.dumps(changes)}" + "\n".join(kept + lines[own:]), body)
    if repr(sorted(new.fields.items())) != repr(sorted((earlier.fields | changes).items())):
        raise Invalid("this object's header cannot be carried over unchanged: make a new object")
    return new
