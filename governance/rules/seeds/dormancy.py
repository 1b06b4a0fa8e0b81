"""Dormancy proofs: holders show that they still know their shares, and say that none was released."""

from collections.abc import Iterable
from dataclasses import dataclass

from governance.rules.network.directory import Network
from governance.rules.seeds import generations
from seedwire.crypto import boxes, sharing
from seedwire.errors import Corrupt
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.seed_pb2 import DormancyProof, Generation, Roster
from seedwire.v1.signed_pb2 import Signed

NONCE_SIZES = range(16, 65)


def proof_context(generation: Generation, node: str, nonce: bytes) -> bytes:
    """What binds a proof to one seed, generation, node and challenge, so it cannot be replayed."""
    order = generation.roster.order
    return boxes.context("dormancy", generation.seed_id, order, node.encode(), nonce)


def other_rosters(holding: Holding, generation: Generation) -> list[Roster]:
    """What a proof for `generation` must disclose, so that no one can leave a certificate out."""
    certified, holders = generations.rank(holding.generation.roster), set(generation.roster.holders)
    return [
        each
        for each in holding.rosters
        if generations.rank(each) >= certified and set(each.holders) != holders
    ]


def verify_proof(
    signed: Signed, generation: Generation, nonce: bytes, network: Network
) -> DormancyProof:
    """Check that a holder signed this answer to `nonce`, and knows its share."""
    body = network.from_node(signed, DormancyProof).body
    roster = generation.roster
    expected = generation.seed_id, roster.order, nonce
    if (body.seed_id, body.order, body.nonce) != expected or body.node not in roster.holders:
        raise Corrupt("a dormancy proof was made for another seed, generation or nonce")
    for other in body.others:
        generations.check_roster(other, network)
    sharing.verify_proof(
        body.proof,
        generations.slot_of(roster, body.node),
        tuple(generation.commitments),
        proof_context(generation, body.node, nonce),
    )
    return body


@dataclass(frozen=True)
class Finding:
    """What the holders' proofs show together. `proved` and `opened` name the nodes."""

    recoverable: bool
    """t holders proved that they know their shares."""
    dormant: bool
    """And none reports a release. Any t holders include one of the t that a wake would need."""
    proved: list[str]
    opened: list[str]

    @property
    def is_conclusive(self) -> bool:
        """Whether enough holders gave a proof to say if the seed was released."""
        return self.dormant or (self.recoverable and bool(self.opened))


def judge(
    generation: Generation, proofs: Iterable[DormancyProof], others: Iterable[Generation] = ()
) -> Finding:
    """Sum up proofs that `verify_proof` has checked.

    `others`, and the rosters that the proofs name, could be woken too. So none of them may have t
    holders that gave no proof.
    """
    proofs = list(proofs)
    proved = sorted({proof.node for proof in proofs})
    opened = sorted({proof.node for proof in proofs if proof.opened})
    recoverable = len(proved) >= generation.roster.threshold
    rosters = [*(each.roster for each in others), *(r for proof in proofs for r in proof.others)]
    unheard = any(len(set(each.holders) - {*proved}) >= each.threshold for each in rosters)
    return Finding(recoverable, recoverable and not (opened or unheard), proved, opened)
