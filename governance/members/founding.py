"""Founding a network from its members' and nodes' public files."""

import secrets
from collections.abc import Iterable, Sequence

from governance.client import network_file
from governance.rules.network import cards, charter, parameters, placement
from governance.rules.network.directory import Network
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Directory, Member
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
    return network_file.pack(network, admission)


def outages_survived(network: Network) -> int:
    """By a seed that is placed as widely as this network allows."""
    body, floor = network.charter.body, network.parameters.entropy_floor
    placed = network.charter.placement() or []
    return placement.outages_survived(placed, body.threshold, body.holders, floor)
