"""The ids under which the first release stored a note's blocks.

Stores hold items and tombstones under them. An import has to find both, or it would repeat the
one and undo the other. So this reading of Markdown is part of the store's format, and is frozen.
"""

import re
from collections.abc import Iterator

import yaml

from seed.memory.files.intake import entry_id
from seed.memory.files.jsonstream import string
from seed.memory.text import words

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,8192}?)^---[ \t]*$", re.S | re.M)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_BULLET = re.compile(r"(?:[-*+]|\d{1,9}[.)])\s+(.*)")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}|={3,}")


def entry(heading: str, body: str) -> str:
    return entry_id(("markdown", words.digest(f"{heading} — {body}" if heading else body).hex()))


def _front_matter(text: str) -> tuple[str, str]:
    """The description or name, and the note with blank lines in place of its front matter."""
    found = _FRONT_MATTER.match(text)
    try:
        fields = found and yaml.load(found[1], yaml.BaseLoader)  # noqa: S506 - makes only strings
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return "", text
    if not found or not isinstance(fields, dict):
        return "", text
    summary = string(fields, "description") or string(fields, "name")
    summary = summary.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return summary, "\n" * found[0].count("\n") + text[found.end() :]


def _blocks(lines: list[str]) -> Iterator[tuple[str, range]]:
    heading, start, fenced = "", 0, False
    block: list[str] = []

    def finished() -> Iterator[tuple[str, range]]:
        if body := "\n".join(block).strip():
            yield entry(heading, body), range(start, number)
        block.clear()

    for number, line in enumerate(map(str.rstrip, lines)):
        if fenced or (block and line[:1].isspace()):
            block.append(line)
        elif title := _HEADING.fullmatch(line):
            yield from finished()
            heading = title[1].strip("#: \t")[:200]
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
        fenced ^= line.lstrip().startswith(("```", "~~~"))
    number = len(lines)
    yield from finished()


class FirstReading:
    def __init__(self, text: str) -> None:
        summary, body = _front_matter(text)
        lines = body.split("\n")
        self._by_line: dict[int, str] = {}
        if summary:  # the note was one item
            self._by_line = dict.fromkeys(range(len(lines)), entry("", body.strip() or summary))
            return
        for id, span in _blocks(lines):
            self._by_line |= {number: id for number in span if lines[number].strip()}

    def entries(self, lines: range) -> list[str]:
        """The ids of the blocks that held any of these lines."""
        return list(dict.fromkeys(filter(None, map(self._by_line.get, lines))))
