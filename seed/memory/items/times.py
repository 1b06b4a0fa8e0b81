"""When items were said. An item that was said again has a time for each saying."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import NamedTuple

from seed.memory.store.database import NEVER, Row, Transaction, many
from seedwire.durations import DAY
from seedwire.errors import Invalid

When = datetime | date | int | str
"""A time, a whole day, milliseconds since 1970, or ISO 8601. With no zone, it is in UTC."""

LATEST = 253_402_214_400_000  # the last day of the year 9999, after which no time can be shown


class Period(NamedTuple):
    """Both ends are inside it."""

    first: int = 0
    last: int = NEVER


def period(when: When, what: str) -> Period:
    """The instant, or the whole day, that a caller named."""
    try:
        if isinstance(when, str):
            is_day = len(when) <= len("2025-03-01")
            when = date.fromisoformat(when) if is_day else datetime.fromisoformat(when)
        if isinstance(when, datetime):
            when = round(when.replace(tzinfo=when.tzinfo or UTC).timestamp() * 1000)
        elif isinstance(when, date):
            first = (when - date(1970, 1, 1)).days * DAY
            if 0 <= first < LATEST:
                return Period(first, first + DAY - 1)
    except (ValueError, OverflowError):
        pass
    if isinstance(when, int) and not isinstance(when, bool) and 0 <= when < LATEST:
        return Period(when, when)
    raise Invalid(
        f"`{what}` must be a time from 1970 to 9999: give a date such as 2025-03-01, a time such as "
        "2025-03-01T09:30+01:00, or from Python a datetime or milliseconds since 1970"
    )


@dataclass(frozen=True)
class Window:
    """The times to which a recall is limited."""

    since: int | None = None
    until: int | None = None
    as_of: int | None = None

    @classmethod
    def of(cls, since: When | None, until: When | None, as_of: When | None) -> "Window":
        window = cls(
            None if since is None else period(since, "since").first,
            None if until is None else period(until, "until").last,
            None if as_of is None else period(as_of, "as_of").last,
        )
        if window.period and window.period.first > window.period.last:
            raise Invalid("`since` is after `until` or `as_of`: give the earlier time as `since`")
        return window

    @property
    def period(self) -> Period | None:
        ends = [end for end in (self.until, self.as_of) if end is not None]
        if self.since is None and not ends:
            return None
        return Period(self.since or 0, min(ends, default=NEVER))


ALWAYS = Window()


def _sayings(tx: Transaction, numbers: Iterable[int], window: Window) -> list[Row]:
    """Each item with a time inside the window, and the item or repeat that was said then."""
    return tx.rows(
        """
        WITH RECURSIVE family (root, n) AS (
            SELECT value, value FROM json_each(?)
            UNION SELECT root, head FROM family
                CROSS JOIN main.edges ON tail = family.n AND edges.kind = 'supersedes'
                CROSS JOIN living ON living.n = head AND status = 'merged'
        ) SELECT root, at, n FROM family CROSS JOIN main.episodes ON item = n
        WHERE at BETWEEN ? AND ?
        """,
        many(numbers),
        *(window.period or Period()),
    )


def sayings(tx: Transaction, numbers: Iterable[int], window: Window) -> dict[int, list[int]]:
    """The times inside the window at which each item was said. One with none is left out."""
    found: dict[int, list[int]] = {}
    for n, at, _ in _sayings(tx, numbers, window):
        found.setdefault(n, []).append(at)
    return found


def last_said(
    tx: Transaction, numbers: Iterable[int], window: Window
) -> dict[int, tuple[int, int]]:
    """Each item's last saying in the window: its time and, to break a tie, its place in the store."""
    return {root: (at, n) for root, at, n in sorted(map(tuple, _sayings(tx, numbers, window)))}


def said(tx: Transaction, n: int, window: Window) -> int:
    """When an item was last said inside the window or, if never in it, at all."""
    return max((sayings(tx, [n], window) or sayings(tx, [n], ALWAYS))[n])


def latest(tx: Transaction, period: Period, size: int) -> Iterator[list[int]]:
    """Pages of what was said in a period, the last first. For a repeat, the item that it repeats."""
    offset = 0
    while page := tx.column(
        "SELECT coalesce((SELECT tail FROM main.edges JOIN main.items ON n = head WHERE head = item "
        "AND edges.kind = 'supersedes' AND status = 'merged'), item) "
        "FROM main.episodes WHERE at BETWEEN ? AND ? ORDER BY at DESC LIMIT ? OFFSET ?",
        *(*period, size, offset),
    ):
        yield page
        offset, size = offset + size, size * 16
