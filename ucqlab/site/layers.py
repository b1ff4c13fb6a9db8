"""A first guess at where a site's layers change."""

import numpy as np

from ucqlab import arguments
from ucqlab.site.selection import Readings

_BINS = 250
_THINNEST = 10  # bins


def find_layers(readings: Readings, count: int, *, log: bool = True) -> list[float]:
    """The `count + 1` limits of the level layers whose means best fit the readings.

    The least sum of squares is found by dynamic programming, on the logarithms unless `log` is
    false. No layer is under a twenty-fifth of the whole. Check the result against the profiles.
    """
    count = arguments.count("count", count, most=_BINS // _THINNEST)
    if log and readings.values.min() <= 0:
        raise ValueError(f"A reading of {readings.values.min():g} has no logarithm; use log=False.")
    values, heights = np.log(readings.values) if log else readings.values, readings.points[:, -1]
    edges = np.linspace(heights.min(), heights.max() + 1e-3 * np.ptp(heights), _BINS + 1)
    sizes, sums = (
        np.append(0, np.histogram(heights, edges, weights=weights)[0].cumsum())
        for weights in (None, values - values.mean())
    )
    # gain[i, j] is the sum of squares that a mean of its own explains from edge i to edge j.
    size, index = sizes - sizes[:, None], np.arange(_BINS + 1)
    gain = (sums - sums[:, None]) ** 2 / np.maximum(size, 1)
    gain[(size < 1) | (index - index[:, None] < _THINNEST)] = -np.inf

    best, starts = gain[0], []
    for _ in range(count - 1):
        totals = best[:, None] + gain
        best = totals.max(axis=0)
        starts.append(totals.argmax(axis=0))
    if best[-1] == -np.inf:
        raise ValueError(f"The readings are at too few levels for {count} layers.")
    cuts = [_BINS]
    for start in reversed(starts):
        cuts.append(int(start[cuts[-1]]))
    return [float(edges[cut]) for cut in [0, *reversed(cuts)]]
