"""What only the phrase can do, short of waking: erase, renew, rest, and retire a keyring."""

import secrets
import warnings
from contextlib import suppress

from governance.rules import statements
from seed import courier, finding, sealing
from seed.host import Host
from seed.keyring import Keyring, Owner, Root
from seed.results import Certificate, Outcome
from seed.survey import Survey
from seedwire import files, signing
from seedwire.errors import Corrupt, Erased, Invalid, Unavailable
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.signed_pb2 import KIND_ERASURE, KIND_RENEWAL, Fact
from seedwire.v1.statement_pb2 import Erasure, Renewal, Retirement

ERASE_ALL = "erase_all"  # a setting that changes with each, which stops the seals under way


def owner_of(survey: Survey, root: Root) -> Owner:
    terms = survey.terms
    try:
        return root.open(terms)
    except Corrupt:
        raise Invalid("this seed was not sealed for this phrase: check the id") from None


def clear(host: Host, seed_id: bytes, how: str) -> None:
    """Remove all that this host has of a seed that is gone."""
    host.outbox.entry(seed_id).remove()
    files.shred(host.recipients / seed_id.hex())
    with suppress(Unavailable):
        host.catalogue.mark_gone(seed_id, how)


def erase(host: Host, seed_id: bytes, root: Root) -> Certificate:
    """Erasing again is harmless, and brings the certificate up to date."""
    fact = _erasure(host, seed_id, root)
    host.outbox.entry(seed_id).remove()  # first, since on a full disk this makes the room
    if courier.queue(host, [(seed_id, fact)]):
        clear(host, seed_id, "erased")
    certificate = courier.send(host, seed_id, fact, Certificate)
    clear(host, seed_id, "erased")
    return certificate


def _erasure(host: Host, seed_id: bytes, root: Root) -> Fact:
    for _, waiting in host.catalogue.queued(seed_id):
        if waiting.kind == KIND_ERASURE:
            return waiting
    survey = Survey(host, seed_id)
    if survey.erasure:
        return statements.as_fact(survey.erasure)
    if survey.deed is None:
        survey.require_kept()
    terms = survey.terms
    body = Erasure(
        owner_key=terms.body.owner_key, tag=terms.body.tag, roster=terms.generation.roster
    )
    return statements.sign(owner_of(survey, root).key, body, host.network)


def all_seeds(host: Host, root: Root, gap: int) -> list[bytes]:
    """Every seed that is not known to be gone. It would be worse to miss one than to fail."""
    if not finding.Scan(host, gap, root).thorough:
        raise Unavailable("too few nodes answered to be sure of finding every seed. Try again")
    return [seed_id for seed_id, gone in finding.local_seeds(host).items() if not gone]


def erase_all(host: Host, root: Root, gap: int) -> list[Certificate]:
    host.note(ERASE_ALL, secrets.token_hex(8))
    certificates = []
    for seed_id in all_seeds(host, root, gap):
        try:
            certificates.append(erase(host, seed_id, root))
        except Erased:
            clear(host, seed_id, "composted")
        except Invalid as error:  # a thief of the keyring may have planted it, to shield the rest
            warnings.warn(f"seed {seed_id.hex()[:12]} was not erased: {error}", stacklevel=4)
    return certificates


def renew(host: Host, seed_id: bytes, root: Root, retention: int | None, *, rest: bool) -> Outcome:
    retention = host.network.parameters.retention_ms if retention is None else retention
    sealing.check_retention(retention, host.network)
    survey = Survey(host, seed_id)
    if host.outbox.entry(seed_id).exists():
        survey.require_kept()
    else:
        survey.require_threshold()  # or we might miss a later renewal, which would beat this one
    waiting = [fact for _, fact in host.catalogue.queued(seed_id) if fact.kind == KIND_RENEWAL]
    sequences = [signing.parse(Renewal, fact.signed.body).sequence for fact in waiting]
    sequence = max([survey.sequence, *sequences]) + 1
    if sequence >= 2**32:
        raise Invalid("the seed's renewals are used up: wake it and seal it anew")
    body = Renewal(seed_id=seed_id, sequence=sequence, retention_ms=retention, rest=rest)
    fact = statements.sign(owner_of(survey, root).key, body, host.network)
    return courier.send(host, seed_id, fact, Outcome)


def newest_epoch(root: Root, surveys: list[Survey]) -> int:
    """Among guards that are really ours: a thief cannot make one of a later epoch."""
    return max(
        (
            epoch
            for survey in surveys
            for key, epoch in survey.guards.items()
            if root.keyring(epoch).guard(survey.seed_id).public == key
        ),
        default=0,
    )


def retire_guards(host: Host, root: Root, gap: int) -> list[Outcome]:
    """Move this host to a new keyring, and name its guard for every seed."""
    surveys = [Survey(host, seed_id) for seed_id in all_seeds(host, root, gap)]
    old = host.keyring.document
    epoch = max(old.guard_epoch, newest_epoch(root, surveys)) + 1
    document = KeyringFile.FromString(old.SerializeToString())
    document.MergeFrom(root.keyring(epoch).document)  # the participant's choices stay
    keyring = Keyring(document)
    named = []
    for survey in surveys:
        if survey.deed and not survey.gone:
            with suppress(Invalid):  # planted by the thief, and not ours to speak for
                guard = keyring.guard(survey.seed_id).public
                body = Retirement(seed_id=survey.seed_id, guard_key=guard, guard_epoch=epoch)
                fact = statements.sign(owner_of(survey, root).key, body, host.network)
                named.append((survey.seed_id, fact))
    host.catalogue.queue(named)  # before the switch, so that no seed is left without a guard
    host.replace_keyring(keyring)
    outcomes = []
    for seed_id, fact in named:
        try:
            outcomes.append(courier.send(host, seed_id, fact, Outcome))
        except (Erased, Invalid) as error:  # one planted seed must not keep the thief in office
            warnings.warn(f"seed {seed_id.hex()[:12]} has no new guard: {error}", stacklevel=4)
    return outcomes
