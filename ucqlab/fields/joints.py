"""Rock cut by sets of straight joints, as a drill core logs them (Green 2018, section 3.3.3.2)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ucqlab import arguments
from ucqlab.arguments import Booleans, Floats
from ucqlab.fields.domain import Where
from ucqlab.fields.field import Uniform
from ucqlab.fields.two_phase import TwoPhase


class JointedRock(TwoPhase):
    """A two-dimensional section of `intact` rock, with the value `joint` along each joint.

    Each of `sets` is a pair (dip, probability). A joint of that set crosses the vertical centre
    line at each of `stations` evenly spaced levels with that probability. Its dip, a number or a
    distribution, is in degrees anticlockwise from the x axis. At a distance d it adds
    exp(-d² / (2 width²)) to α (eq. 3.74).
    """

    def __init__(
        self,
        points: Where,
        sets: Sequence[tuple[Any, float]],
        width: float,
        *,
        intact: Any = 1.0,
        joint: Any = 0.0,
        stations: int = 100,
    ) -> None:
        super().__init__(points, intact=intact, joint=joint)
        if self._domain.axes != 2:
            raise ValueError(f"points must have two coordinates, not {self._domain.axes}.")
        if not sets or any(not isinstance(pair, Sequence) or len(pair) != 2 for pair in sets):
            raise TypeError("sets must be a list of pairs, such as [(uq.normal(-60, 10), 0.06)].")
        self._dips = [Uniform(dip, (1,), "dip") for dip, _ in sets]
        chances = np.array([arguments.number("probability", chance) for _, chance in sets])
        if chances.min() < 0 or chances.max() > 1:
            raise ValueError(f"Each set's probability must be from 0 to 1; got {chances.tolist()}.")
        self._thresholds = -special.ndtri(chances)[:, None]
        stations = arguments.count("stations", stations, most=10**5)
        self._layout = (2, len(sets), stations)  # a normal for being there, and one for the dip
        self._pattern_dimension = 2 * len(sets) * stations

        low, high = self._domain.box
        unit = np.sqrt(2) * arguments.positive("width", width)
        self._places = (self.points - (low + high) / 2).T / unit
        self._levels = ((np.arange(stations) + 0.5) / stations - 0.5) * (high - low)[1] / unit

    def present(self, z: ArrayLike) -> Booleans:
        """Whether there is a joint, `(n, sets, stations)`, for `(n, dimension)` normals."""
        scores = self._pattern(z).reshape(-1, *self._layout)
        return np.asarray(scores[:, 0] > self._thresholds)

    def _order(self, normals: Floats) -> Floats:
        order = np.zeros((len(normals), self._domain.size))
        being, scores = normals.reshape(-1, *self._layout).swapaxes(0, 1)
        present = being > self._thresholds
        x, y = self._places
        for number, dip in enumerate(self._dips):
            samples, stations = np.nonzero(present[:, number])
            drawn = scores[samples, number, stations, None][:, : dip.dimension]
            angles = np.radians(dip.from_normal(drawn)[:, 0])
            for sample, level, angle in zip(samples, self._levels[stations], angles, strict=True):
                distance = (y - level) * np.cos(angle) - x * np.sin(angle)
                order[sample] += np.exp(-np.minimum(distance**2, 100))
        return np.minimum(order, 1)
