"""Markdown as passages, each of which can be understood alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

LONGEST = 200  # of a heading or a lead-in, which is repeated in every passage under it
_MARK = re.compile(r"\s*(?:[-*+]|\d{1,9}[.)])")
_MARK_AND_HARD_SPACE = re.compile("^( *(?:#{1,6}|[-*+]|\\d{1,9}[.)]))\xa0", re.M)
_BOLD = re.compile(r"(\*\*|__)([^*_\n]+)\1")
_LAST_SENTENCE = re.compile(r"(?s).*[.!?。]\s+")
_LISTS = ("bullet_list_open", "ordered_list_open")
_BELOW_ALL_HEADINGS = 7


@dataclass(frozen=True)
class Span:
    """Text, and the lines that it came from, counted from 0."""

    text: str
    lines: range


@dataclass(frozen=True)
class Passage:
    body: Span
    headings: tuple[Span, ...] = ()
    lead_in: Span | None = None

    def text(self, *names: str) -> str:
        """The names and headings, a dash, the lead-in and the body."""
        titles = list(filter(None, names))
        for heading in self.headings:  # a note's first heading often repeats its name
            if not f"/{''.join(titles[-1:])}".casefold().endswith(f"/{heading.text}".casefold()):
                titles.append(heading.text)
        words = f"{self.lead_in.text} {self.body.text}" if self.lead_in else self.body.text
        return " — ".join(filter(None, (" › ".join(filter(None, titles)), words)))


@cache
def _parser() -> "MarkdownIt":
    """CommonMark's blocks, and tables. The text in them is kept as it was typed."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["reference", "inline"])


def _blocks(text: str) -> Iterator[list["Token"]]:
    """The tokens of each block at the top level."""
    block: list[Token] = []
    for token in _parser().parse(_MARK_AND_HARD_SPACE.sub(r"\1 ", text)):
        block.append(token)
        if token.level == 0 and token.nesting < 1:
            yield block
            block = []


def _span(token: "Token", lines: list[str]) -> Span:
    start, end = token.map or (0, 0)
    return Span("\n".join(map(str.rstrip, lines[start:end])).strip(), range(start, end))


def _rows(table: list["Token"], lines: list[str]) -> list[Span]:
    """Each row with the names of its columns."""
    rows: list[tuple[Span, list[str]]] = []
    for token in table:
        if token.type == "tr_open":
            rows.append((_span(token, lines), []))
        elif token.type == "inline":
            rows[-1][1].append(token.content)
    (header, names), *rest = rows
    if not rest or max(map(len, names)) > LONGEST:
        return [_span(table[0], lines)]
    spans: list[Span] = []
    for row, cells in rest:
        # The first row names its empty columns too, so that no name is lost.
        pairs = (pair for pair in zip(names, cells, strict=False) if pair[1] or not spans)
        named = "; ".join(f"{name}: {cell}".strip() if name else cell for name, cell in pairs)
        # The parser drops the cells that lie past the last column.
        whole = len(re.findall(r"(?<!\\)\|", row.text.strip("|"))) < len(names)
        spans.append(Span(named if whole else f"{header.text[:LONGEST]}\n{row.text}", row.lines))
    return spans


def _parts(block: list["Token"], lines: list[str]) -> list[Span]:
    """A list falls into its items, each with all that is nested in it, and a table into rows."""
    if block[0].type in _LISTS:
        items = (_span(t, lines) for t in block if t.type == "list_item_open" and t.level == 1)
        parts = [Span(_MARK.sub("", each.text, 1).strip(), each.lines) for each in items]
    elif block[0].type == "table_open":
        parts = _rows(block, lines)
    else:
        parts = [] if block[0].type == "hr" else [_span(block[0], lines)]
    return [part for part in parts if part.text]


def _heading(block: list["Token"], lines: list[str]) -> tuple[int, Span] | None:
    """Its level and text. Many people write a heading as a line in bold."""
    span = _span(block[0], lines)
    if block[0].type == "heading_open":
        return int(block[0].tag[1]), Span(block[1].content.strip("#: \t"), span.lines)
    bold = block[0].type == "paragraph_open" and _BOLD.fullmatch(span.text)
    if bold and not bold[2].endswith((".", "!", "。")):
        return _BELOW_ALL_HEADINGS, Span(bold[2].strip(": "), span.lines)
    return None


def _leads(paragraph: Span, following: "Token") -> bool:
    """Whether a paragraph introduces the block that follows it."""
    end = paragraph.text.rstrip("*_")[-1:]
    if following.type in _LISTS:
        return end not in ".!。" or paragraph.lines.stop == (following.map or [0])[0]
    return end in (":", "：")


def passages(text: str) -> Iterator[Passage]:
    """Every word of `text` is in at least one, as its body, a heading or its lead-in."""
    lines = text.split("\n")
    above: dict[int, Span] = {}
    bare: Passage | None = None  # a heading with nothing under it so far
    paragraph: Passage | None = None  # held back, since it may lead in to what follows
    lead_in, in_list = None, False
    for block in _blocks(text):
        heading, is_list = _heading(block, lines), block[0].type in _LISTS
        # To CommonMark another kind of bullet begins another list, but not to its reader.
        lead_in, in_list = lead_in if in_list and is_list else None, is_list
        parts = [] if heading else _parts(block, lines)
        if paragraph and parts and _leads(paragraph.body, block[0]):
            lead_in = paragraph.body
            if paragraph.lead_in or len(lead_in.text) > LONGEST:
                yield paragraph
                sentence = _LAST_SENTENCE.sub("", lead_in.text[-LONGEST:], 1)
                lead_in = Span(sentence, lead_in.lines)
        elif paragraph:
            yield paragraph
        paragraph = None
        if heading:
            level, title = heading
            if bare and level <= max(above):
                yield bare
            above = {each: span for each, span in above.items() if each < level}
            bare = Passage(title, tuple(above.values())) if title.text else None
            if bare and len(title.text) > LONGEST:
                yield bare
                bare = None
            above[level] = Span(title.text[:LONGEST], title.lines)
        for part in parts:
            bare, passage = None, Passage(part, tuple(above.values()), lead_in)
            if block[0].type == "paragraph_open":
                paragraph = passage
            else:
                yield passage
    yield from filter(None, (paragraph, bare))
