"""A kernel that is a product over a grid's axes: G = G₁ ⊗ G₂ ⊗ G₃, one small factor an axis."""

import math
from dataclasses import replace

import numpy as np
from scipy import linalg

from ucqlab.arguments import Floats
from ucqlab.fields.dense import Cholesky, Matrix, pivoted_cholesky
from ucqlab.fields.generator import Extended, Generator, UnsuitableError, off_grid, require_loadings
from ucqlab.fields.grid import Grid
from ucqlab.fields.kernels import Exponential, Kernel
from ucqlab.fields.markov import markov

_LONGEST_DENSE_AXIS = 3000


class Kronecker(Generator):
    """Applies each factor along its own axis of a block of normals."""

    name = "kronecker"

    def __init__(self, factors: list[Generator]) -> None:
        self._factors = factors
        self.dimension = math.prod(factor.dimension for factor in factors)
        self.error = sum(factor.error for factor in factors)

    @property
    def chunk(self) -> int:
        return min(super().chunk, 16)  # a few normals may make a large field

    def apply(self, z: Floats) -> Floats:
        block = z
        for factor in reversed(self._factors):  # each turn brings the last axis to the front
            made = factor.apply(block.reshape(-1, factor.dimension))
            block = made.reshape(len(z), -1, made.shape[1]).transpose(0, 2, 1)
        return block.reshape(len(z), -1)


def _factor(kernel: Kernel, axis: Floats, extra: Floats) -> tuple[Generator, Floats]:
    """One axis's generator, and the loadings on its normals of the `extra` coordinates."""
    rough = isinstance(kernel, Exponential) and kernel(axis[:2]).min() < 1 - 1e-8
    if rough and not len(extra) and len(axis) > 200:
        return markov(kernel, axis[:, None]), np.zeros((0, len(axis)))
    others, index = np.unique(extra, return_inverse=True)
    if len(axis) + (0 if rough else len(others)) > _LONGEST_DENSE_AXIS:
        raise UnsuitableError("An axis is too long for method='kronecker'.")
    both = np.append(axis, others)
    if rough:
        factor = Cholesky(kernel(axis))
        loadings = linalg.solve_triangular(factor.root, kernel(axis, both)[:, len(axis) :], lower=1)
        return factor, loadings.T[index]
    root, _ = pivoted_cholesky(kernel(both), 1e-12)
    if len(extra):
        # Kriging magnifies what is left out. The last columns are near rounding, so their number
        # is fixed beforehand: a seed must give one field on any machine.
        width = min(len(both), math.ceil(1.25 * root.shape[1]))
        root = pivoted_cholesky(kernel(both), 2e-15)[0][:, :width]
        root = np.pad(root, [(0, 0), (0, width - root.shape[1])])
    error = abs(1 - (root**2).sum(axis=1)).max()
    return Matrix("pivoted_cholesky", root[: len(axis)], error), root[len(axis) :][index]


def kronecker(kernel: Kernel, grid: Grid, extra: Floats) -> Generator:
    """The field on `grid`, then at the `(m, d)` extra points."""
    scaling = kernel.scaling(len(grid.shape))
    if not kernel.factorises or kernel.nugget or np.any(kernel.angle):
        raise UnsuitableError(
            "method='kronecker' needs a SeparableExponential or SquaredExponential kernel, with no "
            "angle or nugget."
        )
    between = extra[off_grid(kernel, grid, extra)]
    lengths = np.broadcast_to(kernel.length, len(scaling))
    factors, loadings = zip(
        *(
            _factor(replace(kernel, length=length), axis, coordinates)
            for length, axis, coordinates in zip(lengths, grid.axes, between.T, strict=True)
        ),
        strict=True,
    )
    generator = Kronecker(list(factors))
    if not len(extra):
        return generator
    return Extended(generator, kernel, grid, extra, row_products(list(loadings)))


def row_products(matrices: list[Floats]) -> Floats:
    """The Kronecker product of the matrices' first rows, then of their second rows, and so on."""
    rows, width = len(matrices[0]), math.prod(matrix.shape[1] for matrix in matrices)
    require_loadings(rows, width)
    product = np.ones((rows, 1))
    for matrix in matrices:
        width = product.shape[1] * matrix.shape[1]
        product = (product[:, :, None] * matrix[:, None, :]).reshape(rows, width)
    return product
