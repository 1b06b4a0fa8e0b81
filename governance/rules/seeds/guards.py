"""Guard keys: which of them may still hold a seed and revoke its wake requests."""

from collections.abc import Sequence

from seedwire.limits import MAX_GUARD_LISTED, MAX_GUARD_STATEMENTS
from seedwire.v1.holding_pb2 import Guard


def age(guard: Guard, odometer: int) -> int:
    """For how long a guard has been named, counting the time that earlier holders vouch for."""
    return max(odometer - guard.named_at, 0) + guard.earlier_ms


def in_office(guards: Sequence[Guard], time_lock: int, odometer: int) -> list[Guard]:
    """The guards that may still speak: a new one at once, and the old for one more time-lock.

    So someone who has forced the phrase out of its owner cannot silence the host before a wake.
    """
    settled = [guard.epoch for guard in guards[1:] if age(guard, odometer) >= time_lock]
    return [guard for guard in guards if guard.epoch >= max(settled, default=0)]


def is_spent(guard: Guard) -> bool:
    """Whether a guard has made as many statements as a node keeps.

    A further hold or revocation could not be stored, and must not be lost. So the seed counts as
    held and revoked for as long as a spent guard is in office.
    """
    listed = max(len(guard.revocations), len(guard.spikes))
    return (
        guard.spent_before or guard.statements >= MAX_GUARD_STATEMENTS or listed >= MAX_GUARD_LISTED
    )
