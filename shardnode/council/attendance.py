"""When each member last signed anything, and the alerts about the council and its charter."""

from governance.rules.council import attendance
from governance.rules.network import weaknesses
from seedwire.durations import DAY
from shardnode.state.core import Core

# Anyone can read alerts, so this one does not say whose key is the last.
_THINNING = (
    "so many members have stopped signing that one more lost key could end wakes for good. "
    "Tell the council: `deepseed council pending` shows them who"
)


class Attendance:
    """Motions, assents and check-ins are in the motion book. Votes are erased with their seeds, so
    this keeps one day for each member: that of their last vote, or else of their joining.
    """

    def __init__(self, core: Core) -> None:
        self._core = core
        self._saved: dict[bytes, int] = {}
        self._voted: dict[bytes, int] = {}
        """Not yet saved: a vote must not wait for that, or fail with it."""
        self._judged = b""

    def hear_vote(self, member_key: bytes, issued_ms: int) -> None:
        with self._core.db.locked():
            at = min(issued_ms, self._core.now().wall)
            self._voted[member_key] = max(self._voted.get(member_key, 0), at - at % DAY)

    def silences(self) -> dict[bytes, int]:
        """How long each member has signed nothing, by key. Call it under the lock."""
        core, now = self._core, self._core.now().wall
        signed = core.restrictions.book.signed_at
        return {
            key: max(
                now - max(self._day(key) or now, self._voted.get(key, 0), signed.get(key, 0)), 0
            )
            for key in core.network.charter.members
        }

    def step(self) -> None:
        core = self._core
        with core.db.locked():
            charter = core.network.charter
            if charter.digest != self._judged:
                self._judged, found = charter.digest, weaknesses.of(charter)
                for weakness in weaknesses.Weakness:
                    core.alerts.condition(weakness, found.get(weakness))
            if not charter.body.sandbox and core.is_ready() and core.trusts_clock():
                is_thinning = attendance.is_thinning(charter, self.silences())
                core.alerts.condition("council_thinning", _THINNING if is_thinning else None)
                self._save()

    def _day(self, key: bytes) -> int:
        if key not in self._saved:
            self._saved[key] = self._core.db.setting(_setting(key)) or 0
        return self._saved[key]

    def _save(self) -> None:
        core, now = self._core, self._core.now().wall
        days = {
            key: max(self._day(key) or now - now % DAY, self._voted.get(key, 0))
            for key in core.network.charter.members
        }
        if news := {key: day for key, day in days.items() if day != self._day(key)}:
            with core.db.writing():
                for key, day in news.items():
                    core.db.set(_setting(key), day)
        self._saved, self._voted = days, {}


def _setting(key: bytes) -> str:
    return f"council:heard:{key.hex()}"
