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

LATEST = "spike_at"
_UNFINISHED = "spike_unfinished"  # the first row of the catalogue that the spike has not covered
_OWED = "spike"  # an empty file, which a full disk still takes: the seeds are yet to be held


def begin(host: Host) -> None:
    """Before going dark, so that after a crash `sync` still holds the seeds."""
    with suppress(OSError):
        (host.home / _OWED).touch(0o600)


def resume(host: Host) -> None:
    if (host.home / _OWED).exists():
        protect(host)


def protect(host: Host) -> None:
    """What no node can be told now waits in the outbox."""
    now, last = host.clock.wall(), host.catalogue.setting(LATEST)
    _, uncovered = host.catalogue.learned_since(1)
    seeds = [seed_id for seed_id, gone in finding.local_seeds(host).items() if not gone]
    if last is not None and abs(now - int(last)) < host.network.parameters.harm_hold_ms:
        # A guard may make only so many statements, and a noisy detector must not use them up.
        seeds = [seed_id for seed_id in seeds if not _is_protected(host, seed_id)]
    host.note(_UNFINISHED, uncovered)
    for path in host.recipients.glob("*"):
        with suppress(OSError):  # the revocation makes it useless anyway
            files.shred(path)
    is_done = _hold_and_revoke(host, seeds)
    host.note(LATEST, now)
    for entry in host.outbox.entries():
        with suppress(DeepSeedError, OSError):
            delivery.deliver(host, entry.seed_id)
            courier.flush(host, entry.seed_id)
    is_noted = bool(host.catalogue.setting(_UNFINISHED))
    if is_done and is_noted:
        _settled(host)
    if _reach_the_rest(host, uncovered) and is_done:
        _settled(host)


def cover(host: Host, seed_id: bytes, latest: int | str | None) -> None:
    """Hold a seed that has just been listed, if a spike came after `latest`, while it was sealed.

    A spike that is not yet noted has still to read the catalogue, and finds the seed there.
    """
    with suppress(Unavailable):  # the seed is sealed, and the caller must not be told otherwise
        if host.catalogue.setting(LATEST) != latest and not _hold_and_revoke(host, [seed_id]):
            begin(host)


def _settled(host: Host) -> None:
    with suppress(OSError):
        (host.home / _OWED).unlink()


def is_unfinished(host: Host) -> bool:
    return bool(host.catalogue.setting(_UNFINISHED)) or (host.home / _OWED).exists()


def finish(host: Host) -> None:
    if uncovered := host.catalogue.setting(_UNFINISHED):
        _reach_the_rest(host, int(uncovered))


def _reach_the_rest(host: Host, uncovered: int) -> bool:
    """Hold the seeds that other hosts sealed. Only the nodes know of them."""
    scan = finding.Scan(host)
    found = {seed for seed, survey in scan.new.items() if not survey.gone}
    listed, following = host.catalogue.learned_since(uncovered)  # a listing may have come first
    _hold_and_revoke(host, sorted(found | (set(listed) - scan.new.keys())))
    host.note(_UNFINISHED, None if scan.thorough else following)
    return scan.thorough


def _hold_and_revoke(host: Host, seeds: Iterable[bytes]) -> bool:
    """False if the statements could be neither queued nor told to enough nodes."""
    made = [(s, courier.from_guard(host, kind, s)) for s in seeds for kind in (Revocation, Hold)]
    older = host.catalogue.queued()  # read first, or two spikes at once could drop each other's
    if made and courier.queue(host, made):
        _drop_replaced(host, older, {(seed_id, fact.kind) for seed_id, fact in made})
        courier.flush(host)
        return True
    heard = [courier.Dispatch(host, seed_id, fact).answers for seed_id, fact in made]
    return all(len(each.good) + len(each.refusals) >= host.nodes.most for each in heard)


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
