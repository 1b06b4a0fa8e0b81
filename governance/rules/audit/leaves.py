"""What an audit log holds: a class, an hour, the parameters, and a commitment under a fresh salt."""

import struct
from dataclasses import dataclass
from enum import IntEnum

from governance.rules.audit import checkpoints, merkle
from governance.rules.council import sentinel
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from seedwire.crypto import boxes, signing
from seedwire.durations import HOUR
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.audit_pb2 import EventProofFile, LoggedEvent, Stub
from seedwire.v1.charter_pb2 import Parameters

SALT = 32
MAX_STUBS = 4096  # of one class and seed, at a node and in an answer
MAX_CONFIDENCE = 800  # bytes; with its stub it fits the box, which has one size
CONFIDENCE_BOX = 1024

_LAYOUT = struct.Struct(">BBI32s32s")
_VERSION = 1


class Event(IntEnum):
    """A number, once given, stays: it is written in the leaves."""

    FILLER = 0
    SEAL = 1
    HOLD = 2
    REVOKE = 3
    ERASE = 4
    RENEW = 5  # a Rest too
    RETIRE = 6
    REQUEST = 7
    RELEASE = 8
    MOVE = 9
    COMPOST = 10
    APPOINT = 11  # kin or heirs
    DISMISS = 12
    PRESENT = 13

    VOTE = 32
    AMENDMENT_PROPOSED = 33
    AMENDMENT_VOTED = 34
    AMENDMENT_WITHDRAWN = 35
    AMENDMENT_ACTIVATED = 36
    PAUSE = 37
    PAUSE_RENEWED = 38
    PAUSE_ENDED = 39
    DEADLOCK = 40
    BREAK_GLASS = 41
    BREAK_GLASS_ENDED = 42
    REVIEW = 43
    MOTION = 44  # any other act of the council

    SENTINEL = 64
    AEGIS = 65
    FREEZE = 66
    MODE_CHANGED = 67
    LOG_RESTARTED = 68
    LOG_CONFLICT = 69
    BUDGET_SPENT = 70

    @property
    def label(self) -> str:
        return self.name.lower().replace("_", "-")


OF_SEEDS = tuple(event for event in Event if Event.FILLER < event < Event.VOTE)
"""The classes whose stubs go to the participant."""


def of_seed(label: str) -> Event:
    for event in OF_SEEDS:
        if event.label == label.strip().lower():
            return event
    raise Invalid(f"an event is one of {', '.join(event.label for event in OF_SEEDS)}")


@dataclass(frozen=True)
class Leaf:
    event: Event
    hour: int
    """Since 1970, by the node's clock."""
    parameters: bytes
    commitment: bytes

    def to_bytes(self) -> bytes:
        # A wildly wrong clock must not keep an erasure from being logged, and so from being made.
        hour = self.hour % 2**32
        return _LAYOUT.pack(_VERSION, self.event, hour, self.parameters, self.commitment)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Leaf":
        if len(data) != _LAYOUT.size or data[0] != _VERSION or data[1] not in list(Event):
            raise Corrupt("the leaf is malformed, or of a kind that this release does not know")
        _, event, hour, parameters, commitment = _LAYOUT.unpack(data)
        return cls(Event(event), hour, parameters, commitment)


def digest_of(parameters: Parameters) -> bytes:
    serialised = parameters.SerializeToString(deterministic=True)
    return signing.digest(Parameters, signing.NO_NETWORK, serialised)


def permitted(charter: Charter) -> set[bytes]:
    """The digests of the parameters that a node may run with under this charter."""
    stepped = [sentinel.stepped_to_strict(charter)] if charter.parameters.strict_step else []
    return {digest_of(each.parameters) for each in (charter, *stepped)}


def ever_permitted(network: Network) -> set[bytes]:
    """The same, under any of a network's charters."""
    return {digest for charter in network.charters for digest in permitted(charter)}


def commit(salt: bytes, seed_id: bytes, subject: bytes) -> bytes:
    return signing.sha256(boxes.context("audit-leaf", salt, seed_id, subject))


def confidence_context(network: Network, node: str) -> bytes:
    return boxes.context("audit-confidence", network.id, node.encode())


def opened(stub: Stub, seed_id: bytes) -> Leaf:
    """The stub's leaf, if that commits to this seed and the stub's subject."""
    leaf = Leaf.from_bytes(stub.leaf)
    if len(stub.salt) != SALT or leaf.commitment != commit(stub.salt, seed_id, stub.subject):
        raise Corrupt("the salt does not open the leaf for this seed and event")
    return leaf


@dataclass(frozen=True)
class Logged:
    node: str
    leaf: Leaf
    subject: bytes
    witnesses: list[str]


def verify_entry(entry: LoggedEvent, seed_id: bytes, network: Network) -> Logged:
    stub, leaf = entry.stub, opened(entry.stub, seed_id)
    head = checkpoints.verify(entry.checkpoint, network)
    if not merkle.includes(
        head.root, head.size, stub.index, merkle.leaf_hash(stub.leaf), entry.path
    ):
        raise Corrupt(f"the leaf is not in the log of {head.node}")
    fitting = [leaf.parameters in permitted(charter) for charter in network.charters]
    if not any(fitting):
        raise Corrupt(
            f"{head.node} logged the event under parameters that no known charter has: "
            "try a newer network file"
        )
    witnesses = sorted(checkpoints.cosignatures(entry.checkpoint, head.node, network))
    since = network.charters[fitting.index(True) :]
    if not any(checkpoints.is_witnessed(head.node, witnesses, charter) for charter in since):
        raise Corrupt(f"too few peers cosigned the checkpoint of {head.node}")
    return Logged(head.node, leaf, stub.subject, witnesses)


def agreed_hour(entries: list[Logged]) -> int:
    """When it starts, in milliseconds. The median, since a node may have been down or wrong."""
    return sorted(each.leaf.hour for each in entries)[(len(entries) - 1) // 2] * HOUR


def verify_proof(proof: EventProofFile, network: Network) -> list[Logged]:
    """One event, in the logs of one or more nodes. One altered entry fails it all."""
    if proof.network != network.id:
        raise Corrupt("the file was made for another network: check --network")
    if not 0 < len(proof.entries) <= len(network.nodes_ever) or len(proof.seed_id) != 32:
        raise Corrupt("the file names no seed, or has no entry, or too many")
    found = [verify_entry(entry, proof.seed_id, network) for entry in proof.entries]
    if len({(each.leaf.event, each.subject) for each in found}) > 1:
        raise Corrupt("the file's entries are of different events")
    if len({each.node for each in found}) < len(found):
        raise Corrupt("the file counts one node twice")
    return found
