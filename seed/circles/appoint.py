"""Naming kin and heirs, dismissing them, and giving a sign of life."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from google.protobuf.message import Message

from governance.client import network_file
from governance.rules.network import charter
from governance.rules.seeds import circles as rules
from governance.rules.seeds import statements
from seed.custody import settings
from seed.custody.owner import all_seeds, owner_of
from seed.custody.retire import retire
from seed.holders import following, profile, search, sending
from seed.holders.survey import Survey, survey_each
from seed.home.host import Host
from seed.keys import choices, circle_boxes, contact, personal
from seed.keys.choices import HEIRS, KIN, NOTE, Part
from seed.keys.circle_boxes import Provision
from seed.keys.keyring import Keyring, Owner, Root
from seed.results import Appointed, Outcome
from seed.warning import warn
from seedwire import documents, durations, files
from seedwire.crypto import boxes, signing
from seedwire.errors import DeepSeedError, Erased, Invalid
from seedwire.v1.circle_pb2 import (
    CIRCLE_HEIRS,
    CIRCLE_KIN,
    Appointment,
    Circle,
    Dismissal,
    Person,
    Plan,
    Presence,
)
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirCardFile, PersonFile
from seedwire.words import as_words

_PARTS = {CIRCLE_KIN: KIN, CIRCLE_HEIRS: HEIRS}


def _people(paths: Iterable[Path]) -> list[Person]:
    people = [documents.read(path, PersonFile).person for path in paths]
    for person in people:
        charter.check_name(person.name, "person's name")
        boxes.check_box_key(person.box_key)
    return people


def appoint_kin(host: Host, root: Root, paths: Sequence[Path], threshold: int) -> list[Appointed]:
    people = [Person(signing_key=each.signing_key, regime=each.regime) for each in _people(paths)]
    plan = Plan(nonce=secrets.token_bytes(32), people=people, threshold=_count(threshold))
    rules.check_plan(plan, CIRCLE_KIN)
    surveys, present = _kept(host, root), settings.wanted(host)
    fields, serialised = present, present.kin_box and root.unwrap_kin(present.kin_box)
    former = signing.parse(Plan, serialised)
    # Naming the same people again covers the seeds that lack them, and starts no new cooldown.
    if (former.people, former.threshold) != (plan.people, plan.threshold):
        serialised = plan.SerializeToString()
        fields = KeyringFile(
            kin_digest=signing.sha256(serialised), kin_box=root.wrap_kin(serialised)
        )
    digest = fields.kin_digest
    _name(host, root, CIRCLE_KIN, fields)
    return _appoint(
        host,
        root,
        CIRCLE_KIN,
        surveys,
        # Wrapped anew for each seed, or the nodes could link the seeds by it.
        lambda owner, _: circle_boxes.for_kin(owner.box, digest, root.wrap_kin(serialised)),
    )


def appoint_heirs(
    host: Host, root: Root, paths: Sequence[Path], threshold: int, inactivity: int, card: Path
) -> list[Appointed]:
    files.check_free(card)
    plan = Plan(people=_people(paths), threshold=_count(threshold), inactivity_ms=inactivity)
    rules.check_plan(plan, CIRCLE_HEIRS)
    parameters = host.network.parameters
    longest = rules.longest_inactivity(parameters.retention_ms, parameters.time_lock_ms, parameters)
    if inactivity > longest:
        raise Invalid(
            f"the inactivity period may be {durations.show(longest)} at most, "
            "or the seeds would be composted before the heirs could open them"
        )
    surveys, keyring = _kept(host, root), settings.wanted(host)
    if keyring.heirs_key and settings.heirs_by_name(root, keyring) == _without_regimes(plan):
        fields, key = keyring, personal.open_card_key(root.box_key, keyring)
    else:
        key, note = secrets.token_bytes(32), personal.open_note(root.box_key, keyring.note_box)
        fields = personal.hide_heirs(keyring.box_key, plan, key, note)
    _write_card(host, key, card)
    # With the note, so that the letter's salt holds even if another process has salted it anew.
    _name(host, root, CIRCLE_HEIRS, choices.taking(fields, keyring, NOTE), NOTE)

    def provide(owner: Owner, seed_id: bytes) -> Provision:
        # Each seed keeps the note that it was sealed with. Its salt goes in the letter too:
        # for a seed of the first release, the salt alone would let a host test guesses.
        heirs = personal.hide_heirs(keyring.box_key, plan, key, contact.read(root, owner.box))
        return circle_boxes.for_heirs(owner.box, seed_id, heirs)

    return _appoint(host, root, CIRCLE_HEIRS, surveys, provide)


def _count(threshold: int) -> int:
    return min(max(threshold, 0), 255)  # so that check_plan, and not protobuf, refuses it


def _without_regimes(plan: Plan) -> Plan:
    result = Plan.FromString(plan.SerializeToString())
    for person in result.people:
        person.ClearField("regime")
    return result


def _name(host: Host, root: Root, circle: Circle, fields: KeyringFile, *more: Part) -> None:
    if due := settings.change(host, root, fields, _PARTS[circle], *more):
        warn(
            f"later seeds will name these {rules.NAMES[circle]} only from {due}. Repeat this "
            "then, for the seeds that are sealed meanwhile"
        )


def reissue_card(host: Host, root: Root, card: Path) -> None:
    """The heirs' card again, with every finder key so far."""
    profile.fetch(host).require()
    settings.require_office(host)
    if not (keyring := settings.wanted(host)).heirs_key:
        raise Invalid("you have named no heirs: run `deepseed heir appoint`")
    _write_card(host, personal.open_card_key(root.box_key, keyring), card)


def _write_card(host: Host, key: bytes, card: Path) -> None:
    document = HeirCardFile(
        network=network_file.pack(host.network),
        finder_key=host.keyring.finder_keys[0],
        finder_keys=host.keyring.document.finder_keys,
        heirs_key=key,
    )
    documents.write(card, document)
    host.events.end(*following.CARD_OWED)


def retire_keyring(host: Host, root: Root, gap: int, card: Path | None) -> list[Outcome]:
    """Nothing about the heirs' card may hold up a retirement."""
    outcomes = retire(host, root, gap)
    if not (keyring := host.keyring.document).heirs_key:
        return outcomes
    owed = "your heirs' card finds no later seed: give them a new one, from `deepseed heir card`"
    host.events.condition(*following.CARD_OWED, owed)
    try:
        if card is None:
            warn(owed)
        else:
            _write_card(host, personal.open_card_key(root.box_key, keyring), card)
    except (DeepSeedError, OSError) as error:
        warn(f"{owed} ({error})")
    return outcomes


def _kept(host: Host, root: Root) -> list[Survey]:
    sending.flush(host)  # or a dismissal that waits here would end the new appointment
    surveys = list(survey_each(host, all_seeds(host, root, search.GAP)))
    settings.require_office(host)
    return [survey for survey in surveys if survey.deed and not survey.gone]


def _appoint(
    host: Host,
    root: Root,
    circle: Circle,
    surveys: Iterable[Survey],
    provide: Callable[[Owner, bytes], Provision],
) -> list[Appointed]:
    """New seeds name the circle in their deed. Each older one needs an appointment of its own."""
    made, facts = [], []
    for survey in surveys:
        try:
            owner = owner_of(survey, root)
        except Invalid:
            continue  # planted by the thief of a keyring
        provision, latest = provide(owner, survey.seed_id), survey.appointments.get(circle)
        body = Appointment(
            seed_id=survey.seed_id,
            circle=circle,
            sequence=min(latest.body.sequence + 1 if latest else 1, 2**32 - 1),
            commitment=provision.commitment,
            box=provision.box,
            supersedes=survey.to_supersede(survey.dismissals[circle]),
        )
        fact = statements.sign(owner.key, body, host.network)
        digest = statements.digest_of(fact, host.network)
        host.events.note_own(survey.seed_id, digest)
        facts.append((survey.seed_id, fact))
        made.append(Appointed(survey.seed_id.hex(), digest.hex(), as_words(digest)))
    sending.send_all(host, facts, Outcome)
    return made


def dismiss(host: Host, root: Root | None, *dismissed: Circle) -> list[Outcome]:
    """It needs no phrase and no network: what cannot be delivered now waits in the outbox.

    Only the phrase changes the settings, though, which other hosts and a restore go by.
    """
    parts = [_PARTS[circle] for circle in dismissed]
    try:
        _dismiss_here(host, parts)
    finally:  # a full disk must not keep it from the nodes
        outcomes = _tell_every_seed(host, [partial(Dismissal, circle=each) for each in dismissed])
    _dismiss_here(host, parts)  # the search for seeds may have brought newer settings
    following.adopt(host, host.profile.known())
    if root:
        settings.catch_up(host, root)
    if host.keyring.document.dismissed and host.keyring.profile:
        warn(following.DISMISSED_HERE)
    return outcomes


def _dismiss_here(host: Host, parts: list[Part]) -> None:
    asked = settings.wanted(host)

    def change(keyring: Keyring) -> Keyring:
        document = choices.without(keyring.document, *parts)
        named = {choices.fingerprint(d, part) for d in (keyring.document, asked) for part in parts}
        document.dismissed.extend(sorted(named.difference([b""], document.dismissed)))
        return Keyring(document)

    host.update_keyring(change)


def present(host: Host) -> list[Outcome]:
    now, last = host.time.read().calendar, host.present_at
    if now <= last < now + durations.MINUTE:
        now = last + 1  # nodes go by the latest, so each must be later than the one before
    host.present_at = now

    def dated(seed_id: bytes, nonce: bytes) -> Presence:
        return Presence(seed_id=seed_id, nonce=rules.presence_nonce(now, nonce))

    return _tell_every_seed(host, [dated])


def dissociate(host: Host, root: Root, gap: int) -> list[Outcome]:
    """The new guard dismisses them, since the old one may already have been retired."""
    outcomes = retire(host, root, gap, KIN, HEIRS)
    return [*outcomes, *dismiss(host, root, CIRCLE_KIN, CIRCLE_HEIRS)]


def _tell_every_seed(host: Host, kinds: Sequence[Callable[..., Message]]) -> list[Outcome]:
    if not search.Scan(host).thorough:
        warn(
            "too few nodes answered to find the seeds that other hosts sealed: do this again later"
        )
    seeds = [seed_id for seed_id, gone in search.local_seeds(host).items() if not gone]
    bodies = [(s, kind(seed_id=s, nonce=secrets.token_bytes(16))) for kind in kinds for s in seeds]
    made = [(s, statements.sign(host.keyring.guard(s), body, host.network)) for s, body in bodies]
    outcomes, rejections = [], {}
    for (seed_id, _), result in zip(made, sending.send_each(host, made, Outcome), strict=True):
        if isinstance(result, Outcome):
            outcomes.append(result)
        elif isinstance(result, Invalid):  # a seed that a thief planted must not shield the rest
            rejections[seed_id] = result
        elif not isinstance(result, Erased):
            raise result
    for seed_id, rejection in rejections.items():
        if not outcomes:
            raise rejection
        warn(f"seed {seed_id.hex()[:12]} was not told: {rejection}")
    return outcomes
