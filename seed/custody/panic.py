"""Saying truthfully how far a panic has got."""

from contextlib import suppress

from seed.custody import leasing, orders, spike
from seed.holders import sending
from seed.home.host import Host
from seed.results import Panic
from seed.warning import warn
from seedwire.errors import DeepSeedError


def outcome(host: Host, obstacle: str) -> Panic:
    """After the Harm Spike. `obstacle` is what keeps its order from being effective, if anything."""
    if obstacle:
        warn(f"your other hosts may not have gone dark: {obstacle}")
        return Panic(True, False, *leasing.after_order(host)[1:])
    orders.warn_of_older_hosts(host)
    is_held = False
    with suppress(DeepSeedError):
        is_held = not spike.is_unfinished(host) and sending.flush(host)
    if not is_held:
        warn("not every seed is held yet: run `deepseed sync`")
    is_held = is_held and not spike.has_missed_strays(host)
    obstacle, *openings = leasing.after_order(host)
    if obstacle:
        warn(f"a copy of a tethered home may still open: {obstacle}")
    return Panic(True, is_held and not obstacle, *openings)
