"""A node's own keys and card: the one thing that its operator backs up."""

import secrets
from functools import cached_property

from governance.rules.network import cards, charter
from seedwire import documents
from seedwire.crypto import signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_SERIAL
from seedwire.net import tls
from seedwire.v1.charter_pb2 import Card, Node
from seedwire.v1.files_pb2 import IdentityFile, NodeFile
from shardnode.storage.disk import Disk

FILE = "identity.json"


class Identity:
    def __init__(self, document: IdentityFile) -> None:
        self.document = document
        self.name = document.node.name
        seed = document.signing_seed
        if len(seed) != 32 or SigningKey(Secret(seed)).public != document.node.signing_key:
            raise Corrupt(f"the signing key in {FILE} is damaged: restore the file from its backup")
        self.key = SigningKey(Secret(seed))
        self.card = signing.parse(Card, document.card.body)

    @classmethod
    def create(cls, node: Node, address: str, peer_address: str) -> "Identity":
        """`node` is the entry for the charter, as yet without a key."""
        document = IdentityFile(node=node, signing_seed=secrets.token_bytes(32))
        document.node.signing_key = SigningKey(Secret(document.signing_seed)).public
        charter.check_node(document.node)
        return cls(document).reissued(new_keys=True, address=address, peer_address=peer_address)

    @classmethod
    def load(cls, disk: Disk) -> "Identity":
        stored = disk.read(FILE, 0, disk.size(FILE))
        if not stored:
            raise Invalid("this folder holds no node: run `deepseed node init` first")
        return cls(documents.loads(stored.decode(errors="replace"), IdentityFile, FILE))

    def save(self, disk: Disk) -> None:
        disk.replace(FILE, documents.dumps(self.document).encode())

    @property
    def public(self) -> NodeFile:
        return NodeFile(node=self.document.node, card=self.document.card)

    @property
    def tls(self) -> tuple[str, str]:
        return self.document.tls_key, self.card.certificate

    def reissued(
        self,
        *,
        new_keys: bool = False,
        address: str | None = None,
        peer_address: str | None = None,
        leaving: bool | None = None,
        after_serial: int = 0,
    ) -> "Identity":
        """This identity with a newer card, which revokes the present one."""
        document = IdentityFile.FromString(self.document.SerializeToString())
        card = Card.FromString(document.card.body)
        if (serial := max(card.serial, after_serial) + 1) > MAX_SERIAL:
            raise Invalid(
                f"a card of {self.name} has the last serial, so its signing key may be stolen: "
                "ask the council to replace the node"
            )
        card.node, card.serial = self.name, serial
        card.address = address or card.address
        card.peer_address = peer_address or card.peer_address
        card.leaving = card.leaving if leaving is None else leaving
        cards.check_address(card.address)
        cards.check_address(card.peer_address)
        if card.address == card.peer_address:
            raise Invalid("clients and peers need a port each: change one of the addresses")
        if new_keys:
            document.tls_key, card.certificate = tls.new_certificate(self.name)
            document.inbox_seeds.insert(0, secrets.token_bytes(32))
            card.inbox_key = BoxKey(Secret(document.inbox_seeds[0])).public
        document.card.CopyFrom(self.key.sign(card, signing.NO_NETWORK))
        return Identity(document)

    def without_inbox_key(self, seed: bytes) -> "Identity":
        document = IdentityFile.FromString(self.document.SerializeToString())
        document.inbox_seeds.remove(seed)
        return Identity(document)

    @cached_property
    def _inbox_keys(self) -> list[BoxKey]:
        return [BoxKey(Secret(seed)) for seed in self.document.inbox_seeds]

    def open_envelope(self, envelope: bytes, context: bytes) -> bytes:
        for key in self._inbox_keys:
            try:
                return key.open(envelope, context)
            except Corrupt:
                continue
        raise Corrupt("the share's envelope was not made for this node and deed")
