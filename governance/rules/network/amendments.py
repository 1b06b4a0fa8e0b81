"""Amendments: which may be proposed, and the certificate that makes one active."""

from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass

from governance.rules.network import approvals, cards, changes, charter, placement
from governance.rules.network.approvals import Class
from governance.rules.network.changes import Change
from governance.rules.network.charter import Charter
from seedwire.crypto import signing
from seedwire.crypto.signing import M, Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_FACT, MAX_MEMBERS, MAX_NODES, MAX_REASON
from seedwire.v1 import charter_pb2
from seedwire.v1.charter_pb2 import CertifiedAmendment
from seedwire.v1.council_pb2 import STANCE_APPROVE, Assent, Motion, NodeVote
from seedwire.v1.signed_pb2 import Signed

# The search for a placement takes seconds on a large invented roster, and a node's lock with it.
MAX_ADDED = 7


@dataclass(frozen=True, repr=False)
class Proposal:
    """An amendment that may follow its parent. It says nothing of who has agreed."""

    motion: Verified[Motion]
    parent: Charter
    charter: Charter
    changes: list[Change]

    @property
    def needs(self) -> Class:
        return changes.needed(self.changes)


@dataclass(frozen=True, repr=False)
class Enacted(Proposal):
    certificate: CertifiedAmendment
    approved_by: list[str]
    voted_by: list[str]


def check_text(text: str, what: str) -> None:
    if not text.strip() or len(text) > MAX_REASON:
        raise Invalid(f"give {what}, in at most {MAX_REASON} characters")


def check_size(signed: Signed) -> None:
    """Refuse an oversized amendment before decoding it, since anyone can offer a node one."""
    if len(signed.body) > MAX_FACT:
        raise Invalid("the message is too large")


def _lean(
    signed: Signed, kind: type[M], network_id: bytes, allowed: Callable[[M], Container[bytes]]
) -> Verified[M]:
    """A field may be repeated with only its last value counting, and nodes keep these for good."""
    check_size(signed)
    verified = signing.verify(signed, kind, network_id, allowed)
    if len(signed.body) != verified.body.ByteSize():
        raise Invalid("the message repeats a field")
    return verified


def verify_motion(signed: Signed, council: Charter, network_id: bytes) -> Verified[Motion]:
    def mover(body: Motion) -> list[bytes]:
        return [body.mover_key] if body.mover_key in council.members else []

    motion = _lean(signed, Motion, network_id, mover)
    check_text(
        motion.body.reason, "a rationale" if motion.body.HasField("amendment") else "a reason"
    )
    if len(motion.body.nonce) != 16:
        raise Invalid("a motion's nonce has 16 bytes")
    return motion


def verify_assent(signed: Signed, council: Charter, network_id: bytes) -> Verified[Assent]:
    def member(body: Assent) -> list[bytes]:
        return [body.member_key] if body.member_key in council.members else []

    assent = _lean(signed, Assent, network_id, member)
    if not assent.body.stance:
        raise Invalid("the assent neither approves, declines nor activates")
    return assent


def from_node(signed: Signed, kind: type[M], roster: Charter, network_id: bytes) -> Verified[M]:
    """From a node of this very charter, and so not from one that has been retired."""

    def named(body: M) -> list[bytes]:
        return [node.signing_key for node in roster.listed([getattr(body, "node", "")])]

    return _lean(signed, kind, network_id, named)


def check(motion: Verified[Motion], lineage: Sequence[Charter], head: bytes) -> Proposal:
    """`lineage` ends with the parent, and `head` is the digest that stands for it."""
    body, parent = motion.body.amendment, lineage[-1]
    if body.parent != head:
        raise Invalid("the amendment does not follow the active charter: propose it again")
    listed = signing.parse(charter_pb2.Charter, body.charter).nodes
    if sum(node != parent.nodes.get(node.name) for node in listed) > MAX_ADDED:
        raise Invalid(f"an amendment adds at most {MAX_ADDED} nodes")
    new = charter.check(body.charter)
    if new.body.version != parent.body.version + 1 or len(body.charter) != new.body.ByteSize():
        raise Invalid("an amendment's version is its parent's + 1, and it repeats no field")
    if new.body.sandbox != parent.body.sandbox:
        raise Invalid("the sandbox mark never changes: found a new network instead")
    if (new.body.nonce, new.body.admission_digest) != (
        parent.body.nonce,
        parent.body.admission_digest,
    ):
        raise Invalid("a charter's nonce and founding digest never change")
    _check_nodes(new, lineage, body.cards)
    proposal = Proposal(motion, parent, new, changes.between(parent, new))
    if not proposal.changes:
        raise Invalid("the amendment changes nothing")
    check_text(body.rollback_plan, "a rollback plan")
    if proposal.needs is Class.H or body.notice:
        check_text(body.notice, "a notice that tells participants of this Class H change")
    return proposal


def _check_nodes(new: Charter, lineage: Sequence[Charter], offered: Sequence[Signed]) -> None:
    parent, ever = lineage[-1], [node for each in lineage for node in each.body.nodes]
    added = {name: node for name, node in new.nodes.items() if node != parent.nodes.get(name)}
    for node in added.values():
        # Deeds, receipts and certificates name nodes, and tenure goes by the name.
        if any(node.name == old.name or node.signing_key == old.signing_key for old in ever):
            raise Invalid(
                f"the name or key of {node.name} has been used, and is never bound again: "
                "run `deepseed node init` under a new name"
            )
    if len(parent.nodes.keys() - new.nodes.keys()) > (spare := removable(lineage)):
        raise Invalid(
            f"an amendment removes at most {spare} nodes, or seeds could be lost with them"
        )
    if len(offered) != len(added) or {cards.verify(c, added).body.node for c in offered} != set(
        added
    ):
        raise Invalid("an amendment carries the card of each node that it adds, and no other")


def removable(lineage: Sequence[Charter]) -> int:
    """How many holders can go, with every seed still having t."""
    return min(each.body.holders - each.body.threshold for each in lineage)


def strands(
    holders: Collection[str], live: Container[str], proposal: Proposal, threshold: int
) -> bool:
    """Whether seeds with these holders could wake under the parent, and not under the amendment.

    It counts with the silent holders and without them: they may come back, or be gone for good.
    """

    def falls_short(each: Charter, names: Collection[str]) -> tuple[bool, bool]:
        listed = each.listed(names)
        spread = placement.entropy(listed, len(holders))
        return len(listed) < threshold, not placement.reaches(spread, each.parameters.entropy_floor)

    return any(
        now and not was
        for names in (holders, [name for name in holders if name in live])
        for was, now in zip(
            falls_short(proposal.parent, names), falls_short(proposal.charter, names), strict=True
        )
    )


def majority(parent: Charter) -> int:
    return len(parent.nodes) // 2 + 1


def can_never_win(parent: Charter, renounced_by: Iterable[str]) -> bool:
    return len(parent.nodes.keys() - set(renounced_by)) < majority(parent)


def verify(certified: CertifiedAmendment, lineage: Sequence[Charter], head: bytes) -> Enacted:
    """Approvals and votes count over the parent's rosters, each person and node once."""
    parent, network_id = lineage[-1], lineage[0].digest
    if len(certified.assents) > MAX_MEMBERS or len(certified.node_votes) > MAX_NODES:
        raise Corrupt("the amendment's certificate is too large")
    motion = verify_motion(certified.motion, parent, network_id)
    votes = {
        vote.body.node: vote.signed
        for vote in (from_node(each, NodeVote, parent, network_id) for each in certified.node_votes)
        if vote.body.amendment == motion.digest and not vote.body.never
    }
    if len(votes) < majority(parent):
        raise Corrupt("the amendment lacks the votes of a majority of its parent's nodes")
    assents = {
        assent.body.member_key: assent.signed
        for assent in (verify_assent(each, parent, network_id) for each in certified.assents)
        if (assent.body.motion, assent.body.stance) == (motion.digest, STANCE_APPROVE)
    }
    proposal = check(motion, lineage, head)
    people = approvals.signers(parent.body.members, assents)
    if not approvals.satisfies(people, proposal.needs):
        raise Corrupt(f"the amendment lacks its Class {proposal.needs.name} approvals")
    bare = CertifiedAmendment(
        motion=motion.signed, assents=assents.values(), node_votes=votes.values()
    )
    names = [member.name for member in people]
    return Enacted(motion, parent, proposal.charter, proposal.changes, bare, names, sorted(votes))
