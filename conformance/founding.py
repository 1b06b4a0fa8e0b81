"""The council and nodes of a sandbox or a simulation, founded as a real network is."""

from collections.abc import Iterable, Sequence

from governance.members import founding
from governance.members.keys import MemberKey
from governance.rules.network import approvals
from seedwire.v1.charter_pb2 import Node
from seedwire.v1.files_pb2 import NetworkFile
from seedwire.v1.programme_pb2 import Programme
from shardnode.storage.identity import Identity


def new_council() -> dict[str, MemberKey]:
    return {name: MemberKey.generate(name, [role]) for name, role in approvals.ROLES.items()}


def new_node(number: int, address: str, peer_address: str, regime: str = "") -> Identity:
    """By default, in a regime of its own."""
    entry = Node(
        name=f"node{number}",
        operator=f"operator{number}",
        jurisdiction=f"jurisdiction{number}",
        regime=regime or f"regime{number}",
    )
    return Identity.create(entry, address, peer_address)


def new_network(
    council: Iterable[MemberKey],
    nodes: Sequence[Identity],
    mode: str,
    settings: Iterable[str],
    programme: Programme | None = None,
) -> NetworkFile:
    return founding.found(
        "sandbox",
        [key.member for key in council],
        [identity.public for identity in nodes],
        mode=mode,
        settings=settings,
        sandbox=True,
        programme=programme,
    )
