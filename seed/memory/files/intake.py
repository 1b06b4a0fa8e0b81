"""Where every format's entries become items, and where what was left out is counted."""

from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from seed.memory import limits
from seed.memory.items import forgetting, merging, rows, words
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.model import Imported, Skipped
from seed.memory.store.database import Row, Transaction
from seedwire.errors import Invalid

FORGOTTEN = "forgotten earlier, and not taken in again"
LISTED = 100  # places named for one reason. The rest are only counted, so the report stays small
LATEST = 253_402_214_400_000  # the last day of the year 9999, after which no time can be shown


def moment(value: Any) -> int | None:
    """Seconds since 1970 or ISO 8601, as milliseconds. A time without a zone is taken as UTC."""
    try:
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
            value = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        millis = round(float(value) * 1000) if isinstance(value, int | float | Decimal) else -1
    except (ValueError, OverflowError):
        return None
    return millis if 0 <= millis < LATEST else None


def printable(name: str) -> str:
    """A file's name need not be Unicode, but what is stored must be."""
    return name.encode(errors="backslashreplace").decode()


def source_of(path: Path) -> str:
    return printable(str(path.resolve()))[-limits.LINE :]


class Intake:
    """One import, inside one transaction."""

    def __init__(self, tx: Transaction, source: str, agent: str = "") -> None:
        self.tx, self.source, self.agent = tx, source, agent
        self.file = ""  # the one being read, if there are several
        self.imported = self.unchanged = 0
        self._skipped: list[Skipped] = []
        self._reasons: Counter[str] = Counter()

    def skip(self, where: str, reason: str) -> None:
        self._reasons[reason] += 1
        if self._reasons[reason] <= LISTED:
            place = ", ".join(filter(None, (self.file, where)))
            self._skipped.append(Skipped(printable(place), reason))

    def unreadable(self, error: Invalid) -> None:
        """A folder's import goes on without one such file."""
        if not self.file:
            raise error
        self.skip("", str(error))

    def result(self, format: str) -> Imported:
        rest = [
            Skipped("elsewhere", reason, count - LISTED)
            for reason, count in self._reasons.items()
            if count > LISTED
        ]
        return Imported(format, self.source, self.imported, self.unchanged, (*self._skipped, *rest))

    def origin(self, entry: str, evidence: str | None = None, at: int | None = None) -> Origin:
        return Origin(self.source, agent=self.agent, evidence=evidence, at=at, entry=entry)

    def take(
        self,
        where: str,
        key: tuple[str, ...],
        text: str,
        *,
        at: int | None = None,
        spine: str = "",
        evidence: str | None = None,
        revisable: bool = False,
        opening: bool = False,
    ) -> list[int]:
        """Store an entry, unless it is known. Returns the new items: several if it is very long.

        `key` leaves out the file's name, so that a renamed copy or a later export is known too.
        If the entry is `revisable`, another text under a known key supersedes the one held.
        An `opening` turn begins a conversation, however soon it comes after the last.
        """
        text = text.replace("\r\n", "\n")
        taken = []
        for start in range(0, len(text), limits.TEXT):
            part = text[start : start + limits.TEXT]
            entry = words.fingerprint(*key, str(start)).hex()
            if forgetting.buried(self.tx, entry):
                self.skip(where, FORGOTTEN)
                break
            held = self.tx.rows(
                "SELECT living.*, digest, at FROM episodes JOIN living ON n = episodes.item "
                "JOIN contents ON contents.item = n WHERE episodes.id = ? ORDER BY at, n",
                entry,
            )
            later = held and at is not None and at > held[-1]["at"]
            known = {row["digest"] for row in (held[-1:] if later else held)}  # it may change back
            if held and (not revisable or words.digest(part) in known):
                self.unchanged += 1
            elif held and at is not None and at < held[-1]["at"]:  # from an older export
                self.add_behind(
                    Content(part, spine=spine), self.origin(entry, evidence, at), held[-1]
                )
            elif part.strip():
                origin = self.origin(entry, evidence, at)
                n = self.add(Content(part, spine=spine), origin, held)
                if opening:
                    self.tx.run("UPDATE items SET follows = NULL WHERE n = ?", n)
                taken.append(merging.absorb(self.tx, n))
        return taken

    def add(self, content: Content, origin: Origin, earlier: list[Row]) -> int:
        """Add an item as the revision that follows `earlier`, no more open than the last of them."""
        n = rows.add(self.tx, content, origin, Scope.after(earlier))
        rows.supersede(self.tx, n, earlier)
        for row in earlier[-1:]:  # even if it is retired, so that they are forgotten together
            rows.link(self.tx, n, "supersedes", row["n"])
        self.imported += 1
        return n

    def add_behind(self, content: Content, origin: Origin, current: Row) -> None:
        """Add an item as history, which `current` has already superseded."""
        n = rows.add(self.tx, content, origin, Scope.after([current]))
        rows.link(self.tx, current["n"], "supersedes", n)
        rows.set_status(self.tx, n, "superseded")
        self.imported += 1

    def turn(
        self, where: str, key: tuple[str, ...], role: str, text: str, at: Any, *, first: bool
    ) -> None:
        """Store a turn as `Role: words`, which recall reads together with its neighbours."""
        self.take(where, key, f"{role.title()}: {text}", at=moment(at), opening=first)
