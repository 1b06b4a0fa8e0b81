"""Keeping a home's keyring in step with the profile: its settings, and whether it is retired."""

from contextlib import suppress

from governance.rules.profile import statements
from governance.rules.profile.fold import Entry, Profile
from seed.home.host import Host
from seed.keys import choices
from seed.keys.choices import HEIRS, KIN, NOTE, Offer
from seed.keys.keyring import Keyring
from seed.warning import warn
from seedwire import durations
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.v1.files_pb2 import KeyringFile

RETIRED = (
    "this home's keyring has been retired. Its memory still goes dark, but it names no kin or "
    "heirs, and soon or already it can hold and revoke nothing. Attach the new keyring. If you did "
    "not retire it, someone has your phrase"
)
DISMISSED_HERE = (
    "your other hosts, and a restore, still name the kin or heirs whom you revoked here, until the "
    "nodes hear it from your phrase: revoke them with --phrase-file"
)
CARD_OWED = "settings_changed", "heirs' card"
"""The kind and key of the event that the heirs lack the newest finder key."""
PENDING = "settings_pending"
"""A setting of the catalogue, present while a change waits for its cooldown."""

_NAMES = {NOTE: "contact note", KIN: "kin", HEIRS: "heirs"}
_NEWS_LASTS = 30 * durations.DAY


def settings(host: Host, profile: Profile) -> list[Entry]:
    """Oldest first, with this home's own that the nodes do not have yet."""
    entries = {each.statement.digest: each for each in profile.settings}
    for signed in host.profile.waiting():
        with suppress(Corrupt, Invalid):
            statement = statements.verify(signed, host.network.id)
            entries.setdefault(statement.digest, Entry(statement))
    return Profile(tuple(entries.values())).settings


def offers(host: Host, profile: Profile) -> list[Offer]:
    """Those that this home's keyring opens."""
    keyring = host.keyring
    return choices.offers(settings(host, profile), lambda _: keyring)


def wanted(keyring: KeyringFile, offered: list[Offer]) -> KeyringFile:
    """What the phrase last asked for, whether or not it counts yet."""
    if not offered or choices.is_stale(keyring, offered[-1]):
        return keyring
    return choices.taking(keyring, choices.wanted(keyring, offered[-1]), *choices.PEOPLE)


def adopt(host: Host, profile: Profile) -> int | None:
    """Take in the profile. Returns how long a change must still wait, if one does."""
    offered, before = offers(host, profile), host.keyring.document
    with suppress(OSError, Unavailable):  # it then holds in this process, and is written later
        host.update_keyring(lambda keyring: _followed(host, keyring, profile, offered))
    after = host.keyring.document
    host.has_new_terms |= after != before
    events, now = host.events, host.time.read().calendar
    events.condition("keyring_retired", "", RETIRED if after.retired else None)

    asked = wanted(after, offered)
    waiting = [] if after.retired else choices.differing(after, asked)
    wait, text = None, None
    if waiting:
        wait = max(host.network.parameters.delegation_cooldown_ms - offered[-1].entry.age_ms, 0)
        text = (
            f"your phrase was used to change the {_listed(waiting)} of later seeds, from about "
            f"{durations.instant(now + wait)[:10]}. If that was not your free choice, run "
            "`deepseed keyring cancel-changes`"
        )
    events.condition("settings_changed", "pending", text)
    host.note(PENDING, 1 if waiting else None)

    is_dismissed_here = after.dismissed and offered and not after.retired
    events.condition("settings_changed", "dismissed", DISMISSED_HERE if is_dismissed_here else None)
    if not after.heirs_key:
        events.end(*CARD_OWED)

    changed = choices.differing(before, after)
    is_news = after.settings_sequence != before.settings_sequence and not after.retired
    if is_news and (changed or before.rest_refused != after.rest_refused):
        newest = offered[-1].entry.statement
        if newest.signed not in host.profile.waiting():
            what = _listed(changed) or "instruction to Rest"
            text = f"your phrase was used elsewhere to change the {what} of later seeds"
            events.incident("settings_changed", newest.digest.hex(), text, until=now + _NEWS_LASTS)
    return wait


def _listed(parts: list[choices.Part]) -> str:
    return " and ".join(_NAMES[part] for part in parts)


def _followed(host: Host, keyring: Keyring, profile: Profile, offered: list[Offer]) -> Keyring:
    document = keyring.document
    if document.retired or profile.is_retired(document.guard_epoch):
        document = choices.without(document, KIN, HEIRS)
        document.retired = True
        return Keyring(document)

    def at_once(present: KeyringFile, offer: Offer) -> bool:
        if not choices.differing(present, offer.box.choices):
            return False
        if profile.erasure and not choices.differing(offer.box.choices, KeyringFile()):
            return True
        return offer.box.before_any_seed and _is_early(host, present, offer.box.choices)

    # Another process may have moved to a later epoch since these were opened.
    offered = [each for each in offered if each.entry.statement.epoch == document.guard_epoch]
    document = choices.fold(
        document, offered, host.network.parameters.delegation_cooldown_ms, at_once
    )
    if offered and not choices.is_stale(document, newest := offered[-1]):
        named = {choices.fingerprint(newest.box.choices, part) for part in (KIN, HEIRS)}
        if profile.covers(newest.entry.statement) and named.isdisjoint(document.dismissed):
            document.ClearField("dismissed")
    return Keyring(document)


def _is_early(host: Host, present: KeyringFile, offered: KeyringFile) -> bool:
    """Whether this home too knows of no seed. Once it has live memory, only first ones qualify."""
    with suppress(Corrupt, Unavailable):
        if host.catalogue.seeds() or host.outbox.entries():
            return False
        replaces = any(choices.fingerprint(present, p) for p in choices.differing(present, offered))
        return not (replaces and host.catalogue.next_index)
    return False


def warn_if_retired(host: Host) -> None:
    with suppress(DeepSeedError, OSError):  # whatever needs the keyring says what is wrong with it
        if host.keyring.document.retired:
            warn(RETIRED)
