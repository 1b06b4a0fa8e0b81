"""Key slots as rows. A row cannot be overwritten for good, so each is wrapped under a key that can."""

import secrets

from seedwire.clock import Clock
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt
from shardnode.scale.keyring import Keyring
from shardnode.scale.session import Session
from shardnode.storage.slots import SIZE


def open_slot(key: Secret, slot: int, seed_id: bytes, wrapped: bytes) -> bytes:
    return boxes.unwrap(key, wrapped, _context(slot, seed_id))


def _context(slot: int, seed_id: bytes) -> bytes:
    return boxes.context("stored-slot", slot.to_bytes(8, "big"), seed_id)


class WrappedSlots:
    def __init__(self, session: Session, keyring: Keyring, clock: Clock, every_ms: int) -> None:
        self._db, self._keyring, self._clock, self._every_ms = session, keyring, clock, every_ms
        self._freed: list[int] = []
        self.keys: dict[int, Secret] = {}
        """By number. A leader has all that it needs here, so statements work while S3 is down."""
        in_use = """SELECT number FROM wrapping_keys WHERE EXISTS (SELECT FROM slots WHERE key = number)
            OR number = (SELECT max(number) FROM wrapping_keys)"""
        for (number,) in session.execute(in_use):
            self._key(number)

    def _key(self, number: int) -> Secret:
        if number not in self.keys:
            name = self._db.value("SELECT name FROM wrapping_keys WHERE number = ?", number)
            if name is None:
                raise Corrupt("a slot names a wrapping key that is gone")
            self.keys[number] = self._keyring.fetch(name)
        return self.keys[number]

    def newest(self) -> int:
        return int(self._db.value("SELECT max(number) FROM wrapping_keys"))

    def wrap(self, slot: int, seed_id: bytes, key: int, data: bytes) -> bytes:
        return boxes.wrap(self._key(key), data.ljust(SIZE, b"\0"), _context(slot, seed_id))

    def unwrap(self, slot: int, seed_id: bytes, key: int, wrapped: bytes) -> bytes:
        """A damaged slot gives noise, as one in a file would, and the scrub takes it from there."""
        try:
            return open_slot(self._key(key), slot, seed_id, wrapped)
        except Corrupt:
            return secrets.token_bytes(SIZE)

    def read(self, slot: int) -> bytes:
        rows = self._db.execute("SELECT seed, key, wrapped FROM slots WHERE slot = ?", [slot])
        return self.unwrap(slot, *rows[0]) if rows else secrets.token_bytes(SIZE)

    def fill(self, seed_id: bytes, data: bytes) -> int:
        [(slot, key)] = self._db.execute(
            """SELECT coalesce(max(slot) + 1, 0), (SELECT max(number) FROM wrapping_keys)
            FROM slots"""
        )
        wrapped = self.wrap(slot, seed_id, key, data)
        self._db.execute("INSERT INTO slots VALUES (?, ?, ?, ?)", [slot, seed_id, key, wrapped])
        return int(slot)

    def free(self, slot: int) -> None:
        if seed_id := self._db.value("SELECT seed FROM slots WHERE slot = ?", slot):
            self._freed.append(slot)
            self._linger(seed_id)

    def free_all(self, seed_id: bytes) -> None:
        rows = self._db.execute("SELECT slot FROM slots WHERE seed = ?", [seed_id])
        self._freed += [slot for (slot,) in rows]
        self._linger(seed_id)  # even with no slot: the log also holds what was rolled back

    def _linger(self, seed_id: bytes) -> None:
        self._db.execute(
            "INSERT INTO lingering VALUES (?1, ?2) ON CONFLICT (seed) DO UPDATE SET key = ?2",
            [seed_id, self.newest()],
        )

    def rotation_due_ms(self) -> int:
        """Now, if the clock has gone back: to rotate early costs only work."""
        made_ms: int = self._db.value(
            "SELECT made_ms FROM wrapping_keys ORDER BY number DESC LIMIT 1"
        )
        now = self._clock.wall()
        return now if now < made_ms else max(made_ms + self._every_ms, now)

    def final_ms(self, seed_id: bytes) -> int:
        key = self._db.value("SELECT key FROM lingering WHERE seed = ?", seed_id)
        if key is None:
            return 0
        return max(self.rotation_due_ms() if key == self.newest() else self._clock.wall(), 1)

    def before_commit(self) -> None:
        if self._freed:
            self._db.execute("DELETE FROM slots WHERE slot = ANY(?::bigint[])", [self._freed])

    def after_commit(self) -> None:
        self._freed = []

    def after_rollback(self) -> None:
        self._freed = []

    def finish_wiping(self) -> None:
        """That is the rotation's work, and receipts say so."""
