"""Backward Euler for ∂u/∂t = ∇·(g (1 + u²) ∇u) + f, for `lanes.WIDTH` samples at once.

Each step solves A(u) u = M (uₙ/Δt + f), where A = M/Δt + K(u), by Picard's iteration: u moves by
A⁻¹ times the residual. Newton's matrix would not be symmetric; this one is, so Cholesky's method
serves. An earlier iterate's factor leads to the same answer, so one is kept for as long as it pays.
"""

from typing import NamedTuple

import numpy as np

from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.mechanics import lanes
from ucqlab.mechanics.envelope import (
    BLOCK,
    Assembly,
    Envelope,
    assemble,
    clear,
    factorise,
    substitute,
)

TOLERANCE = 1e-8
"""On the last change in u, relative to u, in the Euclidean norm."""
_MOST_ITERATIONS = 200
_SLOW = 0.1  # an iteration that leaves this share of the squared change asks for a new factor


class Operators(NamedTuple):
    """The sparse maps of a mesh.

    Attributes:
        free: The node of each unknown.
        at_points: From nodal values to values at the quadrature points.
        averaged: From the conductivity at those points to the matrix's coefficients.
        matrix: From those coefficients, and a final 1, to the lower triangle's entries of A.
        rows, columns, position: Where each of those entries is, in A and in the envelope.
        mass: The rows of M for the unknowns.
        patience: The iterations that cost as much as a factorisation.
    """

    free: Integers
    at_points: Assembly
    averaged: Assembly
    matrix: Assembly
    rows: Integers
    columns: Integers
    position: Integers
    mass: Assembly
    patience: int


class _Work(NamedTuple):
    """Lane arrays that every step reuses."""

    g: Floats
    conductivity: Floats
    coefficients: Floats
    entries: Floats
    factor: Floats
    load: Floats
    image: Floats
    last_image: Floats
    last_change: Floats
    norms: Floats


@compiled
def _picard(envelope: Envelope, operators: Operators, work: _Work, u: Floats, renew: bool) -> None:
    """Write the next iterate after `u` to `work.image`, from a new factor or from the last."""
    conductivity, g, image, load = work.conductivity, work.g, work.image, work.load
    assemble(operators.at_points, u, conductivity)
    for point in range(len(g)):
        value = lanes.load(conductivity, point)
        lanes.store(conductivity, point, lanes.load(g, point) * (1.0 + value * value))
    assemble(operators.averaged, conductivity, work.coefficients)
    free, entries = operators.free, work.entries
    assemble(operators.matrix, work.coefficients, entries)
    for row in range(len(image)):
        lanes.store(image, row, lanes.load(load, row) if row < len(load) else lanes.repeat(0.0))
    if renew:
        clear(envelope, work.factor)
        for entry, at in enumerate(operators.position):
            lanes.store(work.factor, at, lanes.load(entries, entry))
        factorise(envelope, work.factor)
        substitute(envelope, work.factor, image)
        return
    for entry in range(len(entries)):
        i, j = np.uintp(operators.rows[entry]), np.uintp(operators.columns[entry])
        value = lanes.load(entries, entry)
        lanes.store(image, i, lanes.load(image, i) - value * lanes.load(u, free[j]))
        if i != j:
            lanes.store(image, j, lanes.load(image, j) - value * lanes.load(u, free[i]))
    substitute(envelope, work.factor, image)
    for row in range(len(free)):
        lanes.store(image, row, lanes.load(image, row) + lanes.load(u, free[row]))


@compiled
def _converge(envelope: Envelope, operators: Operators, work: _Work, u: Floats, uses: int) -> int:
    """Iterate from the guess `u` to the step's solution; a lane that does not get there is NaN.

    Anderson's method mixes the last two iterates so as to cancel most of their change. That
    speeds the iteration, and damps it where a large u would make it oscillate. `uses` counts
    the iterations left to the last factor, and is returned.
    """
    free, image, norms = operators.free, work.image, work.norms
    last_image, last_change = work.last_image, work.last_change
    last_error = lanes.repeat(np.inf)
    for iteration in range(_MOST_ITERATIONS):
        _picard(envelope, operators, work, u, uses == 0)
        uses = uses - 1 if uses else operators.patience
        error = size = along = lanes.repeat(0.0)
        across = lanes.repeat(1e-300)
        for row in range(len(free)):
            value = lanes.load(image, row)
            change = value - lanes.load(u, free[row])
            error += change * change
            size += value * value
            if iteration > 0:
                difference = change - lanes.load(last_change, row)
                along += change * difference
                across += difference * difference
            lanes.store(last_change, row, change)
        mix = along / across
        for row in range(len(free)):
            value = lanes.load(image, row)
            earlier = lanes.load(last_image, row) if iteration > 0 else value
            lanes.store(u, free[row], value - mix * (value - earlier))
            lanes.store(last_image, row, value)
        lanes.store(norms, 0, error - TOLERANCE**2 * size)
        if not lanes.largest(lanes.load(norms, 0)) > 0:
            for row in range(len(free)):
                lanes.store(u, free[row], lanes.load(image, row))
            return uses
        if lanes.largest(lanes.choose(lanes.load(norms, 0), error - _SLOW * last_error, 0.0)) > 0:
            uses = 0
        last_error = error
    for lane in range(lanes.WIDTH):
        if norms[0, lane] > 0:
            u[free[0], lane] = np.nan
    return 0


@compiled
def march(
    envelope: Envelope,
    operators: Operators,
    step: float,
    watched: Integers,
    coefficient: Floats,
    source: Floats,
    initial: Floats,
    final: Floats,
    history: Floats,
) -> None:
    """Fill `final` `(n, nodes)`, and `history` `(n, steps + 1, watched)` at the `watched` nodes."""
    nodes, free = coefficient.shape[1], operators.free
    points, unknowns = len(operators.at_points.position), len(free)
    work = _Work(
        lanes.empty(points),
        lanes.empty(points),
        lanes.empty(len(operators.averaged.position) + 1),
        lanes.empty(len(operators.position)),
        lanes.empty(envelope.entries),
        lanes.empty(unknowns),
        lanes.empty(BLOCK * len(envelope.first)),
        lanes.empty(unknowns),
        lanes.empty(unknowns),
        lanes.empty(1),
    )
    lanes.store(work.coefficients, len(work.coefficients) - 1, 1.0)
    u, f, nodal = lanes.empty(nodes), lanes.empty(nodes), lanes.empty(nodes)
    for start in range(0, len(coefficient), lanes.WIDTH):
        used, uses = min(lanes.WIDTH, len(coefficient) - start), 0
        lanes.gather(coefficient, start, nodal)
        assemble(operators.at_points, nodal, work.g)
        lanes.gather(source, start, f)
        lanes.gather(initial, start, u)
        for time in range(history.shape[1]):
            if time > 0:
                for node in range(nodes):
                    lanes.store(nodal, node, lanes.load(u, node) / step + lanes.load(f, node))
                assemble(operators.mass, nodal, work.load)
                if time == 1:  # the initial field need not be zero on the boundary
                    for node in range(nodes):
                        lanes.store(u, node, 0.0)
                uses = _converge(envelope, operators, work, u, uses)
            for lane in range(used):
                for column in range(len(watched)):
                    history[start + lane, time, column] = u[watched[column], lane]
        for lane in range(used):
            for node in range(nodes):
                final[start + lane, node] = u[node, lane]
