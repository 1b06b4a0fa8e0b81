"""Retiring a keyring, so that a stolen host loses its say over every seed, and sight of later ones."""

import secrets
from contextlib import suppress

from governance.rules.seeds import statements
from seed.custody import settings
from seed.custody.owner import all_seeds, owner_of
from seed.holders import profile, search, sending
from seed.holders.survey import Survey, survey_each
from seed.home.host import Host
from seed.keys import choices, circle_boxes
from seed.keys.choices import PEOPLE, REST, Part
from seed.keys.keyring import Keyring, Owner, Root
from seed.results import Outcome
from seed.warning import warn
from seedwire.crypto import boxes
from seedwire.errors import Corrupt, Erased, Invalid
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Circle, Dismissal
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Retirement

_GUARDED = "guarded: "  # before a seed's id, a setting of the catalogue: its newest guard's epoch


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


def retire(host: Host, root: Root, gap: int, *dropped: Part) -> list[Outcome]:
    """Move this host to a new keyring, tell the profile, and name its guard for every seed.

    The settings in force stay, less the `dropped` ones. A change that still waits is cancelled.
    """
    surveys = list(survey_each(host, all_seeds(host, root, gap)))
    keyring = _successor(host, root, surveys, dropped)
    named = []
    for survey in surveys:
        if survey.deed and not survey.gone:
            with suppress(Invalid):  # planted by the thief, and not ours to speak for
                fact = _retirement(host, survey.seed_id, owner_of(survey, root), keyring)
                named.append((survey.seed_id, fact))
    # Before the switch, so that no seed is left without a guard, and no restore without the epoch.
    host.catalogue.queue(named)
    profile.queue(host, keyring.office, settings.signed(host, root, keyring, keyring.document, 1))
    host.replace_keyring(keyring)
    outcomes = []
    for (seed_id, _), result in zip(named, sending.send_each(host, named, Outcome), strict=True):
        if isinstance(result, Outcome):
            outcomes.append(result)
            host.note(_GUARDED + seed_id.hex(), keyring.document.guard_epoch)
        elif isinstance(
            result, Erased | Invalid
        ):  # a planted seed must not keep the thief in office
            warn(f"seed {seed_id.hex()[:12]} has no new guard: {result}")
        else:
            raise result
    settings.deliver(host)
    return outcomes


def _successor(host: Host, root: Root, surveys: list[Survey], dropped: tuple[Part, ...]) -> Keyring:
    reading = profile.fetch(host)
    known, old = reading.require(), host.keyring.document
    epoch = max(old.guard_epoch, known.epoch, newest_epoch(root, surveys)) + 1
    if old.retired:  # it has not been able to read the settings since
        old = settings.recovered(host, root, known.epoch, reading, surveys) or old
    elif not dropped and choices.differing(old, settings.wanted(host)):
        warn("the change to your note, kin or heirs that was waiting is cancelled: make it again")
    document = choices.taking(root.keyring(epoch).document, old, REST, *PEOPLE)
    document = choices.without(document, *dropped)
    document.settings_sequence = 1
    if len(reading.shown) < reading.threshold:  # a restore could not learn of a new finder key
        document.finder_key = old.finder_key
        warn(
            "the nodes run an older release, so the old keyring will still see your later seeds: "
            "retire this one too once they have upgraded"
        )
    return Keyring(document)


def _retirement(host: Host, seed_id: bytes, owner: Owner, keyring: Keyring) -> Fact:
    guard, epoch = keyring.guard(seed_id).public, keyring.document.guard_epoch
    body = Retirement(seed_id=seed_id, guard_key=guard, guard_epoch=epoch)
    return statements.sign(owner.key, body, host.network)


def guard_strays(host: Host, root: Root) -> None:
    """Bring the seeds that a retired keyring has sealed under the present guard."""
    if not max(host.keyring.document.guard_epoch, host.profile.known().epoch):
        return
    scan = search.Scan(host, root=root, brief=True)
    if not scan.thorough:
        return
    keyring = root.keyring(max(host.keyring.document.guard_epoch, host.profile.known().epoch))
    epoch, noted = keyring.document.guard_epoch, host.catalogue.settings()
    doubtful = []
    for seed_id, gone in search.local_seeds(host).items():
        if gone or noted.get(_GUARDED + seed_id.hex()) == epoch:
            continue
        deed = host.known_deed(seed_id)
        if not deed or deed.body.guard_epoch < epoch:
            doubtful.append(seed_id)
    for survey in scan.surveys(doubtful):
        if _guard(host, root, survey, keyring):
            host.note(_GUARDED + survey.seed_id.hex(), epoch)


def _guard(host: Host, root: Root, survey: Survey, keyring: Keyring) -> bool:
    """Returns whether the seed needs no further look."""
    seed_id, guard = survey.seed_id, keyring.guard(survey.seed_id)
    if survey.gone or guard.public in survey.guards:
        return True
    is_here = host.outbox.entry(seed_id).exists()
    if not survey.deed or not (is_here or len(survey.views) >= survey.roster.threshold):
        return False
    with suppress(Erased, Invalid):  # gone, or planted and not ours to speak for
        owner = owner_of(survey, root)
        facts = [_retirement(host, seed_id, owner, keyring)]
        for circle in _former_circles(host, survey, owner):
            body = Dismissal(seed_id=seed_id, circle=circle, nonce=secrets.token_bytes(16))
            facts.append(statements.sign(guard, body, host.network))
        host.catalogue.queue([(seed_id, fact) for fact in facts])
        sending.send_all(host, [(seed_id, fact) for fact in facts], Outcome)
    return True


def _former_circles(host: Host, survey: Survey, owner: Owner) -> list[Circle]:
    """Those that the deed names and the settings do not: its host had not heard of their end."""
    present, heirs_box = host.keyring.document, survey.terms.body.heirs_box
    former = [CIRCLE_KIN] if owner.box.kin_box not in (b"", present.kin_box) else []
    if heirs_box:
        key, context = circle_boxes.heirs_box_key(present.heirs_key or bytes(32), survey.seed_id)
        try:
            boxes.unwrap(key, heirs_box, context)
        except Corrupt:
            former.append(CIRCLE_HEIRS)
    return [circle for circle in former if circle not in survey.appointments]
