"""Rotating the wrapping key, which makes final the erasures that waited for it.

Every step can be cut short, and the next leader goes on from what the database says.
"""

from contextlib import suppress

from seedwire.errors import Corrupt, DeepSeedError
from seedwire.v1.seed_pb2 import Drop
from seedwire.v1.signed_pb2 import KIND_DROP, KIND_RECEIPT
from seedwire.v1.statement_pb2 import Receipt
from shardnode.custody.record import OpenRecord, drop_place, receipt_place
from shardnode.scale.keyring import Keyring
from shardnode.scale.slots import WrappedSlots
from shardnode.state.core import Core

_SLOTS_A_STEP = 1000  # a step holds the node's lock
_SEEDS_A_STEP = 20


class Rotation:
    def __init__(self, core: Core, slots: WrappedSlots, keyring: Keyring) -> None:
        self._core, self._db, self._slots, self._keyring = core, core.db, slots, keyring

    def step(self) -> bool:
        """Returns whether there was work, and so may be more."""
        try:
            busy = self._advance()
        except DeepSeedError as error:
            message = f"erasures are not becoming final: {error}"
            self._core.alerts.condition("key_rotation", message)
            raise
        self._core.alerts.condition("key_rotation", None)
        return busy

    def _advance(self) -> bool:
        if self._db.value("SELECT count(*) FROM wrapping_keys") > 1:
            if not self._rewrap():
                self._destroy_old_keys()
            return True
        return self._confirm() or self._begin()

    def _begin(self) -> bool:
        """A key under which nothing was deleted can stay, so a quiet node rotates without a wait."""
        with self._db.locked():
            is_due = self._slots.rotation_due_ms() <= self._core.now().wall
            if not (is_due and self._db.value("SELECT 1 FROM lingering LIMIT 1")):
                return False
        name, key = self._keyring.make()
        with self._db.writing(essential=True):
            number = self._slots.newest() + 1
            self._slots.keys[number] = key
            self._db.rows(
                "INSERT INTO wrapping_keys VALUES (?, ?, ?)", number, name, self._core.now().wall
            )
        return True

    def _rewrap(self) -> bool:
        slots = self._slots
        with self._db.writing(essential=True):
            key = slots.newest()
            query = "SELECT slot, seed, key, wrapped FROM slots WHERE key < ? ORDER BY key LIMIT ?"
            rows = self._db.rows(query, key, _SLOTS_A_STEP)
            self._db.rows(
                """UPDATE slots SET key = ?, wrapped = fresh.wrapped
                FROM unnest(?::bigint[], ?::bytea[]) AS fresh (slot, wrapped)
                WHERE slots.slot = fresh.slot""",
                key,
                [row[0] for row in rows],
                [slots.wrap(row[0], row[1], key, slots.unwrap(*row)) for row in rows],
            )
        return bool(rows)

    def _destroy_old_keys(self) -> None:
        # Listed first. The transaction then shows that this replica still led after that, so the
        # list has no key of a later leader's, however long this one stalls before it deletes.
        listed = self._keyring.names()
        with self._db.writing(essential=True):
            newest = self._slots.newest()
            name = self._db.value("SELECT name FROM wrapping_keys WHERE number = ?", newest)
            old = self._db.column("SELECT name FROM wrapping_keys WHERE number < ?", newest)
        self._keyring.destroy(sorted({*listed, *old} - {name}))
        with self._db.writing(essential=True):
            self._db.rows("DELETE FROM wrapping_keys WHERE number < ?", newest)
            self._slots.keys = {newest: self._slots.keys[newest]}

    def _confirm(self) -> bool:
        """Sign again, now without `final_ms`, what promised that a key would be destroyed."""
        query = """SELECT seed FROM lingering WHERE key < (SELECT min(number) FROM wrapping_keys)
            ORDER BY key LIMIT ?"""
        with self._db.locked():
            seeds = self._db.column(query, _SEEDS_A_STEP)
            if seeds:
                with self._db.writing(essential=True):
                    for seed_id in seeds:
                        self._db.rows("DELETE FROM lingering WHERE seed = ?", seed_id)
                        with suppress(Corrupt):
                            self._sign_again(OpenRecord(self._core, seed_id))
        return bool(seeds)

    def _sign_again(self, record: OpenRecord) -> None:
        name = self._core.name
        kept = (
            self._core.store.facts(record.found, [KIND_DROP, KIND_RECEIPT]) if record.found else []
        )
        for fact in kept:
            body = (Drop if fact.kind == KIND_DROP else Receipt).FromString(fact.signed.body)
            if body.node == name and body.final_ms:
                body.ClearField("final_ms")
                if isinstance(body, Drop):
                    record.issue(body, drop_place(name))
                else:
                    record.issue(body, receipt_place(body.statement, name))
