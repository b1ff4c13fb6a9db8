"""The empirical variogram: γ(h), half the mean squared difference of readings h apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ucqlab import arguments
from ucqlab.arguments import Floats, Integers
from ucqlab.fields.surface import Direction

_MOST_ANCHORS = 2000
_IN_LINE = 10  # readings that a pair's line holds, when the points are scattered


@dataclass(frozen=True)
class Variogram:
    """For each bin that holds any `pairs`: their mean `lag` and γ. `fitted` is a fit's γ(lag)."""

    lag: Floats
    semivariance: Floats
    pairs: Integers
    fitted: Callable[[Floats], Floats] | None = None


def variogram(
    points: ArrayLike,
    values: ArrayLike,
    axes: Sequence[int] | None = None,
    *,
    bins: int = 15,
    groups: ArrayLike | None = None,
) -> Variogram:
    """The variogram up to half the readings' extent, in bins that widen with the lag.

    Args:
        points, values: `(n, d)` and `(n,)`. Above 2,000 readings, an even share of pairs is used.
        axes: Measure lags along these axes only, between readings that are in line: in one
            sounding for the vertical, or at about one level for the horizontal. All by default.
        groups: `(n,)` labels; only readings with the same label are paired.
    """
    at, y = arguments.points("points", points), arguments.finite("values", values)
    if y.shape != (len(at),):
        raise ValueError(f"values must have shape ({len(at)},), one a point; got {y.shape}.")
    along = list(range(at.shape[1]))
    along = along if axes is None else [along[axis] for axis in axes]
    across = np.delete(at, along, axis=1)
    labels = np.zeros(len(at)) if groups is None else np.asarray(groups)
    direction = Direction.of(at, tuple(along))
    if not direction.extent:
        raise ValueError(f"The points do not spread along axes {along}.")
    longest = max(direction.extent / 2, 1.5 * direction.spacing)
    edges = longest * np.linspace(0, 1, arguments.count("bins", bins, most=1000) + 1) ** 2

    anchors = np.arange(0, len(at), -(-len(at) // _MOST_ANCHORS))
    reach = 0.0
    if across.size:
        in_a_line = min(_IN_LINE, len(np.unique(at[:, along], axis=0)))
        reach = float(np.median(KDTree(across).query(across[anchors], [in_a_line])[0])) * (1 + 1e-9)
    totals = np.zeros((3, len(edges) + 1))
    for rows in np.array_split(anchors, 1 + len(anchors) * len(at) // 10**6):
        in_line = ((across[rows, None] - across) ** 2).sum(axis=2) <= reach**2
        first, second = np.nonzero(in_line & (labels[rows, None] == labels))
        first = rows[first]
        lags = np.linalg.norm(at[first][:, along] - at[second][:, along], axis=1)
        for total, weights in zip(totals, (None, lags, (y[first] - y[second]) ** 2), strict=True):
            total += np.bincount(edges.searchsorted(lags), weights, len(total))
    counts, lags, squares = totals[:, 1:-1][:, totals[0, 1:-1] > 0]
    return Variogram(lags / counts, squares / counts / 2, np.ceil(counts / 2).astype(np.intp))
