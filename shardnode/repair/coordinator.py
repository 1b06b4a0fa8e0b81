"""The coordinator's part in a move: write the order, and gather dealings and ready signatures.

It sees only commitments and signatures, so no one needs to trust it.
"""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

from governance.rules.network import placement
from governance.rules.seeds import generations
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, DeepSeedError, Refused
from seedwire.limits import KIB
from seedwire.net import rpc
from seedwire.v1.peer_pb2 import DealRequest, InstallRequest, InstallResponse
from seedwire.v1.seed_pb2 import Dealing, Generation, Order, Roster
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact, Signature, Signed
from shardnode.custody import apply
from shardnode.custody.record import OpenRecord
from shardnode.repair import misses
from shardnode.repair.errands import Errand, alone, ask, write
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

    def _able(self) -> set[str]:
        """The nodes that this one would ask to take a share."""
        core = self._core
        return {name for name in core.live() if not core.restrictions.is_vacated(name)}

    def parents(self, record: Record) -> list[Generation]:
        """The generations that a move could start from, the most promising first."""
        return generations.by_strength(record.holding, self._core.live())

    def plan(self, record: Record, parent: Generation | None = None) -> list[str] | None:
        """The next holders, slot by slot, or None if no move would help now.

        As many holders are replaced as there are spares for. A refresh needs every holder.
        """
        core, able = self._core, self._able()
        roster = (parent or self.parents(record)[0]).roster
        if len(core.live().intersection(roster.holders)) < roster.threshold:
            return None
        going = sorted(self._policy.replaceable(record, roster), key=lambda n: (n in able, n))
        spares = self._spares(record, roster, able) if going else []
        choices = (
            leaving
            for count in range(min(len(going), len(spares)), 0, -1)
            for leaving in combinations(going, count)
        )
        for leaving in choices:
            holders = self._replace(record, roster, leaving, spares)
            if holders and self._is_enough(record, roster.number + 1, holders, able):
                return holders
        is_enough = self._is_enough(record, roster.number + 1, roster.holders, able)
        return list(roster.holders) if is_enough else None

    def _spares(self, record: Record, roster: Roster, able: set[str]) -> list[str]:
        withholders = misses.withholders(record.holding)
        spares = (self._policy.eligible(record.holding) & able) - set(roster.holders)
        return sorted(_shuffled(sorted(spares)), key=lambda name: name in withholders)

    def _replace(
        self, record: Record, roster: Roster, leaving: Sequence[str], spares: list[str]
    ) -> list[str] | None:
        core, charter = self._core, self._core.network.charter
        # A holder that is out of the charter has no regime, and keeps its slot only in name.
        staying = charter.listed(name for name in roster.holders if name not in leaving)
        for floor in (core.parameters.entropy_floor, 0):  # failing that, at least a better spread
            chosen = placement.choose(
                charter.listed(spares),
                roster.threshold,
                len(roster.holders),
                floor,
                keep=staying,
                count=len(staying) + len(leaving),
            )
            if chosen:
                joining = (node.name for node in chosen[len(staying) :])
                holders = [next(joining) if name in leaving else name for name in roster.holders]
                with suppress(Refused):
                    self._policy.check_holders(record, Order(parent=roster, holders=holders))
                    return holders
        return None

    def _is_enough(
        self, record: Record, number: int, holders: Sequence[str], signers: set[str]
    ) -> bool:
        """Whether these signers would make generation `number` worth a certificate.

        That takes all its holders. Or over t, with more sound ones than any generation has now, or
        with as many if it puts a partial one beyond a rival's reach.
        """
        signers = signers.intersection(holders)
        if len(signers) == len(holders):
            return True
        holding, sound = record.holding, self._able()
        for each in generations.usable(holding):
            sound -= self._policy.replaceable(record, each.roster)
        most = max(
            len(sound.intersection(generations.signers(holding, each)))
            for each in generations.usable(holding)
        )
        outranks = number > holding.generation.roster.number + 1 and generations.has_rival(holding)
        needed = most if outranks else most + 1
        return len(signers) > holding.terms.threshold and len(signers & sound) >= needed

    def move(
        self, stored: Record, holders: Sequence[str], parent: Generation | None = None
    ) -> bool:
        """Try once. Returns whether the next generation got a certificate, whole or partial."""
        return alone(self._core, self.moving(stored, holders, parent))

    def moving(
        self, stored: Record, holders: Sequence[str], parent: Generation | None = None
    ) -> Errand[bool]:
        """As `move`, for running beside others."""
        core, parent = self._core, parent or self.parents(stored)[0]
        body = Order(
            seed_id=stored.seed_id,
            deed=parent.deed,
            parent=parent.roster,
            holders=holders,
            coordinator=core.name,
            nonce=secrets.token_bytes(16),
        )
        order = generations.verify_order(core.sign(body), core.network)
        dealings = yield from self._gather_dealings(stored, order, parent)
        if len(dealings) < parent.roster.threshold:
            return False
        generation = generations.successor(order, parent, [dealing for _, dealing in dealings])
        request = InstallRequest(order=order.signed, dealings=[signed for signed, _ in dealings])
        certificate = yield from self._gather_ready(stored, request, generation)
        if certificate is None:
            return False

        def adopt(record: OpenRecord) -> None:
            # It has checked the dealings, so it needs no vouchers, though it may not have dealt.
            record.involve(generation.roster)
            apply.take(record, Fact(kind=KIND_GENERATION, signed=certificate))

        yield from write(stored.seed_id, adopt, essential=True)
        return True

    def _gather_dealings(
        self, record: Record, order: Verified[Order], parent: Generation
    ) -> Errand[list[tuple[Signed, Dealing]]]:
        core, live = self._core, self._core.live()
        candidates = _shuffled([name for name in parent.roster.holders if name in live])
        blamed = misses.blamed(record.holding, order.body.holders)
        candidates.sort(key=lambda name: name in blamed)
        request, dealings = DealRequest(order=order.signed), list[tuple[Signed, Dealing]]()
        while 0 < (missing := parent.roster.threshold - len(dealings)) <= len(candidates):
            asked, candidates = candidates[:missing], candidates[missing:]
            for name, call in (yield from ask(asked, rpc.DEAL, request)).items():
                with suppress(DeepSeedError):
                    signed = call.result().dealing
                    dealing = generations.verify_dealing(signed, order, parent, core.network)
                    if dealing.node != name:
                        raise Corrupt("a dealer answered with another's dealing")
                    dealings.append((signed, dealing))
        return dealings

    def _gather_ready(
        self, record: Record, request: InstallRequest, generation: Generation
    ) -> Errand[Signed | None]:
        """Ask those that failed before first, the latest first, and stop once it is in vain.

        A holder must keep every share that it has signed for, so a vain order should reach few.
        """
        able, everyone = self._able(), generation.roster.holders
        hoped_for = {name for name in everyone if name in able}
        doubtful = [each.node for each in record.holding.misses if each.node in hoped_for]
        rest = [name for name in everyone if name in hoped_for and name not in doubtful]
        body, signatures = generation.SerializeToString(deterministic=True), {}
        for asked in (*([name] for name in doubtful), rest):
            signatures.update((yield from self._install(record, request, body, asked)))
            hoped_for -= set(asked) - signatures.keys()
            if not self._is_enough(record, generation.roster.number, everyone, hoped_for):
                return None
        return Signed(body=body, signatures=[signatures[n] for n in everyone if n in signatures])

    def _install(
        self, stored: Record, request: InstallRequest, body: bytes, names: Sequence[str]
    ) -> Errand[dict[str, Signature]]:
        """These holders' signatures on the generation in `body`. Who gave none is noted."""
        core = self._core
        size = max((fragment.padded_size for fragment in stored.holding.fragments), default=None)
        timeout = None if size is None else rpc.HANDOVER.timeout + size / _SLOWEST_LINK
        calls = yield from ask(names, rpc.INSTALL, request, timeout)
        dealers = {signing.parse(Dealing, each.body).node for each in request.dealings}
        signatures, blames = {}, {}
        for name, call in calls.items():
            answer = InstallResponse() if call.exception() else call.result()
            ready = Signed(body=body, signatures=answer.ready.signatures[:1])
            key = core.network.nodes_ever[name].signing_key
            if signing.has_signed(ready, Generation, core.network.id, key):
                signatures[name] = ready.signatures[0]
            elif answer.failed_dealer in dealers:
                blames[name] = answer.failed_dealer

        def note(record: OpenRecord) -> None:
            for name in names:
                if name in signatures:
                    misses.note_signed(record.holding, name)
                else:
                    misses.note_failed(record.holding, name, blames.get(name), core.now().odometer)

        yield from write(stored.seed_id, note, essential=True)
        return signatures
