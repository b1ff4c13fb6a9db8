"""Readings of a Gaussian field, and what they say about it (Green 2018, section 3.5)."""

import numpy as np
from scipy import linalg

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.dense import pivoted_cholesky
from ucqlab.fields.kernels import Kernel

_NO_VARIANCE = 1e-12
_SURPRISE = 100
"""Standard deviations, on the scale of the largest reading, by which none can miss the rest."""


def reject_conflicts(points: Floats, scores: Floats, noise: Floats) -> None:
    """Refuse two different exact readings at one point."""
    exact = np.flatnonzero(noise == 0)
    _, first, group = np.unique(points[exact], axis=0, return_index=True, return_inverse=True)
    twins = exact[first[group.ravel()]]
    if (differ := np.flatnonzero(abs(scores[exact] - scores[twins]) > 1e-9)).size:
        one, other = twins[differ[0]], exact[differ[0]]
        raise ValueError(
            f"Observations {one} and {other} are both at {points[one].tolist()} but differ. "
            "Remove one, or give noise=, the standard deviation of a reading's error."
        )


class Observations:
    """Readings `scores` of a standard Gaussian field at `(m, d)` points, each with its `noise`.

    With L Lᵀ = K + diag(noise²), the `innovations` L⁻¹ scores are independent standard normals.
    A reading that the others already fix is checked against them, then left out.
    """

    def __init__(self, kernel: Kernel, points: Floats, scores: Floats, noise: Floats) -> None:
        arguments.require_memory(
            f"Conditioning on {len(points):,} observations",
            doubles=4.0 * len(points) ** 2,
            fix="Average neighbouring readings first.",
        )
        reject_conflicts(points, scores, noise)
        self.given = points, scores, noise
        matrix = kernel(points)
        matrix[np.diag_indices_from(matrix)] += noise**2
        if (noise**2).min() > 1e-8:
            root = linalg.cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
            kept, self.factor = np.arange(len(points)), root
        else:
            root, kept = pivoted_cholesky(matrix, _NO_VARIANCE)
            self.factor = np.asfortranarray(root[kept])
        self.points, self.scores, self.noise = points[kept], scores[kept], noise[kept]
        self.innovations = self.whiten(self.scores[None])[0]

        surprise = abs(scores - root @ self.innovations) / np.sqrt(_NO_VARIANCE)
        surprise[kept] = abs(self.innovations)
        if surprise.max() > _SURPRISE * max(1, abs(scores).max()):
            worst = surprise.argmax()
            raise ValueError(
                f"The kernel cannot fit observation {worst}, at {points[worst].tolist()}: it is "
                "too unlike its neighbours. Give a larger noise=, the standard deviation of a "
                "reading's error, or use a rougher kernel or a shorter length."
            )

    def whiten(self, rows: Floats) -> Floats:
        """L⁻¹ applied to each row of an `(n, m)` array."""
        return np.asarray(
            linalg.solve_triangular(self.factor, rows.T, lower=True, check_finite=False).T
        )
