"""P2, P5 and P6 at the door: whenever a node gives up its share, was every gate really open?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import Any

from conformance.simulation.ledger import Broken, Ledger, Named, Seed, Statement
from conformance.simulation.world import Call
from seedwire.errors import DeepSeedError, Refused
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Circle, Plan, Presence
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
        seed, is_early = ledger.seeds[call.request.seed_id], call.request.HasField("early_consent")
        signed = call.request.early_consent if is_early else call.request.consent
        self._storm.counts["releases asked for early"] += is_early
        token = Consent.FromString(signed.body)
        [(generation, holders)] = [
            (rank, names) for rank, names in seed.holders.items() if rank[1] == answer.order
        ]
        self._storm.counts["releases under a partial certificate"] += generation > seed.certified
        signer = ledger.token_signers.get((signed.body, signed.signatures[0].value))
        heirs = self._circle(seed, token, CIRCLE_HEIRS)
        speakers = heirs.keys if heirs else {seed.deed.owner_key}
        if signer not in speakers or token.request not in seed.requests:
            raise Broken("P2", f"{node} released with consent shut: the token is not the owner's")
        for promise, gate in self._shut(node, seed, token, holders):
            raise Broken(promise, f"{node} released with {gate}")
        seed.released_by.add(node)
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
        approving = self._voters(node, token.request, VERDICT_APPROVE)
        attesting = self._voters(node, token.request, VERDICT_ATTEST)
        approvers = [roles for key, roles in ledger.roles.items() if key in approving]
        witnesses = {key for key, roles in ledger.roles.items() if ROLE_CO in roles}
        kin, now = self._circle(seed, token, CIRCLE_KIN), self._storm.time
        if kin and now < kin.at + parameters.delegation_cooldown_ms:
            kin = None
        if heirs := self._circle(seed, token, CIRCLE_HEIRS):
            yield from self._shut_to_heirs(node, seed, heirs, approving)
        if not (kin and len(kin.keys & approving) >= kin.threshold) and not any(
            ROLE_SC in first and ROLE_PC in second and third & {ROLE_CC, ROLE_CO}
            for first, second, third in permutations(approvers, 3)
        ):
            yield "P2", "quorum shut"
        if ledger.held_for(node, token.request) < seed.deed.time_lock_ms:
            yield "P6", "time_lock shut"
        if not attesting & (witnesses | (kin.keys if kin else set())):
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

    def _circle(self, seed: Seed, token: Consent, circle: Circle) -> Named | None:
        """The people on whom the token's request relies, if an owner did name just those."""
        request = seed.requests.get(token.request)
        if request is None or request.circle != circle:
            return None
        keys = {person.signing_key for person in Plan.FromString(request.plan.value).people}
        return next((n for n in self._ledger.circles if (n.circle, n.keys) == (circle, keys)), None)

    def _shut_to_heirs(
        self, node: str, seed: Seed, heirs: Named, approving: set[bytes]
    ) -> Iterator[tuple[str, str]]:
        if len(heirs.keys & approving) < heirs.threshold:
            yield "P2", "consent shut: too few heirs have joined"
        signs = (s for s in seed.said(Presence) if self._ledger.binds(s, node))
        alive_at = max([seed.sealed_at, *(each.signed_at for each in signs)])
        if self._storm.time < alive_at + heirs.inactivity + seed.deed.time_lock_ms:
            yield "P6", "time_lock shut: the owner has not been silent for long enough"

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

    def _voters(self, node: str, request: bytes, verdict: Verdict) -> set[bytes]:
        """The key of each person whose vote could stand. The node may have had any vote signed."""
        ledger, votes = self._ledger, self._ledger.votes[request]
        taken_back = [
            vote
            for digest, vote in votes.items()
            if vote.verdict == VERDICT_DECLINE and digest in ledger.words[node].votes
        ]
        life = ledger.parameters.attestation_ttl_ms if verdict == VERDICT_ATTEST else 2**63
        return {
            vote.voter_key
            for vote in votes.values()
            if vote.verdict == verdict
            and self._is_timely(node, vote.issued_ms, min(vote.expires_ms, vote.issued_ms + life))
            and all(
                d.voter_key != vote.voter_key or d.issued_ms < vote.issued_ms for d in taken_back
            )
        }

    def _obstacles(self, seed: Seed, token: Consent) -> Iterator[Statement]:
        """The statements that forbid this release, at any node that knows them."""
        now, listed = self._storm.time, seed.requests[token.request].supersedes
        yield from seed.said(Erasure)
        guards, retired = {seed.deed.guard_key}, set()
        for each in seed.statements:
            if isinstance(each.body, Retirement):
                if now >= each.signed_at + seed.deed.time_lock_ms:
                    retired = guards - {each.body.guard_key}
                guards.add(each.body.guard_key)
        for each in seed.statements:
            if each.signer in retired:
                continue
            if isinstance(each.body, Revocation) and each.digest not in listed:
                yield each
            if (
                isinstance(each.body, Hold)
                and now < each.signed_at + self._ledger.parameters.harm_hold_ms
            ):
                yield each
