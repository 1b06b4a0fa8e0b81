"""The network file, which everyone is given: participants, members, operators and auditors."""

from pathlib import Path

from governance.rules.network.directory import Network
from seedwire import documents
from seedwire.cli.output import say
from seedwire.errors import Corrupt
from seedwire.v1.files_pb2 import NetworkFile


def pack(network: Network, admission: bytes = b"") -> NetworkFile:
    return NetworkFile(id=network.id.hex(), directory=network.directory, admission=admission)


def unpack(document: NetworkFile) -> Network:
    network = Network.verify(document.directory)
    if network.id.hex() != document.id:
        raise Corrupt("the network file's charter does not match its id. Get a fresh copy")
    if network.cards.keys() != network.charter.nodes.keys():
        raise Corrupt("a node's card in the network file is missing or altered. Get a fresh copy")
    return network


def read(path: Path) -> Network:
    return unpack(documents.read(path, NetworkFile))


def announce(network: Network) -> Network:
    """Every command calls this, so that no one mistakes a sandbox for a safe place."""
    if network.charter.body.sandbox:
        say("sandbox network: its delays are shortened, so do not trust it with real memory")
    return network
