"""The Gaussian copula: correlate standard normal scores, then map each to its own distribution.

The values are less correlated than their scores. `CorrelationMap` goes between the two.
"""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np
from numpy.polynomial import polynomial
from numpy.typing import ArrayLike
from scipy import interpolate, linalg

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.marginals import Marginal, is_distribution
from ucqlab.model import Independent, draw_normals


def square_root(matrix: Floats) -> tuple[Floats, float]:
    """A unique, square G with G Gᵀ = `matrix`, and the size of any negative eigenvalue dropped.

    G is Cholesky's factor or, if the matrix is nearly singular, the symmetric root.
    """
    factor, failed = linalg.lapack.dpotrf(matrix, lower=True)
    if not failed and factor.diagonal().min() > 1e-4:
        return factor, 0.0
    values, vectors = linalg.eigh(matrix)
    return (vectors * np.sqrt(values.clip(0))) @ vectors.T, max(0.0, -values[0])


def _hermite_coefficients(marginal: Marginal, terms: int = 40) -> Floats:
    """The standardised value's coefficients on the orthonormal Hermite polynomials from He₁."""
    if marginal.median.ndim or not 0 < marginal.distribution.var() < np.inf:
        raise ValueError(
            "A correlation can be matched only for a marginal with one set of parameters and a "
            "finite variance."
        )
    scores, weights = marginal.quadrature()
    weighted = weights * (marginal.from_score(scores) - marginal.median)
    weighted -= weights * weighted.sum()
    previous, current, coefficients = np.ones_like(scores), scores, []
    for degree in range(1, terms + 1):
        coefficients.append(weighted @ current)
        previous, current = (
            current,
            (scores * current - degree**0.5 * previous) / (degree + 1) ** 0.5,
        )
    return np.asarray(np.divide(coefficients, np.linalg.norm(coefficients)))


class CorrelationMap:
    """Between the correlation ρ of two scores and that of their values, Σ aₖ bₖ ρᵏ (Mehler).

    aₖ and bₖ are the Hermite coefficients of the two marginals.
    """

    def __init__(self, first: Marginal, second: Marginal) -> None:
        self._series = np.append(0, _hermite_coefficients(first) * _hermite_coefficients(second))
        gaussian = np.linspace(-1, 1, 8001)
        physical = self.physical(gaussian)
        rising = np.append(True, physical[1:] > np.maximum.accumulate(physical)[:-1])
        self.limits = float(physical[0]), float(physical[-1])
        self._inverse = interpolate.CubicSpline(physical[rising], gaussian[rising])

    def physical(self, gaussian: ArrayLike) -> Floats:
        """The correlation of the values, if their scores have this one."""
        return np.asarray(polynomial.polyval(np.asarray(gaussian), self._series))

    def gaussian(self, physical: ArrayLike) -> Floats:
        """The correlation that the scores need, for their values to have this one."""
        wanted, (low, high) = np.asarray(physical), self.limits
        if wanted.min() < low - 1e-9 or wanted.max() > high + 1e-9:
            raise ValueError(
                f"These marginals can only have a correlation from {low:.3f} to {high:.3f}."
            )
        return np.asarray(np.clip(self._inverse(wanted), -1, 1))


def _correlation_matrix(correlation: ArrayLike, size: int) -> Floats:
    matrix = arguments.finite("correlation", correlation)
    if not matrix.ndim:
        matrix = np.where(np.eye(size), 1, matrix)
    if matrix.shape != (size, size) or abs(matrix).max() > 1 + 1e-12:
        raise ValueError(
            f"correlation must be one number or a {size} × {size} matrix, from -1 to 1; "
            f"got {correlation!r}."
        )
    if not np.allclose(matrix, matrix.T) or not np.allclose(matrix.diagonal(), 1):
        raise ValueError("The correlation matrix must be symmetric, with ones on its diagonal.")
    return matrix.copy()


def _require_alike(parts: dict[str, Any]) -> None:
    """Mixing normals gives each point the wanted correlation only if the parts use them alike."""
    (first_name, first), *others = parts.items()
    probe = draw_normals(1, first.dimension, rng=0)
    for name, part in others:
        alike = (type(part), part.shape, part.dimension) == (type(first), first.shape, probe.size)
        if alike and not isinstance(part, Independent):
            alike = np.allclose(part.generator.apply(probe), first.generator.apply(probe))
        if not alike:
            raise ValueError(
                f"{first_name} and {name} cannot be correlated point by point. Give distributions "
                "of one shape, or random fields with the same kernel, points and method."
            )


class Correlated:
    """A joint input of named distributions, or of random fields that share kernel and points.

    `correlation` is one number for every pair, or a matrix in the order of the names. It is
    that of the normal scores or, with `match=True`, of the values themselves.
    """

    def __init__(
        self, inputs: Mapping[str, Any], correlation: ArrayLike, *, match: bool = False
    ) -> None:
        if not isinstance(inputs, Mapping) or len(inputs) < 2:
            raise TypeError("inputs must be a dict of two or more distributions or random fields.")
        self._parts = {
            name: Independent(part, name) if is_distribution(part) else part
            for name, part in inputs.items()
        }
        for name, part in self._parts.items():
            if not isinstance(part, Independent) and not hasattr(part, "generator"):
                raise TypeError(f"{name} must be a distribution or a RandomField, not {part!r}.")
        _require_alike(self._parts)
        self.dimension: int = sum(part.dimension for part in self._parts.values())
        self.gaussian_correlation = matrix = _correlation_matrix(correlation, len(inputs))
        if match:
            marginals = [
                Marginal(part if is_distribution(part) else part.marginal)
                for part in inputs.values()
            ]
            for i, j in combinations(range(len(inputs)), 2):
                between = CorrelationMap(marginals[i], marginals[j])
                matrix[i, j] = matrix[j, i] = between.gaussian(matrix[i, j])
        self._root, deficit = square_root(matrix)
        if deficit > 1e-10:
            raise ValueError(
                "These correlations contradict one another: the scores' correlation matrix has a "
                f"negative eigenvalue, {-deficit:.3g}."
            )

    def from_normal(self, z: ArrayLike) -> dict[str, Floats]:
        """Each input's values by name, for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        count = len(self._parts)
        blocks = normals.reshape(len(normals), count, self.dimension // count)
        return {
            name: part.from_normal(np.einsum("j,njk->nk", row, blocks))
            for (name, part), row in zip(self._parts.items(), self._root, strict=True)
        }

    def sample(self, samples: int, rng: Seed = None) -> dict[str, Floats]:
        """`samples` independent draws of each input, by name."""
        return self.from_normal(draw_normals(samples, self.dimension, rng))
