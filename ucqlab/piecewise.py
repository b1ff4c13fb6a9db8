"""A costly smooth function as a polynomial on each of many short, equal pieces of a line."""

import numpy as np
from numpy.polynomial import chebyshev

from ucqlab.arguments import Floats, Integers

DEGREE, PIECES_PER_UNIT = 8, 8
MIDDLE = DEGREE // 2

_NODES = chebyshev.chebpts2(DEGREE + 1)
TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, DEGREE))
TO_POWERS = np.linalg.inv(np.vander(_NODES))
"""From a piece's values to its coefficients, highest power first, in a place from -1 to 1."""
_IN_CACHE = 2**13


class Piecewise:
    """Pieces centred from -`reach` to `reach`. Each gives NaN until it is fitted."""

    def __init__(self, reach: int) -> None:
        self._reach, self.count = reach, 2 * reach * PIECES_PER_UNIT + 1
        self._powers = np.full((DEGREE + 1, self.count), np.nan)

    def nodes(self, pieces: Integers) -> Floats:
        """`(DEGREE + 1, pieces)` Chebyshev points; row `MIDDLE` holds the centres."""
        return np.asarray((pieces + _NODES[:, None] / 2) / PIECES_PER_UNIT - self._reach)

    def fit(self, pieces: Integers, values: Floats) -> None:
        """Pass through the `values` at the pieces' `nodes`, where those are all finite."""
        powers = TO_POWERS @ (values - values[MIDDLE])
        powers[-1] = values[MIDDLE]
        self._powers[:, pieces] = np.where(np.isfinite(powers).all(axis=0), powers, np.nan)

    def locate(self, x: Floats) -> tuple[Integers, Floats]:
        """Each x's piece, and its place in it from -1 to 1. Beyond the reach, x is the reach."""
        place = np.clip(x, -self._reach, self._reach) * PIECES_PER_UNIT
        centre = np.rint(place)
        place -= centre
        place *= 2
        centre += self._reach * PIECES_PER_UNIT
        return np.fmax(centre, 0).astype(np.intp), place

    def __call__(self, x: Floats) -> Floats:
        flat, values = x.ravel(), np.zeros(x.size)
        for start in range(0, x.size, _IN_CACHE):
            piece, place = self.locate(flat[start : start + _IN_CACHE])
            part = values[start : start + _IN_CACHE]
            for coefficients in self._powers:
                part *= place
                part += coefficients.take(piece, mode="wrap")  # the quickest mode
        return values.reshape(x.shape)
