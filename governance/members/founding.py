"""Founding a network from its members' and nodes' public files."""

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence

from governance.client import network_file
from governance.members import wording
from governance.rules.network import approvals, cards, charter, parameters, weaknesses
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import ROLE_CC, Directory, Member
from seedwire.v1.files_pb2 import NetworkFile, NodeFile
from seedwire.v1.programme_pb2 import Programme


def found(
    name: str,
    members: Sequence[Member],
    nodes: Sequence[NodeFile],
    *,
    mode: str = "pragmatic",
    threshold: int = 3,
    holders: int = 5,
    settings: Iterable[str] = (),
    sandbox: bool = False,
    programme: Programme | None = None,
) -> NetworkFile:
    admission = secrets.token_bytes(32)
    founding = charter.first(
        name=name,
        profile=parameters.profile_named(mode),
        members=members,
        nodes=[each.node for each in nodes],
        threshold=threshold,
        holders=holders,
        admission=admission,
        settings=settings,
        sandbox=sandbox,
        programme=programme,
    )
    network = Network.verify(Directory(founding=founding, cards=[each.card for each in nodes]))
    verified = [cards.verify(each.card, {each.node.name: each.node}).body for each in nodes]
    addresses = [address for card in verified for address in (card.address, card.peer_address)]
    if repeated := next((each for each in addresses if addresses.count(each) > 1), None):
        raise Invalid(
            f"two cards use {repeated}. A node needs two ports: by default, one and the next"
        )
    weaknesses.check_first(network.charter)
    return network_file.pack(network, admission)


def cautions(founded: Charter) -> list[str]:
    """In plain words, what a charter that may be founded still does not guard against."""
    body, said = founded.body, []
    survived, spare = weaknesses.outages_survived(founded), body.holders - body.threshold
    if survived < spare:
        said.append(
            f"With {survived + 1} nodes down, memories may be unable to wake until one returns. "
            "More regimes would let them outlast more."
        )
    if len(body.nodes) == body.holders:
        said.append(
            f"There is no spare node, so a lost one is not replaced until you add one. If "
            f"{spare + 1} are lost for good, so is every memory."
        )
    operators = Counter(node.operator for node in body.nodes)
    both = [member for member in body.members if member.name.casefold() in operators]
    if approvals.satisfies(both, approvals.Class.H):
        said.append(
            "The people who approve a wake also run the nodes, so the two do not check each other. "
            f"Any {body.threshold} operators who have a person's phrase can open their memory."
        )
    for role, title in wording.ROLES.items():
        people = [member for member in body.members if role in member.roles]
        if role != ROLE_CC and len(regimes := {member.regime for member in people}) == 1:
            said.append(
                f"Everyone in the role {title} lives under {regimes.pop()}, "
                "so that one regime could stop every wake."
            )
        elif role != ROLE_CC and len(people) == 2:
            rest = [member for member in body.members if member not in people]
            can_mend = approvals.satisfies(rest, approvals.Class.H)
            until = "until it replaces one" if can_mend else "ever again"
            said.append(
                f"If both {people[0].name} and {people[1].name} ({title}) lose their keys, "
                f"the council can wake no memory {until}."
            )
    return said
