"""Spectral stochastic finite elements (Ghanem and Spanos 1991): one solve for every soil at once.

A Gaussian coefficient c = c₀ + Σ zᵢ cᵢ, such as a few Karhunen-Loève terms, gives the matrix
K = K₀ + Σ zᵢ Kᵢ. Write the solution as a Hermite chaos u = Σ uⱼ Ψⱼ(z), and make the residual
K u - f orthogonal to every Ψₖ. That Galerkin projection is one large linear system:

    K₀ uₖ + Σᵢ Σⱼ E[zᵢ Ψⱼ Ψₖ] Kᵢ uⱼ = f δₖ₀.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.sparse import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.hermite import hermite_basis, multi_indices
from ucqlab.mechanics.solver import BatchedSolver
from ucqlab.model import Input, batch_size


@dataclass(frozen=True, eq=False)
class Chaos:
    """u(z) = Σ uⱼ Ψⱼ(z), with `(terms, dimension)` `indices` and `(terms, ...)` `coefficients`."""

    indices: Integers
    coefficients: Floats

    @property
    def mean(self) -> Floats:
        """The mean of u."""
        return np.asarray(self.coefficients[0])

    @property
    def std(self) -> Floats:
        """The standard deviation of u."""
        return np.asarray(np.linalg.norm(self.coefficients[1:], axis=0))

    def __call__(self, z: ArrayLike) -> Floats:
        """The values `(n, ...)` for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.indices.shape[1])
        parts = np.array_split(normals, 1 + len(normals) // batch_size(len(self.indices)))
        return np.concatenate([hermite_basis(z, self.indices) @ self.coefficients for z in parts])


def coupling(indices: Integers) -> list[sparse.csr_array]:
    """E[zᵢ Ψⱼ Ψₖ] for each variable i, from z ψₙ = √(n + 1) ψₙ₊₁ + √n ψₙ₋₁."""
    place = {row.tobytes(): term for term, row in enumerate(indices)}
    matrices = []
    for variable, degrees in enumerate(indices.T):
        raised = np.flatnonzero(degrees)
        lowered = indices[raised]
        lowered[:, variable] -= 1
        entries = np.sqrt(degrees[raised]), (raised, [place[row.tobytes()] for row in lowered])
        half = sparse.csr_array(entries, shape=(len(indices), len(indices)))
        matrices.append(half + half.T)
    return matrices


def _linear_terms(field: Input, count: int) -> tuple[Floats, Floats]:
    """c₀ `(count,)` and the cᵢ `(dimension, count)`."""
    probes = np.vstack([np.zeros(field.dimension), np.eye(field.dimension)])
    values = arguments.batch("The field's samples", field.from_normal(probes), count)
    mean, modes = values[0], values[1:] - values[0]
    far = field.from_normal(np.full((1, field.dimension), -2.0))[0]
    if np.abs(far - mean + 2 * modes.sum(axis=0)).max() > 1e-8 * np.abs(mean).max():
        raise ValueError("field must have a normal marginal, so that it is linear in its normals.")
    return mean, modes


def spectral_solve(
    solver: BatchedSolver,
    field: Input,
    load: ArrayLike,
    *,
    order: int,
    dofs: ArrayLike | None = None,
) -> Chaos:
    """The solution as a chaos of total degree `order` in the normals of a Gaussian `field`.

    Args:
        solver: The problem, with its fixed degrees of freedom held at zero.
        field: Its coefficients, in few normals: use `method="karhunen_loeve"` and `terms=`.
        load: The load vector `(size,)`.
        dofs: The degrees of freedom to keep: one gives a chaos of numbers. All by default.
    """
    order = arguments.count("order", order, most=100)
    forces = arguments.finite("load", load)
    if forces.shape != (solver.size,):
        raise ValueError(f"load must have shape ({solver.size},); got {forces.shape}.")
    arguments.require_memory(
        f"A chaos of order {order} in {field.dimension:,} variables",
        doubles=8.0 * solver.size * min(math.comb(field.dimension + order, order), 10**30),
        fix="Lower the order, or keep fewer Karhunen-Loève terms.",
    )
    mean, modes = _linear_terms(field, solver.coefficient_count)
    # The projection sees the field as far out as the last root of the next Hermite polynomial.
    reach = np.polynomial.hermite_e.hermegauss(order + 1)[0][-1]
    if (mean <= reach * np.linalg.norm(modes, axis=0)).any():
        raise ValueError(
            f"A chaos of order {order} reaches {reach:.2f} standard deviations from the mean, "
            "where this Gaussian field is not positive. Lower the order or the cov."
        )
    indices = multi_indices(field.dimension, order)
    central = solver.matrix(mean)
    pairs = list(zip(map(solver.matrix, modes), coupling(indices), strict=True))
    shape, factor = (len(solver.free), len(indices)), linalg.splu(central)

    def product(flat: Floats) -> Floats:
        u = flat.reshape(shape)
        return np.ravel(sum((matrix @ u @ mixing for matrix, mixing in pairs), central @ u))

    # The matrix is never formed. K₀ is nearly all of it, and so a good preconditioner.
    right = np.zeros(shape)
    right[:, 0] = forces[solver.free]
    square = (right.size, right.size)
    by_mean = linalg.LinearOperator(square, lambda r: factor.solve(r.reshape(shape)).ravel())
    flat, stalled = linalg.cg(
        linalg.LinearOperator(square, product), right.ravel(), rtol=1e-10, maxiter=5000, M=by_mean
    )
    if stalled:
        raise ValueError("The projection is nearly singular. Lower the order or the cov.")
    solution = np.zeros((len(indices), solver.size))
    solution[:, solver.free] = flat.reshape(shape).T
    return Chaos(indices, solution if dofs is None else solution[:, np.asarray(dofs)])
