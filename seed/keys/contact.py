"""The contact note, which tells an Ombud how to reach the participant before a wake."""

import secrets

from governance.rules.network.charter import Charter
from governance.rules.seeds import deed, notes
from seed.keys import personal
from seed.keys.keyring import Keyring, Root, checked_text
from seed.warning import warn
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_CODE_READERS, MAX_CODE_WORD, MAX_CONTACT_NOTE
from seedwire.v1.seed_pb2 import Note, OwnerBox


def compose(text: str, code_word: str, charter: Charter) -> Note:
    """A new note, as yet without a seed's salt. Only the charter's Ombuds can read its code word."""
    written = checked_text(text, MAX_CONTACT_NOTE, "contact note").encode()
    word = checked_text(code_word.strip(), MAX_CODE_WORD, "code word").encode()
    if not word:
        return Note(text=written, text_salt=secrets.token_bytes(32)) if written else Note()
    if not text.strip():
        raise Invalid("a code word needs a contact note, which says how to reach you")
    if len(charter.ombuds) > MAX_CODE_READERS:
        warn(
            f"only the charter's first {MAX_CODE_READERS} Ombuds will be able to read the code word"
        )
    return notes.with_code_word(written, word, charter.ombuds)


def enrolled(keyring: Keyring, charter: Charter, text: str, code_word: str, none: bool) -> Keyring:
    """A new participant's keyring with their note. Outside a sandbox, having `none` is a choice."""
    if none and (text or code_word):
        raise Invalid("give a contact note or say that there is none, and not both")
    if not (text.strip() or none or charter.body.sandbox):
        raise Invalid(
            "an Ombud needs a way to reach you, or whoever finds your card can pass for you. Give "
            "--contact-note TEXT, or --no-contact-note; in Python, contact_note= or "
            "no_contact_note=True"
        )
    document = personal.hide_note(keyring.document.box_key, compose(text, code_word, charter))
    document.MergeFrom(keyring.document)
    return Keyring(document)


def owner_box_size(owner_box: OwnerBox) -> int:
    """The size to which an owner box is padded. It shows whether there is a code word."""
    is_long = personal.is_long(owner_box.note_box)
    return deed.LONG_OWNER_BOX_PLAIN if is_long else deed.OWNER_BOX_PLAIN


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
