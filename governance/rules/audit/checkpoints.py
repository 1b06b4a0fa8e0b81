"""A node's signed word on the size and root of its audit log, and its peers' cosignatures."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from governance.rules.audit import merkle, signed_notes
from governance.rules.audit.signed_notes import Note, Verifier
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt

BATCH = 16
"""Every checkpoint's size is a multiple of this, so that it does not count single events."""
MAX_RESTARTS = 999_999_999

_TEXT = re.compile(
    r"deepseed/([0-9a-f]{32})/([^/\s]+)/(0|[1-9][0-9]{0,8})\n([1-9][0-9]{0,17})\n(\S{44})\n"
)


@dataclass(frozen=True)
class Checkpoint:
    node: str
    restarts: int
    """Part of the log's name. A node that has lost what it once signed goes on under the next."""
    size: int
    root: bytes
    text: str
    note: str
    """The text with the node's own signature, and no other."""


def _prefix(network: Network, node: str) -> str:
    return f"deepseed/{network.id[:16].hex()}/{node}"


def log_key(network: Network, node: str, restarts: int) -> Verifier:
    origin = f"{_prefix(network, node)}/{restarts}"
    return Verifier(origin, signed_notes.SIGNATURE, network.nodes_ever[node].signing_key)


def witness_key(network: Network, node: str) -> Verifier:
    return Verifier(
        _prefix(network, node), signed_notes.COSIGNATURE, network.nodes_ever[node].signing_key
    )


def sign(
    key: SigningKey, network: Network, node: str, restarts: int, size: int, root: bytes
) -> Checkpoint:
    signer = log_key(network, node, restarts)
    text = f"{signer.name}\n{size}\n{signed_notes.encode(root)}\n"
    return Checkpoint(node, restarts, size, root, text, f"{text}\n{signer.sign(key, text)}")


def verify(note: str, network: Network, node: str | None = None) -> Checkpoint:
    """A checkpoint that a node of this network signed; if `node` is given, that node."""
    parsed = Note.parse(note)
    match = _TEXT.fullmatch(parsed.text)
    if not match or match[1] != network.id[:16].hex() or match[2] not in network.nodes_ever:
        raise Corrupt("the checkpoint is not of a log of this network")
    signer = log_key(network, match[2], int(match[3]))
    signature, root = signer.find(parsed), signed_notes.decode(match[5])
    if signature is None or node not in (None, match[2]):
        raise Corrupt("the checkpoint is not signed by the node whose log it is")
    if len(root) != merkle.HASH or int(match[4]) % BATCH:
        raise Corrupt("the checkpoint's size or root has the wrong form")
    bare = f"{parsed.text}\n{signed_notes.line(signer.name, signature)}"
    return Checkpoint(match[2], int(match[3]), int(match[4]), root, parsed.text, bare)


def genuine(offered: Iterable[str], network: Network) -> list[Checkpoint]:
    """Those that verify. So a witness can withhold another's checkpoint, but not invent one."""
    found = []
    for note in offered:
        with suppress(Corrupt):
            found.append(verify(note, network))
    return found


def cosignatures(note: str, node: str, network: Network) -> dict[str, bytes]:
    """The good ones on `node`'s checkpoint, by witness. No node is its own witness."""
    parsed = Note.parse(note)
    found = {n: witness_key(network, n).find(parsed) for n in network.nodes_ever if n != node}
    return {name: signature for name, signature in found.items() if signature}


def is_witnessed(node: str, witnesses: Iterable[str], charter: Charter) -> bool:
    """By most of the node's peers: two such groups overlap, and a witness follows one log."""
    peers = charter.nodes.keys() - {node}
    return 2 * len(peers.intersection(witnesses)) > len(peers)


def extends(old: Checkpoint, new: Checkpoint, path: bytes) -> bool:
    return old.restarts == new.restarts and merkle.extends(
        old.root, old.size, new.root, new.size, path
    )
