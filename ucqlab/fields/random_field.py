"""A random field at a set of points: x = F⁻¹(Φ(G z)), where G Gᵀ is the correlation matrix."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.fields.kernels import Kernel
from ucqlab.marginals import Distribution, Marginal, normal
from ucqlab.model import draw_normals
from ucqlab.parallel import run_chunks

_CHUNK = 512


def correlation_root(correlation: Floats) -> Floats:
    """G with G Gᵀ = `correlation`: Cholesky's factor or, if it is singular, the symmetric root.

    Both are unique, so a seed gives the same field on any machine.
    """
    factor, failed = linalg.lapack.dpotrf(correlation, lower=True)
    if not failed and factor.diagonal().min() > 1e-4:
        return np.asarray(factor)
    values, vectors = linalg.eigh(correlation)
    kept = values > 1e-14 * values[-1]
    return np.asarray((vectors[:, kept] * np.sqrt(values[kept])) @ vectors[:, kept].T)


class RandomField:
    """A property with the given `marginal` at each of `(n, d)` points, correlated by `kernel`.

    The kernel is the correlation of the underlying Gaussian field. The default marginal is
    standard normal.
    """

    def __init__(
        self, kernel: Kernel, points: ArrayLike, marginal: Distribution | None = None
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be like uq.Exponential(length=2), not {kernel!r}.")
        self.kernel = kernel
        self.points = arguments.points("points", points).copy()
        self.marginal = normal(0, 1) if marginal is None else marginal
        self.dimension = len(self.points)
        self._marginal = Marginal(self.marginal)
        arguments.require_memory(
            f"The correlation matrix of {self.dimension:,} points",
            doubles=3.0 * self.dimension**2,
            fix="Use fewer points.",
        )
        self._root = correlation_root(kernel(self.points))

    def from_normal(self, z: ArrayLike) -> Floats:
        """The field's values `(n, points)` for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        values = np.empty((len(normals), len(self.points)))

        def work(rows: slice) -> None:
            values[rows] = self._marginal.from_score(normals[rows] @ self._root.T)

        run_chunks(work, len(normals), _CHUNK)
        return values

    def sample(self, samples: int, rng: Seed = None) -> Floats:
        """`(samples, points)` independent realisations."""
        return self.from_normal(draw_normals(samples, self.dimension, rng))
