"""One profile's parts and openings on disk. It checks no rule, and opens no transaction."""

from google.protobuf.message import DecodeError

from governance.rules.profile import tethers
from seedwire.crypto import sharing
from seedwire.crypto.sharing import SHARE_SIZE, Share
from seedwire.errors import Corrupt
from seedwire.limits import MAX_HOSTS
from seedwire.v1.tether_pb2 import KeptPart, Lease, TetherBook
from shardnode.state.core import Core


class Book:
    """Make it, and use it, under the node's lock."""

    def __init__(self, core: Core, profile: bytes) -> None:
        self._db, self._node, self._profile = core.db, core.name, profile
        self._name = f"tethers:{profile.hex()}"
        try:
            self._stored = TetherBook.FromString(core.db.setting(self._name) or b"")
        except DecodeError:  # its hosts renew their leases, and `keep_only` frees the slots
            self._stored = TetherBook()
        self.parts, self.openings = self._stored.parts, self._stored.openings

    def find(self, lease_id: bytes) -> KeptPart | None:
        """The part of the lease with this id."""
        return next((each for each in self.parts if tethers.lease_id(each.lease) == lease_id), None)

    def read(self, part: KeptPart) -> Share | None:
        """None if the slot is damaged. It is checked, so that no other slot's key can leave."""
        data = self._db.slots.read(part.key_slot)[:SHARE_SIZE]
        try:
            share = Share.from_bytes(tethers.slot_of(part.lease, self._node), data)
            sharing.verify_share(share, tuple(part.lease.commitments))
        except Corrupt:
            return None
        return share

    def add(self, lease: Lease, epoch: int, share: Share) -> None:
        """Put a part in a key slot."""
        slot = self._db.slots.fill(self._owner(lease), share.to_bytes())
        self.parts.add(lease=lease, epoch=epoch, key_slot=slot)
        self._save()

    def note_opening(self, home: bytes, at: int) -> None:
        """Keep the last opening of each of the homes that opened most recently."""
        others = [(each.home, each.at_ms) for each in self.openings if each.home != home]
        at = max([at, *(each.at_ms for each in self.openings if each.home == home)])
        del self.openings[:]
        for name, when in [*others, (home, at)][-MAX_HOSTS:]:
            self.openings.add(home=name, at_ms=when)
        self._save()

    def keep_only(self, parts: list[KeptPart]) -> None:
        """Destroy every other part of the profile, even one that a damaged book does not list."""
        kept = {self._owner(each.lease) for each in parts}
        for owner in self.owners() - kept:
            self._db.slots.free_all(owner)
        if len(parts) != len(self.parts):
            self._stored = TetherBook(parts=parts, openings=self.openings)
            self.parts, self.openings = self._stored.parts, self._stored.openings
            self._save()

    def owners(self) -> set[bytes]:
        """The names under which the profile's parts have slots. No seed's id is so long."""
        query = "SELECT seed FROM slots WHERE seed BETWEEN ? AND ?"
        return set(self._db.column(query, self._profile, self._profile + b"\xff" * 32))

    def _owner(self, lease: Lease) -> bytes:
        return self._profile + tethers.lease_id(lease)

    def _save(self) -> None:
        self._db.set(self._name, self._stored.SerializeToString())
