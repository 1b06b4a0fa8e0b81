"""How long a node keeps a seed.

The terms are those of the highest renewal, or else the deed's. The count stands still while they
say Rest, or say Rest on a Harm Spike and there is a spike that they do not supersede. That depends
on which statements a node has, and never on the order in which they came.
"""

from governance.rules.seeds import guards
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.durations import DAY
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.holding_pb2 import Guard, Holding, Retention
from seedwire.v1.statement_pb2 import Hold, Renewal

WARN_AHEAD = 30 * DAY
SPIKE_NONCE = b"harm-spike"
"""How the nonce of a Harm Spike's hold begins. A hold can never gain a field to say so."""


def is_spike(hold: Hold) -> bool:
    """Whether a hold was made by a Harm Spike, and not by hand."""
    return hold.nonce.startswith(SPIKE_NONCE)


def spikes(holding: Holding) -> list[bytes]:
    """The digests that a renewal must list to end a spike's Rest, even those listed before."""
    return [digest for guard in holding.guards for digest in _spikes_of(guard, holding)]


def _spikes_of(guard: Guard, holding: Holding) -> list[bytes]:
    if not guards.is_spent(guard):
        return list(guard.spikes)
    # Nodes keep different statements of a spent guard, and pass on no more. So that they agree,
    # and none misses a spike, one digest stands for every spike that it has made or may make.
    # It covers the guard's successor, so that a renewal from before the retirement cannot list it.
    later = [(each.epoch, each.key) for each in holding.guards if each.epoch > guard.epoch]
    _, successor = min(later, default=(0, b""))
    return [signing.sha256(signing.frame(b"spent-guard", guard.key, successor))]


def rests(holding: Holding) -> bool:
    """Whether the seed is at Rest, which stops its retention from running."""
    terms = holding.retention
    if terms.resting or not terms.rests_on_spike:
        return terms.resting
    # Until a spent guard is retired, its next spike could come unrecorded at any time.
    newest = max(guard.epoch for guard in holding.guards)
    if any(guards.is_spent(guard) and guard.epoch == newest for guard in holding.guards):
        return True
    return not set(terms.supersedes).issuperset(spikes(holding))


def left(retention: Retention, now: Moment) -> int:
    """The retention that remains. Time passes only as far as both clock and odometer say."""
    if retention.paused:
        return retention.left_ms
    elapsed = min(now.odometer - retention.counted_at, now.wall - retention.counted_wall_ms)
    return max(retention.left_ms - max(elapsed, 0), 0)


def has_run_out(retention: Retention, now: Moment) -> bool:
    """Whether the seed is due to be composted, which destroys it."""
    return not retention.paused and left(retention, now) == 0


def restart(retention: Retention, left_ms: int, now: Moment) -> None:
    """Count `left_ms` from now."""
    retention.left_ms = left_ms
    retention.counted_at, retention.counted_wall_ms = now.odometer, max(now.wall, 0)


def settle(holding: Holding, now: Moment) -> None:
    """Stop or start the count. An open request stops it too, so that no seed expires in its lock.

    One heir alone must not prolong a seed's life, so theirs counts once a threshold has joined it.
    """
    waking = any(wake.request.circle != CIRCLE_HEIRS or wake.joined for wake in holding.wakes)
    retention, paused = holding.retention, rests(holding) or waking
    if paused != retention.paused:
        restart(retention, left(retention, now), now)
        retention.paused = paused


def renew(retention: Retention, renewal: Verified[Renewal], longest: int, now: Moment) -> None:
    """Apply a renewal, unless a later one has come first."""
    if (renewal.body.sequence, renewal.digest) > (retention.sequence, retention.renewal):
        retention.sequence, retention.renewal = renewal.body.sequence, renewal.digest
        retention.resting = renewal.body.rest
        retention.rests_on_spike = renewal.body.rests_on_spike
        retention.supersedes[:] = renewal.body.supersedes
        restart(retention, min(renewal.body.retention_ms, longest), now)
