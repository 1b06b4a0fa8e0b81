"""Generations of shares: how they are ordered and certified, and which moves are allowed.

A *roster* lists one generation's holders. To repair or refresh shares, a node signs an *order* that
names the next holders, and t holders each answer with a *dealing*. The next holders all sign the
result, and that *certificate* replaces the old generation. `shardnode.repair` does the work.

If some of the next holders are out of reach, the rest sign a *partial certificate*. Its generation
can be woken and moved like the certified one, but replaces nothing: t-1 of its signers may be liars,
so no one drops a share for it.
"""

from collections.abc import Container, Iterable, Mapping, MutableSequence, Sequence
from dataclasses import dataclass

from governance.rules.network import placement
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from seedwire.crypto import sharing, signing
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.v1.holding_pb2 import Holding
from seedwire.v1.seed_pb2 import Dealing, Drop, Generation, Order, Roster
from seedwire.v1.signed_pb2 import Signature, Signed

Rank = tuple[int, bytes]


def rank(roster: Roster) -> Rank:
    """What generations are compared by: their number, then their order's digest to break a tie."""
    return roster.number, roster.order


def slot_of(roster: Roster, node: str) -> int:
    """A holder's place in a roster, from 1. It is also where its share lies on the polynomial."""
    return list(roster.holders).index(node) + 1


def to_destroy(roster: Roster) -> int:
    """n-t+1: with this many holders out of play, the rest cannot reach the threshold."""
    return len(roster.holders) - roster.threshold + 1


def check_roster(roster: Roster, network: Network) -> None:
    """Raise `Corrupt` unless the holders are distinct, known nodes, with a charter's t and n."""
    holders = set(roster.holders)
    shapes = {(each.body.threshold, each.body.holders) for each in network.charters}
    if not (
        (roster.threshold, len(roster.holders)) in shapes
        and len(holders) == len(roster.holders)
        and holders <= network.nodes_ever.keys()
        and len(roster.order) == 32
    ):
        raise Corrupt("a list of holders does not fit this network")


def record(rosters: MutableSequence[Roster], roster: Roster) -> None:
    """Add a roster. For one set of holders the highest is enough: what ends it ends the rest."""
    for known in rosters:
        if set(known.holders) == set(roster.holders) and known.threshold == roster.threshold:
            if rank(roster) > rank(known):
                known.CopyFrom(roster)
            return
    rosters.append(Roster.FromString(roster.SerializeToString()))


def involved(rosters: Iterable[Roster]) -> set[str]:
    """Every node that any of these rosters names."""
    return {name for roster in rosters for name in roster.holders}


def usable(holding: Holding) -> list[Generation]:
    """The certified generation, and then those above it that have a partial certificate."""
    return [holding.generation, *(each.generation for each in holding.partials)]


def named(holding: Holding, order: bytes) -> Generation:
    """The usable generation with this order, or else the certified one."""
    return next((g for g in usable(holding) if g.roster.order == order), holding.generation)


def held_by(holding: Holding, node: str) -> list[Generation]:
    """The usable generations whose roster names a node."""
    return [each for each in usable(holding) if node in each.roster.holders]


def signers(holding: Holding, generation: Generation) -> Sequence[str]:
    """The holders that are known to have stored their share of a usable generation."""
    partial = (each.signers for each in holding.partials if each.generation == generation)
    return next(partial, generation.roster.holders)


def by_strength(holding: Holding, live: Container[str]) -> list[Generation]:
    """The usable generations: first those with most live signers, and among them the highest."""

    def strength(each: Generation) -> tuple[int, Rank]:
        return sum(name in live for name in signers(holding, each)), rank(each.roster)

    return sorted(usable(holding), key=strength, reverse=True)


def has_rival(holding: Holding) -> bool:
    """Whether this node has signed for a rival of the newest usable generation that outranks it.

    Whoever keeps that certificate back could show it once its holders have died, and so end the
    newer shares. A refresh to a higher number forestalls that.
    """
    newest = usable(holding)[-1].roster
    return newest.number <= holding.generation.roster.number + 1 and any(
        held.generation.roster.number == newest.number
        and rank(held.generation.roster) > rank(newest)
        for held in holding.shares
    )


@dataclass(frozen=True, repr=False)
class Partial:
    """A generation that more than t of its holders have signed, but not all of them."""

    body: Generation
    signed: Signed
    signers: list[str]


def verify_whole_or_partial(
    signed: Signed, known: Generation, network: Network
) -> Verified[Generation] | Partial:
    """Check that a generation shares the secret of `known`, and that all or over t holders signed."""
    body = signing.parse(Generation, signed.body)
    roster = body.roster
    check_roster(roster, network)
    sharing.check_commitments(body.commitments, known.roster.threshold)
    if not (
        (body.seed_id, body.deed) == (known.seed_id, known.deed)
        and (roster.threshold, len(roster.holders))
        == (known.roster.threshold, len(known.roster.holders))
        and body.commitments[0] == known.commitments[0]
        and roster.number > 0
    ):
        raise Corrupt("the certificate belongs to another seed")
    every = {name: network.nodes_ever[name].signing_key for name in roster.holders}
    keys = {
        n: key
        for n, key in every.items()
        if signing.has_signed(signed, Generation, network.id, key)
    }
    if keys != every and len(keys) <= roster.threshold:
        raise Corrupt("the certificate lacks a holder's signature")
    # Otherwise the keys of retired nodes could make the real holders drop their shares.
    if len(network.charter.listed(keys)) < roster.threshold:
        raise Corrupt("too few of the certificate's holders are in the charter")
    values = {each.key: each.value for each in reversed(signed.signatures)}
    signatures = [Signature(key=key, value=values[key]) for key in keys.values()]
    bare = Signed(body=signed.body, signatures=signatures)
    if keys != every:
        return Partial(body, bare, list(keys))
    return Verified(body, bare, signing.digest(Generation, network.id, signed.body))


def is_vouched_for(
    holding: Holding, roster: Roster, signed_by: Iterable[str], drops: Iterable[Drop] = ()
) -> bool:
    """Whether a certificate descends from a generation that this node knows.

    Its own signatures do not show that: any n nodes can sign for shares that they never had. So t
    holders of a usable generation, of whom one is honest, must have signed it or have dropped that
    generation. Or this node has itself checked an order for those holders.
    """
    certified, signed_by = rank(holding.generation.roster), set(signed_by)
    # A notice for another successor vouches only that older shares are obsolete. This node may hold
    # one of that very successor, whose certificate has yet to come.
    newest = max((rank(held.generation.roster) for held in holding.shares), default=certified)
    drops = [each for each in drops if each.successor == roster or rank(each.successor) > newest]
    for known in (each.roster for each in usable(holding)):
        dropped = {each.node for each in drops if rank(each.successor) > rank(known)}
        if len((signed_by | dropped).intersection(known.holders)) >= known.threshold:
            return True
    hearsay = [held.generation.roster for held in holding.shares if held.on_hearsay]
    ordered_here = (r for r in holding.rosters if rank(r) > certified and r not in hearsay)
    return any(set(each.holders) == set(roster.holders) for each in ordered_here)


def verify_order(signed: Signed, network: Network) -> Verified[Order]:
    """Check the signature and form of an order to move shares. `check_move` judges its merits."""
    order = network.from_node(signed, Order, "coordinator")
    parent = order.body.parent
    check_roster(parent, network)
    if len(order.body.holders) != len(parent.holders) or parent.number >= 2**31:
        raise Invalid("an order keeps the number of holders")
    check_roster(ordered(order), network)
    for old, new in zip(parent.holders, order.body.holders, strict=True):
        if new != old and new in parent.holders:
            raise Invalid("a holder that stays keeps its slot")
    return order


def ordered(order: Verified[Order]) -> Roster:
    """The roster of the generation that an order would make."""
    parent = order.body.parent
    return Roster(
        number=parent.number + 1,
        order=order.digest,
        threshold=parent.threshold,
        holders=order.body.holders,
    )


def check_move(
    order: Order,
    charter: Charter,
    *,
    replaceable: Container[str],
    eligible: Container[str],
    live: Container[str],
) -> None:
    """Raise `Refused` unless a move is allowed. Each dealer judges by its own view of its peers."""
    leaving = [name for name in order.parent.holders if name not in order.holders]
    joining = [name for name in order.holders if name not in order.parent.holders]
    if not all(name in replaceable for name in leaving):
        raise Refused("a holder would be replaced that is neither lost nor leaving", ["move"])
    if not all(name in eligible for name in joining):
        raise Refused("a new holder is too new to the charter, or is leaving it", ["move"])
    if not joining:
        return
    count, nodes = len(order.holders), charter.listed(order.holders)
    if problem := placement.concentration(nodes, order.parent.threshold, count):
        raise Refused(problem, ["move"])
    spread = placement.entropy(nodes, count)
    before = placement.entropy(charter.listed(n for n in order.parent.holders if n in live), count)
    if not placement.reaches(spread, charter.parameters.entropy_floor) and spread <= before:
        raise Refused("the move would leave the spread under the floor, and no better", ["move"])


def verify_dealing(
    signed: Signed, order: Verified[Order], parent: Generation, network: Network
) -> Dealing:
    """Check that a holder of `parent` has reshared its own share, for this order."""
    dealing = network.from_node(signed, Dealing).body
    if dealing.order != order.digest or dealing.node not in parent.roster.holders:
        raise Corrupt("a dealing belongs to another order")
    commitments = sharing.check_commitments(dealing.commitments, parent.roster.threshold)
    slot = slot_of(parent.roster, dealing.node)
    sharing.verify_dealing(slot, commitments, tuple(parent.commitments))
    return dealing


def successor(
    order: Verified[Order], parent: Generation, dealings: Sequence[Dealing]
) -> Generation:
    """The generation that these verified dealings make."""
    by_slot: Mapping[int, sharing.Commitments] = {
        slot_of(parent.roster, each.node): tuple(each.commitments) for each in dealings
    }
    if not len(by_slot) == len(dealings) == parent.roster.threshold:
        raise Invalid("a move takes dealings from exactly t different holders")
    return Generation(
        seed_id=parent.seed_id,
        deed=parent.deed,
        roster=ordered(order),
        commitments=sharing.combine_commitments(by_slot),
    )
