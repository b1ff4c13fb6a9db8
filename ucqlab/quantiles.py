"""Quantiles by normal score, F⁻¹(Φ(score)), for any frozen SciPy distribution."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import interpolate, special, stats

from ucqlab.arguments import Floats, Integers
from ucqlab.piecewise import MIDDLE, PIECES_PER_UNIT, TO_CHEBYSHEV, TO_POWERS, Piecewise

_TAIL, _REACH = 3.0, 37


def quantiles(distribution: Any, score: Floats) -> Floats:
    """F⁻¹(Φ(score)). Φ rounds to 1 beyond a score of 8, so each tail is measured from its end."""
    tail, upper = special.ndtr(-np.abs(score)), score > 0
    if np.ndim(distribution.support()[0]):
        return np.asarray(np.where(upper, distribution.isf(tail), distribution.ppf(tail)))
    values = np.empty(score.shape)
    values[upper], values[~upper] = distribution.isf(tail[upper]), distribution.ppf(tail[~upper])
    return values


def _from_density(distribution: Any, wanted: Floats) -> Floats:
    """The quantiles at scores that all lie in one endless tail, from the density alone.

    The distance out is stretched as e^t - 1, and the probability is summed from the far end.
    """
    start, further = quantiles(
        distribution, np.sign(wanted.flat[0]) * np.array([_TAIL - 1.0, _TAIL])
    )

    def place(t: Floats) -> Floats:
        return np.asarray(start + (further - start) * np.expm1(t))

    def log_density(t: Floats) -> Floats:
        found = distribution.logpdf(place(t)) + t + np.log(abs(further - start))
        return np.asarray(np.nan_to_num(found, nan=-np.inf, neginf=-np.inf))

    ends = np.geomspace(0.5, 650, 100)
    edges = (
        ends[np.append(log_density(ends[:-1]) < -720, True).argmax()] * np.linspace(0, 1, 4001) ** 2
    )
    nodes, weights = special.roots_sh_legendre(4)
    widths = np.diff(edges)[:, None]
    panels = special.logsumexp(log_density(edges[:-1, None] + widths * nodes), 1, widths * weights)
    scores = -special.ndtri_exp(np.logaddexp.accumulate(panels[::-1])[::-1])
    kept = scores < scores[np.isfinite(scores)].max(initial=0) - 1  # the last lack what is beyond
    if kept.sum() < 2:  # a density that repeats, as von Mises's does
        return np.full(wanted.shape, np.nan)
    scores, t = scores[kept], edges[:-1][kept]
    slopes = np.exp(stats.norm.logpdf(scores) - log_density(t))
    spline = interpolate.CubicHermiteSpline(scores, t, slopes, extrapolate=False)
    return place(spline(abs(wanted)))


class QuantileTable:
    """F⁻¹(Φ(score)) as a polynomial on each short range of scores, fitted when first needed.

    A piece must be good to about 10⁻¹⁰ in the score. One at a kink is left to SciPy. One in a tail,
    where many of SciPy's quantiles turn to noise, is found again from the density.
    """

    def __init__(self, distribution: Any) -> None:
        self._distribution, self._support = distribution, distribution.support()
        self._pieces = Piecewise(_REACH)
        self._tried = np.zeros(self._pieces.count, dtype=bool)
        self._tried[[0, -1]] = True  # these catch every score beyond the reach

    @np.errstate(all="ignore")
    def _fit(self, pieces: Integers) -> None:
        scores = self._pieces.nodes(pieces)
        values, in_tail = np.full(scores.shape, np.nan), abs(scores[MIDDLE]) > _TAIL
        values[:, ~in_tail] = quantiles(self._distribution, scores[:, ~in_tail])
        with suppress(ValueError, RuntimeError):  # SciPy's search for a root may give up there
            values[:, in_tail] = quantiles(self._distribution, scores[:, in_tail])
        rises = values - values[MIDDLE]
        allowed = 1e-9 * (values[-1] - values[0]) + 4 * np.spacing(abs(values[MIDDLE]))
        good = abs(TO_CHEBYSHEV[-2:] @ rises).max(axis=0) <= allowed
        # A wrong tail can be smooth, but its slope is not φ(score) / f(x).
        slope = 2 * PIECES_PER_UNIT * TO_POWERS[-2] @ rises
        density = self._distribution.logpdf(values[MIDDLE]) - stats.norm.logpdf(scores[MIDDLE])
        trusted = good & (abs(np.log(slope) + density) < 1e-9)
        for side, end in zip((-1, 1), self._support, strict=True):
            if np.isinf(end) and (lost := ~trusted & (side * scores[MIDDLE] > _TAIL)).any():
                values[:, lost] = _from_density(self._distribution, scores[:, lost])
                good |= lost
        self._pieces.fit(pieces[good], values[:, good])
        self._tried[pieces] = True

    def __call__(self, score: Floats) -> Floats:
        flat = score.ravel()
        values = self._pieces(flat)
        if (missing := np.flatnonzero(np.isnan(values))).size:
            pieces = np.unique(self._pieces.locate(flat[missing])[0])
            if (new := pieces[~self._tried[pieces]]).size:
                self._fit(new)
            values[missing] = self._pieces(flat[missing])
            if (missing := missing[np.isnan(values[missing])]).size:
                values[missing] = quantiles(self._distribution, flat[missing])
        return np.asarray(np.clip(values, *self._support, out=values)).reshape(score.shape)


def step_quantiles(distribution: Any, score: Floats) -> Floats:
    """`quantiles` of a discrete distribution, which SciPy finds only where the value changes."""
    ends = np.linspace(score.min(initial=0), score.max(initial=0), 2 + score.size // 200)
    if len(ends) < 10 or not np.isfinite(ends).all() or ends[0] == ends[-1]:
        return quantiles(distribution, score)
    at_ends = quantiles(distribution, ends)
    level = np.where(at_ends[1:] == at_ends[:-1], at_ends[1:], np.nan)
    values = level[ends[1:-1].searchsorted(score)]
    unknown = np.isnan(values)
    values[unknown] = quantiles(distribution, score[unknown])
    return np.asarray(values)
