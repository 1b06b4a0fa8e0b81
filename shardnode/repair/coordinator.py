"""The coordinator's part in a move: write the order, and gather dealings and ready signatures.

It sees only commitments and signatures, so no one needs to trust it.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress

from governance.rules.network import placement
from governance.rules.seeds import generations
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, DeepSeedError
from seedwire.limits import KIB
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1.peer_pb2 import DealRequest, InstallRequest
from seedwire.v1.seed_pb2 import Dealing, Generation, Order
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact, Signed
from shardnode.custody import apply
from shardnode.custody.record import open_record
from shardnode.repair.policy import MovePolicy
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_SLOWEST_LINK = 256 * KIB  # bytes a second, for the time that a new holder gets to rebuild


def _shuffled(names: Sequence[str]) -> list[str]:
    """In an order that varies, so that a retry takes other nodes and the load spreads."""
    salt = secrets.token_bytes(8)
    return sorted(names, key=lambda name: signing.sha256(salt + name.encode()))


class Coordinator:
    def __init__(self, core: Core, policy: MovePolicy) -> None:
        self._core, self._policy = core, policy

    def plan(self, record: Record) -> list[str] | None:
        """The next holders, slot by slot, or None if no move could finish now."""
        core, policy = self._core, self._policy
        roster, charter, live = record.holding.generation.roster, core.network.charter, core.live()
        leaving = policy.replaceable(record)
        staying = [name for name in roster.holders if name not in leaving]
        if (
            not live.issuperset(staying)
            or len(live.intersection(roster.holders)) < roster.threshold
        ):
            return None
        if not leaving:
            return staying
        spares = _shuffled(sorted((policy.eligible(record.holding) & live) - set(roster.holders)))
        spares.sort(key=lambda name: policy.has_withheld(record.seed_id, name))
        for floor in (core.parameters.entropy_floor, 0):  # failing that, at least a better spread
            chosen = placement.choose(
                charter.listed(spares),
                roster.threshold,
                len(roster.holders),
                floor,
                keep=charter.listed(staying),
            )
            if chosen:
                joining = (node.name for node in chosen[len(staying) :])
                return [next(joining) if name in leaving else name for name in roster.holders]
        return None

    def move(self, stored: Record, holders: Sequence[str]) -> bool:
        """Try once. Returns whether the next generation was certified."""
        core, parent = self._core, stored.holding.generation
        body = Order(
            seed_id=stored.seed_id,
            deed=parent.deed,
            parent=parent.roster,
            holders=holders,
            coordinator=core.name,
            nonce=secrets.token_bytes(16),
        )
        order = generations.verify_order(core.sign(body), core.network)
        dealings = self._gather_dealings(order, parent)
        if len(dealings) < parent.roster.threshold:
            return False
        generation = generations.successor(order, parent, [dealing for _, dealing in dealings])
        request = InstallRequest(order=order.signed, dealings=[signed for signed, _ in dealings])
        certificate = self._gather_ready(stored, request, generation)
        if certificate is None:
            return False
        with open_record(core, stored.seed_id, essential=True) as record:
            apply.take(record, Fact(kind=KIND_GENERATION, signed=certificate))
        return True

    def _gather_dealings(
        self, order: Verified[Order], parent: Generation
    ) -> list[tuple[Signed, Dealing]]:
        core, live = self._core, self._core.live()
        candidates = _shuffled([name for name in parent.roster.holders if name in live])
        request, dealings = DealRequest(order=order.signed), list[tuple[Signed, Dealing]]()
        while 0 < (missing := parent.roster.threshold - len(dealings)) <= len(candidates):
            asked, candidates = candidates[:missing], candidates[missing:]
            for name, call in {n: core.call(n, rpc.DEAL, request) for n in asked}.items():
                with suppress(DeepSeedError):
                    signed = call.result().dealing
                    dealing = generations.verify_dealing(signed, order, parent, core.network)
                    if dealing.node != name:
                        raise Corrupt("a dealer answered with another's dealing")
                    dealings.append((signed, dealing))
        return dealings

    def _gather_ready(
        self, record: Record, request: InstallRequest, generation: Generation
    ) -> Signed | None:
        core, holders = self._core, generation.roster.holders
        size = max((fragment.padded_size for fragment in record.holding.fragments), default=None)
        timeout = None if size is None else rpc.HANDOVER.timeout + size / _SLOWEST_LINK
        calls = {name: core.call(name, rpc.INSTALL, request, timeout) for name in holders}
        answers = Gatherer().gather(calls, enough=lambda _: False).good
        certificate = Signed(body=generation.SerializeToString(deterministic=True))
        for name in holders:
            key = core.network.nodes_ever[name].signing_key
            offered = answers[name].ready.signatures[:1] if name in answers else []
            ready = Signed(body=certificate.body, signatures=offered)
            given = signing.has_signed(ready, Generation, core.network.id, key)
            self._policy.note_ready(record.seed_id, name, given=given)
            if given:
                certificate.signatures.extend(offered)
        return certificate if len(certificate.signatures) == len(holders) else None
