"""Emptying the outbox: the seeds and the statements that some holder still lacks."""

from contextlib import suppress

from seed.collective import book
from seed.custody import attention, deliver, erase, orders, spike
from seed.holders import check_in, search, sending
from seed.holders.survey import Survey
from seed.home import unfinished
from seed.home.host import Host
from seed.home.leases import Leases
from seed.results import Progress
from seed.warning import warn
from seedwire.errors import DeepSeedError


def empty_outbox(host: Host, progress: Progress | None = None, *, reachable: bool) -> None:
    """`reachable` is what a check-in found."""
    with suppress(OSError):  # a read-only disk must not keep anything from the nodes
        host.outbox.sweep()
    unfinished.clear(host)
    host.catalogue.restore_spare()
    spike.resume(host)
    if reachable:
        sending.flush(host)
    entries = host.outbox.entries()
    for entry in entries:
        try:
            _deliver(host, entry.seed_id, progress)
        except (DeepSeedError, OSError) as error:  # one must not hold up the rest
            if entry.exists():
                warn(f"a seed cannot be delivered: {error}")
    host.catalogue.mend()
    if reachable:
        spike.finish(host)
        search.refill_catalogue(host)
        if entries:
            sending.flush(host)


def pending(host: Host) -> int:
    """How many seeds and statements still wait."""
    statements = len(host.catalogue.queued()) + orders.undelivered(host)
    statements += Leases(host.home).count_ended() + book.count_unsent(host)
    return len(host.outbox.entries()) + statements + spike.is_unfinished(host)


def _deliver(host: Host, seed_id: bytes, progress: Progress | None) -> None:
    delivered = deliver.deliver(host, seed_id, patient=True, progress=progress)
    if delivered is None or delivered.state == "placed":
        return
    survey, entry = Survey(host, seed_id), host.outbox.entry(seed_id)
    # A copy of this disk has the same fallback, and may have sent the nodes its own store under it.
    may_be_a_twins = delivered.state == "dark" and entry.frozen.exists()
    if survey.gone:
        attention.note_gone(host, survey)
        erase.clear(host, seed_id, survey.gone)
    elif survey.certificate and not may_be_a_twins:
        entry.remove()  # the nodes have dealt it to n holders themselves
    elif may_be_a_twins and len(survey.holding) >= survey.roster.threshold:
        warn(
            f"the nodes hold another copy of this home's memory as seed {seed_id.hex()[:12]}, and "
            "this one is only on this disk: wake that seed here, which brings both back"
        )
    else:
        why = "; ".join(filter(None, (delivered.problem, check_in.obstacle(host))))
        warn(f"a seed is still {delivered.state} ({why})")
