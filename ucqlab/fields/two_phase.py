"""Two materials, blended by an order parameter α from 0 to 1 (Green 2018, section 3.3.3)."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats
from ucqlab.fields.domain import Domain, Where
from ucqlab.fields.field import Field, as_field
from ucqlab.parallel import run_chunks


class TwoPhase(Field):
    """f = (1 - α) f₁ + α f₂ (eq. 3.70). Each phase is a number, a distribution or a field."""

    _pattern_dimension: int

    def __init__(self, points: Where, **phases: Any) -> None:
        self._domain = Domain(points)
        self.shape, self.points = self._domain.shape, self._domain.points
        self._phases = [as_field(value, self.shape, name) for name, value in phases.items()]

    @property
    def dimension(self) -> int:
        return self._pattern_dimension + sum(int(phase.dimension) for phase in self._phases)

    @abstractmethod
    def _order(self, normals: Floats) -> Floats:
        """α `(n, points)`, from the last `_pattern_dimension` normals."""

    def _pattern(self, z: ArrayLike) -> Floats:
        return arguments.batch("z", z, self.dimension)[:, -self._pattern_dimension :]

    def parts(self, z: ArrayLike) -> tuple[Floats, Floats, Floats]:
        """f₁, α and f₂, each `(n, *shape)`, for `(n, dimension)` standard normals."""
        normals = arguments.batch("z", z, self.dimension)
        first, second, pattern = np.hsplit(normals, np.cumsum([f.dimension for f in self._phases]))
        order = self._order(pattern).reshape(len(normals), *self.shape)
        return self._phases[0].from_normal(first), order, self._phases[1].from_normal(second)

    def _values(self, normals: Floats) -> Floats:
        values = np.empty((len(normals), *self.shape))

        def work(rows: slice) -> None:
            first, order, second = self.parts(normals[rows])
            np.multiply(order, second, out=values[rows])
            np.subtract(1, order, out=order)
            order *= first
            values[rows] += order

        run_chunks(work, len(normals), max(1, 2**18 // self._domain.size))
        return values
