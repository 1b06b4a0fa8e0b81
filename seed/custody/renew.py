"""Renewal and Rest: what the phrase says about how long the nodes keep a seed.

The standing instruction to Rest is the participant's answer at enrolment. Under it, memory that
goes dark starts in Rest, and a Harm Spike rests the other seeds that have no retention of their own.
"""

from governance.rules.seeds import statements
from governance.rules.seeds.retention import is_spike
from seed.custody import settings, status
from seed.custody.draft import stated_retention
from seed.custody.owner import all_seeds, owner_of
from seed.holders import sending
from seed.holders.survey import Survey, survey_each
from seed.home.host import Host
from seed.keys.choices import REST
from seed.keys.keyring import Owner, Root
from seed.results import Outcome
from seed.warning import warn
from seedwire.crypto import signing
from seedwire.errors import Erased, Invalid
from seedwire.limits import MAX_SUPERSEDED
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.seed_pb2 import CONTENT_MEMORY
from seedwire.v1.signed_pb2 import KIND_HOLD, KIND_RENEWAL, Fact
from seedwire.v1.statement_pb2 import Hold, Renewal

# How far above the highest known sequence number each kind of renewal is signed. Two kinds are
# signed ahead and may be sent later: a checkpoint's, with the number 1, and a wake's. The steps
# keep either from beating what the person has asked for since.
_WAKES_STEP = 2
_PERSONS_STEP = 3


def renew(host: Host, seed_id: bytes, root: Root, retention: int | None, *, rest: bool) -> Outcome:
    """Start the retention again, or with `rest` stop it."""
    chosen = stated_retention(retention, host.network)
    survey = Survey(host, seed_id)
    _require_latest(host, survey)
    owner = owner_of(survey, root)
    standing = host.keyring.rests and retention is None and not _has_woken(survey, owner)
    terms = Renewal(retention_ms=chosen, rest=rest, rests_on_spike=standing and not rest)
    return sending.send(host, seed_id, _sign(host, survey, owner, terms, _PERSONS_STEP), Outcome)


def after_wake(host: Host, survey: Survey, owner: Owner) -> Fact | None:
    """The renewal that ends a memory seed's Rest for good, to send once the memory is live."""
    present = survey.retention
    if owner.box.content != CONTENT_MEMORY or not (present.rest or present.rests_on_spike):
        return None
    return _sign(host, survey, owner, Renewal(retention_ms=present.retention_ms), _WAKES_STEP)


def set_standing(host: Host, root: Root, gap: int, *, rests: bool) -> list[Outcome]:
    """Give or refuse the standing instruction, for later seeds and for those sealed already."""
    made, seeds = [], all_seeds(host, root, gap)
    settings.require_office(host)
    for survey in survey_each(host, seeds):
        seed_id = survey.seed_id
        if status.state(host, survey) == "dark" and not host.outbox.entry(seed_id).exists():
            why = "too few nodes hold it. Repeat this once it has been delivered"
            warn(f"seed {seed_id.hex()[:12]} keeps its terms, since {why}")
            continue
        try:
            _require_latest(host, survey)
            owner = owner_of(survey, root)
        except (Erased, Invalid):  # gone, or planted by the thief of a keyring
            continue
        if terms := _under_standing(host, survey, owner, rests=rests):
            made.append((seed_id, _sign(host, survey, owner, terms, _PERSONS_STEP)))
    host.catalogue.queue(made)  # before the switch, so that an interruption leaves no seed out
    settings.change(host, root, KeyringFile(rest_on_spike=rests, rest_refused=not rests), REST)
    return sending.send_all(host, made, Outcome)


def ask_if_unanswered(host: Host) -> None:
    """Tell a participant who was never asked that Rest applies, until they answer."""
    if not host.keyring.rest_is_answered:
        warn(
            "memory that goes dark here rests until it is woken, and does not expire. "
            "`deepseed rest --always` confirms that and covers your older seeds too; "
            "`deepseed rest --never` refuses it"
        )


def _under_standing(host: Host, survey: Survey, owner: Owner, *, rests: bool) -> Renewal | None:
    """A seed's terms under the new answer. None if they stay as they are."""
    present = survey.retention
    if present.rests_on_spike == rests:
        return None
    if not rests:
        return Renewal(retention_ms=present.retention_ms)
    usual = {charter.parameters.retention_ms for charter in host.network.charters}
    if present.rest or present.retention_ms not in usual or _has_woken(survey, owner):
        return None
    is_dark_memory = owner.box.content == CONTENT_MEMORY
    return Renewal(retention_ms=present.retention_ms, rest=is_dark_memory, rests_on_spike=True)


def _has_woken(survey: Survey, owner: Owner) -> bool:
    """A wake that failed half way has released shares too, but has left the standing terms."""
    released = sum(view.released for view in survey.views.values())
    return (
        owner.box.content == CONTENT_MEMORY
        and released >= survey.roster.threshold
        and not survey.retention.rests_on_spike
    )


def _require_latest(host: Host, survey: Survey) -> None:
    if host.outbox.entry(survey.seed_id).exists():
        survey.require_kept()
    else:
        survey.require_threshold()  # or we might miss a later renewal, which would beat this one


def _sign(host: Host, survey: Survey, owner: Owner, terms: Renewal, step: int) -> Fact:
    """`terms` as the seed's next renewal, which ends the Rest of every Harm Spike so far."""
    sequence, spikes = survey.retention.sequence, survey.spikes
    for _, fact in host.catalogue.queued(survey.seed_id):
        if fact.kind == KIND_RENEWAL:
            sequence = max(sequence, signing.parse(Renewal, fact.signed.body).sequence)
        elif fact.kind == KIND_HOLD and is_spike(signing.parse(Hold, fact.signed.body)):
            spikes.insert(0, statements.digest_of(fact, host.network))
    if sequence + step >= 2**32:
        raise Invalid("the seed's renewals are used up: wake it and seal it anew")
    body = Renewal(seed_id=survey.seed_id, sequence=sequence + step)
    body.MergeFrom(terms)
    if terms.rests_on_spike:
        body.supersedes.extend(sorted(set(spikes[:MAX_SUPERSEDED])))
    return statements.sign(owner.key, body, host.network)
