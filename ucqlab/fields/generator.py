"""A generator is a linear map G from standard normals to a field: its covariance is G Gᵀ."""

from abc import ABC, abstractmethod

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats
from ucqlab.copula import square_root
from ucqlab.fields.grid import Grid
from ucqlab.fields.kernels import SAME_POINT, Kernel

EXACT = 1e-10
"""A generator is exact if no entry of G Gᵀ is further than this from the correlation."""


class UnsuitableError(ValueError):
    """This generator cannot make this field exactly."""


class Generator(ABC):
    """The map from `dimension` standard normals to a Gaussian field of mean zero."""

    name: str
    dimension: int
    error: float = 0.0
    """The largest error of any covariance, rounding aside."""

    @property
    def chunk(self) -> int:
        """The samples to make at once: few enough to stay in the processor's cache."""
        return max(1, 2**16 // self.dimension)

    @abstractmethod
    def apply(self, z: Floats) -> Floats:
        """G z: a new array `(samples, points)`, for `(samples, dimension)` normals."""


def off_grid(kernel: Kernel, grid: Grid, points: Floats) -> Booleans:
    """Which of `(m, d)` points are not cell centres."""
    if not len(points):
        return np.zeros(0, dtype=bool)
    cells = np.unravel_index(grid.nearest(points), grid.shape)
    centres = np.column_stack([axis[cell] for axis, cell in zip(grid.axes, cells, strict=True)])
    return np.asarray(abs((points - centres) @ kernel.scaling(len(cells))).sum(axis=1) > SAME_POINT)


def require_loadings(points: int, dimension: int) -> None:
    """Refuse loadings that would not fit in memory."""
    arguments.require_memory(
        f"Sampling this grid given {points:,} observations between its cell centres",
        doubles=2.0 * points * dimension,
        fix="Average them onto the centres, which grid.nearest(points) finds, or use a coarser "
        "grid. mean(), std() and quantile() work at any size.",
    )


class Extended(Generator):
    """A field on a grid, followed by its values at `extra` points (Dietrich and Newsam 1996).

    A point between cell centres is A z plus a remainder. Its row of `loadings`, A, gives it the
    right covariance with the grid, and the remainder makes up that with the other such points.
    """

    def __init__(
        self, on_grid: Generator, kernel: Kernel, grid: Grid, extra: Floats, loadings: Floats
    ) -> None:
        self._on_grid, self._loadings = on_grid, loadings
        self._cells, self._off = grid.nearest(extra), off_grid(kernel, grid, extra)
        self._remainder, deficit = np.zeros((0, 0)), 0.0
        if len(loadings):
            self._remainder, deficit = square_root(kernel(extra[self._off]) - loadings @ loadings.T)
        self.name, self.error = on_grid.name, on_grid.error + deficit
        self.dimension = on_grid.dimension + len(loadings)
        if self.error > EXACT:
            raise UnsuitableError(f"method={self.name!r} cannot reach these observations exactly.")

    def apply(self, z: Floats) -> Floats:
        shared, own = np.hsplit(z, [self._on_grid.dimension])
        field = self._on_grid.apply(shared)
        extra = field[:, self._cells]
        extra[:, self._off] = shared @ self._loadings.T + own @ self._remainder.T
        return np.hstack([field, extra])
