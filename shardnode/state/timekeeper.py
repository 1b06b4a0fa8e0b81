"""The odometer, and the node's verdict on its own wall clock."""

from collections.abc import Sequence

from governance.rules import timekeeping
from governance.rules.timekeeping import Moment
from seedwire.clock import Clock
from seedwire.v1.charter_pb2 import Parameters
from shardnode.storage.database import Database

_PROBATION_BEATS = 3


class Timekeeper:
    def __init__(self, clock: Clock, database: Database) -> None:
        self._clock, self._db = clock, database
        # Running time since the last commit is lost in a crash, which only makes every wait longer.
        self.saved_at: int = database.setting("odometer") or 0
        self._origin = clock.monotonic() - self.saved_at
        self._floor: int = database.setting("trusted_time") or 0
        self._last = self.now()
        self._floor_at = self._last.odometer
        self._doubted_until = 0
        self.fault = ""
        database.on_every_commit.append(self.save)

    def now(self) -> Moment:
        return Moment(max(self._clock.wall(), 0), self._clock.monotonic() - self._origin)

    def save(self) -> None:
        self.saved_at = self.now().odometer
        self._db.set("odometer", self.saved_at)
        self._db.set("trusted_time", self._floor)

    def trusts_clock(self, peer_offsets: Sequence[int], parameters: Parameters) -> bool:
        last, now = self._last, self.now()
        self._last = now
        fault = timekeeping.clock_fault(
            wall=now.wall,
            jump=(now.wall - last.wall) - (now.odometer - last.odometer),
            floor=self._floor,
            peers=[now.odometer + offset for offset in peer_offsets],
            tolerance=parameters.clock_tolerance_ms,
        )
        if fault:
            self.fault = fault
            self._doubted_until = now.odometer + _PROBATION_BEATS * parameters.heartbeat_ms
        if now.odometer < self._doubted_until:
            return False
        self.fault = ""
        if not peer_offsets:
            return False
        elapsed, self._floor_at = now.odometer - self._floor_at, now.odometer
        self._floor = timekeeping.raised_floor(self._floor, now.wall, elapsed)
        return True
