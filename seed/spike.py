"""The custody half of a Harm Spike: hold every seed, and revoke every wake request."""

from collections.abc import Iterable
from contextlib import suppress

from seed import courier, delivery, finding
from seed.host import Host
from seed.survey import Survey
from seedwire import files
from seedwire.errors import DeepSeedError, Unavailable
from seedwire.v1.signed_pb2 import Fact, Kind
from seedwire.v1.statement_pb2 import Hold, Revocation

_UNFINISHED = "spike_unfinished"


def protect(host: Host) -> None:
    """What no node can be told now waits in the outbox."""
    now, last = host.clock.wall(), host.catalogue.setting("spike_at")
    seeds = [seed_id for seed_id, gone in finding.local_seeds(host).items() if not gone]
    if last is not None and abs(now - int(last)) < host.network.parameters.harm_hold_ms:
        # A guard may make only so many statements, and a noisy detector must not use them up.
        seeds = [seed_id for seed_id in seeds if not _is_protected(host, seed_id)]
    host.note(_UNFINISHED, 1)
    for path in host.recipients.glob("*"):
        files.shred(path)
    _hold_and_revoke(host, seeds)
    host.note("spike_at", now)
    for entry in host.outbox.entries():
        with suppress(DeepSeedError, OSError):
            delivery.deliver(host, entry.seed_id)
            courier.flush(host, entry.seed_id)
    finish(host)


def is_unfinished(host: Host) -> bool:
    return bool(host.catalogue.setting(_UNFINISHED))


def finish(host: Host) -> None:
    """Reach the seeds that other hosts sealed. Only the nodes know of them."""
    if is_unfinished(host):
        scan = finding.Scan(host)
        _hold_and_revoke(host, [seed for seed, survey in scan.new.items() if not survey.gone])
        if scan.thorough:
            host.note(_UNFINISHED, None)


def _hold_and_revoke(host: Host, seeds: Iterable[bytes]) -> None:
    made = [(s, courier.from_guard(host, kind, s)) for s in seeds for kind in (Revocation, Hold)]
    older = host.catalogue.queued()  # read first, or two spikes at once could drop each other's
    if made and courier.queue(host, made):
        _drop_replaced(host, older, {(seed_id, fact.kind) for seed_id, fact in made})
        courier.flush(host)
    else:
        for seed_id, fact in made:
            courier.Dispatch(host, seed_id, fact)


def _drop_replaced(
    host: Host, older: list[tuple[bytes, Fact]], new: set[tuple[bytes, Kind]]
) -> None:
    """The new statements do all that older ones would, so a long outage does not pile them up."""
    with suppress(Unavailable):
        for seed_id, waiting in older:
            if (seed_id, waiting.kind) in new:
                host.catalogue.dequeue(waiting)


def _is_protected(host: Host, seed_id: bytes) -> bool:
    survey = Survey(host, seed_id)
    if survey.deed is None or not survey.views:
        # A revocation that waits here may have reached most nodes, and been superseded since.
        return False
    fresh = host.network.parameters.harm_hold_ms * 0.9
    held = sum(view.hold_left_ms > fresh for view in survey.views.values())
    is_waking = any(view.wakes for view in survey.views.values())
    return not is_waking and held >= survey.roster.threshold
