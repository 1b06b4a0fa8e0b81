"""The contact note, which tells an Ombud how to reach the participant before a wake."""

import secrets

from governance.rules.seeds import deed
from seed.keys import personal
from seed.keys.keyring import Keyring, Root
from seedwire.errors import Corrupt
from seedwire.v1.seed_pb2 import Note, OwnerBox


def provide(keyring: Keyring, owner_box: OwnerBox) -> bytes:
    """Put the note in a new seed's owner box, unread, and return the deed's commitment to it."""
    salt = owner_box.contact.salt = secrets.token_bytes(32)
    if not keyring.has_note:
        return deed.commit_to_note(Note(salt=salt))
    owner_box.note_box = keyring.document.note_box
    return deed.commit_to_note_digest(salt, keyring.document.note_digest)


def read(root: Root, owner_box: OwnerBox) -> Note:
    """The note that a seed was sealed with.

    The thief of a keyring can plant a seed whose note is spoilt. That must not stop what is done
    to every seed, so it reads as a blank one, which opens no commitment, as an Ombud will see.
    """
    try:
        note = personal.open_note(root.box_key, owner_box.note_box)
    except Corrupt:
        return Note()
    note.salt, note.text = owner_box.contact.salt, note.text or owner_box.contact.value
    return personal.bounded(note)
