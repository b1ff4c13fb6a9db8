"""Assemble and solve the tangent equations of a Newton iteration, for many samples or for one."""

from functools import cached_property
from typing import Any

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import elements, envelope, frontal, lanes
from ucqlab.mechanics.envelope import BLOCK, Envelope
from ucqlab.mechanics.lanes import WIDTH

# Measured crossovers.
_WIDEST_FOR_LANES = 45
_FEWEST_FOR_LANES = 4


class TangentSolver:
    """Solves K a = r and K b = f together, where K = ∫ Bᵀ D B for each sample's tangent D.

    Narrow matrices are factorised eight samples at a time, and the rest by `frontal`.

    Args:
        strain: The grouped strain matrices.
        unknown: `(elements, k)` unknowns; a held degree of freedom has the number `unknowns`.
        centres: `(elements, 2)`.
    """

    def __init__(
        self, strain: Floats, unknown: Integers, centres: Floats, unknowns: int, symmetric: bool
    ) -> None:
        self._strain, self._sides = strain, 1 if symmetric else 2
        self._plan = frontal.Dissection.of(unknown, centres, unknowns)
        self._rows, self._columns = np.broadcast_arrays(unknown[:, :, None], unknown[:, None])
        self._moving = (self._rows < unknowns) & (self._columns < unknowns)
        rows, columns = self._rows[self._moving], self._columns[self._moving]
        self._envelope = Envelope.around(rows, columns, unknowns)
        self.suits_lanes = self._envelope.entries <= _WIDEST_FOR_LANES * unknowns

    @cached_property
    def _position(self) -> Any:
        """`(groups, k², lanes)`: where each element's entries go in L, in Uᵀ, or in a spare row."""
        rows, columns = self._rows * self._moving, self._columns * self._moving
        entries = self._envelope.entries
        position = self._envelope.position(np.maximum(rows, columns), np.minimum(rows, columns))
        position = np.where(self._moving, position + entries * (rows < columns), 2 * entries)
        return elements.grouped(position.reshape(len(rows), -1), 2 * entries).astype(np.uint32)

    def workspace(self) -> Any:
        """The scratch arrays of one thread."""
        groups, _, _, k, _ = self._strain.shape
        matrix = lanes.empty(2 * self._envelope.entries + 1 if self.suits_lanes else 0)
        return matrix, elements.point_array(groups, k * k), self._plan.workspace(self._sides)

    def solve(
        self, workspace: Any, tangent: Floats, samples: Integers, r: Floats, f: Floats
    ) -> Floats:
        """`(len(samples), 2, unknowns + 1)`: a and b, with a last column that is left as given."""
        matrix, local, fronts = workspace
        x = np.empty((len(samples), frontal.LOADS, r.shape[1]))
        x[:, 0], x[:, 1] = r, f
        common = self._strain, tangent, samples, self._sides, x
        if self.suits_lanes and len(samples) >= _FEWEST_FOR_LANES:
            _solve_in_lanes(self._envelope, self._position, matrix, *common)
        else:
            _solve_in_turn(self._plan, fronts, local, *common)
        return x


@compiled
def _solve_in_turn(
    plan: frontal.Dissection,
    fronts: Any,
    local: Floats,
    strain: Floats,
    tangent: Floats,
    samples: Integers,
    sides: int,
    x: Floats,
) -> None:
    groups, points, _, k, _ = strain.shape
    work = lanes.empty(3 * points * k)
    for row, sample in enumerate(samples):
        for group in range(groups):
            elements.stiffness(strain, tangent, sample, group, work, local[group])
        frontal.solve(plan, fronts, sides, local, x[row])


@compiled
def _solve_in_lanes(
    pattern: Envelope,
    position: Any,
    matrix: Floats,
    strain: Floats,
    tangent: Floats,
    samples: Integers,
    sides: int,
    x: Floats,
) -> None:
    groups, points, _, k, _ = strain.shape
    work, local = lanes.empty(3 * points * k), lanes.empty(k * k)
    lower, upper = matrix[: pattern.entries], matrix[(sides - 1) * pattern.entries :]
    solution = lanes.empty(BLOCK * len(pattern.first))
    for start in range(0, len(samples), WIDTH):
        count = min(WIDTH, len(samples) - start)
        envelope.clear(pattern, lower)
        envelope.clear(pattern, matrix[pattern.entries :])
        for group in range(groups):
            for slot in range(count):
                elements.stiffness(strain, tangent, samples[start + slot], group, work, local)
                for entry in range(k * k):
                    for lane in range(WIDTH):
                        matrix[position[group, entry, lane], slot] += local[entry, lane]
        if sides == 1:
            envelope.factorise(pattern, lower)
        else:
            envelope.factorise_unsymmetric(pattern, lower, upper)
        for load in range(frontal.LOADS):
            solution[:] = 0.0
            for slot in range(count):
                for row in range(pattern.unknowns):
                    solution[row, slot] = x[start + slot, load, row]
            envelope.forward(pattern, lower, solution)
            envelope.backward(pattern, upper, solution)
            for slot in range(count):
                for row in range(pattern.unknowns):
                    x[start + slot, load, row] = solution[row, slot]
