"""The mean of a fitted field: a constant, plus a slope along some of the axes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats

TRENDS = ("constant", "vertical", "linear")


@dataclass(frozen=True)
class Trend:
    """m(p) = level + slopes · (p - centre), on the log scale for a lognormal field."""

    level: float
    slopes: tuple[float, ...]
    centre: tuple[float, ...]

    def __call__(self, points: ArrayLike) -> Floats:
        """The `(n,)` means at `(n, d)` points."""
        return self.level + (arguments.points("points", points) - self.centre) @ self.slopes


def trend_terms(kind: str, points: Floats) -> tuple[Floats, list[int]]:
    """The `(n, p)` terms of a kind of trend at centred points, and the axes that have a slope."""
    arguments.choice("trend", kind, TRENDS)
    last = points.shape[1] - 1
    wanted = {"constant": [], "vertical": [last], "linear": list(range(last + 1))}[kind]
    axes = [axis for axis in wanted if np.ptp(points[:, axis])]
    if axes and np.linalg.cond(points[:, axes] / points[:, axes].std(axis=0)) > 1e6:
        raise ValueError(
            "The points lie along one line or plane, so a slope across it cannot be fitted. "
            "Use trend='vertical', or cut a section."
        )
    return np.column_stack([np.ones(len(points)), points[:, axes]]), axes
