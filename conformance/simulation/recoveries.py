"""P5 and P7 in a recovery: a holder gets its own share back, and no one learns any other."""

from collections import defaultdict
from typing import Any

from conformance.simulation.holdings import Found, Holdings, weight
from conformance.simulation.ledger import Broken, Ledger
from conformance.simulation.world import Call
from seedwire.crypto.scalar import ORDER
from seedwire.net import rpc
from seedwire.v1.statement_pb2 import Erasure


def _value(share: bytes) -> int:
    return int.from_bytes(share[:32], "little")


class Recoveries:
    def __init__(self, ledger: Ledger, holdings: Holdings) -> None:
        self._ledger, self._holdings = ledger, holdings
        self._given_to: dict[bytes, tuple[str, bytes]] = {}
        self._received: defaultdict[tuple[str | None, str | None], set[int]] = defaultdict(set)
        """The masks that each node has had from each other."""

    def returned(self, call: Call, response: Any | None) -> None:
        if call.method is rpc.MASK and response is not None:
            self._received[call.caller, call.callee].add(_value(response.mask))

    def answered(self, call: Call, answer: Any) -> None:
        """Take an honest node's answer."""
        if call.method is rpc.MASK:
            if call.caller is None:
                raise Broken("P7", f"{call.callee} gave a mask to a client")
            use = call.caller, call.request.recovery
            if self._given_to.setdefault(answer.mask, use) != use:
                raise Broken("P7", f"{call.callee} gave one mask to two nodes, or for two uses")
        elif call.method is rpc.RECOVER and answer.handover.subshare:
            self._check_part(call, _value(answer.handover.subshare))

    def _check_part(self, call: Call, part: int) -> None:
        ledger, node, request = self._ledger, call.callee, call.request
        seed = ledger.seeds[request.seed_id]
        ledger.storm.counts["parts of recovered shares checked"] += 1
        [(generation, holders)] = [
            (rank, names) for rank, names in seed.holders.items() if rank[1] == request.order
        ]
        others = set(request.helpers).intersection(holders) - {call.caller}
        if call.caller not in holders or len(others) != seed.deed.threshold:
            raise Broken("P7", f"{node} helped other than one holder, or with other than t")
        if any(each.digest in ledger.words[node].receipts for each in seed.said(Erasure)):
            raise Broken("P5", f"{node} helped to recover a share after its receipt for an erasure")
        found = self._holdings.found.get(node, {}).get(seed.id, Found())
        if own := found.shares.get(generation):
            slots = {name: slot for slot, name in enumerate(holders, 1)}
            factor = weight(slots[node], [slots[name] for name in others], slots[call.caller])
            if (part - factor * _value(own)) % ORDER in {0, *self._received[node, call.caller]}:
                raise Broken("P7", f"{node} sent a part that the caller alone can unmask")
