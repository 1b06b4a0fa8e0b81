"""Break-glass: dual control, expiry, the daily cap and the review."""

from collections.abc import Iterable

from governance.rules.council.motions import Item, Stamp
from governance.rules.network import approvals
from governance.rules.network.charter import Charter
from governance.rules.timekeeping import Moment
from seedwire import durations
from seedwire.durations import DAY
from seedwire.v1.council_pb2 import MEASURE_FREEZE, STANCE_ACTIVATE

ACTIVATE_WITHIN = DAY  # of its approval, so that no one keeps a capability in a drawer
REVIEW_WITHIN = DAY  # of its expiry


def has_dual_control(item: Item, council: Charter) -> bool:
    people = approvals.signers(council.body.members, item.keys(STANCE_ACTIVATE))
    return item.carried is not None and len(people) >= 2


def objection(item: Item, at: Stamp, others: Iterable[Item], council: Charter) -> str:
    """Why a capability cannot be activated at this moment, if it cannot."""
    if item.carried is None:
        return "the break-glass lacks its Class H approvals"
    if item.closed or at.since(item.carried) >= ACTIVATE_WITHIN:
        return "the break-glass was withdrawn, or was not activated within a day: move it again"
    used = [(each, at.since(each.activated)) for each in others if each.activated]
    if any(_is_overdue(each, age) for each, age in used):
        return "the review of an earlier break-glass is overdue: see `deepseed council review`"
    cap = council.parameters.max_break_glass_activations
    if len(recent := sorted(age for _, age in used if age < DAY)) >= cap:
        until = f"wait {durations.show(DAY - recent[cap - 1])}" if cap else "amend the charter"
        return f"break-glass may be activated {cap} times in 24 hours: {until}"
    return ""


def _is_overdue(item: Item, age: int) -> bool:
    return not item.closed and age >= item.body.break_glass.ttl_ms + REVIEW_WITHIN


def is_overdue(item: Item, now: Moment) -> bool:
    return item.activated is not None and _is_overdue(item, item.activated.elapsed(now))


def left(item: Item, now: Moment) -> int:
    """How long it lasts yet. No clock shortens a freeze, and no stopped odometer extends a power."""
    if item.activated is None or item.closed:
        return 0
    body = item.body.break_glass
    passed = (
        item.activated.elapsed(now) if body.measure == MEASURE_FREEZE else item.activated.age(now)
    )
    return max(body.ttl_ms - passed, 0)
