"""mem0's exports, which may mix the memories of several people.

Its Python library names fields in snake case, and its TypeScript one in camel case. Its plug-in
writes Markdown, with front matter before each memory.
"""

import re
from collections.abc import Iterator

from seed.memory.files import front_matter, jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import FORGOTTEN, Intake, moment
from seed.memory.files.jsonstream import Record, first, member, string
from seed.memory.interchange.first_notes import FirstReading
from seed.memory.items import forgetting
from seedwire.durations import DAY

LISTS = ("results", "memories")
_OWNER = ("user_id", "userId", "actor_id", "actorId")
_SIZE = re.compile(r"(?i)[\d.]+ ?(?:[kmgt]i?)?b?")  # a machine's memory, in a file of settings
_HEADER = re.compile(
    r"^---[ \t]*\n((?:\w+:[^\n]*+\n(?:[ \t][^\n]*+\n|- [^\n]*+\n)*+)++)---[ \t]*$", re.M
)


def fits(record: Record) -> bool:
    text = string(record, "memory")
    return bool(text) and not _SIZE.fullmatch(text)


def _headers(text: str) -> Iterator[tuple[re.Match[str], Record]]:
    for found in _HEADER.finditer(text):
        fields = {each.key: each.value for each in front_matter.fields(found[1])}
        if "id" in fields and "created_at" in fields:
            yield found, fields


def fits_markdown(head: bytes) -> bool:
    """One memory is told from a note with an id by its `type` or `categories`, and no title."""
    text = "\n".join(head.decode(errors="replace").splitlines())
    found, fields = next(headers := _headers(text), (None, {}))
    if not found or text[: found.start()].strip():
        return False
    typed = fields.keys() & {"type", "categories"} and not fields.keys() & {"title", "name", "tags"}
    return bool(typed or next(headers, None))


def _take(intake: Intake, where: str, row: Record) -> None:
    text, expiry = string(row, "memory"), first(row, "expiration_date", "expirationDate")
    until = moment(expiry)
    if until and len(string(expiry)) == len("2000-01-01"):
        until += DAY  # it lasts through that day
    if not text:
        intake.skip(where, "no text under `memory`")
    elif until and until <= intake.tx.calendar:
        intake.decline(where, "past its expiration date")
    else:
        key = ("mem0", str(row.get("user_id") or ""), str(row.get("id") or text))
        at = moment(first(row, "updated_at", "updatedAt", "created_at", "createdAt"))
        intake.take(where, key, text, at=at, revisable=True, until=until)


def _owner(row: Record) -> str:
    return str(first(row, *_OWNER) or first(member(row, "metadata"), *_OWNER) or "")


def _read_markdown(text: str, intake: Intake) -> None:
    headers, before = list(_headers(text)), FirstReading(text)
    ends = [found.start() for found, _ in headers[1:]] + [len(text)]
    line, counted = 0, 0
    for number, ((found, fields), end) in enumerate(zip(headers, ends, strict=True), 1):
        where, body = f"memory {number}", text[found.end() : end]
        line += text.count("\n", counted, counted := found.end())
        earlier = before.entries(range(line + 1, line + 1 + body.rstrip().count("\n")))
        if not intake.owns(where, "mem0", _owner(fields)):
            continue
        if any(forgetting.buried(intake.tx, each) for each in earlier):
            intake.decline(where, FORGOTTEN)
        elif any(map(intake.held, earlier)):
            intake.unchanged += 1
        else:
            _take(intake, where, fields | {"memory": body})


def read(file: Input, intake: Intake) -> None:
    if fits_markdown(file.head()):
        _read_markdown(file.text(), intake)
        return
    for where, row in jsonstream.records(file, intake.skip, "memory", LISTS):
        if intake.owns(where, "mem0", _owner(row)):
            _take(intake, where, row)
