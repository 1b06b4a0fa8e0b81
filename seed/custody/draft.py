"""A new seed's keys and deed: drawn, split and signed here, with no network and no disk.

The steps are numbered as under "Sealing" in docs/protocol.md.
"""

import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import cast

from governance.rules.network import placement
from governance.rules.network.directory import Network
from governance.rules.seeds import deed, statements
from governance.rules.seeds.circles import longest_inactivity
from seed.home.host import Host
from seed.keys import circle_boxes, contact, payload
from seed.keys.keyring import checked_text, owner_box_context
from seed.warning import warn
from seedwire import durations
from seedwire.coding.stripe import Stripe
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Invalid
from seedwire.limits import MAX_LABEL
from seedwire.v1 import seed_pb2 as pb
from seedwire.v1.charter_pb2 import Parameters
from seedwire.v1.files_pb2 import FrozenKeysFile, ParcelFile
from seedwire.v1.signed_pb2 import Fact, Signed
from seedwire.v1.statement_pb2 import Renewal

_NO_STORE_KEY = Secret(bytes(32))


@dataclass(frozen=True, repr=False)
class Terms:
    """What the sealer chooses. A duration of None is the charter's."""

    content: pb.Content
    label: str = ""
    retention: int | None = None
    time_lock: int | None = None
    resting: bool = False
    rests_on_spike: bool = False
    store_key: Secret = _NO_STORE_KEY

    def lifetime(self, parameters: Parameters) -> int | None:
        """How long the nodes will keep the seed. None if it rests."""
        return None if self.resting else self.retention or parameters.retention_ms


class Draft:
    """A seed's fresh keys. Nothing keeps them once its parcel is made."""

    def __init__(self, host: Host, terms: Terms) -> None:
        self._host, self._terms, self._network = host, terms, host.network
        self.keyring = host.keyring
        parameters = self._network.parameters
        self._retention = stated_retention(terms.retention, self._network)
        self._time_lock = parameters.time_lock_ms if terms.time_lock is None else terms.time_lock
        if self._time_lock < parameters.time_lock_ms:
            raise Invalid(
                f"the time-lock must be {durations.show(parameters.time_lock_ms)} or more"
            )
        checked_text(terms.label, MAX_LABEL, "label")
        # 1. Draw the owner key, the payload key and the descriptor key. S and O wait for `parcel`.
        self._owner_seed = Secret.random()
        self._owner = SigningKey(self._owner_seed)
        self.seed_id = deed.seed_id(self._owner.public)
        self.keys = FrozenKeysFile(
            payload_key=secrets.token_bytes(32), descriptor_seed=secrets.token_bytes(32)
        )

    def brought_up_to_date(self) -> "Draft":
        """The same id and content keys, under what the host now knows of the network."""
        later = Draft(self._host, self._terms)
        later._owner_seed, later._owner = self._owner_seed, self._owner
        later.seed_id, later.keys = self.seed_id, self.keys
        return later

    def early_renewal(self, retention: int) -> Fact:
        """A renewal that ends this seed's Rest, signed while the owner key is still here.

        It has the lowest sequence number and supersedes no Harm Spike, so either overrides it.
        """
        body = Renewal(
            seed_id=self.seed_id,
            sequence=1,
            retention_ms=retention,
            rests_on_spike=self._terms.rests_on_spike,
        )
        return statements.sign(self._owner, body, self._network)

    def batches(self, blocks: Iterable[bytes]) -> Iterator[payload.Batch]:
        """Step 3: encrypt and code the content, as it is read."""
        charter = self._network.charter.body
        stripe = Stripe(charter.threshold, charter.holders)
        return payload.encrypt(blocks, Secret(self.keys.payload_key), self.seed_id, stripe)

    def parcel(self, index: int) -> ParcelFile:
        """Split the seed's key, and return the deed with one sealed share for each holder.

        `index` is that of the tag under which the seed will be found.
        """
        network, keyring, terms = self._network, self.keyring, self._terms
        # 1. Draw the two halves of the seed's key K: S for the nodes, and O for the owner.
        scalar, owner_secret = Scalar.random(), Secret.random()
        key = payload.seed_key(Secret(scalar.reveal()), owner_secret, self.seed_id)
        # 2. Choose n holders, and share S among them.
        holders = choose_holders(self._host, network, self.seed_id)
        threshold = network.charter.body.threshold
        commitments, shares = sharing.deal(scalar, threshold, len(holders))
        # 4. Sign the deed. O and the owner key go in a box that only the phrase opens.
        owner_box = pb.OwnerBox(
            secret=owner_secret.reveal(),
            owner_seed=self._owner_seed.reveal(),
            label=terms.label,
            content=terms.content,
            sealed_ms=self._host.time.read().calendar,
        )
        contact_commitment = contact.provide(keyring, owner_box)
        longest = longest_inactivity(self._retention, self._time_lock, network.parameters)
        kin, heirs = circle_boxes.from_keyring(keyring.document, owner_box, self.seed_id, longest)
        owner_box.kin_box = kin.box
        if keyring.document.heirs_key and not heirs.box and terms.content != pb.CONTENT_MEMORY:
            warn("this seed ends too soon for heirs, so it names none")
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
            rests_on_spike=terms.rests_on_spike,
            descriptor_key=SigningKey(Secret(self.keys.descriptor_seed)).public,
            contact_commitment=contact_commitment,
            owner_box=boxes.seal(
                keyring.document.box_key,
                boxes.pad(owner_box.SerializeToString(), contact.owner_box_size(owner_box)),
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
        # 5. Seal each share to its holder's inbox key.
        envelopes = {
            name: boxes.seal(
                network.cards[name].inbox_key,
                share.to_bytes(),
                deed.share_context(digest, share.slot),
            )
            for name, share in zip(holders, shares, strict=True)
        }
        # 6. S, O, K and the shares are dropped here: the parcel has them only in boxes.
        return ParcelFile(deed=signed, envelopes=envelopes, tag_index=index)


def choose_holders(host: Host, network: Network, seed_id: bytes) -> list[str]:
    """Choose the holders, first from those that answered lately. The id spreads the load."""
    charter, silent = network.charter, host.silent
    staying = [n for n in charter.listed(network.cards) if not network.cards[n.name].leaving]
    staying.sort(key=lambda n: (n.name in silent, signing.sha256(seed_id + n.signing_key)))
    answering = [node for node in staying if node.name not in silent]
    shape = charter.body.threshold, charter.body.holders, charter.parameters.entropy_floor
    # Going dark must never fail, so a node that is silent or leaving will do if no other can.
    chosen = placement.choose(answering, *shape) or placement.choose(staying, *shape)
    return [node.name for node in chosen or charter.placement() or ()]


def stated_retention(retention: int | None, network: Network) -> int:
    """What a deed or a renewal states for the owner's choice, or for None the charter's default.

    A choice is never stated as the default itself, so that the standing instruction to Rest can
    tell the two apart later. Raises `Invalid` if the charter does not allow it.
    """
    longest = network.parameters.retention_ms
    if retention is None:
        return longest
    if not 0 < retention <= longest:
        raise Invalid(f"the retention must be above zero, and at most {durations.show(longest)}")
    return min(retention, longest - 1)


def signed_descriptor(last: payload.Batch, keys: FrozenKeysFile, network: Network) -> Signed:
    """End step 3: sign the descriptor of a payload's last batch, with the deed's one-time key."""
    descriptor = cast("pb.Descriptor", last.descriptor)
    return SigningKey(Secret(keys.descriptor_seed)).sign(descriptor, network.id)
