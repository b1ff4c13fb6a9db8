"""The tangent matrices of a group of eight elements, laid out as in `elements`.

An element's pressure modes touch no other element, so they are eliminated here (static
condensation), and recovered once the nodes' displacements are known.
"""

from typing import Any

from ucqlab.arguments import Floats
from ucqlab.compiled import compiled
from ucqlab.mechanics import elements, lanes
from ucqlab.mechanics.lanes import WIDTH


@compiled
def integrate(
    strain: Floats, tangent: Floats, sample: int, group: int, work: Floats, out: Floats
) -> None:
    """Write the matrices ∫ Bᵀ D B to the lane array `out`, of k² rows.

    `work` is a lane array of 3 × points × k rows.
    """
    groups, points, _, k, _ = strain.shape
    first = 3 * group * points * k
    for point in range(points):
        for row in range(3):
            at = 9 * ((sample * groups + group) * points + point) + 3 * row
            xx, yy = lanes.load(tangent, at), lanes.load(tangent, at + 1)
            xy = lanes.load(tangent, at + 2)
            for dof in range(k):
                at = first + 3 * point * k + dof
                value = xx * lanes.load(strain, at) + yy * lanes.load(strain, at + k)
                value += xy * lanes.load(strain, at + 2 * k)
                lanes.store(work, (3 * point + row) * k + dof, value)
    # Two rows by two columns at a time, so that each load serves two sums.
    for top in range(0, k, 2):
        for left in range(0, k, 2):
            i, j = min(top, k - 2), min(left, k - 2)
            a = b = c = d = lanes.repeat(0.0)
            for row in range(3 * points):
                at = first + row * k + i
                upper, lower = lanes.load(strain, at), lanes.load(strain, at + 1)
                near, far = lanes.load(work, row * k + j), lanes.load(work, row * k + j + 1)
                a, b, c, d = a + upper * near, b + upper * far, c + lower * near, d + lower * far
            lanes.store(out, i * k + j, a)
            lanes.store(out, i * k + j + 1, b)
            lanes.store(out, (i + 1) * k + j, c)
            lanes.store(out, (i + 1) * k + j + 1, d)


@compiled
def condense(
    unknown: Any, group: int, matrix: Floats, x: Floats, work: Floats, kept: Floats
) -> None:
    """Eliminate the modes from `matrix`, leaving the nodes' matrix in its first rows.

    The modes' forces in the first right-hand side, `x[0]`, move to the nodes; the others have none.
    `kept` is `(groups, modes, k, lanes)`, and takes each mode's equation, with its force in place
    of the pivot.
    """
    modes, k = kept.shape[1:3]
    nodal, forces = k - modes, work[:k]
    elements.gather(unknown, group, x, 0, forces)
    for dof in range(nodal):
        lanes.store(forces, dof, 0.0)
    for mode in range(k - 1, nodal - 1, -1):
        pivot, at = lanes.load(matrix, mode * k + mode), (group * modes + mode - nodal) * k
        scale = lanes.choose(pivot * pivot, 1.0 / pivot, 0.0)
        force = scale * lanes.load(forces, mode)
        lanes.store(kept, at + mode, force)
        for j in range(mode):
            lanes.store(kept, at + j, scale * lanes.load(matrix, mode * k + j))
        for i in range(mode):
            coupling = lanes.load(matrix, i * k + mode)
            lanes.store(forces, i, lanes.load(forces, i) - coupling * force)
            for j in range(mode):
                value = lanes.load(matrix, i * k + j) - coupling * lanes.load(kept, at + j)
                lanes.store(matrix, i * k + j, value)
    for i in range(nodal):
        for lane in range(WIDTH):
            x[0, unknown[group, i, lane]] += forces[i, lane]
        for j in range(nodal):
            lanes.store(matrix, i * nodal + j, lanes.load(matrix, i * k + j))


@compiled
def recover(unknown: Any, x: Floats, work: Floats, kept: Floats) -> None:
    """Fill in the modes of each solution in `x`, from the equations that `condense` kept."""
    groups, modes, k, _ = kept.shape
    moves = work[:k]
    for load in range(len(x)):
        for group in range(groups):
            elements.gather(unknown, group, x, load, moves)
            for mode in range(k - modes, k):
                at = (group * modes + mode - k + modes) * k
                value = lanes.load(kept, at + mode) if load == 0 else lanes.repeat(0.0)
                for j in range(mode):
                    value -= lanes.load(kept, at + j) * lanes.load(moves, j)
                lanes.store(moves, mode, value)
                for lane in range(WIDTH):
                    x[load, unknown[group, mode, lane]] = moves[mode, lane]
