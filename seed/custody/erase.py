"""Erasing one seed, or every seed and all that the home knows of its participant.

The owner key signs an `Erasure`, which `seed.holders.sending` takes to every node. A node destroys
its share in `shardnode.custody.apply`, and `governance.rules.seeds.receipts` says what the receipts
prove.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from governance.rules.seeds import statements
from seed.collective import book, membership
from seed.custody import deliver, settings, spike
from seed.custody.owner import owner_of
from seed.harm import signals
from seed.holders import profile, search, sending
from seed.holders.survey import Survey
from seed.home import unfinished
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.results import Certificate
from seed.warning import warn
from seedwire import files
from seedwire.errors import Corrupt, DeepSeedError, Erased, Invalid, Unavailable
from seedwire.v1.signed_pb2 import KIND_ERASURE, Fact
from seedwire.v1.statement_pb2 import Erasure

_NOT_FINAL = "not final: "  # before a seed's id, a setting of the catalogue


def clear(host: Host, seed_id: bytes, how: str) -> None:
    """Remove all that this host has of a seed that is gone."""
    host.outbox.entry(seed_id).remove()
    files.shred(host.recipients / seed_id.hex())
    for kind in ("ready", "expiring", "degraded"):
        host.events.end(kind, seed_id.hex())
    with suppress(Corrupt, Unavailable):
        host.catalogue.mark_gone(seed_id, how)


def erase(host: Host, seed_id: bytes, root: Root) -> Certificate:
    """Erase a seed here and at the nodes, and return their receipts as a certificate.

    Erasing again is harmless, and brings the certificate up to date.
    """
    fact = _queued_erasure(host, seed_id) or _erasure(host, Survey(host, seed_id), root)
    _begin(host, seed_id, fact)
    return _conclude(host, seed_id, sending.send(host, seed_id, fact, Certificate))


def _begin(host: Host, seed_id: bytes, fact: Fact) -> None:
    """Queue an erasure, and remove what this host has of the seed."""
    unfinished.clear(host, stop=True, only=seed_id)
    entry, parcel = host.outbox.entry(seed_id), None
    with suppress(Corrupt, Invalid, OSError):
        parcel = entry.read()
    # The erasure is queued first, or a kill could leave a seed listed that exists nowhere.
    is_queued = sending.queue(host, [(seed_id, fact)])
    with suppress(OSError):  # the nodes must be told even if the disk is read-only
        entry.remove()  # on a full disk this makes the room
    is_queued = is_queued or sending.queue(host, [(seed_id, fact)])
    if parcel:  # or the catalogue, which may not list it yet, could not say that it is gone
        deliver.list_seed(host, entry, parcel)
    host.note(_NOT_FINAL + seed_id.hex(), 1)
    if is_queued:
        clear(host, seed_id, "erased")


def _conclude(host: Host, seed_id: bytes, certificate: Certificate) -> Certificate:
    clear(host, seed_id, "erased")
    if certificate.final:
        host.note(_NOT_FINAL + seed_id.hex(), None)
    return certificate


def _queued_erasure(host: Host, seed_id: bytes) -> Fact | None:
    return next((f for _, f in host.catalogue.queued(seed_id) if f.kind == KIND_ERASURE), None)


def _erasure(host: Host, survey: Survey, root: Root) -> Fact:
    """The seed's erasure: one that the nodes show, or else a new one."""
    if survey.erasure:
        return statements.as_fact(survey.erasure)
    if survey.deed is None:
        survey.require_kept()
    terms = survey.terms
    body = Erasure(
        owner_key=terms.body.owner_key, tag=terms.body.tag, roster=terms.generation.roster
    )
    return statements.sign(owner_of(survey, root).key, body, host.network)


def erase_all(host: Host, root: Root, gap: int) -> list[Certificate]:
    """Erase every seed that this host knows or can find, and any whose erasure was not final.

    Raises Unavailable, after doing so, if too few nodes answered to be sure of having found all.
    """
    scan = search.Scan(host, gap, root)
    settings.erase(host, root)  # the scan has brought the newest
    if host.profile.waiting():
        profile.fetch(host)
    seeds = [seed for seed, gone in search.local_seeds(host).items() if not gone]
    seeds += scan.new  # on a full disk, the catalogue has not taken these
    queued = {seed: fact for seed, fact in host.catalogue.queued() if fact.kind == KIND_ERASURE}
    seeds += queued
    seeds += [
        bytes.fromhex(name.removeprefix(_NOT_FINAL))
        for name in host.catalogue.settings()
        if name.startswith(_NOT_FINAL)
    ]
    seeds = list(dict.fromkeys(seeds))
    surveys = scan.surveys(seed_id for seed_id in seeds if seed_id not in queued)
    made, certificates, failures = [], [], list[str]()
    for seed_id in seeds:
        source = queued.get(seed_id) or next(surveys)
        with _noting_failure(seed_id, failures):
            if fact := source if isinstance(source, Fact) else _erasure_if_ours(host, source, root):
                _begin(host, seed_id, fact)
                made.append((seed_id, fact))
    for (seed_id, _), result in zip(made, sending.send_each(host, made, Certificate), strict=True):
        with _noting_failure(seed_id, failures):
            if isinstance(result, DeepSeedError):
                raise result
            certificates.append(_conclude(host, seed_id, result))
    if failures:
        raise Unavailable(f"{failures[-1]}: erase again once that is fixed")
    if not scan.thorough:
        raise Unavailable(
            "too few nodes answered to be sure of finding every seed. What this host holds is "
            "erased: erase again once they answer"
        )
    spike.settle(host)
    return certificates


@contextmanager
def _noting_failure(seed_id: bytes, failures: list[str]) -> Iterator[None]:
    """One seed that cannot be erased must not save the rest."""
    try:
        yield
    except (DeepSeedError, OSError) as error:
        failures.append(f"seed {seed_id.hex()[:12]} may not be erased ({error})")


def _erasure_if_ours(host: Host, survey: Survey, root: Root) -> Fact | None:
    """None for a seed that cannot be erased at the nodes. This host's part of it is removed."""
    seed_id = survey.seed_id
    try:
        return _erasure(host, survey, root)
    except Erased:
        clear(host, seed_id, "composted")
    except Invalid as error:  # a thief of the keyring may have planted it, to shield the rest
        host.outbox.entry(seed_id).remove()
        warn(f"seed {seed_id.hex()[:12]} was not erased: {error}")
    return None


def forget_participant(host: Host) -> None:
    """Stop the seals under way, and delete the contact note, kin, heirs, signals and consents."""
    try:
        host.make_room()
        if (bare := host.keyring.bare()).document != host.keyring.document:
            host.replace_keyring(bare)
    finally:
        host.outbox.stop_drafts()
    for path in (*host.recipients.glob("*"), host.home / membership.PASS):
        files.shred(path)
    book.forget(host)
    unfinished.clear(host, stop=True)
    signals.forget_spike(host)
    host.events.wipe()
    host.catalogue.forget_participant()


def forget_seeds(host: Host) -> None:
    """Remove the outbox and the deeds, for a home that cannot erase the seeds at the nodes.

    They are not marked as gone: any that the nodes still hold, a search lists again.
    """
    host.outbox.remove_all()
    host.catalogue.mend()
    for seed_id, gone in host.catalogue.seeds().items():
        if not gone:
            host.catalogue.drop(seed_id)
