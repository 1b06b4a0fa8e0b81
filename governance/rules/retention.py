"""How long a node keeps a seed."""

from governance.rules.timekeeping import Moment
from seedwire.durations import DAY
from seedwire.signing import Verified
from seedwire.v1.holding_pb2 import Retention
from seedwire.v1.statement_pb2 import Renewal

WARN_AHEAD = 30 * DAY
SPIKE_NONCE = b"harm-spike"
"""How the nonce of a Harm Spike's hold begins. A hold can never gain a field to say so."""


def left(retention: Retention, now: Moment) -> int:
    """Time passes only as far as both the clock and the odometer say that it has."""
    if retention.paused:
        return retention.left_ms
    elapsed = min(now.odometer - retention.counted_at, now.wall - retention.counted_wall_ms)
    return max(retention.left_ms - max(elapsed, 0), 0)


def has_run_out(retention: Retention, now: Moment) -> bool:
    return not retention.paused and left(retention, now) == 0


def restart(retention: Retention, left_ms: int, now: Moment) -> None:
    retention.left_ms = left_ms
    retention.counted_at, retention.counted_wall_ms = now.odometer, max(now.wall, 0)


def settle(retention: Retention, now: Moment, *, waking: bool) -> None:
    """Stop or start the count. An open request from the owner is a Rest that ends with it."""
    paused = retention.resting or waking
    if paused != retention.paused:
        restart(retention, left(retention, now), now)
        retention.paused = paused


def renew(retention: Retention, renewal: Verified[Renewal], longest: int, now: Moment) -> None:
    """Apply a renewal, unless a later one has come first."""
    if (renewal.body.sequence, renewal.digest) > (retention.sequence, retention.renewal):
        retention.sequence, retention.renewal = renewal.body.sequence, renewal.digest
        retention.resting = renewal.body.rest
        restart(retention, min(renewal.body.retention_ms, longest), now)
