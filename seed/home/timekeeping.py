"""The host's own sense of time, which no error of its wall clock can move.

The time advances in two ways only: the host counts it on the monotonic clock, or the nodes confirm
it. When the wall clock shows a lapse that the host did not count (a reboot, or a wrong clock; it
cannot tell which), the time is *doubted* until the nodes next confirm it. Meanwhile it runs late
rather than early, so that nothing expires too soon.

All processes of a home share one small file. It is overwritten in place, with no lock and no sync,
so it works on a full disk and nobody waits for it. Losing a write only makes the time doubted.
"""

import os
import struct
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from seedwire.clock import Clock
from seedwire.durations import HOUR, MINUTE, SECOND

_HEADER = b"deepseed time 1\n"
_FIELDS = struct.Struct(">5q2?")
_TOLERANCE = MINUTE
# A reading that another process left may be of another boot or machine, so it is trusted only so far.
_LONGEST_UNWATCHED = HOUR


@dataclass(frozen=True)
class Time:
    """One reading. All numbers are milliseconds."""

    now: int
    """Since 1970. Once `confirmed`, it is never ahead of the true time."""
    counted: int
    """How much time this home has counted by itself, in all. No confirmation moves it."""
    wall: int
    monotonic: int
    check_at: int = 0
    """The value of `counted` from which the nodes should be asked again."""
    doubted: bool = True
    confirmed: bool = False
    """Whether the nodes have ever confirmed this home's time."""

    @property
    def calendar(self) -> int:
        """The best guess at the date, to show and to end consent by. Nothing is deleted by it."""
        return max(self.now, self.wall) if self.doubted else self.now

    @property
    def is_check_due(self) -> bool:
        return self.counted >= self.check_at


class HostTime:
    def __init__(self, path: Path, clock: Clock) -> None:
        self._path, self._clock = path, clock
        self._last_seen: int | None = None  # the monotonic clock at this process's last reading
        self._unsaved: Time | None = None

    @property
    def is_kept(self) -> bool:
        """False until the home's first reading."""
        return self._path.exists()

    def read(self) -> Time:
        last = self._unsaved or self._load()
        wall, monotonic = self._clock.wall(), self._clock.monotonic()
        if last is None:
            time = Time(max(wall, 0), 0, wall, monotonic)
        else:
            time = self._advanced(last, wall, monotonic)
        is_first, self._last_seen = self._last_seen is None, monotonic
        if is_first or last is None or _differ(last, time):
            self._save(time)
        return time

    def confirm(self, agreed: int) -> None:
        """Take the time on which the nodes agree."""
        time = self.read()
        # A small step back is the network's delay, and would only put records out of order.
        now = time.now if 0 <= time.now - agreed <= _TOLERANCE else agreed
        self._save(replace(time, now=now, doubted=False, confirmed=True))

    def check_again_in(self, wait: int) -> None:
        time = self.read()
        self._save(replace(time, check_at=time.counted + wait))

    def _advanced(self, last: Time, wall: int, monotonic: int) -> Time:
        by_wall, by_count = wall - last.wall, monotonic - last.monotonic
        # A reading from before our own last one is not of this clock: the file was replaced.
        seen = self._last_seen
        if seen is not None and seen - _TOLERANCE <= last.monotonic <= monotonic:
            passed = by_count  # this process has run all the while
        else:
            passed = max(min(by_wall, by_count, _LONGEST_UNWATCHED), 0)
        time = replace(
            last,
            now=last.now + passed,
            counted=last.counted + passed,
            wall=wall,
            monotonic=monotonic,
        )
        if max(abs(by_wall - passed), abs(by_count - passed)) > _TOLERANCE:
            return replace(time, doubted=True, check_at=0)
        return time

    def _load(self) -> Time | None:
        for _ in range(2):  # the first try may meet another process's write half way
            with suppress(OSError, struct.error):
                data = self._path.read_bytes()
                time = Time(*_FIELDS.unpack_from(data, len(_HEADER)))
                if data == _encode(time):
                    return time
        return None

    def _save(self, time: Time) -> None:
        try:
            descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                os.write(descriptor, _encode(time))
            finally:
                os.close(descriptor)
        except OSError:
            self._unsaved = time
        else:
            self._unsaved = None


def _differ(last: Time, time: Time) -> bool:
    moved = max(abs(time.wall - last.wall), abs(time.monotonic - last.monotonic))
    return moved >= SECOND


def _encode(time: Time) -> bytes:
    data = _HEADER + _FIELDS.pack(*vars(time).values())
    return data + zlib.crc32(data).to_bytes(4, "big")
