"""Emptying the outbox, and keeping the host's copy of the network fresh."""

import time
import warnings

from seed import courier, delivery, owning, spike, status
from seed.host import Host
from seed.results import Progress
from seed.survey import Survey
from seedwire import durations, rpc
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.v1.node_pb2 import ReportRequest

_STALE_AFTER = 30 * durations.DAY


def sync(host: Host, progress: Progress | None = None) -> int:
    """Returns how many seeds and statements still wait."""
    host.outbox.sweep()
    spike.resume(host)
    reachable = host.nodes.refresh()
    if reachable:
        host.note("synced_at", host.clock.wall() // durations.DAY * durations.DAY)
        courier.flush(host)
    entries = host.outbox.entries()
    for entry in entries:
        try:
            _deliver(host, entry.seed_id, progress)
        except (Corrupt, Invalid) as error:  # one damaged entry must not hold up the rest
            warnings.warn(str(error), stacklevel=2)
    if reachable:
        spike.finish(host)
        if entries:
            courier.flush(host)
        reports = host.nodes.ask(rpc.REPORT, ReportRequest())
        host.hear_modes(report.mode for report in reports.good.values())
    return len(host.outbox.entries()) + len(host.catalogue.queued()) + spike.is_unfinished(host)


def _deliver(host: Host, seed_id: bytes, progress: Progress | None) -> None:
    delivered = delivery.deliver(host, seed_id, patient=True, progress=progress)
    if delivered is None or delivered.state == "placed":
        return
    survey = Survey(host, seed_id)
    if survey.gone:
        owning.clear(host, seed_id, survey.gone)
    elif survey.certificate:
        host.outbox.entry(seed_id).remove()  # the nodes have dealt it to n holders themselves
    else:
        warnings.warn(f"a seed is still {delivered.state} ({delivered.problem})", stacklevel=2)


def deliver_new(host: Host, seed_id: bytes, progress: Progress | None = None) -> str:
    """The seed's state after one try. It is safe in the outbox, so nothing here is an error."""
    started = time.monotonic()
    try:
        delivered = delivery.deliver(host, seed_id, progress=progress)
        # A break-glass rotation replaces every pinned certificate at once.
        if delivered and delivered.state == "dark" and host.nodes.probe_after_failure(started):
            delivered = delivery.deliver(host, seed_id, progress=progress)
    except (OSError, Unavailable) as error:
        delivered = delivery.Delivered("dark", str(error))
    if delivered is None:  # another process has delivered it
        return status.state(host, Survey(host, seed_id))
    if delivered.state != "placed":
        warnings.warn(
            f"the seed is {delivered.state} ({delivered.problem}): `deepseed sync` delivers the rest",
            stacklevel=4,
        )
    if delivered.state == "dark":
        _warn_if_stale(host)
    return delivered.state


def _warn_if_stale(host: Host) -> None:
    """A seed sealed to keys that the nodes have since dropped could never be delivered."""
    synced_at = int(host.catalogue.setting("synced_at") or host.network_saved_at)
    if host.clock.wall() - synced_at > _STALE_AFTER:
        warnings.warn(
            "this host's copy of the charter is over 30 days old: run `deepseed sync` once the "
            "nodes can be reached",
            stacklevel=2,
        )
