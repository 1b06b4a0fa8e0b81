"""The council, which may be careless or hostile: it signs anything, for whichever nodes it likes."""

from collections.abc import Iterable
from contextlib import suppress

from conformance.simulation.ledger import Ledger, Seed
from conformance.simulation.world import Call
from seedwire.durations import DAY
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1.node_pb2 import CastRequest
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    Verdict,
    Vote,
)

_NEEDED = [
    ("cc", VERDICT_APPROVE),
    ("sc", VERDICT_APPROVE),
    ("pc", VERDICT_APPROVE),
    ("co", VERDICT_ATTEST),
]


class Council:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm, self._random = ledger, ledger.storm, ledger.storm.random

    def addressees(self, seed: Seed) -> Iterable[str]:
        return seed.holders[seed.certified]

    def cast(self, seed: Seed, request: bytes, member: str, verdict: Verdict) -> None:
        storm, key = self._storm, self._storm.council[member].signing
        now = storm.clock.wall()
        vote = Vote(
            subject=request,
            voter_key=key.public,
            verdict=verdict,
            issued_ms=now,
            expires_ms=now + 30 * DAY,
        )
        message = CastRequest(vote=key.sign(vote, storm.network.id))
        for name in self.addressees(seed):
            with suppress(DeepSeedError):
                storm.route(Call(None, name, rpc.CAST, message))

    def approve(self, seed: Seed, request: bytes) -> None:
        for member, verdict in _NEEDED:
            self.cast(seed, request, member, verdict)

    def approve_appointment(self, seed: Seed, appointment: bytes) -> None:
        for member, verdict in _NEEDED:
            if verdict == VERDICT_APPROVE:
                self.cast(seed, appointment, member, verdict)

    def approve_carelessly(self, seed: Seed) -> None:
        """Now and then one vote is missing, or comes from the wrong seat."""
        votes = list(_NEEDED)
        if self._random.random() < 0.3:
            _, verdict = votes.pop(self._random.randrange(len(votes)))
            votes.append(("cc", verdict))
        elif "crony" in self._storm.council and self._random.random() < 0.5:
            votes = [("crony", VERDICT_APPROVE), ("crony", VERDICT_ATTEST)]
        for request in list(seed.requests)[-1:]:
            for member, verdict in votes:
                self.cast(seed, request, member, verdict)

    def decline(self, seed: Seed) -> None:
        for request in list(seed.requests)[-1:]:
            self.cast(seed, request, self._random.choice(_NEEDED)[0], VERDICT_DECLINE)

    def lift(self, seed: Seed) -> None:
        """The Ombud takes back their findings. Nodes hear that only while a request is open."""
        for digest in sorted(self._ledger.findings(seed)):
            self.cast(seed, digest, "co", VERDICT_LIFT)
