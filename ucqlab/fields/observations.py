"""Readings of a Gaussian field, and what they say about it (Green 2018, section 3.5)."""

import numpy as np
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.generator import EXACT, Generator
from ucqlab.fields.kernels import Kernel
from ucqlab.parallel import threads_for

_SURPRISE = 100
"""Standard deviations, on the scale of the largest reading, by which no exact one can miss."""


def _reject_conflicts(points: Floats, scores: Floats, noise: Floats) -> None:
    exact = np.flatnonzero(noise == 0)
    _, first, group = np.unique(points[exact], axis=0, return_index=True, return_inverse=True)
    twins = exact[first[group.ravel()]]
    if (differ := np.flatnonzero(abs(scores[exact] - scores[twins]) > 1e-9)).size:
        one, other = twins[differ[0]], exact[differ[0]]
        raise ValueError(
            f"The observations in rows {one} and {other} are both at {points[one].tolist()} but "
            "differ. Remove one, or give noise=, the standard deviation of a reading's error."
        )


class Observations:
    """Readings `scores` of a standard Gaussian field at `(m, d)` points, each with its `noise`.

    With L Lᵀ = K + diag(noise²), the `innovations` L⁻¹ scores are independent standard normals.
    """

    def __init__(self, kernel: Kernel, points: Floats, scores: Floats, noise: Floats) -> None:
        arguments.require_memory(
            f"Conditioning on {len(points):,} observations",
            doubles=2.0 * len(points) ** 2,
            fix="Average neighbouring readings first.",
        )
        _reject_conflicts(points, scores, noise)
        self.points, self.scores, self.noise = points, scores, noise
        matrix = kernel(points)
        # Less noise than this would be lost in rounding, and leave negative variances.
        self.floor = max(1e-12, 1e-15 * matrix.sum(axis=0).max())
        matrix[np.diag_indices_from(matrix)] += np.maximum(noise**2, self.floor)
        with threads_for(len(points) ** 3):
            self._factor, failed = linalg.lapack.dpotrf(matrix.T, lower=True, overwrite_a=True)
        if failed:
            raise ValueError("No field has these correlations at the observations; give noise=.")
        self.innovations = self.whiten(scores[None])[0]

        surprise = np.where(noise < 1e-3, abs(self.innovations), 0)
        if (unfit := np.flatnonzero(surprise > _SURPRISE * max(1, abs(scores).max()))).size:
            raise ValueError(
                f"The kernel cannot fit the observation in row {unfit[0]}, at "
                f"{points[unfit[0]].tolist()}: it is too unlike its neighbours. Give a larger "
                "noise=, the standard deviation of a reading's error, or use a rougher kernel."
            )

    def whiten(self, rows: Floats, *, transposed: bool = False) -> Floats:
        """L⁻¹, or L⁻ᵀ, applied to each row of an `(n, m)` array."""
        solved = linalg.blas.dtrsm(1.0, self._factor, rows.T, lower=True, trans_a=transposed)
        return np.asarray(solved.T)


class Kriged(Generator):
    """A field less what its own simulated readings predict of it (Matheron's rule).

    That has exactly the posterior covariance. `joint` makes the field, then its values at the
    observations, and `weights` `(n, m)` are the kriging weights.
    """

    def __init__(self, joint: Generator, weights: Floats, seen: Observations) -> None:
        self._joint, self._weights = joint, weights
        # Leave the floor out where it changes nothing, to pass through exact readings exactly.
        matters = seen.floor * np.einsum("nm,nm->n", weights, weights).max() > EXACT / 10
        noise = np.maximum(seen.noise, seen.floor**0.5) if matters else seen.noise
        self._noisy = np.flatnonzero(noise)
        self._noise = noise[self._noisy]
        self.name, self.error = joint.name, joint.error
        self.dimension = joint.dimension + len(self._noisy)

    @property
    def chunk(self) -> int:
        return max(self._joint.chunk, 16)  # the weights are read once a chunk

    def apply(self, z: Floats) -> Floats:
        shared, own = np.hsplit(z, [self._joint.dimension])
        field, readings = np.hsplit(self._joint.apply(shared), [len(self._weights)])
        readings[:, self._noisy] += own * self._noise
        return np.asarray(field - readings @ self._weights.T)
