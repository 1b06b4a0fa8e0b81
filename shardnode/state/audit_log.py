"""The log itself. A leaf is written in the transaction of its event: both happen, or neither."""

import secrets

from governance.rules.audit import leaves, merkle
from governance.rules.audit.leaves import Event, Leaf
from governance.rules.network.directory import Network
from seedwire.crypto import boxes
from seedwire.durations import HOUR
from seedwire.v1.audit_pb2 import Stub
from seedwire.v1.charter_pb2 import ROLE_PC, Directory
from shardnode.state.view import View

_FORMER_SIDE = "audit:former:"


class AuditLog:
    def __init__(self, view: View) -> None:
        self._view, self._db = view, view.db

    def record(self, event: Event, subject: bytes = b"", seed_id: bytes = b"") -> Stub:
        """Append a leaf, in the caller's transaction if there is one.

        The salt is in the result and nowhere else: drop that, and no one can ever open the leaf.
        """
        salt, parameters = secrets.token_bytes(leaves.SALT), self.parameters
        commitment = leaves.commit(salt, seed_id, subject)
        leaf = Leaf(event, self._view.now().wall // HOUR, parameters, commitment).to_bytes()
        with self._db.writing(essential=True):
            index = self.size
            hashes = b"".join(merkle.completed_by(leaf, index, self.subtree))
            self._db.rows("INSERT INTO audit_log VALUES (?, ?, ?)", index, leaf, hashes)
            self._db.rows("INSERT OR IGNORE INTO audit_parameters VALUES (?)", parameters)
        return Stub(index=index, leaf=leaf, salt=salt, subject=subject)

    def confide(self, event: Event, text: str) -> None:
        """Append a leaf whose text only the Privacy Council can read. It must name no seed."""
        network = self._view.network
        subject = text.encode(errors="replace")[: leaves.MAX_CONFIDENCE]
        context = leaves.confidence_context(network, self._view.name)
        with self._db.writing(essential=True):
            stub = self.record(event, subject)
            padded = boxes.pad(stub.SerializeToString(), leaves.CONFIDENCE_BOX)
            for key, member in network.charter.members.items():
                if ROLE_PC in member.roles:
                    box = boxes.seal(member.box_key, padded, context)
                    self._db.rows("INSERT INTO confidences VALUES (?, ?, ?)", key, stub.index, box)

    def confidences(self, member: bytes, first: int, limit: int) -> list[tuple[int, bytes]]:
        return self._db.rows(
            "SELECT position, box FROM confidences WHERE member = ? AND position >= ? "
            "ORDER BY position LIMIT ?",
            *(member, min(first, self.size), limit),
        )

    @property
    def parameters(self) -> bytes:
        return leaves.digest_of(self._view.parameters)

    def parameters_logged(self, limit: int) -> list[bytes]:
        query = "SELECT digest FROM audit_parameters ORDER BY rowid DESC LIMIT ?"
        return self._db.column(query, limit)

    def keep_former_side(self, left: Network, kept: Network) -> None:
        """Keep the side of a fork that this node leaves, which accounts for leaves in its log."""
        for digest in leaves.ever_permitted(left) - leaves.ever_permitted(kept):
            self._db.set(_FORMER_SIDE + digest.hex(), left.directory.SerializeToString())

    def former_side(self, parameters: bytes) -> Directory | None:
        stored = parameters and self._db.setting(_FORMER_SIDE + parameters.hex())
        return Directory.FromString(stored) if stored else None

    @property
    def size(self) -> int:
        size: int = self._db.value("SELECT max(position) + 1 FROM audit_log") or 0
        return size

    def subtree(self, level: int, index: int) -> bytes:
        last = ((index + 1) << level) - 1
        hashes: bytes = self._db.value("SELECT hashes FROM audit_log WHERE position = ?", last)
        return hashes[level * merkle.HASH : (level + 1) * merkle.HASH]

    def root(self, size: int) -> bytes:
        return merkle.root(size, self.subtree)
