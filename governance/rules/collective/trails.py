"""Scent trails: the bounded form in which a contribution counts."""

import math
from collections.abc import Sequence
from fractions import Fraction

from seedwire.errors import Invalid
from seedwire.v1.collective_pb2 import Trail
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, SHAPE_TOPOLOGY, Topic

STEPS = 1024
"""A contribution is a list of integers whose absolute values add up to this at most."""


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
