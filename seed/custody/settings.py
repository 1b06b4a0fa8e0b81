"""Changing the participant's settings, which takes the phrase, and reading them back with it."""

from collections.abc import Iterable
from contextlib import suppress

from governance.rules.profile.fold import Entry
from seed.holders import following, profile, search
from seed.holders.profile import Reading
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys import choices, personal
from seed.keys import profile as profile_keys
from seed.keys.choices import HEIRS, NOTE, PEOPLE, REST, Offer, Part
from seed.keys.keyring import Keyring, Root
from seed.warning import warn
from seedwire import durations
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.limits import MAX_SEQUENCE
from seedwire.v1.circle_pb2 import Plan
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.signed_pb2 import Signed


def wanted(host: Host) -> KeyringFile:
    """The keyring with what the phrase last asked for, as far as this home has heard."""
    return following.wanted(host.keyring.document, following.offers(host, host.profile.known()))


def require_office(host: Host) -> None:
    if host.keyring.document.retired:
        raise Invalid(
            "this home's keyring has been retired: attach the new one, or run `deepseed keyring "
            "retire` here, and then repeat this"
        )


def signed(
    host: Host, root: Root, keyring: Keyring, chosen: KeyringFile, sequence: int, **claims: bool
) -> Signed:
    box = choices.wrap(keyring, chosen, **claims)
    return profile_keys.settings(root, host.network.id, keyring.document.guard_epoch, sequence, box)


def queue(host: Host, root: Root, chosen: KeyringFile, **claims: bool) -> None:
    """Make `chosen` the newest offer. It needs no node, and what counts at once does so here."""
    keyring, known = host.keyring, host.profile.known()
    seen = _last_sequence(following.settings(host, known), keyring.document.guard_epoch)
    last = max(seen, keyring.document.settings_sequence)
    if last >= MAX_SEQUENCE:
        raise Invalid("this keyring's settings are used up: run `deepseed keyring retire` first")
    profile.queue(host, signed(host, root, keyring, chosen, last + 1, **claims))
    following.adopt(host, known)


def _last_sequence(entries: list[Entry], epoch: int) -> int:
    """Also of those that do not open, since they outrank ours all the same."""
    ours = (each.statement for each in entries if each.statement.epoch == epoch)
    return max((each.body.settings.sequence for each in ours), default=0)


def change(host: Host, root: Root, source: KeyringFile, *parts: Part) -> str | None:
    """Ask for these parts as `source` has them. Returns when that will count, or None if it does.

    The caller has just searched for seeds, so this home has heard of any and of the newest offer.
    """
    require_office(host)
    before = wanted(host)
    if (chosen := choices.taking(before, source, *parts)) != before:
        queue(host, root, chosen, before_any_seed=not search.local_seeds(host))
    wait = deliver(host)
    return None if wait is None else durations.instant(host.time.read().calendar + wait)


def deliver(host: Host) -> int | None:
    """Send this home's offer. Returns how long a change must still wait, if one does."""
    reading = profile.fetch(host)
    offered = following.offers(host, reading.profile)
    if offered and not reading.is_placed(offered[-1].entry.statement):
        warn(
            f"your other hosts, and a restore, do not know of this yet ({reading.why}): "
            "`deepseed sync` delivers it"
        )
    return following.adopt(host, reading.profile)


def change_note(host: Host, root: Root, source: KeyringFile) -> str | None:
    """As `change`, for later seeds to get the note that `source` hides. So does the heirs' letter."""
    present = wanted(host)
    fields = choices.taking(KeyringFile(), source, NOTE)
    if present.heirs_key:
        note = personal.open_note(root.box_key, source.note_box)
        card_key = personal.open_card_key(root.box_key, present)
        plan = heirs_by_name(root, present)
        fields.MergeFrom(personal.hide_heirs(present.box_key, plan, card_key, note))
    return change(host, root, fields, NOTE, HEIRS)


def heirs_by_name(root: Root, keyring: KeyringFile) -> Plan:
    """A keyring's plan of heirs, with the names that it hides."""
    card_key = personal.open_card_key(root.box_key, keyring)
    plan = Plan.FromString(keyring.heirs.SerializeToString())
    names = personal.open_letter(card_key, keyring.heirs_letter).names
    for person, name in zip(plan.people, names, strict=False):
        person.name = name
    return plan


def cancel(host: Host, root: Root) -> bool:
    """Ask for what is in force again. Returns whether any change was waiting."""
    profile.fetch(host).require()
    present = host.keyring.document
    was_waiting = bool(choices.differing(present, wanted(host)))
    change(host, root, present, *PEOPLE)
    return was_waiting


def erase(host: Host, root: Root) -> None:
    """Offer no note, kin or heirs, so that neither another host nor a restore brings them back.

    Nothing that fails here may keep an erasure from going on.
    """
    known, own = host.profile.known(), host.keyring.document
    epoch = max(known.epoch, own.guard_epoch)
    keyring = host.keyring.bare() if epoch == own.guard_epoch else root.keyring(epoch)
    entries = following.settings(host, known)
    newest = choices.offers(entries, root.keyring)[-1:]
    if not any(choices.differing(offer.box.choices, KeyringFile()) for offer in newest):
        return
    last = max(_last_sequence(entries, epoch), keyring.document.settings_sequence)
    with suppress(DeepSeedError, OSError):
        blank = choices.without(newest[0].box.choices, *PEOPLE)
        profile.queue(host, signed(host, root, keyring, blank, min(last + 1, MAX_SEQUENCE)))
        following.adopt(host, known)
        host.update_keyring(Keyring.bare)


def begin(host: Host, root: Root, *, incomplete: bool = False) -> None:
    """Queue the first settings, for a home that was just founded with them."""
    keyring = host.keyring
    profile.queue(host, signed(host, root, keyring, keyring.document, 1, incomplete=incomplete))


def catch_up(host: Host, root: Root) -> None:
    """Sign what waited for the phrase: an older home's first settings, or a circle's end."""
    if _is_owed(host):
        # First settings could undo another home's, so they wait until the nodes have shown none.
        may_sign = profile.fetch(host).conclusive or following.offers(host, host.profile.known())
        if may_sign and _is_owed(host):
            queue(host, root, wanted(host))
            deliver(host)


def _is_owed(host: Host) -> bool:
    present, offered = host.keyring.document, following.offers(host, host.profile.known())
    if present.retired:
        return False
    if not offered or not present.settings_sequence:
        return True
    newest = offered[-1]
    return bool(choices.differing(choices.wanted(present, newest), newest.box.choices))


def recovered(
    host: Host, root: Root, epoch: int, reading: Reading, surveys: Iterable[Survey]
) -> KeyringFile | None:
    """The keyring of an epoch with the settings in force, by the profile alone. None if it has none.

    Seeds give nothing, but one that is older than an offer refutes its claim to come before any.
    """
    known, now = reading.profile, reading.wall_ms
    offered = choices.offers(known.settings, root.keyring)
    if not offered:
        return None
    sealed = [now]
    for deed in filter(None, (survey.deed for survey in surveys)):
        with suppress(Corrupt, Invalid):
            sealed.append(root.open(deed).box.sealed_ms)
    # Nodes drop an offer only behind one that has counted, so the oldest that they have is in force.
    oldest = max(offered, key=lambda offer: offer.entry.age_ms)
    parameters = host.network.parameters

    def at_once(_: KeyringFile, offer: Offer) -> bool:
        made = now - offer.entry.age_ms - parameters.clock_tolerance_ms
        is_blank = not choices.differing(offer.box.choices, KeyringFile())
        return (
            offer is oldest
            or (is_blank and known.erasure is not None)
            or (offer.box.before_any_seed and 0 < made <= min(sealed))
        )

    start = choices.taking(root.keyring(epoch).document, oldest.box.choices, REST)
    start.settings_sequence = int(oldest.entry.statement.epoch == epoch)
    document = choices.fold(start, offered, parameters.delegation_cooldown_ms, at_once)
    if offered[-1].entry.statement.epoch == epoch:
        document.finder_key = offered[-1].box.choices.finder_key
    return document
