"""What a node stores about each seed: all of it encrypted under a key that erasure overwrites."""

import sqlite3
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import partial

from google.protobuf.message import DecodeError

from governance.rules.seeds import findings, retention
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt
from seedwire.limits import FIRST_GUARD_STATEMENTS, MAX_SEEDS_PER_TAG
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.node_pb2 import STANDING_KEPT, Standing
from seedwire.v1.signed_pb2 import KIND_HOLD, Fact, Kind, Signed
from seedwire.v1.statement_pb2 import Hold
from shardnode.storage.database import Database, is_damage
from shardnode.storage.disk import Disk

_WRAPPED_SHARE = 64 + boxes.WRAP_OVERHEAD
_TOMBSTONES = "tombstones"  # a setting, since counting them reads every row
_ASIDE = b"\0"  # in the index of requests, it follows a digest that only a member may ask about


@dataclass(repr=False)
class Record:
    """One seed's row, decrypted. A tombstone has no `key`."""

    seed_id: bytes
    tag: bytes
    standing: Standing
    holding: Holding
    key: Secret | None = None
    key_slot: int | None = None

    @property
    def is_kept(self) -> bool:
        """Whether the seed still exists here: it is neither erased nor composted."""
        return self.standing == STANDING_KEPT

    def wrap(self, purpose: str, data: bytes) -> bytes:
        """Encrypt under the seed's key. What a tombstone keeps is stored in the clear."""
        if self.key is None:
            return data
        return boxes.wrap(self.key, data, boxes.context(purpose, self.seed_id))

    def unwrap(self, purpose: str, data: bytes) -> bytes:
        """Undo `wrap`, or raise `Corrupt`."""
        if self.key is None:
            return data
        return boxes.unwrap(self.key, data, boxes.context(purpose, self.seed_id))


@dataclass(frozen=True)
class Schedule:
    """Where upkeep finds a seed. Times are odometer readings."""

    holders: str | None = None
    generation_at: int | None = None
    refresh_at: int | None = None
    compost_at: int | None = None


class Store:
    """The tables of seeds and their facts. It checks no rule, and opens no transaction."""

    def __init__(self, database: Database, disk: Disk) -> None:
        self._db, self._disk = database, disk

    def load(self, seed_id: bytes) -> Record | None:
        """A seed's record or tombstone, if there is one. Raises `Corrupt` if it is damaged."""
        query = "SELECT tag, standing, key_slot, record FROM seeds WHERE id = ?"
        with self._db.locked():
            for tag, standing, key_slot, stored in self._db.rows(query, seed_id):
                key = None if key_slot is None else Secret(self._db.slots.read(key_slot)[:32])
                record = Record(seed_id, tag, standing, Holding(), key, key_slot)
                try:
                    record.holding.ParseFromString(record.unwrap("stored-holding", stored))
                except DecodeError:  # a tombstone has no key, so no tag has caught its rot
                    raise Corrupt("stored data does not decode: it is damaged") from None
                if record.is_kept and not record.holding.lists_spikes:
                    self._list_spikes(record)
                if record.is_kept and not record.holding.marks_spent:
                    record.holding.marks_spent = True
                    for guard in record.holding.guards:
                        guard.spent_before = guard.statements >= FIRST_GUARD_STATEMENTS
                return record
        return None

    def _list_spikes(self, record: Record) -> None:
        """Bring an older record up to date: its node kept a spike's hold like any other."""
        record.holding.lists_spikes = True
        if not record.holding.HasField("hold_at"):
            return
        by_key = {guard.key: guard for guard in record.holding.guards}
        query = "SELECT digest, body FROM facts WHERE seed = ? AND kind = ? ORDER BY position"
        for digest, body in self._db.rows(query, record.seed_id, KIND_HOLD):
            for fact in opened(record, [(KIND_HOLD, body)]):
                if retention.is_spike(Hold.FromString(fact.signed.body)):
                    by_key[fact.signed.signatures[0].key].spikes.append(digest)

    def create(self, seed_id: bytes, tag: bytes, holding: Holding) -> Record:
        """Give a new seed its key. The caller saves the record."""
        key = Secret.random()
        slot = self._db.slots.fill(seed_id, key.reveal())
        return Record(seed_id, tag, STANDING_KEPT, holding, key, slot)

    def save(self, record: Record, schedule: Schedule) -> None:
        """Write a record, when it is next due for upkeep, and the index of its open requests."""
        self._count_tombstone(record.seed_id, is_one=not record.is_kept)
        self._db.rows(
            """INSERT INTO seeds VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (id)
            DO UPDATE SET standing = ?3, key_slot = ?4, record = ?5,
                holders = ?6, generation_at = ?7, refresh_at = ?8, compost_at = ?9""",
            record.seed_id,
            record.tag,
            record.standing,
            record.key_slot,
            record.wrap("stored-holding", record.holding.SerializeToString()),
            *(schedule.holders, schedule.generation_at, schedule.refresh_at, schedule.compost_at),
        )
        self._db.rows("DELETE FROM wakes WHERE seed = ?", record.seed_id)
        holding = record.holding
        subjects = [wake.digest for wake in holding.wakes]
        subjects += [each.digest + _ASIDE for each in holding.ended]
        subjects += [each.digest for each in holding.notes if not each.approved]
        subjects += [each.digest for each in holding.circles if each.before_council]
        if subjects:  # the council sees a finding beside the requests that it keeps shut
            subjects += [each.digest + _ASIDE for each in findings.standing(holding)]
        for digest in subjects:
            self._db.rows("INSERT INTO wakes VALUES (?, ?)", digest, record.seed_id)

    def schedule(self, seed_id: bytes) -> Schedule:
        """The schedule that was last saved for a seed."""
        query = "SELECT holders, generation_at, refresh_at, compost_at FROM seeds WHERE id = ?"
        return next((Schedule(*row) for row in self._db.rows(query, seed_id)), Schedule())

    def destroy(self, seed_id: bytes) -> None:
        """Remove the seed's key, shares, fragments and facts. The caller saves a tombstone.

        The key slots are only marked here. `Slots.finish_wiping` overwrites them after the commit.
        """
        self._db.slots.free_all(seed_id)
        for file in self._db.column("SELECT file FROM fragments WHERE seed = ?", seed_id):
            self.drop_fragment(file)
        self._db.rows("DELETE FROM facts WHERE seed = ?", seed_id)
        self._db.rows("DELETE FROM wakes WHERE seed = ?", seed_id)

    def forget(self, seed_id: bytes) -> None:
        """Destroy a record that no longer decrypts. No tombstone stays, so peers can send it anew."""
        self.destroy(seed_id)
        self._count_tombstone(seed_id, is_one=False)
        self._db.rows("DELETE FROM seeds WHERE id = ?", seed_id)

    def put_share(self, record: Record, share: Share) -> int:
        """Encrypt a share into a free key slot, and return that slot."""
        return self._db.slots.fill(record.seed_id, record.wrap("stored-share", share.to_bytes()))

    def read_share(self, record: Record, key_slot: int, slot: int) -> Share:
        """Decrypt the share in `key_slot`. `slot` is the holder's place in the roster."""
        wrapped = self._db.slots.read(key_slot)[:_WRAPPED_SHARE]
        return Share.from_bytes(slot, record.unwrap("stored-share", wrapped))

    def drop_share(self, key_slot: int) -> None:
        """Free a share's key slot, which is overwritten on commit."""
        self._db.slots.free(key_slot)

    def add_fragment(self, seed_id: bytes, file: str) -> None:
        """Record that a file belongs to a seed, and count it towards the quota."""
        self._db.rows(
            "INSERT INTO fragments VALUES (?, ?, ?)", file, seed_id, self._disk.size(file)
        )

    def drop_fragment(self, file: str) -> None:
        """Forget a fragment, and delete its file once the transaction has committed."""
        self._db.rows("DELETE FROM fragments WHERE file = ?", file)
        self._db.after_commit(partial(self._disk.remove, file))

    def has_fragment(self, file: str) -> bool:
        """Whether this file belongs to any seed."""
        return bool(self._db.value("SELECT 1 FROM fragments WHERE file = ?", file))

    def put_fact(self, record: Record, place: bytes, digest: bytes, fact: Fact) -> None:
        """Store a fact at the end of the feed that peers read. It replaces any in its `place`."""
        body = record.wrap(f"stored-fact-{fact.kind}", fact.signed.SerializeToString())
        self._db.rows(
            "INSERT OR REPLACE INTO facts VALUES (NULL, ?, ?, ?, ?, ?)",
            *(record.seed_id, place, digest, fact.kind, body),
        )

    def end_fact(self, seed_id: bytes, digest: bytes) -> None:
        """Keep only a fact's digest, so that it is neither passed on nor taken for new."""
        self._db.rows("UPDATE facts SET body = NULL WHERE seed = ? AND digest = ?", seed_id, digest)

    def remove_fact(self, seed_id: bytes, digest: bytes) -> None:
        """Forget a fact altogether."""
        self._db.rows("DELETE FROM facts WHERE seed = ? AND digest = ?", seed_id, digest)

    def remove_facts_at(self, seed_id: bytes, prefix: bytes) -> None:
        """Forget the facts whose place starts with `prefix`."""
        query = "DELETE FROM facts WHERE seed = ? AND place BETWEEN ? AND ?"
        self._db.rows(query, seed_id, prefix, prefix + b"\xff" * 64)

    def keep_newest_at(self, seed_id: bytes, prefix: bytes, most: int) -> None:
        """Forget all but the newest `most` facts whose place starts with `prefix`."""
        self._db.rows(
            """DELETE FROM facts WHERE seed = ?1 AND place BETWEEN ?2 AND ?3 AND position <= (
                SELECT position FROM facts WHERE seed = ?1 AND place BETWEEN ?2 AND ?3
                ORDER BY position DESC LIMIT 1 OFFSET ?4
            )""",
            *(seed_id, prefix, prefix + b"\xff" * 64, most),
        )

    def has_body(self, seed_id: bytes, digest: bytes) -> bool:
        """Whether the node keeps a fact whole, and so passes it on."""
        query = "SELECT 1 FROM facts WHERE seed = ? AND digest = ? AND body IS NOT NULL"
        return bool(self._db.value(query, seed_id, digest))

    def has_fact_at(self, seed_id: bytes, place: bytes) -> bool:
        """Whether the node keeps a fact whole in exactly this place."""
        query = "SELECT 1 FROM facts WHERE seed = ? AND place = ? AND body IS NOT NULL"
        return bool(self._db.value(query, seed_id, place))

    def kind_of(self, seed_id: bytes, digest: bytes) -> Kind | None:
        """The kind of the fact with this digest, if the node has ever taken it."""
        query = "SELECT kind FROM facts WHERE seed = ? AND digest = ?"
        kind: Kind | None = self._db.value(query, seed_id, digest)
        return kind

    def count_facts(self, seed_id: bytes, kind: Kind) -> int:
        """How many facts of a kind the seed has, counting those that have ended."""
        query = "SELECT count(*) FROM facts WHERE seed = ? AND kind = ?"
        return int(self._db.value(query, seed_id, kind))

    def facts(self, record: Record, kinds: Collection[Kind]) -> list[Fact]:
        """A seed's facts of these kinds as they came, so each follows those that it depends on."""
        marks = ",".join("?" * len(kinds))
        query = (
            f"SELECT kind, body FROM facts WHERE seed = ? AND kind IN ({marks}) ORDER BY position"  # noqa: S608
        )
        return opened(record, self._db.rows(query, record.seed_id, *kinds))

    def fact(self, record: Record, digest: bytes) -> Fact | None:
        """The fact with this digest, unless it has ended or is damaged."""
        query = "SELECT kind, body FROM facts WHERE seed = ? AND digest = ?"
        return next(iter(opened(record, self._db.rows(query, record.seed_id, digest))), None)

    def facts_at(self, record: Record, prefix: bytes) -> list[Fact]:
        """A seed's facts whose place starts with `prefix`."""
        query = "SELECT kind, body FROM facts WHERE seed = ? AND place BETWEEN ? AND ?"
        return opened(record, self._db.rows(query, record.seed_id, prefix, prefix + b"\xff" * 64))

    def drop_damaged_facts(self, record: Record) -> bool:
        """Remove the facts that no longer decrypt, and say whether there were any."""
        query = "SELECT digest, kind, body FROM facts WHERE seed = ? AND body IS NOT NULL"
        rows = self._db.rows(query, record.seed_id)
        damaged = [digest for digest, *row in rows if not opened(record, [tuple(row)])]
        for digest in damaged:
            self.remove_fact(record.seed_id, digest)
        return bool(damaged)

    def republish(self, seed_id: bytes) -> None:
        """Move a seed's facts to the end of the feed, for a peer that has just become involved."""
        self._db.rows(
            """INSERT OR REPLACE INTO facts SELECT NULL, seed, place, digest, kind, body
            FROM facts WHERE seed = ? ORDER BY position""",
            seed_id,
        )

    def find(self, tag: bytes, skip: int) -> list[bytes]:
        """The seeds under a tag, oldest first, so a thief of the finder key cannot crowd them out."""
        query = "SELECT id FROM seeds WHERE tag = ? ORDER BY rowid LIMIT ? OFFSET ?"
        return self._db.column(query, tag, MAX_SEEDS_PER_TAG, skip)

    def seed_of_request(self, request: bytes, *, for_member: bool = False) -> bytes | None:
        """The seed of an open request or appointment; for a member, of a finding or an ended one too."""
        if len(request) != 32:
            return None
        query = "SELECT seed FROM wakes WHERE request IN (?, ?)"
        seed_id: bytes | None = self._db.value(query, request, request + _ASIDE * for_member)
        return seed_id

    def open_requests(self, after: bytes, limit: int) -> list[tuple[bytes, bytes]]:
        """A page of (request, seed id), in the order of the requests' digests."""
        query = "SELECT request, seed FROM wakes WHERE request > ? ORDER BY request LIMIT ?"
        rows = self._db.rows(query, after + _ASIDE, limit)
        return [(request[:32], seed_id) for request, seed_id in rows]

    def waking(self) -> list[bytes]:
        """The seeds that have something before the council."""
        return self._db.column("SELECT DISTINCT seed FROM wakes")

    def to_compost(self, odometer: int, limit: int, skip: int) -> list[bytes]:
        """A page of the seeds whose retention has run out by the odometer, the earliest first."""
        query = "SELECT id FROM seeds WHERE compost_at <= ? ORDER BY compost_at LIMIT ? OFFSET ?"
        return self._db.column(query, odometer, limit, skip)

    def to_refresh(self, odometer: int, dealt_before: int) -> list[bytes]:
        """Seeds that are due for new shares, or whose shares are older than `dealt_before`."""
        return self._db.column(
            "SELECT id FROM seeds WHERE refresh_at <= ? "
            "UNION ALL SELECT id FROM seeds WHERE generation_at <= ?",
            *(odometer, dealt_before),
        )

    def holder_sets(self) -> list[str]:
        """The distinct sets of holders. It takes one step through the index for each."""
        found = [""]
        while step := self._db.value("SELECT min(holders) FROM seeds WHERE holders > ?", found[-1]):
            found.append(step)
        return found[1:]

    def held_by(self, holders: str) -> list[bytes]:
        """The seeds of one of the `holder_sets`."""
        return self._db.column("SELECT id FROM seeds WHERE holders = ?", holders)

    def kept_after(self, row: int, limit: int) -> list[tuple[int, bytes]]:
        """A page of (row, seed id), for walking through all kept seeds."""
        query = (
            "SELECT rowid, id FROM seeds WHERE rowid > ? AND standing = ? ORDER BY rowid LIMIT ?"
        )
        return self._db.rows(query, row, STANDING_KEPT, limit)

    def usage(self) -> tuple[int, int]:
        """The number of seeds that are kept, and the bytes of fragments."""
        with self._db.locked():
            [(rows, size)] = self._db.rows("SELECT seeds, bytes FROM usage")
            return rows - self.tombstones(), size

    def tombstones(self) -> int:
        """The number of seeds that were erased or composted."""
        count: int | None = self._db.setting(_TOMBSTONES)
        if count is None:  # the data is older than that setting
            return int(self._db.value("SELECT count(*) FROM seeds WHERE key_slot IS NULL"))
        return count

    def start_counting(self) -> None:
        """Store the number of tombstones, so that it is never counted again."""
        try:
            self._db.set(_TOMBSTONES, self.tombstones())
        except sqlite3.DatabaseError as error:
            if not is_damage(error):  # a damaged node must still start, to raise its alert
                raise

    def _count_tombstone(self, seed_id: bytes, *, is_one: bool) -> None:
        """Call it just before a seed's row changes."""
        query = "SELECT count(*) FROM seeds WHERE id = ? AND key_slot IS NULL"
        if change := is_one - self._db.value(query, seed_id):
            self._db.set(_TOMBSTONES, self.tombstones() + change)

    def charged(self, token: str) -> tuple[int, int]:
        """The seeds and bytes that count against the admission token of this name."""
        seeds, size = (self._db.setting(f"charged:{token}") or b"0 0").split()
        return int(seeds), int(size)

    def charge(self, token: str, seeds: int, size: int) -> None:
        """Add to what counts against a token. Negative amounts give room back."""
        used_seeds, used_bytes = self.charged(token)
        self._db.set(f"charged:{token}", f"{used_seeds + seeds} {used_bytes + size}".encode())

    def counts(self) -> dict[str, int]:
        """Totals for the operator's report and metrics. None at all, if damage hides any."""
        try:
            seeds, size = self.usage()
            held = self._db.value("SELECT count(*) FROM seeds WHERE holders IS NOT NULL")
            requests = self._db.value("SELECT count(*) FROM wakes WHERE length(request) = 32")
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            return {}
        return {"records": seeds, "held": held, "fragment_bytes": size, "open_requests": requests}


def opened(record: Record, rows: Iterable[tuple[Kind, bytes | None]]) -> list[Fact]:
    """Decrypt rows of facts. A damaged one is skipped: the scrub has peers send it again."""
    facts = []
    for kind, body in rows:
        if body is None:
            continue
        try:
            signed = Signed.FromString(record.unwrap(f"stored-fact-{kind}", body))
        except (Corrupt, DecodeError):
            continue
        facts.append(Fact(kind=kind, signed=signed))
    return facts
