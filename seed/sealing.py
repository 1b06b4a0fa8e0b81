"""Sealing: draw a seed's keys, split them, and put the result in the outbox. No network is needed."""

import os
import secrets
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import cast

from governance.rules import deed, placement
from governance.rules.circles import longest_inactivity
from governance.rules.network import Network
from seed import circles, contact, payload
from seed.host import Host
from seed.keyring import checked_text, owner_box_context
from seed.outbox import Entry
from seedwire import boxes, documents, durations, files, sharing, signing
from seedwire.errors import Invalid, Unavailable
from seedwire.layout import CHUNK
from seedwire.limits import MAX_LABEL
from seedwire.secret import Secret
from seedwire.signing import SigningKey
from seedwire.stripe import Stripe
from seedwire.v1 import seed_pb2 as pb
from seedwire.v1.files_pb2 import FrozenKeysFile, ParcelFile
from seedwire.v1.signed_pb2 import Signed

_NO_STORE_KEY = Secret(bytes(32))


@dataclass(frozen=True, repr=False)
class Terms:
    content: pb.Content
    label: str = ""
    retention: int | None = None
    time_lock: int | None = None
    resting: bool = False
    store_key: Secret = _NO_STORE_KEY


class Draft:
    """A seed's fresh keys. Nothing keeps them once its parcel is made."""

    def __init__(self, host: Host, terms: Terms) -> None:
        self._host, self._terms, self._network = host, terms, host.network
        parameters = self._network.parameters
        self._retention = parameters.retention_ms if terms.retention is None else terms.retention
        self._time_lock = parameters.time_lock_ms if terms.time_lock is None else terms.time_lock
        check_retention(self._retention, self._network)
        if self._time_lock < parameters.time_lock_ms:
            raise Invalid(
                f"the time-lock must be {durations.show(parameters.time_lock_ms)} or more"
            )
        checked_text(terms.label, MAX_LABEL, "label")
        self._owner_seed = Secret.random()
        self._owner = SigningKey(self._owner_seed)
        self.seed_id = deed.seed_id(self._owner.public)
        self.keys = FrozenKeysFile(
            payload_key=secrets.token_bytes(32), descriptor_seed=secrets.token_bytes(32)
        )

    def _holders(self) -> list[str]:
        """In an order that follows from the random id, which spreads the load over the roster."""
        network = self._network
        charter = network.charter
        staying = [n for n in charter.listed(network.cards) if not network.cards[n.name].leaving]
        staying.sort(key=lambda node: signing.sha256(self.seed_id + node.signing_key))
        shape = charter.body.threshold, charter.body.holders, charter.parameters.entropy_floor
        # Going dark must never fail, so a node that is leaving will do if no other can.
        return [
            node.name for node in placement.choose(staying, *shape) or charter.placement() or ()
        ]

    def batches(self, blocks: Iterable[bytes]) -> Iterator[payload.Batch]:
        charter = self._network.charter.body
        stripe = Stripe(charter.threshold, charter.holders)
        return payload.encrypt(blocks, Secret(self.keys.payload_key), self.seed_id, stripe)

    def parcel(self, index: int) -> ParcelFile:
        network, keyring, terms = self._network, self._host.keyring, self._terms
        holders, threshold = self._holders(), network.charter.body.threshold
        scalar, owner_secret = sharing.random_scalar(), Secret.random()
        commitments, shares = sharing.deal(scalar, threshold, len(holders))
        key = payload.seed_key(Secret(scalar.to_bytes(32, "little")), owner_secret, self.seed_id)
        owner_box = pb.OwnerBox(
            secret=owner_secret.reveal(),
            owner_seed=self._owner_seed.reveal(),
            label=terms.label,
            content=terms.content,
            sealed_ms=max(self._host.clock.wall(), 0),
        )
        contact_commitment = contact.provide(keyring, owner_box)
        longest = longest_inactivity(self._retention, self._time_lock, network.parameters)
        kin, heirs = circles.from_keyring(keyring.document, owner_box, self.seed_id, longest)
        owner_box.kin_box = kin.box
        if keyring.document.heirs_key and not heirs.box and terms.content != pb.CONTENT_MEMORY:
            warnings.warn("this seed ends too soon for heirs, so it names none", stacklevel=5)
        body = pb.Deed(
            kin_commitment=kin.commitment,
            heirs_commitment=heirs.commitment,
            heirs_box=heirs.box,
            owner_key=self._owner.public,
            charter_version=network.charter.body.version,
            threshold=threshold,
            holders=holders,
            commitments=commitments,
            guard_key=keyring.guard(self.seed_id).public,
            guard_epoch=keyring.document.guard_epoch,
            tag=keyring.tag(index),
            time_lock_ms=self._time_lock,
            retention_ms=self._retention,
            resting=terms.resting,
            descriptor_key=SigningKey(Secret(self.keys.descriptor_seed)).public,
            contact_commitment=contact_commitment,
            owner_box=boxes.seal(
                keyring.document.box_key,
                boxes.pad(owner_box.SerializeToString(), deed.OWNER_BOX_PLAIN),
                owner_box_context(self.seed_id),
            ),
            key_box=boxes.wrap(
                key,
                self.keys.payload_key + terms.store_key.reveal(),
                payload.key_box_context(self.seed_id),
            ),
        )
        signed = self._owner.sign(body, network.id)
        digest = signing.digest(pb.Deed, network.id, signed.body)
        envelopes = {
            name: boxes.seal(
                network.cards[name].inbox_key,
                share.to_bytes(),
                deed.share_context(digest, share.slot),
            )
            for name, share in zip(holders, shares, strict=True)
        }
        return ParcelFile(deed=signed, envelopes=envelopes)


def check_retention(retention: int, network: Network) -> None:
    longest = network.parameters.retention_ms
    if not 0 < retention <= longest:
        raise Invalid(f"the retention must be above zero, and at most {durations.show(longest)}")


def seal(host: Host, blocks: Iterable[bytes], terms: Terms) -> bytes:
    """Returns the seed's id, once all of the seed is synced in the outbox."""
    draft = Draft(host, terms)
    with host.outbox.adding(draft.seed_id) as entry:
        descriptor = _spool(entry, draft.batches(blocks), draft.keys, host.network)
        # Only now, so that a failed seal leaves no gap in the tags.
        index = host.catalogue.take_index()
        parcel = draft.parcel(index)
        parcel.descriptor.CopyFrom(descriptor)
        entry.write(parcel)
    catalogue(host, draft.seed_id, index, parcel)
    return draft.seed_id


def darken(host: Host, frozen: Path, terms: Terms) -> bytes:
    """Put a memory store, which is ciphertext already, in the outbox without reading it."""
    host.make_room()
    draft, index = Draft(host, terms), host.catalogue.take_index()
    parcel = draft.parcel(index)
    with host.outbox.adding(draft.seed_id) as entry:
        os.link(frozen, entry.frozen)
        documents.write(entry.frozen_keys, draft.keys)
        entry.write(parcel)
    catalogue(host, draft.seed_id, index, parcel)
    return draft.seed_id


def catalogue(host: Host, seed_id: bytes, index: int, parcel: ParcelFile) -> None:
    with suppress(Unavailable):  # the seed is safe, and a delivery or a search will list it
        host.catalogue.add(seed_id, index, parcel.deed)


def finish(entry: Entry, network: Network) -> ParcelFile:
    """The entry's parcel, with a descriptor. A frozen store is encrypted and coded here."""
    parcel = entry.read()
    if not parcel.HasField("descriptor"):
        terms = deed.authenticate(parcel.deed, network).body
        stripe = Stripe(terms.threshold, len(terms.holders))
        keys = documents.read(entry.frozen_keys, FrozenKeysFile)
        blocks = file_blocks(entry.frozen)
        batches = payload.encrypt(blocks, Secret(keys.payload_key), entry.seed_id, stripe)
        parcel.descriptor.CopyFrom(_spool(entry, batches, keys, network))
        entry.write(parcel)
    files.shred(entry.frozen_keys)
    entry.frozen.unlink(missing_ok=True)
    return parcel


def file_blocks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(partial(file.read, CHUNK), b"")


def _spool(
    entry: Entry, batches: Iterable[payload.Batch], keys: FrozenKeysFile, network: Network
) -> Signed:
    """Write the payload, and return its descriptor. The parcel's write syncs the file's name."""
    with entry.new_payload() as out:
        for batch in batches:
            files.stream(out, batch.chunks)
        files.sync(out)
    return signed_descriptor(batch, keys, network)


def signed_descriptor(last: payload.Batch, keys: FrozenKeysFile, network: Network) -> Signed:
    descriptor = cast("pb.Descriptor", last.descriptor)
    return SigningKey(Secret(keys.descriptor_seed)).sign(descriptor, network.id)
