"""`MEMORY.md` and the Markdown notes beside it."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

import yaml

from seed.memory import limits
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import string
from seed.memory.items import rows, words

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,8192}?)^---[ \t]*$", re.S | re.M)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s+(.*)")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}|={3,}")
_LINK = re.compile(r"\[\[([^\[\]|#\n]{1,200})[^\[\]\n]{0,200}\]\]|\]\(([^()\n]{1,200}\.md)\)")
_LONGEST_HEADING = 200  # it is repeated in every block below it


def _front_matter(intake: Intake, text: str) -> tuple[Any, str]:
    """Its fields, and the note with blank lines in its place, which keeps the lines' numbers."""
    found = _FRONT_MATTER.match(text)
    if not found:
        return None, text
    try:
        # This loader makes only strings, lists and dicts, whatever the tags ask for.
        fields = yaml.load(found[1], yaml.BaseLoader)  # noqa: S506
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        intake.skip("line 1", "front matter that is not YAML, which was read as text")
        return None, text
    if not isinstance(fields, dict):  # two rules, with prose between them
        return None, text
    return fields, "\n" * found[0].count("\n") + text[found.end() :]


def _field(fields: Any, key: str) -> str:
    """YAML leaves an emoji that is escaped as JSON has it in two halves, which cannot be stored."""
    return string(fields, key).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _blocks(text: str) -> Iterator[tuple[int, str]]:
    """Each paragraph, list item or fenced block, after its heading, with its line's number."""
    heading, start, fenced = "", 0, False
    block: list[str] = []

    def finished() -> Iterator[tuple[int, str]]:
        if body := "\n".join(block).strip():
            yield start, f"{heading} — {body}" if heading else body
        block.clear()

    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        fence = line.lstrip().startswith(("```", "~~~"))
        if fenced or (block and line[:1].isspace()):
            block.append(line)
        elif title := _HEADING.fullmatch(line):
            yield from finished()
            heading = title[1].strip("#: \t")[:_LONGEST_HEADING]
        elif _RULE.fullmatch(line):
            yield from finished()
        elif line:
            bullet = _BULLET.fullmatch(line)
            if bullet or (block and not block[-1]):
                yield from finished()
            start = start if block else number
            block.append(bullet[1] if bullet else line)
        elif block and block[-1]:
            block.append("")  # the block ends here, unless an indented line follows
        fenced ^= fence
    yield from finished()


def _name(link: str) -> str:
    return PurePosixPath(link.strip().casefold()).name.removesuffix(".md")


def _note(intake: Intake, text: str) -> Iterator[tuple[int, str, str]]:
    """Store a note. Yields each new item, its text, and the name that the note gives itself."""
    fields, body = _front_matter(intake, text)
    name, description = _field(fields, "name"), " ".join(_field(fields, "description").split())
    if name or description:
        # Such a file is one memory, which its description sums up.
        lines = "\n".join(line.rstrip() for line in body.strip().split("\n"))
        blocks = [(1, re.sub("\n{3,}", "\n\n", lines) or description or name)]
    else:
        blocks = list(_blocks(body))
    if not blocks:
        intake.skip("line 1", "no text")
    evidence = text if (name or description) and len(text) <= limits.TEXT else None
    for number, block in blocks:
        key = ("markdown", words.digest(block).hex())
        spine = description[: limits.LINE]
        for n in intake.take(f"line {number}", key, block, spine=spine, evidence=evidence):
            yield n, block, name


def read(files: list[Input], intake: Intake) -> None:
    """A link becomes a `rhymes_with` edge to the first new item of the note that it names."""
    firsts: dict[str, int] = {}
    links: list[tuple[int, str]] = []
    for file in files:
        intake.file = intake.file and file.name
        file.report(0)
        try:
            text = file.text()
        except Unreadable as error:
            intake.unreadable(error)
            continue
        for n, block, name in _note(intake, text):
            firsts.setdefault(_name(file.name), n)
            firsts.setdefault(_name(name or file.name), n)
            links += [(n, _name(wiki or unquote(path))) for wiki, path in _LINK.findall(block)]
    for n, name in links:
        if firsts.get(name, n) != n:
            rows.link(intake.tx, n, "rhymes_with", firsts[name])
