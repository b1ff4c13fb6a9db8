"""The three problems of Green (2018), section 6.5. `spread` scales the input's distribution."""

import math
from functools import cache
from typing import Any

import numpy as np
from scipy import interpolate, special, stats

from ucqlab.arguments import Floats
from ucqlab.gibbs.problem import Normalisation, Problem
from ucqlab.marginals import normal


def unimodal(spread: float = 1, *, beta: float = 1, normalise: Normalisation = "each") -> Problem:
    """H = ⅔(y - x/2)² (eq. 6.98). By default x and y are standard normal, with correlation ½."""

    def residual(y: Floats, x: Floats) -> Floats:
        return 2 / 3 * (y - x / 2) ** 2

    return Problem(residual, normal(0, spread), (-10, 10), beta=beta, normalise=normalise)


@cache
def _mixture_from_score() -> Any:
    x = np.linspace(0, 50, 5001)
    log_tail = np.logaddexp(special.log_ndtr(-x), special.log_ndtr(-x / 1.5)) - math.log(2)
    return interpolate.CubicSpline(-special.ndtri_exp(log_tail), x)


class _TwoNormals(stats.rv_continuous):
    """½ N(0, 1) + ½ N(0, 1.5²), eq. 6.103."""

    def _logpdf(self, x: Floats) -> Any:
        return np.logaddexp(-(x**2) / 2, -(x**2) / 4.5 - math.log(1.5)) - math.log(8 * math.pi) / 2

    def _pdf(self, x: Floats) -> Any:
        return np.exp(self._logpdf(x))

    def _cdf(self, x: Floats) -> Any:
        return (special.ndtr(x) + special.ndtr(x / 1.5)) / 2

    def _sf(self, x: Floats) -> Any:
        return self._cdf(-x)

    def _ppf(self, q: Floats) -> Any:
        z = special.ndtri(q)
        return np.sign(z) * _mixture_from_score()(abs(z))

    def _isf(self, q: Floats) -> Any:
        return -self._ppf(q)


def bimodal(
    spread: float = 1,
    *,
    beta: float = 1,
    normalise: Normalisation = "each",
    as_printed: bool = False,
) -> Problem:
    """H = -ln P(y|x) for an even mixture of normals about (0, -2) and (0, 2) (eq. 6.101).

    `as_printed` divides the second by 1.5², as eq. 6.105 does, where 1.5 is right.
    """
    mixture = _TwoNormals(name="mixture")
    divisor = math.log(1.5**2 if as_printed else 1.5)

    def residual(y: Floats, x: Floats) -> Any:
        log_input = mixture._logpdf(x) + math.log(4 * math.pi)
        lower = (-(x**2) / 2 - log_input) - (y + 2) ** 2 / 2
        upper = (-(x**2) / 4.5 - divisor - log_input) - (y - 2) ** 2 / 2
        # np.logaddexp is four times slower than this.
        return -np.maximum(lower, upper) - np.log1p(np.exp(-abs(lower - upper)))

    return Problem(residual, mixture(scale=spread), (-9, 9), beta=beta, normalise=normalise)


def bird(spread: float = 0.5, *, beta: float = 1, normalise: Normalisation = "each") -> Problem:
    """The Bird function (eq. 6.110) plus 110, on [-2π, 2π]², with x normal about 0."""

    def residual(y: Floats, x: Floats) -> Any:
        sine, cosine = np.sin(x), np.cos(y)
        return (
            (x - y) ** 2 + np.exp((1 - sine) ** 2) * cosine + np.exp((1 - cosine) ** 2) * sine + 110
        )

    square = (-math.tau, math.tau)
    return Problem(
        residual, normal(0, spread), square, beta=beta, normalise=normalise, x_bounds=square
    )
