"""A person's rolling privacy budget. The ε of their contributions adds up, and the host limits it."""

import math
from contextlib import suppress
from statistics import median_high

from seed.collective import book
from seed.collective.line import Line, OpenEpoch
from seed.home.host import Host
from seed.results import PrivacyBudget
from seedwire import durations
from seedwire.errors import DeepSeedError, Invalid, Refused
from seedwire.v1.collective_pb2 import Charge, ContributionsFile

DEFAULT = 10.0
DAYS = 30
_WINDOW = DAYS * durations.DAY
_ROUNDING = 1e-9


def _of(document: ContributionsFile, now: int) -> PrivacyBudget:
    charges = [each for each in document.charges if now < each.at_ms + _WINDOW]
    first = min((each.at_ms for each in charges), default=None)
    return PrivacyBudget(
        spent=round(math.fsum(each.epsilon for each in charges), 9),
        limit=document.budget if document.HasField("budget") else DEFAULT,
        days=DAYS,
        frees_at=None if first is None else durations.instant(min(first, now) + _WINDOW),
    )


def show(host: Host) -> PrivacyBudget:
    return _of(book.Book(host).document, host.time.read().calendar)


def set_limit(host: Host, limit: float) -> PrivacyBudget:
    if isinstance(limit, bool) or not isinstance(limit, int | float) or not 0 <= limit <= 1000:
        raise Invalid("the budget is a number from 0, which stops all contributions, to 1000")
    with book.opened(host) as kept:
        kept.document.budget = limit
    return show(host)


def charge(line: Line, document: ContributionsFile, epoch: OpenEpoch, topic: str) -> None:
    if due := check(line, document, epoch, topic):
        document.charges.append(due)


def _date(line: Line, epoch: OpenEpoch) -> int:
    """If the host's clock and its relay's disagree, another relay's decides, or else the later."""
    walls = [line.host.clock.wall(), epoch.wall]
    for relay in line.order():
        if len(walls) == 2 and abs(walls[0] - walls[1]) > durations.HOUR and relay != epoch.relay:
            with suppress(DeepSeedError):
                walls.append(line.news(relay).wall_ms)
    return median_high(walls)


def check(line: Line, document: ContributionsFile, epoch: OpenEpoch, topic: str) -> Charge | None:
    """What a trail would cost: nothing if it replaces an earlier one. Raises Refused."""
    # It takes two wrong clocks, the host's and a relay's, to free the budget early.
    now = max(line.host.time.read().now, min(line.host.clock.wall(), epoch.wall))
    date = max(now, _date(line, epoch))
    for each in document.charges:
        each.at_ms = min(each.at_ms, date)
    _keep(document, [each for each in document.charges if now < each.at_ms + _WINDOW])
    digest, cost = epoch.opening.digest, epoch.opening.body.epsilon
    if any((each.opening, each.topic) == (digest, topic) for each in document.charges):
        return None
    budget = _of(document, now)
    if not 0 < cost <= budget.limit - budget.spent + _ROUNDING:
        frees = f"Some is free again at {budget.frees_at}. " if budget.frees_at else ""
        raise Refused(
            f"this would cost ε {cost:.3g}, and {budget.spent:.3g} of the {budget.limit:g} for "
            f"{DAYS} days is spent. {frees}The participant can change the limit: "
            "`deepseed cohort budget --limit`",
            ["budget"],
        )
    return Charge(opening=digest, topic=topic, epsilon=cost, at_ms=date)


def refund(document: ContributionsFile, opening: bytes, topic: str) -> None:
    """For a trail that counts in no figure."""
    _keep(document, [c for c in document.charges if (c.opening, c.topic) != (opening, topic)])


def _keep(document: ContributionsFile, charges: list[Charge]) -> None:
    kept = ContributionsFile(charges=charges)
    del document.charges[:]
    document.charges.extend(kept.charges)
