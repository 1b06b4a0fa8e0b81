"""Whether a passage of a note is new, held or forgotten. It has no id, so its words must tell.

An entry's id has two parts, `words:place`. The first is a hash of the passage and its nearest
heading, and the second of the whole item, with its note's name. So one line in two people's notes
makes two items, while a line that was forgotten stays out whatever its file is called.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import lru_cache

from seed.memory.files.intake import FORGOTTEN, Intake
from seed.memory.files.markdown import Passage
from seed.memory.interchange import first_notes
from seed.memory.items import forgetting, merging, rows
from seed.memory.items.rows import Content, Scope
from seed.memory.store.database import Row
from seed.memory.text import words

_REMEMBERED = 4096  # distinct lines


def _moved(one: str, other: str) -> bool:
    """Whether two items differ only in the folders before their note's name."""
    short, long = sorted((one, other), key=len)
    return long.endswith(f"/{short}")


class Elsewhere:
    """What other sources have brought, for one import to tell a note that has only moved."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        # A template puts the same line into thousands of notes, so each would read all the others.
        self._texts = lru_cache(maxsize=_REMEMBERED)(self._read)

    def _read(self, stem: str) -> dict[str, list[str]]:
        """The items with the same words in any note, by what follows their last slash."""
        found = defaultdict(list)
        for text in self._intake.tx.column(
            "SELECT contents.text FROM episodes JOIN living ON n = episodes.item "
            "JOIN contents ON contents.item = n WHERE episodes.id > ?1 || ':' "
            "AND episodes.id < ?1 || ';' AND source != ?2",
            *(stem, self._intake.source),
        ):
            found[text.rpartition("/")[2]].append(text)
        return found

    def holds(self, stem: str, text: str) -> bool:
        alike = self._texts(stem).get(text.rpartition("/")[2], ())
        return any(_moved(each, text) for each in alike)

    def close(self) -> None:
        self._texts.cache_clear()


class NoteEntries:
    def __init__(
        self, intake: Intake, elsewhere: Elsewhere, text: str, passages: list[Passage]
    ) -> None:
        self._intake, self._tx, self._elsewhere = intake, intake.tx, elsewhere
        self._first = first_notes.FirstReading(text)
        self._shared = Counter(
            id for each in passages for id in self._first.entries(each.body.lines)
        )
        self._all_forgotten = bool(self._shared) and all(map(self._buried, self._shared))

    def _buried(self, id: str) -> bool:
        return forgetting.buried(self._tx, id)

    def _forgotten(self, passage: Passage, stem: str) -> bool:
        if self._tx.row("SELECT 1 FROM tombstones WHERE id >= ?1 AND id < ?1 || ';'", stem):
            return True
        spans = filter(None, (passage.body, passage.lead_in, *passage.headings))
        earlier = [id for span in spans for id in self._first.entries(span.lines)]
        # Front matter was no item then. It stays out if the rest of its note was forgotten.
        return any(map(self._buried, earlier)) if earlier else self._all_forgotten

    def take(self, passage: Passage, content: Content, evidence: str | None, at: int) -> int | None:
        """Store a passage unless it is known. Returns the item, if there is a new one."""
        intake, heading = self._intake, passage.headings[-1].text if passage.headings else ""
        stem = first_notes.entry(heading, passage.body.text)
        id = f"{stem}:{words.digest(content.text).hex()}"
        if intake.held(id) or self._elsewhere.holds(stem, content.text):
            intake.unchanged += 1
            return None
        earlier = self._first.entries(passage.body.lines)
        held = [row for each in earlier or [stem] for row in intake.held(each)]
        forgotten, origin = self._forgotten(passage, stem), intake.origin(id, evidence, at)
        if held and not all(map(self._reworded, held)):
            intake.unchanged += 1
            alone = len(held) == len(earlier) == self._shared[earlier[0] if earlier else ""] == 1
            if alone and not forgotten and self._may_reword(held[0], content):
                self._reword(held[0], content, origin)
            return None
        if forgotten:
            intake.decline(f"line {passage.body.lines.start + 1}", FORGOTTEN)
            return None
        intake.imported += 1
        return merging.absorb(self._tx, rows.add(self._tx, content, origin, Scope.after(held)))

    def _may_reword(self, row: Row, content: Content) -> bool:
        """What the person has confirmed, corrected or merged stays as they left it."""
        untouched = row["status"] == "active" and not row["confirmed"]
        return bool(untouched and row["digest"] != words.digest(content.text))

    def _reword(self, row: Row, content: Content, origin: rows.Origin) -> None:
        """Give an item of the first release its note's name, its headings and its lead-in."""
        scope = replace(Scope.after([row]), expires=row["expires"])
        rows.supersede(self._tx, rows.add(self._tx, content, origin, scope), [row])
        self._intake.reworded += 1

    def _reworded(self, row: Row) -> bool:
        """Whether another note has made that item its own. The first release kept one for both."""
        return row["status"] == "superseded" and bool(
            self._tx.row(
                "SELECT 1 FROM edges JOIN episodes ON item = tail WHERE head = ? "
                "AND kind = 'supersedes' AND episodes.id LIKE '%:%'",
                row["n"],
            )
        )
