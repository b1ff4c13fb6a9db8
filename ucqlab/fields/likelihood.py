"""The Gaussian likelihood of readings y ~ N(F β, σ² (R + τ I)), where τ = (noise / σ)².

It needs only log|R + τ I| and the whitened columns L⁻¹ [F y], with L Lᵀ = R + τ I. A `Whitener`
gives both, exactly here and by Vecchia's approximation in `vecchia`.
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.fields.kernels import Kernel
from ucqlab.parallel import threads_for


@dataclass(frozen=True)
class Sample:
    """Readings at `(n, d)` points. Those in different `groups` are independent.

    `columns` is `(n, p + 1)`: the trend's terms F, then the readings y.
    """

    points: Floats
    columns: Floats
    groups: Integers

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Integers) -> Sample:
        return Sample(self.points[rows], self.columns[rows], self.groups[rows])

    def shuffled(self) -> Sample:
        """In an order that is even over the site, and does not depend on the order given."""
        rows = np.lexsort([self.columns[:, -1], *self.points.T])
        return self.take(np.random.default_rng(0).permutation(rows))

    def correlation(self, kernel: Kernel, nugget: float) -> Floats:
        """R + τ I, in full."""
        arguments.require_memory(
            f"The correlation matrix of {len(self):,} readings",
            doubles=2.0 * len(self) ** 2,
            fix="Use method='vecchia', or thin the readings.",
        )
        matrix = kernel(self.points)
        if self.groups.any():
            matrix *= self.groups[:, None] == self.groups
        matrix[np.diag_indices(len(self))] += nugget
        return matrix


class Whitener(Protocol):
    def __call__(self, kernel: Kernel, nugget: float) -> tuple[float, Floats]:
        """log|R + τ I|, which is NaN if that is not positive definite, and L⁻¹ [F y]."""


@dataclass(frozen=True)
class Exact:
    """One Cholesky factorisation: n³ / 3 operations."""

    sample: Sample

    def __call__(self, kernel: Kernel, nugget: float) -> tuple[float, Floats]:
        matrix = self.sample.correlation(kernel, nugget).T
        with threads_for(len(matrix) ** 3):
            factor, failed = linalg.lapack.dpotrf(matrix, lower=True, overwrite_a=True, clean=False)
            if failed:
                return math.nan, self.sample.columns
            whitened = linalg.blas.dtrsm(1.0, factor, self.sample.columns, lower=True)
        return 2 * float(np.log(factor.diagonal()).sum()), whitened


@dataclass(frozen=True)
class Regression:
    """Generalised least squares for the trend at one correlation, and the likelihoods it gives.

    The *restricted* likelihood has the trend integrated out, so it allows for not knowing it.
    `root` is the triangular factor of the whitened columns.
    """

    size: int
    log_determinant: float
    root: Floats

    @classmethod
    def of(cls, whiten: Whitener, kernel: Kernel, nugget: float) -> Regression:
        log_determinant, whitened = whiten(kernel, nugget)
        if math.isnan(log_determinant):
            return cls(len(whitened), log_determinant, np.eye(whitened.shape[1]))
        return cls(
            len(whitened),
            log_determinant,
            np.triu(linalg.lapack.dgeqrf(whitened)[0][: whitened.shape[1]]),
        )

    def freedom(self, restricted: bool) -> int:
        return self.size - restricted * (len(self.root) - 1)

    def coefficients(self, error: Floats | float = 0.0) -> Floats:
        """The best β; an `error` of σ times standard normals makes it a draw."""
        return np.asarray(linalg.solve_triangular(self.root[:-1, :-1], self.root[:-1, -1] + error))

    def best_std(self, restricted: bool) -> float:
        return abs(float(self.root[-1, -1])) / math.sqrt(self.freedom(restricted))

    def deviance(self, std: float, restricted: bool) -> float:
        """-2 log likelihood at the best β, or infinity."""
        value = self.freedom(restricted) * math.log(2 * math.pi * std**2) + self.log_determinant
        value += (self.root[-1, -1] / std) ** 2
        if restricted:
            value += 2 * np.log(abs(self.root.diagonal()[:-1])).sum()
        return math.inf if math.isnan(value) else float(value)
