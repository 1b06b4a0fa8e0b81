"""Finding the shares that a node may have signed for and lost, whose certificate has yet to come.

A certificate says that every holder had its share when it signed, and may be shown much later. All
then drop their older shares. So a lost share must come back even while it has no certificate.
"""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from governance.rules.seeds import generations
from governance.rules.seeds.generations import rank
from seedwire.crypto import sharing
from seedwire.errors import Corrupt, DeepSeedError, Erased, Invalid
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.peer_pb2 import RecoverRequest, RecoverResponse
from seedwire.v1.seed_pb2 import Generation
from shardnode.custody.record import current_share, kept
from shardnode.repair.receiver import MAX_UNCERTIFIED
from shardnode.state.core import Core


@dataclass(frozen=True)
class Survey:
    within_reach: list[tuple[Generation, list[str]]]
    """Each generation that this node lacks, with the t or more holders that say they have it."""
    is_complete: bool
    """No other can have t holders, whatever those that gave no answer have."""


def most_shares(core: Core) -> int:
    """Of one seed: what every coordinator together may leave with a holder."""
    return 2 * MAX_UNCERTIFIED * len(core.network.nodes_ever)


def answer(core: Core, peer: str, seed_id: bytes) -> RecoverResponse:
    """The generations that name `peer`, and of which this node has a share."""
    with core.db.locked():
        held = (each.generation for each in kept(core.store.load(seed_id)).holding.shares)
        return RecoverResponse(held=[each for each in held if peer in each.roster.holders])


def survey(core: Core, holding: Holding) -> Survey:
    """Ask the holders of the usable generations, and then the others that their answers name."""
    usable = [each.roster for each in generations.usable(holding)]
    having: defaultdict[bytes, set[str]] = defaultdict(set)
    asked, silent, names = {core.name}, set[str](), generations.involved(usable)
    while names := names - asked:
        answers = _ask(core, holding.generation.seed_id, names)
        asked |= names
        silent |= names - answers.keys()
        for name, held in answers.items():
            for each in held:
                if name in each.roster.holders and _is_wanted(core, holding, each):
                    having[each.SerializeToString(deterministic=True)].add(name)
                    names.update(each.roster.holders)
    threshold, within_reach = holding.terms.threshold, []
    is_complete = all(len(silent.intersection(each.holders)) < threshold for each in usable)
    for whole, holders in sorted(having.items()):
        generation = Generation.FromString(whole)
        if len(holders) >= threshold:  # so one is honest, and the generation is not invented
            within_reach.append((generation, sorted(holders)))
        elif len(holders | silent.intersection(generation.roster.holders)) >= threshold:
            is_complete = False
    return Survey(within_reach, is_complete)


def _ask(core: Core, seed_id: bytes, names: Iterable[str]) -> dict[str, list[Generation]]:
    request, answers = RecoverRequest(seed_id=seed_id, survey=True), {}
    calls = {n: core.call(n, rpc.RECOVER, request) for n in sorted(core.live().intersection(names))}
    for name, call in calls.items():
        try:
            answers[name] = call.result().held[: most_shares(core)]
        except (Outdated, Invalid, Erased):
            answers[name] = []  # it is too old to help, or does not keep the seed
        except DeepSeedError:
            continue
    return answers


def _is_wanted(core: Core, holding: Holding, generation: Generation) -> bool:
    known, roster = holding.generation, generation.roster
    with suppress(Corrupt):
        generations.check_roster(roster, core.network)
        return (
            core.name in roster.holders
            and rank(roster) > rank(known.roster)
            and current_share(holding, generation) is None
            and (generation.seed_id, generation.deed) == (known.seed_id, known.deed)
            and roster.threshold == known.roster.threshold
            and len(roster.holders) == len(known.roster.holders)
            and sharing.check_commitments(generation.commitments, roster.threshold)[0]
            == known.commitments[0]
        )
    return False
