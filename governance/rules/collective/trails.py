"""Scent trails: who may claim an anchor, and the bounded form in which a contribution counts."""

import math
from collections.abc import Sequence
from fractions import Fraction

from governance.rules.network.directory import Network
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.collective_pb2 import Claim, Pass, Trail
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, SHAPE_TOPOLOGY, Programme, Topic
from seedwire.v1.signed_pb2 import Signed

STEPS = 1024
"""A contribution is a list of integers whose absolute values add up to this at most."""

BLINDED_SIZE = 32


def issuer_info(network: Network, epoch: int, topic: str, cohort: str) -> bytes:
    """A key for each of these, so an anchor shows them and nothing else."""
    return boxes.context(
        "anchor", network.id, epoch.to_bytes(8, "big"), topic.encode(), cohort.encode()
    )


def verify_pass(signed: Signed, programme: Programme, network: Network) -> Pass:
    def sponsor(body: Pass) -> list[bytes]:
        return [cohort.sponsor_key for cohort in programme.cohorts if cohort.name == body.cohort]

    return signing.verify(signed, Pass, network.id, sponsor).body


def verify_claim(signed: Signed, programme: Programme, network: Network) -> tuple[Claim, Pass]:
    shown = verify_pass(signing.parse(Claim, signed.body).sponsorship, programme, network)
    claim = signing.verify(signed, Claim, network.id, lambda _: [shown.member_key]).body
    if len(claim.blinded) != BLINDED_SIZE:  # the library would let trailing bytes through
        raise Corrupt("the blinded anchor is malformed")
    return claim, shown


def steps(trail: Trail, topic: Topic) -> list[int]:
    """The trail's value, checked and clipped. Every privacy claim rests on this bound."""
    given, size = trail.WhichOneof("value"), len(topic.cells)
    if topic.shape == SHAPE_CATEGORY:
        if given != "category" or trail.category >= size:
            raise Invalid(f"{topic.name} takes one of its categories: {', '.join(topic.cells)}")
        return [STEPS * (cell == trail.category) for cell in range(size)]
    if given != "vector" or len(trail.vector.values) != size:
        raise Invalid(f"{topic.name} takes exactly {size} numbers: {', '.join(topic.cells)}")
    values = list(trail.vector.values)
    if not all(map(math.isfinite, values)):
        raise Invalid("a contribution cannot hold NaN or infinity")
    if topic.shape == SHAPE_TOPOLOGY and not all(v >= 0 and v.is_integer() for v in values):
        raise Invalid("counts of edges are whole numbers, zero or more")
    # In exact arithmetic, and rounded towards zero, so that nothing can overflow or round past it.
    scale = STEPS / max(norm_of(values), Fraction(topic.norm))
    return [int(Fraction(value) * scale) for value in values]


def norm_of(values: Sequence[float]) -> Fraction:
    return sum((abs(Fraction(value)) for value in values), Fraction())
