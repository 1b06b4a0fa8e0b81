"""Guard keys: which of them may still hold a seed and revoke its wake requests."""

from collections.abc import Sequence

from seedwire.limits import MAX_GUARD_STATEMENTS
from seedwire.v1.holding_pb2 import Guard


def in_office(guards: Sequence[Guard], time_lock: int, odometer: int) -> list[Guard]:
    """A new guard acts at once, and the old one for one more time-lock.

    So someone who has forced the phrase out of its owner cannot silence the host before a wake.
    """
    settled = [guard.epoch for guard in guards[1:] if odometer >= guard.named_at + time_lock]
    return [guard for guard in guards if guard.epoch >= max(settled, default=0)]


def is_spent(guard: Guard) -> bool:
    """Its statements no longer fit. They must not be lost, so they all count as made for good."""
    return guard.statements >= MAX_GUARD_STATEMENTS
