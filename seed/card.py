"""The recovery card: all that a participant needs to start again on a new machine."""

import re
from contextlib import suppress

from governance.rules.network import Network
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.limits import MAX_NODES
from seedwire.rpc import Transport

_FIELD = re.compile(r"^[#\s]*?(network|node)[ \t]*:(.*)$", re.IGNORECASE | re.MULTILINE)


def render(phrase: str, network: Network) -> str:
    """Every line but the words starts with `#`, so the card also serves as a phrase file."""
    words = [f"{number:>2}. {word:<9}" for number, word in enumerate(phrase.split(), 1)]
    lines = [
        "# Deep Seed recovery card",
        "# Keep it on paper, away from your devices. Without it no one can wake your seeds.",
        "# Whoever has it can erase them, and can ask the council to wake them.",
        "",
        *("  ".join(words[start : start + 4]).rstrip() for start in range(0, len(words), 4)),
        "",
        f"# network: {network.id.hex(' ', 4)}",
        *(f"# node: {card.address}" for card in network.cards.values()),
    ]
    return "\n".join(lines) + "\n"


def words(text: str) -> str:
    """The card without its other lines, whether or not they were typed with their `#`."""
    lines = (line for line in text.splitlines() if not _FIELD.match(line))
    return "\n".join(line for line in lines if line.strip() and not line.lstrip().startswith("#"))


def locate(text: str, transport: Transport) -> Network:
    """Ask the card's addresses for the directory. The card's network id vouches for the answer."""
    fields = [match.groups() for line in text.splitlines() if (match := _FIELD.match(line))]
    ids = ["".join(value.split()) for name, value in fields if name.lower() == "network"]
    addresses = [value.strip() for name, value in fields if name.lower() == "node"]
    if len(ids) != 1 or not re.fullmatch("[0-9a-fA-F]{64}", ids[0]) or not addresses:
        raise Invalid("the card needs one `network:` line of 64 hex digits, and a `node:` line")
    network, answered = None, False
    for address in addresses[:MAX_NODES]:
        with suppress(DeepSeedError):
            directory = transport.probe(address)
            answered = True
            found = Network.verify(directory, bytes.fromhex(ids[0]))
            network = network.updated(directory) if network else found
            if network.cards.keys() == network.charter.nodes.keys():
                return network
    if answered and network is None:
        raise Invalid("the nodes on the card serve another network: check its `network:` line")
    raise Unavailable("no node on the card answers: try again, or pass --network FILE")
