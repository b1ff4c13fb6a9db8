"""Quantiles by normal score, F⁻¹(Φ(score)), for any frozen SciPy distribution."""

from typing import Any

import numpy as np
from numpy.polynomial import chebyshev
from scipy import interpolate, special, stats

from ucqlab.arguments import Floats, Integers

_IN_CACHE = 2**13
_TAIL = 3.0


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
    kept = scores < scores[np.isfinite(scores)].max() - 1  # the last lack what lies beyond
    scores, t = scores[kept], edges[:-1][kept]
    slopes = np.exp(stats.norm.logpdf(scores) - log_density(t))
    spline = interpolate.CubicHermiteSpline(scores, t, slopes, extrapolate=False)
    return place(spline(abs(wanted)))


class QuantileTable:
    """F⁻¹(Φ(score)) as a polynomial on each short range of scores, fitted when first needed.

    A piece must be good to about 10⁻¹⁰ in the score. One at a kink is left to SciPy. One in a tail,
    where many of SciPy's quantiles turn to noise, is found again from the density.
    """

    _PIECES_PER_UNIT, _REACH, _DEGREE = 8, 37, 8
    _NODES = chebyshev.chebpts2(_DEGREE + 1)
    _TO_CHEBYSHEV = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE))
    _TO_POWERS = np.linalg.inv(np.vander(_NODES))

    def __init__(self, distribution: Any) -> None:
        self._distribution, self._support = distribution, distribution.support()
        pieces = 2 * self._REACH * self._PIECES_PER_UNIT + 1
        self._powers = np.full((self._DEGREE + 1, pieces), np.nan)
        self._tried = np.zeros(pieces, dtype=bool)
        self._tried[[0, -1]] = True  # these catch every score beyond the reach

    def _locate(self, score: Floats) -> tuple[Integers, Floats]:
        """Each score's piece, and its place in it from -1 to 1."""
        place = np.clip(score, -self._REACH, self._REACH) * self._PIECES_PER_UNIT
        centre = np.rint(place)
        place -= centre
        place *= 2
        centre += self._REACH * self._PIECES_PER_UNIT
        return np.fmax(centre, 0).astype(np.intp), place

    @np.errstate(all="ignore")
    def _fit(self, pieces: Integers) -> None:
        scores = (pieces + self._NODES[:, None] / 2) / self._PIECES_PER_UNIT - self._REACH
        values, middle = quantiles(self._distribution, scores), self._DEGREE // 2
        series = self._TO_CHEBYSHEV @ (values - values[middle])
        allowed = 1e-9 * (values[-1] - values[0]) + 4 * np.spacing(abs(values[middle]))
        good = abs(series[-2:]).max(axis=0) <= allowed
        # A wrong tail can be smooth, but its slope is not φ(score) / f(x).
        slope = 2 * self._PIECES_PER_UNIT * self._TO_POWERS[-2] @ (values - values[middle])
        density = self._distribution.logpdf(values[middle]) - stats.norm.logpdf(scores[middle])
        trusted = good & (abs(np.log(slope) + density) < 1e-9)
        for side, end in zip((-1, 1), self._support, strict=True):
            if np.isinf(end) and (lost := ~trusted & (side * scores[middle] > _TAIL)).any():
                values[:, lost] = _from_density(self._distribution, scores[:, lost])
                good |= lost
        powers = self._TO_POWERS @ (values - values[middle])
        powers[-1] = values[middle]
        good &= np.isfinite(powers).all(axis=0)
        self._powers[:, pieces[good]] = powers[:, good]
        self._tried[pieces] = True

    def _interpolate(self, score: Floats) -> Floats:
        piece, place = self._locate(score)
        values = self._powers[0].take(piece)
        for coefficients in self._powers[1:]:
            values *= place
            values += coefficients.take(piece)
        return np.asarray(np.clip(values, *self._support, out=values))

    def __call__(self, score: Floats) -> Floats:
        flat, values = score.ravel(), np.empty(score.size)
        for start in range(0, score.size, _IN_CACHE):
            values[start : start + _IN_CACHE] = self._interpolate(flat[start : start + _IN_CACHE])
        if (missing := np.flatnonzero(np.isnan(values))).size:
            pieces = np.unique(self._locate(flat[missing])[0])
            if (new := pieces[~self._tried[pieces]]).size:
                self._fit(new)
            values[missing] = self._interpolate(flat[missing])
            if (missing := missing[np.isnan(values[missing])]).size:
                values[missing] = quantiles(self._distribution, flat[missing])
        return values.reshape(score.shape)
