"""`MEMORY.md`, an Obsidian vault, or any other Markdown notes."""

import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import PurePosixPath
from urllib.parse import unquote

from seed.memory import limits
from seed.memory.files import front_matter, markdown
from seed.memory.files.front_matter import Field
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, moment, printable
from seed.memory.files.markdown import LONGEST, Passage, Span
from seed.memory.interchange.note_entries import Elsewhere, NoteEntries
from seed.memory.items import rows
from seed.memory.items.rows import Content

_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]|\]\(([^()\n]{1,200}\.md)\)")
_DAY = re.compile(r"(?<!\d)(\d{4})[-_.](\d\d)[-_.](\d\d)(?!\d)")
_DRAWING = re.compile(r"^(?:%%\n)?##? Drawing$", re.M)
_DATED = ("date", "updated", "modified", "updated_at", "created", "created_at")
# What a browser, a file manager or Notion adds to a name.
_ADDED = re.compile(r"(?: \(\d+\)| - Copy| copy(?: \d+)?| [0-9a-f]{32})(?=/|$)")
_SAYS_NOTHING = re.compile(r"(?i)(?:^|/)(?:memory|index|readme|untitled)$")


def _name(link: str) -> str:
    return PurePosixPath(link.strip().casefold()).name.removesuffix(".md")


def _day(text: str) -> int | None:
    found = _DAY.search(text)
    return found and moment("-".join(found.groups()))


def _names(file: Input, title: str) -> tuple[str, str]:
    """The note's path without its suffix, and its title. Each says whom or what it is about."""
    path = printable(file.name).removesuffix(PurePosixPath(file.name).suffix)
    path = _SAYS_NOTHING.sub("", _ADDED.sub("", path))
    folder, _, stem = path.rpartition("/")
    same = title and re.sub(r"[\W_]", "", stem.casefold()) == re.sub(r"[\W_]", "", title.casefold())
    return (folder if same else path)[-LONGEST:], title[:LONGEST]


def _passages(fields: list[Field], body: str, title: str, summary: str) -> list[Passage]:
    """The fields come first, but for those that the items hold elsewhere."""
    elsewhere = {title[:LONGEST], summary[: limits.LINE]} - {""}
    kept = [
        each.typed
        for each in fields
        if each.key not in ("title", "name", "description") or each.value not in elsewhere
    ]
    lines = body.split("\n")
    if summary or front_matter.value(fields, "name"):
        # Such a file is one memory, which its description sums up.
        text = re.sub("\n{3,}", "\n\n", "\n".join(map(str.rstrip, lines)).strip())
        text = "\n\n".join(filter(None, (text or summary, "\n".join(kept)))) or title
        return [Passage(Span(text, range(len(lines))))]
    passages = list(markdown.passages(body))
    if kept or (title and not passages):
        top = range(len(body) - len(body.lstrip("\n")))
        passages.insert(0, Passage(Span("\n".join(kept) or title, top)))
    return passages


def _note(intake: Intake, elsewhere: Elsewhere, file: Input) -> Iterator[tuple[int, str, str]]:
    """Store a note. Yields each new item, its text, and the name that the note gives itself."""
    text = file.text()
    fields, body = front_matter.split(text)
    if front_matter.value(fields, "excalidraw-plugin"):  # its words come first
        body, *drawing = _DRAWING.split(body, maxsplit=1)
        if drawing:
            intake.skip(f"line {body.count(chr(10)) + 1}", "the shapes of a drawing")
    title = front_matter.value(fields, "name", "title")
    summary = front_matter.value(fields, "description")
    passages, names = _passages(fields, body, title, summary), _names(file, title)
    if not passages:
        intake.skip("line 1", "no text")
    dated = front_matter.value(fields, *_DATED)
    written = moment(dated) or _day(dated) or _day(file.name) or moment(file.modified)
    evidence = text if fields and len(passages) == 1 and len(text) <= limits.TEXT else None
    entries = NoteEntries(intake, elsewhere, text, passages)
    for passage in passages:
        days = filter(None, (_day(heading.text) for heading in reversed(passage.headings)))
        at = min(next(days, written) or intake.tx.calendar, intake.tx.calendar)
        whole = passage.text(*names)
        for start in range(0, len(whole), limits.TEXT):
            if (part := whole[start : start + limits.TEXT]).strip():
                content = Content(part, spine=summary[: limits.LINE])
                if n := entries.take(passage, content, evidence, at):
                    yield n, part, title


def read(files: list[Input], intake: Intake) -> None:
    """A link becomes a `rhymes_with` edge to the first new item of the note that it names."""
    firsts: dict[str, int] = {}
    links: list[tuple[int, str]] = []
    with closing(Elsewhere(intake)) as elsewhere:
        for file in files:
            with intake.reading(file):
                for n, text, title in _note(intake, elsewhere, file):
                    firsts.setdefault(_name(file.name), n)
                    firsts.setdefault(_name(title or file.name), n)
                    links += [
                        (n, _name(wiki or unquote(path))) for wiki, path in _LINK.findall(text)
                    ]
    for n, name in links:
        if firsts.get(name, n) != n:
            rows.link(intake.tx, n, "rhymes_with", firsts[name])
