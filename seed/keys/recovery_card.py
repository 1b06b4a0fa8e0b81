"""The recovery card: all that a participant needs to start again on a new machine."""

import re
from contextlib import suppress

from governance.rules.network.directory import Network
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.limits import MAX_NODES
from seedwire.net.rpc import Transport

_FIELD = re.compile(r"^[#\s]*?(network|node|rest)[ \t]*:(.*)$", re.IGNORECASE | re.MULTILINE)
_REFUSED = "no, memory that goes dark expires unless you renew it"


def render(phrase: str, network: Network, *, rests: bool) -> str:
    """Every line but the words starts with `#`, so the card also serves as a phrase file."""
    words = [f"{number:>2}. {word:<9}" for number, word in enumerate(phrase.split(), 1)]
    lines = [
        "# Deep Seed recovery card",
        "# Keep it on paper, away from your devices. Without it no one can wake your seeds.",
        "# Whoever has it can erase them, and can ask the council to wake them.",
        "",
        *("  ".join(words[start : start + 4]).rstrip() for start in range(0, len(words), 4)),
        "",
        f"# rest: {'yes, memory that goes dark is kept until you wake it' if rests else _REFUSED}",
        f"# network: {network.id.hex(' ', 4)}",
        *(f"# node: {card.address}" for card in network.cards.values()),
    ]
    return "\n".join(lines) + "\n"


def words(text: str) -> str:
    """The card without its other lines, whether or not they were typed with their `#`."""
    lines = (line for line in text.splitlines() if not _FIELD.match(line))
    return "\n".join(line for line in lines if line.strip() and not line.lstrip().startswith("#"))


def _fields(text: str, name: str) -> list[str]:
    found = (match for line in text.splitlines() if (match := _FIELD.match(line)))
    return [match[2].strip() for match in found if match[1].lower() == name]


def rests(text: str) -> bool | None:
    """The card's answer about Rest. None if it has none that is clear."""
    answers = {re.split(r"\W", value.lower())[0] for value in _fields(text, "rest")}
    return answers == {"yes"} if answers in ({"yes"}, {"no"}) else None


def locate(text: str, transport: Transport) -> Network:
    """Ask the card's addresses for the directory. The card's network id vouches for the answer."""
    ids = ["".join(value.split()) for value in _fields(text, "network")]
    addresses = _fields(text, "node")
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
