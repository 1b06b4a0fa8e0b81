"""The collector's storage: epochs, their raw trails, and the ledger of the ε that each has spent.

Trails are encrypted under the epoch's key, and filed under hashes keyed by it. Closing the epoch
overwrites that key. No row has an address, and the order of rows follows nothing but the hash.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from governance.rules.collective import relays
from governance.rules.network.directory import Network
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt
from seedwire.v1.collective_pb2 import EpochTerms, KeptTrail, Residue
from shardnode.storage.database import Database

_PAGE = 2000  # rows under the node's lock at a time, so that a revocation never waits long


@dataclass(frozen=True, repr=False)
class Epoch:
    terms: EpochTerms
    key: Secret

    @property
    def number(self) -> int:
        return self.terms.number

    @property
    def closes_at(self) -> int:
        return self.terms.opened_at + self.terms.programme.epoch_ms

    def weights(self, topic: str) -> dict[str, int]:
        prefix, capped = f"{topic}/", self.terms.weights.items()
        return {name.removeprefix(prefix): w for name, w in capped if name.startswith(prefix)}

    def mark(self, topic: str, key: bytes) -> bytes:
        """What an anchor's key is filed under. It differs for each topic."""
        return boxes.derive(self.key, "mark", topic.encode(), key, size=16).reveal()


class Ledger:
    def __init__(self, database: Database) -> None:
        self._db = database

    def unclosed(self) -> Epoch | None:
        with self._db.locked():
            for stored in self._db.column("SELECT terms FROM epochs WHERE residue IS NULL"):
                terms = EpochTerms.FromString(stored)
                return Epoch(terms, Secret(self._db.slots.read(terms.key_slot)[:32]))
        return None

    def open(
        self, network: Network, odometer: int, weights: Mapping[str, int], after: int = 0
    ) -> None:
        """`after` is an epoch that this disk does not know of."""
        charter = network.charter.body
        number = max(self._db.value("SELECT coalesce(max(number), 0) FROM epochs"), after) + 1
        slot = self._db.slots.fill(b"epoch", Secret.random().reveal())
        terms = EpochTerms(
            number=number,
            programme=charter.programme,
            epsilon_max=charter.parameters.dp_epsilon_max,
            opened_at=odometer,
            weights=weights,
            key_slot=slot,
            issuers=relays.of(network),
        )
        self._db.rows("INSERT INTO epochs VALUES (?, ?, NULL)", number, terms.SerializeToString())

    def trail(self, epoch: Epoch, topic: str, anchor_key: bytes) -> KeptTrail | None:
        query = "SELECT trail FROM trails WHERE epoch = ? AND topic = ? AND anchor = ?"
        stored = self._db.value(query, epoch.number, topic, epoch.mark(topic, anchor_key))
        return _opened(epoch, topic, stored) if stored else None

    def keep(
        self, epoch: Epoch, topic: str, anchor_key: bytes, trail: KeptTrail, cells: int
    ) -> None:
        # One size for a topic, or the size of a row would show something of its value.
        padded = boxes.pad(trail.SerializeToString(), 320 + 2 * cells)
        self._db.rows(
            "INSERT OR REPLACE INTO trails VALUES (?, ?, ?, ?)",
            *(epoch.number, topic, epoch.mark(topic, anchor_key)),
            boxes.wrap(epoch.key, padded, boxes.context("stored-trail", topic.encode())),
        )

    def trails(self, epoch: Epoch, topic: str) -> Iterator[KeptTrail]:
        """Those that have been neither withdrawn nor damaged."""
        query = """SELECT anchor, trail FROM trails WHERE epoch = ? AND topic = ? AND anchor > ?
            ORDER BY anchor LIMIT ?"""
        after = b""
        while page := self._db.rows(query, epoch.number, topic, after, _PAGE):
            after = page[-1][0]
            for _, stored in page:
                if (trail := _opened(epoch, topic, stored)) and trail.steps:
                    yield trail

    def close(self, epoch: Epoch, residue: Residue) -> bool:
        """Spend the ε, keep the release and destroy the key, all at once and only once.

        Noise that was drawn for a transaction that did not commit has been seen by no one.
        """
        query = "SELECT residue IS NULL FROM epochs WHERE number = ?"
        if not self._db.value(query, epoch.number):
            return False
        for finding in residue.findings:
            self._db.rows(
                "INSERT INTO spent VALUES (?, ?, ?)", epoch.number, finding.topic, finding.epsilon
            )
        if self.spent(epoch.number) > residue.epsilon_max:
            raise Corrupt("the epoch's releases would exceed its privacy budget")
        stored = residue.SerializeToString()
        self._db.rows("UPDATE epochs SET residue = ? WHERE number = ?", stored, epoch.number)
        self._db.slots.free(epoch.terms.key_slot)
        return True

    def spent(self, number: int) -> float:
        return math.fsum(self._db.column("SELECT epsilon FROM spent WHERE epoch = ?", number))

    def sweep(self) -> None:
        """Free the space of rows whose key is gone."""
        closed = self._db.value("SELECT max(number) FROM epochs WHERE residue IS NOT NULL") or 0
        while self._db.delete_some("trails", "epoch, topic, anchor", "epoch <= ?", closed):
            pass

    def residue(self, number: int) -> Residue | None:
        """Of that epoch, or with 0 of the latest that has closed."""
        query = """SELECT residue FROM epochs WHERE residue IS NOT NULL AND ?1 IN (0, number)
            ORDER BY number DESC LIMIT 1"""
        stored = self._db.value(query, min(number, 2**63 - 1))
        return None if stored is None else Residue.FromString(stored)


def _opened(epoch: Epoch, topic: str, stored: bytes) -> KeptTrail | None:
    try:
        padded = boxes.unwrap(epoch.key, stored, boxes.context("stored-trail", topic.encode()))
    except Corrupt:
        return None
    return KeptTrail.FromString(boxes.unpad(padded))
