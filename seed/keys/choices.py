"""The participant's settings: how they are boxed for the profile, and when a change to them counts.

A keyring holds the settings in force. The profile holds *offers*: what the phrase has asked for.
The answer about Rest counts at once, and so does the end of kin or heirs. A new note, kin or heirs
could be a coercer's, so they count only once their offer has been the newest for a whole cooldown.
They count together, since the heirs' letter must have the very note that seeds commit to.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from google.protobuf.field_mask_pb2 import FieldMask

from governance.rules.profile.fold import Entry
from seed.keys.keyring import Keyring
from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import KIB, MAX_SETTINGS_BOX
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.settings_pb2 import SettingsBox

# A keyring's fields for each part. The first tells one note, or one circle, from another.
Part = tuple[str, ...]
NOTE = ("note_digest", "note_box")
KIN = ("kin_digest", "kin_box")
HEIRS = ("heirs_key", "heirs", "heirs_letter", "heirs_card_box")
REST = ("rest_on_spike", "rest_refused")
PEOPLE = (NOTE, KIN, HEIRS)

_FINDER = ("finder_key",)
_PLAIN = 3 * KIB  # without heirs, which a deed shows too
_CONTEXT = boxes.context("settings")


@dataclass(frozen=True, repr=False)
class Offer:
    """One statement of settings, opened."""

    entry: Entry
    box: SettingsBox

    @property
    def sequence(self) -> int:
        """Its place among the offers of its epoch."""
        return self.entry.statement.body.settings.sequence


def taking(base: KeyringFile, source: KeyringFile, *parts: Part) -> KeyringFile:
    """A copy of `base` with these parts as `source` has them."""
    result = KeyringFile()
    result.CopyFrom(base)
    mask = FieldMask(paths=[field for part in parts for field in part])
    mask.MergeMessage(source, result, replace_message_field=True)
    return result


def without(base: KeyringFile, *parts: Part) -> KeyringFile:
    """A copy of `base` that lacks these parts."""
    return taking(base, KeyringFile(), *parts)


def fingerprint(document: KeyringFile, part: Part) -> bytes:
    """Empty if the part is not there."""
    value: bytes = getattr(document, part[0])
    return value and signing.sha256(value)


def differing(one: KeyringFile, other: KeyringFile) -> list[Part]:
    """Which of the note, kin and heirs are not the same in both."""
    return [part for part in PEOPLE if fingerprint(one, part) != fingerprint(other, part)]


def wrap(keyring: Keyring, choices: KeyringFile, **claims: bool) -> bytes:
    """Encrypt settings for the keyring's epoch. No earlier keyring opens them."""
    chosen = taking(KeyringFile(), choices, REST, *PEOPLE)
    box = SettingsBox(choices=taking(chosen, keyring.document, _FINDER), **claims)
    size = MAX_SETTINGS_BOX - boxes.WRAP_OVERHEAD if choices.heirs_key else _PLAIN
    return boxes.wrap(_key(keyring), boxes.pad(box.SerializeToString(), size), _CONTEXT)


def offers(entries: Iterable[Entry], keyring_of: Callable[[int], Keyring]) -> list[Offer]:
    """Those that open with the keyring for their epoch, and would leave it sound."""
    opened = []
    for entry in entries:
        keyring = keyring_of(entry.statement.epoch)
        try:
            padded = boxes.unwrap(_key(keyring), entry.statement.body.settings.box, _CONTEXT)
            box = signing.parse(SettingsBox, boxes.unpad(padded))
            Keyring(taking(keyring.document, box.choices, _FINDER, *PEOPLE))
        except (Corrupt, Invalid):
            continue
        opened.append(Offer(entry, box))
    return opened


def _key(keyring: Keyring) -> Secret:
    return boxes.derive(Secret(keyring.document.guard_root), "settings")


def wanted(keyring: KeyringFile, offer: Offer) -> KeyringFile:
    """What an offer asks for, less any circle that this home has dismissed without the phrase."""
    choices = offer.box.choices
    return without(choices, *(p for p in PEOPLE if fingerprint(choices, p) in keyring.dismissed))


def is_stale(keyring: KeyringFile, offer: Offer) -> bool:
    """Whether the keyring knows better: it has seen a later offer, or has what a restore lost."""
    if offer.entry.statement.epoch != keyring.guard_epoch:
        return False
    if not keyring.settings_sequence:
        return offer.box.incomplete
    return offer.sequence < keyring.settings_sequence


def fold(
    keyring: KeyringFile,
    offered: Sequence[Offer],
    cooldown_ms: int,
    at_once: Callable[[KeyringFile, Offer], bool],
) -> KeyringFile:
    """The keyring once it has taken in these offers, oldest first.

    `at_once` says whether an offer needs no cooldown, given what is in force.
    """
    for place, offer in enumerate(offered):
        if is_stale(keyring, offer):
            continue
        choices = wanted(keyring, offer)
        superseded_for = max((each.entry.age_ms for each in offered[place + 1 :]), default=0)
        if offer.entry.age_ms - superseded_for >= cooldown_ms or at_once(keyring, offer):
            keyring = taking(keyring, choices, *PEOPLE)
        else:
            keyring = without(keyring, *(p for p in differing(keyring, choices) if p != NOTE))
        if choices.rest_on_spike or choices.rest_refused:
            keyring = taking(keyring, choices, REST)
        if offer.entry.statement.epoch == keyring.guard_epoch:
            keyring.settings_sequence = offer.sequence
    return keyring
