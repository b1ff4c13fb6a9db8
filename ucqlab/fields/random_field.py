"""A random field at a set of points: x = F⁻¹(Φ(G z)), where G Gᵀ is the correlation matrix."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats, Seed
from ucqlab.fields.dense import factorise
from ucqlab.fields.grid import Grid
from ucqlab.fields.kernels import Kernel
from ucqlab.fields.observations import Observations
from ucqlab.marginals import Distribution, Marginal, normal
from ucqlab.model import draw_normals
from ucqlab.parallel import run_chunks

_CHUNK = 512


class RandomField:
    """A property with the given `marginal` at each of `(n, d)` points, correlated by `kernel`."""

    def __init__(
        self,
        kernel: Kernel,
        points: ArrayLike | Grid,
        marginal: Distribution | None = None,
        *,
        trend: Callable[[Floats], ArrayLike] | None = None,
    ) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"kernel must be like uq.Exponential(length=2), not {kernel!r}.")
        self.kernel, self.trend = kernel, trend
        if isinstance(points, Grid):
            self.points, self.shape = points.points, points.shape
        else:
            self.points = arguments.points("points", points).copy()
            self.shape = (len(self.points),)
        self.marginal = normal(0, 1) if marginal is None else marginal
        self.dimension = len(self.points)
        self._marginal = Marginal(self.marginal)
        arguments.require_memory(
            f"The correlation matrix of {self.dimension:,} points",
            doubles=3.0 * self.dimension**2,
            fix="Use fewer points.",
        )
        self.generator = factorise(kernel(self.points))
        self._centre = self._shift(self.points)

    def _shift(self, points: Floats) -> Floats:
        if self.trend is None:
            return np.zeros(len(points))
        return np.asarray(self.trend(points) / self._marginal.spread)

    def condition(
        self, points: ArrayLike, values: ArrayLike, noise: ArrayLike = 0.0
    ) -> "RandomField":
        """The field given `values` observed at `points`."""
        at = arguments.points("points", points)
        scores = self._marginal.to_score(arguments.finite("values", values)) - self._shift(at)
        spread = np.broadcast_to(arguments.finite("noise", noise) / self._marginal.spread, len(at))
        seen = Observations(self.kernel, at, scores, spread)
        gain = seen.whiten(self.kernel(self.points, seen.points))
        field = copy.copy(self)
        field._centre = self._centre + gain @ seen.innovations
        field.generator = factorise(self.kernel(self.points) - gain @ gain.T)
        return field

    def from_normal(self, z: ArrayLike) -> Floats:
        """The field's values `(n, points)` for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        values = np.empty((len(normals), len(self.points)))
        shifted = self._centre.any()

        def work(rows: slice) -> None:
            scores = self.generator.apply(normals[rows])
            values[rows] = self._marginal.from_score(scores + self._centre if shifted else scores)

        run_chunks(work, len(normals), _CHUNK)
        return values.reshape(len(normals), *self.shape)

    def sample(self, samples: int, rng: Seed = None) -> Floats:
        """`(samples, points)` independent realisations."""
        return self.from_normal(draw_normals(samples, self.dimension, rng))
