"""Recovery: t helpers rebuild the share of a holder that has lost it, in the same generation.

The steps are those of "Recovery" in docs/protocol-nodes.md. The lost share is a weighted sum of the
helpers' shares. Each helper sends its term under masks that cancel only in the sum of all t terms.
With fewer than t dishonest nodes, either the caller is honest, and helpers see only masks, or two
helpers are, and the masks between those two hide everything but the sum of their terms.
"""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import combinations

from governance.rules.seeds import generations
from governance.rules.seeds.generations import rank
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.fanout import Gatherer
from seedwire.v1.peer_pb2 import MaskRequest, RecoverRequest, RecoverResponse
from seedwire.v1.seed_pb2 import Generation
from shardnode.custody import takeover
from shardnode.custody.record import (
    OpenRecord,
    current_share,
    fragment_in,
    kept,
    open_record,
    read_share,
)
from shardnode.repair import dealer, rebuild, receiver, uncertified
from shardnode.repair.masks import Masks
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_TEAMS_A_TRY = 8  # a false part does not show whose it is, so other sets of helpers are tried


def _digest(generation: Generation, holder: str, request: RecoverRequest) -> bytes:
    """It covers all that a term depends on, so that no mask ever hides two different terms."""
    whole = generation.SerializeToString(deterministic=True)
    names = (name.encode() for name in (holder, *request.helpers))
    return signing.sha256(boxes.context("recovery", whole, request.nonce, *names))


class Recovery:
    def __init__(self, core: Core, masks: Masks) -> None:
        self._core, self._masks = core, masks
        self._proven: set[str] = set()
        """The last helpers whose parts were true. They go first, so a liar slows few recoveries."""

    def helpers(self, generation: Generation) -> list[str]:
        """The holders that this node could ask now. Empty if they are fewer than t."""
        live = self._core.live() - {self._core.name}
        found = [name for name in generation.roster.holders if name in live]
        return found if len(found) >= generation.roster.threshold else []

    def recover_uncertified(self, seed_id: bytes) -> bool:
        """Get this node's share of each higher generation that t others have. True if none is left."""
        core = self._core
        found = uncertified.survey(core, kept(core.store.load(seed_id)).holding)
        is_done = found.is_complete
        for generation, helpers in found.within_reach:
            is_done &= self.recover(generation, helpers)
        with open_record(core, seed_id) as record:
            if is_done:
                record.holding.ClearField("unsure_at")
            elif not record.holding.HasField("unsure_at"):
                record.holding.unsure_at = core.now().odometer
        return is_done

    def recover(self, generation: Generation, helpers: Sequence[str] = ()) -> bool:
        """Try to get this node's share of a generation back. Returns whether it now has it."""
        salt, refusing, tries = secrets.token_bytes(8), set[str](), 0
        teams = sorted(
            combinations(helpers or self.helpers(generation), generation.roster.threshold),
            key=lambda team: (
                {*team} != self._proven,
                signing.sha256(salt + " ".join(team).encode()),
            ),
        )
        for team in teams:
            if tries < _TEAMS_A_TRY and refusing.isdisjoint(team):
                tries += 1
                with suppress(Corrupt):
                    if self._try(generation, team, refusing):
                        return True
        return False

    def _try(self, generation: Generation, team: Sequence[str], refusing: set[str]) -> bool:
        # 1. Ask t other holders.
        core, roster = self._core, generation.roster
        request = RecoverRequest(
            seed_id=generation.seed_id,
            order=roster.order,
            helpers=team,
            nonce=secrets.token_bytes(16),
        )
        calls = {name: core.call(name, rpc.RECOVER, request) for name in team}
        answers = Gatherer().gather(calls, enough=lambda _: False).good
        refusing.update(name for name in team if name not in answers)
        if len(answers) < len(team):
            return False
        # 4. Add up the parts, take off our own masks, and check the sum against the commitments.
        slot, digest = (
            generations.slot_of(roster, core.name),
            _digest(generation, core.name, request),
        )
        share = sharing.balance(
            slot,
            plus=[Share.from_bytes(slot, each.handover.subshare) for each in answers.values()],
            minus=[self._masks.for_peer(name, digest, slot) for name in team],
        )
        sharing.verify_share(share, tuple(generation.commitments))
        self._proven = set(team)
        self._store(generation, share, {name: answers[name] for name in team})
        return True

    def _store(
        self, generation: Generation, share: Share, answers: dict[str, RecoverResponse]
    ) -> None:
        """Step 5: take over the helpers' facts, rebuild the fragment, and keep the share."""
        core = self._core
        with open_record(core, generation.seed_id) as record:
            takeover.take(record, {name: each.handover for name, each in answers.items()})
        with _opened_with_fragment(core, record.stored, share.slot) as record:
            # Under the lock: an erasure, a certificate or the host's delivery may have come first.
            holding = record.holding
            is_usable = generation in generations.usable(holding)
            if not is_usable and rank(generation.roster) <= rank(holding.generation.roster):
                raise Unavailable("a higher generation was certified meanwhile")
            if current_share(holding, generation):
                return
            if not is_usable and len(holding.shares) >= uncertified.most_shares(core):
                raise Refused("this node keeps too many shares without a certificate", ["rate"])
            if not holding.shares:
                for wake in holding.wakes:
                    wake.seen_at, wake.stalled_ms = core.now().odometer, 0
            receiver.take_share(record, generation, share, [a.state for a in answers.values()])
            holding.shares[-1].on_hearsay = not is_usable
            holding.recovered_at = core.now().odometer

    def help(self, peer: str, request: RecoverRequest) -> RecoverResponse:
        """Steps 2 and 3: give the caller this node's masked term of the caller's own share."""
        core = self._core
        if request.survey:
            return uncertified.answer(core, peer, request.seed_id)
        _, generation, _ = self._check(peer, request)
        roster, digest = generation.roster, _digest(generation, peer, request)
        slot, others = generations.slot_of(roster, peer), set(request.helpers) - {core.name}
        # The caller's own mask comes from the address on its card. So a stolen backup of its keys
        # is not enough to collect its shares unseen.
        asking = MaskRequest(recovery=digest)
        calls = [core.call(name, rpc.MASK, asking) for name in [peer, *sorted(others)]]
        try:
            received = [Share.from_bytes(slot, call.result().mask) for call in calls]
        except DeepSeedError:
            return RecoverResponse()
        given = [self._masks.for_peer(name, digest, slot) for name in others]
        slots = [generations.slot_of(roster, name) for name in request.helpers]
        with core.db.locked():
            record, _, own = self._check(peer, request)  # again: an erasure may have come meanwhile
            part = sharing.balance(slot, [sharing.part_for(slot, own, slots), *received], given)
            return RecoverResponse(
                handover=dealer.hand_over(core, record, part),
                state=dealer.state_of(core, record.holding),
            )

    def _check(self, peer: str, request: RecoverRequest) -> tuple[Record, Generation, Share]:
        core, helpers = self._core, set(request.helpers)
        with core.db.locked():
            record = kept(core.store.load(request.seed_id))
            held = (each.generation for each in record.holding.shares)
            known = (*generations.usable(record.holding), *held)
            generation = next((g for g in known if g.roster.order == request.order), None)
            if generation is None:
                raise Unavailable("the recovery is not of this node's newest generation")
            roster = generation.roster
            if not (
                peer in roster.holders
                and core.name in helpers
                and helpers <= set(roster.holders) - {peer}
                and len(helpers) == len(request.helpers) == roster.threshold
                and len(request.nonce) == 16
            ):
                raise Invalid("a holder recovers its own share, from exactly t other holders")
            if core.restrictions.is_vacated(peer):
                raise Refused("shards must leave the caller, so it gets none back", ["move"])
            if not core.is_current(roster):
                raise Unavailable("this node has not caught up with its peers")
            return record, generation, read_share(core, record, generation)


@contextmanager
def _opened_with_fragment(core: Core, stored: Record, slot: int) -> Iterator[OpenRecord]:
    """Rebuild a slot's fragment if this node lacks it, and open the record to store a share."""
    with ExitStack() as stack:
        is_lost = fragment_in(stored.holding, slot) is None
        fresh = stack.enter_context(rebuild.rebuilt(core, stored, slot)) if is_lost else None
        with open_record(core, stored.seed_id) as record:
            if fresh:
                record.add_fragment(*fresh)
            yield record
