"""The clock, as an interface. Times and durations are whole milliseconds everywhere."""

import time
from typing import Protocol


class Clock(Protocol):
    def wall(self) -> int:
        """Milliseconds since 1970. It may be wrong, and may jump either way."""

    def monotonic(self) -> int:
        """Milliseconds since some moment before this process started. It never jumps."""


class SystemClock:
    def wall(self) -> int:
        return time.time_ns() // 1_000_000

    def monotonic(self) -> int:
        return time.monotonic_ns() // 1_000_000


class HostClock(SystemClock):
    """For a machine that sleeps: its monotonic reading goes on while the lid is shut."""

    def monotonic(self) -> int:
        # Linux has a separate clock for that. The monotonic one of macOS counts sleep already.
        running = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)
        return time.clock_gettime_ns(running) // 1_000_000
