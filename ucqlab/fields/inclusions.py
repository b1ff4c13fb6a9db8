"""Round inclusions, scattered by a Poisson point process (Green 2018, section 3.3.3.1)."""

import math
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.compiled import compiled
from ucqlab.fields.domain import Where
from ucqlab.fields.field import Uniform
from ucqlab.fields.two_phase import TwoPhase
from ucqlab.marginals import is_distribution

_LARGEST_SCORE = 8.0
_SOFT_REACH = 7.0  # radii, beyond which a bump is under 10⁻¹⁰ of its peak


@compiled
def _first_from(values: Floats, low: int, high: int, bound: float) -> int:
    """The first index from `low` to `high` whose sorted value is at least `bound`."""
    while low < high:
        middle = (low + high) // 2
        if values[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@compiled
def _paint(
    owners: Integers,
    balls: Floats,
    peak: float,
    points: Floats,
    index: Integers,
    starts: Integers,
    edges: Floats,
    order: Floats,
) -> None:
    """Add each ball (x, y, z, radius) to its owner's row of `order`.

    The `(3, n)` points lie in strips of x, from `edges[0]` to `edges[1]`, each sorted by y.
    """
    for ball in range(len(balls)):
        x, y, z, radius = balls[ball, 0], balls[ball, 1], balls[ball, 2], balls[ball, 3]
        reach, row = radius * (_SOFT_REACH if peak else 1.0), order[owners[ball]]
        for strip in range(_first_from(edges[1], 0, edges.shape[1], x - reach), edges.shape[1]):
            if edges[0, strip] > x + reach:
                break
            stop = starts[strip + 1]
            for at in range(_first_from(points[1], starts[strip], stop, y - reach), stop):
                if points[1, at] > y + reach:
                    break
                gap = (points[0, at] - x) ** 2 + (points[1, at] - y) ** 2 + (points[2, at] - z) ** 2
                if gap < reach**2:
                    bump = peak * math.exp(-gap / (2 * radius**2)) if peak else 1.0
                    row[index[at]] = min(1.0, row[index[at]] + bump)


class Inclusions(TwoPhase):
    """Disks or spheres of `inclusion` in a `matrix`. They may overlap.

    Their number is Poisson with mean `mean_count`, and their centres are uniform in the box that
    holds the points. `radius` is a number or a distribution. With a `peak`, each inclusion is soft:
    it adds peak exp(-d² / (2 radius²)) to α at a distance d. `periodic` wraps them round the box.
    """

    def __init__(
        self,
        points: Where,
        mean_count: float,
        radius: Any,
        *,
        matrix: Any = 0.0,
        inclusion: Any = 1.0,
        peak: float | None = None,
        periodic: bool = False,
    ) -> None:
        super().__init__(points, matrix=matrix, inclusion=inclusion)
        count = stats.poisson(arguments.between("mean_count", mean_count, 0, 1e6))
        self._radius = Uniform(radius, (1,), "radius")
        if radius.support()[0] < 0 if is_distribution(radius) else radius <= 0:
            raise ValueError("radius must be above zero: a number, or such as uq.lognormal(...).")
        self._peak = 0.0 if peak is None else arguments.positive("peak", peak)
        # The count is the number of these scores that its normal exceeds.
        counts = np.arange(count.isf(special.ndtr(-_LARGEST_SCORE)) + 1)
        below, above = count.cdf(counts), count.sf(counts)
        self._steps = np.where(below < above, special.ndtri(below), -special.ndtri(above))
        self._each = self._domain.axes + self._radius.dimension
        self._pattern_dimension = 1 + len(counts) * self._each

        low, high = self._domain.box
        self._size, padding = high - low, (0, 3 - self._domain.axes)
        shifts = list(product([-1, 0, 1] if periodic else [0], repeat=self._domain.axes))
        self._shifts = np.pad(shifts * self._size, [(0, 0), (0, padding[1] + 1)])
        places = np.pad(self.points - low, [(0, 0), padding])
        strips = self.shape[0] if len(self.shape) > 1 else math.isqrt(len(places))
        groups = np.array_split(np.argsort(places[:, 0], kind="stable"), strips)
        index = np.concatenate([group[np.argsort(places[group, 1])] for group in groups])
        starts = np.cumsum([0, *map(len, groups)])
        edges = np.array([places[group[[0, -1]], 0] for group in groups])
        self._layout = places[index].T.copy(), index, starts, edges.T.copy()

    def count(self, z: ArrayLike) -> Integers:
        """The number of inclusions `(n,)` in each sample, for `(n, dimension)` normals."""
        return np.searchsorted(self._steps, self._pattern(z)[:, 0])

    def _order(self, normals: Floats) -> Floats:
        axes = self._domain.axes
        present = self._steps < normals[:, :1]
        scores = normals[:, 1:].reshape(*present.shape, self._each)[present]
        balls = np.zeros((len(scores), 4))
        balls[:, :axes] = special.ndtr(scores[:, :axes]) * self._size
        balls[:, 3:] = self._radius.from_normal(scores[:, axes:])
        owners = np.repeat(np.arange(len(normals)), present.sum(axis=1))
        order = np.zeros((len(normals), self._domain.size))
        reach = balls[:, 3:] * (_SOFT_REACH if self._peak else 1)
        for shift in self._shifts:
            moved = balls + shift
            inside = (abs(moved[:, :axes] - self._size / 2) <= self._size / 2 + reach).all(axis=1)
            _paint(owners[inside], moved[inside], self._peak, *self._layout, order)
        return order
