"""Assemble and solve the tangent equations of a Newton iteration, for many samples or for one."""

from functools import cached_property
from typing import Any

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import elements, envelope, frontal, lanes, stiffness
from ucqlab.mechanics.elements import Elements
from ucqlab.mechanics.envelope import BLOCK, Envelope
from ucqlab.mechanics.lanes import WIDTH

# Measured crossovers.
_WIDEST_FOR_LANES = 45
_FEWEST_FOR_LANES = 4


class TangentSolver:
    """Solves K a = r and K b = f together, where K = ∫ Bᵀ D B for each sample's tangent D.

    Narrow matrices are factorised eight samples at a time, and the rest by `frontal`.

    Args:
        unknown: `(elements, k)` the nodes' unknowns; one that is held has the number `unknowns`.
        centres: `(elements, 2)`.
    """

    def __init__(self, table: Elements, unknown: Integers, centres: Floats, unknowns: int) -> None:
        self._table, self._sides = table, 1 if table.plane_stress else 2
        self._plan = frontal.Dissection.of(unknown, centres, unknowns)
        self._rows, self._columns = np.broadcast_arrays(unknown[:, :, None], unknown[:, None])
        self._moving = (self._rows < unknowns) & (self._columns < unknowns)
        rows, columns = self._rows[self._moving], self._columns[self._moving]
        self._envelope = Envelope.around(rows, columns, unknowns)
        self._is_narrow = self._envelope.entries <= _WIDEST_FOR_LANES * unknowns

    @cached_property
    def _position(self) -> Any:
        """`(groups, k², lanes)`: where each element's entries go in L, in Uᵀ, or in a spare row."""
        rows, columns = self._rows * self._moving, self._columns * self._moving
        entries = self._envelope.entries
        position = self._envelope.position(np.maximum(rows, columns), np.minimum(rows, columns))
        position = np.where(self._moving, position + entries * (rows < columns), 2 * entries)
        return lanes.grouped(position.reshape(len(rows), -1), 2 * entries).astype(np.uint32)

    def workspace(self, samples: int) -> Any:
        """The scratch arrays of one thread that solves up to this many samples at a time."""
        groups, points, _, k, _ = self._table.strain.shape
        in_lanes = self._suits_lanes(samples)
        matrix = lanes.empty(2 * self._envelope.entries + 1 if in_lanes else 0)
        local, work = elements.point_array(groups, k * k), lanes.empty(3 * points * k)
        kept = elements.point_array(WIDTH if in_lanes else 1, groups, self._table.modes, k)
        return matrix, self._plan.workspace(self._sides), local, work, kept

    def _suits_lanes(self, samples: int) -> bool:
        return self._is_narrow and samples >= _FEWEST_FOR_LANES

    def solve(
        self, workspace: Any, tangent: Floats, samples: Integers, r: Floats, f: Floats
    ) -> Floats:
        """`(len(samples), 2, unknowns + 1)`: a and b. The last column has no meaning."""
        matrix, fronts, *scratch = workspace
        x = np.empty((len(samples), frontal.LOADS, r.shape[1]))
        x[:, 0], x[:, 1] = r, f
        common: Any = self._table, *scratch, tangent, samples, self._sides, x
        if self._suits_lanes(len(samples)):
            _solve_in_lanes(self._envelope, self._position, matrix, *common)
        else:
            _solve_in_turn(self._plan, fronts, *common)
        return x


@compiled
def _solve_in_turn(
    plan: frontal.Dissection,
    fronts: Any,
    table: Elements,
    local: Floats,
    work: Floats,
    kept: Floats,
    tangent: Floats,
    samples: Integers,
    sides: int,
    x: Floats,
) -> None:
    for row, sample in enumerate(samples):
        for group in range(len(local)):
            stiffness.integrate(table.strain, tangent, sample, group, work, local[group])
            if table.modes:
                stiffness.condense(table.unknown, group, local[group], x[row], work, kept[0])
        frontal.solve(plan, fronts, sides, local, x[row])
        if table.modes:
            stiffness.recover(table.unknown, x[row], work, kept[0])


@compiled
def _solve_in_lanes(
    pattern: Envelope,
    position: Any,
    matrix: Floats,
    table: Elements,
    local: Floats,
    work: Floats,
    kept: Floats,
    tangent: Floats,
    samples: Integers,
    sides: int,
    x: Floats,
) -> None:
    lower, upper = matrix[: pattern.entries], matrix[(sides - 1) * pattern.entries :]
    solution, one = lanes.empty(BLOCK * len(pattern.first)), local[0]
    for start in range(0, len(samples), WIDTH):
        count = min(WIDTH, len(samples) - start)
        envelope.clear(pattern, lower)
        envelope.clear(pattern, matrix[pattern.entries :])
        for group in range(len(position)):
            for slot in range(count):
                stiffness.integrate(table.strain, tangent, samples[start + slot], group, work, one)
                if table.modes:
                    stiffness.condense(table.unknown, group, one, x[start + slot], work, kept[slot])
                for entry in range(position.shape[1]):
                    for lane in range(WIDTH):
                        matrix[position[group, entry, lane], slot] += one[entry, lane]
        if sides == 1:
            envelope.factorise(pattern, lower)
        else:
            envelope.factorise_unsymmetric(pattern, lower, upper)
        for load in range(frontal.LOADS):
            for row in range(len(solution)):
                lanes.store(solution, row, 0.0)
            for slot in range(count):
                for row in range(pattern.unknowns):
                    solution[row, slot] = x[start + slot, load, row]
            envelope.forward(pattern, lower, solution)
            envelope.backward(pattern, upper, solution)
            for slot in range(count):
                for row in range(pattern.unknowns):
                    x[start + slot, load, row] = solution[row, slot]
        for slot in range(count if table.modes else 0):
            stiffness.recover(table.unknown, x[start + slot], work, kept[slot])
