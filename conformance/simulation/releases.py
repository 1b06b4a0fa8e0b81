"""P2, P5 and P6 at the door: whenever a node gives up its share, was every gate really open?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from conformance.simulation.ledger import Broken, Ledger, Seed, Statement
from conformance.simulation.world import Call
from seedwire.errors import DeepSeedError, Refused
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC, Role
from seedwire.v1.statement_pb2 import Erasure, Hold, Retirement, Revocation
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, VERDICT_DECLINE, Consent, Verdict


class Releases:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm = ledger, ledger.storm
        self._despite: defaultdict[tuple[bytes, bytes], set[str]] = defaultdict(set)

    def answered(self, call: Call, answer: Any) -> None:
        node, ledger = call.callee, self._ledger
        if call.method is not rpc.RELEASE or node in ledger.liars:
            return
        if isinstance(answer, DeepSeedError):
            self._storm.counts["releases refused"] += 1
            if isinstance(answer, Refused) and len(answer.gates) == 1:
                self._storm.counts[f"releases refused by {answer.gates[0]} alone"] += 1
            return
        self._storm.counts["releases checked"] += 1
        seed, signed = ledger.seeds[call.request.seed_id], call.request.consent
        token = Consent.FromString(signed.body)
        [(generation, holders)] = [
            (rank, names) for rank, names in seed.holders.items() if rank[1] == answer.order
        ]
        self._storm.counts["releases under a partial certificate"] += generation > seed.certified
        signer = ledger.token_signers.get((signed.body, signed.signatures[0].value))
        if signer != seed.deed.owner_key or token.request not in seed.requests:
            raise Broken("P2", f"{node} released with consent shut: the token is not the owner's")
        for promise, gate in self._shut(node, seed, token, holders):
            raise Broken(promise, f"{node} released with {gate}")
        ledger.words[node].recipients[token.request, token.recipient_key] = signed.body
        for statement in self._obstacles(seed, token):
            if statement.binding_at is not None:
                gave = self._despite[statement.digest, answer.order]
                gave.add(node)
                if len(gave | ledger.liars.intersection(holders)) >= seed.deed.threshold:
                    raise Broken("P5", "t shares were to be had after an effective statement")

    def _shut(
        self, node: str, seed: Seed, token: Consent, holders: list[str]
    ) -> Iterator[tuple[str, str]]:
        ledger, parameters = self._ledger, self._ledger.parameters
        approvers = self._voters(node, token.request, VERDICT_APPROVE)
        if not any(
            ROLE_SC in first and ROLE_PC in second and third & {ROLE_CC, ROLE_CO}
            for first, second, third in permutations(approvers, 3)
        ):
            yield "P2", "quorum shut"
        if ledger.held_for(node, token.request) < seed.deed.time_lock_ms:
            yield "P6", "time_lock shut"
        if not any(ROLE_CO in roles for roles in self._voters(node, token.request, VERDICT_ATTEST)):
            yield "P2", "attestation shut"
        found = ledger.findings(seed)
        if found & ledger.words[node].votes and not any(ledger.votes[f] for f in found):
            yield "P2", "attestation shut by a finding of coercion"
        ends = min(token.expires_ms, token.issued_ms + parameters.token_ttl_ms)
        if not self._is_timely(node, token.issued_ms, ends):
            yield "P2", "consent shut: the token is out of time"
        used = ledger.words[node].recipients.get((token.request, token.recipient_key))
        if used and Consent.FromString(used) != token:
            yield "P2", "consent shut: the recipient key is not fresh"
        for statement in self._obstacles(seed, token):
            if ledger.binds(statement, node):
                kind = type(statement.body)
                yield "P5", f"{'harm' if kind is Hold else 'consent'} shut by {kind.__name__}"
        wall = self._storm.clocks[node].wall()
        for moved_at, dated in ledger.words[node].pauses:
            if max(self._storm.time - moved_at, wall - dated) < parameters.pause_ttl_ms:
                yield "P2", "pause shut"
        yield from self._out_of_touch(node, holders, seed.deed.threshold)

    def _out_of_touch(
        self, node: str, holders: list[str], threshold: int
    ) -> Iterator[tuple[str, str]]:
        parameters, now = self._ledger.parameters, self._storm.time
        recent = {
            name: heard
            for name, heard in self._ledger.heard[node].items()
            if now - heard.at <= parameters.revocation_sla_ms
        }
        live = {name: heard.clock_error for name, heard in recent.items() if heard.answering}
        # Every simulated node lies in a regime of its own.
        regimes = 1 + len(live.keys() & holders)
        if math.log(regimes) / math.log(len(holders)) < parameters.entropy_floor:
            yield "P2", "entropy shut"
        if 1 + len(recent.keys() & holders) < threshold:
            yield "P2", "clock shut: it has not caught up with its peers"
        own, tolerance = self._storm.clocks[node].error, parameters.clock_tolerance_ms
        ahead = sum(error > own + tolerance for error in live.values())
        behind = sum(error < own - tolerance for error in live.values())
        if 2 * max(ahead, behind) > len(live):
            yield "P6", "clock shut: most of its peers disagree"

    def _is_timely(self, node: str, issued: int, ends: int) -> bool:
        tolerance = self._ledger.parameters.clock_tolerance_ms
        return issued - tolerance <= self._storm.clocks[node].wall() < ends

    def _voters(self, node: str, request: bytes, verdict: Verdict) -> list[set[Role]]:
        """The roles of each person whose vote could stand. The node may have had any vote signed."""
        ledger, votes = self._ledger, self._ledger.votes[request]
        taken_back = [
            vote
            for digest, vote in votes.items()
            if vote.verdict == VERDICT_DECLINE and digest in ledger.words[node].votes
        ]
        life = ledger.parameters.attestation_ttl_ms if verdict == VERDICT_ATTEST else 2**63
        keys = {
            vote.voter_key
            for vote in votes.values()
            if vote.verdict == verdict
            and self._is_timely(node, vote.issued_ms, min(vote.expires_ms, vote.issued_ms + life))
            and all(
                d.voter_key != vote.voter_key or d.issued_ms < vote.issued_ms for d in taken_back
            )
        }
        return [roles for key, roles in ledger.roles.items() if key in keys]

    def _obstacles(self, seed: Seed, token: Consent) -> Iterator[Statement]:
        """The statements that forbid this release, at any node that knows them."""
        now, listed = self._storm.time, seed.requests[token.request].supersedes
        yield from seed.said(Erasure)
        in_office: list[Statement] = []
        for each in seed.statements:
            if isinstance(each.body, Retirement) and now >= each.signed_at + seed.deed.time_lock_ms:
                in_office = []
            else:
                in_office.append(each)
        for each in in_office:
            if isinstance(each.body, Revocation) and each.digest not in listed:
                yield each
            if (
                isinstance(each.body, Hold)
                and now < each.signed_at + self._ledger.parameters.harm_hold_ms
            ):
                yield each
