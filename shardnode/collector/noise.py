"""The one mechanism through which what trails say can leave: OpenDP's discrete Laplace."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from governance.rules.collective.legibility import FULL_WEIGHT
from governance.rules.collective.trails import STEPS

UNIT = STEPS * FULL_WEIGHT
"""What one trail adds to the count, and the most that it adds to the cells."""

# Changing one trail takes up to a UNIT out of the cells and puts one in. Adding or removing one
# moves the count by a UNIT and the cells by up to another.
_SENSITIVITY = 2 * UNIT


def totals(weighted: Iterable[tuple[int, Sequence[int]]], size: int) -> list[int]:
    """The count, then the cells, of trails given as (weight, steps)."""
    summed = [0] * (size + 1)
    for weight, steps in weighted:
        summed[0] += UNIT
        for cell, step in enumerate(steps, 1):
            summed[cell] += weight * step
    return summed


class Mechanism:
    def __init__(self, budget: float) -> None:
        import opendp.prelude as dp

        dp.enable_features("contrib")
        space = dp.vector_domain(dp.atom_domain(T="i64")), dp.l1_distance(T="i64")
        scale = dp.binary_search_param(
            lambda scale: dp.m.make_laplace(*space, scale=scale), _SENSITIVITY, budget, T=float
        )
        self._measurement = cast(Any, dp.m.make_laplace(*space, scale=scale))  # its map is untyped
        self.epsilon: float = self._measurement.map(_SENSITIVITY)
        """From OpenDP's own privacy map. It is at most the budget."""
        self.error: float = dp.discrete_laplacian_scale_to_accuracy(scale, 0.05) / UNIT

    def release(self, exact: list[int]) -> list[float]:
        """In units of one whole contribution."""
        return [value / UNIT for value in self._measurement(exact)]
