"""A node's database and bucket together: setting them up, and checking that they are its own."""

import secrets
from dataclasses import dataclass
from importlib import resources

from seedwire.clock import Clock
from seedwire.errors import Invalid
from shardnode.scale.bucket import Bucket, BucketDisk
from shardnode.scale.database import SharedDatabase
from shardnode.scale.identity import SharedIdentity
from shardnode.scale.keyring import Keyring
from shardnode.scale.session import Session
from shardnode.scale.settings import Shared
from shardnode.scale.slots import WrappedSlots
from shardnode.storage.disk import Disk
from shardnode.storage.identity import Identity
from shardnode.storage.space import Reserve

FORMAT = 2


@dataclass(frozen=True)
class Heading:
    id: str
    migrating: bool
    addresses: list[str]
    """The leader's: for clients, for peers, and perhaps for analysts."""
    format: int = FORMAT
    """An older one stays until a replica of this release leads."""

    def require_migrated(self) -> None:
        if self.migrating:
            raise Invalid("the migration has not finished: run `deepseed node migrate` again")


class Storage:
    def __init__(self, shared: Shared, local: Disk, clock: Clock, *, expires: bool = True) -> None:
        """`local` holds this replica's copy of the node's identity."""
        self._shared, self._clock = shared, clock
        self._identity = Identity.load(local)
        self.bucket = Bucket(shared, self._identity)
        self.disk = BucketDisk(self.bucket, local)
        self.keyring = Keyring(self.bucket, self._identity)
        self.session = Session(shared, expires=expires)
        self.identity = SharedIdentity(self.session, self.bucket, local)
        self._slots: WrappedSlots | None = None

    def heading(self) -> Heading | None:
        """None while the database is empty."""
        if not self.session.value("SELECT to_regclass('node') IS NOT NULL"):
            return None
        if (found := self.session.value("SELECT format FROM node")) not in range(1, FORMAT + 1):
            raise Invalid(f"the node's database has format {found}: upgrade deepseed")
        query = "SELECT signing_key, id, migrating, addresses FROM node"
        [(signing_key, database_id, migrating, addresses)] = self.session.execute(query)
        if signing_key != self._identity.key.public:
            raise Invalid("the database belongs to another node: give each node its own")
        return Heading(database_id, migrating, addresses or [], found)

    def prepare(self, *, migrating: bool = False) -> Heading:
        """Call it with the lock. It can be cut short and called again."""
        heading = self.heading() or self._create(migrating)
        self.session.begin_term()
        if not self.session.value("SELECT count(*) FROM wrapping_keys"):
            name, _ = self.keyring.make()
            made_ms = max(self._clock.wall(), 0)
            self.session.execute("INSERT INTO wrapping_keys VALUES (1, ?, ?)", [name, made_ms])
        if heading.format == 1:
            with self.session.transaction():
                self.identity.leave_database()
                self.session.execute("UPDATE node SET format = 2")
        self.identity.settle()  # even with no difference: a crash may have left a replaced one
        return heading

    def require_empty_bucket(self) -> None:
        """Or an empty database's scrub and rotation would delete what another one needs."""
        if self.keyring.names():
            raise Invalid(
                f"the database is empty, but the bucket has this node's data: check `postgres`. "
                f"To start empty and be repaired, delete {self.bucket.prefix}/ from the bucket"
            )

    def _create(self, migrating: bool) -> Heading:
        self.require_empty_bucket()
        heading = Heading(secrets.token_hex(16), migrating, [])
        with self.session.transaction():
            self.session.execute((resources.files(__package__) / "schema.sql").read_text())
            self.session.execute(
                "INSERT INTO node VALUES (?, ?, ?, ?)",
                [FORMAT, heading.id, self._identity.key.public, migrating],
            )
            self.session.execute("INSERT INTO identity VALUES ('')")
        return heading

    @property
    def slots(self) -> WrappedSlots:
        self._slots = self._slots or WrappedSlots(
            self.session, self.keyring, self._clock, self._shared.rotate_every_ms
        )
        return self._slots

    def database(self, disk: Disk, reserve: Reserve | None) -> SharedDatabase:
        return SharedDatabase(self.session, self.slots, disk, reserve)

    def close(self) -> None:
        self.session.close()
