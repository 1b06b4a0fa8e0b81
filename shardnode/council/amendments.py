"""The node's part in an amendment: its pledges, its one vote, and gathering the certificate."""

from governance.rules.council.modes import Act
from governance.rules.council.motions import Item
from governance.rules.network import amendments, changes, weaknesses
from governance.rules.network.amendments import Proposal
from seedwire.durations import HOUR
from seedwire.v1.charter_pb2 import CertifiedAmendment, Directory
from seedwire.v1.council_pb2 import STANCE_APPROVE, NodeVote, Paper, Pledge
from shardnode.state.core import Core

_ROUND = HOUR  # the least that a round of pledges lasts: nodes keep every pledge


def step(core: Core) -> None:
    with core.db.locked():
        items, blocked = core.restrictions.book.amendments(core.network), None
        if items and _may_sign(core):
            for item in items:
                _renounce_if_over(core, item)
            _confirm_and_vote(core)  # first, since a pledge in a later round would forbid it
            blocked = _pledge_if_due(core)
        core.alerts.condition("amendment_blocked", blocked)
    follow(core)


def follow(core: Core) -> None:
    """Act on the pledges and votes so far. Once a majority has voted, the amendment is active."""
    with core.db.locked():
        _confirm_and_vote(core)
        book, network = core.restrictions.book, core.network
        for item in book.amendments(network):
            votes = book.node_votes[item.motion.digest].values()
            if len(votes) >= amendments.majority(network.charter) and core.network is network:
                approving = (each for each in item.assents if each.body.stance == STANCE_APPROVE)
                certified = CertifiedAmendment(
                    motion=item.motion.signed,
                    assents={each.signer: each.signed for each in approving}.values(),
                    node_votes=[each.signed for each in votes],
                )
                chain = [*network.directory.amendments, certified]
                core.learn(Directory(founding=network.founding, amendments=chain))


def _may_sign(core: Core) -> bool:
    """A node restored from an old disk must first get back the votes that it has cast."""
    charter, within = core.network.charter, core.parameters.revocation_sla_ms
    current = core.contacts.caught_up(core.peers, core.now().odometer, within)
    return (
        core.name in charter.nodes
        and core.is_ready()
        and current + 1 >= amendments.majority(charter)
    )


def _sign(core: Core, item: Item, *, never: bool) -> None:
    vote = NodeVote(node=core.name, amendment=item.motion.digest, never=never)
    core.restrictions.motions.merge([Paper(node_vote=core.sign(vote))])


def _renounce_if_over(core: Core, item: Item) -> None:
    """Free those who voted with no ballot, as nodes of 0.1.0 did, for an amendment that is over.

    It promises no such vote from this node. If a ballot decides on the amendment, the node follows.
    """
    book, digest = core.restrictions.book, item.motion.digest
    voters = book.node_votes[digest]
    if (
        voters
        and core.name not in {*voters, *book.renounced[digest]}
        and book.is_given_up(item, core.network, core.now())
        and book.ballot(core.network).decided() != digest
    ):
        _sign(core, item, never=True)


def _leader(core: Core) -> tuple[int, bytes] | None:
    """The latest round that gave a majority to an approved amendment, and that amendment."""
    book, network = core.restrictions.book, core.network
    for number, digest in reversed(book.ballot(network).leaders()):
        if book.was_ever_approved(book.item(digest), network):
            return number, digest
    return None


def _may_back(core: Core, digest: bytes) -> bool:
    """Whether no vote of this node for another amendment still binds it."""
    book, network = core.restrictions.book, core.network
    return not any(
        book.binds_its_voters(other, network, core.now())
        for other in book.amendments(network)
        if other.motion.digest != digest and core.name in book.node_votes[other.motion.digest]
    )


def _pledge(core: Core, digest: bytes) -> None:
    """Step 1 of `ballot`, unless this node has pledged in the open round."""
    ballot = core.restrictions.book.ballot(core.network)
    patience = min(core.network.parameters.change_delay_ms, _ROUND)
    number = ballot.open_round(core.now().odometer, patience)
    if ballot.round_of(core.name) < number and _may_back(core, digest):
        pledge = Pledge(node=core.name, amendment=digest, round=number)
        core.restrictions.motions.merge([Paper(pledge=core.sign(pledge))])


def _confirm_and_vote(core: Core) -> None:
    """Steps 2 and 3. A majority has judged the amendment, so this node does not judge it again."""
    leader = _leader(core)
    if leader is None or not _may_sign(core) or not _may_back(core, leader[1]):
        return
    (number, digest), book = leader, core.restrictions.book
    ballot = book.ballot(core.network)
    pledge = Pledge(node=core.name, amendment=digest, round=number, confirms=True)
    if ballot.round_of(core.name) <= number and not ballot.has(pledge):
        core.restrictions.motions.merge([Paper(pledge=core.sign(pledge))])
    if ballot.decided() == digest and core.name not in book.node_votes[digest]:
        _sign(core, book.item(digest), never=False)


def _pledge_if_due(core: Core) -> str | None:
    """Returns what only people can put right, if that is why this node does not pledge."""
    book, network, now = core.restrictions.book, core.network, core.now()
    if leader := _leader(core):
        _pledge(core, leader[1])
        return None
    contenders = book.contenders(network, now)
    if len(contenders) != 1:
        return None
    [item] = contenders
    digest, proposal = item.motion.digest, item.proposal
    if (
        proposal is None
        or item.carried is None
        or item.carried.held_for(now) < network.parameters.change_delay_ms
        or _cannot_judge(core, proposal)
    ):
        return None
    mends = changes.touches_only_nodes(proposal.parent, proposal.charter)
    if not core.allows(Act.MEND if mends else Act.AMEND):
        return None
    if not _may_back(core, digest):
        return "this node voted for another amendment, and is free `repair_after` from its end"
    if why := weaknesses.objection(proposal.parent, proposal.charter):
        return why  # a node of 0.1.0 took it, and passed it on
    if _would_strand_seeds(core, proposal) or _holders_object(core, digest):
        return "the amendment would leave seeds unable to wake: move their shards first"
    if _cuts_off_too_many(core, proposal):
        return (
            "too many running nodes would have been removed lately: their operators must stop them"
        )
    _pledge(core, digest)
    return None


def _cuts_off_too_many(core: Core, proposal: Proposal) -> bool:
    """A host that went dark offline can deliver only to the holders that it named then."""
    network, now = core.network, core.now().odometer
    running = core.live() & (proposal.parent.nodes.keys() - proposal.charter.nodes.keys())
    removed_at = (core.db.setting(f"cut_off:{name}") for name in network.nodes_ever)
    lately = sum(at is not None and now - at < network.longest_retention(1) for at in removed_at)
    return bool(running) and lately + len(running) > amendments.removable(network.charters)


def objection(core: Core) -> bytes:
    """For the peers: those that hold no part of a seed could be a majority by themselves."""
    with core.db.locked():
        contenders = core.restrictions.book.contenders(core.network, core.now())
        proposal = contenders[0].proposal if len(contenders) == 1 else None
        if proposal is None:
            return b""
        objects = _cannot_judge(core, proposal) or _would_strand_seeds(core, proposal)
        return proposal.motion.digest if objects else b""


def _cannot_judge(core: Core, proposal: Proposal) -> bool:
    """After a start or a suspension, it must call its peers to learn which holders are silent."""
    if proposal.parent.nodes.keys() <= proposal.charter.nodes.keys():
        return False
    answering = {peer for peer in core.peers if core.contacts[peer].answering}
    return not (core.is_ready() and answering <= core.live())


def _holders_object(core: Core, digest: bytes) -> bool:
    """It takes t, as a seed that can wake has, so that liars cannot stop their own removal."""
    least = min(each.body.threshold for each in core.network.charters)
    return sum(core.restrictions.objections.get(peer) == digest for peer in core.peers) >= least


def _would_strand_seeds(core: Core, proposal: Proposal) -> bool:
    live = core.live()
    shapes = {(each.body.threshold, each.body.holders) for each in core.network.charters}
    return any(
        amendments.strands(holders, live, proposal, threshold)
        for holders in map(str.split, core.store.holder_sets())
        for threshold, count in shapes
        if count == len(holders)
    )
