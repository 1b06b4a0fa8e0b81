"""The contact note and the heirs' names, in forms that a host can put in a seed and cannot read.

The note is salted and encrypted to the participant, and the host keeps the digest to commit to.
The heirs get the note and their names in a letter, under a key that follows from their card.
The host's key for heirs' boxes follows from the card too, one way. So it opens neither the letter
nor the boxes of the first release, which lie under the card's own key and which nodes give to anyone.
"""

import secrets

from governance.rules.seeds import deed, notes
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_CONTACT_NOTE
from seedwire.v1.circle_pb2 import Plan
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirsLetter
from seedwire.v1.seed_pb2 import Note

_SALT = 32
_NOTE_PLAIN = 448  # the longest note and its salt
_LONG_NOTE_PLAIN = 1440  # those, and a code word for each Ombud
_LETTER_PLAIN = 1792  # the note, both salts, and five of the longest names
_NOTE_CONTEXT = boxes.context("note-box")
_LETTER_CONTEXT = boxes.context("heirs-letter")
_CARD_CONTEXT = boxes.context("heirs-card")
_DAMAGED = "the keyring's note or heirs are damaged: export it again, or restore from the card"


def is_exposed(keyring: KeyringFile) -> bool:
    """Whether it has a note or heirs in the clear, as a keyring of the first release may."""
    return bool(keyring.contact_note or (keyring.heirs_key and not keyring.heirs_letter))


def hidden(keyring: KeyringFile) -> KeyringFile:
    """The same keyring with nothing in the clear. This needs no phrase."""
    if not is_exposed(keyring):
        return _checked(keyring)
    # The heirs' letter must have the very note that seeds commit to, or their request would fail.
    if keyring.heirs_letter or (keyring.heirs_key and keyring.note_box):
        raise Corrupt(_DAMAGED)
    result, note = KeyringFile(), Note()
    result.CopyFrom(keyring)
    if keyring.contact_note:
        note = Note(text=keyring.contact_note.encode(), text_salt=secrets.token_bytes(_SALT))
        result.ClearField("contact_note")
        result.MergeFrom(hide_note(keyring.box_key, note))
    if keyring.heirs_key:
        result.ClearField("heirs")
        try:
            result.MergeFrom(hide_heirs(keyring.box_key, keyring.heirs, keyring.heirs_key, note))
        except OverflowError:
            raise Corrupt(_DAMAGED) from None
    return result


def _checked(keyring: KeyringFile) -> KeyringFile:
    """A host cannot look inside these, but it can refuse to seal with one that is cut short."""
    note = len(keyring.note_digest), len(keyring.note_box)
    sizes = (size + boxes.SMALL_BOX_OVERHEAD for size in (_NOTE_PLAIN, _LONG_NOTE_PLAIN))
    if note not in ((0, 0), *((32, size) for size in sizes)):
        raise Corrupt(_DAMAGED)
    heirs = len(keyring.heirs_key), len(keyring.heirs_letter)
    if heirs not in ((0, 0), (32, _LETTER_PLAIN + boxes.WRAP_OVERHEAD)):
        raise Corrupt(_DAMAGED)
    return keyring


def hide_note(box_key: bytes, note: Note) -> KeyringFile:
    """A keyring's fields for a note, or none for a blank one. `box_key` is the participant's."""
    if not note.text_salt:
        return KeyringFile()
    size = _LONG_NOTE_PLAIN if note.code_boxes else _NOTE_PLAIN
    # A full box would not fit in the owner box, beside the kin's plan.
    box = boxes.seal_small(box_key, boxes.pad(note.SerializeToString(), size), _NOTE_CONTEXT)
    return KeyringFile(note_digest=deed.note_digest(note), note_box=box)


def is_long(note_box: bytes) -> bool:
    """Whether a note's box has the size of one with a code word."""
    return len(note_box) > _NOTE_PLAIN + boxes.SMALL_BOX_OVERHEAD


def open_note(key: BoxKey, note_box: bytes) -> Note:
    """Decrypt a note with the participant's key. The result has no seed's salt yet."""
    if not note_box:
        return Note()
    try:
        return signing.parse(Note, boxes.unpad(key.open_small(note_box, _NOTE_CONTEXT)))
    except (Corrupt, Invalid):
        raise Corrupt(_DAMAGED) from None


def bounded(note: Note) -> Note:
    """The note, or a blank one if it would not fit in a request. No honest host seals such a note."""
    fits = len(note.text) <= MAX_CONTACT_NOTE and max(len(note.salt), len(note.text_salt)) <= _SALT
    return note if fits and notes.code_boxes_fit(note) else Note()


def hide_heirs(box_key: bytes, plan: Plan, card_key: bytes, note: Note) -> KeyringFile:
    """A keyring's fields for the heirs of a card. `box_key` is the participant's."""
    letter = HeirsLetter(names=[person.name for person in plan.people], note=note)
    letter.note.ClearField("code_boxes")  # heirs ask for someone who can no longer say the word
    padded = boxes.pad(letter.SerializeToString(), _LETTER_PLAIN)
    fields = KeyringFile(
        heirs=plan,
        heirs_key=hosts_key(card_key),
        heirs_letter=boxes.wrap(_letter_key(card_key), padded, _LETTER_CONTEXT),
        heirs_card_box=boxes.seal(box_key, card_key, _CARD_CONTEXT),
    )
    for person in fields.heirs.people:
        person.ClearField("name")
        person.ClearField("regime")
    return fields


def open_card_key(key: BoxKey, keyring: KeyringFile) -> bytes:
    """Recover the key on the heirs' card from a keyring, with the participant's key."""
    return key.open(keyring.heirs_card_box, _CARD_CONTEXT)


def hosts_key(card_key: bytes) -> bytes:
    """The key from which a host makes heirs' boxes. The card's key cannot be had from it."""
    return boxes.derive(Secret(card_key), "heirs-host").reveal()


def open_letter(card_key: bytes, letter: bytes) -> HeirsLetter:
    """Decrypt the heirs' names and the contact note, with the key on their card."""
    padded = boxes.unwrap(_letter_key(card_key), letter, _LETTER_CONTEXT)
    return signing.parse(HeirsLetter, boxes.unpad(padded))


def _letter_key(card_key: bytes) -> Secret:
    return boxes.derive(Secret(card_key), "heirs-letter")
