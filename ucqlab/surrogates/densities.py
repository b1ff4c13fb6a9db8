"""Probability densities from samples, and their errors (sections 5.3.5, 5.4.1.3 and 5.4.4.3)."""

import numpy as np
from numpy.typing import ArrayLike

from ucqlab import arguments
from ucqlab.arguments import Floats

_BINS_PER_BANDWIDTH = 32
_REACH = 8  # bandwidths, beyond which the kernel is below 1e-13 of its peak
_MOST_BANDWIDTHS = 200_000


def _flat(name: str, value: ArrayLike, least: int = 1) -> Floats:
    array = arguments.finite(name, value)
    if array.ndim != 1 or len(array) < least:
        raise ValueError(f"{name} must have shape (n,), with n from {least}; got {array.shape}.")
    return array


def rule_of_thumb(samples: ArrayLike) -> float:
    """The bandwidth 1.06 σ N^(-1/5), which is the best one for a normal density."""
    values = _flat("samples", samples, 2)
    if np.ptp(values) == 0:
        raise ValueError("The samples are all equal, so they suggest no bandwidth. Give one.")
    return float(1.06 * values.std(ddof=1) * len(values) ** -0.2)


def density(samples: ArrayLike, at: ArrayLike, bandwidth: float | None = None) -> Floats:
    """The Gaussian kernel estimate D(ξ) = (1/N) Σ φ((ξ - dᵢ)/h) / h at the points `at` (eq. 5.39).

    The `bandwidth` h is by default the `rule_of_thumb`. Each sample is first shared between two
    bins h/32 apart. That takes time in proportion to N, and errs by under 3e-4 of the peak.
    """
    values, points = _flat("samples", samples), _flat("at", at)
    h = rule_of_thumb(values) if bandwidth is None else arguments.positive("bandwidth", bandwidth)
    low = max(points.min(), values.min()) - _REACH * h
    high = min(points.max(), values.max()) + _REACH * h
    if high - low > _MOST_BANDWIDTHS * h:
        raise ValueError(
            f"A bandwidth of {h:g} is under 1/{_MOST_BANDWIDTHS:,} of the range. Use a wider one."
        )
    if high <= low:
        return np.zeros(len(points))
    step = h / _BINS_PER_BANDWIDTH
    bins = int((high - low) / step) + 2
    place = (values[(values >= low) & (values <= high)] - low) / step
    left = place.astype(np.intp)
    counts = np.bincount(left, left + 1 - place, bins) + np.bincount(left + 1, place - left, bins)
    half = _REACH * _BINS_PER_BANDWIDTH
    kernel = np.exp(-0.5 * (np.arange(-half, half + 1) / _BINS_PER_BANDWIDTH) ** 2)
    smooth = np.convolve(counts, kernel)[half:-half] / (len(values) * h * np.sqrt(2 * np.pi))
    return np.asarray(np.interp(points, low + step * np.arange(bins), smooth, left=0, right=0))


def density_error(estimate: ArrayLike, reference: ArrayLike, at: ArrayLike) -> float:
    """∫ (D - D_reference)² dξ (eq. 5.46), for two densities given at the rising points `at`."""
    points, first, second = (
        _flat("at", at, 2),
        _flat("estimate", estimate),
        _flat("reference", reference),
    )
    if not len(first) == len(second) == len(points) or (np.diff(points) <= 0).any():
        raise ValueError("estimate and reference need a value at each point, and at must rise.")
    return float(np.trapezoid((first - second) ** 2, points))


def time_histogram(trajectories: ArrayLike, edges: ArrayLike) -> Floats:
    """The share of `(n, times)` trajectories in each bin at each time, `(times, len(edges) + 1)`.

    The first bin is everything below the first edge, and the last everything from the last edge.
    """
    paths, edges = arguments.finite("trajectories", trajectories), _flat("edges", edges)
    if paths.ndim != 2 or not paths.size:
        raise ValueError(f"trajectories must have shape (n, times); got {paths.shape}.")
    if (np.diff(edges) <= 0).any():
        raise ValueError("edges must rise.")
    below = np.array([np.sort(values).searchsorted(edges) for values in paths.T])
    return np.diff(below, prepend=0, append=len(paths)) / len(paths)
