"""Correlation kernels: how alike the field is at two points, from the gap Δ between them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ucqlab import arguments
from ucqlab.arguments import Floats


@dataclass(frozen=True)
class Kernel(ABC):
    """A stationary correlation. `length` is one number or one per axis, and may be infinite."""

    length: float | tuple[float, ...]

    def __post_init__(self) -> None:
        length = arguments.floats("length", self.length)
        if length.ndim > 1 or length.size == 0 or not (length > 0).all():
            raise ValueError(
                f"length must be above zero, as one number or one per axis; got {self.length}. "
                "Use math.inf for a field that does not vary along an axis."
            )
        object.__setattr__(self, "length", tuple(length.tolist()) if length.ndim else float(length))

    def __call__(self, points: ArrayLike, others: ArrayLike | None = None) -> Floats:
        """The `(n, m)` correlations between `(n, d)` points and `(m, d)` others, or themselves."""
        first = arguments.points("points", points)
        second = first if others is None else arguments.points("others", others)
        length = np.asarray(self.length)
        if length.ndim and len(length) != first.shape[1]:
            raise ValueError(
                f"length has {len(length)} entries and the points have {first.shape[1]} "
                "coordinates. Give one length, or one per axis."
            )
        origin = first[0]  # keeps the digits of national grid coordinates
        return self._correlation((first - origin) / length, (second - origin) / length)

    @abstractmethod
    def _correlation(self, first: Floats, second: Floats) -> Floats:
        """The correlations between points measured in correlation lengths."""


class Exponential(Kernel):
    """exp(-r), with r = |Δ / length|."""

    def _correlation(self, first: Floats, second: Floats) -> Floats:
        return np.asarray(np.exp(-cdist(first, second)))


class SeparableExponential(Kernel):
    """exp(-Σ |Δᵢ| / lengthᵢ) (Green 2018, eq. 4.21)."""

    def _correlation(self, first: Floats, second: Floats) -> Floats:
        return np.asarray(np.exp(-cdist(first, second, "cityblock")))
