"""Where every format's entries become items, and where what was left out is counted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seed.memory import limits
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.items import forgetting, merging, rows
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.items.times import LATEST
from seed.memory.model import Imported, Skipped
from seed.memory.store.database import NEVER, Row, Transaction
from seed.memory.text import words
from seedwire.errors import Invalid

FORGOTTEN = "forgotten earlier, and not taken in again"
LISTED = 100  # places named for one reason. The rest are only counted, so the report stays small
_FAR = 10**11  # as seconds the year 5138, and as milliseconds 1973
_NAMED = 10  # users that an error lists

Key = tuple[str, ...]


class SeveralUsers(Invalid):
    """Import it again, with one `user`. `users` are the first few that it holds."""

    def __init__(self, message: str, users: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.users = sorted(users)


def moment(value: Any) -> int | None:
    """ISO 8601, or seconds or milliseconds since 1970. A time without a zone is taken as UTC."""
    try:
        if isinstance(value, str):
            parsed = datetime.fromisoformat(value)
            value = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
        elif type(value) in (int, float) and value > _FAR:
            value /= 1000
        millis = round(value * 1000) if type(value) in (int, float) else -1
    except (ValueError, OverflowError):
        return None
    return millis if 0 <= millis < LATEST else None


def entry_id(key: Key, start: int = 0) -> str:
    """What the store, and its tombstones, know an entry by. It must never change."""
    return words.fingerprint(*key, str(start)).hex()


def printable(name: str) -> str:
    """A file's name need not be Unicode, but what is stored must be."""
    return name.encode(errors="backslashreplace").decode()


def source_of(path: Path) -> str:
    return printable(str(path.resolve()))[-limits.LINE :]


class Intake:
    """One import, inside one transaction."""

    def __init__(
        self, tx: Transaction, source: str, agent: str = "", user: str | None = None
    ) -> None:
        self.tx, self.source, self.agent, self.user = tx, source, agent, user
        self.file = ""  # the one being read, if there are several
        self.imported = self.unchanged = self.reworded = 0
        self.declined = 0  # of the skipped, those that were understood but are not wanted
        self._users: dict[str, set[str]] = {}
        self._skipped: list[Skipped] = []
        self._reasons: Counter[str] = Counter()

    def skip(self, where: str, reason: str) -> None:
        self._reasons[reason] += 1
        if self._reasons[reason] <= LISTED:
            place = ", ".join(filter(None, (self.file, where)))
            self._skipped.append(Skipped(printable(place), reason))

    def decline(self, where: str, reason: str) -> None:
        self.declined += 1
        self.skip(where, reason)

    def owns(self, where: str, format: str, owner: str) -> bool:
        """Whether an entry of `owner` may come in. `settle_users` refuses a mixture afterwards."""
        users = self._users.setdefault(format, set())
        if owner and (len(users) <= _NAMED or owner == self.user):
            users.add(owner)
        if self.user is None:
            return len(users) < 2
        if owner != self.user:
            self.decline(where, "not that user's")
        return owner == self.user

    def settle_users(self) -> None:
        def named(users: Iterable[str]) -> str:
            return ", ".join(name[:80] for name in sorted(users)[:_NAMED])

        if self.user is None:
            for users in self._users.values():
                if len(users) > 1:
                    raise SeveralUsers(
                        f"the export holds several users ({named(users)}): "
                        "say whose it is, with --user",
                        users,
                    )
        elif not (everyone := set().union(*self._users.values())):
            raise Invalid("this export names no users to choose from: leave out --user")
        elif self.user not in everyone:
            raise Invalid(
                f"the export holds nothing of that user: choose one of its own ({named(everyone)})"
            )

    @contextmanager
    def reading(self, file: Input) -> Iterator[None]:
        """A folder's import goes on without a file that cannot be read, or without its rest."""
        self.file = self.file and file.name
        file.report(0)
        try:
            yield
        except Unreadable as error:
            if not self.file:
                raise
            self.skip("", str(error))

    def held(self, entry: str) -> list[Row]:
        """The items that an entry has brought, oldest first."""
        return self.tx.rows(
            "SELECT living.*, digest, at FROM episodes JOIN living ON n = episodes.item "
            "JOIN contents ON contents.item = n WHERE episodes.id = ? ORDER BY at, n",
            entry,
        )

    def result(self, format: str) -> Imported:
        rest = [
            Skipped("elsewhere", reason, count - LISTED)
            for reason, count in self._reasons.items()
            if count > LISTED
        ]
        counts = (self.imported, self.unchanged, (*self._skipped, *rest), self.reworded)
        return Imported(format, self.source, *counts)

    def origin(self, entry: str, evidence: str | None = None, at: int | None = None) -> Origin:
        return Origin(self.source, agent=self.agent, evidence=evidence, at=at, entry=entry)

    def take(
        self,
        where: str,
        key: Key,
        text: str,
        *,
        at: int | None = None,
        spine: str = "",
        evidence: str | None = None,
        revisable: bool = False,
        opening: bool = False,
        follows: Key = (),
        until: int | None = None,
    ) -> list[int]:
        """Store an entry, unless it is known. Returns the new items: several if it is very long.

        `key` leaves out the file's name, so that a renamed copy or a later export is known too.
        If the entry is `revisable`, another text under a known key supersedes the one held.
        An `opening` turn begins a conversation, however soon it comes after the last.
        An entry that `follows` a forgotten one may repeat it, and so stays out.
        The other program would have dropped it at `until`, and so does the store.
        """
        text = text.replace("\r\n", "\n")
        taken = []
        deadline = NEVER if until is None else self.tx.now + until - self.tx.calendar
        for start in range(0, len(text), limits.TEXT):
            part = text[start : start + limits.TEXT]
            entry = entry_id(key, start)
            if forgetting.buried(self.tx, entry):
                self.decline(where, FORGOTTEN)
                break
            held = self.held(entry)
            later = held and at is not None and at > held[-1]["at"]
            known = {row["digest"] for row in (held[-1:] if later else held)}  # it may change back
            if held and (not revisable or words.digest(part) in known):
                self.unchanged += 1
            elif held and at is not None and at < held[-1]["at"]:  # from an older export
                self.add_behind(
                    Content(part, spine=spine), self.origin(entry, evidence, at), held[-1]
                )
            elif follows and forgetting.buried(self.tx, entry_id(follows)):
                self.decline(where, FORGOTTEN)
                break
            elif part.strip():
                origin = self.origin(entry, evidence, at)
                n = self.add(Content(part, spine=spine), origin, held, deadline)
                if opening:
                    self.tx.run("UPDATE items SET follows = NULL WHERE n = ?", n)
                taken.append(merging.absorb(self.tx, n))
        return taken

    def add(
        self, content: Content, origin: Origin, earlier: list[Row], deadline: int = NEVER
    ) -> int:
        """Add an item as the revision that follows `earlier`, no more open than the last of them."""
        n = rows.add(self.tx, content, origin, replace(Scope.after(earlier), deadline=deadline))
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
