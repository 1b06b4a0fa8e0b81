"""The contact note, which tells an Ombud how to reach the participant before a wake."""

import secrets

from governance.rules import deed
from seed.keyring import Keyring
from seedwire.v1.seed_pb2 import Opening, OwnerBox


def provide(keyring: Keyring, owner_box: OwnerBox) -> bytes:
    """Put the note in a new seed's owner box, and return the deed's commitment to it."""
    note = keyring.document.contact_note.encode()
    owner_box.contact.CopyFrom(Opening(salt=secrets.token_bytes(32), value=note))
    return deed.commit("contact", owner_box.contact)
