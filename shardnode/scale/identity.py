"""Keeping one identity in all replicas' folders, so that a card issued at any of them reaches all.

The identity lies in the bucket, where one that was replaced can be destroyed with the keys that it
held. The database, whose log and backups forget nothing, has only the name of the present one.
"""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Unavailable
from seedwire.v1.files_pb2 import IdentityFile
from shardnode.scale.bucket import Bucket
from shardnode.scale.session import Session
from shardnode.storage.disk import Disk
from shardnode.storage.identity import Identity

_FOLDER = "identity/"
_NAME = re.compile(rf"{_FOLDER}[0-9]+-[0-9]+-[0-9a-f]+")
_NAMED = "SELECT name FROM identity"
_CONTEXT = boxes.context("shared-identity")

Lock = Callable[[], AbstractContextManager[object]]


class SharedIdentity:
    def __init__(self, session: Session, bucket: Bucket, local: Disk) -> None:
        self._session, self._bucket, self._local = session, bucket, local
        self._replaced: list[str] = []

    def share(self, locked: Lock = nullcontext) -> None:
        """Settle the two identities if they differ. While they do not, S3 is not asked."""
        with locked():
            is_same = self._session.value(_NAMED) == _name(Identity.load(self._local))
        if not is_same:
            self.settle(locked)

    def settle(self, locked: Lock = nullcontext) -> None:
        """The newer of the folder's identity and the shared one goes to the other.

        A leader gives the node's lock, which is never held while S3 is asked.
        """
        while True:
            with locked():
                own, named = Identity.load(self._local), self._session.value(_NAMED)
            listed = [each for each in self._bucket.names(_FOLDER) if _NAME.fullmatch(each)]
            # A database that was restored may name one that has been destroyed since.
            name = named if named in listed else max(listed, key=_order, default=None)
            if name is None or _order(name) < _order(_name(own)):
                name = self._put(own)
            # Of two cards with one serial, the first to get here stays.
            swap = "UPDATE identity SET name = ? WHERE name = ? RETURNING true"
            with locked():
                if name == named or self._session.value(swap, name, named):
                    break
        if name != _name(own):
            wrapped = self._bucket.get(name)
            if wrapped is None:
                raise Unavailable("the node's identity has just changed again: try again")
            with locked():
                if Identity.load(self._local).document == own.document:
                    open_identity(_signing_seed(own), wrapped).save(self._local)
        # A newer one stays: the replica that put it there is about to name it.
        self._replaced = [each for each in listed if each != name and _order(each) <= _order(name)]

    def destroy_replaced(self) -> None:
        """Apart from `settle`, so that a replica can lead while the bucket refuses deletions."""
        self._bucket.destroy(self._replaced)
        self._replaced = []

    def leave_database(self) -> None:
        """Format 1 kept the identity itself in the database. Call this in a transaction."""
        own = Identity.load(self._local)
        [(order, wrapped)] = self._session.execute("SELECT version, wrapped FROM identity")
        is_own_later = order < _order(_name(own))
        name = self._put(own if is_own_later else open_identity(_signing_seed(own), wrapped))
        self._session.execute("DROP TABLE identity; CREATE TABLE identity (name text NOT NULL)")
        self._session.execute("INSERT INTO identity VALUES (?)", [name])

    def _put(self, identity: Identity) -> str:
        self._bucket.require_no_versions()
        self._bucket.put(_name(identity), wrap_identity(identity))
        return _name(identity)


def wrap_identity(identity: Identity) -> bytes:
    document = identity.document.SerializeToString()
    return boxes.wrap(_cover(_signing_seed(identity)), document, _CONTEXT)


def open_identity(signing_seed: Secret, wrapped: bytes) -> Identity:
    return Identity(IdentityFile.FromString(boxes.unwrap(_cover(signing_seed), wrapped, _CONTEXT)))


def _signing_seed(identity: Identity) -> Secret:
    return Secret(identity.document.signing_seed)


def _cover(signing_seed: Secret) -> Secret:
    return boxes.derive(signing_seed, "shared-identity")


def _name(identity: Identity) -> str:
    digest = signing.sha256(identity.document.SerializeToString()).hex()
    return f"{_FOLDER}{identity.card.serial}-{len(identity.document.inbox_seeds)}-{digest}"


def _order(name: str) -> list[int]:
    """Greater for a later identity. Dropping an inbox key keeps the card, so fewer keys are later."""
    serial, inbox_keys, _ = name.removeprefix(_FOLDER).split("-")
    return [int(serial), -int(inbox_keys)]
