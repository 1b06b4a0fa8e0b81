"""The custody half of a Harm Spike: hold every seed, and revoke every wake request.

Its holds are marked as a spike's, so the nodes also rest the seeds whose owner asked for that.
None of it may depend on the disk: if the catalogue cannot be used, a copy in memory stands in.
"""

from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress

from governance.rules.seeds.retention import SPIKE_NONCE
from seed.custody import deliver, status
from seed.harm import signals
from seed.holders import offers, search, sending
from seed.holders.survey import Survey, survey_each
from seed.home import unfinished
from seed.home.host import SPARE_NETWORK, Host
from seed.warning import warn
from seedwire import files
from seedwire.errors import Corrupt, DeepSeedError, Unavailable
from seedwire.v1.statement_pb2 import Hold, Revocation

_UNFINISHED = "spike_unfinished"  # the first row of the catalogue that the spike has not covered
_STRAYS = "spike_strays"  # how many seeds the last spike had no guard for
_OF_REQUESTS = ("wake_requested", "ready")  # seeds with these events are told first
_OWED = "spike"  # while this file exists, the seeds are yet to be held


def begin(host: Host) -> None:
    """Before going dark, so that after a crash `sync` still holds the seeds."""
    try:
        (host.home / _OWED).touch(0o600)
    except OSError:
        with suppress(
            OSError
        ):  # a disk with no room for one more file can still rename a spare one
            (host.home / SPARE_NETWORK).rename(host.home / _OWED)


def resume(host: Host) -> None:
    """Hold the seeds, if a crash or the disk kept a spike from doing so."""
    if (host.home / _OWED).exists():
        protect(host)


def protect(host: Host, once_revoked: Callable[[], object] = lambda: None) -> None:
    """What no node can be told now waits in the outbox, or else stays owed.

    Open requests die first, with as many holds as fit beside the revocations. Then `once_revoked` is
    called, and only then is any seed delivered, which can take long.
    """
    _cancel_invitations(host)
    unfinished.clear(host, stop=True)
    host.make_room()
    try:
        _protect(host, once_revoked, is_repeat=signals.is_spike_active(host), is_durable=True)
    except (Corrupt, Unavailable):
        _protect(host.with_catalogue_in_memory(), once_revoked, is_repeat=True, is_durable=False)
    finally:
        signals.note_spike(host)


def _cancel_invitations(host: Host) -> None:
    for path in host.recipients.glob("*"):
        with suppress(OSError):  # the revocation makes it useless anyway
            files.shred(path)
    host.events.end(*offers.ACCEPTED)


def _protect(
    host: Host, once_revoked: Callable[[], object], *, is_repeat: bool, is_durable: bool
) -> None:
    _, uncovered = host.catalogue.learned_since(1)
    # Drafts first, since each becomes an entry and then a row of the catalogue.
    seeds = [entry.seed_id for entry in host.outbox.drafts()]
    seeds += [seed for seed, gone in search.local_seeds(host).items() if not gone]
    with ExitStack() as ahead:
        # The order and the search need these answers next. They travel beside the statements.
        with suppress(DeepSeedError, OSError):
            ahead.enter_context(search.asking_ahead(host))
        if is_repeat:
            # A guard may make only so many statements, and a noisy detector must not use them up.
            seeds = [
                each.seed_id for each in survey_each(host, seeds) if not _is_protected(host, each)
            ]
        host.catalogue.set(_UNFINISHED, uncovered)
        _queue(host, seeds)
        # Even with no seed to hold: one whose erasure still waits here is not held.
        has_more = sending.flush_urgent(host)
        if is_durable:
            settle(host)
        once_revoked()
        try:
            if _find_the_rest(host, uncovered, done=seeds):
                has_more = sending.flush_urgent(host)
        except (DeepSeedError, OSError):  # a search that fails must not keep the memory here
            _deliver_all(host, has_more=has_more)
            raise
    _deliver_all(host, has_more=has_more)
    if not is_durable:
        if host.catalogue.setting(_UNFINISHED) or not sending.flush(host):
            begin(host)  # again, since another spike may have settled meanwhile
            if not (host.home / _OWED).exists():
                raise Unavailable(
                    "not every seed is held, and this disk cannot record that: "
                    "signal again once the nodes answer"
                )
            warn(
                "not every seed is held yet, and this disk cannot queue that: "
                "run `deepseed sync` once the nodes answer"
            )
        else:
            settle(host)


def protect_undelivered(host: Host) -> None:
    """Long after another host's spike: hold only the seeds that it could not have found."""
    _cancel_invitations(host)
    seeds = [entry.seed_id for entry in host.outbox.drafts()]
    for entry in host.outbox.entries():
        with suppress(DeepSeedError, OSError):  # `sync` says what is wrong with it
            if (parcel := entry.read()) and status.of_parcel(parcel) == "dark":
                seeds.append(entry.seed_id)
    hold_and_revoke(host, seeds)
    for seed_id in seeds:
        _deliver(host, seed_id)


def _deliver_all(host: Host, *, has_more: bool) -> None:
    """First live memory, which is a frozen entry, then the holds that are left, then other seeds."""
    entries = host.outbox.entries()
    memories = [entry for entry in entries if entry.frozen.exists()]
    for entry in memories:
        _deliver(host, entry.seed_id)
    if has_more:
        sending.flush(host)
    for entry in entries:
        if entry not in memories:
            _deliver(host, entry.seed_id)


def _deliver(host: Host, seed_id: bytes) -> None:
    try:
        # A process that is delivering it already also sends the statements that wait for it.
        delivered = deliver.deliver(host, seed_id, wait=False)
        sending.flush(host, seed_id)
    except (DeepSeedError, OSError) as error:
        delivered = deliver.Delivered("dark", str(error))
    if delivered and delivered.state == "dark":
        deliver.warn_not_placed(host, delivered)


def settle(host: Host) -> None:
    """Nothing is owed any longer."""
    with suppress(OSError):
        (host.home / _OWED).unlink()


def is_owed(host: Host) -> bool:
    """True from a spike's first moment. It reads no catalogue, which may be locked."""
    return (host.home / _OWED).exists()


def is_unfinished(host: Host) -> bool:
    return bool(host.catalogue.setting(_UNFINISHED)) or (host.home / _OWED).exists()


def finish(host: Host) -> None:
    """Hold the seeds of other hosts, if too few nodes answered when the spike looked for them."""
    if (uncovered := host.catalogue.setting(_UNFINISHED)) and _find_the_rest(host, int(uncovered)):
        sending.flush(host)


def _find_the_rest(host: Host, uncovered: int, done: Iterable[bytes] = ()) -> bool:
    """`_queue` for the seeds that other hosts sealed. Only the nodes know of them."""
    scan = search.Scan(host)
    found = {seed for seed, survey in scan.new.items() if not survey.gone}
    listed, following = host.catalogue.learned_since(uncovered)  # a listing may have come first
    rest = (found | (set(listed) - scan.new.keys())).difference(done)
    is_any = _queue(host, sorted(seed for seed in rest if not _shows_protected(host, scan, seed)))
    host.catalogue.set(_UNFINISHED, None if scan.thorough else following)
    strays = sum(not _is_protected(host, each) for each in scan.strays)
    host.note(_STRAYS, strays or None)
    if strays:
        warn(
            f"{strays} of your seeds could not be held, since a host sealed them under a retired "
            "keyring: run `deepseed list` with your phrase, and then `deepseed panic`"
        )
    return is_any


def has_missed_strays(host: Host) -> bool:
    return bool(host.noted(_STRAYS))


def hold_and_revoke(host: Host, seeds: Iterable[bytes]) -> None:
    """Queue a spike's two statements for each seed, and send them."""
    if _queue(host, seeds):
        sending.flush(host)


def _queue(host: Host, seeds: Iterable[bytes]) -> bool:
    """Queue a spike's two statements for each seed. Returns whether there was any seed."""
    waking = {each.seed for each in host.events.current() if each.kind in _OF_REQUESTS}
    waking |= set(map(bytes.hex, host.events.own()))  # a request of its own is no event
    made = [
        (seed_id, sending.from_guard(host, kind, seed_id, prefix))
        for seed_id in sorted(dict.fromkeys(seeds), key=lambda seed: seed.hex() not in waking)
        for kind, prefix in ((Revocation, b""), (Hold, SPIKE_NONCE))
    ]
    if not made:
        return False
    older = host.catalogue.queued()  # read first, or two spikes at once could drop each other's
    host.catalogue.queue(made)
    # The new statements do all that older ones would, so a long outage does not pile them up.
    new = {(seed_id, fact.kind) for seed_id, fact in made}
    host.catalogue.dequeue(*(fact for seed_id, fact in older if (seed_id, fact.kind) in new))
    return True


def _shows_protected(host: Host, scan: search.Scan, seed_id: bytes) -> bool:
    return seed_id in scan.new and _is_protected(host, scan.new[seed_id])


def _is_protected(host: Host, survey: Survey) -> bool:
    """Whether the seed is as a spike would leave it, so that another would add nothing."""
    if survey.deed is None or not survey.views:
        # A revocation that waits here may have reached most nodes, and been superseded since.
        return False
    fresh, views = host.network.parameters.harm_hold_ms * 0.9, survey.views.values()
    may_rest = survey.retention.rests_on_spike
    safe = sum(view.hold_left_ms > fresh and (view.resting or not may_rest) for view in views)
    return not any(view.wakes for view in views) and safe >= survey.roster.threshold
