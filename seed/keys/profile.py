"""Signing a profile's statements, with the phrase or with a keyring."""

from collections.abc import Iterable
from contextlib import suppress

from governance.rules.profile.statements import Statement
from seed.keys.keyring import Keyring, Root
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt
from seedwire.v1.profile_pb2 import Attachment, EraseAll, GoDark, ProfileStatement, Settings
from seedwire.v1.signed_pb2 import Signed


def settings(root: Root, network: bytes, epoch: int, sequence: int, box: bytes) -> Signed:
    """The participant's choices, in a box that nodes cannot open."""
    body = ProfileStatement(
        profile=root.profile_key.public, epoch=epoch, settings=Settings(sequence=sequence, box=box)
    )
    return root.profile_key.sign(body, network)


def erase_all(root: Root, network: bytes, number: int, hosts: Iterable[bytes]) -> Signed:
    """The order that these hosts destroy all that they hold. It binds keyrings of any epoch."""
    order = EraseAll(number=number, hosts=sorted(hosts))
    body = ProfileStatement(profile=root.profile_key.public, erase_all=order)
    return root.profile_key.sign(body, network)


def go_dark(keyring: Keyring, network: bytes, number: int) -> Signed:
    """The order that every host have a Harm Spike."""
    body = by_keyring(keyring)
    body.go_dark.CopyFrom(GoDark(number=number))
    return keyring.office_key.sign(body, network)


def attachment(
    keyring: Keyring, network: bytes, host: SigningKey, facts: Attachment, next_index: int
) -> Signed:
    """A host's word about itself, and about how many tags are used."""
    body = by_keyring(keyring)
    body.attachment.CopyFrom(facts)
    body.attachment.host_key = host.public
    body.attachment.box = boxes.wrap(_box_key(keyring), next_index.to_bytes(4, "big"), host.public)
    signed = keyring.office_key.sign(body, network)
    signed.signatures.extend(host.sign(body, network).signatures)
    return signed


def tags_used(keyring: Keyring, statement: Statement) -> int:
    """What an attachment claims, or 0 unless `keyring` is of its epoch. A thief can claim anything."""
    facts = statement.body.attachment
    with suppress(Corrupt):
        return int.from_bytes(boxes.unwrap(_box_key(keyring), facts.box, facts.host_key)[:4], "big")
    return 0


def by_keyring(keyring: Keyring) -> ProfileStatement:
    """The start of a keyring's statement, with its proof of office."""
    epoch = keyring.document.guard_epoch
    return ProfileStatement(profile=keyring.profile, epoch=epoch, credential=keyring.office)


def _box_key(keyring: Keyring) -> Secret:
    return boxes.derive(Secret(keyring.document.guard_root), "attachment")
