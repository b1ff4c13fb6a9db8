"""Backward Euler for ∂u/∂t = ∇·(g (1 + u²) ∇u) + f, for `lanes.WIDTH` samples at once.

Each step solves (M/Δt + K(u)) u = M (uₙ/Δt + f) by Picard's iteration: K is taken at the last
iterate. Newton's matrix would not be symmetric; this one is, so Cholesky's method serves.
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


class Operators(NamedTuple):
    """The sparse maps of a mesh.

    Attributes:
        free: The node of each unknown.
        at_points: From nodal values to values at the quadrature points.
        averaged: From the conductivity at those points to the matrix's coefficients.
        matrix: From those coefficients, and a final 1, to M/Δt + K.
        mass: The rows of M for the unknowns.
    """

    free: Integers
    at_points: Assembly
    averaged: Assembly
    matrix: Assembly
    mass: Assembly


class _Work(NamedTuple):
    """Lane arrays that every step reuses."""

    g: Floats
    conductivity: Floats
    coefficients: Floats
    matrix: Floats
    load: Floats
    image: Floats
    last_image: Floats
    last_change: Floats
    norms: Floats


@compiled
def _picard(envelope: Envelope, operators: Operators, work: _Work, u: Floats) -> None:
    """Solve the step's equations with K taken at `u`, into `work.image`."""
    conductivity, g, image, load = work.conductivity, work.g, work.image, work.load
    assemble(operators.at_points, u, conductivity)
    for point in range(len(g)):
        value = lanes.load(conductivity, point)
        lanes.store(conductivity, point, lanes.load(g, point) * (1.0 + value * value))
    assemble(operators.averaged, conductivity, work.coefficients)
    clear(envelope, work.matrix)
    assemble(operators.matrix, work.coefficients, work.matrix)
    factorise(envelope, work.matrix)
    for row in range(len(image)):
        lanes.store(image, row, lanes.load(load, row) if row < len(load) else lanes.repeat(0.0))
    substitute(envelope, work.matrix, image)


@compiled
def _converge(envelope: Envelope, operators: Operators, work: _Work, u: Floats) -> None:
    """Iterate from the guess `u` to the step's solution; a lane that does not get there is NaN.

    Anderson's method mixes the last two iterates so as to cancel most of their change. That
    speeds the iteration, and damps it where a large u would make it oscillate.
    """
    free, image, norms = operators.free, work.image, work.norms
    last_image, last_change = work.last_image, work.last_change
    for iteration in range(_MOST_ITERATIONS):
        _picard(envelope, operators, work, u)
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
        moving = 0
        for lane in range(lanes.WIDTH):
            moving += norms[0, lane] > 0
        if not moving:
            for row in range(len(free)):
                lanes.store(u, free[row], lanes.load(image, row))
            return
    for lane in range(lanes.WIDTH):
        if norms[0, lane] > 0:
            u[free[0], lane] = np.nan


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
        used = min(lanes.WIDTH, len(coefficient) - start)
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
                _converge(envelope, operators, work, u)
            for lane in range(used):
                for column in range(len(watched)):
                    history[start + lane, time, column] = u[watched[column], lane]
        for lane in range(used):
            for node in range(nodes):
                final[start + lane, node] = u[node, lane]
