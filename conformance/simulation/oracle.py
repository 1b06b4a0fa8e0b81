"""The oracle: it watches every call and every disk, and raises Broken when a promise fails."""

import hashlib
from collections import defaultdict
from typing import Any

from conformance.simulation.holdings import Holdings
from conformance.simulation.ledger import Broken, Ledger, facts_in
from conformance.simulation.recoveries import Recoveries
from conformance.simulation.releases import Releases
from conformance.simulation.world import Call
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1.signed_pb2 import KIND_ERASURE, KIND_HOLD, KIND_RECEIPT, KIND_REVOCATION
from seedwire.v1.statement_pb2 import Erasure, Hold, Receipt, Retirement, Revocation

_PROTECTIVE = {KIND_HOLD: Hold, KIND_REVOCATION: Revocation, KIND_ERASURE: Erasure}


class Oracle:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.holdings, self._releases = ledger, Holdings(ledger), Releases(ledger)
        self._recoveries = Recoveries(ledger, self.holdings)
        self.transcript = hashlib.sha256()
        """Of every answer, byte for byte. Two runs that agree on it were the same run."""
        self._subshares: defaultdict[tuple[str, bytes], dict[str, bytes]] = defaultdict(dict)
        self._disk_errors = 0

    def booted(self, name: str) -> None:
        self.ledger.booted(name)

    def arriving(self, call: Call) -> None:
        self.ledger.arriving(call)
        self._disk_errors = self.ledger.storm.power[call.callee].errors

    def returned(self, call: Call, response: Any | None) -> None:
        self.ledger.returned(call, response)
        self._recoveries.returned(call, response)

    def answered(self, call: Call, answer: Any) -> None:
        failed = isinstance(answer, DeepSeedError)
        said = answer.code.encode() if failed else answer.SerializeToString(deterministic=True)
        self.transcript.update(call.callee.encode() + said)
        self._releases.answered(call, answer)
        self.ledger.answered(call, answer)
        if call.callee in self.ledger.liars:
            return
        if call.method is rpc.SUBMIT:
            self._check_obeyed(call, answer)
        if not failed:
            self._recoveries.answered(call, answer)
        if call.method is rpc.HANDOVER and not failed:
            self._check_subshare(call, answer.subshare)
        if call.method is not rpc.HEARTBEAT and any(v in said for v in self.holdings.values):
            raise Broken("P7", f"{call.callee} sent a share in the clear, in {call.method.name}")

    def _check_obeyed(self, call: Call, answer: Any) -> None:
        """Whatever the mode, the clocks or the free space, a holder takes a hold, revoke or erase."""
        ledger, node, fact = self.ledger, call.callee, call.request.fact
        seed = ledger.seeds[call.request.seed_id]
        if (
            fact.kind not in _PROTECTIVE
            or node in self.holdings.rotten
            or ledger.storm.power[node].errors != self._disk_errors
            or (seed.id, seed.certified) not in ledger.words[node].shares
        ):
            return
        if fact.kind != KIND_ERASURE and (
            seed.said(Erasure)
            or seed.said(Retirement)
            or ledger.may_compost(seed, None)
            or seed.lapsed
        ):
            return
        digest = ledger.digest(_PROTECTIVE[fact.kind], fact.signed.body)
        facts = [] if isinstance(answer, DeepSeedError) else facts_in(call, answer)
        receipts = [Receipt.FromString(f.signed.body) for f in facts if f.kind == KIND_RECEIPT]
        ledger.storm.counts["holds, revocations and erasures checked"] += 1
        if not any((each.node, each.statement) == (node, digest) for each in receipts):
            raise Broken("P5", f"{node} gave no receipt for a {_PROTECTIVE[fact.kind].__name__}")

    def _check_subshare(self, call: Call, subshare: bytes) -> None:
        """One point of a dealer's polynomial for each node, so fewer than t learn nothing of it."""
        given = self._subshares[call.callee, call.request.order]
        self.ledger.storm.counts["sub-shares checked"] += 1
        if call.caller is None:
            raise Broken("P7", f"{call.callee} gave a sub-share to a client")
        given[call.caller] = subshare
        if len(set(given.values())) != len(given):
            raise Broken("P7", f"{call.callee} gave one sub-share to two nodes")
