"""Generators that factorise the whole correlation matrix (Green 2018, section 3.3.1)."""

import numpy as np
from scipy import linalg

from ucqlab.arguments import Floats, Integers
from ucqlab.fields.generator import EXACT, Generator, UnsuitableError
from ucqlab.fields.kernels import Kernel

_NO_VARIANCE = EXACT / 10
NOT_A_CORRELATION = (
    "The matrix has negative eigenvalues, so no field has these correlations. "
    "method='karhunen_loeve' drops those terms and reports the error."
)


def _tie_breakers(size: int) -> Floats:
    """Fixed, unequal numbers from 0.9 to 1. They settle ties that rounding would otherwise."""
    return np.random.default_rng(0).uniform(0.9, 1, size)


def pivoted_cholesky(matrix: Floats, tolerance: float = _NO_VARIANCE) -> tuple[Floats, Integers]:
    """G `(n, rank)` with G Gᵀ = `matrix`, and the `rank` rows at which G is lower triangular.

    Each step takes the point with the most variance left, until none has over `tolerance`.
    """
    weights = _tie_breakers(len(matrix))
    weighted = matrix * weights
    weighted *= weights[:, None]
    if weighted.diagonal().max() <= tolerance:  # LAPACK always takes a first step
        return np.zeros((len(matrix), 0)), np.zeros(0, np.intp)
    factor, order, rank, _ = linalg.lapack.dpstrf(weighted.T, tolerance, lower=1, overwrite_a=1)
    order = order.astype(np.intp) - 1
    root = np.empty((len(matrix), rank))
    root[order] = np.tril(factor[:, :rank])
    root /= weights[:, None]
    return root, order[:rank]


class Matrix(Generator):
    """G held as an `(n, k)` array. It reads the first k of `dimension` normals."""

    def __init__(self, name: str, root: Floats, error: float, dimension: int | None = None) -> None:
        self.name, self.root, self.error = name, root, error
        self.dimension = dimension or max(1, root.shape[1])

    @property
    def chunk(self) -> int:
        return 512

    def apply(self, z: Floats) -> Floats:
        return z[:, : self.root.shape[1]] @ self.root.T


class Cholesky(Matrix):
    """The lower triangular G (eq. 3.48). The matrix must be positive definite."""

    def __init__(self, matrix: Floats) -> None:
        root, failed = linalg.lapack.dpotrf(matrix.T, lower=True)
        # A smaller pivot is mostly rounding error, and would differ between machines.
        if failed or root.diagonal().min() < 1e-4:
            raise UnsuitableError(
                "The correlation matrix is singular, or nearly so, and has no Cholesky factor. "
                "Use method='pivoted_cholesky'."
            )
        super().__init__("cholesky", root, 0.0)

    def apply(self, z: Floats) -> Floats:
        if self.dimension < 200:
            return super().apply(z)
        return np.asarray(linalg.blas.dtrmm(1.0, self.root, z.T, lower=True).T)  # half the work


def rank_revealing(matrix: Floats, dimension: int | None = None) -> Matrix:
    """The pivoted Cholesky factor, which a singular matrix also has (section 3.3.1.4)."""
    root, pivots = pivoted_cholesky(matrix)
    rest = np.setdiff1d(np.arange(len(matrix)), pivots)
    error, left = 0.0, root[rest]
    for end in range(256, len(rest) + 256, 256):  # the pivots' rows and columns are exact
        rows = slice(end - 256, end)
        wanted = matrix[rest[rows]].take(rest[:end], axis=1)
        error = max(error, abs(wanted - left[rows] @ left[:end].T).max())
    if error > EXACT:
        raise UnsuitableError(NOT_A_CORRELATION)
    return Matrix("pivoted_cholesky", root, error, dimension)


def factorise(matrix: Floats) -> Matrix:
    """The quickest exact factor, with one normal for each row whatever the rank."""
    try:
        return Cholesky(matrix)
    except UnsuitableError:
        return rank_revealing(matrix, len(matrix))


def low_rank(kernel: Kernel, points: Floats, most: int, tolerance: float = _NO_VARIANCE) -> Matrix:
    """The pivoted Cholesky factor from only its pivots' columns, if `most` of them are enough.

    The kernel must be a valid one: without the whole matrix, nothing checks that.
    """
    weights = _tie_breakers(len(points))
    left = np.full(len(points), kernel(points[:1]).item())
    columns = np.empty((most, len(points)))
    for rank in range(most + 1):
        if left.max() <= tolerance:
            return Matrix("pivoted_cholesky", columns[:rank].copy().T, max(0.0, left.max()))
        if rank < most:
            pivot = (left * weights).argmax()
            column = kernel(points[[pivot]], points)[0] - columns[:rank, pivot] @ columns[:rank]
            columns[rank] = column / np.sqrt(left[pivot])
            left -= columns[rank] ** 2
    raise UnsuitableError(f"The correlation matrix has a rank above {most:,}.")
