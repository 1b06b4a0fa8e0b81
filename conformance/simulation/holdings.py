"""P4 to P7 on the disks: every share is where it was promised to be, and nowhere else."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod

from conformance.simulation.disk import MemoryDisk
from conformance.simulation.ledger import Broken, Ledger, Rank, Seed, rank
from seedwire.crypto import boxes
from seedwire.crypto.scalar import ORDER
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.node_pb2 import STANDING_COMPOSTED
from seedwire.v1.statement_pb2 import Erasure
from shardnode.storage import slots
from shardnode.storage.fragments import Fragments
from shardnode.storage.seeds import Record

_SHARE = 64 + boxes.WRAP_OVERHEAD


@dataclass
class Found:
    """What can be read of one seed on one disk."""

    composted: bool = False
    key: bytes = b""
    shares: dict[Rank, bytes] = field(default_factory=dict)
    with_fragment: set[Rank] = field(default_factory=set)
    usable: set[Rank] = field(default_factory=set)
    """The generations for which the node has a certificate, whole or partial."""


def _read(name: str, disk: MemoryDisk, record: Record, stored: bytes) -> Found:
    found = Found(composted=record.standing == STANDING_COMPOSTED)
    if record.key_slot is None:
        return found
    found.key = disk.read(slots.FILE, record.key_slot * slots.SIZE, 32)
    record.key = Secret(found.key)
    with suppress(Corrupt):
        record.holding.ParseFromString(record.unwrap("stored-holding", stored))
    certified = [record.holding.generation, *(each.generation for each in record.holding.partials)]
    found.usable = {rank(each.roster) for each in certified}
    for held in record.holding.shares:
        roster = held.generation.roster
        with suppress(Corrupt):
            wrapped = disk.read(slots.FILE, held.key_slot * slots.SIZE, _SHARE)
            found.shares[rank(roster)] = record.unwrap("stored-share", wrapped)
            for fragment in record.holding.fragments:
                if roster.holders[fragment.slot - 1] == name:
                    Fragments(disk).read(fragment, roster.threshold, 0)
                    found.with_fragment.add(rank(roster))
    return found


def weight(slot: int, slots: Collection[int], at: int) -> int:
    """Lagrange's, of one slot among `slots` in the value at `at`."""
    return prod((other - at) * pow(other - slot, -1, ORDER) for other in slots if other != slot)


def _at_zero(points: dict[int, int]) -> int:
    return sum(y * weight(x, points, 0) for x, y in points.items()) % ORDER


class Holdings:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm = ledger, ledger.storm
        self._looked_at: dict[str, object] = {}
        self.found: dict[str, dict[bytes, Found]] = {}
        self.rotten: set[str] = set()
        self.values: set[bytes] = set()
        """Of every share that has been on any disk."""
        self._keys: defaultdict[tuple[str, bytes], set[bytes]] = defaultdict(set)
        self._points: defaultdict[tuple[bytes, Rank], dict[int, int]] = defaultdict(dict)
        self._secrets: dict[bytes, int] = {}
        self._composted: set[tuple[str, bytes]] = set()

    def check(self) -> None:
        ledger = self._ledger
        for name in self._storm.power:
            self._look(name, self._storm.disks[name])
        for seed in ledger.seeds.values():
            seed.lapsed = seed.lapsed or ledger.may_compost(seed, None)
            for name in self._storm.power:
                if name not in ledger.liars and name not in self.rotten:
                    found = self.found[name].get(seed.id, Found())
                    self._check_kept(name, seed, found)
                    self._check_destroyed(name, seed, found)
            self._check_final(seed)

    def _look(self, name: str, disk: MemoryDisk) -> None:
        rows = disk.query("SELECT id, standing, key_slot, record FROM seeds")
        if self._looked_at.get(name) == (rows, disk.files):
            return
        self._looked_at[name], self.found[name] = (rows, dict(disk.files)), {}
        for seed_id, standing, key_slot, stored in rows:
            record = Record(seed_id, b"", standing, Holding(), None, key_slot)
            found = self.found[name][seed_id] = _read(name, disk, record, stored)
            if found.shares:
                self._keys[name, seed_id].add(found.key)
            for generation, share in found.shares.items():
                self._note_share(name, self._ledger.seeds[seed_id], generation, share[:32])

    def _note_share(self, name: str, seed: Seed, generation: Rank, value: bytes) -> None:
        if generation not in seed.holders:
            return  # stored, and the power failed before anyone signed for it
        points, slot = self._points[seed.id, generation], seed.holders[generation].index(name) + 1
        if slot in points:
            if points[slot] != int.from_bytes(value, "little"):
                raise Broken("P4", f"{name} recovered another share than it had lost")
            return
        if value in self.values:
            raise Broken("P7", f"{name} got a share that an earlier generation had too")
        self.values.add(value)
        points[slot] = int.from_bytes(value, "little")
        if len(points) >= seed.deed.threshold:
            secret = _at_zero(dict(list(points.items())[-seed.deed.threshold :]))
            if self._secrets.setdefault(seed.id, secret) != secret:
                raise Broken("P4", f"generation {generation[0]} shares another secret")

    def _check_kept(self, name: str, seed: Seed, found: Found) -> None:
        word = self._ledger.words[name]
        promised = {each for seed_id, each in word.shares if seed_id == seed.id}
        if not found.composted:
            self._composted.discard((name, seed.id))
        elif (name, seed.id) not in self._composted:
            self._composted.add((name, seed.id))
            self._storm.counts["composts checked"] += 1
            if any(each >= seed.certified for each in promised) and not self._ledger.may_compost(
                seed, name
            ):
                raise Broken("P6", f"{name} composted a seed early")
        if found.composted:
            word.shares -= {(seed.id, each) for each in promised}
            word.receipts -= {each.digest for each in seed.statements}
            word.dropped_below.pop(seed.id, None)
        elif not seed.said(Erasure):
            for generation in promised - found.with_fragment:
                if generation >= seed.certified:
                    what = "fragment" if generation in found.shares else "share"
                    raise Broken("P4", f"{name} lost its {what} of generation {generation[0]}")

    def _check_destroyed(self, name: str, seed: Seed, found: Found) -> None:
        word = self._ledger.words[name]
        if any(each < word.dropped_below.get(seed.id, (0, b"")) for each in found.shares):
            raise Broken("P5", f"{name} holds a share that it said it had dropped")
        if any(each.digest in word.receipts for each in seed.said(Erasure)):
            synced = self._storm.disks[name].durable[slots.FILE]
            if found.shares or any(key in synced for key in self._keys[name, seed.id]):
                raise Broken("P5", f"{name} gave a receipt for an erasure and kept a key")

    def _check_final(self, seed: Seed) -> None:
        """Dishonest nodes are taken to have kept a copy of every share."""
        if all(each.binding_at is None for each in seed.said(Erasure)):
            return
        for generation, holders in seed.holders.items():
            left = [
                name
                for name in holders
                if name in self._ledger.dishonest
                or generation in self.found.get(name, {}).get(seed.id, Found()).shares
            ]
            if len(left) >= seed.deed.threshold:
                raise Broken("P5", f"an erasure was called final, and {left} can still open it")
