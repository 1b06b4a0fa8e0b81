"""The wrapping keys. They lie in the bucket, so that no log or backup of the database has them."""

import secrets

from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from shardnode.scale.bucket import Bucket
from shardnode.storage.identity import Identity

_FOLDER = "keys/"
_FORMAT = b"deepseed wrapping key 1\n"


class Keyring:
    """A name is random and is written once, so a deposed leader cannot overwrite a key in use."""

    def __init__(self, bucket: Bucket, identity: Identity) -> None:
        self._bucket = bucket
        self._signing_seed = Secret(identity.document.signing_seed)

    def names(self) -> list[str]:
        return self._bucket.names(_FOLDER)

    def make(self) -> tuple[str, Secret]:
        name, key = _FOLDER + secrets.token_hex(16), Secret.random()
        self._bucket.require_no_versions()
        wrapped = boxes.wrap(_cover(self._signing_seed), key.reveal(), _context(name))
        self._bucket.put(name, _FORMAT + wrapped)
        return name, self.fetch(name)  # read back, since every share will rest on it

    def fetch(self, name: str) -> Secret:
        stored = self._bucket.get(name)
        if stored is None:
            raise Corrupt(
                "the bucket lacks the key that this database's shares are wrapped under. Check "
                "s3_bucket. A backup from before the last rotation cannot be restored: start "
                "empty, and be repaired by the other nodes"
            )
        return open_key(self._signing_seed, name, stored)

    def destroy(self, names: list[str]) -> None:
        self._bucket.destroy(names)


def open_key(signing_seed: Secret, name: str, stored: bytes) -> Secret:
    if not stored.startswith(_FORMAT):
        raise Invalid(
            "the bucket's wrapping key has an unknown format: check s3_endpoint, or upgrade deepseed"
        )
    return Secret(boxes.unwrap(_cover(signing_seed), stored.removeprefix(_FORMAT), _context(name)))


def _cover(signing_seed: Secret) -> Secret:
    return boxes.derive(signing_seed, "wrapping-keys")


def _context(name: str) -> bytes:
    return boxes.context("wrapping-key", name.encode())
