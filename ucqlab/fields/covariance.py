"""The covariance of a field's normal scores, before or after any observations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.averages import Averages
from ucqlab.fields.domain import Domain
from ucqlab.fields.kernels import Kernel
from ucqlab.fields.observations import Observations
from ucqlab.parallel import run_chunks, threads_for

_FEWER = "Use fewer points, or a uq.Grid, whose nearest(points) finds the cell of each."


def require_matrix(size: int, copies: float = 3, fix: str = _FEWER) -> None:
    """Refuse a field whose whole correlation matrix would not fit in memory."""
    arguments.require_memory(
        f"The correlation matrix of {size:,} points",
        doubles=copies * size**2,
        fix=fix,
    )


@dataclass(frozen=True)
class Covariance:
    """K - B Bᵀ, where K is the prior's covariance and the gain B is that with the innovations."""

    kernel: Kernel
    domain: Domain
    averages: Averages | None = None
    seen: Observations | None = None

    def _with_gains(self, seen: Observations, use: Callable[[slice, Floats], None]) -> None:
        """Call `use` with the gain, a block of rows at a time."""
        if self.averages:
            use(slice(None), seen.whiten(self.averages.cross(seen.points)))
            return
        points, step = self.domain.points, max(512, 2**17 // len(seen.points))

        def work(rows: slice) -> None:
            use(rows, seen.whiten(self.kernel(points[rows], seen.points)))

        with threads_for(step * len(seen.points) ** 2):
            run_chunks(work, len(points), step)

    def gain(self, *, as_weights: bool = False) -> Floats:
        """B `(n, m)` or, `as_weights`, the kriging weights B L⁻¹."""
        if not self.seen:
            return np.zeros((self.domain.size, 0))
        arguments.require_memory(
            f"Sampling {self.domain.size:,} points given {len(self.seen.points):,} observations",
            doubles=2.0 * self.domain.size * len(self.seen.points),
            fix="Use fewer of either. mean(), std() and quantile() work at any size.",
        )
        gain, whiten = np.empty((self.domain.size, len(self.seen.points))), self.seen.whiten

        def keep(rows: slice, block: Floats) -> None:
            gain[rows] = whiten(block, transposed=True) if as_weights else block

        self._with_gains(self.seen, keep)
        return gain

    def matrix(self) -> Floats:
        """The whole matrix, `(n, n)`."""
        require_matrix(self.domain.size)
        matrix = self.averages.matrix() if self.averages else self.kernel(self.domain.points)
        if self.seen:
            gain = self.gain()
            matrix -= gain @ gain.T
        return matrix

    def moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of the score at each point, `(n,)` each."""
        mean = np.zeros(self.domain.size)
        variance = self.averages.variances.copy() if self.averages else mean + 1
        if seen := self.seen:

            def update(rows: slice, gain: Floats) -> None:
                mean[rows] = gain @ seen.innovations
                variance[rows] -= np.einsum("nm,nm->n", gain, gain)

            self._with_gains(seen, update)
        return mean, variance.clip(0)
