"""Long correlation lengths on a grid, for which a torus would have to be enormous.

Most kernels are sums of squared exponentials. The narrow ones have a short reach, so they embed
in a small torus. The wide ones make a very smooth field, which its values at a few Chebyshev
nodes fix to rounding. The two fields are independent, and their sum has the kernel's covariance.
"""

import math

import numpy as np
from numpy.polynomial import chebyshev
from scipy import interpolate

from ucqlab.arguments import Floats
from ucqlab.fields.circulant import LARGEST_TORUS, NEGLIGIBLE, cells_per_length, circulant
from ucqlab.fields.dense import Matrix, low_rank
from ucqlab.fields.generator import Generator, UnsuitableError
from ucqlab.fields.grid import Grid
from ucqlab.fields.kernels import Kernel, Reshaped
from ucqlab.fields.kronecker import Kronecker, row_products

_DECAY = -math.log(NEGLIGIBLE)
_MOST_NODES = 30_000


class _Split:
    """The kernel as `narrow` + `wide`, where `narrow` is nothing beyond the distance `reach`."""

    def __init__(self, kernel: Kernel, weights: Floats, rates: Floats, reach: float) -> None:
        self._kernel, self._reach = kernel, reach
        wide = rates <= _DECAY / reach**2
        r = np.linspace(0, reach, 2**13)
        table = np.exp(-np.minimum(np.outer(r**2, rates[wide]), 200)) @ weights[wide]
        table += kernel.profile(r[-1:]) - table[-1]  # rates too small to list add a constant
        self._wide = interpolate.CubicSpline(r, (1 - kernel.nugget) * table)

    def wide(self, r: Floats) -> Floats:
        values, within = self._kernel.at_distance(r), r < self._reach
        values[within] = self._wide(r[within])
        return values

    def narrow(self, r: Floats) -> Floats:
        values, within = np.zeros(r.shape), r < self._reach
        values[within] = self._kernel.at_distance(r[within]) - self._wide(r[within])
        return values


def _node_count(widths: Floats) -> Floats:
    """Chebyshev nodes that fix exp(-x²) to 10⁻¹³, wherever it lies on a line `widths` long."""
    return np.where(widths > 0, np.ceil(4.6 * widths + 6.5 * np.cbrt(widths) + 4), 1)


def _interpolation(coordinates: Floats, count: int) -> tuple[Floats, Floats]:
    """Nodes along one axis, and the matrix that takes their values to the coordinates."""
    distinct, index = np.unique(coordinates, return_inverse=True)
    if count >= len(distinct):
        return distinct, np.equal.outer(index, np.arange(len(distinct))).astype(float)
    middle, half = (distinct[0] + distinct[-1]) / 2, (distinct[-1] - distinct[0]) / 2
    nodes = chebyshev.chebpts1(count)
    at_nodes = chebyshev.chebvander(nodes, count - 1)
    at_coordinates = chebyshev.chebvander((coordinates - middle) / half, count - 1)
    return middle + half * nodes, np.asarray(at_coordinates @ np.linalg.inv(at_nodes), dtype=float)


class TwoScale(Generator):
    """The sum of a short-reach field from a torus and a smooth one from its nodes."""

    name = "two_scale"

    def __init__(
        self, narrow: Generator, at_nodes: Matrix, spread: list[Floats], grid: Grid
    ) -> None:
        self._narrow, self._at_nodes, self._cells = narrow, at_nodes, len(grid)
        blocks = [
            np.vsplit(matrix, [cells]) for matrix, cells in zip(spread, grid.shape, strict=True)
        ]
        self._to_grid = Kronecker([Matrix("interpolation", on, 0.0) for on, _ in blocks])
        self._to_extra = row_products([off for _, off in blocks])
        self.dimension = narrow.dimension + at_nodes.dimension
        self.error = narrow.error + 10 * (at_nodes.error + 1e-13)  # interpolation magnifies

    def apply(self, z: Floats) -> Floats:
        field = self._narrow.apply(z[:, : self._narrow.dimension])
        nodes = self._at_nodes.apply(z[:, self._narrow.dimension :])
        field[:, : self._cells] += self._to_grid.apply(nodes)
        field[:, self._cells :] += nodes @ self._to_extra.T
        return field


def two_scale(kernel: Kernel, grid: Grid, extra: Floats) -> Generator:
    """The field on `grid`, then at the `(m, d)` extra points."""
    if (gaussians := kernel.gaussians()) is None:
        raise UnsuitableError("method='two_scale' needs a kernel that is a sum of Gaussians.")
    axes = len(grid.shape)
    coordinates = [
        np.append(axis, others) - start
        for axis, others, start in zip(grid.axes, extra.T, grid.origin, strict=True)
    ]
    extent = np.array([np.ptp(along) for along in coordinates])
    lengths = extent * np.linalg.norm(kernel.scaling(axes), axis=1)

    # A shorter reach makes the torus smaller and the nodes more; take the cheapest balance.
    reaches = np.geomspace(1e-9, 1e4, 150)[:, None]
    distinct = [len(np.unique(along)) for along in coordinates]
    counts = np.minimum(_node_count(lengths * math.sqrt(_DECAY) / reaches), distinct)
    torus = (grid.shape + reaches * cells_per_length(kernel, grid)).prod(axis=1)
    nodes = counts.prod(axis=1)
    cost = np.where((nodes > _MOST_NODES) | (torus > LARGEST_TORUS), np.inf, torus + nodes**2 / 16)
    if np.isinf(cost.min()):
        raise UnsuitableError("This grid is too large for method='two_scale' with these lengths.")
    best = cost.argmin()

    split = _Split(kernel, *gaussians, reaches[best, 0])
    narrow = circulant(Reshaped.of(kernel, split.narrow), grid, extra)
    places, spread = zip(
        *map(_interpolation, coordinates, counts[best].astype(int), strict=True), strict=True
    )
    points = np.stack(np.meshgrid(*places, indexing="ij"), axis=-1).reshape(-1, axes)
    at_nodes = low_rank(Reshaped.of(kernel, split.wide), points, min(len(points), 4000), 1e-12)
    return TwoScale(narrow, at_nodes, list(spread), grid)
