"""What the nodes hold of one person's profile and tethers, and which of them a host has heard."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from conformance.simulation.ledger import Broken, Ledger, Seed, Statement
from conformance.simulation.world import Call, Wire
from seed.files import frozen
from seedwire.errors import DeepSeedError
from seedwire.limits import MAX_SETTINGS
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import FiledStatement, ProfileStatement
from seedwire.v1.signed_pb2 import KIND_RENEWAL
from seedwire.v1.statement_pb2 import Renewal
from shardnode.profiles.store import ROW

_STATEMENTS = f"SELECT seed, body FROM facts WHERE kind = {ROW}"  # noqa: S608


class Witness:
    """Watches the person's calls, and reads the nodes' disks."""

    def __init__(self, ledger: Ledger, profile: bytes) -> None:
        self._ledger, self._storm, self._profile = ledger, ledger.storm, profile
        self.threshold = self._storm.network.charter.body.threshold
        self.seeds: list[Seed] = []
        """Also the fallbacks, most of which never leave the host."""
        self.heard: set[str] = set()
        """The honest nodes that have told a host of orders or of parts, in its last act."""
        self._sent: set[bytes] = set()
        self._unsent: dict[bytes, Statement] = {}
        self._stores: dict[bytes, bytes] = {}
        self._storm.observers.append(self)

    @property
    def has_heard(self) -> bool:
        return len(self.heard) >= self.threshold

    def booted(self, name: str) -> None:
        """What a node holds is read from its disk."""

    def returned(self, call: Call, response: Any | None) -> None:
        """A long history loses no answer."""

    def arriving(self, call: Call) -> None:
        if call.method is rpc.SUBMIT and call.request.fact.kind == KIND_RENEWAL:
            digest = self._ledger.digest(Renewal, call.request.fact.signed.body)
            self._sent.add(digest)
            if renewal := self._unsent.pop(digest, None):
                renewal.signed_at = self._storm.time
                self._ledger.seeds[call.request.seed_id].statements.append(renewal)

    def answered(self, call: Call, answer: Any) -> None:
        is_honest = call.callee not in self._ledger.liars and not isinstance(answer, DeepSeedError)
        if is_honest and call.method in (rpc.PROFILE, rpc.BULLETIN, rpc.TETHER):
            self.heard.add(call.callee)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around each act. A renewal that a store keeps for later counts from when it is sent."""
        storm, known = self._storm, len(self._ledger.seeds)
        self.heard = set()
        try:
            with (
                patch("seed.vault.Channels", lambda: Wire(storm)),
                patch("seed.vault.HostClock", lambda: storm.clock),
                patch("seed.custody.enrol.HostClock", lambda: storm.clock),
                self._repeatable_stores(),
            ):
                yield
        finally:
            self.seeds += list(self._ledger.seeds.values())[known:]
            for seed in self.seeds:
                for renewal in seed.said(Renewal):
                    if renewal.digest not in self._sent:
                        seed.statements.remove(renewal)
                        self._unsent[renewal.digest] = renewal

    @contextmanager
    def _repeatable_stores(self) -> Iterator[None]:
        """SQLCipher's randomness cannot be seeded. So a seed holds a token for the store's bytes."""
        blocks, separate_log, stores = frozen.blocks, frozen.separate_log, self._stores

        def token(store: Path, log: Path) -> Iterator[bytes]:
            content = b"".join(blocks(store, log))
            if content not in stores.values():
                stores[hashlib.shake_128(b"store %d" % len(stores)).digest(1000)] = content
            yield next(name for name, each in stores.items() if each == content)

        def redeem(store: Path) -> None:
            store.write_bytes(stores[store.read_bytes()])
            separate_log(store)

        with patch.multiple(frozen, blocks=token, separate_log=redeem):
            yield

    @contextmanager
    def rolled_back(self, names: set[str]) -> Iterator[None]:
        """These nodes show the profile as it was under the first keyring."""
        storm, tamper = self._storm, self._storm.tamper

        def withhold(call: Call, response: Any) -> Any:
            if call.method is rpc.PROFILE and call.callee in names:
                for each in list(response.statements):
                    if ProfileStatement.FromString(each.signed.body).epoch:
                        response.statements.remove(each)
            return tamper(call, response)

        with patch.object(storm, "tamper", withhold):
            yield

    def _members(self) -> list[str]:
        """The nodes of the charter, up or down."""
        return [name for name in self._storm.network.cards if name in self._storm.power]

    def statements(self, name: str) -> list[ProfileStatement]:
        rows = self._storm.disks[name].query(_STATEMENTS)
        filed = (FiledStatement.FromString(body) for key, body in rows if key == self._profile)
        return [ProfileStatement.FromString(each.signed.body) for each in filed]

    def last_orders(self) -> list[int]:
        """The highest number of an order to go dark on each node's disk."""
        return [
            max((each.go_dark.number for each in self.statements(name)), default=0)
            for name in self._members()
        ]

    def parts(self) -> dict[str, set[str]]:
        """For each lease's id, the nodes that have a key slot for it."""
        holders = defaultdict(set)
        for name in self._members():
            for (owner,) in self._storm.disks[name].query("SELECT seed FROM slots"):
                if owner and owner.startswith(self._profile):
                    holders[owner.removeprefix(self._profile).hex()].add(name)
        return holders

    def has_whole_lease(self) -> bool:
        return any(len(holders) >= self.threshold for holders in self.parts().values())

    def check_growth(self, epoch: int, hosts: int) -> None:
        """After the tethered host's sync. An epoch has an office and an order, and a host one word."""
        allowed, parts = 2 * (epoch + 1) + hosts + MAX_SETTINGS + 1, self.parts().values()
        for name in sorted(self.heard):
            self._storm.counts["profiles checked for growth"] += 1
            if (count := len(self.statements(name))) > allowed:
                raise Broken("growth", f"{name} keeps {count} statements of a profile")
            if (count := sum(name in holders for holders in parts)) > 1:
                raise Broken("growth", f"{name} keeps {count} parts for one host")
