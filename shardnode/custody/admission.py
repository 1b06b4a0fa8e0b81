"""Holding each admission token to its quota, so that one host cannot take the room of the rest.

A seed counts against the token that delivered it here, until it is erased or composted.
"""

from collections import Counter

from governance.rules.network import admissions
from seedwire.crypto import signing
from seedwire.durations import DAY
from seedwire.errors import Refused, Unavailable
from seedwire.limits import MIB, SPARE_RECORDS_A_DAY
from seedwire.v1.charter_pb2 import Admission
from shardnode.state.core import Core

_NEARLY = 0.9


class Tokens:
    """The checks on the token that comes with a delivery, or with the erasure of an unknown seed."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._day = 0
        self._records_today: Counter[bytes] = Counter()

    def admit(self, token: bytes) -> Admission:
        """The active charter's entry for a token. Raises `Refused` if it has none."""
        network = self._core.network
        if entry := admissions.find(network.charter.body, token):
            return entry
        if network.has_issued(token):
            raise Refused("the council has revoked this admission token", ["admission"])
        raise Refused("storing needs an admission token of the network", ["admission"])

    def check_room(self, entry: Admission, *, seeds: int = 0, size: int = 0) -> None:
        """Raise unless so many more seeds and bytes fit in a token's quota."""
        used_seeds, used_bytes = self._core.store.charged(entry.name)
        if 0 < entry.seeds < used_seeds + seeds or 0 < entry.mib * MIB < used_bytes + size:
            raise Unavailable(
                "the admission token's quota is used up: erase seeds, or ask the council for more"
            )

    def count_record(self, token: bytes) -> None:
        """Count a new record against a token's day. Call it under the node's lock.

        A tombstone uses no quota but stays for good, so this bounds how fast a token makes them.
        A revoked token keeps a small allowance, to erase the seeds that it never delivered.
        """
        core, digest = self._core, signing.sha256(token)
        if (day := core.now().odometer // DAY) != self._day:
            self._day, self._records_today = day, Counter()
        entry = admissions.find(core.network.charter.body, token)
        quota = (entry.seeds or core.quota.seeds) if entry else 0
        if self._records_today[digest] >= quota + SPARE_RECORDS_A_DAY:
            raise Unavailable("the admission token has made too many records today: try tomorrow")
        self._records_today[digest] += 1

    def watch(self) -> None:
        """Alert the council or the operator while they can still raise a quota in time."""
        core, crowded = self._core, []
        for name, entry in admissions.listed(core.network.charter.body).items():
            if entry.seeds or entry.mib:
                used = zip(core.store.charged(name), (entry.seeds, entry.mib * MIB), strict=True)
                if any(0 < _NEARLY * most <= amount for amount, most in used):
                    crowded.append(name)
        message = f"nine tenths of the quota are used by the admission token {', '.join(crowded)}"
        core.alerts.condition("token_quota", message if crowded else None)
        if core.db.is_damaged:  # its counts may be unreadable, and the node's other work must go on
            return
        limits = {"max_seeds": core.quota.seeds, "max_gib": core.quota.fragment_bytes}
        own = zip(limits.items(), core.store.usage(), strict=True)
        keys = [key for (key, most), amount in own if 0 < _NEARLY * most <= amount]
        message = f"nine tenths of {' and '.join(keys)} are used: raise it, to take new seeds"
        core.alerts.condition("node_quota", message if keys else None)
