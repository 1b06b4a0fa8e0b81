"""Relays: the nodes that stand between participants and the collector, and witness what it signs."""

from collections.abc import Iterable, Sized
from contextlib import suppress
from random import Random

from governance.rules.collective.legibility import SLOTS
from governance.rules.network.directory import Network
from seedwire.crypto.signing import M, Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_RELAYS
from seedwire.v1.relay_pb2 import Testimony
from seedwire.v1.signed_pb2 import Signed

LONGEST_HOLD = 6
"""In slots: half an hour of a day. An hour would spread a burst so thin that the gate let it by."""


def of(network: Network) -> list[str]:
    """The first nodes of the charter that share neither operator nor regime with the collector."""
    charter = network.charter
    collector = charter.nodes.get(charter.body.programme.collector)
    return [
        node.name
        for node in charter.body.nodes
        if collector and node.operator != collector.operator and node.regime != collector.regime
    ][:MAX_RELAYS]


def majority(nodes: Sized) -> int:
    return len(nodes) // 2 + 1


def slot_ms(epoch_ms: int) -> int:
    return max(epoch_ms // SLOTS, 1)


def hold(chance: Random) -> int:
    """How many slots a letter leaves after the one in which it came. It waits a whole one at least."""
    return chance.randint(2, LONGEST_HOLD)


def witnesses(digest: bytes, testimonies: Iterable[Signed], network: Network) -> dict[str, Signed]:
    """The present relays that vouch for a digest, each with its testimony."""
    found, relays = {}, of(network)
    for signed in testimonies:
        with suppress(Corrupt, Invalid):
            testimony = network.from_node(signed, Testimony)
            if testimony.body.node in relays and digest in testimony.body.digests:
                found[testimony.body.node] = testimony.signed
    return found


def verify_witnessed(
    signed: Signed, kind: type[M], testimonies: Iterable[Signed], network: Network
) -> Verified[M]:
    """An EpochOpening or a Residue of the collector, for which more than half of the relays vouch.

    An honest relay vouches for one of each in an epoch, so no second one gets as many.
    """
    verified = network.from_node(signed, kind)
    charter = network.charter
    collector = charter.nodes.get(charter.body.programme.collector)
    if collector is None or verified.signer != collector.signing_key:
        raise Corrupt("the epoch is not that of the network's collector")
    if len(witnesses(verified.digest, testimonies, network)) < majority(of(network)):
        raise Corrupt("too few relays have witnessed this version of the epoch: try again later")
    return verified
