"""Durations and instants, as people type and read them."""

import re
from datetime import UTC, datetime, timedelta

from seedwire.errors import Invalid

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
LONGEST = 100 * 365 * DAY  # far past any real use, and far below any integer overflow

Duration = str | float | timedelta
"""`"72h"`, a number of seconds, or a timedelta."""

_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_PART = re.compile(r"\s*(\d{1,15}(?:\.\d{1,9})?)\s*(ms|[dhms])\s*", re.ASCII | re.IGNORECASE)
_LAST_INSTANT = 253_402_300_799 * SECOND  # the end of the year 9999


def parse(duration: Duration) -> int:
    """Milliseconds in a duration."""
    if isinstance(duration, timedelta):
        millis = duration.total_seconds() * SECOND
    elif not isinstance(duration, str):
        millis = duration * SECOND
    elif duration.strip() == "0":
        millis = 0
    elif duration and not _PART.sub("", duration):
        millis = sum(float(count) * _UNITS[unit.lower()] for count, unit in _PART.findall(duration))
    else:
        raise Invalid(f"{duration[:40]!r} is not a duration: write it like 90s, 15m, 72h or 180d")
    if not 0 <= millis <= LONGEST:
        raise Invalid("a duration must lie between zero and 100 years")
    return round(millis)


def show(millis: int) -> str:
    """The two largest units, such as `2d 23h`."""
    if millis < SECOND:
        return f"{millis}ms" if millis > 0 else "0s"
    parts = []
    for unit, size in _UNITS.items():
        count, millis = divmod(millis, size)
        if count and unit != "ms":
            parts.append(f"{count}{unit}")
    return " ".join(parts[:2])


def instant(millis: int) -> str:
    """RFC 3339, in UTC."""
    moment = datetime.fromtimestamp(min(max(millis, 0), _LAST_INSTANT) // SECOND, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
